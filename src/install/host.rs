//! Where each host looks for its hooks, and what we put there.

use serde_json::Value;

use crate::model::Host;

/// The same everywhere, because hosts drop a doubled hook only if its command is identical.
pub const HOOK_COMMAND: &str = "mergeseal hook";

/// Returns the file that registers hooks, relative to the host's directory.
pub fn hooks_file(host: Host) -> &'static str {
    match host {
        Host::Cursor | Host::Codex => "hooks.json",
        Host::Claude => "settings.json",
        Host::Copilot => "hooks/mergeseal.json",
    }
}

/// Returns that file as it would be if it held only our entries.
pub fn template(host: Host) -> Value {
    let text = match host {
        Host::Cursor => include_str!("../../hooks-templates/hooks/cursor.json"),
        Host::Claude => include_str!("../../hooks-templates/hooks/claude.json"),
        Host::Codex => include_str!("../../hooks-templates/hooks/codex.json"),
        Host::Copilot => include_str!("../../hooks-templates/hooks/copilot.json"),
    };
    serde_json::from_str(text).expect("the tests install every template")
}
