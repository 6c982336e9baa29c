//! Merges on GitLab.

use super::Visit;
use crate::command::GhCall;
use crate::landing::changes::{Changes, Tip};
use crate::landing::reader::Reader;
use crate::landing::site::{Manner, Write};
use crate::model::Reason;
use crate::shell::{Answer, Call, Options, Word};

impl Reader<'_> {
    pub fn glab(&mut self, call: &Call, changes: &Changes) -> Answer<Changes> {
        let GhCall { group, verb, args, api } = GhCall::read(&call.words[1..]);
        if let Some(api) = &api {
            return self.api(call, api, changes).unwrap_or_default();
        }
        let options = Options::parse(&args, "-R --repo -m --message --squash-message --sha");
        let merges = group == *"mr"
            && matches!(verb.as_str(), "merge" | "accept")
            && !options.has("-h --help");
        if merges
            && !self.skims(true)
            && let Some(mut visit) =
                self.visit_to_merge(call.dir, options.value("-R --repo"), changes)
        {
            self.merge_request(&mut visit, options.value("--sha"));
        }
        Answer::default()
    }

    /// Reads a merge on GitLab, which is not asked: the call must name the commit.
    pub fn merge_request(&mut self, visit: &mut Visit, pinned: Option<&Word>) {
        let unpinned = Reason::new(
            "mergeseal cannot ask GitLab which commit a merge request is at.",
            "Name the commit, so that only that one can be merged: glab mr merge NUMBER --sha COMMIT",
        );
        let tip = pinned.map_or(Tip::Unknown(unpinned), |commit| visit.commit(commit));
        self.write(
            visit,
            &Write {
                branch: visit.site.default_branch(),
                tip,
                manner: Manner::Merge { pull_request: None },
            },
        );
    }
}
