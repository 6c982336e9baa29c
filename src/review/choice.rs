//! Who is to review, and who said so.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Request, Spec};
use crate::backend::{NO_MODEL, Registry, setting_variable};
use crate::env;
use crate::model::{Error, Result, ReviewerSpec};
use crate::policy::{Policy, UserConfig};

const REVIEWER_VARIABLE: &str = "MERGESEAL_REVIEWER";

/// Where a choice of reviewers can come from, the strongest first.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Flag,
    /// The backend's own subcommand.
    Command,
    Env,
    /// `MERGESEAL_<BACKEND>_MODEL`, laid over a weaker choice of backend.
    ModelEnv,
    Spec,
    UserConfig,
    Policy,
    Installed,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Choice {
    /// In order of preference, and never empty. The rest stand in when one cannot run.
    pub reviewers: Vec<ReviewerSpec>,
    pub origin: Origin,
    /// Those of weaker origin, who fill a panel that needs more models.
    pub others: Vec<ReviewerSpec>,
}

impl Choice {
    /// Chooses without starting any program.
    pub fn of(
        policy: &Policy,
        user: &UserConfig,
        request: &Request,
        spec: Option<&Spec>,
    ) -> Result<Self> {
        let bare =
            |backend: &str| ReviewerSpec { backend: backend.into(), model: None, effort: None };
        let fits =
            |spec: &ReviewerSpec| request.backend.as_ref().is_none_or(|only| *only == spec.backend);
        if let Some(named) = &request.reviewer {
            if named.backend == NO_MODEL && *named != bare(NO_MODEL) {
                return Err(Error::usage("The backend none does not accept a model or an effort"));
            }
            if let Some(only) = request.backend.as_ref().filter(|_| !fits(named)) {
                return Err(Error::usage(format!("`{named}` is not a {only} reviewer"))
                    .hint(format!("mergeseal review --reviewer {named}")));
            }
            return Ok(Self {
                reviewers: vec![named.clone()],
                origin: Origin::Flag,
                others: Vec::new(),
            });
        }
        // A standing preference that the policy does not count would never open the gate.
        let counts = |own: &&ReviewerSpec| {
            let listed = &policy.reviewers;
            listed.is_empty() || own.backend == NO_MODEL || listed.iter().any(|it| it.covers(own))
        };
        let installed = Registry::new(user)?.installed().iter().map(|name| bare(name)).collect();
        let mut sources = vec![
            (Origin::Env, from_variable()?),
            (
                Origin::Spec,
                spec.map(Spec::default_review).transpose()?.flatten().into_iter().collect(),
            ),
            (Origin::UserConfig, user.reviewers.iter().filter(counts).cloned().collect()),
            (Origin::Policy, policy.reviewers.clone()),
            (Origin::Installed, if policy.reviewers.is_empty() { installed } else { Vec::new() }),
        ];
        for (_, reviewers) in &mut sources {
            reviewers.retain(fits);
        }
        let mut sources = sources.into_iter().filter(|(_, reviewers)| !reviewers.is_empty());
        let usual = bare(request.backend.as_deref().unwrap_or("cursor"));
        let (mut origin, mut reviewers) =
            sources.next().unwrap_or((Origin::Installed, vec![usual]));
        let model = env::var(&setting_variable(&reviewers[0].backend, "MODEL"));
        if let Some(model) = model.filter(|_| origin > Origin::ModelEnv) {
            (origin, reviewers[0].model) = (Origin::ModelEnv, Some(model.trim().into()));
        }
        let origin = if request.backend.is_some() { Origin::Command } else { origin };
        Ok(Self {
            reviewers,
            origin,
            others: sources.flat_map(|(_, reviewers)| reviewers).collect(),
        })
    }

    /// Words where the choice comes from.
    pub fn source(&self) -> String {
        match self.origin {
            Origin::Flag => "the --reviewer flag".into(),
            Origin::Command => "the command".into(),
            Origin::Env => REVIEWER_VARIABLE.into(),
            Origin::ModelEnv => setting_variable(&self.reviewers[0].backend, "MODEL"),
            Origin::Spec => "the spec's default_review".into(),
            Origin::UserConfig => "the user config".into(),
            Origin::Policy => "the policy".into(),
            Origin::Installed => "what is installed".into(),
        }
    }

    /// Returns whether these reviewers were asked for by name, and so run even if others passed.
    pub fn is_named(&self) -> bool {
        self.origin <= Origin::Spec
    }

    /// Returns whether one review is wanted, however many the gate needs.
    pub fn is_single(&self) -> bool {
        self.origin <= Origin::Command
    }

    pub fn is_nobody(&self) -> bool {
        self.reviewers.first().is_none_or(|first| first.backend == NO_MODEL)
    }
}

fn from_variable() -> Result<Vec<ReviewerSpec>> {
    let list = env::var(REVIEWER_VARIABLE).unwrap_or_default();
    let invalid = |error| Error::usage(format!("{REVIEWER_VARIABLE}: {error}"));
    let specs = list.split(',').filter(|spec| !spec.trim().is_empty());
    specs.map(|spec| spec.parse().map_err(invalid)).collect()
}
