//! Cloud agents as runs. Their ids are stored before anything is waited for.

use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::record::CloudRun;
use super::terms::Terms;
use super::{RunKind, RunRecord, RunStatus, sessions};
use crate::cursor::cloud::{Agent, AgentRun, Cloud, CloudId, Repository, environment};
use crate::git::Repo;
use crate::model::{Error, Result, text};
use crate::policy::RunMode;

/// The API allows twenty requests a minute.
const SLOWEST_POLL: Duration = Duration::from_secs(15);

/// What to ask of a cloud agent.
pub struct Task {
    pub prompt: String,
    /// `agent` or `plan`. Without one, a follow-up keeps the mode that the agent has.
    pub mode: Option<String>,
}

pub struct CloudLaunch {
    pub task: Task,
    pub repository: Repository,
    pub model: Option<String>,
    pub name: Option<String>,
    pub opens_pull_request: bool,
}

impl Task {
    fn request(&self) -> Value {
        let mut request = json!({"prompt": {"text": self.prompt}});
        if let Some(mode) = &self.mode {
            request["mode"] = json!(mode);
        }
        request
    }

    fn record(&self, project: &Path, agent: &CloudId, cloud: CloudRun) -> RunRecord {
        let mode =
            if self.mode.as_deref() == Some("plan") { RunMode::Plan } else { RunMode::FullAccess };
        let record = RunRecord::new(
            RunKind::Cloud,
            project,
            &self.prompt,
            Terms { mode, ..Terms::default() },
        );
        RunRecord { session_id: Some(agent.to_string()), cloud: Some(cloud), ..record }
    }

    pub fn follow_up(&self, cloud: &Cloud, project: &Path, agent: &CloudId) -> Result<AgentRun> {
        let run = cloud.follow_up(agent, &self.request())?;
        let confirmed = CloudRun { run_id: Some(run.id.to_string()), ..CloudRun::default() };
        let mut record =
            RunRecord { status: RunStatus::Running, ..self.record(project, agent, confirmed) };
        if let (None, Some(earlier)) = (&self.mode, records_of(agent, None)?.first()) {
            record.terms.mode = earlier.terms.mode;
        }
        record.save()?;
        Ok(run)
    }
}

impl CloudLaunch {
    pub fn send(self, cloud: &Cloud, project: &Path) -> Result<(Agent, AgentRun)> {
        // `workOnCurrentBranch` is never sent: it would push past the gate.
        let mut request = self.task.request();
        request["repos"] = json!([self.repository]);
        request["autoCreatePR"] = self.opens_pull_request.into();
        if let Some(model) = &self.model {
            request["model"] = json!({"id": model});
        }
        if let Some(name) = &self.name {
            request["name"] = json!(name);
        }
        let record = self.record_for(project, text::digest(&request.to_string()))?;
        let agent_id = record.session_id.unwrap_or_default().parse()?;
        let (agent, run) = cloud.launch(&agent_id, request).inspect_err(|error| {
            let _ =
                RunRecord::end(&record.id, RunStatus::Failed, Some(error.message.clone()), |_| {});
        })?;
        RunRecord::update(&record.id, |record| {
            (record.status, record.error, record.ended_at) = (RunStatus::Running, None, None);
            record.session_id = Some(agent.id.to_string());
            let cloud = record.cloud.get_or_insert_default();
            (cloud.run_id, cloud.url) = (Some(run.id.to_string()), agent.url.clone());
        })?;
        Ok((agent, run))
    }

    /// A launch that was never confirmed may have gone through, so repeating it reuses its id.
    fn record_for(self, project: &Path, request: String) -> Result<RunRecord> {
        let is_unconfirmed = |record: &RunRecord| {
            record
                .cloud
                .as_ref()
                .is_some_and(|cloud| cloud.run_id.is_none() && cloud.request == request)
        };
        if let Some(earlier) = sessions::list(None)?.into_iter().find(is_unconfirmed) {
            return Ok(earlier);
        }
        let unconfirmed = CloudRun { request, ..CloudRun::default() };
        let mut record = self.task.record(project, &CloudId::for_new_agent(), unconfirmed);
        (record.terms.model, record.terms.repository) = (self.model, Some(self.repository));
        record.save()?;
        Ok(record)
    }
}

/// Polls until the run ends or `patience` is spent, and stores its end in our record of it.
pub fn follow(
    cloud: &Cloud,
    agent: &CloudId,
    mut run: AgentRun,
    patience: Duration,
) -> Result<AgentRun> {
    let (since, mut pause) = (Instant::now(), Duration::from_millis(500));
    while !run.has_ended() && since.elapsed() < patience {
        sleep(pause.min(patience.saturating_sub(since.elapsed())));
        pause = SLOWEST_POLL.min(pause * 2);
        run = cloud.run(agent, &run.id)?;
    }
    let status = match run.status.as_str() {
        _ if !run.has_ended() => return Ok(run),
        "FINISHED" => RunStatus::Finished,
        "CANCELLED" => RunStatus::Cancelled,
        _ => RunStatus::Failed,
    };
    for record in records_of(agent, Some(&run.id))?.iter().filter(|it| it.status != status) {
        RunRecord::end(&record.id, status, run.error().map(Into::into), |record| {
            record.answer.clone_from(&run.result);
        })?;
    }
    Ok(run)
}

