//! Which reviewers would be asked, who would see the code, and whether they are ready.

use crate::backend::{self, NO_MODEL, Readiness, Registry};
use crate::install::Check;
use crate::model::Result;
use crate::policy::UserConfig;
use crate::project::Project;
use crate::review::{Choice, Request};

const NAME: &str = "reviewer";
const GET_ONE: &str = "Install and log in to one of these: Claude Code (npm install -g @anthropic-ai/claude-code), \
    Codex (npm install -g @openai/codex), Copilot CLI (npm install -g @github/copilot), cursor-agent (https://cursor.com/cli)";

/// Returns the specs of the reviewers in the order in which they are tried. It starts no program.
pub fn in_order(project: Option<&Project>) -> Result<Vec<String>> {
    let user = UserConfig::load()?;
    let policy = project.and_then(|project| project.policy().ok()).cloned().unwrap_or_default();
    let choice = Choice::of(&policy, &user, &Request::default(), None)?;
    let mut specs = Vec::new();
    for spec in choice.reviewers.iter().chain(&choice.others).map(ToString::to_string) {
        if !specs.contains(&spec) {
            specs.push(spec);
        }
    }
    Ok(specs)
}

/// Says who will see the code.
pub fn disclosure(project: Option<&Project>) -> Check {
    let specs = match in_order(project) {
        Ok(specs) => specs,
        Err(error) => return Check::of_error(NAME, error),
    };
    if has_none(&specs) {
        return none_installed(&specs).tolerated();
    }
    let vendor = |spec: &String| {
        format!("{} ({spec})", backend::vendor(spec.split(':').next().unwrap_or(spec)))
    };
    let mut vendors = specs.iter().map(vendor);
    let first = vendors.next().unwrap_or_default();
    let rest = vendors.collect::<Vec<_>>().join(", ");
    let rest = if rest.is_empty() {
        rest
    } else {
        format!("; as a stand-in or a further opinion, to {rest}")
    };
    Check::note(
        NAME,
        format!(
            "a review sends the code to {first}{rest}. Choose with `reviewers` in .mergeseal.toml"
        ),
    )
}

/// Returns whether a model is wanted, and the program of none of `specs` is here.
fn has_none(specs: &[String]) -> bool {
    let Ok(user) = UserConfig::load() else { return false };
    let Ok(registry) = Registry::new(&user) else { return false };
    let installed = registry.installed();
    let can_review = |spec: &String| {
        let backend = spec.split(':').next().unwrap_or(spec);
        backend == NO_MODEL || installed.iter().any(|name| name == backend)
    };
    !specs.iter().any(can_review)
}

/// Says that no reviewer is here, and how to get one of `specs`.
fn none_installed(specs: &[String]) -> Check {
    let is_bare =
        |user: UserConfig| Registry::new(&user).is_ok_and(|all| all.installed().is_empty());
    if UserConfig::load().is_ok_and(is_bare) && specs == ["cursor"] {
        return Check::fail(NAME, "no reviewer is installed, so no review can run", GET_ONE);
    }
    // Someone has listed the reviewers, so no other will do.
    let first = check(&specs[0]);
    let detail = format!("no reviewer is installed of those listed. {}", first.detail);
    Check { detail, ..first }
}

/// Checks each reviewer's presence and login. One that is ready makes the others' faults notes.
pub fn checks(specs: &[String]) -> Vec<Check> {
    if has_none(specs) {
        return vec![none_installed(specs)];
    }
    let checks: Vec<_> = std::thread::scope(|scope| {
        let probes: Vec<_> = specs.iter().map(|spec| scope.spawn(|| check(spec))).collect();
        probes.into_iter().flat_map(std::thread::ScopedJoinHandle::join).collect()
    });
    if checks.iter().all(Check::failed) {
        checks
    } else {
        checks.into_iter().map(Check::optional).collect()
    }
}

fn check(spec: &str) -> Check {
    if spec == NO_MODEL {
        return Check::ok(NAME, "none is wanted, so only a person opens the gate");
    }
    match Readiness::of(spec, true) {
        Ok(Readiness { error: Some(error), cure, .. }) => {
            Check::fail(NAME, format!("{spec}: {error}"), cure.unwrap_or(GET_ONE.into()))
        }
        Ok(ready) => {
            let version = ready.version.map(|version| format!(" {version}")).unwrap_or_default();
            Check::ok(NAME, format!("{spec}{version} is installed and logged in"))
        }
        Err(error) => Check::of_error(NAME, error),
    }
}
