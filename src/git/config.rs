//! Git's settings, as the program would see them.

use std::path::Path;

use git2::ConfigLevel;

use super::{Repo, command};
use crate::{env, process};

/// Who has made a setting.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ConfigScope {
    /// The user, or the system.
    User,
    Clone,
    Worktree,
    Environment,
}

/// The settings in order of rising priority, and the scope of each.
#[derive(Default)]
pub(super) struct Config {
    entries: Vec<(String, String)>,
    scopes: Vec<ConfigScope>,
}

impl Repo {
    /// Returns every setting in order of rising priority, with section and key in lower case.
    pub fn config_entries(&self) -> &[(String, String)] {
        &self.whole_config().entries
    }

    /// Returns those of the settings that the clone or the worktree has made.
    pub(super) fn own_config_entries(&self) -> Vec<(String, String)> {
        let own = self.whole_config().own();
        // Git also matches such a condition by the symlink that led here, and the library does not.
        if own.iter().any(|(key, _)| key.starts_with("includeif.gitdir")) {
            return Config::by_program(self.root()).map_or(own, |config| config.own());
        }
        own
    }

    /// Returns the setting's last value. Give the section and the key in lower case.
    pub fn config(&self, name: &str) -> Option<&str> {
        let entry = self.config_entries().iter().rfind(|(key, _)| key == name);
        entry.map(|(_, value)| value.as_str())
    }

    /// Returns all the values of a setting, in order of rising priority.
    pub fn config_values<'a>(
        &'a self,
        name: &'a str,
    ) -> impl DoubleEndedIterator<Item = (&'a str, ConfigScope)> {
        let Config { entries, scopes } = self.whole_config();
        let all = entries.iter().zip(scopes).filter(move |((key, _), _)| key == name);
        all.map(|((_, value), scope)| (value.as_str(), *scope))
    }

    fn whole_config(&self) -> &Config {
        self.config.get_or_init(|| {
            let by_library = Config::by_library(&self.inner);
            if by_library.may_be_incomplete() {
                Config::by_program(self.root()).unwrap_or(by_library)
            } else {
                by_library
            }
        })
    }
}

impl Config {
    fn by_library(repo: &git2::Repository) -> Self {
        let mut all = Self::default();
        let has_system = env::var("GIT_CONFIG_NOSYSTEM").is_none_or(|value| {
            ["0", "false", "no", "off"].contains(&value.to_lowercase().as_str())
        });
        // The library looks only in /etc. A git from Homebrew or conda has its own.
        let own_system = has_system.then(|| process::find("git")).flatten();
        let own_system =
            own_system.and_then(|git| Some(git.parent()?.parent()?.join("etc/gitconfig")));
        if let Some(file) = own_system.filter(|file| file.is_file()) {
            let _ = git2::Config::open(&file)
                .and_then(|config| all.add(&config, |_| Some(ConfigScope::User)));
        }
        let scope = |level| match level {
            ConfigLevel::System if !has_system => None,
            ConfigLevel::Local => Some(ConfigScope::Clone),
            ConfigLevel::Worktree => Some(ConfigScope::Worktree),
            _ => Some(ConfigScope::User),
        };
        let _ = repo.config().and_then(|config| all.add(&config, scope));

        let count = env::var("GIT_CONFIG_COUNT").and_then(|count| count.parse().ok());
        for number in 0..count.unwrap_or(0_usize) {
            let Some(key) = env::var(&format!("GIT_CONFIG_KEY_{number}")) else { break };
            let value = env::var(&format!("GIT_CONFIG_VALUE_{number}")).unwrap_or_default();
            all.push(normal_key(&key), value, ConfigScope::Environment);
        }
        all
    }

    fn add(
        &mut self,
        config: &git2::Config,
        scope: impl Fn(ConfigLevel) -> Option<ConfigScope>,
    ) -> Result<(), git2::Error> {
        config.entries(None)?.for_each(|entry| {
            let value = if entry.has_value() { entry.value_bytes() } else { b"true" };
            let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
            if let Some(scope) = scope(entry.level()) {
                self.push(text(entry.name_bytes()), text(value), scope);
            }
        })
    }

    /// Returns whether git reads settings from somewhere that the library does not know of.
    fn may_be_incomplete(&self) -> bool {
        let is_followed = |((key, path), scope): (&(String, String), &ConfigScope)| {
            let is_include = key == "include.path" || key.starts_with("includeif.");
            let is_known = ["include.", "includeif.gitdir", "includeif.onbranch:"];
            !is_include
                || (is_known.iter().any(|start| key.starts_with(start))
                    && *scope != ConfigScope::Environment
                    && (path.starts_with("~/") || !path.starts_with(['~', '%'])))
        };
        let variables = ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_PARAMETERS"];
        variables.iter().any(|name| env::is_set(name))
            || !self.entries.iter().zip(&self.scopes).all(is_followed)
    }

    fn by_program(dir: &Path) -> Option<Self> {
        // `GIT_CONFIG` would have this one command read some other file.
        let list = command(dir, ["config", "--list", "--show-scope", "-z"])
            .inherit_only(|name| name != "GIT_CONFIG");
        let listed = list.run().ok()?.stdout;
        let listed = String::from_utf8_lossy(&listed);
        let mut fields = listed.split('\0');
        let mut all = Self::default();
        while let (Some(scope), Some(entry)) = (fields.next(), fields.next()) {
            let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
            let scope = match scope {
                "local" => ConfigScope::Clone,
                "worktree" => ConfigScope::Worktree,
                "command" => ConfigScope::Environment,
                _ => ConfigScope::User,
            };
            all.push(key.into(), value.into(), scope);
        }
        Some(all)
    }

    fn own(&self) -> Vec<(String, String)> {
        let all = self.entries.iter().zip(&self.scopes);
        let own = all.filter(|(_, it)| matches!(it, ConfigScope::Clone | ConfigScope::Worktree));
        own.map(|(entry, _)| entry.clone()).collect()
    }

    fn push(&mut self, key: String, value: String, scope: ConfigScope) {
        self.entries.push((key, value));
        self.scopes.push(scope);
    }
}

/// Puts the section and the last word in lower case. What lies between them keeps its case.
fn normal_key(key: &str) -> String {
    let (Some(first), Some(last)) = (key.find('.'), key.rfind('.')) else { return key.into() };
    format!("{}{}{}", key[..first].to_lowercase(), &key[first..last], key[last..].to_lowercase())
}
