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
        say_line(format_args!("Cursor's SDK: {}", status.describe()));
        if let Some(cure) = status.cure() {
            ui::say(format_args!("Next: {cure}"));
        }
    }))
}
