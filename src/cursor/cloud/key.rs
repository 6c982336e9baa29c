//! Cursor's API key: from the environment, or else from the system keychain.

use std::sync::{LazyLock, OnceLock};

use regex_lite::Regex;
use serde::Serialize;

use super::keychain;
use crate::env;
use crate::model::{Error, Result};

pub const KEY_VARIABLE: &str = "CURSOR_API_KEY";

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
        if let Some(secret) = from_environment() {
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
        let text = match from_environment().or(stored) {
            Some(secret) if secret.len() >= SHORTEST_HIDDEN => text.replace(&secret, "***"),
            _ => text.to_owned(),
        };
        SHAPE.replace_all(&text, "***").into_owned()
    }
}

fn from_environment() -> Option<String> {
    env::var(KEY_VARIABLE).map(|key| key.trim().to_owned()).filter(|key| !key.is_empty())
}

fn unreachable_keychain(error: impl std::fmt::Display) -> Error {
    Error::failed(format!("The system keychain cannot be used: {error}"))
        .hint(format!("Set {KEY_VARIABLE} instead"))
}
