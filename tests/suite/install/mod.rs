//! Setting up, checking and removing the gate, and adapting other people's scripts.

mod adapt;
mod allow;
mod ci;
mod cloud;
mod convert;
mod doctor;
mod ecosystem;
mod faults;
mod hermes;
mod honesty;
mod pre_push;
mod project;
mod release;
mod script;
mod settings;
mod user;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::World;

const INSTALL: &str = "mergeseal install --project .";
const UNINSTALL: &str = "mergeseal uninstall --project .";
const CURSOR: &str = ".cursor/hooks.json";
const CLAUDE: &str = ".claude/settings.json";
const LOCAL: &str = ".claude/settings.local.json";
const MANIFEST: &str = ".git/mergeseal/install.json";

fn installed() -> World {
    World::after(INSTALL)
}

/// Returns each file's text and each directory under `dir`, except mergeseal's own state and what
/// git changes by itself.
fn snapshot(dir: &Path) -> BTreeMap<PathBuf, Option<String>> {
    let skipped =
        [".git/mergeseal", ".git/objects", ".git/index", ".config/mergeseal/install.lock"];
    let mut found = BTreeMap::new();
    for path in dir.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if skipped.iter().any(|end| path.ends_with(end)) {
            continue;
        }
        if path.is_dir() {
            found.extend(snapshot(&path));
        }
        // These hold the lock.
        if !path.ends_with(".config/mergeseal") && !path.ends_with(".config") {
            found.insert(path.clone(), std::fs::read_to_string(path).ok());
        }
    }
    found
}

fn edit_json(world: &World, path: &str, edit: impl FnOnce(&mut Value)) {
    let mut value = world.read_json(path);
    edit(&mut value);
    world.write(path, format!("{value:#}\n"));
}

fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// To pack the binary well would take most of a test's time.
fn pack_quickly(world: &World) {
    world.program("gzip", &format!("exec '{}' -1 \"$@\"", which::which("gzip").unwrap().display()));
}
