//! The step of `install` and `uninstall` that sets the permission entries in the user's home.

use super::report::{self, Change};
use crate::install::{Check, Host, Place, Plan};
use crate::model::Result;

pub struct Allowing<'a> {
    pub home: &'a Place,
    /// The install that wants the entries, or no longer does.
    pub holder: &'a Place,
    pub hosts: &'a [Host],
    pub is_wanted: bool,
}

impl Allowing<'_> {
    /// Returns what changed, and notes. The gate holds without the entries, so a home that cannot be
    /// written is only a note.
    pub fn run(&self, dry_run: bool) -> (Vec<Change>, Vec<Check>) {
        self.try_to_run(dry_run).unwrap_or_else(|error| {
            let note = |host: &Host| Check::of_error(host.name(), error.clone()).tolerated();
            (Vec::new(), self.hosts.iter().map(note).collect())
        })
    }

    fn try_to_run(&self, dry_run: bool) -> Result<(Vec<Change>, Vec<Check>)> {
        let plan = || Plan::allow(self.home, self.holder.root(), self.hosts, self.is_wanted);
        let mut planned = plan()?;
        if !dry_run && planned.changes_anything() {
            // An install into the home holds this lock already.
            let _lock = self.holder.project().map(|_| Plan::lock(self.home)).transpose()?;
            // Another repository's install may have run since the plan was made.
            planned = plan()?;
            planned.apply()?;
        }
        Ok((report::changes(&planned, dry_run), planned.notes))
    }
}
