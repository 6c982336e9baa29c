//! Puts our step into the `install` command of Cursor's cloud environment, and takes it out.

use std::path::Path;

use serde_json::Value;

use super::document::{Document, input};
use super::{Check, Host, Place};
use crate::cursor::cloud::environment::{self, STEP};
use crate::model::Result;

const KEY: &str = "install";

pub fn added_to(text: &str, path: &Path) -> Result<String> {
    let document = Document::parse(text, path, Host::Cursor)?;
    let command = match &document.value()[KEY] {
        Value::String(theirs) if theirs.contains(environment::SCRIPT) => return Ok(text.into()),
        Value::String(theirs) if !theirs.trim().is_empty() => format!("{STEP}; {theirs}"),
        Value::String(_) | Value::Null => STEP.into(),
        _ => return Err(document.wrong(KEY, "is not a command")),
    };
    match document.top.get(KEY) {
        Some(property) => property.set_value(input(&command.into())),
        None => drop(document.top.append(KEY, input(&command.into()))),
    }
    Ok(document.to_string())
}

/// Returns `None` if the step was all that the file held.
pub fn taken_from(text: &str, path: &Path) -> Result<Option<String>> {
    let document = Document::parse(text, path, Host::Cursor)?;
    let value = document.value();
    let (Some(command), Some(property)) = (value[KEY].as_str(), document.top.get(KEY)) else {
        return Ok(Some(text.into()));
    };
    if command == STEP {
        property.remove();
    } else if command.contains(STEP) {
        let theirs = command.replace(&format!("{STEP}; "), "");
        property.set_value(input(&theirs.into()));
    }
    Ok((!document.top.properties().is_empty()).then(|| document.to_string()))
}

/// Offers the step to a repository that shows, by having an environment, that it uses cloud agents.
pub fn offer(place: &Place) -> Option<Check> {
    let root = place.project()?.repo.root();
    (root.join(environment::FILE).exists() && environment::lacks_step(root))
        .then(|| Check::note("cloud agents", environment::UNGATED).cure(environment::CURE))
}
