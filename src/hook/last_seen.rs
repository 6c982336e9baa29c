//! When each host last called the hook, so that `doctor` can tell one that is silently off.

use std::path::PathBuf;
use std::time::Duration;

use super::Host;
use crate::model::Result;
use crate::{env, file};

/// Keeps the cost of a call to one `stat`.
const PRECISION: Duration = Duration::from_mins(1);

/// Returns how long ago `host` was heard from, if ever.
pub fn last_seen(host: Host) -> Option<Duration> {
    path(host).ok()?.metadata().ok()?.modified().ok()?.elapsed().ok()
}

/// The file is empty: its time is the record.
pub(super) fn record(host: Host) -> Result<()> {
    if last_seen(host).is_none_or(|ago| ago > PRECISION) {
        let path = path(host)?;
        file::make_parent(&path)?;
        fs_err::write(path, "")?;
    }
    Ok(())
}

fn path(host: Host) -> Result<PathBuf> {
    Ok(env::state_dir()?.join("heard").join(host.name()))
}
