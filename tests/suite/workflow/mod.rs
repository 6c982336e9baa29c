//! Workflows, played through both hosts' payloads.

mod attribution;
mod demands;
mod flow_next;
mod following;
mod hints;
mod hyperplan;
mod markers;
mod migrate;
mod orders;
mod phases;
mod refactor;
mod roles;
mod security;
mod steps;
mod stop;
