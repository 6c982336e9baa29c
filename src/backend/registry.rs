//! Every backend by name, with the models and efforts that it accepts.

use serde::Serialize;

use super::claude::Claude;
use super::codex::Codex;
use super::command::Custom;
use super::copilot::Copilot;
use super::cursor::Cursor;
use super::repoprompt::RepoPrompt;
use super::{Backend, Cause, Profile, Reviewer, launch};
use crate::env;
use crate::model::{Error, Receipt, Result, ReviewerSpec, text};
use crate::policy::UserConfig;

/// The backend that is no model at all: only a person opens the gate.
pub const NO_MODEL: &str = "none";

const DEFAULT_EFFORT: &str = "high";

/// Returns who receives the code that `backend` reviews.
pub fn vendor(backend: &str) -> &'static str {
    match backend {
        "cursor" => "Cursor",
        "codex" => "OpenAI",
        "claude" => "Anthropic",
        "copilot" => "GitHub",
        "rp" => "the provider that RepoPrompt is set to use",
        NO_MODEL => "nobody",
        _ => "the program named in your config",
    }
}

/// Returns the name of a variable such as `MERGESEAL_CURSOR_MODEL`.
pub fn setting_variable(backend: &str, part: &str) -> String {
    format!("MERGESEAL_{}_{part}", backend.to_ascii_uppercase().replace(['-', '.'], "_"))
}

/// Whether a backend is ready.
#[derive(Debug, Clone, Serialize)]
pub struct Check {
    pub available: bool,
    pub version: Option<String>,
    /// `None` if it was not probed, or if the probe failed for some other reason.
    pub authed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cure: Option<String>,
}

pub struct Registry<'a> {
    user: &'a UserConfig,
    /// In the order in which they are tried when nothing is configured.
    backends: Vec<Box<dyn Backend + 'a>>,
}

impl<'a> Registry<'a> {
    pub fn new(user: &'a UserConfig) -> Result<Self> {
        let backends: Vec<Box<dyn Backend>> = vec![
            Box::new(Cursor(user)),
            Box::new(Codex(user)),
            Box::new(Claude(user)),
            Box::new(Copilot(user)),
            Box::new(RepoPrompt(user)),
        ];
        let mut registry = Self { user, backends };
        for (name, config) in &user.commands {
            let is_plain = *name == text::slug(name).to_ascii_lowercase();
            let is_taken =
                registry.has(name) || [NO_MODEL, Receipt::TRIAGE_MODE].contains(&&**name);
            if is_taken || !is_plain {
                let path = UserConfig::path()?;
                let why = format!("[commands.{name}] in {} cannot have that name", path.display());
                return Err(Error::usage(why).hint("Give it a lower-case name that no backend has"));
            }
            registry.backends.push(Box::new(Custom { name, config, user }));
        }
        Ok(registry)
    }

    pub fn has(&self, name: &str) -> bool {
        self.backends.iter().any(|backend| backend.profile().name == name)
    }

    /// Returns the names of the backends whose programs are here, Cursor first.
    pub fn installed(&self) -> Vec<String> {
        let here = self.backends.iter().filter(|backend| backend.command().is_ok());
        here.map(|backend| backend.profile().name).collect()
    }

