//! A reviewer that is ready to be asked.

use std::time::Duration;

use super::{Answer, Backend, Call, Cause, Failure};
use crate::model::{Error, ReviewerSpec, model_identity, text};

/// A backend with a model and an effort that it accepts.
#[derive(Clone)]
pub struct Reviewer<'a> {
    pub(super) backend: &'a dyn Backend,
    pub spec: ReviewerSpec,
    /// Whether someone chose the model, so that no other may stand in for it.
    pub is_pinned: bool,
}

impl Reviewer<'_> {
    /// Returns the identity that its receipt will have, as far as can be told beforehand.
    pub fn identity(&self) -> String {
        model_identity(self.spec.model.as_deref().unwrap_or(&self.spec.backend))
    }

    /// Returns it as one that nobody chose, for which another model may stand in.
    #[must_use]
    pub fn unpinned(self) -> Self {
        Self { is_pinned: false, ..self }
    }

    pub fn find_program(&self) -> Result<(), Failure> {
        self.backend.command().map(drop)
    }

    pub fn transport(&self) -> Option<&'static str> {
        self.backend.transport()
    }

    pub fn diff_bytes_per_call(&self) -> usize {
        self.backend.diff_bytes_per_call()
    }

    /// Puts `call` to this reviewer's model. If the session to resume is gone, a new one is used.
    pub fn ask(&self, call: Call) -> Result<Answer, Failure> {
        let is_id = |id: &&str| !id.is_empty() && !id.starts_with('-') && *id == text::slug(id);
        let (model, effort) = (self.spec.model.as_deref(), self.spec.effort.as_deref());
        let call = Call { model, effort, resume: call.resume.filter(is_id), ..call };
        let is_stale = |cause| matches!(cause, Cause::LostSession | Cause::PromptTooLarge);
        let answer = match self.backend.ask(&call) {
            Err(failure) if call.resume.is_some() && is_stale(failure.cause) => {
                self.backend.ask(&Call { resume: None, ..call })
            }
            answer => answer,
        }?;
        if answer.text.trim().is_empty() {
            return Err(Failure::new(Cause::EmptyResult, "Its result was empty"));
        }
        Ok(answer)
    }

    /// Returns what to do about a failure of this reviewer.
    pub fn cure(&self, cause: Cause) -> String {
        let profile = self.backend.profile();
        match cause {
            Cause::NotInstalled => profile.install,
            Cause::Login => profile.login,
            Cause::Quota => {
                "Wait for the limit to lift, or name another reviewer with --reviewer".into()
            }
            Cause::Network => "Check the network, then run the command again".into(),
            Cause::UnknownModel => {
                format!("Name another model with --reviewer {}:MODEL", profile.name)
            }
            Cause::Timeout => "Run the command again with a longer --timeout SECONDS".into(),
            Cause::PromptTooLarge => {
                "Split the change, or list generated files under `generated` in .mergeseal.toml"
                    .into()
            }
            Cause::GivenUp => "Name another reviewer with --reviewer".into(),
            Cause::LostSession
            | Cause::Interrupted
            | Cause::EmptyResult
            | Cause::NoVerdict
            | Cause::CouldNotRead
            | Cause::ChangedCheckout
            | Cause::Other => {
                "Run the command again, or name another reviewer with --reviewer".into()
            }
        }
    }

    pub(super) fn probe(&self) -> Result<(), Failure> {
        self.backend.free_probe().unwrap_or_else(|| {
            let empty = tempfile::tempdir().map_err(Error::from)?;
            let call = Call::new("Reply with the word ok.", empty.path(), Duration::from_mins(1));
            self.ask(call).map(drop)
        })
    }
}
