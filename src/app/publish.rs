//! Publishes a verdict, and has the forge's check take notice.

use std::time::{Duration, Instant};

use crate::briefing::Work;
use crate::evidence::{Evidence, Inquiry};
use crate::forge::{CheckState, Site};
use crate::gate::{self, Facts};
use crate::git::Target;
use crate::landing::Update;
use crate::model::{Error, Oid, Result, Standing, text};
use crate::policy::{POLICY_FILE, Publish};
use crate::project::Project;
use crate::team::{self, Published};

/// How long to wait for a run that may have looked just before we published.
const RUN_TIME: Duration = Duration::from_secs(90);
const POLL: Duration = Duration::from_secs(2);
const FORGE_TIME: Duration = Duration::from_secs(20);

/// Returns `None` if this machine has nothing to say about `commit`.
pub fn publish(
    project: &Project,
    commit: &Oid,
    target: &Target,
    say: &dyn Fn(&str),
) -> Result<Option<Published>> {
    let repo = &project.repo;
    let remote = repo
        .main_remote()
        .ok_or_else(|| Error::usage("This repository has no remote to publish to"))?;
    let is_elsewhere = repo.address(target.remote.as_deref()) != repo.address(Some(remote));
    if is_elsewhere && rests_on_an_overrule(project, commit, target) {
        let why = format!(
            "{} can land on {target} because of an overrule, which is for that remote alone, and this clone publishes to {remote}",
            commit.short()
        );
        return Err(Error::usage(why)
            .hint("Ask a person to overrule and publish it in a clone of that remote"));
    }
    let Some(mut published) = team::publish(project, remote, commit, target)? else {
        return Ok(None);
    };
    if published.trusted {
        published.check = update_check(project, commit, target, say).unwrap_or_else(|error| {
            // With no job, there is nothing to have failed at.
            team::ci_job(repo, &repo.default_target().tip?)?;
            let cause = text::clip(&error.message, 200);
            Some(format!("The check could not be run again ({cause}). If it has run already, start it again on the forge."))
        });
    }
    Ok(Some(published))
}

fn rests_on_an_overrule(project: &Project, commit: &Oid, target: &Target) -> bool {
    let Ok(change) = project.repo.change(commit, target) else { return false };
    let inquiry = Inquiry { is_to_land: true, ..Inquiry::about(&change) };
    Evidence::load(project, &inquiry).is_ok_and(|it| it.assessment.rests_on_an_overrule())
}

/// Returns what to tell of `published`: that it was, and then anything else.
pub fn words(published: &Published) -> (String, Option<String>) {
    let Published { commit, reference, remote, fingerprint, .. } = published;
    let records = text::count(published.records, "record");
    let untrusted = (!published.trusted).then(|| {
        format!(
            "Warning: your key ({fingerprint}) is not among the signers in {POLICY_FILE} on the default branch, so nobody counts this yet. For the line to add there, run: mergeseal enroll"
        )
    });
    let done = format!("Published {records} for {} to {reference} on {remote}", commit.short());
    (done, untrusted.or_else(|| published.check.clone()))
}

/// Publishes if the policy says `publish = "auto"`, and returns what to tell of that. A failure
/// loses nothing, as the records stay on file.
pub fn if_automatic(
    project: &Project,
    commit: &Oid,
    target: &Target,
    say: &dyn Fn(&str),
) -> Vec<String> {
    let is_automatic = project.policy().is_ok_and(|policy| policy.publish == Publish::Auto);
    let is_shared = target.remote.as_deref() == project.repo.main_remote();
    // Nothing of the work tree leaves the machine before it has been committed.
    if !is_automatic
        || !is_shared
        || project.signers().is_empty()
        || project.repo.is_snapshot(commit)
    {
        return Vec::new();
    }
    match publish(project, commit, target, say) {
        Ok(None) => Vec::new(),
        Ok(Some(published)) => {
            let (done, more) = words(&published);
            [done + "."].into_iter().chain(more).collect()
        }
        Err(error) => {
            let failed = format!(
                "Warning: this is on file here, but could not be published: {}. To try again: mergeseal publish {}",
                error.message.trim_end_matches('.'),
                commit.short()
            );
            [failed]
                .into_iter()
                .chain(error.hints.first().map(|it| format!("Hint: {it}")))
                .collect()
        }
    }
}

/// Like [`if_automatic`]. If a person's decision then opens the gate here alone, it says so.
pub fn after_decision(project: &Project, work: &Work, say: &dyn Fn(&str)) -> Vec<String> {
    let mut lines = if_automatic(project, &work.commit, &work.target, say);
    let left = gate::unpublished(project, &facts(project, &work.commit, &work.target));
    lines.extend(left.map(|reason| format!("Next: {}", reason.next)));
    lines
}

/// Has the check run again if its answer is not the one that it would give now.
fn update_check(
    project: &Project,
    commit: &Oid,
    target: &Target,
    say: &dyn Fn(&str),
) -> Result<Option<String>> {
    let mut site = Site::main(&project.repo);
    site.timeout = Some(FORGE_TIME);
    let forge = site.forge()?;
    let Some(mut check) = forge.check(commit)? else { return Ok(None) };
    if check.state == CheckState::Running {
        say("Waiting for the check that is running, which may have looked too early");
    }
    let start = Instant::now();
    while check.state == CheckState::Running && start.elapsed() < RUN_TIME {
        std::thread::sleep(POLL);
        check = forge.check(commit)?.unwrap_or(check);
    }
    let standing = facts(project, commit, target).standing;
    let is_stale = match check.state {
        CheckState::Waiting => false,
        CheckState::Running => return Err(Error::failed("it is still running")),
        CheckState::Green => standing.is_blocked(),
        // Another signer may have published the passes that are short here.
        CheckState::Red => !standing.is_blocked() && standing != Standing::Unreviewed,
    };
    if is_stale {
        forge.run_again(&check)?;
    }
    Ok(is_stale.then(|| "The check is being run again.".into()))
}

fn facts(project: &Project, commit: &Oid, target: &Target) -> Facts {
    Facts::on_file(project, target, &Update::Merge { commit: commit.clone(), pull_request: None })
}
