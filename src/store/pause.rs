//! The sealed records by which a person pauses this clone's gate, and resumes it.
//!
//! Each is a new file, and the one with the highest number decides. Its number and its clone are
//! under its seal, so a copy counts under no other name and in no other place. Whatever is wrong
//! with that file, the gate is not paused.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Key, Lock, Store};
use crate::file;
use crate::model::{Pause, Result, SCHEMA_VERSION, Time};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct PauseRecord {
    pub schema_version: u32,
    pub number: u64,
    /// The real path of the clone's own directory of records.
    pub clone: PathBuf,
    /// Null in the record that ends a pause.
    pub pause: Option<Pause>,
}

impl Store {
    /// Returns the pause that holds now, if one does.
    pub fn pause(&self) -> Option<Pause> {
        self.latest_pause().filter(|pause| pause.holds_at(Time::now(), self.last_logged()))
    }

    /// Starts `pause` in place of any earlier one, or with `None` ends that.
    pub fn set_pause(&self, key: &Key, pause: Option<Pause>) -> Result<()> {
        let _lock = Lock::acquire(&self.lock_path("pause"))?;
        let earlier = self.pause_numbers();
        let number = earlier.iter().max().map_or(1, |last| last.saturating_add(1));
        let clone = dunce::canonicalize(&self.private)?;
        let record = PauseRecord { schema_version: SCHEMA_VERSION, number, clone, pause };
        key.write(&self.pause_path(number), &record)?;
        // Were they kept, deleting the new record would bring an old pause back.
        earlier.into_iter().try_for_each(|number| file::remove(&self.pause_path(number)))
    }

    /// Ends a pause for good once it no longer holds, so that no setting of the clock revives it.
    pub(super) fn end_lapsed_pause(&self) -> Result<()> {
        if self.latest_pause().is_some() && self.pause().is_none() {
            self.set_pause(&Key::load_or_create()?, None)?;
        }
        Ok(())
    }

    fn latest_pause(&self) -> Option<Pause> {
        let number = self.pause_numbers().into_iter().max()?;
        let record: PauseRecord = Key::load().ok()??.read(&self.pause_path(number)).valid()?;
        let is_in_place =
            record.number == number && record.clone == dunce::canonicalize(&self.private).ok()?;
        record.pause.filter(|_| is_in_place)
    }

    fn pause_numbers(&self) -> Vec<u64> {
        let files = file::json_files(&self.private.join("pauses"));
        files.iter().filter_map(|path| path.file_stem()?.to_str()?.parse().ok()).collect()
    }

    fn pause_path(&self, number: u64) -> PathBuf {
        self.private.join(format!("pauses/{number}.json"))
    }
}
