//! A review in the CI job itself, for what nobody has published a verdict on.

use crate::gate::demands::Demands;
use crate::git::Target;
use crate::model::{Error, Oid, Record, Result};
use crate::policy::POLICY_FILE;
use crate::project::Project;
use crate::review::{self, Job, Outcome, Quorum, Watch};
use crate::team::{self, CI_KEY_VARIABLE, SigningKey};
use crate::{env, process};

/// Has the commit reviewed in this process, and returns the records. A worker would run the
/// policy's checks first, and so the change's own code, in a job that holds the reviewer's key.
pub fn here(
    project: &Project,
    remote: &str,
    commit: &Oid,
    target: &Target,
    say: &dyn Fn(&str),
) -> Result<Vec<Record>> {
    // A review, unlike the gate above, reads the work tree's policy if the default branch has none.
    if Project::open(project.repo.root())?.settings().policy != project.settings().policy {
        return Err(Error::usage("A change cannot be reviewed in CI under its own policy")
            .hint(format!("Have a person land {POLICY_FILE} on the default branch first")));
    }
    let keeps_verdict = env::var(CI_KEY_VARIABLE).is_some();
    if keeps_verdict {
        check_signer(project)?;
        team::check_may_publish(project, remote, commit)?;
    } else {
        say(&format!(
            "Warning: {CI_KEY_VARIABLE} is not set, so this verdict is not kept, and another run asks the model again. See: mergeseal enroll --ci"
        ));
    }
    let request = review::Request {
        commit: Some(commit.to_string()),
        target: Some(target.to_string()),
        ..review::Request::default()
    };
    let job = Job::new(project, &request)?;
    team::sync(project, commit, target)?;
    let models = Demands::of_policy(project, &job.change)?.models;
    process::interrupt::catch()?;
    let report = review::perform(
        project,
        &job,
        &Quorum { models, ..Quorum::default() },
        Watch { say, dir: None },
    )?;
    // Even a review that ended short may have had some verdicts, which were paid for.
    if keeps_verdict && let Err(error) = team::publish(project, remote, commit, target) {
        // A block of an earlier run would have been lost in the same way, so this pass proves nothing.
        if report.outcome == Outcome::Passed {
            return Err(Error::failed(format!(
                "The review passed, but counts only once it is published: {error}"
            ))
            .hint("Let the job push to refs/mergeseal/*, and run it again"));
        }
        say(&format!(
            "Warning: the verdict could not be published, so another run asks the model again: {error}"
        ));
    }
    let has_blocked = report.receipts.iter().any(|receipt| !receipt.passed());
    if report.outcome != Outcome::Passed && !has_blocked {
        let error = Error::new(report.outcome.exit(), report.reasons.join(" "));
        return Err(report.next.into_iter().fold(error, Error::hint));
    }
    // An overrule counts in CI only once it has been signed.
    let mut records = review::load(project, &job, &job.change, models)?.records.all;
    records.retain(|record| record.signer.is_none() && record.review().is_some());
    Ok(records)
}

/// No model is paid for a verdict that the next run would not count.
fn check_signer(project: &Project) -> Result<()> {
    let key = SigningKey::of(&project.repo)?.public()?;
    if project.signers().contains(&key) {
        return Ok(());
    }
    let why = format!(
        "The key in {CI_KEY_VARIABLE} is not among the signers in {POLICY_FILE} on the default branch"
    );
    Err(Error::usage(why).hint(format!("Have a person land this among them: \"{key} CI\"")))
}
