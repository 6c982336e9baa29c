//! Turns Ctrl-C into an orderly stop. Children have groups of their own, so it never reaches them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};

use crate::model::Result;

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// From now on, SIGINT and SIGTERM are reported by [`take`] and no longer end this process.
pub fn catch() -> Result<()> {
    for signal in [SIGINT, SIGTERM] {
        // A second signal before the first was noticed ends us at once.
        signal_hook::flag::register_conditional_default(signal, Arc::clone(&REQUESTED))?;
        signal_hook::flag::register(signal, Arc::clone(&REQUESTED))?;
    }
    Ok(())
}

/// Returns whether a stop was asked for since the last call, so that cleaning up can still run.
pub fn take() -> bool {
    REQUESTED.swap(false, Ordering::Relaxed)
}
