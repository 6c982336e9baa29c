//! Every backend by name, with the models and efforts that it accepts.

use std::cell::OnceCell;

use serde::Serialize;

use super::claude::Claude;
use super::codex::Codex;
use super::command::Custom;
use super::copilot::Copilot;
use super::cursor::Cursor;
use super::driver::{AUTO, Backend, Offered, Profile};
use super::repoprompt::RepoPrompt;
use super::{Cause, Failure, Reviewer};
use crate::env;
use crate::launch;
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
pub struct Readiness {
    pub available: bool,
    pub version: Option<String>,
    /// `None` if it was not probed, or if the probe failed for some other reason.
    pub authed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cure: Option<String>,
}

impl Readiness {
    /// Looks for the program of `spec` and its version; with `probe`, also tests its login.
    pub fn of(spec: &str, probe: bool) -> Result<Self> {
        let user = UserConfig::load()?;
        let registry = Registry::new(&user)?;
        let candidates = registry.candidates(&spec.parse()?)?;
        let reviewer = &candidates[0];
        let program = reviewer.backend.command();
        let available = program.is_ok();
        let mut version = None;
        let ready = program.and_then(|program| {
            version =
                launch::query(program.arg("--version")).ok().and_then(|said| number_in(&said));
            if probe { probe_in_turn(&candidates) } else { Ok(()) }
        });
        let authed = match &ready {
            Ok(()) => probe.then_some(true),
            Err(failure) if failure.cause.is_on_the_way() || !probe => None,
            // The vendor knew who was asking, and only had no such model for them.
            Err(failure) if failure.cause == Cause::UnknownModel => None,
            Err(_) => Some(false),
        };
        let cure = ready.as_ref().err().map(|failure| reviewer.cure(failure.cause));
        Ok(Self { available, version, authed, error: ready.err().map(|f| f.message), cure })
    }
}

pub struct Registry<'a> {
    user: &'a UserConfig,
    /// In the order in which they are tried when nothing is configured.
    entries: Vec<Entry<'a>>,
}

struct Entry<'a> {
    backend: Box<dyn Backend + 'a>,
    profile: Profile,
    /// Asking takes Cursor seconds, so it is done once, and only when a model must be picked.
    offered: OnceCell<Result<Vec<Offered>, Failure>>,
}

impl<'a> Registry<'a> {
    pub fn new(user: &'a UserConfig) -> Result<Self> {
        let mut registry = Self { user, entries: Vec::new() };
        registry.add(Cursor(user));
        registry.add(Codex(user));
        registry.add(Claude(user));
        registry.add(Copilot(user));
        registry.add(RepoPrompt(user));
        for (name, config) in &user.commands {
            let is_plain = *name == text::slug(name).to_ascii_lowercase();
            let is_taken =
                registry.has(name) || [NO_MODEL, Receipt::TRIAGE_MODE].contains(&&**name);
            if is_taken || !is_plain {
                let path = UserConfig::path()?;
                let why = format!("[commands.{name}] in {} cannot have that name", path.display());
                return Err(Error::usage(why).hint("Give it a lower-case name that no backend has"));
            }
            registry.add(Custom { name, config, user });
        }
        Ok(registry)
    }

    pub fn has(&self, name: &str) -> bool {
        self.entries.iter().any(|entry| entry.profile.name == name)
    }

    /// Returns the names of the backends whose programs are here, Cursor first.
    pub fn installed(&self) -> Vec<String> {
        let here = self.entries.iter().filter(|entry| entry.backend.command().is_ok());
        here.map(|entry| entry.profile.name.clone()).collect()
    }

    /// Returns `spec` with what it leaves out filled in from the environment. No program is asked.
    pub fn with_settings(&self, spec: &ReviewerSpec) -> ReviewerSpec {
        let setting =
            |part| Some(env::var(&setting_variable(&spec.backend, part))?.trim().to_owned());
        let takes_effort = self.get(&spec.backend).is_ok_and(|it| !it.profile.efforts.is_empty());
        let mut filled = spec.clone();
        if filled.model.is_none() {
            filled.model = setting("MODEL");
        }
        if filled.effort.is_none() && takes_effort {
            filled.effort = setting("EFFORT").map(|effort| effort.to_ascii_lowercase());
        }
        filled
    }

    /// Checks `spec`, and returns the reviewer that it stands for today.
    pub fn resolve(&self, spec: &ReviewerSpec) -> Result<Reviewer<'_>> {
        Ok(self.candidates(spec)?.remove(0))
    }

    /// Returns the reviewers that `spec` could stand for, the best first, and at least one. There
    /// are several if it names no model.
    pub fn candidates(&self, spec: &ReviewerSpec) -> Result<Vec<Reviewer<'_>>> {
        let entry = self.get(&spec.backend)?;
        let spec = self.with_settings(spec);
        let allowed = self.user.models.get(&spec.backend).map_or(&[][..], Vec::as_slice);
        if let Some(model) = &spec.model {
            let model = entry.own_spelling(model, allowed)?;
            let reviewer = entry.reviewer(Some(model), spec.effort.as_deref())?;
            return Ok(vec![Reviewer { is_pinned: true, ..reviewer }]);
        }

        let mut models = entry.backend.unnamed_models(entry.offered_names());
        models.extend(allowed.iter().cloned().map(Some));
        if models.is_empty() {
            models.push(None);
        }
        let mut candidates: Vec<Reviewer> = Vec::new();
        let mut first_refusal = None;
        for model in models {
            match entry.reviewer(model, spec.effort.as_deref()) {
                Ok(reviewer) if candidates.iter().any(|it| it.model == reviewer.model) => {}
                Ok(reviewer) => candidates.push(reviewer),
                Err(refusal) => first_refusal = first_refusal.or(Some(refusal)),
            }
        }
        match first_refusal {
            Some(refusal) if candidates.is_empty() => Err(refusal),
            _ => Ok(candidates),
        }
    }

    fn add(&mut self, backend: impl Backend + 'a) {
        let profile = backend.profile();
        self.entries.push(Entry { backend: Box::new(backend), profile, offered: OnceCell::new() });
    }

    fn get(&self, name: &str) -> Result<&Entry<'a>> {
        self.entries.iter().find(|entry| entry.profile.name == name).ok_or_else(|| {
            let names = self.entries.iter().map(|entry| entry.profile.name.as_str());
            let names: Vec<_> = names.chain([NO_MODEL]).collect();
            Error::usage(format!("Unknown backend `{name}`. Valid backends: {}", names.join(", ")))
                .hint(format!(
                    "To add a program of your own, give mergeseal's config.toml a [commands.{name}]"
                ))
        })
    }
}

