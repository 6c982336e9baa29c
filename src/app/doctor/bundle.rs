//! The report that `doctor --bundle` writes for whoever is asked to help.

use std::path::Path;

use serde_json::{Value, json};

use crate::install::Check;
use crate::model::{Result, SCHEMA_VERSION, Time, redact};
use crate::{env, file, git};

/// Shorter values, such as `1` or `true`, are no secrets and would match everywhere.
const SHORTEST_SECRET: usize = 8;

/// Writes versions, the checks and the names of our variables: no code, settings or commands.
pub fn write(path: &Path, checks: &[Check]) -> Result<()> {
    let variables: Vec<_> = env::all()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect();
    let ours: Vec<_> = variables
        .iter()
        .map(|(name, _)| name)
        .filter(|name| name.starts_with("MERGESEAL_"))
        .collect();
    let mut bundle = json!({
        "schema_version": SCHEMA_VERSION,
        "time": Time::now(),
        "version": env!("CARGO_PKG_VERSION"),
        "platform": format!("{}-{}", std::env::consts::OS, std::env::consts::ARCH),
        "git": git::command(Path::new("."), ["--version"]).run().ok().map(|said| said.text()),
        "shell": env::var("SHELL"),
        "variables": ours,
        "checks": checks,
    });
    // A program's error may quote a key in a shape that `redact` does not know.
    let is_secret =
        |name: &str| ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|word| name.contains(word));
    let secrets =
        variables.iter().filter(|(name, value)| is_secret(name) && value.len() >= SHORTEST_SECRET);
    let mut hidden: Vec<_> = secrets.map(|(_, value)| (value.clone(), "***")).collect();
    hidden.extend(
        env::home()
            .ok()
            .filter(|home| home.parent().is_some())
            .map(|home| (home.to_string_lossy().into(), "~")),
    );
    hide(&mut bundle, &hidden);
    file::write_json(path, &bundle)
}

fn hide(value: &mut Value, hidden: &[(String, &str)]) {
    match value {
        Value::String(text) => {
            *text = redact(
                &hidden.iter().fold(text.clone(), |text, (from, to)| text.replace(from, to)),
            );
        }
        Value::Array(items) => items.iter_mut().for_each(|item| hide(item, hidden)),
        Value::Object(fields) => fields.values_mut().for_each(|field| hide(field, hidden)),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
