//! Workflows, played through both hosts' payloads.

mod attribution;
mod demands;
mod hints;
mod hyperplan;
mod markers;
mod migrate;
mod orders;
mod phases;
mod play;
mod refactor;
mod roles;
mod security;
mod stop;
