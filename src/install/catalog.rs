//! Everything that an install can write, and where.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::entries::Entries;
use super::{Host, Place, matcher, pre_push};
use crate::model::Result;
use crate::policy::POLICY_FILE;
use crate::process;
use crate::project::{Project, Scope};

/// Claude Code's settings for one person, relative to the worktree.
pub const LOCAL_SETTINGS: &str = ".claude/settings.local.json";

/// Pairs each path under `hooks-templates/` with its text.
macro_rules! templates {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!("../../hooks-templates/", $path)))),*]
    };
}

const WORKFLOW_FILES: &[(&str, &str)] = templates![
    "skills/map-hyperplan/SKILL.md",
    "skills/map-refactor/SKILL.md",
    "skills/map-security/SKILL.md",
    "skills/multi-agent-pr/SKILL.md",
    "agents/architect.md",
    "agents/coder.md",
    "agents/critic.md",
    "agents/explorer.md",
    "agents/planner.md",
    "agents/poc-exploit.md",
    "agents/reviewer.md",
    "agents/tester-writer.md",
    "rules/mergeseal.mdc",
];
const MCP_FILES: &[(&str, &str)] = templates!["rules/mergeseal-mcp.mdc"];

/// What can be asked for by itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Gate,
    /// Skills, role agents and their rule.
    Workflows,
    Mcp,
    GithubCi,
}

pub struct Item {
    pub path: PathBuf,
    pub part: Part,
    /// `None` for what serves all hosts.
    pub host: Option<Host>,
    pub content: Content,
}

impl Item {
    /// Returns whether it also serves the other worktrees, or the user's other installs.
    pub fn is_shared(&self, place: &Place) -> bool {
        match place.project() {
            Some(project) => self.path.starts_with(project.repo.common_dir()),
            None => matches!(self.content, Content::State(_)),
        }
    }
}

pub enum Content {
    /// A share of a file that others write too.
    Entries(Entries),
    /// A file of ours, until the user edits it.
    File(String),
    /// A file that is there to be edited.
    Policy(&'static str),
    /// mergeseal's own state, which is never the user's.
    State(String),
    PrePush(String),
}

pub fn items(place: &Place, everywhere: bool) -> Result<Vec<Item>> {
    let mut items: Vec<_> = Host::ALL.into_iter().flat_map(|host| of_host(place, host)).collect();
    if let Some(project) = place.project() {
        items.extend(of_project(place, project));
    } else {
        let content = Content::State(serde_json::to_string_pretty(&Scope::new(everywhere))? + "\n");
        // First, so that the hooks are never live in repositories that did not ask for them.
        items.insert(0, Item { path: Scope::path()?, part: Part::Gate, host: None, content });
    }
    Ok(items)
}

/// Returns the host's hooks file as it would be if it held only our entries.
pub fn hooks(place: &Place, host: Host) -> Value {
    let mut file = host.template();
    if host == Host::Cursor
        && let Some(entries) = file["hooks"]["beforeShellExecution"].as_array_mut()
    {
        let mut guard = entries[0].clone();
        guard["matcher"] = matcher::landing_regex(&place.protected()).into();
        guard["failClosed"] = true.into();
        entries.push(guard);
    }
    file
}

fn of_host(place: &Place, host: Host) -> Vec<Item> {
    let dir = place.host_dir(host);
    let item = |path, part, content| Item { path, part, host: Some(host), content };
    let hooks = Content::Entries(Entries::Hooks(host, hooks(place, host)));
    let mut items = vec![item(place.hooks_file(host), Part::Gate, hooks)];
    let servers = match (host, place) {
        (Host::Cursor, _) => Some(dir.join("mcp.json")),
        (Host::Claude, Place::Project(_)) => Some(place.root().join(".mcp.json")),
        // A user's servers are in a file that Claude Code keeps rewriting, so it must add them.
        (Host::Claude, Place::User { .. }) => None,
        (Host::Codex | Host::Copilot, _) => return items,
    };
    let server = Content::Entries(Entries::McpServer(host));
    items.extend(servers.map(|path| item(path, Part::Mcp, server)));
    for (part, files) in [(Part::Workflows, WORKFLOW_FILES), (Part::Mcp, MCP_FILES)] {
        for (name, text) in files {
            let (name, text) = match name.strip_suffix(".mdc") {
                Some(stem) if host == Host::Claude => (format!("{stem}.md"), body(text)),
                _ => ((*name).into(), *text),
            };
            items.push(item(dir.join(name), part, Content::File(text.into())));
        }
    }
    items
}

fn of_project(place: &Place, project: &Project) -> [Item; 5] {
    let (root, repo) = (place.root(), &project.repo);
    let item = |path, part, host, content| Item { path, part, host, content };
    let exclude = Content::Entries(Entries::Line("/.claude/settings.local.json"));
    let local = Content::Entries(Entries::Hooks(Host::Claude, local_hooks(project)));
    let policy = Content::Policy(include_str!("../../hooks-templates/policy.toml"));
    let script = Content::PrePush(pre_push::script(&place.protected()));
    let ci = Content::File(include_str!("../../hooks-templates/ci/github.yml").into());
    [
        item(repo.common_dir().join("info/exclude"), Part::Gate, Some(Host::Claude), exclude),
        item(root.join(LOCAL_SETTINGS), Part::Gate, Some(Host::Claude), local),
        item(root.join(POLICY_FILE), Part::Gate, None, policy),
        item(pre_push::path(repo), Part::Gate, None, script),
        item(root.join(".github/workflows/mergeseal.yml"), Part::GithubCi, None, ci),
    ]
}

/// Returns the copy of Claude's entries that wins over the committed one, and that is also loaded
/// in a subdirectory. It fails closed, unless that would block someone who has no binary.
pub fn local_hooks(project: &Project) -> Value {
    let mut file = Host::Claude.template();
    if process::find("mergeseal").is_some()
        && !shares_local_settings(project)
        && let Some(handler) = file["hooks"]["PreToolUse"][0]["hooks"][0].as_object_mut()
    {
        handler.insert("onFailure".into(), json!("block"));
        // Only Copilot reads this key, which lets it work on where the binary is missing.
        handler.shift_remove("bash");
    }
    file
}

pub fn shares_local_settings(project: &Project) -> bool {
    let committed = |head| project.repo.file_at(&head, LOCAL_SETTINGS).ok().flatten();
    project.repo.find_commit("HEAD").and_then(committed).is_some()
}

/// Returns a Cursor rule without its front matter. Claude Code always applies such a rule.
fn body(rule: &str) -> &str {
    rule.splitn(3, "---").last().unwrap_or(rule).trim_start()
}
