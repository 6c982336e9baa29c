//! Which branches and tags the gate guards.

/// The policy's globs, and the remotes' default branches.
#[derive(Debug, Clone)]
pub struct Protected {
    globs: Vec<String>,
}

impl Protected {
    pub fn new(globs: Vec<String>, default_branches: impl IntoIterator<Item = String>) -> Self {
        let mut all = Vec::new();
        for glob in globs.into_iter().chain(default_branches) {
            let glob = glob.trim().trim_start_matches("refs/heads/").to_owned();
            if !all.contains(&glob) {
                all.push(glob);
            }
        }
        Self { globs: all }
    }

    pub fn tags(globs: &[String]) -> Self {
        let bare = |glob: &String| glob.trim().trim_start_matches("refs/tags/").to_owned();
        Self { globs: globs.iter().map(bare).collect() }
    }

    pub fn globs(&self) -> &[String] {
        &self.globs
    }

    /// As in git's own ref patterns, `*` also matches a slash.
    pub fn contains(&self, branch: &str) -> bool {
        // A ref cannot hold a control character, so one can stand in for the slash.
        let flat = |name: &str| name.replace('/', "\u{1}");
        self.globs
            .iter()
            .any(|glob| glob == branch || fast_glob::glob_match(flat(glob), flat(branch)))
    }
}

/// Returns why `glob` would not guard what its writer meant, if it would not.
pub(super) fn fault(glob: &str) -> Option<&'static str> {
    let glob = glob.trim();
    let is_list = glob.contains(',') && !glob.contains('{');
    if glob.starts_with('!') {
        Some("names cannot be excepted; list only those to protect")
    } else if is_list || glob.contains(char::is_whitespace) {
        Some("give each name quotes of its own")
    } else if glob.starts_with('^') || glob.contains('|') || glob.contains("/.") {
        Some("write a glob such as release/*, not a regular expression")
    } else if glob.starts_with("origin/") || glob.starts_with("refs/remotes/") {
        Some("leave out the remote's name")
    } else if glob.ends_with(['/', '.']) {
        Some("no name ends that way; for all under a prefix, write release/*")
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_and_default_branches_are_protected_and_lookalikes_are_not() {
        let protected = Protected::new(vec!["main".into(), "release/*".into()], ["trunk".into()]);
        let names = ["main", "trunk", "release/1/hot", "fix/main", "main-menu", "release"];
        assert_eq!(
            names.map(|name| protected.contains(name)),
            [true, true, true, false, false, false]
        );
    }
}
