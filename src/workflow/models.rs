//! The models that the user confirmed for a workflow's reviews.

use std::collections::BTreeSet;

use crate::backend::Registry;
use crate::model::{Result, ReviewerSpec};
use crate::policy::UserConfig;
use crate::project::Project;
use crate::review;
use crate::store::config::Config;

/// Returns the reviewers to call first.
pub fn preferred_reviewers(project: &Project) -> Vec<ReviewerSpec> {
    let config = Config::read_active(project.repo.root()).ok().flatten().unwrap_or_default();
    let user = UserConfig::load().unwrap_or_default();
    let Ok(registry) = Registry::new(&user) else { return Vec::new() };
    config.models().into_iter().filter_map(|name| spec(&registry, name).ok()).collect()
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