/// Ends our records of an agent that was cancelled or deleted, as no later poll may come.
pub fn note_stopped(agent: &CloudId, run: Option<&CloudId>) -> Result<()> {
    for record in records_of(agent, run)?.iter().filter(|record| !record.has_ended()) {
        RunRecord::end(&record.id, RunStatus::Cancelled, None, |_| {})?;
    }
    Ok(())
}

/// Returns our records of one `run` of `agent`, or of all its runs.
fn records_of(agent: &CloudId, run: Option<&CloudId>) -> Result<Vec<RunRecord>> {
    let (agent, run) = (Some(agent.to_string()), run.map(ToString::to_string));
    let mut records = sessions::list(None)?;
    records.retain(|record| {
        let is_wanted = |cloud: &CloudRun| run.is_none() || cloud.run_id == run;
        record.session_id == agent && record.cloud.as_ref().is_some_and(is_wanted)
    });
    Ok(records)
}

/// Returns the agent that `name` stands for: its own id, a run of ours, or the project's latest.
pub fn agent_id(name: &str, project: &Path) -> Result<CloudId> {
    if name.starts_with("bc-") || name.starts_with("bc_") {
        return name.parse();
    }
    let record = match name {
        sessions::LATEST => sessions::newest(project, |run| run.kind == RunKind::Cloud)?,
        _ => sessions::find(name, project).ok(),
    };
    match record {
        Some(RunRecord { kind: RunKind::Cloud, session_id: Some(agent), .. }) => agent.parse(),
        None if name != sessions::LATEST => name.parse(),
        _ => {
            Err(Error::usage(format!("`{name}` names no cloud agent that was launched from here"))
                .hint("`mergeseal cursor cloud list` shows the agents"))
        }
    }
}

/// Returns Cursor's id for the run, if `name` stands for one run of ours and not for its agent.
pub fn run_id(name: &str, project: &Path) -> Option<CloudId> {
    let record = sessions::find(name, project).ok()?;
    let is_named = record.id.as_str() == name || record.name.as_deref() == Some(name);
    record.cloud.filter(|_| is_named)?.run_id?.parse().ok()
}

/// Returns where a cloud agent should start, with warnings if it will not see the work done here,
/// or will not be gated.
pub fn repository(
    project: &Path,
    url: Option<&str>,
    starting_ref: Option<String>,
) -> Result<(Repository, Vec<String>)> {
    if let Some(url) = url {
        return Ok((Repository { url: web_url(url)?, starting_ref }, Vec::new()));
    }
    let unknown = || {
        Error::usage("There is no remote for a cloud agent to clone")
            .hint("Name one with --repo URL")
    };
    let repo = Repo::find(project)?.ok_or_else(unknown)?;
    let remote = repo.main_remote().ok_or_else(unknown)?;
    let url = web_url(repo.config(&format!("remote.{remote}.url")).ok_or_else(unknown)?)?;
    let mut warnings = Vec::new();
    if environment::lacks_step(repo.root()) {
        warnings.push(format!("Note: {}. Run: {}", environment::UNGATED, environment::CURE));
    }
    let (None, Some(branch)) = (&starting_ref, repo.head_branch()) else {
        return Ok((Repository { url, starting_ref }, warnings));
    };
    let pushed = repo.reference(&format!("refs/remotes/{remote}/{branch}")).ok_or_else(|| {
        Error::usage(format!(
            "The branch {branch} is not on {remote}, where a cloud agent would look"
        ))
        .hint("Push it, or name another with --ref")
    })?;
    let is_all_there = Some(pushed) == repo.find_commit("HEAD") && repo.is_clean()?;
    let warning =
        format!("The agent starts from {remote}/{branch}, without the changes that are only here.");
    warnings.extend((!is_all_there).then_some(warning));
    Ok((Repository { url, starting_ref: Some(branch) }, warnings))
}

/// Returns a remote's `https` address, without any credentials that it holds.
fn web_url(remote: &str) -> Result<String> {
    let (authority, path) = match remote.split_once("://") {
        Some((_, rest)) => rest.split_once('/'),
        None => remote.split_once(':').or_else(|| remote.split_once('/')),
    }
    .unwrap_or_default();
    let mut host = authority.rsplit('@').next().unwrap_or_default();
    if remote.starts_with("ssh://") {
        host = host.split(':').next().unwrap_or_default();
    }
    if !host.trim_matches('.').contains('.') {
        return Err(Error::usage(
            "The repository's address is not one that a cloud agent can clone",
        )
        .hint("Name it with --repo https://HOST/OWNER/NAME"));
    }
    let path = path.trim_matches('/');
    Ok(format!("https://{host}/{}", path.strip_suffix(".git").unwrap_or(path)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_remote_gives_its_web_address() {
        for remote in [
            "git@github.com:acme/widgets.git",
            "ssh://git@github.com:22/acme/widgets.git",
            "https://me:secret@github.com/acme/widgets/",
            "github.com/acme/widgets",
        ] {
            assert_eq!(web_url(remote).unwrap(), "https://github.com/acme/widgets");
        }
        for local in ["/srv/widgets.git", "../widgets", "file:///srv/widgets"] {
            assert!(web_url(local).is_err(), "{local}");
        }
    }
}
