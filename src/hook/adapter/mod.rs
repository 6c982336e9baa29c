//! The hosts' JSON stops here: a payload becomes an [`Event`], and a [`HookReply`] becomes an answer.

mod claude;
mod cursor;
mod tool;

use std::path::PathBuf;

use serde_json::Value;

use super::{Event, HookReply, Host};

/// Tells the host from the payload alone, since Cursor also runs the hooks in Claude's settings.
pub fn event(payload: &Value) -> Event {
    let name = text(payload, &["hook_event_name"]).unwrap_or_default();
    if payload.get("cursor_version").is_some() || name.starts_with(char::is_lowercase) {
        cursor::event(name, payload)
    } else {
        claude::event(name, payload)
    }
}

/// Returns `reply` in the form that `host` honours for the event called `name`.
pub fn answer(host: Host, name: &str, reply: &HookReply) -> Value {
    match host {
        Host::Cursor => cursor::answer(name, reply),
        Host::Claude | Host::Codex | Host::Copilot => claude::answer(host, name, reply),
    }
}

/// Returns the first of `keys` that holds text. Hosts send `""` for what they do not know.
fn text(object: &Value, keys: &[&str]) -> Option<String> {
    let mut values = keys.iter().filter_map(|key| object.get(key)?.as_str());
    values.find(|value| !value.is_empty()).map(str::to_owned)
}

fn path(object: &Value, keys: &[&str]) -> Option<PathBuf> {
    text(object, keys).as_deref().map(native_path)
}

/// Cursor on Windows writes `C:\repo` as `/c:/repo`.
fn native_path(path: &str) -> PathBuf {
    match path.as_bytes() {
        [b'/', drive, b':', b'/', ..] if drive.is_ascii_alphabetic() => path[1..].into(),
        _ => path.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_root_loses_the_slash_before_its_drive() {
        let payload = serde_json::json!({"hook_event_name": "stop", "workspace_roots": ["/c:/repo", "/c/repo"]});
        assert_eq!(event(&payload).workspace.roots, ["c:/repo", "/c/repo"].map(PathBuf::from));
    }
}
