//! Commands that would turn mergeseal, or git, against the gate.

use std::path::Path;

use super::git_config;
use crate::command::{GitCall, among};
use crate::env;
use crate::model::Reason;
use crate::shell::{Command, Options, Word};

/// These only report, so their environment does not matter.
const REPORTS: &str = "status show log explain review-backend completions man help";
/// These change a workflow's state.
const WORKFLOW_COMMANDS: &str = "flow advance-fix-queue advance-critic-queue migrate";

/// Returns the subcommand if `words` run mergeseal for more than its help.
fn subcommand(words: &[Word]) -> Option<&str> {
    let (program, args) = words.split_first()?;
    // After `--reason` or `--`, `--help` is a value.
    let asks_help = args
        .iter()
        .take(3)
        .take_while(|arg| !among(arg, "--reason --"))
        .any(|arg| among(arg, "--help -h"));
    if program.program_name() != "mergeseal" || asks_help {
        return None;
    }
    let operands = Options::leading(args, "-C").operands.len();
    args.get(args.len() - operands).map(Word::as_str)
}

pub fn only_reports(words: &[Word]) -> bool {
    words.first().is_some_and(|program| program.program_name() == "mergeseal")
        && subcommand(words).is_none_or(|subcommand| among(subcommand, REPORTS))
}

pub fn runs_checks(words: &[Word]) -> bool {
    subcommand(words) == Some("run-checks")
}

pub fn changes_workflow(words: &[Word]) -> bool {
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

pub fn check(command: &Command) -> Option<Reason> {
    let words = &command.words;
    let (program, args) = words.split_first()?;
    let removes_mergeseal = match program.program_name().as_str() {
        "git" => return check_git(command.dir.as_deref(), &GitCall::read(args)?),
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
        "pause" | "resume" => Some(Reason::for_person(
            "Pausing the gate, and resuming it, are a person's decisions.",
            "tell the user what is in the way, and leave that decision to them",
        )),
        _ if args.iter().any(|arg| arg == "--restart") => Some(Reason::for_person(
            "Granting more rounds is a person's decision.",
            "tell the user what is blocked and why, and ask them to run this command in their own terminal",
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
            let no_need = match changed {
                "PATH" => " Checks find the project's virtualenv and node_modules by themselves.",
                _ => "",
            };
            Some(Reason::new(
                format!(
                    "With a changed {changed}, the author could choose the reviewer or the key.{no_need}"
                ),
                format!(
                    "mergeseal {}, as a command of its own and with no variable changed",
                    Word::from(other).pattern()
                ),
            ))
        }
    }
}

fn check_git(dir: Option<&Path>, call: &GitCall) -> Option<Reason> {
    match call.verb.as_str() {
        "config" => git_config::check_command(dir, call),
        "update-ref" => match &Options::parse(&call.args, "-m").operands[..] {
            [name, _, ..] if name.as_str().starts_with("refs/remotes/") => Some(Reason::new(
                "The gate reads its policy, and what has landed already, from the remote-tracking refs.",
                "git fetch",
            )),
            _ => None,
        },
        _ => None,
    }
}