impl Entry<'_> {
    fn offered(&self) -> &Result<Vec<Offered>, Failure> {
        self.offered.get_or_init(|| self.backend.offered())
    }

    fn offered_names(&self) -> Vec<String> {
        self.offered().iter().flatten().map(|model| model.name.clone()).collect()
    }

    /// Returns the backend's own spelling of `model`. `allowed` are the user's additions.
    fn own_spelling(&self, model: &str, allowed: &[String]) -> Result<String> {
        let among = |all: &[String]| all.iter().find(|it| it.eq_ignore_ascii_case(model)).cloned();
        if let Some(spelling) = among(allowed).or_else(|| among(&self.offered_names())) {
            return Ok(spelling);
        }
        // The name may come from a repository, and goes on a command line.
        let is_word = !model.starts_with('-')
            && model.chars().all(|c| c.is_ascii_alphanumeric() || "._-[]/@".contains(c));
        // A program that cannot list its models fails the call too, which names the real cause.
        if is_word && (self.offered().is_err() || self.backend.takes_unlisted(model)) {
            return Ok(model.into());
        }
        let name = &self.profile.name;
        let valid = [self.offered_names(), allowed.to_vec()].concat().join(", ");
        let why = match self.offered() {
            Err(_) => format!("`{model}` is not the name of a model"),
            Ok(_) if valid.is_empty() => {
                return Err(Error::usage(format!("The backend {name} does not accept a model")));
            }
            Ok(_) => format!("Unknown model `{model}` for {name}. Valid models: {valid}"),
        };
        Err(Error::usage(why).hint(format!(
            "Name only `{name}` to have a model picked. To allow one that it does not list, add it under [models] in mergeseal's config.toml"
        )))
    }

    fn reviewer(&self, model: Option<String>, asked_effort: Option<&str>) -> Result<Reviewer<'_>> {
        let effort = self.effort(model.as_deref(), asked_effort)?;
        // A user's own choice may be a cloud's id with a colon in it, which a spec cannot hold.
        let in_spec = model.clone().filter(|model| !model.contains(':'));
        Ok(Reviewer {
            backend: &*self.backend,
            spec: ReviewerSpec { backend: self.profile.name.clone(), model: in_spec, effort },
            model,
            is_pinned: false,
            effort_was_asked: asked_effort.is_some(),
        })
    }

    fn effort(&self, model: Option<&str>, asked: Option<&str>) -> Result<Option<String>> {
        let name = &self.profile.name;
        let listed = self.offered().iter().flatten().find(|it| Some(it.name.as_str()) == model);
        let valid: Vec<&str> = match listed {
            Some(listed) if !listed.efforts.is_empty() => {
                listed.efforts.iter().map(String::as_str).collect()
            }
            _ => self.profile.efforts.to_vec(),
        };
        let Some(asked) = asked else {
            // A model that picks for itself, or is too small to have efforts, rejects one.
            let has_none = model.is_some_and(|model| model == AUTO || model.contains("haiku"));
            let takes_default = !has_none && valid.contains(&DEFAULT_EFFORT);
            return Ok(takes_default.then(|| DEFAULT_EFFORT.into()));
        };
        if valid.contains(&asked) {
            return Ok(Some(asked.into()));
        }
        if !valid.is_empty() {
            let valid = valid.join(", ");
            let why = format!("Unknown effort `{asked}` for {name}. Valid efforts: {valid}");
            return Err(Error::usage(why));
        }
        let refusal = Error::usage(format!("The backend {name} does not accept an effort"));
        if name == "cursor" {
            return Err(refusal.hint("Cursor has it in the model's name: cursor-agent models"));
        }
        Err(refusal)
    }
}

/// As in a review, a model that the vendor has retired gives way to the next.
fn probe_in_turn(candidates: &[Reviewer]) -> Result<(), Failure> {
    let mut outcome = Ok(());
    for candidate in candidates {
        outcome = candidate.probe();
        if !outcome.as_ref().is_err_and(|failure| failure.cause == Cause::UnknownModel) {
            break;
        }
    }
    outcome
}

/// Picks the version out of a line such as `codex-cli 0.177.3` or `2.1.358 (Claude Code)`.
fn number_in(said: &str) -> Option<String> {
    let number =
        said.split_whitespace().find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    Some(text::line(number.or(said.lines().next())?.trim_end_matches('.')))
}
