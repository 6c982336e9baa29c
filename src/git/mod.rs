//! The only door to git. The library serves reads, with no child process; the program does the rest.

mod change;
pub mod checkout;
mod config;
mod confined;
mod content;
pub mod diff;
pub mod fetch;
mod find;
mod history;
pub mod jj;
mod net_lines;
mod open;
mod remote;
mod replay;
mod side_repo;
mod snapshot;
mod worktrees;

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

pub use change::{Change, FileChange, Target};
pub use config::ConfigScope;
use git2::ObjectFormat;
pub use net_lines::NetLines;
pub use remote::host_and_path;
pub use side_repo::{Edit, SideRepo};
pub use worktrees::Worktree;

use crate::confinement::Confinement;
use crate::env;
use crate::model::{Error, Oid, Result};
use crate::process::Command;

impl From<git2::Error> for Error {
    fn from(error: git2::Error) -> Self {
        Self::failed(format!("git: {}", error.message())).caused_by(error)
    }
}

/// Returns the top of the worktree that holds `dir`, without opening the repository.
pub fn worktree_root(dir: &Path) -> Option<&Path> {
    dir.ancestors().find(|dir| dir.join(".git").symlink_metadata().is_ok())
}

/// Returns `git ARGS`, to be run in `dir`. It never prompts, and it sees history as a remote would.
pub fn command(dir: &Path, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
    Command::new("git")
        .dir(dir)
        .env("GIT_TERMINAL_PROMPT", "0")
        .env("GIT_NO_REPLACE_OBJECTS", "1")
        .args(args)
}

/// One worktree of a repository, or a bare repository.
pub struct Repo {
    inner: git2::Repository,
    config: OnceCell<config::Config>,
    is_offline: bool,
    /// What `git diff-tree` has printed, by its arguments. Two ids always differ in the same way.
    tree_diffs: RefCell<HashMap<String, Vec<u8>>>,
}

impl Repo {
    /// Opens the repository that holds `dir`, if one does.
    pub fn find(dir: &Path) -> Result<Option<Self>> {
        let Some(inner) = open::find(dir)? else { return Ok(None) };
        Ok(Some(Self {
            inner,
            config: OnceCell::new(),
            is_offline: false,
            tree_diffs: RefCell::default(),
        }))
    }

    pub fn open(dir: &Path) -> Result<Self> {
        Self::find(dir)?
            .ok_or_else(|| Error::usage(format!("{} is not in a git repository", dir.display())))
    }

    /// Keeps git from every remote, even for what a partial clone lacks.
    #[must_use]
    pub fn offline(self) -> Self {
        Self { is_offline: true, ..self }
    }

    /// Opens the repository that git runs a hook for.
    pub fn of_hook() -> Result<Self> {
        let here = std::env::current_dir()?;
        // Git names the repository this way when it is not in a plain `.git` directory here.
        let Some(git_dir) = env::path("GIT_DIR") else { return Self::open(&here) };
        let named = Self::open(&git_dir)?;
        // A separate git directory does not record its worktree, but git runs the hook there.
        let found = Self::find(&here).ok().flatten();
        Ok(found.filter(|found| found.git_dir() == named.git_dir()).unwrap_or(named))
    }

    /// Returns the top of this worktree; for a bare repository, its own directory.
    pub fn root(&self) -> &Path {
        trimmed(self.inner.workdir().unwrap_or(self.inner.path()))
    }

    /// Returns this worktree's own git directory.
    pub fn git_dir(&self) -> &Path {
        trimmed(self.inner.path())
    }

    /// Returns the git directory that all worktrees share.
    pub fn common_dir(&self) -> &Path {
        trimmed(self.inner.commondir())
    }

    /// Returns the top of the main worktree, unless the repository is bare.
    pub fn main_worktree(&self) -> Option<PathBuf> {
        if self.git_dir() != self.common_dir() {
            let main = open::find(self.common_dir()).ok()??;
            // With a separate git directory nothing records the main worktree, and libgit2 guesses.
            return main
                .workdir()
                .filter(|top| top.join(".git").exists())
                .map(|top| trimmed(top).into());
        }
        self.inner.workdir().map(|top| trimmed(top).into())
    }

    /// Returns `git ARGS`, to be run at [`Self::root`].
    pub fn git(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
        self.git_with(Vec::new(), args)
    }

    /// The same, with `settings` laid over its config.
    fn git_with(
        &self,
        mut settings: Vec<(String, String)>,
        args: impl IntoIterator<Item: AsRef<OsStr>>,
    ) -> Command {
        let mut git = command(self.root(), args);
        let confinement = Confinement::current();
        if self.is_offline || confinement.is_some_and(|it| !it.may_reach_remotes) {
            git = git.env("GIT_ALLOW_PROTOCOL", "none");
        }
        if confinement.is_some() {
            settings.extend(self.confining_settings());
        }
        if settings.is_empty() {
            return git;
        }
        // As variables, because `-c` cannot take a name with `=` in it, and shows a token to `ps`.
        // The user's own come first.
        let first = env::var("GIT_CONFIG_COUNT").and_then(|count| count.parse().ok()).unwrap_or(0);
        git = git.env("GIT_CONFIG_COUNT", (first + settings.len()).to_string());
        for (number, (name, value)) in (first..).zip(settings) {
            git = git
                .env(format!("GIT_CONFIG_KEY_{number}"), name)
                .env(format!("GIT_CONFIG_VALUE_{number}"), value);
        }
        git
    }

