//! Cursor as a runtime, with stand-ins for its CLI, its SDK bridge and its API.

mod acp;
mod approvals;
mod cloud;
mod doctor;
mod inbox;
mod mcp;
mod read_only;
mod reviews;
mod sdk;
mod sessions;
mod settings;
mod stand_ins;
mod stream;
