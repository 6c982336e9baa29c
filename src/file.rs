//! Reads files as people save them, and writes them whole or not at all.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use crate::model::{Error, Result, text};
use crate::platform;

/// The name of the state directory in a worktree.
pub const REVIEW_DIR: &str = ".review";
/// Where specs and tasks are kept: our own directory, and flow-next's two.
pub const SPEC_DIRS: [&str; 3] = [".specs", ".flow/specs", ".flow/tasks"];
/// The start of the name of a file that is still being written.
pub const PARTIAL_PREFIX: &str = ".mergeseal-partial-";

/// Returns the file's content, or `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs_err::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(error.into()),
    }
}

/// Returns the file's text without a byte-order mark, or `None` if there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    read(path)?.map(|bytes| Ok(text::decode(&bytes, path.display())?.to_owned())).transpose()
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let invalid = |error| Error::usage(format!("{} is not valid: {error}", path.display()));
    read_text(path)?.map(|text| serde_json::from_str(&text).map_err(invalid)).transpose()
}

/// Returns the `*.json` files in `dir` by name; none if there is no such directory.
pub fn json_files(dir: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut paths: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|e| e == "json")).collect();
    paths.sort();
    paths
}

/// Replaces the file in one step, keeping its permissions. A symlink is replaced, not followed.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let staged = stage(path, content.as_ref(), 0o666)?;
    if let Some(old) = path.symlink_metadata().ok().filter(std::fs::Metadata::is_file) {
        staged.as_file().set_permissions(old.permissions())?;
    }
    staged.persist(path).map_err(|failure| cannot_write(path, failure.error))?;
    Ok(())
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write(path, serde_json::to_string_pretty(value)? + "\n")
}

/// Makes the file in one step with `mode`, unless it exists. Returns whether this call made it.
pub fn create(path: &Path, content: impl AsRef<[u8]>, mode: u32) -> Result<bool> {
    match stage(path, content.as_ref(), mode)?.persist_noclobber(path) {
        Ok(_) => Ok(true),
        Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(failure) => Err(cannot_write(path, failure.error)),
    }
}

/// Removes the file if it exists.
pub fn remove(path: &Path) -> Result<()> {
    match fs_err::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
        _ => Ok(()),
    }
}

/// Makes the directory that will hold `path`. A `.review/` on the way is made to ignore itself.
pub fn make_parent(path: &Path) -> Result<&Path> {
    let dir = path.parent().filter(|dir| !dir.as_os_str().is_empty()).unwrap_or(Path::new("."));
    if !dir.is_dir() {
        fs_err::create_dir_all(dir)?;
    }
    if let Some(review) = dir.ancestors().find(|dir| dir.ends_with(REVIEW_DIR)) {
        let ignore = review.join(".gitignore");
        if !ignore.symlink_metadata().is_ok_and(|file| file.len() > 0) {
            fs_err::write(ignore, "*\n")?;
        }
    }
    Ok(dir)
}

fn stage(path: &Path, content: &[u8], mode: u32) -> Result<NamedTempFile> {
    let dir = make_parent(path)?;
    let mut builder = tempfile::Builder::new();
    builder.prefix(PARTIAL_PREFIX);
    if let Some(permissions) = platform::permissions(mode) {
        builder.permissions(permissions);
    }
    let staged = builder.tempfile_in(dir).and_then(|mut staged| {
        staged.as_file_mut().write_all(content)?;
        staged.as_file().sync_all()?;
        Ok(staged)
    });
    staged.map_err(|error| cannot_write(path, error))
}

fn cannot_write(path: &Path, error: std::io::Error) -> Error {
    Error::failed(format!("{} could not be written: {}", path.display(), error.kind()))
        .hint(Error::DISK_HINT)
        .caused_by(error)
}
