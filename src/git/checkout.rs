//! Clean checkouts for reviewers.
//!
//! Each is a repository of its own that borrows the real one's objects. So it is not among the real
//! one's worktrees, and none of its hooks, filters or settings apply.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use git2::{ObjectFormat, ObjectType, TreeWalkMode, TreeWalkResult};

use super::Repo;
use super::diff::Side;
use crate::file;
use crate::model::{Error, Oid, Result};
use crate::process::Command;

const CONFIG: &str = "[core]\nrepositoryFormatVersion = 1\nlongpaths = true\nhooksPath = /dev/null\n\
                      [checkout]\nworkers = 0\n[gc]\nauto = 0\n";
/// A symlink is written as a plain file, so that it cannot lead a reviewer out of the checkout.
const INERT_CONFIG: &str = "[core]\nsymlinks = false\n";
/// These outrank any `.gitattributes`, so that each file holds exactly the bytes of its blob.
const INERT_ATTRIBUTES: &str = "* -text -ident !eol !filter !working-tree-encoding !diff\n";

/// A directory that is brought to one commit after another, touching only what differs.
pub struct Checkout {
    root: PathBuf,
    /// Kept apart from the index that the reviewer's own git commands could rewrite.
    index: PathBuf,
    /// What differs from the start, as when two names are one to the file system.
    unavoidable: Vec<String>,
}

/// How a reviewer's checkout differs from its commit.
pub struct Swap<'a> {
    pub without: Vec<&'a Side>,
    pub with: Vec<&'a Side>,
    /// Paths from the top, in any letter case, that are left out with all below them.
    pub never: &'a [&'a str],
}

impl Swap<'_> {
    /// Returns the input for `git update-index --index-info`, in which mode 0 removes a path.
    fn index_rows(&self, repo: &Repo, commit: &Oid) -> Result<String> {
        let mut rows = Vec::new();
        for side in &self.without {
            rows.push(format!("0 {commit}\t{}\0", side.path));
        }
        for side in self.with.iter().filter(|side| !self.never_has(&side.path)) {
            rows.push(format!("{} {}\t{}\0", side.mode, side.blob, side.path));
        }
        let tree = repo.inner.find_commit(repo.id(commit)?)?.tree()?;
        tree.walk(TreeWalkMode::PreOrder, |dir, entry| {
            let path = format!("{dir}{}", String::from_utf8_lossy(entry.name_bytes()));
            if entry.kind() != Some(ObjectType::Tree) {
                if self.never_has(&path) {
                    rows.push(format!("0 {commit}\t{path}\0"));
                }
                return TreeWalkResult::Ok;
            }
            let leads_there =
                self.never.iter().any(|it| Path::new(it).starts_with(path.to_lowercase()));
            if leads_there || self.never_has(&path) {
                TreeWalkResult::Ok
            } else {
                TreeWalkResult::Skip
            }
        })?;
        Ok(rows.concat())
    }

    fn never_has(&self, path: &str) -> bool {
        let path = path.to_lowercase();
        self.never.iter().any(|banned| Path::new(&path).starts_with(banned))
    }
}

impl Checkout {
    /// Brings the checkout in `home` to `commit` as git would, for programs to be run in.
    pub fn plain(repo: &Repo, home: &Path, commit: &Oid) -> Result<Self> {
        Self::make(repo, home, commit, None)
    }

    /// Brings the checkout in `home` to `commit` and `swap`, for a reviewer to read.
    pub fn inert(repo: &Repo, home: &Path, commit: &Oid, swap: &Swap) -> Result<Self> {
        Self::make(repo, home, commit, Some(swap))
    }

    /// Returns when the checkout in `home` was last brought to a commit.
    pub fn last_used(home: &Path) -> std::io::Result<SystemTime> {
        home.join("index").metadata()?.modified()
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Returns the paths that were written, added or deleted since the checkout was made.
    pub fn changes(&self) -> Result<Vec<String>> {
        // Our own hook keeps its log in `.review/`, should the reviewer's host call it.
        let list = ["ls-files", "-z", "--modified", "--others", "--exclude=/.review/"];
        let paths = self.git(list).run()?.text();
        let paths = paths.split_terminator('\0').map(str::to_owned);
        Ok(paths.filter(|path| !self.unavoidable.contains(path)).collect())
    }

    fn make(repo: &Repo, home: &Path, commit: &Oid, swap: Option<&Swap>) -> Result<Self> {
        repo.fetch_files_of(commit)?;
        let attempt = || {
            let mut checkout = Self {
                root: home.join("tree"),
                index: home.join("index"),
                unavoidable: Vec::new(),
            };
            checkout.init(repo, commit, swap.is_some())?;
            checkout.fill(repo, commit, swap)?;
            Ok(checkout)
        };
        // Whatever a crash or a reviewer left here, starting over mends it.
        attempt().or_else(|_: Error| {
            fs_err::remove_dir_all(home)?;
            attempt()
        })
    }

    fn init(&self, repo: &Repo, commit: &Oid, is_inert: bool) -> Result<()> {
        let git = self.root.join(".git");
        for stale in
            [&git, &self.root.join(file::REVIEW_DIR)].into_iter().filter(|dir| dir.exists())
        {
            fs_err::remove_dir_all(stale)?;
        }
        for dir in ["refs", "info", "objects/info"] {
            fs_err::create_dir_all(git.join(dir))?;
        }
        let format = if repo.format() == ObjectFormat::Sha1 { "sha1" } else { "sha256" };
        let (config, attributes) =
            if is_inert { (INERT_CONFIG, INERT_ATTRIBUTES) } else { ("", "") };
        let objects = repo.common_dir().join("objects");
        fs_err::write(
            git.join("config"),
            format!("{CONFIG}{config}[extensions]\nobjectFormat = {format}\n"),
        )?;
        fs_err::write(git.join("info/attributes"), attributes)?;
        fs_err::write(git.join("objects/info/alternates"), objects.as_os_str().as_encoded_bytes())?;
        fs_err::write(git.join("HEAD"), format!("{commit}\n"))?;
        if let Some(shallow) = file::read(&repo.common_dir().join("shallow"))? {
            fs_err::write(git.join("shallow"), shallow)?;
        }
        Ok(())
    }

    fn fill(&mut self, repo: &Repo, commit: &Oid, swap: Option<&Swap>) -> Result<()> {
        let own_index = self.root.join(".git/index");
        let mut tree = commit.to_string();
        let rows = swap.map(|swap| swap.index_rows(repo, commit)).transpose()?.unwrap_or_default();
        if !rows.is_empty() {
            let draft = |args: &[&str]| self.git(args).env("GIT_INDEX_FILE", &own_index);
            draft(&["read-tree", &tree]).run()?;
            draft(&["update-index", "-z", "--index-info"]).input(rows).run()?;
            tree = draft(&["write-tree"]).run()?.text();
        }
        self.git(["read-tree", "--reset", "-u", &tree]).run()?;
        if !self.changes()?.is_empty() {
            self.git(["clean", "-ffdxq"]).run()?;
            self.unavoidable = self.changes()?;
        }
        fs_err::copy(&self.index, own_index)?;
        Ok(())
    }

    fn git(&self, args: impl IntoIterator<Item: AsRef<std::ffi::OsStr>>) -> Command {
        Command::new("git")
            .inherit_only(|name| !name.starts_with("GIT_"))
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_DIR", self.root.join(".git"))
            .env("GIT_WORK_TREE", &self.root)
            .env("GIT_INDEX_FILE", &self.index)
            .dir(&self.root)
            .args(args)
    }
}
