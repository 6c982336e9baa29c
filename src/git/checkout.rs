//! Clean checkouts for reviewers.
//!
//! Each is a repository of its own that borrows the real one's objects. So it is not among the real
//! one's worktrees, and none of its hooks, filters or settings apply.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use git2::ObjectFormat;

use super::Repo;
use super::diff::Side;
use crate::file;
use crate::model::{Oid, Result};
use crate::process::Command;

/// A symlink is written as a plain file, so that it cannot lead a reviewer out of the checkout.
const CONFIG: &str = "[core]\nsymlinks = false\nlongpaths = true\nhooksPath = /dev/null\n\
                      [checkout]\nworkers = 0\n[gc]\nauto = 0\n";
/// These outrank any `.gitattributes`, so that each file holds exactly the bytes of its blob.
const ATTRIBUTES: &str = "* -text -ident !eol !filter !working-tree-encoding !diff\n";

/// A directory that is brought to one commit after another, touching only what differs.
pub struct Checkout {
    root: PathBuf,
    /// Kept apart from the index that the reviewer's own git commands could rewrite.
    index: PathBuf,
}

impl Checkout {
    /// Brings the checkout in `home` to `commit`, except that the paths `without` are left out and
    /// the files `with` are put in.
    pub fn of(
        repo: &Repo,
        home: &Path,
        commit: &Oid,
        without: &[&Side],
        with: &[&Side],
    ) -> Result<Self> {
        repo.fetch_files_of(commit)?;
        let checkout = Self { root: home.join("tree"), index: home.join("index") };
        let fill =
            || checkout.init(repo, commit).and_then(|()| checkout.fill(commit, without, with));
        // Whatever a crash or a reviewer left here, starting over mends it.
        fill().or_else(|_| {
            fs_err::remove_dir_all(home)?;
            fill()
        })?;
        Ok(checkout)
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
        Ok(paths.split_terminator('\0').map(str::to_owned).collect())
    }

    fn init(&self, repo: &Repo, commit: &Oid) -> Result<()> {
        let git = self.root.join(".git");
        if git.exists() {
            fs_err::remove_dir_all(&git)?;
        }
        for dir in ["refs", "info", "objects/info"] {
            fs_err::create_dir_all(git.join(dir))?;
        }
        let format = if repo.format() == ObjectFormat::Sha1 { "sha1" } else { "sha256" };
        let version = "[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat";
        let objects = repo.common_dir().join("objects");
        fs_err::write(git.join("config"), format!("{CONFIG}{version} = {format}\n"))?;
        fs_err::write(git.join("info/attributes"), ATTRIBUTES)?;
        fs_err::write(git.join("objects/info/alternates"), objects.as_os_str().as_encoded_bytes())?;
        fs_err::write(git.join("HEAD"), format!("{commit}\n"))?;
        if let Some(shallow) = file::read(&repo.common_dir().join("shallow"))? {
            fs_err::write(git.join("shallow"), shallow)?;
        }
        Ok(())
    }

    fn fill(&self, commit: &Oid, without: &[&Side], with: &[&Side]) -> Result<()> {
        let own_index = self.root.join(".git/index");
        let mut tree = commit.to_string();
        if !(without.is_empty() && with.is_empty()) {
            let row = |mode: &str, side: &Side| format!("{mode} {}\t{}\0", side.blob, side.path);
            let removals = without.iter().map(|side| row("0", side));
            let rows: String =
                removals.chain(with.iter().map(|side| row(&side.mode, side))).collect();
            let draft = |args: &[&str]| self.git(args).env("GIT_INDEX_FILE", &own_index);
            draft(&["read-tree", &tree]).run()?;
            draft(&["update-index", "-z", "--index-info"]).input(rows).run()?;
            tree = draft(&["write-tree"]).run()?.text();
        }
        self.git(["read-tree", "--reset", "-u", &tree]).run()?;
        self.git(["clean", "-ffdxq"]).run()?;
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
