//! Which reviewers would be asked, who would see the code, and whether they are ready.

use crate::backend::{self, NO_MODEL, Registry};
use crate::install::Check;
use crate::model::Result;
use crate::policy::UserConfig;
use crate::project::Project;

const NAME: &str = "reviewer";
const NONE_INSTALLED: &str = "none is installed, so no change can pass";
const GET_ONE: &str = "Install and log in to one of cursor-agent, codex, claude and copilot";

/// Returns the specs of the reviewers in the order in which they are tried. It starts no program.
pub fn in_order(project: Option<&Project>) -> Result<Vec<String>> {
    let user = UserConfig::load()?;
    let policy = project.and_then(|project| project.policy().ok());
    let lists = policy.map(|policy| &policy.reviewers).into_iter().chain([&user.reviewers]);
    Ok(match lists.into_iter().find(|list| !list.is_empty()) {
        Some(listed) => listed.iter().map(ToString::to_string).collect(),
        None => Registry::new(&user)?.installed(),
    })
}

/// Says who will see the code.
pub fn disclosure(project: Option<&Project>) -> Check {
    let specs = match in_order(project) {
        Ok(specs) => specs,
        Err(error) => return Check::of_error(NAME, error),
    };
    let vendor = |spec: &String| {
        format!("{} ({spec})", backend::vendor(spec.split(':').next().unwrap_or(spec)))
    };
    let choose = "Choose with `reviewers` in .mergeseal.toml";
    let detail = match specs.iter().map(vendor).collect::<Vec<_>>().as_slice() {
        [] => {
            let detail =
                format!("{NONE_INSTALLED}. The vendor of the one that you add will see the code");
            return Check::note(NAME, detail).cure(GET_ONE);
        }
        [only] => format!("a review sends the code to {only}. {choose}"),
        [first, rest @ ..] => format!(
            "a review sends the code to {first}; as a stand-in or a further opinion, to {}. {choose}",
            rest.join(", ")
        ),
    };
    Check::note(NAME, detail)
}

/// Checks each reviewer's presence and login. One that is ready makes the others' faults notes.
pub fn checks(specs: &[String]) -> Vec<Check> {
    if specs.is_empty() {
        return vec![Check::fail(NAME, NONE_INSTALLED, GET_ONE)];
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
    match backend::check(spec, true) {
        Ok(backend::Check { error: Some(error), cure, .. }) => {
            Check::fail(NAME, format!("{spec}: {error}"), cure.unwrap_or(GET_ONE.into()))
        }
        Ok(ready) => {
            let version = ready.version.map(|version| format!(" {version}")).unwrap_or_default();
            Check::ok(NAME, format!("{spec}{version} is installed and logged in"))
        }
        Err(error) => Check::of_error(NAME, error),
    }
}