    /// Checks `spec`, and fills in what it leaves out from the environment and the defaults.
    pub fn resolve(&self, spec: &ReviewerSpec) -> Result<Reviewer<'_>> {
        let (backend, profile) = self.get(&spec.backend)?;
        let setting =
            |part| Some(env::var(&setting_variable(&profile.name, part))?.trim().to_owned());
        let asked = spec.model.clone().or_else(|| setting("MODEL"));
        let effort = effort(&profile, spec.effort.clone(), setting("EFFORT"))?;
        let model = match &asked {
            Some(model) => Some(known_model(backend, &profile, model)?),
            None => profile.models.first().cloned(),
        };
        // A model that picks for itself, or is too small to have efforts, rejects one.
        let has_efforts = |model: &String| model != "auto" && !model.contains("haiku");
        let default = (!profile.efforts.is_empty() && model.as_ref().is_some_and(has_efforts))
            .then(|| DEFAULT_EFFORT.into());
        let spec = ReviewerSpec { backend: profile.name, model, effort: effort.or(default) };
        Ok(Reviewer { backend, spec, is_pinned: asked.is_some() })
    }

    /// Returns the backend's models, the default first.
    pub fn models(&self, name: &str) -> Vec<String> {
        self.get(name).map(|(_, profile)| profile.models).unwrap_or_default()
    }

    /// Looks for the program and its version; with `probe`, also tests its login.
    pub fn check(&self, name: &str, probe: bool) -> Result<Check> {
        let reviewer = self.resolve(&name.parse()?)?;
        let program = reviewer.backend.command();
        let available = program.is_ok();
        let mut version = None;
        let ready = program.and_then(|program| {
            version =
                launch::query(program.arg("--version")).ok().and_then(|said| number_in(&said));
            if probe { reviewer.probe() } else { Ok(()) }
        });
        let authed = match &ready {
            Ok(()) => probe.then_some(true),
            Err(failure) if failure.cause == Cause::Network || !probe => None,
            Err(_) => Some(false),
        };
        let cure = ready.as_ref().err().map(|failure| reviewer.cure(failure.cause));
        Ok(Check { available, version, authed, error: ready.err().map(|f| f.message), cure })
    }

    fn get(&self, name: &str) -> Result<(&dyn Backend, Profile)> {
        let all = || self.backends.iter().map(|backend| (&**backend, backend.profile()));
        let (backend, mut profile) = all().find(|(_, it)| it.name == name).ok_or_else(|| {
            let names: Vec<_> = all().map(|(_, it)| it.name).chain([NO_MODEL.into()]).collect();
            Error::usage(format!("Unknown backend `{name}`. Valid backends: {}", names.join(", ")))
                .hint(format!(
                    "To add a program of your own, give mergeseal's config.toml a [commands.{name}]"
                ))
        })?;
        profile.models.extend(self.user.models.get(name).into_iter().flatten().cloned());
        Ok((backend, profile))
    }
}

fn effort(profile: &Profile, named: Option<String>, set: Option<String>) -> Result<Option<String>> {
    let name = &profile.name;
    if profile.efforts.is_empty() {
        let refusal = Error::usage(format!("The backend {name} does not accept an effort"));
        return match named {
            None => Ok(None),
            Some(_) if name == "cursor" => {
                Err(refusal
                    .hint("Cursor folds the effort into the model, as in cursor:gpt-5.5-high"))
            }
            Some(_) => Err(refusal),
        };
    }
    match named.or(set).map(|effort| effort.to_ascii_lowercase()) {
        Some(effort) if !profile.efforts.contains(&effort.as_str()) => {
            let valid = profile.efforts.join(", ");
            Err(Error::usage(format!(
                "Unknown effort `{effort}` for {name}. Valid efforts: {valid}"
            )))
        }
        effort => Ok(effort),
    }
}

/// Returns the backend's own spelling of `model`. Lists drift, so the program has the last word.
fn known_model(backend: &dyn Backend, profile: &Profile, model: &str) -> Result<String> {
    let among = |all: &[String]| all.iter().find(|it| it.eq_ignore_ascii_case(model)).cloned();
    let is_word = model.chars().all(|c| c.is_ascii_alphanumeric() || "._-[]".contains(c));
    let unlisted = || (is_word && backend.takes_unlisted(model)).then(|| model.to_owned());
    if let Some(model) = among(&profile.models).or_else(unlisted) {
        return Ok(model);
    }
    let (live, name) = (backend.live_models(), &profile.name);
    let valid = live.as_ref().ok().filter(|live| !live.is_empty()).unwrap_or(&profile.models);
    among(valid).ok_or_else(|| {
        if valid.is_empty() {
            return Error::usage(format!("The backend {name} does not accept a model"));
        }
        let valid = valid.join(", ");
        Error::usage(format!("Unknown model `{model}` for {name}. Valid models: {valid}")).hint(
            match &live {
                Err(failure) => {
                    format!("{name} could not be asked for its own list: {}", failure.message)
                }
                Ok(_) => {
                    "To allow another, list it under [models] in mergeseal's config.toml".into()
                }
            },
        )
    })
}

/// Picks the version out of a line such as `codex-cli 0.177.3` or `2.1.358 (Claude Code)`.
fn number_in(said: &str) -> Option<String> {
    let number =
        said.split_whitespace().find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    Some(text::line(number.or(said.lines().next())?.trim_end_matches('.')))
}
