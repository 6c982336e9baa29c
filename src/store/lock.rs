//! Locks between processes. The system releases one when its holder dies, so none goes stale.

use std::fs::TryLockError;
use std::path::Path;

use crate::file;
use crate::model::Result;

/// Held until dropped.
#[must_use]
pub struct Lock(fs_err::File);

impl Lock {
    /// Waits for the lock.
    pub fn acquire(path: &Path) -> Result<Self> {
        let lock = Self::open(path)?;
        lock.0.file().lock()?;
        Ok(lock)
    }

    /// Returns `None` if someone else holds the lock.
    pub fn try_acquire(path: &Path) -> Result<Option<Self>> {
        let lock = Self::open(path)?;
        match lock.0.file().try_lock() {
            Ok(()) => Ok(Some(lock)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    /// Returns whether someone holds the lock at `path`, while holding the one at `turn`. It makes
    /// neither file, so that a report can ask.
    pub fn is_held(path: &Path, turn: &Path) -> bool {
        let open = |path| std::fs::OpenOptions::new().append(true).open(path);
        let (Ok(turn), Ok(lock)) = (open(turn), open(path)) else { return false };
        let is_held =
            turn.lock().is_ok() && matches!(lock.try_lock(), Err(TryLockError::WouldBlock));
        // Before the turn is over, or the next to look would take us for the holder.
        drop(lock);
        is_held
    }

    fn open(path: &Path) -> Result<Self> {
        file::make_parent(path)?;
        Ok(Self(fs_err::OpenOptions::new().create(true).append(true).open(path)?))
    }
}
