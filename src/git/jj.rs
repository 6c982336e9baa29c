//! The door to jj, which keeps its commits in git's repository.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::{file, process};

/// Returns the workspace that has the repository, if `dir` is in another one.
pub fn main_workspace(dir: &Path) -> Option<PathBuf> {
    let own = dir.ancestors().map(|top| top.join(".jj")).find(|jj| jj.is_dir())?;
    let repository = own.join(file::read_text(&own.join("repo")).ok()??);
    dunce::canonicalize(repository.parent()?.parent()?).ok()
}

pub fn alias(dir: &Path, name: &str) -> Option<Vec<String>> {
    let value: toml::Value = setting(dir, &format!("aliases.{name}"))?.parse().ok()?;
    value.try_into().ok()
}

pub fn setting(dir: &Path, name: &str) -> Option<String> {
    let jj = process::Command::new(process::find("jj")?).dir(dir).timeout(Duration::from_secs(5));
    let printed = jj.args(["config", "get", "--ignore-working-copy", "--", name]).run().ok()?;
    Some(printed.text().trim().into())
}
