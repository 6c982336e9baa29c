//! What git's subcommands do to the work tree and the repository.

use std::path::PathBuf;

use super::{Access, Effects, SideEffects, embedded};
use crate::command::{ConfigAction, ConfigCall, GitCall, among};
use crate::file::REVIEW_DIR;
use crate::permissions::Content;
use crate::shell::{Options, Word};

const VALUED: &str = "--output --source -e --exclude -m --message";
const LOOKERS: &str = "annotate blame cat-file check-attr check-ignore cherry count-objects describe diff diff-files
    diff-index diff-tree fetch for-each-ref grep help log ls-files ls-remote ls-tree merge-base merge-tree name-rev range-diff
    rev-list rev-parse shortlog show show-branch show-ref status var verify-commit version whatchanged";

/// Returns where `-C` leads, from the directory that git is started in.
pub fn dir_of(git: &GitCall) -> PathBuf {
    git.globals.values("-C").map(Word::as_str).collect()
}

/// Returns whether this is a git command that takes away all ignored files, and so `.review/`.
pub fn removes_ignored_files(words: &[Word]) -> bool {
    let git = match words {
        [program, args @ ..] if program.program_name() == "git" => GitCall::read(args),
        _ => None,
    };
    let Some(git) = git else { return false };
    let args = Options::parse(&git.args, VALUED);
    let is_spared = args.has("-x")
        && args.values("-e --exclude").any(|glob| glob.as_str().contains(REVIEW_DIR));
    match git.verb.as_str() {
        "clean" => {
            args.has("-x -X")
                && !args.has("-n --dry-run")
                && !is_spared
                && args.operands.iter().all(|path| path == ".")
        }
        "stash" => args.has("-a --all"),
        _ => false,
    }
}

pub fn effects(args: &[Word], stdin: Option<&str>, effects: &mut Effects) -> SideEffects {
    let Some(git) = GitCall::read(args) else { return SideEffects::Plain };
    let dir = dir_of(&git);
    let args = Options::parse(&git.args, VALUED);
    let mut touch = |paths: &mut dyn Iterator<Item = &str>, access| {
        effects.add(paths.map(|path| dir.join(path).to_string_lossy().into_owned()), &access);
    };
    let mut operands = args.operands.iter().map(Word::as_str);
    let first = args.operand(0);
    let only_looks = match git.verb.as_str() {
        verb if among(verb, LOOKERS) => {
            touch(&mut args.values("--output").map(Word::as_str), Access::Write(Content::Unknown));
            if args.has("--no-index") {
                touch(&mut operands.clone(), Access::Search);
            }
            verb != "fetch" || !operands.any(|refspec| refspec.contains(':'))
        }
        "add" | "commit" => return SideEffects::Commits,
        "branch" | "tag" => {
            let lists = args.has("-l --list --contains --merged --no-merged --points-at");
            (first.is_none() || lists)
                && !args.has("-d -D -M -f -u --delete --unset-upstream --set-upstream-to")
        }
        "config" => ConfigCall::read(&git.args).action == ConfigAction::Read,
        "reflog" => first.is_none_or(|verb| !among(verb, "expire delete drop write")),
        "remote" | "submodule" => first.is_none_or(|verb| among(verb, "show get-url status")),
        "stash" | "worktree" | "notes" => first.is_some_and(|verb| among(verb, "list show")),
        "symbolic-ref" => args.operands.len() == 1 && !args.has("-d --delete"),
        verb @ ("rm" | "mv" | "clean") => {
            if !args.has("--cached") && !args.has("-n --dry-run") {
                touch(&mut operands, Access::Remove);
            }
            let names_its_files = verb != "clean" && first.is_some();
            return if names_its_files { SideEffects::Commits } else { SideEffects::Unknown };
        }
        "apply" if !args.has("--check --stat --cached") => {
            let mut patched = embedded::patched(stdin.unwrap_or_default());
            touch(&mut patched, Access::Write(Content::Unknown));
            false
        }
        "checkout" | "restore" => {
            let only_unstages = args.has("--staged -S") && !args.has("--worktree -W");
            if !only_unstages {
                let (access, paths) = restored(&git);
                touch(&mut paths.iter().map(Word::as_str), access);
            }
            false
        }
        _ => false,
    };
    if only_looks { SideEffects::Plain } else { SideEffects::Unknown }
}

/// Returns what a `checkout` or a `restore` does, and to which paths.
fn restored(git: &GitCall) -> (Access, Vec<Word>) {
    let args = Options::abbreviated(&git.args, "-s --source", "--staged --worktree");
    let mut paths = args.operands.clone();
    let has_revision = args.before_dashes.map_or(paths.len() > 1, |before| before > 0);
    let revision = if git.verb == *"checkout" {
        paths.first().filter(|_| has_revision).cloned()
    } else {
        args.value("-s --source")
            .cloned()
            .or_else(|| args.has("-S --staged").then(|| "HEAD".into()))
    };
    if git.verb == *"checkout" && args.before_dashes == Some(1) {
        paths.remove(0);
    }
    // These pick among parts or sides.
    if !args.only("-s --source -S --staged -W --worktree -f --force -q --quiet") {
        return (Access::Write(Content::Unknown), paths);
    }
    (Access::Restore(revision.map(|revision| revision.to_string())), paths)
}
