//! The step in a repository's `.cursor/environment.json` that gives cloud agents our binary.

use std::path::Path;

use crate::file;

/// Relative to the worktree, as is [`SCRIPT`].
pub const FILE: &str = ".cursor/environment.json";
pub const SCRIPT: &str = ".cursor/install-mergeseal.sh";
/// It goes in front of the team's own command, which may change directory or end in a comment.
pub const STEP: &str = "sh .cursor/install-mergeseal.sh || exit";

pub const UNGATED: &str = "nothing in .cursor/environment.json installs mergeseal, and cloud agents without it are not gated";
pub const CURE: &str = "mergeseal install --project . --cloud";

/// Returns whether the worktree at `root` has our hooks for Cursor, but no step that would let a
/// cloud agent run them. A team may install the binary in its own words.
pub fn lacks_step(root: &Path) -> bool {
    let mentions_us = |name| {
        let text = file::read_text(&root.join(name)).ok().flatten();
        text.is_some_and(|text| text.contains("mergeseal"))
    };
    mentions_us(".cursor/hooks.json") && !mentions_us(FILE)
}
