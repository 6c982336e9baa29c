//! The arguments of `git push`, `git send-pack` and `git subtree push`.

use super::Git;
use crate::shell::{Options, UNKNOWN, Word};

const VALUED: &str = "--repo --receive-pack --exec -o --push-option --recurse-submodules";
const SUBTREE_VALUED: &str = "-P --prefix -m --message -b --branch --onto --annotate";
const FLAGS: &str = "--all --branches --mirror --delete --tags --dry-run --porcelain --force \
    --force-with-lease --force-if-includes --follow-tags --prune --set-upstream --thin --quiet \
    --verbose --verify --no-verify --progress --signed --atomic --ipv4 --ipv6 --help";

pub struct PushCall {
    /// Its operands are the remote and the refspecs.
    pub options: Options,
}

impl PushCall {
    /// Returns `None` if the command pushes nothing.
    pub fn read(git: &Git) -> Option<Self> {
        let is_subtree = git.verb == *"subtree";
        let valued = if is_subtree { SUBTREE_VALUED } else { VALUED };
        let mut options = Options::abbreviated(&git.args, valued, FLAGS);
        if is_subtree {
            options.operands = options.operands.strip_prefix(&["push".into()])?.to_vec();
        }
        (!options.has("-n --dry-run") && !options.has("-h --help")).then_some(Self { options })
    }

    /// Returns the remote, if one is named, and the refspecs. `remotes` are those of the repository.
    pub fn remote_and_refspecs(&self, remotes: &[String]) -> (Option<&Word>, &[Word]) {
        let mut operands = &self.options.operands[..];
        // An unknown that stands before the name of a remote can only be options.
        while let [unknown, next, ..] = operands
            && unknown.is_opaque()
            && (next.is_opaque() && unknown.may_split() && operands.len() > 2
                || remotes.contains(&next.to_string()))
        {
            operands = &operands[1..];
        }
        match operands {
            [] => (self.options.value("--repo"), operands),
            [all] if all.may_split() => (Some(all), operands),
            [remote, refspecs @ ..] => (Some(remote), refspecs),
        }
    }

    /// An unknown word is taken for the remote or the refspec, where the push has no other word for it.
    pub fn may_hide_options(&self) -> bool {
        let has_unknown_refspec = self.options.after_first_operand().iter().any(Word::is_opaque);
        self.options.names().any(|name| name.contains(UNKNOWN))
            || match &self.options.operands[..] {
                [] => false,
                [only] => only.may_split(),
                [first, second] => {
                    first.may_split() && matches!(second.as_str(), "origin" | "upstream")
                }
                [first, ..] => first.is_opaque() || has_unknown_refspec,
            }
    }

    /// Returns whether it asks GitLab to merge what it pushes once the pipeline has passed.
    pub fn asks_for_a_merge(&self) -> bool {
        self.for_gitlab()
            .any(|option| matches!(option, "auto_merge" | "merge_when_pipeline_succeeds"))
    }

    pub fn merge_target(&self) -> Option<Word> {
        self.for_gitlab().find_map(|option| option.strip_prefix("target=")).map(Word::from)
    }

    fn for_gitlab(&self) -> impl Iterator<Item = &str> {
        let given = self.options.values("-o --push-option");
        given.filter_map(|option| option.as_str().strip_prefix("merge_request."))
    }
}
