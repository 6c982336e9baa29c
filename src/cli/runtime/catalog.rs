//! What there is to choose from: models, profiles, repositories, and transports known to work.

use clap::Subcommand;

use super::{report, say_line};
use crate::cli::ui::{self, Format};
use crate::cursor::cloud::Cloud;
use crate::cursor::runtime::{self, compatibility};
use crate::model::{Exit, Result};
use crate::policy::{Route, RunMode};

#[derive(Subcommand)]
pub enum Command {
    /// List the models
    Models {
        /// The transport to ask; the SDK and cloud agents name models differently from the CLI
        #[arg(long)]
        transport: Option<Route>,
        #[command(flatten)]
        format: Format,
    },
    /// List the profiles that a run can take
    Profiles(Format),
    /// Show the account behind the API key
    Account(Format),
    /// List the repositories that cloud agents can use
    #[command(visible_alias = "repos")]
    Repositories(Format),
    /// Print the table that `doctor --live` adds to
    Compatibility(Format),
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        let cloud = || Cloud::connect(&runtime::config()?);
        let list = |format, names: Vec<String>| {
            report(format, &names, |names| names.iter().for_each(say_line))
        };
        match self {
            Self::Models { transport, format } => {
                format.guard(|| Ok(list(format, runtime::models(&runtime::config()?, transport)?)))
            }
            Self::Repositories(format) => {
                format.guard(|| Ok(list(format, cloud()?.repositories()?)))
            }
            Self::Account(format) => format.guard(|| {
                Ok(report(format, &cloud()?.account()?, |account| {
                    for (name, value) in account.as_object().into_iter().flatten() {
                        let value = value.as_str().map_or_else(|| value.to_string(), Into::into);
                        say_line(format_args!("{name:<14} {value}"));
                    }
                }))
            }),
            Self::Profiles(format) => format.guard(|| profiles(format)),
            Self::Compatibility(format) => format.guard(|| table(format)),
        }
    }
}

fn profiles(format: Format) -> Result<Exit> {
    Ok(report(format, &runtime::profiles(&runtime::config()?), |profiles| {
        for (name, profile) in profiles {
            let mode = profile.mode.unwrap_or(RunMode::Plan).to_string();
            let description = profile.description.as_deref().unwrap_or_default();
            say_line(format_args!("{name:<16} {mode:<12} {description}"));
        }
    }))
}

fn table(format: Format) -> Result<Exit> {
    Ok(report(format, &compatibility::rows()?, |rows| {
        ui::say("| Time | Platform | mergeseal | Cursor CLI | SDK | sdk | acp | stream-json |");
        ui::say(format_args!("{}|", "|---".repeat(8)));
        for row in rows {
            let versions = [&row.cli_version, &row.sdk_version]
                .map(|known| known.clone().unwrap_or("-".into()));
            let cells: Vec<_> =
                [row.time.to_string(), row.platform.clone(), row.mergeseal_version.clone()]
                    .into_iter()
                    .chain(versions)
                    .chain(row.results.iter().map(compatibility::Trial::result))
                    .collect();
            say_line(format_args!("| {} |", cells.join(" | ")));
        }
    }))
}
