//! What makes a host ignore a settings file without a word, although it is JSON.

use serde_json::Value;

use super::Host;
use super::entries::handlers;
use crate::permissions::CURSOR_EVENTS;

/// What is wrong, and its cure.
pub type Fault = (String, String);
type Test = fn(&Value) -> bool;

/// Returns the faults of `host`'s file, given as its text and as its value.
pub fn of(host: Host, text: &str, file: &Value) -> Vec<Fault> {
    match host {
        Host::Cursor => of_cursor(text, file),
        Host::Claude => of_claude(file),
        Host::Codex | Host::Copilot => Vec::new(),
    }
}

fn of_cursor(text: &str, file: &Value) -> Vec<Fault> {
    let mut faults = Vec::new();
    for (event, entries) in file["hooks"].as_object().into_iter().flatten() {
        if !CURSOR_EVENTS.contains(&event.as_str()) {
            let meant = CURSOR_EVENTS.iter().find(|known| known.eq_ignore_ascii_case(event));
            let cure =
                meant.map_or("Remove that event".into(), |name| format!("Rename it to `{name}`"));
            faults.push((format!("Cursor has no event `{event}`"), cure));
        } else if !entries.as_array().is_some_and(|entries| entries.iter().all(is_cursor_entry)) {
            let cure =
                "Give each entry a `command`, a positive `timeout` if any, and no inner `hooks`";
            faults.push((format!("an entry of `{event}` is not valid"), cure.into()));
        }
    }
    if let Some(string) = string_with_comment(text) {
        faults.push((
            format!("Cursor reads part of the string \"{string}\" as a comment"),
            r"Write each `/` in that string as `\u002f`".into(),
        ));
    }
    faults
}

fn is_cursor_entry(entry: &Value) -> bool {
    entry[if entry["type"] == "prompt" { "prompt" } else { "command" }].is_string()
        && optional(entry, "type", |kind| kind == "command" || kind == "prompt")
        && optional(entry, "matcher", Value::is_string)
        && optional(entry, "timeout", is_positive)
        && optional(entry, "failClosed", Value::is_boolean)
        && optional(entry, "loop_limit", |limit| limit.is_null() || is_positive(limit))
}

/// Returns the first string, as it is spelt in `text`, in which a comment seems to start.
fn string_with_comment(text: &str) -> Option<&str> {
    let mut scanner = jsonc_parser::Scanner::new(text, &jsonc_parser::ScannerOptions::default());
    while let Ok(Some(_)) = scanner.scan() {
        let (token, rest) =
            (&text[scanner.token_start()..scanner.token_end()], &text[scanner.token_start()..]);
        let opens_block = token.find("/*").is_some_and(|at| rest[at + 2..].contains("*/"));
        if token.starts_with('"') && (token.contains("//") || opens_block) {
            return Some(token.trim_matches('"'));
        }
    }
    None
}

/// Claude Code checks every key that it knows. These are the ones that people edit by hand.
fn of_claude(file: &Value) -> Vec<Fault> {
    let kinds: [(&str, Test, &[&str]); 3] = [
        ("text", Value::is_string, &["model"]),
        ("an object", Value::is_object, &["env", "permissions"]),
        ("a list", Value::is_array, &["permissions.allow", "permissions.ask", "permissions.deny"]),
    ];
    let mut faults = Vec::new();
    for (kind, is_right, keys) in kinds {
        let is_wrong = |key: &&&str| {
            file.pointer(&format!("/{}", key.replace('.', "/")))
                .is_some_and(|value| !is_right(value))
        };
        let fault =
            |key| (format!("`{key}` is not {kind}"), format!("Make it {kind}, or remove it"));
        faults.extend(keys.iter().filter(is_wrong).map(fault));
    }
    for (event, groups) in file["hooks"].as_object().into_iter().flatten() {
        let mut all = groups.as_array().into_iter().flatten().flat_map(handlers);
        if !all
            .all(|handler| handler["type"].is_string() && optional(handler, "timeout", is_positive))
        {
            let cure = "Give each of its hooks a `type`, and a positive number as `timeout` if any";
            faults.push((format!("an entry of `{event}` is not valid"), cure.into()));
        }
    }
    faults
}

fn optional(object: &Value, key: &str, is_valid: Test) -> bool {
    object.get(key).is_none_or(is_valid)
}

fn is_positive(number: &Value) -> bool {
    number.as_f64().is_some_and(|number| number > 0.0)
}
