//! Lets a check find the programs that the project has installed for itself.
//!
//! They go on the `PATH` of the check alone. The reviewer is still looked for on our own, so nothing
//! that the author puts among them can answer a review.

use std::path::Path;

use crate::env;
use crate::process::Command;

const VIRTUALENVS: [&str; 3] = [".venv", "venv", "env"];

/// Returns `command`, set to run as it would with the virtualenv in `dir` active, and under npm.
pub fn in_reach(mut command: Command, dir: &Path) -> Command {
    let mut dirs = Vec::new();
    let mut virtualenvs = VIRTUALENVS.iter().map(|name| dir.join(name));
    if let Some(virtualenv) = virtualenvs.find(|it| it.join("pyvenv.cfg").is_file()) {
        dirs.extend([virtualenv.join("bin"), virtualenv.join("Scripts")]);
        command = command.env("VIRTUAL_ENV", virtualenv);
    }
    dirs.push(dir.join("node_modules/.bin"));
    dirs.retain(|dir| dir.is_dir());
    dirs.extend(std::env::split_paths(&env::path("PATH").unwrap_or_default()));
    match std::env::join_paths(dirs) {
        Ok(path) => command.env("PATH", path),
        Err(_) => command,
    }
}