    /// Returns whether the work tree has no changes and no untracked files.
    pub fn is_clean(&self) -> Result<bool> {
        let status =
            self.git(["--no-optional-locks", "status", "--porcelain", "--untracked-files=normal"]);
        Ok(status.run()?.stdout.is_empty())
    }

    /// Returns who is at the keyboard, as git knows them.
    pub fn user(&self) -> String {
        self.config("user.email").or(self.config("user.name")).unwrap_or("unknown").into()
    }

    /// Returns the checked-out branch, even one with no commit yet; `None` if HEAD is detached.
    pub fn head_branch(&self) -> Option<String> {
        self.symbolic_ref("HEAD")?.strip_prefix("refs/heads/").map(str::to_owned)
    }

    pub fn symbolic_ref(&self, name: &str) -> Option<String> {
        Some(self.inner.find_reference(name).ok()?.symbolic_target().ok()??.to_owned())
    }

    /// Returns what the ref with this full name points at.
    pub fn reference(&self, name: &str) -> Option<Oid> {
        self.inner.refname_to_id(name).ok().map(ours)
    }

    /// Returns the full names of the refs that match `glob`, such as `refs/heads/*`.
    pub fn references(&self, glob: &str) -> Result<Vec<String>> {
        let mut references = self.inner.references_glob(glob)?;
        Ok(references.names().flatten().map(str::to_owned).collect())
    }

    /// Returns the commit that `revision` names, if it is here.
    pub fn find_commit(&self, revision: &str) -> Option<Oid> {
        Some(ours(self.inner.revparse_single(revision).ok()?.peel_to_commit().ok()?.id()))
    }

    pub fn commit(&self, revision: &str) -> Result<Oid> {
        self.find_commit(revision)
            .ok_or_else(|| Error::usage(format!("`{revision}` does not name a commit here")))
    }

    /// Like [`Self::commit`], but a full id need not be in this clone.
    pub fn commit_or_full_id(&self, revision: &str) -> Result<Oid> {
        self.commit(revision).or_else(|error| revision.parse().map_err(|_| error))
    }

    pub fn tree_of(&self, commit: &Oid) -> Result<Oid> {
        Ok(ours(self.inner.find_commit(self.id(commit)?)?.tree_id()))
    }

    /// Returns the base of a first push.
    pub fn empty_tree(&self) -> Result<Oid> {
        Ok(ours(git2::Oid::hash_object_ext(git2::ObjectType::Tree, &[], self.format())?))
    }

    /// Returns the content of `path` at `commit`; `None` only if there is no such entry.
    pub fn file_at(&self, commit: &Oid, path: &str) -> Result<Option<Vec<u8>>> {
        let tree = self.inner.find_commit(self.id(commit)?)?.tree();
        let content = tree.and_then(|tree| match tree.get_path(Path::new(path)) {
            Ok(entry) => Ok(Some(self.inner.find_blob(entry.id())?.content().to_vec())),
            Err(error) if error.class() == git2::ErrorClass::Tree => Ok(None),
            Err(error) => Err(error),
        });
        match content {
            // A partial clone fetches what it lacks, but only through the program.
            Err(error) if error.class() == git2::ErrorClass::Odb => self.fetch_file(commit, path),
            content => Ok(content?),
        }
    }

    /// Returns the paths of the files that are directly in `dir` at `commit`.
    pub fn files_in(&self, commit: &Oid, dir: &str) -> Result<Vec<String>> {
        // The library can say that there is no such directory, unless a partial clone lacks the tree.
        let tree = self.inner.find_commit(self.id(commit)?)?.tree();
        let entry = tree.and_then(|tree| tree.get_path(Path::new(dir)));
        if entry.is_err_and(|error| error.class() == git2::ErrorClass::Tree) {
            return Ok(Vec::new());
        }
        let list = self.git(["ls-tree", "-z", "--name-only", commit.as_str(), "--"]);
        let paths = list.arg(format!("{dir}/")).run()?.text();
        Ok(paths.split_terminator('\0').map(Into::into).collect())
    }

    /// Returns a file of `commit` as a reviewer reads it; `None` if it is binary, or not at hand.
    pub fn text_at(&self, commit: &Oid, path: &str) -> Option<String> {
        let bytes = self.file_at(commit, path).ok()??;
        let text = content::Encoding::of(&bytes).comparable(&bytes)?;
        Some(String::from_utf8_lossy(&text).into())
    }

    /// Returns the content of `path` in the index; `None` if it is not there.
    pub fn staged_file(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let Some(entry) = self.inner.index()?.get_path(Path::new(path), 0) else { return Ok(None) };
        Ok(Some(self.inner.find_blob(entry.id)?.content().to_vec()))
    }

    fn fetch_file(&self, commit: &Oid, path: &str) -> Result<Option<Vec<u8>>> {
        let listing = self.git(["--literal-pathspecs", "ls-tree", commit.as_str(), "--", path]);
        if listing.run()?.stdout.is_empty() {
            return Ok(None);
        }
        Ok(Some(self.git(["cat-file", "blob", &format!("{commit}:{path}")]).run()?.stdout))
    }

    fn format(&self) -> ObjectFormat {
        self.inner.object_format()
    }

    fn id(&self, oid: &Oid) -> Result<git2::Oid> {
        Ok(git2::Oid::from_str_ext(oid.as_str(), self.format())?)
    }
}

fn ours(id: git2::Oid) -> Oid {
    id.to_string().parse().expect("libgit2 prints full ids")
}

/// Drops the slash that libgit2 leaves on a directory.
fn trimmed(dir: &Path) -> &Path {
    dir.components().as_path()
}
