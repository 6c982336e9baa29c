//! Turns a Claude Code settings or plugin file into the `hooks.json` that runs it under Cursor.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use super::matcher::fits_all;
use super::script::plugin_holding;
use super::slots::{Slot, conditional_slot, slots};
use crate::model::{Error, Result};
use crate::{file, git};

/// Plain words that only a shell can run.
const SHELL_WORDS: [&str; 8] = [".", "cd", "command", "eval", "exec", "exit", "source", "time"];

/// The keys of a handler that Cursor lacks, and what then happens.
const LOST_KEYS: [(&str, &str); 4] = [
    ("async", "it will wait for this hook and heed it"),
    ("asyncRewake", "it will wait for this hook and heed it"),
    ("once", "the hook will run every time"),
    ("shell", "the command is run by sh"),
];

pub struct Converted {
    /// The text of Cursor's file.
    pub json: String,
    /// What Cursor cannot do as Claude Code does.
    pub notes: Vec<String>,
}

#[derive(Deserialize)]
struct Settings {
    hooks: BTreeMap<String, Vec<Group>>,
    #[serde(flatten)]
    rest: Value,
}

#[derive(Deserialize)]
struct Group {
    matcher: Option<String>,
    hooks: Vec<Handler>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Handler {
    #[serde(rename = "type")]
    kind: Option<String>,
    command: Option<String>,
    args: Option<Vec<String>>,
    timeout: Option<serde_json::Number>,
    on_failure: Option<String>,
    #[serde(rename = "if")]
    condition: Option<String>,
    #[serde(flatten)]
    rest: Value,
}

pub fn convert(path: &Path) -> Result<Converted> {
    let settings: Settings = file::read_json(path)
        .map_err(|error| {
            error.hint("Name a Claude Code settings.json, or a plugin's hooks/hooks.json")
        })?
        .ok_or_else(|| Error::usage(format!("There is no file {}", path.display())))?;
    let plugin_root = plugin_root(path)?;
    let mut hooks = BTreeMap::<_, Vec<_>>::new();
    let mut notes = Vec::new();
    let mut has_gate = false;
    for (event, groups) in &settings.hooks {
        for group in groups {
            for handler in &group.hooks {
                let mut note = |what: &str| {
                    let name = handler.command.as_ref().or(handler.kind.as_ref());
                    notes.push(format!("{event} `{}`: {what}", name.map_or("", String::as_str)));
                };
                let Some(words) = handler.words() else {
                    note("left out, as it is not a command");
                    continue;
                };
                // The gate reads Cursor's events itself, and `install` registers it.
                if words == ["mergeseal", "hook"] {
                    has_gate = true;
                    continue;
                }
                let matcher = group.matcher.as_deref().filter(|matcher| !fits_all(matcher));
                let slots = match &handler.condition {
                    Some(condition) => {
                        conditional_slot(event, condition, &mut note).into_iter().collect()
                    }
                    None => slots(event, matcher, &mut note),
                };
                for (key, effect) in LOST_KEYS.iter().filter(|_| !slots.is_empty()) {
                    if handler.rest[key] == true || handler.rest[key] == "powershell" {
                        note(&format!("Cursor has no `{key}`, so {effect}"));
                    }
                }
                for slot in slots {
                    let entry = handler.entry(&slot, &words, plugin_root.as_deref())?;
                    hooks.entry(slot.event).or_default().push(entry);
                }
            }
        }
    }
    notes.extend(settings.losses());
    if hooks.get("stop").is_some_and(|entries| entries.len() > 1) {
        notes.push("when several Stop hooks object at once, Cursor heeds only the last".into());
    }
    if has_gate {
        notes.push("mergeseal's own entries are left out; `mergeseal install` writes them".into());
    }
    let json = serde_json::to_string_pretty(&json!({"version": 1, "hooks": hooks}))?;
    // Cursor strips what looks like a comment even inside a string.
    Ok(Converted { json: json.replace("//", r"/\u002f").replace("/*", r"/\u002a") + "\n", notes })
}

impl Settings {
    /// Returns a note for each setting outside `hooks` that guards, or that a guard may rely on.
    fn losses(&self) -> Vec<String> {
        let lost = [
            ("/permissions/deny", "`permissions.deny` is left out, as its rules are not hooks"),
            ("/permissions/ask", "`permissions.ask` is left out, as its rules are not hooks"),
            ("/env", "`env` is left out, so the hooks will not get those variables"),
            ("/disableAllHooks", "`disableAllHooks` is left out, so the hooks will run in Cursor"),
        ];
        let unset = [json!(null), json!(false), json!([]), json!({})];
        let is_set = |at: &str| self.rest.pointer(at).is_some_and(|value| !unset.contains(value));
        lost.into_iter().filter(|(at, _)| is_set(at)).map(|(_, note)| note.into()).collect()
    }
}

impl Handler {
    /// Returns the program and its arguments, with a shell in between only if it needs one.
    fn words(&self) -> Option<Vec<String>> {
        let command = self
            .command
            .clone()
            .filter(|_| self.kind.as_deref().is_none_or(|kind| kind == "command"))?;
        let is_plain = command.chars().all(|c| c.is_alphanumeric() || " /._-".contains(c))
            && !SHELL_WORDS.contains(&command.split_whitespace().next()?);
        Some(match &self.args {
            Some(args) => [command].into_iter().chain(args.clone()).collect(),
            None if is_plain => command.split_whitespace().map(Into::into).collect(),
            None => vec!["sh".into(), "-c".into(), command],
        })
    }

