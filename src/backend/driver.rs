//! What each program that can review must provide.

use super::{Answer, Call, Failure};
use crate::process::Command;

/// The name under which Cursor and Copilot pick a model themselves. Every plan has it.
pub const AUTO: &str = "auto";

/// What is known of a backend without running it.
pub struct Profile {
    pub name: String,
    /// The efforts of a model for which the program lists none. Empty if it takes no effort.
    pub efforts: &'static [&'static str],
    /// What to tell someone who lacks the program.
    pub install: String,
    /// What to tell someone who is logged out.
    pub login: String,
}

impl Profile {
    pub fn new(name: &str, install: &str, login: &str) -> Self {
        Self { name: name.into(), efforts: &[], install: install.into(), login: login.into() }
    }
}

/// A model that a program offers.
#[derive(Debug, Clone)]
pub struct Offered {
    pub name: String,
    /// Empty where the program does not tell.
    pub efforts: Vec<String>,
}

impl Offered {
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), efforts: Vec::new() }
    }
}

/// One program that can review.
pub trait Backend: Sync {
    fn profile(&self) -> Profile;

    /// Returns the program with a scrubbed environment and no arguments of ours.
    fn command(&self) -> Result<Command, Failure>;

    /// Puts one prompt to the model, which may read but not write.
    fn ask(&self, call: &Call) -> Result<Answer, Failure>;

    /// Returns the models that it has today. Vendors retire models every few months, so the
    /// program is asked, and no list is kept here.
    fn offered(&self) -> Result<Vec<Offered>, Failure> {
        Ok(Vec::new())
    }

    /// Returns the models to try when nobody has named one, the best first. `None` leaves the
    /// choice to the program.
    fn unnamed_models(&self, offered: Vec<String>) -> Vec<Option<String>> {
        offered.into_iter().map(Some).collect()
    }

    /// Returns whether `model`, which the program does not list, is worth passing on.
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
