//! `mergeseal cursor sdk`

use clap::Subcommand;

use super::{report, say_line};
use crate::cli::ui::{self, Format};
use crate::cursor::runtime;
use crate::cursor::transport::sdk::{self, SdkStatus};
use crate::model::{Exit, Result};

#[derive(Subcommand)]
pub enum Command {
    /// Fetch Cursor's `cursor-sdk` package with pip; it is under Cursor's own licence
    Install {
        /// The release to fetch
        #[arg(long, value_name = "VERSION", default_value = sdk::VERSION)]
        release: semver::Version,
        #[command(flatten)]
        format: Format,
    },
    /// Say whether the SDK is installed and has a key
    Status(Format),
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Install { release, format } => format.guard(|| {
                ui::note(format_args!("Fetching cursor-sdk {release}, about 60 MB"));
                sdk::install(&release)?;
                status(format)
            }),
            Self::Status(format) => format.guard(|| status(format)),
        }
    }
}

fn status(format: Format) -> Result<Exit> {
    Ok(report(format, &SdkStatus::of(&runtime::config()?), |status| {
        say_line(format_args!("Cursor's SDK: {}", describe(status)));
        if let Some(cure) = cure(status) {
            ui::say(format_args!("Next: {cure}"));
        }
    }))
}

pub fn describe(status: &SdkStatus) -> String {
    let Some(bridge) = &status.bridge else { return "not installed".into() };
    let version = status.version.as_ref().map(|version| format!("{version} ")).unwrap_or_default();
    let key = if status.key.is_some() { "with" } else { "without" };
    format!("{version}installed at {}, {key} an API key", bridge.display())
}

pub fn cure(status: &SdkStatus) -> Option<&'static str> {
    match (status.installed, status.key) {
        (false, _) => Some("mergeseal cursor sdk install"),
        (true, None) => Some("mergeseal cursor key set"),
        (true, Some(_)) => None,
    }
}
