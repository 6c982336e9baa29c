//! The work tree as a commit, made with no change to the index, HEAD or any other ref.

use git2::{Signature, Time};

use super::{Repo, ours};
use crate::model::{Error, Oid, Result};

const AUTHOR: &str = "mergeseal";
const SUBJECT: &str = "Uncommitted work on";

impl Repo {
    pub fn is_snapshot(&self, commit: &Oid) -> bool {
        self.subject_and_author(commit)
            .is_ok_and(|(subject, author)| author == AUTHOR && subject.starts_with(SUBJECT))
    }

    /// Returns the tree that `git add -A` would stage.
    pub fn work_tree(&self) -> Result<Oid> {
        let scratch = tempfile::tempdir()?;
        let (own, draft) = (self.git_dir().join("index"), scratch.path().join("index"));
        if let Ok(index) = own.metadata() {
            fs_err::copy(&own, &draft)?;
            // By this time git knows which files may have changed since it last looked at them.
            std::fs::File::options().append(true).open(&draft)?.set_modified(index.modified()?)?;
        }
        let git = |args: &[&str]| {
            self.git(["-c", "core.splitIndex=false"]).args(args).env("GIT_INDEX_FILE", &draft)
        };
        // `git add` would run `git status` in each submodule, under a config that the author writes.
        // What has gone is taken out first, as a directory may stand where a file stood.
        let gone = git(&["diff-files", "-z", "--name-only", "--diff-filter=D"])
            .arg("--ignore-submodules=all")
            .run()?;
        git(&["update-index", "--force-remove", "-z", "--stdin"]).input(gone.stdout).run()?;
        let listed =
            git(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"]).run()?;
        let mut paths = Vec::new();
        for path in listed.stdout.split(|byte| *byte == 0).filter(|path| !path.is_empty()) {
            // A repository inside this one is listed with a slash, and added without.
            paths.extend(path.strip_suffix(b"/").unwrap_or(path));
            paths.push(0);
        }
        git(&["update-index", "--add", "--remove", "--replace", "--ignore-skip-worktree-entries"])
            .args(["-z", "--stdin"])
            .input(paths)
            .run()?;
        git(&["write-tree"]).run()?.text().parse()
    }

    /// Returns a commit of the work tree on top of HEAD, or HEAD itself if nothing differs. The same
    /// files give the same commit, so that asking again joins a review.
    pub fn snapshot(&self) -> Result<Oid> {
        if self.inner.is_bare() {
            return Err(Error::usage("A bare repository has no uncommitted work"));
        }
        let tree = self.work_tree()?;
        let heads: Vec<_> =
            ["HEAD", "MERGE_HEAD"].iter().filter_map(|it| self.reference(it)).collect();
        if let [head] = &heads[..]
            && self.tree_of(head)? == tree
        {
            return Ok(head.clone());
        }
        let mut parents = Vec::new();
        for head in &heads {
            parents.push(self.inner.find_commit(self.id(head)?)?);
        }
        let time = parents.iter().map(|parent| parent.time().seconds()).max().unwrap_or(0);
        let author = Signature::new(AUTHOR, AUTHOR, &Time::new(time, 0))?;
        // Commits with one author, date and subject are taken for versions of the same work.
        let message = format!("{SUBJECT} {}", self.head_branch().as_deref().unwrap_or("HEAD"));
        let tree = self.inner.find_tree(self.id(&tree)?)?;
        let parents: Vec<_> = parents.iter().collect();
        Ok(ours(self.inner.commit(None, &author, &author, &message, &tree, &parents)?))
    }
}
