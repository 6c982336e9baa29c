//! The signals that are slow to read. A worker reads them, so that no session's start waits.

use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::forge::GitHub;
use crate::model::{Oid, Result, SCHEMA_VERSION, Time};
use crate::project::Project;
use crate::store::Lock;
use crate::{file, process};

const FORGE_INTERVAL: Duration = Duration::from_hours(6);

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Survey {
    schema_version: u32,
    /// HEAD when the lines were counted.
    commit: Option<Oid>,
    pub todo_lines: usize,
    forge_asked_at: Option<Time>,
    pub security_issues: usize,
}

impl Survey {
    fn read(project: &Project) -> Self {
        file::read_json(&path(project)).ok().flatten().unwrap_or_default()
    }

    fn is_forge_due(&self) -> bool {
        self.forge_asked_at.is_none_or(|asked| asked.elapsed() > FORGE_INTERVAL)
    }
}

/// Returns the last survey at once, and starts another if it is out of date.
pub fn latest(project: &Project) -> Survey {
    let survey = Survey::read(project);
    if survey.is_forge_due() || survey.commit != project.repo.reference("HEAD") {
        let _ = process::detach(project.repo.root(), ["flow", "survey"]);
    }
    survey
}

/// The worker's whole life.
pub fn refresh(project: &Project) -> Result<()> {
    let Some(_lock) = Lock::try_acquire(&project.store.lock_path("survey"))? else { return Ok(()) };
    let mut survey = Survey {
        schema_version: SCHEMA_VERSION,
        commit: project.repo.reference("HEAD"),
        ..Survey::read(project)
    };
    let counts = project
        .repo
        .git(["grep", "-Ichw", "--no-color", "-e", "TODO", "-e", "FIXME"])
        .output()?
        .text();
    survey.todo_lines = counts.lines().filter_map(|count| count.parse::<usize>().ok()).sum();
    let is_due = survey.is_forge_due();
    survey.forge_asked_at = survey.forge_asked_at.filter(|_| !is_due).or(Some(Time::now()));
    file::write_json(&path(project), &survey)?;
    if is_due {
        survey.security_issues = GitHub::at(project.repo.root()).open_issues("security")?;
        file::write_json(&path(project), &survey)?;
    }
    Ok(())
}

fn path(project: &Project) -> PathBuf {
    project.store.private().join("survey.json")
}
