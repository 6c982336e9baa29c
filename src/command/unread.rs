//! Text that cannot be read as commands, and so is only searched.

use super::OtherTool;

/// Returns whether text that could not be understood might hold a push or a merge.
pub fn could_land(text: &str) -> bool {
    const SURE: [&str; 14] = [
        "send-pack",
        "git/refs",
        "repo sync",
        "mr accept",
        "mergepullrequest",
        "pullrequestautomerge",
        "enqueuepullrequest",
        "createcommitonbranch",
        "merge_pull_request",
        "merge_merge_request",
        "accept_merge_request",
        "push_files",
        "create_or_update_file",
        "/merge",
    ];
    let text = text.to_ascii_lowercase();
    let has = |word: &str| memchr::memmem::find(text.as_bytes(), word.as_bytes()).is_some();
    // Not `pushd`, `items.push(x)` or `mergeseal`.
    let has_verb = |verb: &str| {
        memchr::memmem::find_iter(text.as_bytes(), verb).any(|at| {
            !text[at + verb.len()..]
                .starts_with(|c: char| c.is_ascii_alphanumeric() || "(_".contains(c))
        })
    };
    (has("git") && has_verb("push"))
        || (["gh", "glab", "hub"].into_iter().any(has_verb) && has_verb("merge"))
        || (has("repos/") && (has("/contents/") || has_verb("/merges")))
        || SURE.into_iter().any(has_verb)
        || OtherTool::is_in(&text)
}

/// One of these is in the text of any command that lands, changes what lands, or touches the gate:
/// the programs and the verbs, the variables on which git's hook rests, and the guarded directories.
pub const SIGNS: &str = "git gh glab hub jj gt push merge land ship complete accept queue submit version release \
    repos projects graphql hook husky no-v path= home= claude cursor codex copilot agent .review .sh ./ $@ $*";
