//! What both test suites are built on.
#![allow(dead_code, unused_imports, reason = "each suite uses its own part")]

pub mod corpus;
pub mod gitlab;
mod hosts;
mod inner_run;
pub mod orders;
pub mod play;
mod records;
mod reviewer;
mod run;
mod script;
pub mod sequences;
mod server;
mod table;
pub mod team;
mod template;
mod terminal;
mod world;

pub use hosts::{Answer, HOSTS, Host, assert_no_panic};
pub use reviewer::{BLOCK, PASS, ReviewerCall};
pub use run::{Ran, skipped, wait_until};
pub use server::{Request, Response, Server};
pub use table::assert_each;
pub use world::{World, fixture, sized};
