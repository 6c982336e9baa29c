//! Whether what this user publishes will count, and whether anything checks it.

use crate::install::{Check, ci};
use crate::policy::POLICY_FILE;
use crate::project::Project;
use crate::team::{self, SigningKey};

const ENROLL: &str = "mergeseal enroll";

/// Returns none where nothing shows that reviews are shared.
pub fn checks(project: &Project) -> Vec<Check> {
    let repo = &project.repo;
    let default = repo.default_target();
    let job = default.tip.as_ref().and_then(|tip| team::ci_job(repo, tip));
    let has_signers = !project.signers().is_empty();
    if !has_signers && job.is_none() {
        return Vec::new();
    }
    let workflow = match job {
        Some(path) => {
            let text = default.tip.as_ref().and_then(|tip| repo.text_at(tip, &path));
            match ci::unguarded(project, &text.unwrap_or_default()) {
                None => Check::ok("workflow", format!("{path} is on {default}")),
                Some(glob) => Check::note(
                    "workflow",
                    format!("{path} does not run for {glob}, which is protected"),
                )
                .cure("Run `mergeseal install --ci` again, and land what it writes"),
            }
        }
        None => Check::note(
            "workflow",
            format!(
                "no job on {default} runs `mergeseal verify`, so nothing checks the merge button"
            ),
        )
        .cure("mergeseal install --ci github, gitlab or gitea; then land what it writes"),
    };
    if !has_signers {
        let why = format!(
            "{POLICY_FILE} on {default} lists none, so the check counts no laptop's review"
        );
        return vec![Check::note("signers", why).cure(ENROLL), workflow];
    }
    vec![signing_key(project), workflow]
}

fn signing_key(project: &Project) -> Check {
    let name = "signing key";
    let signs = SigningKey::of(&project.repo).and_then(|key| key.sign("A trial").and(key.public()));
    match signs.map(|key| project.signers().iter().find(|signer| **signer == key)) {
        Ok(Some(signer)) => {
            Check::ok(name, format!("it signs, and is listed as {}", signer.name()))
        }
        Ok(None) => {
            let why = format!(
                "it is not among the signers in {POLICY_FILE}, so what you publish does not count"
            );
            Check::fail(
                name,
                why,
                format!("Have a person land the line that this prints: {ENROLL}"),
            )
        }
        Err(error) => Check::of_error(name, error),
    }
}
