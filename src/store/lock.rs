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

    fn open(path: &Path) -> Result<Self> {
        file::make_parent(path)?;
        Ok(Self(fs_err::OpenOptions::new().create(true).append(true).open(path)?))
    }
}
