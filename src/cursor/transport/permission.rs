//! Requests for permission, and those that a mode settles by itself.

use std::collections::BTreeSet;
use std::path::{Component, Path};

use serde::Serialize;
use serde_json::Value;

use super::TurnRequest;
use crate::policy::RunMode;

/// Files that decide what an agent, git or the gate will run. Editing them is more than an edit.
const STEERING: [&str; 10] = [
    ".git",
    ".husky",
    ".cursor",
    ".claude",
    ".codex",
    ".vscode",
    ".mcp.json",
    ".envrc",
    ".review",
    ".mergeseal.toml",
];

/// An ACP `session/request_permission`.
#[derive(Debug, Serialize)]
pub struct PermissionRequest {
    /// The call, with all that earlier updates said of it.
    #[serde(rename = "toolCall")]
    pub call: Value,
    /// The options that we may pick. None of them outlasts this one call.
    pub options: Vec<Value>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct PermissionAnswer {
    pub allowed: bool,
    pub reason: String,
}

impl PermissionAnswer {
    pub fn allow(reason: impl Into<String>) -> Self {
        Self { allowed: true, reason: reason.into() }
    }

    pub fn reject(reason: impl Into<String>) -> Self {
        Self { allowed: false, reason: reason.into() }
    }
}

impl PermissionRequest {
    pub(super) fn new(call: Value, options: &Value) -> Self {
        let offered = options.as_array().into_iter().flatten();
        let once =
            |option: &&Value| option["kind"] == "allow_once" || option["kind"] == "reject_once";
        Self { call, options: offered.filter(once).cloned().collect() }
    }

    pub fn title(&self) -> &str {
        self.call["title"].as_str().unwrap_or("an unnamed action")
    }

    /// Returns the id of the option that allows, or that rejects. Where several allow, they are
    /// the answers to a question, and none is ours to pick.
    pub fn option(&self, allow: bool) -> Option<&str> {
        let kind = if allow { "allow_once" } else { "reject_once" };
        let mut fitting = self.options.iter().filter(|option| option["kind"] == kind);
        let first = fitting.next()?;
        first["optionId"].as_str().filter(|_| !allow || fitting.next().is_none())
    }

    /// Returns the mode's ruling, or `None` if someone must be asked.
    pub(super) fn settle(&self, job: &TurnRequest) -> Option<PermissionAnswer> {
        let by_mode = format!("{} mode", job.mode);
        let kind = self.call["kind"].as_str().unwrap_or_default();
        let edits = matches!(kind, "edit" | "delete" | "move");
        let acts = edits || matches!(kind, "execute" | "switch_mode");
        if self.option(true).is_none() {
            return Some(PermissionAnswer::reject("it cannot be allowed just once"));
        }
        match job.mode {
            RunMode::Reject => Some(PermissionAnswer::reject(by_mode)),
            RunMode::FullAccess => Some(PermissionAnswer::allow(by_mode)),
            _ if !acts && self.mcp_tool().is_some_and(|tool| job.trusted_tools.contains(&tool)) => {
                Some(PermissionAnswer::allow("a trusted tool"))
            }
            RunMode::Plan | RunMode::Ask if acts => Some(PermissionAnswer::reject(by_mode)),
            RunMode::Edit if edits && self.stays_in(job.dir) => {
                Some(PermissionAnswer::allow(by_mode))
            }
            RunMode::Plan | RunMode::Ask | RunMode::Edit => None,
        }
    }

    /// Returns `server:tool`. The title names them too, but a model can word a title.
    fn mcp_tool(&self) -> Option<String> {
        let part = |key: &str| self.call["rawInput"][key].as_str();
        Some(format!("{}:{}", part("providerIdentifier")?, part("toolName")?))
    }

    /// Returns the files that a `call` names.
    pub fn paths(call: &Value) -> BTreeSet<&str> {
        let lists = ["locations", "content"].map(|key| call[key].as_array());
        let places = lists.into_iter().flatten().flatten().chain([&call["rawInput"]]);
        places.filter_map(|place| place["path"].as_str()).collect()
    }

    fn stays_in(&self, project: &Path) -> bool {
        let paths = Self::paths(&self.call);
        !paths.is_empty() && paths.iter().all(|path| is_project_file(&project.join(path), project))
    }
}

fn is_project_file(path: &Path, project: &Path) -> bool {
    let is_ordinary = |path: &Path| {
        path.strip_prefix(project).is_ok_and(|inner| {
            inner.components().all(|part| match part {
                Component::Normal(name) => {
                    !STEERING.iter().any(|own| name.eq_ignore_ascii_case(own))
                }
                _ => false,
            })
        })
    };
    // The file may be new, so the nearest part that exists shows where symlinks lead.
    let existing = path.ancestors().find(|part| part.symlink_metadata().is_ok());
    let real = existing.and_then(|part| dunce::canonicalize(part).ok());
    is_ordinary(path) && real.is_some_and(|real| is_ordinary(&real))
}
