//! Pull requests as git sees them. That takes no token and no quota, but does not tell their base.

use std::time::Duration;

use super::{Kind, PullRequest, Site, State, missing, number_of};
use crate::model::{Oid, Result};

/// It comes after a question to the API, and both must fit within the hook's own deadline.
const LONGEST: Duration = Duration::from_secs(4);

/// Returns the refs that may hold the head of a pull request. The third is Bitbucket Data Center's.
fn head_refs(kind: Kind, number: u64) -> Vec<String> {
    let pull = format!("refs/pull/{number}/head");
    let merge_request = format!("refs/merge-requests/{number}/head");
    match kind {
        Kind::GitHub | Kind::Gitea => vec![pull],
        Kind::GitLab => vec![merge_request],
        Kind::Other => vec![pull, merge_request, format!("refs/pull-requests/{number}/from")],
    }
}

impl Site<'_> {
    /// Finds a pull request through git alone. Its base is given as the default branch.
    ///
    /// A forge moves these refs a moment after a push. So `head_branch` is empty unless a branch
    /// is at the same commit, which shows that the ref is not behind.
    pub fn pull_request_by_git(&self, selector: &str) -> Option<PullRequest> {
        let number = number_of(selector)?;
        let names = head_refs(self.kind(), number);
        // Azure DevOps has only the merge that it would make, whose second parent is the head.
        let trial = format!("refs/pull/{number}/merge");
        let refs = self.list_branches_and(&[std::slice::from_ref(&trial), &names].concat())?;
        let at = |wanted: &String| -> Option<Oid> {
            refs.iter().find(|(_, name)| name == wanted)?.0.parse().ok()
        };
        let head = names.iter().find_map(at).or_else(|| {
            let merge = at(&trial)?;
            self.repo.fetch_objects_within(self.remote?, &trial, self.time_for_git()).ok()?;
            self.repo.merged_by(&merge)
        })?;
        let branches = refs.iter().filter(|(commit, _)| commit == head.as_str());
        let branches = branches.filter_map(|(_, name)| name.strip_prefix("refs/heads/"));
        let current = self.repo.head_branch();
        let branch = branches.min_by_key(|branch| Some(*branch) != current.as_deref());
        let default = self.repo.remote_default_branch(self.remote?);
        Some(PullRequest {
            id: String::new(),
            number,
            url: String::new(),
            state: State::Open,
            head,
            head_branch: branch.unwrap_or_default().into(),
            base_branch: default.unwrap_or_else(|| self.repo.default_target().branch),
            text: String::new(),
            auto_merge: None,
        })
    }

    /// Returns the remote's branches. If it cannot be reached, they are those last fetched.
    pub fn branches(&self) -> Vec<String> {
        let Some(remote) = self.remote else { return Vec::new() };
        if let Some(refs) = self.list_branches_and(&[]) {
            let branches = refs.iter().filter_map(|(_, name)| name.strip_prefix("refs/heads/"));
            return branches.map(Into::into).collect();
        }
        let fetched = self.repo.tips(&format!("refs/remotes/{remote}/")).into_iter();
        fetched.map(|(branch, _)| branch).filter(|branch| branch != "HEAD").collect()
    }

    /// Asks the remote for its branches and these other refs. Returns each one's commit and name.
    fn list_branches_and(&self, others: &[String]) -> Option<Vec<(String, String)>> {
        let list = self.repo.git(["ls-remote", "--", self.remote?, "refs/heads/*"]).args(others);
        let list = list.timeout(self.time_for_git()).run().ok()?.text();
        let refs = list.lines().filter_map(|line| line.split_once('\t'));
        Some(refs.map(|(commit, name)| (commit.into(), name.into())).collect())
    }

    /// Looks a pull request up, by git if need be, and fetches its head and its base.
    pub fn fetch(&self, number: u64) -> Result<PullRequest> {
        let selector = number.to_string();
        let pull = match self.forge().and_then(|forge| forge.pull_request(Some(&selector))) {
            Ok(found) => found.ok_or_else(|| missing(Some(&selector)))?,
            Err(error) => self.pull_request_by_git(&selector).ok_or(error)?,
        };
        self.check_own(&pull)?;
        if let Some(remote) = self.remote {
            let fetched = self.repo.fetch_branch(remote, &pull.base_branch);
            if self.repo.target(Some(remote), &pull.base_branch).tip.is_none() {
                fetched?;
            }
            if !self.repo.has_all_of(&pull.head) {
                self.fetch_head(remote, &pull)?;
            }
        }
        Ok(pull)
    }

    fn fetch_head(&self, remote: &str, pull: &PullRequest) -> Result<()> {
        // Not every server gives out a commit by its id.
        let fetches = |name: &String| self.repo.fetch_objects(remote, name).is_ok();
        if head_refs(self.kind(), pull.number).iter().any(fetches) {
            return self.repo.fetch_commits(remote, [&pull.head]);
        }
        self.repo.fetch_objects(remote, pull.head.as_str())
    }

    fn time_for_git(&self) -> Duration {
        self.timeout.map_or(Duration::from_mins(1), |timeout| timeout.min(LONGEST))
    }
}
