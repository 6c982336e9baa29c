//! A person's decisions. The caller has made sure that it is a person. No model is called.

use crate::evidence::{self, Evidence, Inquiry};
use crate::git::{Change, Target};
use crate::model::{
    Error, Fact, Finding, Oid, Overrule, Record, Result, Ruling, SCHEMA_VERSION, Time,
};
use crate::project::Project;
use crate::review::{self, Job};
use crate::store::Key;
use crate::store::log::Logged;
use crate::workflow;

/// Lets `commit` land on `target`, and starts the count of rounds of its work again.
pub fn landing(project: &Project, commit: &Oid, target: &Target, reason: &str) -> Result<Overrule> {
    let overrule = overrule(project, commit, target, reason);
    // The commit need not be in this clone, and a person must be able to decide all the same.
    let change = project.repo.change(commit, target);
    let evidence = change.and_then(|change| Evidence::load(project, &Inquiry::about(&change)));
    let answers = evidence.map(|evidence| evidence.assessment.all_blocks()).unwrap_or_default();
    record(project, &Record::new(Fact::Overrule(overrule.clone()), answers), &overrule, target)?;
    move_workflow_on(project);
    Ok(overrule)
}

/// Lets `target` be deleted, as it is now.
pub fn deletion(project: &Project, target: &Target, reason: &str) -> Result<Overrule> {
    let Some(tip) = &target.tip else {
        return Err(Error::usage(format!("There is no {target} to delete")));
    };
    let overrule = Overrule { delete: true, ..overrule(project, tip, target, reason) };
    record(project, &Record::new(Fact::Overrule(overrule.clone()), Vec::new()), &overrule, target)?;
    Ok(overrule)
}

/// Sets the open finding `id` aside for good, and returns those that still block.
pub fn finding(project: &Project, change: &Change, id: &str, reason: &str) -> Result<Vec<Finding>> {
    let lock = review::lock(project, &change.commit)?;
    let mut evidence = Evidence::load(project, &Inquiry::about(change))?;
    let (open, block) = evidence.assessment.open_finding(id)?;
    let by = project.repo.user();
    let logged = Logged::Overrule {
        subject: format!("{} ({}) of {}", open.id, open.title, block.receipt.commit.short()),
        by: by.clone(),
        reason: reason.into(),
    };
    let ruling = Ruling::Overruled { by, reason: reason.into() };
    let fact = Fact::FindingOverruled {
        subject: Box::new(block.subject().clone()),
        finding: Finding { blocking: false, ruling: Some(ruling), ..open },
    };
    evidence.append(fact, evidence.assessment.all_blocks())?;
    project.store.log(logged);
    drop(lock);
    move_workflow_on(project);
    Ok(evidence.assessment.open_findings())
}

/// Starts the count of rounds of the job's work again, with its findings still open.
pub fn restart(project: &Project, job: &Job) -> Result<()> {
    let mut evidence = review::load(project, job, &job.change, 1)?;
    let fact = Fact::Restart { commit: job.change.commit.clone(), by: project.repo.user() };
    evidence.append(fact, evidence.assessment.all_blocks())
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
    }
}

fn record(project: &Project, record: &Record, overrule: &Overrule, target: &Target) -> Result<()> {
    project.store.append(&Key::load_or_create()?, record)?;
    project.store.log(Logged::Overrule {
        subject: subject(overrule, target),
        by: overrule.by.clone(),
        reason: overrule.reason.clone(),
    });
    Ok(())
}

/// The decision is sealed already, and holds even if the workflow's files are broken.
fn move_workflow_on(project: &Project) {
    let _ = workflow::review_ended(project);
}
