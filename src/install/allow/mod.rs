//! The permission entries, which let `mergeseal review` and the reporting commands past a host's
//! prompt and out of its sandbox.
//!
//! They are personal, so they go into no file that a team commits. Claude Code has such a file in
//! each project. The other hosts have them only in the home, where all of a user's installs share
//! them: the manifest there records who holds each host's entries, and the last to go removes them.

mod confine;
pub mod copilot;
mod inspect;

pub use confine::confine_if_allowed;
pub use inspect::check;

use super::Place;
use super::catalog::{Content, Item, Part};
use super::entries::Entries;
use super::lists::{List, Lists};
use crate::confinement::ALLOWED_COMMANDS;
use crate::model::{Host, Result};
use crate::{cursor, file};

const CODEX_RULES: &str = "rules/mergeseal.rules";
const COPILOT_HOOK: &str = "hooks/mergeseal-allow.json";
const CURSOR_EDITOR_SETTINGS: &str = "permissions.json";

/// Returns what the entries allow, for a person to read.
pub fn allowed_commands() -> String {
    format!("mergeseal {}", ALLOWED_COMMANDS.join(", "))
}

/// Returns Claude Code's entries, which share a file with its hooks.
pub(super) fn claude_lists() -> Lists {
    Lists::new(
        Host::Claude,
        vec![
            List::new(&["permissions", "allow"], each("Bash(mergeseal {}:*)")),
            List::new(&["sandbox", "excludedCommands"], each("mergeseal {}:*")),
        ],
    )
}

/// Returns the files in `home` that hold the entries of `host`.
pub(super) fn items(home: &Place, host: Host) -> Result<Vec<Item>> {
    let dir = home.host_dir(host);
    let item = |path, content| Item { path, part: Part::Allow, host: Some(host), content };
    let listed = |lists| Content::Entries(Entries::Lists(lists));
    Ok(match host {
        Host::Claude => Vec::new(),
        Host::Codex => vec![item(dir.join(CODEX_RULES), Content::File(codex_rules()))],
        Host::Copilot => {
            let hook = include_str!("../../../hooks-templates/hooks/copilot-allow.json");
            vec![item(dir.join(COPILOT_HOOK), Content::File(hook.into()))]
        }
        Host::Cursor => {
            let cli_settings = match home {
                Place::User { target: None, .. } => cursor::cli::settings_file()?,
                _ => dir.join(cursor::cli::SETTINGS),
            };
            vec![
                item(cli_settings, listed(cursor_cli_lists())),
                item(dir.join(CURSOR_EDITOR_SETTINGS), listed(cursor_editor_lists())),
            ]
        }
    })
}

/// Returns whether the file of `item` has its entries now.
fn is_in_place(item: &Item) -> bool {
    let text = file::read_text(&item.path).ok().flatten().unwrap_or_default();
    match &item.content {
        Content::Entries(Entries::Lists(lists)) => lists.are_all_in(&text, &item.path),
        // The user may have edited our file, and keeps it then.
        _ => text.lines().any(|line| line.contains("mergeseal") && !line.starts_with('#')),
    }
}

fn codex_rules() -> String {
    let commands = serde_json::json!(ALLOWED_COMMANDS).to_string().replace(',', ", ");
    include_str!("../../../hooks-templates/hooks/codex.rules").replace("@COMMANDS@", &commands)
}

fn cursor_cli_lists() -> Lists {
    // `review*` would also match `review-worker`.
    let entries = [each("Shell(mergeseal:{})"), each("Shell(mergeseal:{} *)")].concat();
    let mut lists = Lists::new(Host::Cursor, vec![List::new(&["permissions", "allow"], entries)]);
    lists.required = Some(
        "{\n  \"version\": 1,\n  \"editor\": {\"vimMode\": false},\n  \"permissions\": {\n    \"allow\": [],\n    \"deny\": []\n  }\n}\n",
    );
    lists
}

fn cursor_editor_lists() -> Lists {
    let instruction = format!(
        "These commands may run outside the sandbox, each by itself: {}.",
        each("`mergeseal {}`").join(", ")
    );
    // A `terminalAllowlist` in this file replaces the list that the user keeps in the editor's
    // settings. So we only join one that is there, and otherwise tell Auto-review in words.
    let allowlist = List::new(&["terminalAllowlist"], each("mergeseal {}")).only_if_present();
    let for_auto_review = List::new(&["autoRun", "allow_instructions"], vec![instruction]);
    Lists::new(Host::Cursor, vec![allowlist, for_auto_review])
}

/// Returns `pattern` once for each allowed command, which takes the place of its `{}`.
fn each(pattern: &str) -> Vec<String> {
    ALLOWED_COMMANDS.iter().map(|command| pattern.replace("{}", command)).collect()
}
