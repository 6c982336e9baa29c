//! Why a landing cannot be judged, and what to do instead.

use crate::model::{Reason, redact, text};
use crate::shell::Word;

const PULL_REQUEST: &str =
    "Commit the change, push it to a branch, and merge a pull request: gh pr create --fill";

/// Returns a command as a person would recognise it.
pub fn spell(words: &[Word]) -> String {
    let show = |word: &Word| {
        let word = word.pattern();
        let word = text::clip(word.lines().next().unwrap_or_default(), 100);
        if word.is_empty() || word.contains(' ') { text::shell_word(&word) } else { word.into() }
    };
    let shown: Vec<_> = words.iter().take(24).map(show).collect();
    text::clip(&redact(&shown.join(" ")), 160).into()
}

pub fn moved_by(step: &str) -> Reason {
    Reason::new(
        format!(
            "`{step}` runs earlier in this command, so the commit that would land cannot be known yet."
        ),
        "Split the command: run the earlier steps on their own, then `mergeseal review`, then the push or merge as a separate command",
    )
}

pub fn not_followed() -> Reason {
    Reason::new(
        "The steps before it are too many to follow, or are not valid shell, so the commit that would land cannot be known.",
        "Run the push or merge as a short command of its own",
    )
}

pub fn review_first() -> Reason {
    Reason::new(
        "The gate answers before any of a command runs, so a review in the same command comes too late.",
        "Split the command: run `mergeseal review` on its own, then the push or merge as a separate command",
    )
}

/// For `what`, such as "The branch", whose value is only known once the command runs.
pub fn not_literal(what: &str, example: &str) -> Reason {
    Reason::new(
        format!(
            "{what} cannot be known before the command runs, so this could move a protected branch."
        ),
        format!("Write it out literally, as in: {example}"),
    )
}

pub fn unknown_branch() -> Reason {
    not_literal("The branch that it would write to", "git push origin my-branch")
}

pub fn unknown_directory() -> Reason {
    not_literal("The repository that it would run in", "git -C path/to/repo push origin my-branch")
}

pub fn unknown_checkout() -> Reason {
    Reason::new(
        "The directory that it would run in is not known, so neither is the branch to be merged.",
        "Give the pull request's number, or begin the command with: cd /path/to/the/worktree &&",
    )
}

pub fn no_such_commit(revision: &Word) -> Reason {
    match revision.known() {
        Some(name) => Reason::new(
            format!("`{name}` does not name a commit here, so what would land cannot be known."),
            "Make or fetch that commit in a separate command, then run: mergeseal review",
        ),
        None => not_literal("The commit that would land", "git push origin HEAD:main"),
    }
}

pub fn unknown_remote(remote: &Word, branch: &str) -> Reason {
    Reason::new(
        format!(
            "This clone has no record of where {branch} stands at {}, so the change cannot be measured.",
            redact(&remote.pattern())
        ),
        "Add it as a remote and fetch it in a separate command, then push to it by name: git remote add -f NAME URL",
    )
}

pub fn set_by_hand(remote: &str, branch: &str) -> Reason {
    Reason::new(
        format!("{remote}/{branch} was set by hand, so it does not show what {remote} really has."),
        format!("git fetch {}", text::shell_word(remote)),
    )
}

pub fn made_on_the_forge() -> Reason {
    Reason::new(
        "It makes a new commit on the forge, which no reviewer can have seen.",
        PULL_REQUEST,
    )
}

pub fn rewritten_history(step: &str) -> Reason {
    Reason::new(
        format!("`{step}` pushes commits that it makes itself, which no reviewer can have seen."),
        PULL_REQUEST,
    )
}

pub fn use_gh(why: &str) -> Reason {
    Reason::new(why, "Merge by number instead: gh pr merge NUMBER")
}

pub fn armed(branch: &str, base: &str) -> Reason {
    Reason::new(
        format!(
            "{branch} is armed for auto-merge, so what is pushed to it lands on {base} until that is switched off on the forge."
        ),
        "mergeseal review",
    )
}

pub fn unreadable(why: &str) -> Reason {
    Reason::new(
        format!("The text mentions a push or a merge, and cannot be read because {why}."),
        "Run the push or merge as a short command of its own",
    )
}
