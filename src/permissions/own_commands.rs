//! Commands that would turn mergeseal, or git, against the gate.

use std::path::Path;

use super::effects::{among, program_name, split_git};
use crate::model::Reason;
use crate::shell::Command;
use crate::{env, file, git};

/// These only report, so their environment does not matter.
const REPORTS: &str = "status log explain review-backend completions man help";
/// These change a workflow's state.
const WORKFLOW_COMMANDS: &str = "flow advance-fix-queue advance-critic-queue migrate";

/// Returns the subcommand if `words` run mergeseal for more than its help.
fn subcommand(words: &[String]) -> Option<&str> {
    let (program, args) = words.split_first()?;
    // After `--reason` or `--`, `--help` is a value.
    let asks_help = args
        .iter()
        .take(3)
        .take_while(|arg| !among(arg, "--reason --"))
        .any(|arg| among(arg, "--help -h"));
    let subcommand = args.first().filter(|first| !first.starts_with('-'))?;
    (program_name(program) == "mergeseal" && !asks_help).then_some(subcommand)
}

pub fn only_reports(words: &[String]) -> bool {
    words.first().is_some_and(|program| program_name(program) == "mergeseal")
        && subcommand(words).is_none_or(|subcommand| among(subcommand, REPORTS))
}

pub fn changes_workflow(words: &[String]) -> bool {
    subcommand(words).is_some_and(|subcommand| among(subcommand, WORKFLOW_COMMANDS))
}

/// Returns whether a variable decides which program, key or settings mergeseal uses.
pub fn steers_mergeseal(name: &str) -> bool {
    among(name, "PATH HOME USERPROFILE XDG_CONFIG_HOME XDG_CACHE_HOME XDG_STATE_HOME")
        || name.starts_with("MERGESEAL_")
}

/// Returns whether a variable decides who answers as the reviewer.
fn steers_reviewer(name: &str) -> bool {
    among(
        name,
        "LD_PRELOAD NODE_OPTIONS BASH_ENV CODEX_HOME COPILOT_HOME CLAUDE_CONFIG_DIR CURSOR_CONFIG_DIR",
    ) || ["_BASE_URL", "_BACKEND_URL"]
        .iter()
        .any(|ending| name.ends_with(ending) && !name.starts_with("API"))
        || name.starts_with("GIT_CONFIG")
}

pub fn check(command: &Command, words: &[String]) -> Option<Reason> {
    let (program, args) = words.split_first()?;
    let removes_mergeseal = match program_name(program).as_str() {
        "git" => return check_git(command.dir.as_deref(), args),
        "cargo" => {
            args.first().is_some_and(|verb| verb == "uninstall")
                && args.iter().any(|arg| arg == "mergeseal")
        }
        _ => subcommand(words) == Some("uninstall") && !args.iter().any(|arg| arg == "--dry-run"),
    };
    if removes_mergeseal {
        return Some(Reason::for_person(
            "Only a person may remove the gate.",
            "ask the user to run mergeseal uninstall",
        ));
    }
    match subcommand(words)? {
        "overrule" => Some(Reason::for_person(
            "Overruling is a person's decision.",
            "tell the user what is blocked and why, and ask them to run mergeseal overrule in their own terminal",
        )),
        "hook" | "pre-push" => Some(Reason::new(
            "Only a host may send mergeseal events.",
            "mergeseal explain 'COMMAND'",
        )),
        "flow" if args.iter().any(|arg| arg == "--drop-demands") => Some(Reason::for_person(
            "Dropping a workflow's demands is a person's decision.",
            "ask the user to run this command in their own terminal",
        )),
        report if among(report, REPORTS) => None,
        other => {
            let steers = |name: &&String| {
                steers_mergeseal(name) || steers_reviewer(name) || env::is_agent_mark(name)
            };
            let changed = command.changed_variables.iter().find(steers).map(String::as_str);
            let changed = changed.or(command.environment_cleared.then_some("environment"))?;
            Some(Reason::new(
                format!(
                    "With a changed {changed}, the author could choose the reviewer or the key."
                ),
                format!("mergeseal {other}, as a command of its own and with no variable changed"),
            ))
        }
    }
}

fn check_git(dir: Option<&Path>, args: &[String]) -> Option<Reason> {
    let (below, subcommand, args) = split_git(args);
    let operands: Vec<_> =
        args.iter().filter(|arg| !arg.starts_with('-')).map(String::as_str).collect();
    let has = |options: &str| args.iter().any(|arg| among(arg, options));
    match (subcommand, operands.strip_prefix(&["set"]).unwrap_or(&operands)) {
        ("config", ["get" | "list", ..]) => None,
        ("config", [key, value, ..]) if key.eq_ignore_ascii_case("core.hookspath") => {
            let top = git::worktree_root(&dir?.join(below))?.to_owned();
            let runs_gate = |hooks: &str| {
                file::read_text(&top.join(hooks).join("pre-push"))
                    .is_ok_and(|hook| hook.is_some_and(|hook| hook.contains("mergeseal")))
            };
            (runs_gate(".git/hooks") && !runs_gate(value)).then(|| {
                Reason::for_person(
                    "That would switch off the gate's pre-push hook.",
                    "ask the user to make this change",
                )
            })
        }
        ("config", operands)
            if operands.len() > 1 || has("--unset --unset-all --remove-section") =>
        {
            let is_ours = |key: &&str| {
                key.split('.')
                    .next()
                    .is_some_and(|section| section.eq_ignore_ascii_case("mergeseal"))
            };
            let key = operands.iter().find(|operand| !among(operand, "unset remove-section"));
            key.is_some_and(is_ours).then(|| {
                Reason::for_person(
                    "That setting keeps this repository under the gate.",
                    "ask the user to run mergeseal uninstall",
                )
            })
        }
        ("update-ref", [name, _, ..]) if name.starts_with("refs/remotes/") => Some(Reason::new(
            "The gate reads its policy, and what has landed already, from the remote-tracking refs.",
            "git fetch",
        )),
        _ => None,
    }
}
