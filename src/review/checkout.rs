//! The clean checkouts in the cache. Each is used by one review at a time, and then kept.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::steering::{STARTS_PROGRAMS, steers};
use crate::backend::{Cause, Failure};
use crate::env;
use crate::git::Repo;
use crate::git::checkout::{Checkout, Swap};
use crate::git::diff::{FileDiff, Side};
use crate::model::{Oid, Result, text};
use crate::store::Lock;

/// A checkout of the commit under review, in which agent instructions are as at the base.
pub struct ReviewCheckout {
    checkout: Checkout,
    _lock: Lock,
}

impl ReviewCheckout {
    /// Takes the first free checkout. So the path seldom varies, which resuming a session needs.
    pub fn take(repo: &Repo, commit: &Oid, diff: &[FileDiff]) -> Result<Self> {
        let name = text::digest(&repo.common_dir().to_string_lossy());
        let mut number = 0;
        let (home, lock) = loop {
            let home = checkouts_dir()?.join(format!("{name}-{number}"));
            if let Some(lock) = Lock::try_acquire(&lock_of(&home))? {
                break (home, lock);
            }
            number += 1;
        };
        let steering = |side: fn(&FileDiff) -> Option<&Side>| -> Vec<&Side> {
            diff.iter().filter_map(side).filter(|side| steers(&side.path)).collect()
        };
        let swap = Swap {
            without: steering(|it| it.new.as_ref()),
            with: steering(|it| it.old.as_ref()),
            never: &STARTS_PROGRAMS,
        };
        Ok(Self { checkout: Checkout::inert(repo, &home, commit, &swap)?, _lock: lock })
    }

    pub fn dir(&self) -> &Path {
        self.checkout.root()
    }

    /// Fails if anything in the checkout has changed, since then another commit was reviewed.
    pub fn verify(&self) -> Result<(), Failure> {
        let changes = self.checkout.changes()?;
        if changes.is_empty() {
            return Ok(());
        }
        let why =
            format!("The review is void, as the checkout was changed: {}", changes.join(", "));
        Err(Failure::new(Cause::ChangedCheckout, why))
    }
}

/// Removes the checkouts that no review has used for `age`, and returns where they were.
pub fn prune_checkouts(age: Duration, dry_run: bool) -> Result<Vec<PathBuf>> {
    let mut removed = Vec::new();
    for home in
        std::fs::read_dir(checkouts_dir()?).into_iter().flatten().flatten().map(|it| it.path())
    {
        let used = Checkout::last_used(&home).or_else(|_| home.metadata()?.modified());
        let is_old = home.is_dir() && used?.elapsed().is_ok_and(|idle| idle >= age);
        if is_old && let Some(_lock) = Lock::try_acquire(&lock_of(&home))? {
            if !dry_run {
                fs_err::remove_dir_all(&home)?;
            }
            removed.push(home);
        }
    }
    Ok(removed)
}

fn checkouts_dir() -> Result<PathBuf> {
    Ok(env::cache_dir()?.join("checkouts"))
}

fn lock_of(home: &Path) -> PathBuf {
    home.with_extension("lock")
}
