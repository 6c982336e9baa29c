//! Turns Ctrl-C into an orderly stop. Children have groups of their own, so it never reaches them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::Duration;

use crate::model::Result;
use crate::platform;

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static CANCELLED: AtomicBool = AtomicBool::new(false);
static TAKEN: AtomicBool = AtomicBool::new(false);

/// From now on, a signal to stop is reported by [`take`] and no longer ends this process.
pub fn catch() -> Result<()> {
    // Once a signal has gone unnoticed for a second, the next ends us. Not sooner: `timeout` and
    // other wrappers deliver each signal twice.
    let is_stuck = Arc::new(AtomicBool::new(false));
    for signal in platform::STOP_SIGNALS {
        signal_hook::flag::register_conditional_default(signal, Arc::clone(&is_stuck))?;
        signal_hook::flag::register(signal, Arc::clone(&REQUESTED))?;
    }
    thread::spawn(move || {
        loop {
            let was_waiting = REQUESTED.load(Ordering::Relaxed);
            thread::sleep(Duration::from_secs(1));
            is_stuck.store(was_waiting && REQUESTED.load(Ordering::Relaxed), Ordering::Relaxed);
        }
    });
    Ok(())
}

/// Returns whether a stop was asked for since the last call, so that cleaning up can still run.
pub fn take() -> bool {
    let is_requested = REQUESTED.swap(false, Ordering::Relaxed);
    TAKEN.fetch_or(is_requested, Ordering::Relaxed);
    is_requested
}

/// Like [`take`], but also true if the request was taken earlier, as by a wait for some other child.
pub fn has_happened() -> bool {
    take() || TAKEN.load(Ordering::Relaxed) || is_cancelled()
}

/// Ends every wait for a long-running child, now and from now on. Unlike a signal, it reaches each
/// thread, and it lets the short commands finish with which an answer that has come is recorded.
pub fn cancel() {
    CANCELLED.store(true, Ordering::Relaxed);
}

pub fn is_cancelled() -> bool {
    CANCELLED.load(Ordering::Relaxed)
}
