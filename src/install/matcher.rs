//! A pattern for a host to apply when there is no mergeseal to ask.
//!
//! It blocks whoever lacks the binary, so it fits only what is plainly a landing.

use crate::git_hook::spellings;

/// Returns a JavaScript regex for merges, and for pushes that name one of the `protected` globs.
pub fn landing_regex(protected: &[String]) -> String {
    let start = r"(?:^|[;&|(\n])[ \t]*(?:\w+=\S*[ \t]+)*";
    let merge =
        r"(?:(?:gh|glab|hub|tea|origin)(?: +(?:-R|--repo)[ =]\S+)? +(?:[pm]r|stack)|gt) +merge\b";
    let push = r#"git(?: +-[cC] +(?:"[^"]*"|'[^']*'|[^\s"']\S*)| +--\S+)* +push\b[^;&|#\n]*"#;
    let branches: Vec<_> = spellings(protected).map(|glob| glob_as_regex(&glob)).collect();
    let branch = format!(r#"[ :+"'](?:refs/heads/)?(?:{})(?:$|[\s;&|)"'])"#, branches.join("|"));
    format!("{start}(?:{merge}|{push}{branch})")
}

fn glob_as_regex(glob: &str) -> String {
    let translate = |c| match c {
        '*' => r"[^\s:]*".into(),
        '?' => r"[^\s:]".into(),
        // Cursor strips what looks like a comment even inside a string, so `*/` must not appear.
        '/' => "[/]".into(),
        c if r"\^$.|+()[]{}".contains(c) => format!("\\{c}"),
        c => String::from(c),
    };
    glob.replace("**", "*").chars().map(translate).collect()
}
