//! Puts our entries into files that others write too, and takes them out.

use std::path::Path;

use jsonc_parser::cst::{CstArray, CstNode, CstObject};
use serde_json::{Value, json};

use super::ci::gitlab;
use super::document::{Document, input};
use super::edit::{Edit, read_exactly};
use super::lists::Lists;
use super::{HOOK_COMMAND, Host, cloud_step};
use crate::model::Result;

const SERVERS: &str = "mcpServers";
const SERVER: &str = "mergeseal";

/// Our share of such a file.
pub enum Entries {
    /// The hooks of a whole file of that host's.
    Hooks(Host, Value),
    McpServer(Host),
    Line(&'static str),
    /// The step that installs mergeseal for Cursor's cloud agents.
    CloudStep,
    /// What makes our job a part of GitLab's pipeline.
    GitLabInclude,
    Lists(Lists),
    /// Claude Code's personal settings: its hooks, and our permission entries if they are wanted.
    HooksAndLists {
        hooks: Box<Entries>,
        lists: Lists,
        wants_lists: bool,
    },
}

impl Entries {
    /// Returns `text` with these entries, each exactly once. `original` is the file as it was
    /// before our first install, if that is known.
    pub fn added_to(&self, text: &str, path: &Path, original: Option<&str>) -> Result<String> {
        match self {
            Self::Hooks(host, wanted) => {
                let mut document = Document::parse(text, path, *host)?;
                // Cursor drops a file that has one.
                document.has_byte_order_mark &= *host != Host::Cursor;
                add_hooks(&document, wanted)?;
                Ok(document.to_string())
            }
            Self::McpServer(host) => {
                let document = Document::parse(text, path, *host)?;
                let servers = document.object(&document.top, SERVERS)?;
                if servers.get(SERVER).is_none() {
                    servers.append(SERVER, input(&json!({"command": SERVER, "args": ["mcp"]})));
                }
                Ok(document.to_string())
            }
            Self::CloudStep => cloud_step::added_to(text, path),
            Self::Lists(lists) => lists.added_to(text, path),
            Self::HooksAndLists { hooks, lists, wants_lists: true } => {
                lists.added_to(&hooks.added_to(text, path, original)?, path)
            }
            Self::HooksAndLists { hooks, lists, wants_lists: false } => {
                hooks.added_to(&lists.taken_from(text, path, original)?, path, original)
            }
            Self::GitLabInclude => Ok(gitlab::with_include(text).unwrap_or_else(|| text.into())),
            Self::Line(line) if text.lines().any(|have| have == *line) => Ok(text.into()),
            Self::Line(line) => {
                let gap = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
                Ok(format!("{text}{gap}{line}\n"))
            }
        }
    }

    /// Returns the least that the file can hold and still be valid.
    pub fn bare(&self) -> &'static str {
        match self {
            Self::Hooks(Host::Cursor | Host::Copilot, _) => "{\"version\": 1, \"hooks\": {}}\n",
            Self::Hooks(..) | Self::McpServer(_) | Self::CloudStep | Self::HooksAndLists { .. } => {
                "{}\n"
            }
            Self::Lists(lists) => lists.required.unwrap_or("{}\n"),
            Self::Line(_) | Self::GitLabInclude => "",
        }
    }

