//! The plugin that makes Cursor a model in Hermes. It is no hook, and belongs to no repository.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::manifest::digest;
use super::{Check, Place, Plan};
use crate::model::{Result, text};
use crate::process::{self, Command};
use crate::{env, file};

const NAME: &str = "hermes";
const PLUGIN: &str = "mergeseal";

/// Pairs each file of the plugin with its text.
macro_rules! files {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../hooks-templates/hermes/mergeseal/", $name)))),*]
    };
}

const FILES: [(&str, &str); 5] =
    files!["plugin.yaml", "__init__.py", "runs.py", "turn.py", "wire.py"];

/// One of Hermes's homes. Each of its profiles is a home, with plugins of its own.
pub struct Hermes<'a> {
    place: &'a Place,
    home: PathBuf,
}

impl<'a> Hermes<'a> {
    /// Returns the home that `hermes` would use, among the user's settings in `place`.
    pub fn of(place: &'a Place) -> Self {
        let usual = place.root().join(".hermes");
        let root = match place {
            Place::User { target: Some(target), .. } if target.ends_with(".hermes") => {
                place.root().into()
            }
            Place::User { target: Some(_), .. } => usual,
            Place::User { target: None, .. } | Place::Project(_) => {
                let on_windows = env::path("LOCALAPPDATA").filter(|_| cfg!(target_os = "windows"));
                let moved = env::path("HERMES_HOME").and_then(|dir| std::path::absolute(dir).ok());
                moved.or(on_windows.map(|dir| dir.join("hermes"))).unwrap_or(usual)
            }
        };
        let active = file::read_text(&root.join("active_profile")).ok().flatten();
        let home = match active.as_deref().map(str::trim) {
            None | Some("" | "default") => root,
            Some(profile) => root.join("profiles").join(profile),
        };
        Self { place, home }
    }

    fn is_installed(&self) -> bool {
        FILES.iter().any(|(name, _)| self.dir().join(name).exists())
    }

    /// Plans to write the plugin's files, or to remove them.
    pub fn plan(&self, is_wanted: bool) -> Result<Plan<'a>> {
        let manifest = format!("{NAME}-{}.json", text::digest(&self.home.to_string_lossy()));
        let files = FILES.map(|(name, text)| (self.dir().join(name), text));
        Plan::files(self.place, env::config_dir()?.join(manifest), &files, is_wanted)
    }

    /// Has Hermes switch the plugin on, as it loads only those that its config lists.
    pub fn enable(&self) -> Result<Vec<Check>> {
        let config = self.home.join("config.yaml");
        let before = file::read_text(&config)?.unwrap_or_default();
        // Hermes would put its defaults in the place of a config that it cannot read.
        if let Err(error) = text::yaml(&before) {
            let detail =
                format!("the plugin is not enabled, as {} is not valid: {error}", config.display());
            return Ok(vec![Check::fail(
                NAME,
                detail,
                format!("Mend it, and run: hermes plugins enable {PLUGIN}"),
            )]);
        }
        let mut notes = Vec::new();
        if self.is_enabled().is_ok_and(|is_enabled| !is_enabled) {
            // What came of it shows in the checks.
            let _ = self.plugins(&["enable", PLUGIN, "--no-allow-tool-override"]);
            notes.extend(keep_if_comments_went(&config, &before)?);
        }
        Ok([notes, self.checks()].concat())
    }

    /// Removes what Python has left beside the plugin's files. The name stays in Hermes's config,
    /// as after its own `plugins remove`: it does nothing there, and is not worth a rewrite.
    pub fn clear_cache(&self) {
        let _ = std::fs::remove_dir_all(self.dir().join("__pycache__"));
    }

    /// Checks the plugin, if it is installed.
    pub fn checks(&self) -> Vec<Check> {
        if !self.is_installed() {
            return Vec::new();
        }
        let install = format!("{} --host {NAME}", self.place.command("install"));
        let mut checks: Vec<_> = FILES
            .iter()
            .filter_map(|(name, text)| Self::check_file(&self.dir().join(name), text, &install))
            .collect();
        if process::find("mergeseal").is_none() {
            let detail = "the plugin runs `mergeseal`, which is not on PATH";
            checks.push(Check::fail(NAME, detail, "Add its directory to PATH"));
        }
        let enable = format!("hermes plugins enable {PLUGIN}");
        match self.is_enabled() {
            Ok(true) if checks.is_empty() => {
                checks.push(Check::ok(NAME, "the plugin is enabled, so cursor/default is a model"));
            }
            Ok(true) => {}
            Ok(false) => checks.push(Check::fail(
                NAME,
                "the plugin is not enabled, so prompts for cursor/ models go to Hermes's provider",
                enable,
            )),
            Err(error) => {
                let detail = format!("Hermes cannot say whether the plugin is enabled: {error}");
                checks.push(Check::note(NAME, detail).cure(enable));
            }
        }
        checks
    }

    fn check_file(path: &Path, ours: &str, install: &str) -> Option<Check> {
        let shown = path.display();
        match file::read_text(path).ok().flatten() {
            Some(have) if digest(&have) == digest(ours) => None,
            Some(_) => Some(
                Check::note(NAME, format!("{shown} is of another release, or has been edited"))
                    .cure(format!("Remove it, and run: {install}")),
            ),
            None => Some(Check::fail(NAME, format!("{shown} is missing"), install)),
        }
    }

    fn dir(&self) -> PathBuf {
        self.home.join("plugins").join(PLUGIN)
    }

    fn is_enabled(&self) -> Result<bool> {
        let listed = self.plugins(&["list", "--json", "--no-bundled"])?;
        // Hermes may print a warning first, and prints no list at all if it has no plugins.
        let json = listed.lines().skip_while(|line| line.trim() != "[").collect::<String>();
        let plugins = text::json(json.as_bytes()).unwrap_or_default();
        let mut plugins = plugins.as_array().into_iter().flatten();
        Ok(plugins.any(|plugin| plugin["name"] == PLUGIN && plugin["status"] == "enabled"))
    }

    fn plugins(&self, args: &[&str]) -> Result<String> {
        let hermes = Command::new("hermes").arg("plugins").args(args).input("");
        Ok(hermes.env("HERMES_HOME", &self.home).timeout(Duration::from_mins(2)).run()?.text())
    }
}

/// Hermes writes its whole config again, without the user's comments. If any went, this keeps the
/// text from `before` beside it.
fn keep_if_comments_went(config: &Path, before: &str) -> Result<Option<Check>> {
    let after = file::read_text(config)?.unwrap_or_default();
    if before.lines().all(|line| !line.contains('#') || after.contains(line)) {
        return Ok(None);
    }
    let copy = config.with_extension(format!("yaml.{}", text::digest(before)));
    // It may hold keys.
    file::create(&copy, before, 0o600)?;
    let detail = format!("it dropped the comments in its config; {} has them", copy.display());
    Ok(Some(Check::note(NAME, detail)))
}
