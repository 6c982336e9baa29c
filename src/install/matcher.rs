//! Patterns for a host or a shell to apply when there is no mergeseal to ask.
//!
//! They block whoever lacks the binary, so they fit only what is plainly a landing.

/// Returns a JavaScript regex for merges, and for pushes that name one of the `protected` globs.
pub fn landing_regex(protected: &[String]) -> String {
    let start = r"(?:^|[;&|(\n])[ \t]*(?:\w+=\S*[ \t]+)*";
    let merge = r"(?:gh|glab)(?: +(?:-R|--repo)[ =]\S+)? +[pm]r +merge\b";
    let push = r#"git(?: +-[cC] +(?:"[^"]*"|'[^']*'|[^\s"']\S*)| +--\S+)* +push\b[^;&|#\n]*"#;
    let branches: Vec<_> = spellings(protected).map(|glob| glob_as_regex(&glob)).collect();
    let branch = format!(r#"[ :+"'](?:refs/heads/)?(?:{})(?:$|[\s;&|)"'])"#, branches.join("|"));
    format!("{start}(?:{merge}|{push}{branch})")
}

/// Returns a `case` pattern of `sh` for the full names of the `protected` branches.
pub fn ref_pattern(protected: &[String]) -> String {
    let literal = |c: char| c.is_alphanumeric() || "*?/._-".contains(c);
    let escape = |c| if literal(c) { String::from(c) } else { format!("\\{c}") };
    let pattern =
        |glob: String| format!("refs/heads/{}", glob.chars().map(escape).collect::<String>());
    spellings(protected).map(pattern).collect::<Vec<_>>().join(" | ")
}

/// Returns the globs that could name a branch. If none could, one that fits no branch.
fn spellings(protected: &[String]) -> impl Iterator<Item = String> {
    let mut globs = protected.to_vec();
    globs.retain(|glob| !glob.is_empty() && !glob.contains(char::is_control));
    if globs.is_empty() {
        globs.push("..".into());
    }
    globs.into_iter()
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
