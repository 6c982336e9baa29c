//! Drives Cursor, Claude Code, Codex, Copilot and other programs as reviewers.

mod call;
mod claude;
pub mod cloud;
mod codex;
mod command;
mod copilot;
pub mod cursor;
mod failure;
pub mod launch;
mod registry;
mod repoprompt;
mod reviewer;
pub mod transport;

pub use call::{Answer, Call};
pub use failure::{Cause, Failure};
pub use registry::{Check, NO_MODEL, Registry, setting_variable, vendor};
pub use reviewer::Reviewer;

use crate::model::Result;
use crate::policy::UserConfig;
use crate::process::Command;

/// Looks for the backend called `name` and its version; with `probe`, also tests its login.
pub fn check(name: &str, probe: bool) -> Result<Check> {
    Registry::new(&UserConfig::load()?)?.check(name, probe)
}

/// What is known of a backend without running it.
struct Profile {
    name: String,
    /// The default first, then in the order in which they join a panel.
    models: Vec<String>,
    /// Empty where the backend takes no effort.
    efforts: &'static [&'static str],
    /// What to tell someone who lacks the program.
    install: String,
    /// What to tell someone who is logged out.
    login: String,
}

impl Profile {
    fn new(name: &str, models: &[&str], install: &str, login: &str) -> Self {
        Self {
            name: name.into(),
            models: models.iter().map(ToString::to_string).collect(),
            efforts: &[],
            install: install.into(),
            login: login.into(),
        }
    }
}

/// One program that can review.
trait Backend: Sync {
    fn profile(&self) -> Profile;

    /// Returns the program with a scrubbed environment and no arguments of ours.
    fn command(&self) -> Result<Command, Failure>;

    /// Puts one prompt to the model, which may read but not write.
    fn ask(&self, call: &Call) -> Result<Answer, Failure>;

    /// Asks the program which models it has today.
    fn live_models(&self) -> Result<Vec<String>, Failure> {
        Ok(Vec::new())
    }

    /// Returns whether `model`, which no list has, is worth passing on.
    fn takes_unlisted(&self, _model: &str) -> bool {
        false
    }

    /// Tests the login, where that can be done without a model call.
    fn free_probe(&self) -> Option<Result<(), Failure>> {
        None
    }

    /// Returns how the program is reached, if not in its usual way.
    fn transport(&self) -> Option<&'static str> {
        None
    }

    /// Returns how much of a diff one call can carry: about 100,000 tokens.
    fn diff_bytes_per_call(&self) -> usize {
        400_000
    }
}
