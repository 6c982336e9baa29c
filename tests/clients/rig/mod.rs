//! Runs the real clients offline, with a scratch home, a dummy key and mocks on loopback.

mod agent;
mod dialects;
mod gitea;
mod github;
mod model;

use std::path::PathBuf;

pub use agent::Agent;
pub use gitea::Gitea;
pub use github::{CheckRuns, GitHub};
pub use model::{MockModel, Step};

/// Returns the directory into which `run.sh` installed the pinned clients.
///
/// Every client is reached through this, so none can be started while a real network is in reach.
#[expect(clippy::disallowed_methods, reason = "the suite's one setting")]
pub fn clients_dir() -> PathBuf {
    let devices = std::fs::read_to_string("/proc/self/net/dev").unwrap();
    let routes = std::fs::read_to_string("/proc/self/net/route").unwrap();
    assert!(
        devices.contains("lo:") && routes.lines().count() <= 1,
        "not offline: use tests/clients/run.sh"
    );
    std::env::var_os("MERGESEAL_CLIENTS").expect("no clients: use tests/clients/run.sh").into()
}
