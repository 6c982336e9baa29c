//! The models that the user confirmed for a workflow's reviews, and where a review departs from them.

use std::collections::BTreeSet;

use serde_json::json;

use super::Flow;
use super::snapshot::Snapshot;
use crate::backend::Registry;
use crate::gate::{self, demands::Demands};
use crate::git::Change;
use crate::model::{Result, ReviewerSpec, text};
use crate::policy::UserConfig;
use crate::project::Project;
use crate::review::{self, Quorum};
use crate::store::config::Config;

/// Returns the reviewers to call first.
pub fn preferred_reviewers(project: &Project) -> Vec<ReviewerSpec> {
    let config = Config::read_active(project.repo.root()).ok().flatten().unwrap_or_default();
    let user = UserConfig::load().unwrap_or_default();
    let Ok(registry) = Registry::new(&user) else { return Vec::new() };
    config.models().into_iter().filter_map(|name| spec(&registry, name).ok()).collect()
}

/// Says so if the change has outgrown its declared tier. It asks no program, and so names no model.
pub(super) fn outgrown(project: &Project, demands: &Demands) -> Option<String> {
    let sizing = demands.sizing.as_ref()?;
    let declared = sizing.outgrown?;
    let confirmed = project.policy().ok()?.tiers.models(declared);
    let cost = if demands.models > confirmed {
        format!("{} must pass it, and not {confirmed}", text::count(demands.models, "model"))
    } else {
        "That takes no more models".into()
    };
    Some(format!(
        "The change has outgrown its declared tier, so {declared} gives way to {sizing}. {cost}."
    ))
}

/// The same, with the names of the models that this adds. Asking for those can take seconds.
pub(super) fn outgrown_with_names(project: &Project, change: &Change) -> Option<String> {
    let demands = Demands::gather(project, change).ok()?;
    let warning = outgrown(project, &demands)?;
    let confirmed = project.policy().ok()?.tiers.models(demands.sizing?.outgrown?);
    if demands.models <= confirmed {
        return Some(warning);
    }
    let quorum = Quorum { models: demands.models, preferred: preferred_reviewers(project) };
    let panel = review::first_wave(project, change, &quorum).unwrap_or_default();
    let added: Vec<_> = panel.iter().skip(confirmed).map(ToString::to_string).collect();
    let names = if added.is_empty() {
        "No other can run here".into()
    } else {
        format!("That adds {}", added.join(", "))
    };
    Some(format!("{warning} {names}. Tell the user."))
}

/// Returns a warning for each model in the active workflow's config that its backend does not
/// offer, as happens to those that the MAP engine left there. Asking can take seconds.
pub fn lost_models(project: &Project) -> Vec<String> {
    let config = Config::read_active(project.repo.root()).ok().flatten().unwrap_or_default();
    let user = UserConfig::load().unwrap_or_default();
    let Ok(registry) = Registry::new(&user) else { return Vec::new() };
    let lost = |name: &str| {
        let error =
            spec(&registry, name).and_then(|spec| registry.resolve(&spec).map(drop)).err()?;
        Some(text::line(&format!(
            "`{name}` in .review/config.json is not offered, so another model reviews in its place. Tell the user. {}",
            text::clip(&error.message, 300)
        )))
    };
    config.models().into_iter().filter_map(lost).collect()
}

/// Says what the user has not confirmed about the review of `change` that is about to be paid for.
pub fn before_paying(project: &Project, change: &Change, say: &dyn Fn(&str)) -> Result<()> {
    let is_in_a_workflow = Config::path(project.repo.root()).exists();
    let standing =
        || gate::status_of(project, change.commit.clone(), &change.target, None).standing;
    if !is_in_a_workflow || !standing().awaits_review() {
        return Ok(());
    }
    if let Some(warning) = outgrown_with_names(project, change) {
        say(&format!("Warning: {warning}"));
    }
    // Nobody may be listening to this worker, so they are kept for `status` and the review's report.
    let lost = lost_models(project);
    match Flow::open(project)? {
        Some(mut flow) if flow.progress.lost_models != lost => {
            flow.note(json!({"lost_models": lost}))
        }
        _ => Ok(()),
    }
}

/// Returns what [`lost_models`] gave at the last review.
pub fn lost_at_last_review(project: &Project) -> Vec<String> {
    Snapshot::read(project).ok().flatten().map(|it| it.progress.lost_models).unwrap_or_default()
}

/// Returns how many distinct models can review here, and a warning for each of `confirmed` that
/// will not. A name that is no reviewer's is an error.
pub(super) fn available(project: &Project, confirmed: &[String]) -> Result<(usize, Vec<String>)> {
    let user = UserConfig::load()?;
    let (registry, listed) = (Registry::new(&user)?, &project.policy()?.reviewers);
    let (mut ready, mut warnings) = (BTreeSet::new(), Vec::new());
    for name in confirmed {
        let reviewer = registry.resolve(&spec(&registry, name)?)?;
        let spec = &reviewer.spec;
        if reviewer.find_program().is_err() {
            warnings.push(format!("{spec} will not review: {} is not installed.", spec.backend));
        } else if listed.is_empty() {
            ready.insert(reviewer.identity());
        }
    }
    if !listed.is_empty() && !confirmed.is_empty() {
        warnings.push("--models has no effect, since the policy lists the reviewers.".into());
    }
    Ok((review::available_models(project)?.max(ready.len()), warnings))
}

/// A bare name that is no backend's is a Cursor model, as in the MAP engine.
fn spec(registry: &Registry, name: &str) -> Result<ReviewerSpec> {
    if name.contains(':') || registry.has(name) {
        name.parse()
    } else {
        format!("cursor:{name}").parse()
    }
}
