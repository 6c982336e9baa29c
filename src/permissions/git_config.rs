//! Tells a change to git's config that would switch git's hook off from one that would not.

use std::path::{Path, PathBuf};

use super::Content;
use super::effects::dir_of;
use crate::command::{ConfigAction, ConfigCall, GitCall};
use crate::git::Repo;
use crate::model::Reason;
use crate::shell::{Options, Word};
use crate::{env, file, git_hook};

/// Checks a `git config` that is started in `dir`.
pub fn check_command(dir: Option<&Path>, call: &GitCall) -> Option<Reason> {
    let config = ConfigCall::read(&call.args);
    let keys: Vec<String> = match &config.action {
        ConfigAction::Read => return None,
        ConfigAction::Edit => Vec::new(),
        ConfigAction::Set { name, .. } | ConfigAction::Unset { name } => vec![name.to_string()],
        // The second name is the one that a section would get.
        ConfigAction::DropSection { .. } => {
            let names = Options::parse(&call.args, "-f --file").operands;
            names
                .iter()
                .flat_map(|name| {
                    ["enabled", "path", "hookspath"].map(|key| format!("{name}.{key}"))
                })
                .collect()
        }
    };
    if keys.iter().any(|key| key.to_lowercase().starts_with("mergeseal.")) {
        return Some(Reason::for_person(
            "That setting keeps this repository under the gate.",
            "ask the user to run mergeseal uninstall",
        ));
    }
    if config.action != ConfigAction::Edit && !keys.iter().any(|key| git_hook::is_switch(key)) {
        return None;
    }
    let repo = dir.and_then(|dir| Repo::find(&dir.join(dir_of(call))).ok().flatten());
    let is_elsewhere = config.is_global || config.names_a_file || call.globals.has("--git-dir");
    if !is_elsewhere && repo.as_ref().is_some_and(|repo| !git_hook::is_installed(repo)) {
        return None;
    }
    let harms = match &config.action {
        ConfigAction::Read => false,
        ConfigAction::Edit => true,
        ConfigAction::Set { name, value, .. } => {
            let beside = if config.is_global {
                env::home().ok()
            } else {
                repo.as_ref().map(|it| it.common_dir().into())
            };
            setting_harms(name.as_str(), value, repo.as_ref(), &beside.unwrap_or_default())
        }
        ConfigAction::Unset { .. } => keys.iter().any(|key| git_hook::is_own_key(key)),
        ConfigAction::DropSection { name } => keys.iter().any(|key| {
            let is_new = !key.starts_with(&format!("{name}.")) && !key.ends_with("-section.path");
            git_hook::is_own_key(key)
                || (is_new && setting_harms(key, &Word::unknown(), None, Path::new("")))
        }),
    };
    harms.then(switched_off)
}

/// Checks a change to the config file at `path`, which now holds `before`. `command` is the shell
/// text that makes the change, if it is not an edit tool's.
pub fn check_edit(path: &Path, before: &str, content: &Content, command: &str) -> Option<Reason> {
    let old = settings(before);
    let ours: Vec<_> = old.iter().filter(|(key, _)| git_hook::is_own_key(key)).collect();
    // A redirection is not told from one that appends, nor a copy from an edit in place.
    let keeps_the_rest = command.contains(">>") || command.contains(" -a ");
    let harms = if let Some(after) = content.applied_to(before) {
        let new = settings(&after);
        let beside = path.parent().unwrap_or(path);
        let mut added = new.iter().filter(|setting| !old.contains(setting));
        added.any(|(key, value)| setting_harms(key, &value.as_str().into(), None, beside))
            || (!keeps_the_rest && ours.iter().any(|setting| !new.contains(setting)))
    } else {
        let said = format!("{command}{content:?}").to_lowercase();
        let is_in_place = said.contains(" -i") || said.contains(" -pi");
        ["hookspath", "[hook", "include", "mergeseal", "enabled"]
            .iter()
            .any(|word| said.contains(word))
            || (!ours.is_empty() && !keeps_the_rest && !is_in_place)
    };
    harms.then(switched_off)
}

/// Returns the files of the user's own that git reads its settings from.
pub fn users_files() -> Vec<PathBuf> {
    let in_home = env::home().ok().map(|home| home.join(".gitconfig"));
    let in_config = env::config_dir().ok().map(|ours| ours.with_file_name("git").join("config"));
    [in_home, in_config, env::path("GIT_CONFIG_GLOBAL")].into_iter().flatten().collect()
}

/// Returns whether setting `key` in a file in the directory `beside` could keep git from our hook.
fn setting_harms(key: &str, value: &Word, repo: Option<&Repo>, beside: &Path) -> bool {
    let lower = key.to_lowercase();
    if git_hook::is_own_key(key) {
        return true;
    }
    if lower.starts_with("include") && lower.rsplit('.').next() == Some("path") {
        let included = value.known().map(|path| super::absolute(path, Some(beside)));
        // A file that is not there yet could come to hold anything.
        let text = included.and_then(|path| file::read_text(&path).ok().flatten());
        let harms = |(key, value): &(String, String)| {
            key.starts_with("include") || setting_harms(key, &value.as_str().into(), repo, beside)
        };
        return text.is_none_or(|text| settings(&text).iter().any(harms));
    }
    match lower.as_str() {
        "hook.pre-push.enabled" => value != "true",
        "core.hookspath" => {
            !repo.zip(value.known()).is_some_and(|(repo, dir)| git_hook::is_their_dir(repo, dir))
        }
        _ => false,
    }
}

/// Returns the keys, in lower case, and the values in the text of a config file. A value is left
/// as it is written, which is enough to tell whether it has changed.
fn settings(text: &str) -> Vec<(String, String)> {
    let mut section = String::new();
    let mut all = Vec::new();
    for line in text.trim_start_matches('\u{feff}').lines() {
        let mut line = line.trim();
        while let Some((header, rest)) =
            line.strip_prefix('[').and_then(|line| line.split_once(']'))
        {
            let parts: Vec<_> = header.splitn(2, char::is_whitespace).map(str::trim).collect();
            section = parts.join(".").replace(['"', '\\'], "");
            line = rest.trim();
        }
        let (key, value) = line.split_once('=').unwrap_or((line, "true"));
        if key.starts_with(char::is_alphabetic) {
            all.push((
                format!("{section}.{}", key.trim()).to_lowercase(),
                value.trim().trim_matches('"').into(),
            ));
        }
    }
    all
}

fn switched_off() -> Reason {
    Reason::for_person(
        "That could switch off the gate's pre-push hook.",
        "ask the user to make this change",
    )
}
