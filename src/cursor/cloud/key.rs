//! Cursor's API key: from the environment, or else from the system keychain.

use std::sync::{LazyLock, OnceLock};

use regex_lite::Regex;
use serde::Serialize;

use super::keychain;
use crate::env;
use crate::model::{Error, Result};

pub const KEY_VARIABLE: &str = "CURSOR_API_KEY";
/// A key that is meant for cloud agents. It serves all else too, if there is no other.
const AGENTS_VARIABLE: &str = "CURSOR_BACKGROUND_API_KEY";

/// A shorter key is a placeholder, and hiding it would mangle ordinary words.
const SHORTEST_HIDDEN: usize = 8;

/// Cursor starts an MCP server without the key, so that one can only know it by its shape.
static SHAPE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(key|crsr)_[0-9A-Za-z]{32,}").expect("the pattern is valid"));
static FROM_KEYCHAIN: OnceLock<Result<Option<String>>> = OnceLock::new();

/// It has no `Debug` or `Display`, so that it cannot reach a log by accident.
pub struct ApiKey {
    secret: String,
    pub source: KeySource,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum KeySource {
    Environment,
    Keychain,
}

impl ApiKey {
    /// Returns the key. The error says that there is none, and how to set one.
    pub fn find() -> Result<Self> {
        Self::first_of([KEY_VARIABLE, AGENTS_VARIABLE])
    }

    /// Like [`Self::find`], for cloud agents.
    pub fn for_agents() -> Result<Self> {
        Self::first_of([AGENTS_VARIABLE, KEY_VARIABLE])
    }

    /// Returns the variables that hold a key, in the order of [`Self::find`].
    pub fn variables() -> Vec<&'static str> {
        let names = [KEY_VARIABLE, AGENTS_VARIABLE].into_iter();
        names.filter(|name| from_environment(name).is_some()).collect()
    }

    fn first_of(variables: [&str; 2]) -> Result<Self> {
        if let Some(secret) = variables.into_iter().find_map(from_environment) {
            return Ok(Self { secret, source: KeySource::Environment });
        }
        let stored = FROM_KEYCHAIN.get_or_init(|| keychain::get().map_err(unreachable_keychain));
        let missing = Error::usage("No Cursor API key is set");
        match stored {
            Ok(Some(secret)) => Ok(Self { secret: secret.clone(), source: KeySource::Keychain }),
            Ok(None) => {
                Err(missing.hint(format!("Set {KEY_VARIABLE}, or run `mergeseal cursor key set`")))
            }
            Err(error) => Err(missing.hint(format!("Set {KEY_VARIABLE}. {error}"))),
        }
    }

    pub fn store(secret: &str) -> Result<()> {
        let secret = secret.trim_start_matches('\u{feff}').trim();
        if secret.is_empty() || !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::usage("That is not a key: it must be one word, on standard input"));
        }
        keychain::set(secret).map_err(unreachable_keychain)
    }

    pub fn reveal(&self) -> &str {
        &self.secret
    }

    /// Returns `text` without Cursor's key. An agent can read its own key, and quote it anywhere.
    pub fn hide(text: &str) -> String {
        let stored = FROM_KEYCHAIN.get().and_then(|stored| stored.clone().ok()?);
        let secrets = [from_environment(KEY_VARIABLE), from_environment(AGENTS_VARIABLE), stored];
        let secrets = secrets.into_iter().flatten().filter(|it| it.len() >= SHORTEST_HIDDEN);
        let text = secrets.fold(text.to_owned(), |text, secret| text.replace(&secret, "***"));
        SHAPE.replace_all(&text, "***").into_owned()
    }
}

fn from_environment(name: &str) -> Option<String> {
    env::var(name).map(|key| key.trim().to_owned()).filter(|key| !key.is_empty())
}

fn unreachable_keychain(error: impl std::fmt::Display) -> Error {
    Error::failed(format!("The system keychain cannot be used: {error}"))
        .hint(format!("Set {KEY_VARIABLE} instead"))
}
