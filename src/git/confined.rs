//! Keeps git from running a program of the author's while this process is confined.

use git2::ConfigLevel;

use super::Repo;
use crate::confinement::Confinement;

/// How the last word of a setting ends if git takes a program from it, or lets a URL name one.
const PROGRAM_ENDINGS: [&str; 10] = [
    "command",
    "helper",
    "uploadpack",
    "askpass",
    "gitproxy",
    "vcs",
    "allow",
    "bundleuri",
    "receivepack",
    "ssh.program",
];

impl Repo {
    /// Returns a setting with which fetching or publishing could start a program of the author's: one that names a
    /// file of the work tree, or any in this repository's own config unless that `is_trusted`.
    pub fn authors_transport_setting(&self, is_trusted: bool) -> Option<String> {
        let names_own_file = |value: &str| {
            let words = shlex::split(value.trim_start_matches('!')).unwrap_or_default();
            let mut paths = words.iter().map(|word| self.root().join(word));
            paths.any(|path| path.starts_with(self.root()) && path.is_file())
        };
        let mut found = None;
        let config = self.inner.config().ok()?;
        let listed = config.entries(None).ok()?.for_each(|entry| {
            let name = String::from_utf8_lossy(entry.name_bytes());
            let is_own = matches!(entry.level(), ConfigLevel::Local | ConfigLevel::Worktree);
            let names_program = PROGRAM_ENDINGS.iter().any(|end| name.ends_with(end));
            let is_authors = if is_own && !is_trusted {
                // Git follows some includes that the library does not.
                let is_ours = name == "includeif.gitdir:**.path"
                    && entry.has_value()
                    && entry.value_bytes().starts_with(b"mergeseal/");
                names_program || (name.starts_with("include") && !is_ours)
            } else {
                names_program
                    && entry.has_value()
                    && names_own_file(&String::from_utf8_lossy(entry.value_bytes()))
            };
            if is_authors {
                found = Some(name.into_owned());
            }
        });
        listed.ok().and(found)
    }

    /// Returns an override of each setting that can make git run a file of the work tree.
    /// Even a person's own config does that, as with husky's hooks or a filter that is a script.
    pub(super) fn confining_settings(&self) -> Vec<(String, String)> {
        let mut overrides =
            vec![("core.hooksPath".to_owned(), "/dev/null"), ("core.fsmonitor".into(), "false")];
        for (name, _) in self.config_entries() {
            let (section, _) = name.split_once('.').unwrap_or_default();
            let (subject, key) = name.rsplit_once('.').unwrap_or_default();
            match (section, key) {
                ("filter", "required") => overrides.push((name.clone(), "false")),
                ("filter", _) => overrides.push((name.clone(), "")),
                ("hook", "event") => overrides.push((format!("{subject}.enabled"), "false")),
                _ => {}
            }
        }
        overrides.into_iter().map(|(name, value)| (name, value.into())).collect()
    }
}

/// Returns the option that keeps a confined `status` out of submodules, whose config is the
/// author's to write.
pub(super) fn submodule_option() -> Option<&'static str> {
    Confinement::current().map(|_| "--ignore-submodules=dirty")
}
