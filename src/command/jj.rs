//! The arguments of jj.

use super::among;
use crate::shell::{Options, UNKNOWN, Word};

const VALUED: &str = "-R --repository --at-op --at-operation --color --config --config-file --remote -b --bookmark \
    --branch -r --revision --revisions -c --change --named -o --option -m --message -t --to -f --from";
const LOOKS: &str = "config diff evolog help interdiff log root show st status version";
const REWRITES: &str = "abandon ci commit desc describe edit file new rebase restore squash";

pub struct JjCall {
    pub verb: Word,
    pub repository: Word,
    pub action: JjAction,
}

pub enum JjAction {
    Push(JjPush),
    /// Sets or deletes these bookmarks, whose names may have unknown parts.
    Move(Vec<Word>),
    /// Makes or rewrites commits, and takes their bookmarks along.
    Rewrite,
    Run(Vec<Word>),
    /// An alias, or else some other command that rewrites.
    Unknown,
}

pub struct JjPush {
    pub remote: Option<Word>,
    pub named: Vec<Word>,
    /// The bookmarks that it makes as it runs.
    pub made: Vec<Word>,
    /// Whether any bookmark may be pushed. Which are at a revset is not worked out.
    pub takes_any: bool,
    /// Whether it pushes those between what the remote has and the working copy, as by default.
    pub takes_stack: bool,
    pub deletes: bool,
}

impl JjCall {
    /// Reads all that follows `jj`. Returns `None` if that moves no bookmark and runs nothing.
    pub fn read(words: &[Word]) -> Option<Self> {
        let options = Options::parse(words, VALUED);
        let verb = options.operands.first().filter(|verb| !among(verb, LOOKS))?.clone();
        let rest = options.operands.get(2..).unwrap_or_default();
        let action = match (verb.as_str(), options.operand(1).unwrap_or_default()) {
            _ if options.has("-h --help") || options.has("--dry-run") => return None,
            ("git", "push") => JjAction::Push(JjPush::of(&options)),
            ("util", "exec") => JjAction::Run(rest.to_vec()),
            ("git" | "util", _)
            | ("op", "log")
            | ("b" | "bookmark", "l" | "list" | "t" | "track" | "untrack") => return None,
            ("b" | "bookmark", _) if !rest.is_empty() => {
                JjAction::Move(rest.iter().map(bookmarks).collect())
            }
            ("b" | "bookmark" | "op" | "operation" | "undo" | "redo", _) => {
                JjAction::Move(vec![Word::unknown()])
            }
            (verb, _) if among(verb, REWRITES) => JjAction::Rewrite,
            _ => JjAction::Unknown,
        };
        let repository = options.value("-R --repository").cloned().unwrap_or_else(|| ".".into());
        Some(Self { verb, repository, action })
    }
}

impl JjPush {
    fn of(options: &Options) -> Self {
        let name = |value: &Word| Word::from(value.as_str().split('=').next().unwrap_or_default());
        let made: Vec<_> = options.values("--named").map(name).collect();
        let named = options.values("-b --bookmark --branch").map(bookmarks);
        let named: Vec<_> = named.chain(made.iter().cloned()).collect();
        // An unknown word could be any option.
        let takes_any = options.has("--all --tracked --deleted -r --revision --revisions")
            || options.operands.len() > 2;
        Self {
            remote: options.value("--remote").cloned(),
            takes_stack: named.is_empty() && !takes_any && !options.has("-c --change"),
            deletes: options.has("--deleted"),
            named,
            made,
            takes_any,
        }
    }
}

/// Returns the names that one of jj's patterns could stand for.
fn bookmarks(pattern: &Word) -> Word {
    let text = pattern.as_str().trim_start_matches("exact:").trim_start_matches("glob:");
    let text = text.trim_matches(['"', '\'']);
    if text.contains([':', '|', '&', '~', '(', '[', '{']) {
        Word::unknown()
    } else {
        text.replace(['*', '?'], &UNKNOWN.to_string()).into()
    }
}
