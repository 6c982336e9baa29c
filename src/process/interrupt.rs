//! Turns Ctrl-C into an orderly stop. Children have groups of their own, so it never reaches them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use crate::model::Result;
use crate::platform;

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// From now on, a signal to stop is reported by [`take`] and no longer ends this process.
pub fn catch() -> Result<()> {
    for signal in platform::STOP_SIGNALS {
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
