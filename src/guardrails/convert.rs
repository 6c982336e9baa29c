//! Turns a Claude Code settings or plugin file into the `hooks.json` that runs it under Cursor.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use super::matcher::{self, fits_all};
use super::script::plugin_holding;
use crate::model::{Error, Result, text};
use crate::{file, git};

/// Plain words that only a shell can run.
const SHELL_WORDS: [&str; 8] = [".", "cd", "command", "eval", "exec", "exit", "source", "time"];

pub struct Converted {
    /// The text of Cursor's file.
    pub json: String,
    /// What Cursor cannot do as Claude Code does.
    pub notes: Vec<String>,
}

#[derive(Deserialize)]
struct Settings {
    hooks: BTreeMap<String, Vec<Group>>,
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
    #[serde(default, rename = "async")]
    is_async: bool,
}

/// One of Cursor's entries, before it has a command.
struct Slot {
    event: &'static str,
    matcher: Option<String>,
    mcp_server: Option<String>,
}

impl Slot {
    fn new(event: &'static str, matcher: Option<String>) -> Self {
        Self { event, matcher, mcp_server: None }
    }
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
                if handler.is_async && !slots.is_empty() {
                    note("Cursor has no `async`, so it will wait for this hook and heed it");
                }
                for slot in slots {
                    let entry = handler.entry(&slot, &words, plugin_root.as_deref())?;
                    hooks.entry(slot.event).or_default().push(entry);
                }
            }
        }
    }
    if has_gate {
        notes.push("mergeseal's own entries are left out; `mergeseal install` writes them".into());
    }
    let json = serde_json::to_string_pretty(&json!({"version": 1, "hooks": hooks}))?;
    // Cursor strips what looks like a comment even inside a string.
    Ok(Converted { json: json.replace("//", r"/\u002f").replace("/*", r"/\u002a") + "\n", notes })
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
        let timeout =
            self.timeout.as_ref().filter(|seconds| seconds.as_f64().is_some_and(|s| s > 0.0));
        let options = [
            ("--plugin-root", plugin_root.map(|dir| dir.to_string_lossy().into())),
            ("--mcp-server", slot.mcp_server.clone()),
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
        Ok(entry)
    }
}

fn slots(event: &str, matcher: Option<&str>, note: &mut impl FnMut(&str)) -> Vec<Slot> {
    let agents = || matcher.map(|names| format!("^(?:{names})$"));
    let (event, matcher) = match event {
        "PreToolUse" => return tool_slots("preToolUse", Some("beforeMCPExecution"), matcher, note),
        "PostToolUse" => {
            return tool_slots("postToolUse", Some("afterMCPExecution"), matcher, note);
        }
        "PostToolUseFailure" => return tool_slots("postToolUseFailure", None, matcher, note),
        "SubagentStart" => ("subagentStart", agents()),
        "SubagentStop" => ("subagentStop", agents()),
        "UserPromptSubmit" => ("beforeSubmitPrompt", None),
        "Stop" => ("stop", None),
        "SessionStart" if matcher.is_none_or(|sources| sources.contains("startup")) => {
            ("sessionStart", None)
        }
        "SessionEnd" | "PreCompact" => {
            if matcher.is_some() {
                note("Cursor has no matcher for this event, so the hook will always run");
            }
            (if event == "SessionEnd" { "sessionEnd" } else { "preCompact" }, None)
        }
        _ => {
            note("left out, as Cursor has no such event");
            return Vec::new();
        }
    };
    vec![Slot::new(event, matcher)]
}

/// `mcp_event` is the one that names the server, where Cursor has such an event.
fn tool_slots(
    event: &'static str,
    mcp_event: Option<&'static str>,
    matcher: Option<&str>,
    note: &mut impl FnMut(&str),
) -> Vec<Slot> {
    let Some(matcher) = matcher else { return vec![Slot::new(event, None)] };
    let tools = matcher::tools(matcher);
    for lost in &tools.lost {
        note(&format!("no tool of Cursor's fits `{lost}`"));
    }
    let names = format!("^(?:{})$", tools.built_in.join("|"));
    let built_in = (!tools.built_in.is_empty()).then(|| Slot::new(event, Some(names)));
    let mcp = tools.mcp.into_iter().map(|tools| Slot {
        mcp_server: mcp_event.and(tools.server),
        ..Slot::new(mcp_event.unwrap_or(event), Some(tools.matcher))
    });
    built_in.into_iter().chain(mcp).collect()
}

/// Cursor can match only a shell command's text. Run unconditionally, such a hook might deny all.
fn conditional_slot(event: &str, condition: &str, note: &mut impl FnMut(&str)) -> Option<Slot> {
    let pattern = condition.strip_prefix("Bash(").and_then(|rest| rest.strip_suffix(')'));
    let (event, pattern) = match (event, pattern) {
        ("PreToolUse", Some(pattern)) => ("beforeShellExecution", pattern),
        ("PostToolUse", Some(pattern)) => ("afterShellExecution", pattern),
        _ => {
            note(&format!("left out, as Cursor cannot test `{}`", text::line(condition)));
            return None;
        }
    };
    let translate = |c| match c {
        '*' => ".*".into(),
        c if r"\^$.|?+()[]{}".contains(c) => format!("\\{c}"),
        c => String::from(c),
    };
    let start = pattern.trim_end_matches(":*").trim_end_matches(" *");
    let regex: String = start.chars().map(translate).collect();
    Some(Slot::new(event, Some(format!(r"(?:^|[\s;&|(]){regex}(?:$|[\s;&|)])"))))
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
