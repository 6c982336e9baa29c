//! Puts a permission request to the approval command or the inbox. All but a clear yes is a no.

use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::RunRecord;
use super::inbox::{self, InboxItem, ItemStatus};
use crate::cursor::cloud::ApiKey;
use crate::cursor::transport::{self, PermissionAnswer, PermissionRequest, RunEvent};
use crate::launch::Failure;
use crate::model::{SCHEMA_VERSION, text};
use crate::policy::Argv;
use crate::process::{Command, Next};

const POLL: Duration = Duration::from_millis(100);

pub struct Asking<'a> {
    run: &'a RunRecord,
    request: &'a PermissionRequest,
    /// Fails once the run itself must stop.
    check: &'a dyn Fn() -> Result<(), Failure>,
    timeout: Duration,
    since: Instant,
}

impl<'a> Asking<'a> {
    pub fn new(
        run: &'a RunRecord,
        request: &'a PermissionRequest,
        check: &'a dyn Fn() -> Result<(), Failure>,
    ) -> Self {
        let timeout = Duration::from_secs(run.terms.approval_timeout.into());
        Self { run, request, check, timeout, since: Instant::now() }
    }

    pub fn ask_command(&self, argv: &Argv) -> Result<PermissionAnswer, Failure> {
        let question = json!({
            "schema_version": SCHEMA_VERSION,
            "run": self.run.id,
            "project": self.run.project,
            "mode": self.run.terms.mode,
            "toolCall": self.request.call,
            "options": self.request.options,
        });
        let command = Command::new(argv.program()).args(argv.args());
        let mut child = match command.input(ApiKey::hide(&format!("{question}\n"))).spawn() {
            Ok(child) => child,
            Err(error) => return Ok(PermissionAnswer::reject(error.message)),
        };
        let mut said = Vec::new();
        while self.has_time()? {
            match child.next(Instant::now() + POLL) {
                Next::Stdout(line) => said.extend(line),
                Next::Stderr(_) | Next::TimedOut => {}
                Next::Exited(Some(0)) => return Ok(self.read(&String::from_utf8_lossy(&said))),
                Next::Exited(_) => {
                    return Ok(PermissionAnswer::reject("the approval command failed"));
                }
                Next::Interrupted => return Err(transport::cancelled()),
            }
        }
        Ok(PermissionAnswer::reject(self.too_late()))
    }

    /// Reads `{"optionId": ID}`, also as ACP wraps it, or the bare id.
    fn read(&self, said: &str) -> PermissionAnswer {
        let said = said.trim_start_matches('\u{feff}').trim();
        let answer: Value = serde_json::from_str(said).unwrap_or_else(|_| said.into());
        let places = ["/optionId", "/option_id", "/option", "/outcome/optionId", ""];
        let chosen = places.iter().find_map(|at| answer.pointer(at)?.as_str());
        if chosen.is_some() && chosen == self.request.option(true) {
            PermissionAnswer::allow("the approval command")
        } else {
            PermissionAnswer::reject("the approval command")
        }
    }

    pub fn ask_inbox(
        &self,
        progress: &mut dyn FnMut(&RunEvent),
    ) -> Result<PermissionAnswer, Failure> {
        let (item, event) = InboxItem::approval(self.run, self.request)?.submit()?;
        progress(&event);
        let waited = self.wait_for(&item);
        let why =
            waited.as_ref().map_or_else(|failure| failure.message.clone(), |()| self.too_late());
        // An answer that comes at the last moment wins over this, or is refused; never both.
        let item = inbox::expire(&item.id, &why)?;
        waited?;
        Ok(match item.status {
            ItemStatus::Accepted => PermissionAnswer::allow("the inbox"),
            ItemStatus::Expired => PermissionAnswer::reject(why),
            _ => PermissionAnswer::reject("the inbox"),
        })
    }

    fn wait_for(&self, item: &InboxItem) -> Result<(), Failure> {
        while InboxItem::load(&item.id)?.is_pending() && self.has_time()? {
            sleep(POLL);
        }
        Ok(())
    }

    fn has_time(&self) -> Result<bool, Failure> {
        (self.check)().map(|()| self.since.elapsed() < self.timeout)
    }

    fn too_late(&self) -> String {
        format!("timed out after {} with no answer", text::duration(self.timeout))
    }
}
