//! Our entries and files among other tools' settings: writing them, checking them, taking them out.

pub mod allow;
mod catalog;
mod check;
pub mod ci;
mod cloud_step;
mod document;
mod edit;
mod entries;
mod faults;
mod hermes;
mod host;
pub mod inspect;
mod launcher;
mod lists;
mod manifest;
mod matcher;
mod place;
mod plan;
mod pre_push;
pub mod security;
mod self_test;
mod team_choice;

pub use catalog::{Part, Request, shares_local_settings};
pub use check::{Check, Level};
pub use edit::Edit;
pub use entries::retire_map_hooks;
pub use hermes::Hermes;
pub use host::HOOK_COMMAND;
pub use launcher::Launcher;
pub use manifest::Manifest;
pub use place::Place;
pub use plan::Plan;
pub use self_test::SelfTest;
pub use team_choice::TeamChoice;

pub use crate::model::Host;
