//! Tells an edit of a host's settings that would switch the gate off from one that would not.

use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use serde_json::Value;

use super::{Content, own_commands};
use crate::model::Reason;
use crate::project::{OPT_IN_SETTING, Project, Scope};
use crate::{env, file, git_hook};

/// Cursor discards a whole `hooks.json` that names any other event.
pub const CURSOR_EVENTS: [&str; 21] = [
    "afterAgentResponse",
    "afterAgentThought",
    "afterFileEdit",
    "afterMCPExecution",
    "afterShellExecution",
    "afterTabFileEdit",
    "beforeMCPExecution",
    "beforeReadFile",
    "beforeShellExecution",
    "beforeSubmitPrompt",
    "beforeTabFileRead",
    "postToolUse",
    "postToolUseFailure",
    "preCompact",
    "preToolUse",
    "sessionEnd",
    "sessionStart",
    "stop",
    "subagentStart",
    "subagentStop",
    "workspaceOpen",
];
const OFF_SWITCHES: [&str; 3] = ["disableAllHooks", "CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"];

/// Checks a change to the file at `path`, which now holds `before`. `command` is the shell text
/// that makes the change, if it is not an edit tool's.
pub fn check_edit(path: &Path, before: &str, content: &Content, command: &str) -> Option<Reason> {
    let shown = path.display();
    let old = parse(before).unwrap_or_default();
    let ours = our_entries(&old);
    let Some(after) = content.applied_to(before) else {
        let said = format!("{command}{content:?}");
        return (!ours.is_empty() || OFF_SWITCHES.iter().any(|switch| said.contains(switch))).then(|| {
            Reason::new(
                format!("{shown} decides whether the gate runs, and what this would leave in it cannot be told."),
                "make the change with your edit tool, leaving mergeseal's entries as they are",
            )
        });
    };
    let new = parse(&after).unwrap_or_default();
    let kept = our_entries(&new);
    let harm = if ours.iter().any(|entry| !kept.contains(entry)) {
        "drop or alter mergeseal's hook entries in".into()
    } else if !ours.is_empty() && would_load(before, &old) && !would_load(&after, &new) {
        "make the host discard all hooks in".into()
    } else {
        let (switch, _) =
            off_switches(&new).into_iter().find(|switch| !off_switches(&old).contains(switch))?;
        format!("switch the gate off by setting {switch} in")
    };
    Some(Reason::for_person(
        format!("This would {harm} {shown}."),
        "leave that part as it is, or ask the user to change it",
    ))
}

/// Returns whether a file with this text has the gate meet a shell command.
pub fn runs_the_gate(text: &str) -> bool {
    let settings = parse(text).unwrap_or_default();
    let is_before_a_tool =
        |event: &str| event.eq_ignore_ascii_case("PreToolUse") || event == "beforeShellExecution";
    our_entries(&settings).iter().any(|(event, ..)| is_before_a_tool(event))
        && would_load(text, &settings)
        && off_switches(&settings).iter().all(|(name, _)| !OFF_SWITCHES.contains(name))
}

/// Checks one of Claude Code's settings files that has already changed on disk.
pub fn check_changed(path: &Path) -> Option<Reason> {
    if !path.file_name()?.to_str()?.starts_with("settings") {
        return None;
    }
    let text = file::read_text(path).ok().flatten().unwrap_or_default();
    let settings = serde_json::from_str(&text).unwrap_or_default();
    let is_gone = || !our_entries(&settings).iter().any(|(event, ..)| *event == "PreToolUse");
    let harm = if off_switches(&settings).iter().any(|(name, _)| OFF_SWITCHES.contains(name)) {
        "switches hooks off"
    } else if is_gone() && was_installed_to(path) {
        "no longer has mergeseal's hook"
    } else {
        return None;
    };
    let next = "restore the file, or have a person run mergeseal uninstall";
    Some(Reason::for_person(format!("{} {harm}.", path.display()), next))
}

fn was_installed_to(path: &Path) -> bool {
    let Some(owner) = path.ancestors().nth(2) else { return false };
    if env::home().is_ok_and(|home| home == owner) {
        return path.ends_with("settings.json") && Scope::path().is_ok_and(|scope| scope.exists());
    }
    let project = Project::find(owner).ok().flatten();
    project.is_some_and(|project| {
        project.repo.root() == owner && project.repo.config(OPT_IN_SETTING) == Some("true")
    })
}

fn parse(text: &str) -> Option<Value> {
    CstRootNode::parse(text.trim_start_matches('\u{feff}'), &ParseOptions::default())
        .ok()?
        .to_serde_value()
}

/// Returns each entry that runs mergeseal, with its event and the matcher of its group.
fn our_entries(settings: &Value) -> Vec<(&str, &Value, &Value)> {
    let mut ours = Vec::new();
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        for group in groups.as_array().into_iter().flatten() {
            let entries =
                group["hooks"].as_array().map_or(std::slice::from_ref(group), Vec::as_slice);
            let is_ours = |entry: &&Value| {
                ["command", "bash"].iter().any(|key| {
                    entry[key].as_str().is_some_and(|line| line.contains("mergeseal hook"))
                })
            };
            ours.extend(
                entries
                    .iter()
                    .filter(is_ours)
                    .map(|entry| (event.as_str(), &group["matcher"], entry)),
            );
        }
    }
    ours
}

/// Both hosts drop a whole file, silently, for one fault in it.
fn would_load(text: &str, settings: &Value) -> bool {
    let mut events =
        settings["hooks"].as_object().into_iter().flatten().map(|(event, _)| event.as_str());
    let is_cursors = settings["hooks"].get("preToolUse").is_some()
        || settings["hooks"].get("beforeShellExecution").is_some();
    serde_json::from_str::<Value>(text).is_ok()
        && settings.get("permissions").is_none_or(Value::is_object)
        && (!is_cursors
            || (settings["version"].is_u64() && events.all(|event| CURSOR_EVENTS.contains(&event))))
}

/// Returns the settings that stop hooks, or that change which mergeseal and which key they use.
fn off_switches(settings: &Value) -> Vec<(&str, &Value)> {
    let variables = settings["env"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, value)| (name.as_str(), value));
    let variables = variables.filter(|(name, _)| {
        OFF_SWITCHES.contains(name)
            || own_commands::steers_mergeseal(name)
            || git_hook::is_own_switch(name)
    });
    let disabled =
        Some((OFF_SWITCHES[0], &settings[OFF_SWITCHES[0]])).filter(|(_, value)| **value == true);
    disabled.into_iter().chain(variables).collect()
}
