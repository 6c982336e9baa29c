//! Turns a request for a run into its record.

use std::fmt::Write;
use std::path::PathBuf;

use super::conversation::runs_up_to;
use super::files::runs_dir;
use super::terms::Terms;
use super::{Prepared, RunKind, RunRecord, Wishes, inbox, sessions};
use crate::cursor::cloud::Repository;
use crate::model::{Error, Result};
use crate::policy::{CursorConfig, Route, RunMode};
use crate::store::Lock;

pub struct RunRequest {
    pub prompt: String,
    pub wishes: Wishes,
    /// The project that the caller named, if they did.
    pub project: Option<PathBuf>,
    /// The project that the caller is in.
    pub here: PathBuf,
    pub resume: Option<String>,
    /// Has the SDK work on this repository in Cursor's cloud.
    pub repository: Option<Repository>,
    pub tags: Vec<String>,
}

impl RunRequest {
    /// Checks the request and stores its record. Nothing has been started yet.
    pub fn prepare(self, config: &CursorConfig) -> Result<Prepared> {
        // It could otherwise give itself a wider mode.
        sessions::refuse_inside_run("start another run")?;
        if self.prompt.trim().is_empty() {
            return Err(Error::usage("The prompt is empty"));
        }
        let project = self.project.as_ref().unwrap_or(&self.here);
        let terms =
            Terms { repository: self.repository.clone(), ..Terms::settle(&self.wishes, config)? };
        let mut record = RunRecord::new(RunKind::Local, project, &self.prompt, terms);
        record.tags = self.tags.iter().map(|tag| sessions::label(tag)).collect::<Result<_>>()?;
        // Held until the record is saved, so that two runs cannot both find a session idle.
        let lock = |_| Lock::acquire(&runs_dir()?.with_extension("lock"));
        let _lock = self.resume.as_ref().map(lock).transpose()?;
        if let Some(name) = &self.resume {
            self.continue_from(sessions::find(name, project)?, &mut record)?;
        }
        if record.terms.repository.is_some() {
            confine_to_sdk(&mut record.terms)?;
        }
        record.save()?;
        Ok(Prepared(record))
    }

    /// The mode is not carried over: each run gets only what is asked for it.
    fn continue_from(&self, earlier: RunRecord, record: &mut RunRecord) -> Result<()> {
        let refuse = |why: String| Error::usage(format!("{} cannot be resumed: {why}", earlier.id));
        let (transport, session_id) = match (earlier.kind, earlier.transport, &earlier.session_id) {
            _ if earlier.is_live() => return Err(refuse("it is still running".into())),
            (RunKind::Cloud, _, Some(agent)) => {
                return Err(refuse("it is a cloud agent".into())
                    .hint(format!("Run `mergeseal cursor cloud followup {agent} PROMPT`")));
            }
            (_, Some(transport), Some(session_id)) => (transport, session_id),
            _ => return Err(refuse("Cursor gave it no session".into())),
        };
        let has_session = |run: &RunRecord| run.is_live() && run.session_id == earlier.session_id;
        if let Some(other) = sessions::list(Some(&earlier.project))?.into_iter().find(has_session) {
            return Err(refuse(format!("{} is still running in its session", other.id)));
        }
        if self
            .wishes
            .transport
            .is_some_and(|route| ![Route::Auto, transport.route()].contains(&route))
        {
            return Err(refuse(format!("its session exists only on the {transport} transport")));
        }
        if self.project.as_ref().is_some_and(|project| *project != earlier.project) {
            return Err(refuse(format!("its session belongs to {}", earlier.project.display())));
        }
        if self.repository.is_some() != earlier.terms.repository.is_some() {
            let runtime = if self.repository.is_some() { "local" } else { "cloud" };
            return Err(refuse(format!("its session needs --runtime {runtime}")));
        }
        record.prompt = decisions(&earlier)? + &record.prompt;
        record.session_id = Some(session_id.clone());
        record.transport = Some(transport);
        record.terms.route = transport.route();
        record.terms.model =
            self.wishes.model.clone().or(earlier.terms.model).or(record.terms.model.take());
        record.project = earlier.project;
        record.resumed_from = Some(earlier.id);
        Ok(())
    }
}

/// A cloud agent takes no list of tools, so it can honour only the two modes that need none.
fn confine_to_sdk(terms: &mut Terms) -> Result<()> {
    if !matches!(terms.route, Route::Auto | Route::Sdk) {
        return Err(Error::usage("Only the sdk transport has a cloud runtime"));
    }
    if !matches!(terms.mode, RunMode::Plan | RunMode::FullAccess) {
        return Err(Error::usage(format!("The cloud runtime cannot honour {} mode", terms.mode))
            .hint("Use --mode plan or --mode full_access"));
    }
    terms.route = Route::Sdk;
    Ok(())
}

/// Returns what has been decided on the conversation's proposals since its `last` run began.
fn decisions(last: &RunRecord) -> Result<String> {
    let (runs, mut lines) = (runs_up_to(last), String::new());
    for item in inbox::items()? {
        let is_news = item.resolved_at.is_some_and(|resolved| resolved >= last.started_at);
        if is_news && item.request.is_none() && runs.iter().any(|run| run.id == item.run) {
            let note = item.note.as_ref().map(|note| format!(": {note}")).unwrap_or_default();
            let _ =
                writeln!(lines, "Your proposal {:?} was marked {}{note}\n", item.text, item.status);
        }
    }
    Ok(lines)
}
