//! Finding, labelling and cancelling the records of runs.

use std::path::Path;
use std::time::{Duration, Instant};

use super::files::{self, runs_dir};
use super::record::unknown_run;
use super::terms::Terms;
use super::{Id, RunKind, RunRecord, RunStatus};
use crate::model::{Error, Result, text};
use crate::{env, file, git, platform, process};

/// Stands for a project's newest run wherever an id is asked for.
pub const LATEST: &str = "latest";

/// Returns the runs in and under `project`, or all, newest first. A damaged record is passed over.
pub fn list(project: Option<&Path>) -> Result<Vec<RunRecord>> {
    let entries = std::fs::read_dir(runs_dir()?).into_iter().flatten().flatten();
    let ids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let mut records: Vec<_> = ids.filter_map(|id| RunRecord::load(&id).ok()).collect();
    records.retain(|record| project.is_none_or(|project| record.project.starts_with(project)));
    records.sort_by_key(|record| std::cmp::Reverse(record.started_at));
    Ok(records)
}

/// Returns the newest run that is `wanted`. A worktree that lies inside `project` has its own.
pub fn newest(project: &Path, wanted: impl Fn(&RunRecord) -> bool) -> Result<Option<RunRecord>> {
    let worktree = git::worktree_root(project);
    let is_here =
        |run: &RunRecord| run.project.exists() && git::worktree_root(&run.project) == worktree;
    Ok(list(Some(project))?.into_iter().find(|run| wanted(run) && is_here(run)))
}

pub fn latest(project: &Path) -> Result<Option<RunRecord>> {
    newest(project, |_| true)
}

/// Finds a run by our id, by Cursor's, by its name, or as the latest of `project`.
pub fn find(name: &str, project: &Path) -> Result<RunRecord> {
    if name == LATEST {
        return latest(project)?.ok_or_else(|| {
            Error::usage(format!("There is no run for {} yet", project.display()))
                .hint("Start one with `mergeseal cursor run PROMPT`")
        });
    }
    if let Ok(id) = name.parse() {
        return RunRecord::load(&id);
    }
    let is_called = |record: &RunRecord| {
        record.name.as_deref() == Some(name) || record.session_id.as_deref() == Some(name)
    };
    list(None)?.into_iter().find(is_called).ok_or_else(|| unknown_run(name))
}

/// Returns the run that started this process, however many steps removed.
pub fn enclosing() -> Result<Option<RunRecord>> {
    if let Some(id) = env::var(env::IN_RUN) {
        return RunRecord::load(&id.parse()?).map(Some);
    }
    // The variable is easily lost: Cursor itself drops it when it starts an MCP server.
    let drives_us = |pid| platform::family(pid)[1..].contains(&std::process::id());
    Ok(list(None)?.into_iter().find(|run| run.is_live() && run.pid.is_some_and(drives_us)))
}

/// Refuses `act`, such as "resolve inbox items", to Cursor while it works for us.
pub fn refuse_inside_run(act: &str) -> Result<()> {
    if env::var(env::IN_RUN).is_none() && enclosing()?.is_none() {
        return Ok(());
    }
    Err(Error::needs_person(format!("A delegated run cannot {act}"))
        .hint("Ask whoever started the run, with the `propose` tool"))
}

/// Makes a record to hold the messages of an agent that we did not start.
pub fn open_backchannel(project: &Path) -> Result<RunRecord> {
    let mut record = RunRecord::new(RunKind::Backchannel, project, "", Terms::default());
    record.status = RunStatus::Finished;
    record.save()?;
    Ok(record)
}

pub fn name(run: &Id, name: &str) -> Result<RunRecord> {
    let name = label(name)?;
    if name == LATEST || name.parse::<Id>().is_ok() {
        return Err(Error::usage(format!("`{name}` would be mistaken for an id")));
    }
    let has_it = |other: &RunRecord| other.name.as_ref() == Some(&name) && other.id != *run;
    if let Some(other) = list(None)?.into_iter().find(has_it) {
        return Err(Error::usage(format!("`{name}` is already the name of {}", other.id)));
    }
    RunRecord::update(run, |record| record.name = Some(name))
}

pub fn tag(run: &Id, tags: &[String], remove: bool) -> Result<RunRecord> {
    let tags = tags.iter().map(|tag| label(tag)).collect::<Result<Vec<_>>>()?;
    RunRecord::update(run, |record| {
        if remove {
            record.tags.retain(|tag| !tags.contains(tag));
        } else {
            record.tags.extend(tags);
        }
    })
}

pub(super) fn label(given: &str) -> Result<String> {
    let label = text::line(given);
    match label.chars().count() {
        1..=100 => Ok(label),
        _ => Err(Error::usage("A name or a tag has 1 to 100 characters")),
    }
}

/// Asks a live run to stop, and gives it a few seconds to. Returns its record as it then stands.
pub fn cancel(run: &RunRecord) -> Result<RunRecord> {
    match (run.kind, &run.session_id) {
        _ if run.is_live() => {
            file::write(&files::path(&run.id, "cancel")?, "")?;
            let asked = Instant::now();
            while RunRecord::load(&run.id)?.is_live() && asked.elapsed() < Duration::from_secs(10) {
                std::thread::sleep(Duration::from_millis(50));
            }
            RunRecord::load(&run.id)
        }
        _ if run.status == RunStatus::Abandoned => {
            process::stop_marked(env::IN_RUN, run.id.as_str());
            let why = "The process that drove it died, so nothing was checked";
            RunRecord::end(&run.id, RunStatus::Cancelled, Some(why.into()), |_| {})
        }
        (RunKind::Cloud, Some(agent)) => Err(Error::usage(format!("{} is in the cloud", run.id))
            .hint(format!("Run `mergeseal cursor cloud cancel {agent}`"))),
        _ => Err(Error::usage(format!("{} is not running ({})", run.id, run.status))),
    }
}
