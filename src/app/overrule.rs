//! A person's decisions. The caller has made sure that it is a person. No model is called.

use crate::briefing::Work;
use crate::evidence::{self, Evidence, Inquiry};
use crate::git::Target;
use crate::model::{
    Error, Fact, Finding, Oid, Overrule, Result, ReviewId, Ruling, SCHEMA_VERSION, Time, text,
};
use crate::project::Project;
use crate::review::{self, Job};
use crate::store::Key;
use crate::store::log::Logged;
use crate::workflow;

/// Lets `work` land as it is, and starts the count of its rounds again.
pub fn landing(project: &Project, work: &Work, reason: &str) -> Result<Overrule> {
    let overrule = overrule(project, &work.commit, &work.target, reason);
    // The commit need not be in this clone, and a person must be able to decide all the same.
    let answers = load(project, work).map(|it| it.assessment.all_blocks()).unwrap_or_default();
    record(project, &overrule, answers, &work.target, work.branch.as_deref())?;
    move_workflows_on(project);
    Ok(overrule)
}

/// Lets `target` be deleted, as it is now.
pub fn deletion(project: &Project, target: &Target, reason: &str) -> Result<Overrule> {
    let Some(tip) = &target.tip else {
        return Err(Error::usage(format!("There is no {target} to delete")));
    };
    let overrule = Overrule { delete: true, ..overrule(project, tip, target, reason) };
    record(project, &overrule, Vec::new(), target, None)?;
    Ok(overrule)
}

/// Sets the open findings `ids` aside for good, and returns those that still block. If one of them
/// is not open, none is set aside.
pub fn findings(
    project: &Project,
    work: &Work,
    ids: &[String],
    reason: &str,
) -> Result<Vec<Finding>> {
    let lock = review::lock(project, &work.commit)?;
    let mut evidence = load(project, work)?;
    let mut named = Vec::new();
    for id in ids {
        let (open, block) = evidence.assessment.open_finding(id).map_err(|error| {
            error.hint(
                "For the findings of another branch, name it: `mergeseal status --all` lists them",
            )
        })?;
        if !named.iter().any(|(known, _)| *known == open) {
            named.push((open, block.subject().clone()));
        }
    }
    let (by, answers) = (project.repo.user(), evidence.assessment.all_blocks());
    for (open, subject) in named {
        let logged = Logged::Overrule {
            subject: format!("{} ({}) of {}", open.id, open.title, subject.commit.short()),
            by: by.clone(),
            reason: reason.into(),
        };
        let ruling = Ruling::Overruled { by: by.clone(), reason: reason.into() };
        let finding = Finding { blocking: false, ruling: Some(ruling), ..open };
        let fact = Fact::FindingOverruled { subject: Box::new(subject), finding };
        evidence.append(fact, answers.clone())?;
        project.store.log_on(evidence.subject().branch.as_deref(), logged);
    }
    drop(lock);
    move_workflows_on(project);
    Ok(evidence.assessment.open_findings())
}

/// Starts the count of rounds of `work` again, with its findings still open. Says what came of it.
pub fn restart(project: &Project, work: &Work) -> Result<String> {
    grant_rounds(project, load(project, work)?)
}

/// Likewise for the work of `job`, which may be a plan or a completion review.
pub fn restart_job(project: &Project, job: &Job) -> Result<String> {
    let change = if job.topic().spec.is_some() { &job.change } else { &job.whole };
    grant_rounds(project, review::load(project, job, change, 1)?)
}

fn grant_rounds(project: &Project, mut evidence: Evidence) -> Result<String> {
    let (blocks, open) = (evidence.assessment.all_blocks(), evidence.assessment.open_findings());
    if open.is_empty() {
        return Ok("Nothing blocks this work, so it needs no more rounds.".into());
    }
    let rounds = text::count(project.policy()?.max_rounds.get() as usize, "more round");
    let (commit, by) = (evidence.subject().commit.clone(), project.repo.user());
    let fact =
        Fact::Restart { commit: commit.clone(), by: by.clone(), timestamp: Some(Time::now()) };
    evidence.append(fact, blocks)?;
    project.store.log_on(evidence.subject().branch.as_deref(), Logged::Restart { commit, by });
    let ids: Vec<_> = open.into_iter().map(|finding| finding.id).collect();
    Ok(format!("Granted {rounds}. Still open: {}.", ids.join(", ")))
}

fn load<'a>(project: &'a Project, work: &Work) -> Result<Evidence<'a>> {
    let change = work.change(project)?;
    Evidence::load(project, &Inquiry { branch: work.branch.clone(), ..Inquiry::about(&change) })
}

/// Words what `overrule` allows.
pub fn subject(overrule: &Overrule, target: &Target) -> String {
    if overrule.delete {
        format!("the deletion of {target}")
    } else {
        format!("{} onto {target}", overrule.commit.short())
    }
}

fn overrule(project: &Project, commit: &Oid, target: &Target, reason: &str) -> Overrule {
    let destination = evidence::destination(project, target);
    Overrule {
        schema_version: SCHEMA_VERSION,
        commit: commit.clone(),
        target: destination.branch,
        remote: Some(destination.remote),
        delete: false,
        reason: reason.into(),
        by: project.repo.user(),
        timestamp: Time::now(),
        change: None,
    }
}

fn record(
    project: &Project,
    overrule: &Overrule,
    answers: Vec<ReviewId>,
    target: &Target,
    branch: Option<&str>,
) -> Result<()> {
    let record =
        evidence::destination(project, target).record(Fact::Overrule(overrule.clone()), answers);
    project.store.append(&Key::load_or_create()?, &record)?;
    let Overrule { by, reason, .. } = overrule.clone();
    project
        .store
        .log_on(branch, Logged::Overrule { subject: subject(overrule, target), by, reason });
    Ok(())
}

/// The work may be in another worktree than the person is. The decision is sealed already, and holds
/// even if a workflow's files are broken.
fn move_workflows_on(project: &Project) {
    for worktree in project.repo.worktrees() {
        let _ = Project::open(&worktree.root).and_then(|it| workflow::review_ended(&it));
    }
}