    fn entry(&self, slot: &Slot, words: &[String], plugin_root: Option<&Path>) -> Result<Value> {
        let fails_closed = self.on_failure.as_deref() == Some("block");
        // Cursor would give up after a minute, and let the call through.
        let claudes_default = match slot.event {
            "beforeSubmitPrompt" | "sessionEnd" => None,
            _ => Some(serde_json::Number::from(600)),
        };
        let given =
            self.timeout.as_ref().filter(|seconds| seconds.as_f64().is_some_and(|s| s > 0.0));
        let timeout = given.or(claudes_default.as_ref());
        let file_tools: Vec<_> = slot.file_tools.iter().map(|tool| tool.name()).collect();
        let options = [
            ("--plugin-root", plugin_root.map(|dir| dir.to_string_lossy().into())),
            ("--mcp-server", slot.mcp_server.clone()),
            ("--mcp-tool", slot.mcp_tool.clone()),
            (
                "--timeout",
                timeout.and_then(serde_json::Number::as_f64).map(|s| s.ceil().to_string()),
            ),
        ];
        let mut line = vec!["mergeseal", "adapt"];
        line.extend(fails_closed.then_some("--fail-closed"));
        line.extend(
            options.iter().filter_map(|(flag, value)| Some([flag, value.as_deref()?])).flatten(),
        );
        line.extend(file_tools.into_iter().flat_map(|tool| ["--file-tool", tool]));
        line.extend(["--"].into_iter().chain(words.iter().map(String::as_str)));
        let command = shlex::try_join(line)
            .map_err(|error| Error::usage(format!("A command is not valid: {error}")))?;
        let mut entry = json!({
            "command": command, "matcher": slot.matcher, "timeout": timeout,
            "failClosed": fails_closed.then_some(true),
        });
        // Cursor drops the whole file for a `null`.
        if let Some(fields) = entry.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        // Here alone it has a meaning: without it, Cursor ends a loop after five turns.
        if matches!(slot.event, "stop" | "subagentStop") {
            entry["loop_limit"] = Value::Null;
        }
        Ok(entry)
    }
}

/// Returns the plugin that the file is part of: from the top of this worktree, if it lies in it.
fn plugin_root(path: &Path) -> Result<Option<PathBuf>> {
    let path = dunce::canonicalize(path)?;
    let is_settings =
        path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("settings"));
    if is_settings {
        return Ok(None);
    }
    let Some(root) = plugin_holding(&path) else { return Ok(None) };
    let here = dunce::canonicalize(".")?;
    let inside = git::worktree_root(&here).and_then(|top| root.strip_prefix(top).ok());
    Ok(Some(inside.map_or_else(|| root.clone(), |inside| Path::new(".").join(inside))))
}
