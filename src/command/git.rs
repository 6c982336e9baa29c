//! The arguments of git.

use super::among;
use crate::shell::{Options, Word};

const GLOBAL_VALUED: &str = "-C -c --git-dir --work-tree --namespace --config-env --attr-source";

/// Commands that cannot be aliases, since git has them, and that leave every branch where it is.
const LOOKS: &str = "add annotate apply archive blame bundle cat-file check-attr check-ignore check-ref-format cherry \
    clean commit-tree config count-objects describe diff diff-files diff-index diff-tree difftool for-each-ref \
    format-patch fsck gc grep hash-object help lfs log ls-files ls-remote ls-tree maintenance merge-base merge-tree \
    mergetool mv name-rev notes prune range-diff read-tree reflog remote repack rerere restore rev-list rev-parse rm \
    shortlog show show-branch show-ref sparse-checkout status submodule update-index var verify-commit version write-tree";
/// The others that git has, but for those that push.
const MOVES: &str = "am bisect branch checkout cherry-pick clone commit fetch filter-branch filter-repo init merge pull \
    rebase reset revert stash switch symbolic-ref tag update-ref worktree";

/// What one of git's commands may do to a branch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum GitVerb {
    Looks,
    Moves,
    Pushes,
    /// It may be an alias or an extension.
    Unknown,
}

impl GitVerb {
    pub fn of(verb: &Word) -> Self {
        let kinds =
            [(LOOKS, Self::Looks), (MOVES, Self::Moves), ("push send-pack subtree", Self::Pushes)];
        kinds
            .into_iter()
            .find(|(verbs, _)| among(verb, verbs))
            .map_or(Self::Unknown, |(_, kind)| kind)
    }
}

/// One git command.
pub struct GitCall {
    /// The options before the verb, such as `-C` and `-c`.
    pub globals: Options,
    pub verb: Word,
    pub args: Vec<Word>,
}

impl GitCall {
    /// Reads all that follows `git`. Returns `None` if that only prints help or the version.
    pub fn read(words: &[Word]) -> Option<Self> {
        let mut globals = Options::leading(words, GLOBAL_VALUED);
        if globals.operands.is_empty() || globals.has("-h --help -v --version") {
            return None;
        }
        let mut args = std::mem::take(&mut globals.operands);
        let verb = args.remove(0);
        Some(Self { globals, verb, args })
    }
}

/// One `git config`, in either the old form with options or the new one with a verb.
pub struct ConfigCall {
    pub action: ConfigAction,
    /// Whether it is about the user's or the system's settings, and not the repository's.
    pub is_global: bool,
    /// Whether it is about a file that it names, which git may or may not read its settings from.
    pub names_a_file: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum ConfigAction {
    Read,
    Set {
        name: Word,
        value: Word,
        keeps_others: bool,
    },
    Unset {
        name: Word,
    },
    /// Removes a section, or gives it another name.
    DropSection {
        name: Word,
    },
    /// Opens an editor.
    Edit,
}

impl ConfigCall {
    /// Reads all that follows `git config`.
    pub fn read(args: &[Word]) -> Self {
        let options = Options::parse(args, "-f --file --blob --type --default --comment --value");
        let set = |name: &Word, value: &Word| ConfigAction::Set {
            name: name.clone(),
            value: value.clone(),
            keeps_others: options.has("--add --append"),
        };
        let action = match (options.operand(0).unwrap_or_default(), &options.operands[..]) {
            _ if options.has("--get --get-all --get-regexp --get-urlmatch -l --list") => {
                ConfigAction::Read
            }
            ("get" | "list", _) => ConfigAction::Read,
            ("edit", _) => ConfigAction::Edit,
            _ if options.has("-e --edit") => ConfigAction::Edit,
            ("set", [_, name, value, ..]) => set(name, value),
            ("unset", [_, name, ..]) => ConfigAction::Unset { name: name.clone() },
            ("remove-section" | "rename-section", [_, name, ..]) => {
                ConfigAction::DropSection { name: name.clone() }
            }
            (_, [name, ..]) if options.has("--unset --unset-all") => {
                ConfigAction::Unset { name: name.clone() }
            }
            (_, [name, ..]) if options.has("--remove-section --rename-section") => {
                ConfigAction::DropSection { name: name.clone() }
            }
            (_, [name, value, ..]) => set(name, value),
            _ => ConfigAction::Read,
        };
        Self {
            action,
            is_global: options.has("--global --system"),
            names_a_file: options.has("-f --file"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::command::words;

    #[test]
    fn the_verb_is_found_behind_any_global_option() {
        for (line, verb) in [
            ("-C a -c b=c push", Some("push")),
            ("--config-env a=B rm x", Some("rm")),
            ("--attr-source HEAD --no-pager clean", Some("clean")),
            ("--help push", None),
            ("-C a", None),
        ] {
            let call = GitCall::read(&words(line));
            assert_eq!(call.as_ref().map(|call| call.verb.as_str()), verb, "{line}");
        }
    }

    #[test]
    fn both_forms_of_config_are_read_alike() {
        let set =
            || ConfigAction::Set { name: "a.b".into(), value: "c".into(), keeps_others: false };
        for (line, action) in [
            ("a.b", ConfigAction::Read),
            ("--get a.b pattern", ConfigAction::Read),
            ("get a.b", ConfigAction::Read),
            ("a.b c", set()),
            ("set a.b c", set()),
            ("--file .git/config --type bool a.b c", set()),
            ("--unset a.b", ConfigAction::Unset { name: "a.b".into() }),
            ("unset a.b", ConfigAction::Unset { name: "a.b".into() }),
            ("--rename-section a z", ConfigAction::DropSection { name: "a".into() }),
            ("remove-section a", ConfigAction::DropSection { name: "a".into() }),
            ("-e", ConfigAction::Edit),
            ("edit", ConfigAction::Edit),
        ] {
            assert_eq!(ConfigCall::read(&words(line)).action, action, "{line}");
        }
    }
}
