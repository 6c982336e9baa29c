//! Everything that an install can write, and where.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::entries::Entries;
use super::{Host, Place, allow, ci, host, matcher};
use crate::cursor::cloud::environment;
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
];
const GATE_FILES: &[(&str, &str)] = templates!["rules/mergeseal.mdc"];
const MCP_FILES: &[(&str, &str)] = templates!["rules/mergeseal-mcp.mdc"];

/// What can be asked for by itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// The hooks, and the one rule that explains them to an agent.
    Gate,
    /// The permission entries.
    Allow,
    /// Skills and role agents.
    Workflows,
    Mcp,
    /// What installs mergeseal for Cursor's cloud agents.
    Cloud,
    /// The job for a required check.
    Ci(ci::Forge),
}

/// What to install. Whatever else was installed earlier stays, except the workflows' files and the
/// permission entries.
#[derive(Default)]
pub struct Request {
    pub hosts: Vec<Host>,
    pub parts: Vec<Part>,
    pub everywhere: bool,
    /// Whether the job for a check reviews what has no verdict.
    pub reviews_in_ci: bool,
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
}

/// Returns all that could be written in `place`, as `request` would have it.
pub fn items(place: &Place, request: &Request) -> Result<Vec<Item>> {
    let allows = request.parts.contains(&Part::Allow);
    let of_hosts = Host::ALL.into_iter().flat_map(|host| of_host(place, host, allows));
    let mut items: Vec<_> = of_hosts.collect();
    if let Some(project) = place.project() {
        items.extend(of_project(place, project, allows));
        items.extend(for_cloud_agents(place));
        items.extend(of_ci(project, request));
    } else {
        let scope = serde_json::to_string_pretty(&Scope::new(request.everywhere))?;
        let content = Content::State(scope + "\n");
        // First, so that the hooks are never live in repositories that did not ask for them.
        items.insert(0, Item { path: Scope::path()?, part: Part::Gate, host: None, content });
    }
    Ok(items)
}

/// Returns the host's hooks file as it would be if it held only our entries.
pub fn hooks(place: &Place, host: Host) -> Value {
    let mut file = host::template(host);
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

/// Returns where the workflows' skills go for `host`.
pub fn skills(place: &Place, host: Host) -> Vec<PathBuf> {
    let paths = of_host(place, host, false).into_iter().map(|item| item.path);
    paths.filter(|path| path.ends_with("SKILL.md")).collect()
}

fn with_claudes_lists(hooks: Entries, wants_lists: bool) -> Entries {
    Entries::HooksAndLists { hooks: hooks.into(), lists: allow::claude_lists(), wants_lists }
}

fn of_host(place: &Place, host: Host, allows: bool) -> Vec<Item> {
    let dir = place.host_dir(host);
    let item = |path, part, content| Item { path, part, host: Some(host), content };
    let mut hooks = Entries::Hooks(host, hooks(place, host));
    if host == Host::Claude && place.project().is_none() {
        hooks = with_claudes_lists(hooks, allows);
    }
    let mut items = vec![item(place.hooks_file(host), Part::Gate, Content::Entries(hooks))];
    let servers = match (host, place) {
        (Host::Cursor, _) => Some(dir.join("mcp.json")),
        (Host::Claude, Place::Project(_)) => Some(place.root().join(".mcp.json")),
        // A user's servers are in a file that Claude Code keeps rewriting, so it must add them.
        (Host::Claude, Place::User { .. }) => None,
        (Host::Codex | Host::Copilot, _) => return items,
    };
    let server = Content::Entries(Entries::McpServer(host));
    items.extend(servers.map(|path| item(path, Part::Mcp, server)));
    for (part, files) in
        [(Part::Workflows, WORKFLOW_FILES), (Part::Gate, GATE_FILES), (Part::Mcp, MCP_FILES)]
    {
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

fn of_project(place: &Place, project: &Project, allows: bool) -> [Item; 3] {
    let (root, repo) = (place.root(), &project.repo);
    let item = |path, part, host, content| Item { path, part, host, content };
    let exclude = Content::Entries(Entries::Line("/.claude/settings.local.json"));
    // If the team commits this file, it is no place for what one person allows.
    let allows = allows && !shares_local_settings(project);
    let local = Entries::Hooks(Host::Claude, local_hooks(project));
    let local = Content::Entries(with_claudes_lists(local, allows));
    let policy = Content::Policy(include_str!("../../hooks-templates/policy.toml"));
    [
        item(repo.common_dir().join("info/exclude"), Part::Gate, Some(Host::Claude), exclude),
        item(root.join(LOCAL_SETTINGS), Part::Gate, Some(Host::Claude), local),
        item(root.join(POLICY_FILE), Part::Gate, None, policy),
    ]
}

fn for_cloud_agents(place: &Place) -> [Item; 2] {
    let script = include_str!("../../hooks-templates/cloud/install-mergeseal.sh");
    let files = [
        (environment::SCRIPT, Content::File(script.into())),
        (environment::FILE, Content::Entries(Entries::CloudStep)),
    ];
    files.map(|(name, content)| Item {
        path: place.root().join(name),
        part: Part::Cloud,
        host: Some(Host::Cursor),
        content,
    })
}

fn of_ci(project: &Project, request: &Request) -> Vec<Item> {
    let item = |forge, path, content| Item { path, part: Part::Ci(forge), host: None, content };
    let root = project.repo.root();
    let mut items = Vec::new();
    for forge in ci::Forge::ALL {
        let path = root.join(forge.path(root));
        // An upgrade need not repeat the choice.
        let is_asked_for = request.parts.contains(&Part::Ci(forge));
        let reviews = if is_asked_for { request.reviews_in_ci } else { ci::reviews(&path) };
        items.push(item(forge, path, Content::File(forge.job(project, reviews))));
    }
    let include = Content::Entries(Entries::GitLabInclude);
    items.push(item(ci::Forge::Gitlab, root.join(ci::gitlab::PIPELINE), include));
    items
}

/// Returns the copy of Claude's entries that wins over the committed one, and that is also loaded
/// in a subdirectory. It fails closed, unless that would block someone who has no binary.
pub fn local_hooks(project: &Project) -> Value {
    let mut file = host::template(Host::Claude);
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

/// Returns the local settings that Claude Code loads here. In a linked worktree it loads the main
/// worktree's too.
pub fn local_settings_in_force(project: &Project) -> Vec<PathBuf> {
    let tops = project.repo.main_worktree().into_iter().chain([project.repo.root().into()]);
    let mut paths: Vec<_> = tops.map(|top| top.join(LOCAL_SETTINGS)).collect();
    paths.dedup();
    paths
}

pub fn shares_local_settings(project: &Project) -> bool {
    let committed = |head| project.repo.file_at(&head, LOCAL_SETTINGS).ok().flatten();
    project.repo.find_commit("HEAD").and_then(committed).is_some()
}

/// Returns a Cursor rule without its front matter. Claude Code always applies such a rule.
fn body(rule: &str) -> &str {
    rule.splitn(3, "---").last().unwrap_or(rule).trim_start()
}
