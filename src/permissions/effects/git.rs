//! What git's subcommands do to the work tree and the repository.

use std::path::PathBuf;

use super::{Access, Arguments, Effects, Nature, among, embedded};
use crate::file::REVIEW_DIR;
use crate::permissions::Content;

const LOOKERS: &str = "annotate blame cat-file check-attr check-ignore cherry count-objects describe diff diff-files
    diff-index diff-tree fetch for-each-ref grep help log ls-files ls-remote ls-tree merge-base merge-tree name-rev range-diff
    rev-list rev-parse shortlog show show-branch show-ref status var verify-commit version whatchanged";

/// Returns the directory that `-C` leads to, the subcommand and its arguments.
pub fn split(mut args: &[String]) -> (PathBuf, &str, &[String]) {
    let mut dir = PathBuf::new();
    loop {
        args = match args {
            [option, value, rest @ ..]
                if among(option, "-C -c --git-dir --work-tree --namespace") =>
            {
                if option == "-C" {
                    dir.push(value);
                }
                rest
            }
            [option, rest @ ..] if option.starts_with('-') => rest,
            [subcommand, rest @ ..] => return (dir, subcommand, rest),
            [] => return (dir, "help", &[]),
        };
    }
}

/// Returns whether this is a git command that takes away all ignored files, and so `.review/`.
pub fn removes_ignored_files(words: &[String]) -> bool {
    let Some((_, args)) = words.split_first().filter(|(program, _)| *program == "git") else {
        return false;
    };
    let (_, subcommand, args) = split(args);
    let args = Arguments::new(args, "-e --exclude -m --message");
    let is_spared =
        args.has("-x") && args.values("-e --exclude").any(|glob| glob.contains(REVIEW_DIR));
    match subcommand {
        "clean" => {
            args.has("-x -X")
                && !args.has("-n --dry-run")
                && !is_spared
                && args.operands.iter().all(|path| *path == ".")
        }
        "stash" => args.has("-a --all"),
        _ => false,
    }
}

pub fn effects(args: &[String], stdin: Option<&str>, effects: &mut Effects) -> Nature {
    let (dir, subcommand, args) = split(args);
    let args = Arguments::new(args, "--output --source -e --exclude -m --message");
    let mut touch = |paths: &mut dyn Iterator<Item = &str>, access| {
        effects.add(paths.map(|path| dir.join(path).to_string_lossy().into_owned()), &access);
    };
    let (operands, first) = (args.operands.iter().copied(), args.operands.first().copied());
    let looks = match subcommand {
        _ if among(subcommand, LOOKERS) => {
            touch(&mut args.values("--output"), Access::Write(Content::Unknown));
            touch(&mut operands.filter(|_| args.has("--no-index")), Access::Search);
            subcommand != "fetch" || !args.operands.iter().any(|refspec| refspec.contains(':'))
        }
        "add" | "commit" => return Nature::Commits,
        "branch" | "tag" => {
            let lists = args.has("-l --list --contains --merged --no-merged --points-at");
            (first.is_none() || lists)
                && !args.has("-d -D -M -f -u --delete --unset-upstream --set-upstream-to")
        }
        "config" => {
            args.has("--get --get-all --get-regexp -l --list")
                || matches!(first, Some("get" | "list"))
                || (args.operands.len() == 1 && !args.has("--unset --unset-all --remove-section"))
        }
        "reflog" => first.is_none_or(|verb| !among(verb, "expire delete drop write")),
        "remote" | "submodule" => first.is_none_or(|verb| among(verb, "show get-url status")),
        "stash" | "worktree" | "notes" => first.is_some_and(|verb| among(verb, "list show")),
        "symbolic-ref" => args.operands.len() == 1 && !args.has("-d --delete"),
        "rm" | "mv" | "clean" => {
            touch(&mut operands.filter(|_| !args.has("--cached -n --dry-run")), Access::Remove);
            return if subcommand == "clean" || first.is_none() {
                Nature::Unknown
            } else {
                Nature::Commits
            };
        }
        "apply" if !args.has("--check --stat --cached") => {
            touch(
                &mut embedded::patched(stdin.unwrap_or_default()),
                Access::Write(Content::Unknown),
            );
            false
        }
        "checkout" | "restore" => {
            let only_unstages = args.has("--staged -S") && !args.has("--worktree -W");
            touch(&mut operands.filter(|_| !only_unstages), Access::Write(Content::Unknown));
            false
        }
        _ => false,
    };
    if looks { Nature::Plain } else { Nature::Unknown }
}