    /// Returns `text` without these entries; `None` if they were all that it held.
    pub fn taken_from(
        &self,
        text: &str,
        path: &Path,
        original: Option<&str>,
    ) -> Result<Option<String>> {
        let host = match self {
            Self::Hooks(host, _) | Self::McpServer(host) => *host,
            Self::CloudStep => return cloud_step::taken_from(text, path),
            Self::Lists(lists) => {
                let rest = lists.taken_from(text, path, original)?;
                let was_all = rest != text && rest.split_whitespace().collect::<String>() == "{}";
                return Ok((!was_all).then_some(rest));
            }
            Self::HooksAndLists { hooks, lists, .. } => {
                return hooks.taken_from(&lists.taken_from(text, path, original)?, path, original);
            }
            Self::GitLabInclude => return gitlab::without_include(text),
            Self::Line(line) => {
                let others = text.split_inclusive('\n').filter(|have| have.trim_end() != *line);
                return Ok(Some(others.collect()));
            }
        };
        let document = Document::parse(text, path, host)?;
        let (key, removed) = match self {
            Self::McpServer(_) => (SERVERS, remove_server(&document)),
            _ => ("hooks", remove_hooks(&document, |_, handler| is_ours(handler))),
        };
        if !removed {
            return Ok(Some(text.into()));
        }
        // Cursor needs its `hooks` even when that is empty.
        if host != Host::Cursor || key == SERVERS {
            remove_if_empty(&document.top, key);
        }
        let rest = document.to_string();
        let bare: String = rest.split_whitespace().collect();
        let is_bare = ["{}", r#"{"version":1}"#, r#"{"version":1,"hooks":{}}"#].contains(&&*bare);
        Ok((!is_bare).then_some(rest))
    }
}

/// Returns the edit that takes the MAP engine's entries out of a Cursor `hooks.json`, if it has any.
pub fn retire_map_hooks(path: &Path) -> Result<Option<Edit>> {
    let Some(before) = read_exactly(path)? else { return Ok(None) };
    let document = Document::parse(&before, path, Host::Cursor)?;
    let removed = remove_hooks(&document, |_, handler| is_map_engine(handler));
    let after = Some(document.to_string());
    Ok(removed.then(|| Edit { path: path.into(), before: Some(before), after }))
}

pub fn is_ours(handler: &Value) -> bool {
    handler["command"].as_str().is_some_and(|command| command.trim() == HOOK_COMMAND)
}

pub fn is_map_engine(handler: &Value) -> bool {
    let runs_it =
        |command: &str| command.contains("python3 ") && command.contains("review_gate.py");
    handler["omc"] == true || handler["command"].as_str().is_some_and(runs_it)
}

/// Returns the handlers of one of an event's entries: Claude groups them, and Cursor does not.
pub fn handlers(entry: &Value) -> &[Value] {
    entry["hooks"].as_array().map_or(std::slice::from_ref(entry), Vec::as_slice)
}

fn add_hooks(document: &Document, wanted: &Value) -> Result<()> {
    if wanted.get("version").is_some() {
        add_version(document)?;
    }
    let events = document.object(&document.top, "hooks")?;
    remove_hooks(document, |event, handler| is_ours(handler) && wanted["hooks"][event].is_null());
    for (event, entries) in wanted["hooks"].as_object().into_iter().flatten() {
        let list = document.array(&events, event)?;
        let present = list.elements().into_iter().filter_map(|entry| entry.to_serde_value());
        let ours: Value = present.filter(|entry| handlers(entry).iter().any(is_ours)).collect();
        if ours != *entries {
            remove_handlers(&list, &is_ours);
            for entry in entries.as_array().into_iter().flatten() {
                list.append(input(entry));
            }
        }
    }
    Ok(())
}

fn add_version(document: &Document) -> Result<()> {
    match (document.top.get("version"), &document.value()["version"]) {
        (None, _) => drop(document.top.insert(0, "version", input(&json!(1)))),
        (Some(quoted), version) if version == "1" => quoted.set_value(input(&json!(1))),
        (Some(_), version) if version.as_f64().is_some_and(|n| n >= 1.0 && n.fract() == 0.0) => {}
        (Some(_), _) => return Err(document.wrong("version", "is not a whole number, such as 1")),
    }
    Ok(())
}

/// Removes each handler that `goes`, and any event left empty by that. Returns whether one went.
fn remove_hooks(document: &Document, goes: impl Fn(&str, &Value) -> bool) -> bool {
    let mut removed = false;
    for event in document.top.object_value("hooks").iter().flat_map(CstObject::properties) {
        let (Some(name), Some(list)) = (event.decoded_name(), event.array_value()) else {
            continue;
        };
        if remove_handlers(&list, &|handler| goes(&name, handler)) {
            removed = true;
            if list.elements().is_empty() {
                event.remove();
            }
        }
    }
    removed
}

fn remove_handlers(list: &CstArray, goes: &dyn Fn(&Value) -> bool) -> bool {
    let mut removed = false;
    for entry in list.elements() {
        let (hit, is_spent) = match group_of(&entry) {
            Some(group) => (remove_handlers(&group, goes), group.elements().is_empty()),
            None => (entry.to_serde_value().is_some_and(|handler| goes(&handler)), true),
        };
        if hit && is_spent {
            entry.remove();
        }
        removed |= hit;
    }
    removed
}

fn group_of(entry: &CstNode) -> Option<CstArray> {
    entry.as_object()?.array_value("hooks")
}

fn remove_server(document: &Document) -> bool {
    let is_ours = document.value()[SERVERS][SERVER]["command"] == SERVER;
    let server = document.top.object_value(SERVERS).and_then(|servers| servers.get(SERVER));
    server.filter(|_| is_ours).map(jsonc_parser::cst::CstObjectProp::remove).is_some()
}

fn remove_if_empty(parent: &CstObject, key: &str) {
    if let Some(property) = parent.get(key)
        && property.object_value().is_some_and(|object| object.properties().is_empty())
    {
        property.remove();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::install::host;

    /// Writes `value` with random white space, and random comments, between its tokens.
    fn scattered(value: &Value, gaps: &[&str], random: &mut fastrand::Rng) -> String {
        let gap = |c| match c {
            '{' | '}' | '[' | ']' | ',' | ':' => {
                let [before, after] = [(); 2].map(|()| gaps[random.usize(..gaps.len())]);
                format!("{before}{c}{after}")
            }
            c => c.into(),
        };
        value.to_string().chars().map(gap).collect()
    }

    #[test]
    fn however_a_file_is_laid_out_entries_go_in_once_and_come_out_clean() {
        let (mut random, path) = (fastrand::Rng::with_seed(1), Path::new("settings"));
        let gaps = ["", "", " ", "\n", "\r\n", "\n\t", "\n\n  ", " // a\n", "/* b */"];
        let flat = json!({"version": 1, "hooks": {"stop": [{"command": "a"}, {"command": "b"}]}});
        let grouped = json!({"hooks": {"Stop": [{"hooks": [{"command": "a"}]}]}, "z": [1]});
        for (host, theirs, gaps) in
            [(Host::Cursor, flat, &gaps[..]), (Host::Claude, grouped, &gaps[..7])]
        {
            let entries = Entries::Hooks(host, host::template(host));
            for _ in 0..40 {
                let text = scattered(&theirs, gaps, &mut random);
                let added = entries.added_to(&text, path, None).unwrap();
                assert_eq!(entries.added_to(&added, path, None), Ok(added.clone()), "{text}");
                let taken = entries.taken_from(&added, path, None).unwrap().unwrap();
                let left = Document::parse(&taken, path, host).map(|document| document.value());
                assert_eq!(left.as_ref(), Ok(&theirs), "{text}\n{taken}");
            }
        }
    }
}
