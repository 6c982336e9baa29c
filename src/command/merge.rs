//! A request to merge a pull request, whichever tool or API it is put to.

use super::among;
use crate::forge::{Kind, Location};
use crate::shell::{Invocation, Word};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Merge {
    pub via: Via,
    /// A number, a URL or a branch; `None` for the checked-out branch.
    pub selector: Option<Word>,
    /// The only commit that the forge is allowed to merge.
    pub pinned: Option<Word>,
    /// Whether the tool might ignore that, so that it counts only if the forge cannot be asked.
    pub may_ignore_pin: bool,
    /// Whether the forge may wait for checks, and then merge whatever has been pushed meanwhile.
    pub is_automatic: bool,
    pub extent: Extent,
}

/// What a call tells of the forge that it goes to.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Via {
    pub kind: Option<Kind>,
    pub host: Option<Location>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Extent {
    #[default]
    One,
    /// The pull request, and all below it in its stack.
    WithThoseBelow,
    /// As `gh stack merge` takes it: the stack of that number, or of the checked-out branch.
    Stack,
    /// One that the call itself opens, from the branch in the selector.
    New { base: Option<Word> },
    /// Only the tool knows which pull requests it would merge.
    Unclear,
}

impl Via {
    pub fn of(kind: Kind) -> Self {
        Self { kind: Some(kind), host: None }
    }

    /// Returns where a forge's own tool would go. `host` is the value of its `--hostname`.
    pub fn of_call(call: &Invocation, host: Option<&Word>) -> Self {
        let mut names = call.words.iter().take_while(|word| *word != "api").take(3);
        let kind = names.find_map(|word| forge_in_name(word.program()));
        let variable = if kind == Some(Kind::GitLab) { "GITLAB_HOST" } else { "GH_HOST" };
        let host = host.or_else(|| call.variable(variable)).and_then(Word::known);
        Self { kind, host: host.and_then(Location::of_host) }
    }
}

/// Returns the forge that a tool or an MCP server is named after. One that is not here loses only
/// the right to be judged beside remotes on other hosts.
pub fn forge_in_name(name: &str) -> Option<Kind> {
    let names = [
        ("gh github hub", Kind::GitHub),
        ("glab gitlab lab", Kind::GitLab),
        ("tea gitea fj forgejo codeberg berg", Kind::Gitea),
        ("az ado azure bb bitbucket", Kind::Other),
    ];
    let name = super::name::Name::of(name);
    let mut words = name.0.iter();
    words.find_map(|word| names.iter().find(|(list, _)| among(word, list)).map(|(_, kind)| *kind))
}
