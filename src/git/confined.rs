//! Keeps git from running a program of the author's while this process is confined.

use git2::ConfigLevel;

use super::Repo;
use crate::confinement::Confinement;
use crate::process::Command;

/// How the last word of a setting ends if git takes a program from it, or lets a URL name one.
const PROGRAM_ENDINGS: [&str; 8] =
    ["command", "helper", "uploadpack", "askpass", "gitproxy", "vcs", "allow", "bundleuri"];

impl Repo {
    /// Returns a setting in the repository's own config with which a fetch would start a program.
    pub fn own_transport_setting(&self) -> Option<String> {
        let mut found = None;
        let config = self.inner.config().ok()?;
        let listed = config.entries(None).ok()?.for_each(|entry| {
            let name = String::from_utf8_lossy(entry.name_bytes());
            let is_own = matches!(entry.level(), ConfigLevel::Local | ConfigLevel::Worktree);
            // Git follows some includes that the library does not.
            let is_include = name.starts_with("include");
            if is_own && (is_include || PROGRAM_ENDINGS.iter().any(|end| name.ends_with(end))) {
                found = Some(name.into_owned());
            }
        });
        listed.ok().and(found)
    }

    /// Returns `git` with each setting overridden that can make it run a file of the work tree.
    /// Even a person's own config does that, as with husky's hooks or a filter that is a script.
    pub(super) fn confine(&self, git: Command, confinement: &Confinement) -> Command {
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
        // As variables, because `-c` cannot take a name with `=` in it. The user's own come first.
        let count = crate::env::var("GIT_CONFIG_COUNT").and_then(|count| count.parse().ok());
        let first: usize = count.unwrap_or(0);
        let mut git = git.env("GIT_CONFIG_COUNT", (first + overrides.len()).to_string());
        for (number, (name, value)) in (first..).zip(overrides) {
            git = git
                .env(format!("GIT_CONFIG_KEY_{number}"), name)
                .env(format!("GIT_CONFIG_VALUE_{number}"), value);
        }
        if confinement.may_reach_remotes { git } else { git.env("GIT_ALLOW_PROTOCOL", "none") }
    }
}

/// Returns the option that keeps a confined `status` out of submodules, whose config is the
/// author's to write.
pub(super) fn submodule_option() -> Option<&'static str> {
    Confinement::current().map(|_| "--ignore-submodules=dirty")
}
