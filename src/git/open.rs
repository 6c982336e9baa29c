//! Opens each repository that git itself would.

use std::path::{Path, PathBuf};
use std::sync::Once;

use git2::{ErrorCode, Repository, RepositoryOpenFlags};

use super::command;
use crate::model::Result;

/// Opens the repository that holds `dir`, if one does.
pub fn find(dir: &Path) -> Result<Option<Repository>> {
    allow_partial_clones();
    match Repository::open_ext(dir, RepositoryOpenFlags::empty(), [""; 0]) {
        Ok(repo) => Ok(Some(repo)),
        Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
        // Git has more ways than the library to be told that another user's repository is safe.
        Err(error) if error.code() == ErrorCode::Owner => Ok(Some(as_git_does(dir).ok_or(error)?)),
        Err(error) => Err(error.into()),
    }
}

fn as_git_does(dir: &Path) -> Option<Repository> {
    let ask = |option| Some(PathBuf::from(command(dir, ["rev-parse", option]).run().ok()?.text()));
    // Opened this way, its owner is not checked.
    let mut repo = Repository::open_bare(ask("--absolute-git-dir")?).ok()?;
    if let Some(top) = ask("--show-toplevel") {
        repo.set_workdir(&top, false).ok()?;
    }
    Some(repo)
}

/// Git before 2.25 marked a partial clone with this extension. It asks nothing of a reader but to
/// expect missing objects, which we fetch through the program.
#[expect(unsafe_code, reason = "the library has no safe way to set this")]
fn allow_partial_clones() {
    static ONCE: Once = Once::new();
    // SAFETY: the list is read only when a repository is opened or made, and `Once` holds every
    // thread that would open one until it is set.
    ONCE.call_once(|| drop(unsafe { git2::opts::set_extensions(&["partialclone"]) }));
}
