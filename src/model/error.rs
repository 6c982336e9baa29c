//! The one error type, and the exit codes.

use std::fmt;
use std::io::ErrorKind;
use std::sync::Arc;

/// How a command ended. The numbers are part of the interface.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Blocked = 1,
    Usage = 2,
    DidNotRun = 3,
    NeedsPerson = 4,
}

/// What went wrong, and what to do about it.
#[derive(Debug, Clone)]
pub struct Error {
    pub exit: Exit,
    pub message: String,
    pub hints: Vec<String>,
    /// Whether the first hint is known to lead on, and so is printed as `Next:` for an agent to follow.
    pub hint_is_next: bool,
    /// The error of the library or the system that this one reports.
    pub source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub const DISK_HINT: &str =
        "Make sure that its disk has room and can be written to, then run the command again";

    pub fn new(exit: Exit, message: impl Into<String>) -> Self {
        Self { exit, message: message.into(), hints: Vec::new(), source: None, hint_is_next: false }
    }

    /// A mistake in the arguments or the configuration.
    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(Exit::Usage, message)
    }

    /// The request was sound, but a file, a program or the network let it down.
    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(Exit::DidNotRun, message)
    }

    pub fn needs_person(message: impl Into<String>) -> Self {
        Self::new(Exit::NeedsPerson, message)
    }

    #[must_use]
    pub fn caused_by(mut self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.source = Some(Arc::new(source));
        self
    }

    /// Returns the chain of errors behind this one, nearest first.
    pub fn causes(&self) -> impl Iterator<Item = &(dyn std::error::Error + 'static)> {
        std::iter::successors(std::error::Error::source(self), |cause| cause.source())
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    /// Gives the one thing to do next.
    #[must_use]
    pub fn next(mut self, step: impl Into<String>) -> Self {
        self.hints.insert(0, step.into());
        self.hint_is_next = true;
        self
    }
}

/// Two errors are the same if they read the same. Their sources cannot be compared.
impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        self.exit == other.exit && self.message == other.message && self.hints == other.hints
    }
}

impl Eq for Error {}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.source.as_deref()?)
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        let kind = error.kind();
        let failed = Self::failed(error.to_string()).caused_by(error);
        match kind {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::ReadOnlyFilesystem => {
                failed.hint(Self::DISK_HINT)
            }
            _ => failed,
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::failed(error.to_string()).caused_by(error)
    }
}

#[test]
fn a_converted_error_keeps_its_source() {
    let error = Error::from(std::io::Error::from(ErrorKind::StorageFull));
    let source = error.causes().next().unwrap().downcast_ref::<std::io::Error>().unwrap();
    assert_eq!(source.kind(), ErrorKind::StorageFull);
}
