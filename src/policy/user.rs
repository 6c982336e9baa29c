//! The user's own config: the only place from which a program to run may come.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{CursorConfig, parse_toml};
use crate::model::Result;
use crate::{env, file};

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct UserConfig {
    pub cursor: CursorConfig,
}

impl UserConfig {
    pub fn path() -> Result<PathBuf> {
        Ok(env::config_dir()?.join("config.toml"))
    }

    pub fn load() -> Result<Self> {
        let path = Self::path()?;
        parse_toml(&file::read_text(&path)?.unwrap_or_default(), path.display())
    }
}
