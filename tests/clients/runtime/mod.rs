//! Cursor's real SDK bridge, the ACP project's agent, real MCP clients and a real keychain.

mod acp;
mod hermes;
mod keychain;
mod mcp;
mod sdk;

use std::path::PathBuf;

use crate::rig::clients_dir;

/// Returns the path of something that `install-runtime.sh` installed.
fn installed(path: &str) -> PathBuf {
    clients_dir().join("runtime").join(path)
}
