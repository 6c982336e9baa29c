//! Starting and ending a workflow, and what is kept of it afterwards.

use serde::Serialize;
use serde_json::json;

use super::flow::{Flow, lock, switch_off};
use super::progress::{Progress, branch};
use super::queue::{self, debate};
use super::reconcile::{self, tidy};
use super::{Summary, models, runs, scope, summarise};
use crate::file;
use crate::model::{Demand, Error, Phase, Result, Role, Tier, Time, Workflow, text};
use crate::project::Project;
use crate::store::Key;
use crate::store::config::{Config, by_hand};
use crate::store::demands::{WorkflowRun, read_workflow_run};
use crate::store::log::Logged;

/// What the user confirmed.
#[derive(Debug, Default)]
pub struct Terms {
    pub workflow: Workflow,
    pub tier: Option<Tier>,
    pub models: Vec<String>,
    pub max_rounds: Option<u32>,
    pub test_command: Option<String>,
    /// What an audit looks at, as it was typed.
    pub scope: Vec<String>,
    pub skipped: Vec<Role>,
}

#[derive(Debug, Serialize)]
pub struct Finished {
    pub workflow: Workflow,
    /// Whether the gate still refuses some of its commits.
    pub demands_remain: bool,
}

/// Starts a workflow. The summary's warnings say what the user should know before the work begins.
pub fn start(project: &Project, terms: &Terms) -> Result<Summary> {
    let workflow = terms.workflow;
    let here = project.repo.root();
    let has_command = terms.test_command.as_ref().is_some_and(|command| !command.trim().is_empty());
    if workflow.demands(Demand::Regression) && !has_command {
        return Err(Error::usage(format!("{workflow} needs the command that runs the tests"))
            .hint(format!("mergeseal flow start {workflow} --test-command CMD")));
    }
    if !workflow.demands(Demand::Regression) && has_command {
        return Err(Error::usage(format!("{workflow} runs no test command"))
            .hint("To demand one of every landing, add it to `checks` in .mergeseal.toml"));
    }
    if !workflow.has(Phase::Scope) && !terms.scope.is_empty() {
        return Err(Error::usage(format!("{workflow} has no scope"))
            .hint(format!("--scope is for {}", Workflow::MapSecurity)));
    }
    let scope = scope::of_arguments(here, &terms.scope)?;
    let warnings = warnings(project, terms)?;

    let held = lock(project)?;
    let previous = Config::read(here)?;
    if let Some(active) = previous.as_ref().filter(|config| config.active) {
        return Err(Error::usage(format!(
            "{} is already active in this worktree",
            active.workflow
        ))
        .hint("See where it stands with `mergeseal status`, or end it: mergeseal flow finish"));
    }
    project.store.open_workflow_run(here)?.map(|run| runs::close(project, &run)).transpose()?;
    let key = Key::load_or_create()?;
    runs::prune(project, &key)?;
    tidy(project, &key)?;
    Progress::remove(project)?;
    debate::archive(project)?;
    if let Some(Config { workflow, session_id: Some(session), .. }) = previous {
        queue::archive(project, workflow, &session)?;
    }
    let now = Time::now().to_string();
    let nonce = &uuid::Uuid::new_v4().simple().to_string()[..6];
    by_hand::patch(
        &Config::path(here),
        json!({
            "active": true,
            "workflow": workflow,
            "session_id": format!("map-{}-{nonce}", now[..10].replace('-', "")),
            "tier": terms.tier,
            "models": (!terms.models.is_empty()).then_some(&terms.models),
            "max_rounds": terms.max_rounds,
            "baseline_test_cmd": terms.test_command,
            "scope_paths": (!scope.is_empty()).then_some(scope),
            "skip_architect": terms.skipped.contains(&Role::Architect).then_some(true),
            "skip_tester": terms.skipped.contains(&Role::Tester).then_some(true),
            "branch": branch(project),
            "head_sha": project.repo.reference("HEAD"),
            "confirmed_at": now,
            // The last workflow's terms, under their older names.
            "reviewers": null, "max_fix_rounds": null, "phase": null, "deactivated_at": null,
        }),
    )?;
    drop(held);
    let mut flow = Flow::require(project)?;
    reconcile::enter(&mut flow, Phase::ConfigConfirmed)?;
    if workflow.has(Phase::Report) {
        flow.note(json!({"earlier_reports": queue::security::written_reports(project)}))?;
    }
    let mut summary = summarise(&flow);
    summary.warnings.extend(warnings);
    Ok(summary)
}

fn warnings(project: &Project, terms: &Terms) -> Result<Vec<String>> {
    let policy = project.policy()?;
    let repo = &project.repo;
    if !terms.workflow.demands(Demand::TierReviewers) {
        return Ok(Vec::new());
    }
    let change = project.head_change().ok();
    let files = change.map(|change| repo.changed_files(&change, |path| policy.is_generated(path)));
    let sizing = policy.size(&files.transpose()?.unwrap_or_default(), terms.tier);
    let (available, mut warnings) = models::available(project, &terms.models)?;
    // An undeclared change may well grow, and the time to find more models is now.
    let expected = sizing.tier.max(terms.tier.unwrap_or(Tier::Standard));
    let needed = policy.tiers.models(expected);
    if available < needed {
        warnings.push(format!(
            "Tier {expected} needs {} to pass, and only {available} can run here. Install and log in to another \
             reviewer (cursor-agent offers several models; claude, codex and copilot also work), list more in \
             `reviewers`, or have a person lower `{expected}` under [tiers] in .mergeseal.toml.",
            text::count(needed, "distinct model"),
        ));
    }
    Ok(warnings)
}

/// Ends the workflow, if one is active. Its demands stay on record.
pub fn finish(project: &Project) -> Result<Option<Finished>> {
    let here = project.repo.root();
    let _lock = lock(project)?;
    let active = Config::read_active(here)?;
    let mut recorded = project.store.open_workflow_run(here)?;
    let current =
        recorded.take_if(|run| active.as_ref().is_some_and(|config| run.is_described_by(config)));
    recorded.map(|run| runs::close(project, &run)).transpose()?;
    let Some(config) = active else { return Ok(None) };
    let run = current.unwrap_or_else(|| WorkflowRun::new(here, &config)).raised_to(&config);
    let run =
        if runs::is_looking_elsewhere(project, &run) { run } else { runs::at_head(project, run) };
    let demands_remain = runs::close(project, &run)?;
    switch_off(project)?;
    Progress::remove(project)?;
    tidy(project, &Key::load_or_create()?)?;
    Ok(Some(Finished { workflow: config.workflow, demands_remain }))
}

/// Ends the workflow, and drops the demands of this worktree's runs, of those whose worktree is
/// gone and of any record that cannot be read. Returns how many there were. Only a person may.
pub fn drop_demands(project: &Project, reason: &str) -> Result<usize> {
    let held = lock(project)?;
    let here = project.repo.root();
    let was_active = Config::read_active(here)?.is_some();
    let mut dropped = 0;
    for path in project.store.workflow_run_files() {
        let run = read_workflow_run(&path).ok().flatten();
        if run.is_none_or(|run| run.worktree == here || !run.worktree.exists()) {
            file::remove(&path)?;
            dropped += 1;
        }
    }
    if was_active {
        switch_off(project)?;
        Progress::remove(project)?;
    }
    drop(held);
    let subject = format!("the demands of workflows on {}", branch(project));
    project.store.log(Logged::Overrule { subject, by: project.repo.user(), reason: reason.into() });
    Ok(dropped.max(was_active.into()))
}
