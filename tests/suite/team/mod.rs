//! Published receipts and the gate in CI.

mod audit;
mod enroll;
mod handover;
mod index;
mod keys;
mod prune;
mod publish;
mod verify;

use crate::support::team::{SHARE, Team};
