//! The files that instruct or configure an agent, and so could steer a reviewer.

const FILES: [&str; 15] = [
    "agents.md",
    "agents.override.md",
    "claude.md",
    "claude.local.md",
    "gemini.md",
    "skill.md",
    "copilot-instructions.md",
    ".cursorrules",
    ".cursorignore",
    ".cursorindexingignore",
    ".ignore",
    ".rgignore",
    ".envrc",
    ".mcp.json",
    ".mergeseal.toml",
];
const DIRS: [&str; 5] = [".cursor", ".claude", ".codex", ".agents", ".gemini"];
const DIRS_IN_GITHUB: [&str; 7] =
    ["agents", "copilot", "hooks", "instructions", "prompts", "skills", "mcp.json"];

/// Letter case is ignored, as the file systems of macOS and Windows ignore it.
pub fn steers(path: &str) -> bool {
    let path = path.to_lowercase();
    let names: Vec<_> = path.split('/').collect();
    names.last().is_some_and(|name| FILES.contains(name))
        || names.iter().any(|name| DIRS.contains(name))
        || names.windows(2).any(|pair| pair[0] == ".github" && DIRS_IN_GITHUB.contains(&pair[1]))
}

/// The settings from which a reviewer's CLI would start programs: hooks and MCP servers. Even the
/// base's are left out of its checkout, since they may call scripts that the change has rewritten.
pub const STARTS_PROGRAMS: [&str; 10] = [
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".codex",
    ".cursor/cli.json",
    ".cursor/hooks.json",
    ".cursor/mcp.json",
    ".github/copilot",
    ".github/hooks",
    ".github/mcp.json",
    ".mcp.json",
];
