//! Our entries and files among other tools' settings: writing them, checking them, taking them out.

mod catalog;
mod check;
mod document;
mod edit;
mod entries;
mod host;
mod manifest;
mod matcher;
mod place;
mod plan;
mod pre_push;
mod rehearsal;

pub use catalog::Part;
pub use check::{Check, Level};
pub use edit::Edit;
pub use entries::retire_map_hooks;
pub use host::{HOOK_COMMAND, Host};
pub use manifest::Manifest;
pub use place::Place;
pub use plan::{Plan, Request};
pub use rehearsal::{Launcher, Rehearsal};
