//! What can make git skip our hook, or keep the hook from judging an agent's push.

use crate::env;

const VARIABLES: [&str; 11] = [
    // Which git and which mergeseal run, and with whose settings and key.
    "PATH",
    "GIT_EXEC_PATH",
    "HOME",
    "USERPROFILE",
    "XDG_CONFIG_HOME",
    "XDG_STATE_HOME",
    // Whose hooks run.
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_WORK_TREE",
    // What the hook's shell reads before the hook.
    "BASH_ENV",
    "SHELLOPTS",
];
/// The hook managers' own switches, for when one of them has come to stand in front of us.
const MANAGERS_VARIABLES: [&str; 6] = [
    "HUSKY",
    "LEFTHOOK",
    "LEFTHOOK_BIN",
    "SKIP",
    "PRE_COMMIT_RUNNING_LEGACY",
    "PREK_RUNNING_LEGACY",
];

/// Returns whether setting or unsetting this environment variable, or this key of git's config,
/// could let a push past the hook. A name with a dot is a key.
pub fn is_switch(name: &str) -> bool {
    is_own_switch(name) || MANAGERS_VARIABLES.contains(&name)
}

/// Returns whether `key` is one of the settings that `install` makes in git's config.
pub fn is_own_key(key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    key.starts_with("mergeseal.")
        || key.starts_with("hook.mergeseal.")
        || key.eq_ignore_ascii_case(super::config::INCLUDE_KEY)
}

/// Like [`is_switch`], but only for what works on our hook while that is in place.
pub fn is_own_switch(name: &str) -> bool {
    match name.to_ascii_lowercase().split_once('.') {
        Some(("core", key)) => matches!(key, "hookspath" | "worktree" | "bare"),
        Some(("extensions", key)) => key == "worktreeconfig",
        // An included file can set any of the others.
        Some((section, _)) => matches!(section, "hook" | "include" | "includeif" | "mergeseal"),
        None => {
            VARIABLES.contains(&name)
                || env::is_agent_mark(name)
                || name.starts_with("GIT_CONFIG")
                || name.starts_with("MERGESEAL_")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::is_switch;

    #[test]
    fn keys_are_known_in_any_case_and_harmless_names_are_free() {
        for name in [
            "CORE.hooksPath",
            "hook.pre-push.enabled",
            "includeIf.gitdir:/a.b.path",
            "GIT_CONFIG_KEY_0",
            "CLAUDECODE",
            "HUSKY",
        ] {
            assert!(is_switch(name), "{name}");
        }
        for name in ["core.sshCommand", "push.default", "GIT_SSH_COMMAND", "GIT_TRACE", "path"] {
            assert!(!is_switch(name), "{name}");
        }
    }
}
