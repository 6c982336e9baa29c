//! Cursor's `cursor-sdk` package, which holds the bridge. Its licence rules out bundling it.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::cursor::cloud::{ApiKey, KeySource, http};
use crate::cursor::transport::program;
use crate::launch::{Cause, Failure};
use crate::model::{Error, Result};
use crate::policy::{Argv, CursorConfig};
use crate::process::{self, Command};
use crate::{env, file};

/// The release that the tests run.
pub const VERSION: &str = "1.1.0";

const BRIDGE: &str = "cursor-sdk-bridge";
/// Where the package keeps the bridge, which brings its own Node and needs no Python to run.
const LAUNCHER_DIR: &str = "cursor_sdk/_vendor/bridge/bin";

#[derive(Debug, Serialize)]
pub struct SdkStatus {
    pub installed: bool,
    pub bridge: Option<PathBuf>,
    /// Known for a bridge that has its manifest beside it, as the one from `install` does.
    pub version: Option<String>,
    /// Where the API key comes from, if there is one.
    pub key: Option<KeySource>,
    pub ready: bool,
}

impl SdkStatus {
    pub fn describe(&self) -> String {
        let Some(bridge) = &self.bridge else { return "not installed".into() };
        let version =
            self.version.as_ref().map(|version| format!("{version} ")).unwrap_or_default();
        let key = if self.key.is_some() { "with" } else { "without" };
        format!("{version}installed at {}, {key} an API key", bridge.display())
    }

    pub fn cure(&self) -> Option<&'static str> {
        match (self.installed, self.key) {
            (false, _) => Some("mergeseal cursor sdk install"),
            (true, None) => Some("mergeseal cursor key set"),
            (true, Some(_)) => None,
        }
    }

    pub fn of(config: &CursorConfig) -> Self {
        let bridge = locate(config);
        let key = ApiKey::find().ok().map(|key| key.source);
        Self {
            installed: bridge.is_some(),
            version: bridge.as_deref().and_then(version),
            ready: bridge.is_some() && key.is_some(),
            bridge,
            key,
        }
    }
}

/// Fetches the package with the user's own pip, and so from the index that they have set up.
pub fn install(version: &semver::Version) -> Result<()> {
    let python = ["python3", "python"].into_iter().find_map(process::find).ok_or_else(|| {
        Error::failed("Fetching Cursor's SDK needs Python with pip")
            .hint("Or put the bridge from https://github.com/cursor/sdk-bridge/releases on PATH")
    })?;
    let home = home()?;
    // The old copy stays until the new one is whole.
    let staging = tempfile::tempdir_in(file::make_parent(&home)?)?;
    let fresh = staging.path().join("sdk");
    Command::new(python)
        .args(["-m", "pip", "install", "--quiet", "--no-deps", "--only-binary=:all:", "--target"])
        .arg(&fresh)
        .arg(format!("cursor-sdk=={version}"))
        // `-m` looks in the current directory first, and a repository could hold a `pip`.
        .dir(staging.path())
        .run()?;
    if launcher(&fresh).is_none() {
        return Err(Error::failed(format!("cursor-sdk {version} has no bridge for this platform")));
    }
    if home.exists() {
        fs_err::rename(&home, staging.path().join("old"))?;
    }
    Ok(fs_err::rename(fresh, home)?)
}

pub fn command(config: &CursorConfig) -> Result<Command, Failure> {
    let missing =
        "Cursor's SDK bridge is not installed (`mergeseal cursor sdk install` fetches it)";
    let bridge = locate(config).ok_or_else(|| Failure::new(Cause::NotInstalled, missing))?;
    let arguments = config.bridge_command.iter().flat_map(Argv::args);
    let command = program::scrubbed(&bridge).args(arguments);
    Ok(match http::moved_api(config)? {
        Some(url) => command.env(http::BACKEND_VARIABLE, url),
        None => command,
    })
}

fn locate(config: &CursorConfig) -> Option<PathBuf> {
    match &config.bridge_command {
        Some(argv) => process::find(argv.program()),
        None => home().ok().and_then(|home| launcher(&home)).or_else(|| process::find(BRIDGE)),
    }
}

fn home() -> Result<PathBuf> {
    Ok(env::cache_dir()?.join("cursor-sdk"))
}

fn launcher(package: &Path) -> Option<PathBuf> {
    process::find(package.join(LAUNCHER_DIR).join(BRIDGE))
}

fn version(bridge: &Path) -> Option<String> {
    let manifest = dunce::canonicalize(bridge).ok()?.parent()?.with_file_name("manifest.json");
    let manifest: serde_json::Value = file::read_json(&manifest).ok()??;
    manifest["sdkVersion"].as_str().map(Into::into)
}
