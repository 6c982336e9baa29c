//! `mergeseal cursor key`

use std::io::IsTerminal;

use clap::Subcommand;
use serde_json::json;

use super::{read_stdin, report, say_line};
use crate::cli::ui::{self, Format};
use crate::cursor::cloud::{ApiKey, Cloud, KeySource};
use crate::cursor::runtime;
use crate::model::{Error, Exit, Result};

#[derive(Subcommand)]
pub enum Command {
    /// Store the key, read from standard input, in the system keychain
    Set {
        /// Caught here, because a usage error would print a key that was given by mistake.
        #[arg(hide = true, allow_hyphen_values = true)]
        stray: Vec<String>,
    },
    /// Say where the key comes from, without showing it
    Status(Format),
    /// Ask Cursor whether the key works
    Test(Format),
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Set { stray } if stray.is_empty() => set(),
            Self::Set { .. } => {
                Err(Error::usage("The key is never taken as an argument, which others can read")
                    .hint("Run `mergeseal cursor key set` alone, and type or pipe the key in"))
            }
            Self::Status(format) => Ok(status(format)),
            Self::Test(format) => format.guard(|| test(format)),
        }
    }
}

fn set() -> Result<Exit> {
    let key = if std::io::stdin().is_terminal() {
        rpassword::prompt_password("Cursor API key: ")?
    } else {
        read_stdin()?
    };
    ApiKey::store(&key)?;
    ui::say("The key is stored in the system keychain.");
    if let Some(variable) = ApiKey::variables().first() {
        ui::note(format_args!("{variable} is set, and is used first."));
    }
    Ok(Exit::Done)
}

fn status(format: Format) -> Exit {
    let found = ApiKey::find().map(|key| key.source);
    let status = json!({"set": found.is_ok(), "source": found.as_ref().ok()});
    report(format, &status, |_| match &found {
        Ok(KeySource::Environment) => {
            let variables = ApiKey::variables().join("; for cloud agents, ");
            ui::say(format_args!("The key comes from the environment ({variables})."));
        }
        Ok(KeySource::Keychain) => ui::say("The key comes from the system keychain."),
        Err(error) => ui::say(format_args!("{error}. {}", error.hints.join(" "))),
    });
    found.map_or_else(|error| error.exit, |_| Exit::Done)
}

fn test(format: Format) -> Result<Exit> {
    let account = Cloud::connect(&runtime::config()?)?.account()?;
    let name = account["apiKeyName"].as_str().unwrap_or("unnamed");
    let tested = json!({"ok": true, "source": ApiKey::find()?.source, "name": name});
    Ok(report(format, &tested, |_| say_line(format_args!("The key works ({name})."))))
}
