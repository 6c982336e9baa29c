//! What makes a host ignore a settings file without a word, although it is JSON.

use serde_json::Value;

use super::Host;
use crate::permissions::CURSOR_EVENTS;

/// What is wrong, and its cure.
pub type Fault = (String, String);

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
    let optional = |key, is_valid: fn(&Value) -> bool| entry.get(key).is_none_or(is_valid);
    entry[if entry["type"] == "prompt" { "prompt" } else { "command" }].is_string()
        && optional("type", |kind| kind == "command" || kind == "prompt")
        && optional("matcher", Value::is_string)
        && optional("timeout", |seconds| seconds.as_f64().is_some_and(|seconds| seconds > 0.0))
        && optional("failClosed", Value::is_boolean)
        && optional("loop_limit", |limit| limit.is_null() || limit.as_u64().is_some_and(|n| n > 0))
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

fn of_claude(file: &Value) -> Vec<Fault> {
    let permissions = &file["permissions"];
    let is_list = |key: &&str| permissions.get(key).is_none_or(Value::is_array);
    let wrong = match ["allow", "ask", "deny", "additionalDirectories"]
        .into_iter()
        .find(|key| !is_list(key))
    {
        Some(key) => Some((format!("permissions.{key}"), "a list")),
        None if permissions.is_null() || permissions.is_object() => None,
        None => Some(("permissions".into(), "an object")),
    };
    let fault = |(key, kind)| (format!("`{key}` is not {kind}"), format!("Make it {kind}"));
    wrong.map(fault).into_iter().collect()
}
