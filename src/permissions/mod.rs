//! What an agent, or a role, may touch.

mod edit;

use std::fmt;
use std::path::Path;

pub use edit::{Content, FileEdit, Replacement};
use serde_json::Value;

use crate::landing::Reading;
use crate::model::{Reason, Role};

/// Something that an agent is about to do.
pub enum Action<'a> {
    Run { text: &'a str, readings: &'a [Reading] },
    Edit(&'a [FileEdit]),
    Read(Option<&'a Path>),
    CallMcp { name: &'a str, input: &'a Value },
    Spawn,
    UseTool(&'a str),
}

impl fmt::Display for Action<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Run { text, .. } => f.write_str(&crate::model::text::clip(text, 1000)),
            Self::Edit([edit]) => write!(f, "the edit of {}", edit.path.display()),
            Self::Edit(_) => f.write_str("this edit"),
            Self::Read(Some(path)) => write!(f, "the read of {}", path.display()),
            Self::Read(None) => f.write_str("this read"),
            Self::CallMcp { name, .. } | Self::UseTool(name) => f.write_str(name),
            Self::Spawn => f.write_str("this subagent"),
        }
    }
}

pub fn check(_action: &Action, _role: Option<Role>, _dir: Option<&Path>) -> Vec<Reason> {
    Vec::new()
}

pub fn check_changed_settings(_path: &Path) -> Option<Reason> {
    None
}
