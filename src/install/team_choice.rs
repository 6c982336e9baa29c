//! What a team chose when it committed an install, which each teammate's own install follows.

use super::{HOOK_COMMAND, Place, catalog};
use crate::model::Host;

pub struct TeamChoice {
    pub hosts: Vec<Host>,
    pub has_workflows: bool,
}

impl TeamChoice {
    /// Returns `None` unless our entries are committed at `HEAD`.
    pub fn of(place: &Place) -> Option<Self> {
        let repo = &place.project()?.repo;
        let head = repo.find_commit("HEAD")?;
        let committed = |path: &std::path::Path| {
            let name = place.relative(path).to_string_lossy().replace('\\', "/");
            repo.file_at(&head, &name).ok().flatten()
        };
        let has_hook = |host: &Host| {
            let settings = committed(&place.hooks_file(*host)).unwrap_or_default();
            String::from_utf8_lossy(&settings).contains(HOOK_COMMAND)
        };
        let hosts: Vec<_> = Host::ALL.into_iter().filter(has_hook).collect();
        if hosts.is_empty() {
            return None;
        }
        // A skill that is there but not yet committed is a change of mind that is under way. The
        // agents say nothing: a team may well have a `reviewer.md` of its own.
        let skills: Vec<_> = hosts.iter().flat_map(|host| catalog::skills(place, *host)).collect();
        let has_workflows = skills.is_empty() || skills.iter().any(|path| path.exists());
        Some(Self { hosts, has_workflows })
    }
}
