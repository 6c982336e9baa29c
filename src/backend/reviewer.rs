//! A reviewer that is ready to be asked.

use std::time::Duration;

use super::driver::{AUTO, Backend};
use super::{Answer, Call, Cause, Failure};
use crate::model::{Error, ReviewerSpec, Tokens, model_identity, text};

/// A backend with a model and an effort that it accepts.
#[derive(Clone)]
pub struct Reviewer<'a> {
    pub(super) backend: &'a dyn Backend,
    pub spec: ReviewerSpec,
    /// Whether someone chose the model, so that no other may stand in for it.
    pub is_pinned: bool,
    /// What the program is asked for. `None` leaves the choice to it.
    pub(super) model: Option<String>,
    /// If not, the effort is our default, which a model may turn down.
    pub(super) effort_was_asked: bool,
}

impl Reviewer<'_> {
    /// Returns the identity that its receipt will have, as far as can be told beforehand.
    pub fn identity(&self) -> String {
        model_identity(self.model.as_deref().unwrap_or(&self.spec.backend))
    }

    /// Returns whether it can be told beforehand which model will answer.
    pub fn is_known_ahead(&self) -> bool {
        self.model.as_ref().is_some_and(|model| model != AUTO)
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

    /// Puts `call` to this reviewer's model. The answer names the model and the effort that ran.
    pub fn ask(&self, call: Call) -> Result<Answer, Failure> {
        let is_id = |id: &&str| !id.is_empty() && !id.starts_with('-') && *id == text::slug(id);
        let mut call = Call {
            model: self.model.as_deref(),
            effort: self.spec.effort.as_deref(),
            resume: call.resume.filter(is_id),
            ..call
        };
        // Each retry drops something that was only our own wish, so there are at most two.
        let mut answer = loop {
            let failure = match self.backend.ask(&call) {
                Ok(answer) => break answer,
                Err(failure) => failure,
            };
            let is_session_spent =
                matches!(failure.cause, Cause::LostSession | Cause::PromptTooLarge);
            if call.resume.is_some() && is_session_spent {
                call.resume = None;
            } else if call.effort.is_some() && !self.effort_was_asked && failure.refuses_effort() {
                call.effort = None;
            } else {
                return Err(failure);
            }
        };
        if answer.text.trim().is_empty() {
            return Err(Failure::new(Cause::EmptyResult, "Its result was empty"));
        }
        // What `auto` picked is not recorded, or it could count once for each pick.
        if answer.model.is_none() || call.model == Some(AUTO) {
            answer.model.clone_from(&self.model);
        }
        answer.effort = call.effort.map(Into::into);
        answer.tokens.get_or_insert_with(|| Tokens::estimate(call.prompt.len(), answer.text.len()));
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
            Cause::Proxy => {
                "The proxy refused the connection. Check HTTPS_PROXY and NO_PROXY, and \
                 list any other variable that it needs under pass_env in mergeseal's config.toml"
                    .into()
            }
            Cause::Certificate => "If a proxy inspects TLS here, name your company's CA file in \
                 NODE_EXTRA_CA_CERTS and SSL_CERT_FILE"
                .into(),
            Cause::UnknownModel if self.is_pinned => format!(
                "Name only `{}` where this reviewer is set, to have a current model picked. \
                 mergeseal review-backend says where that is",
                profile.name
            ),
            Cause::UnknownModel => {
                format!(
                    "Name a model that your account has, with --reviewer {}:MODEL",
                    profile.name
                )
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
            | Cause::TooMuchOutput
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
