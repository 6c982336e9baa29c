//! One change that putting the hook in, or taking it out, makes.

use std::path::{Path, PathBuf};

use super::config::INCLUDE_KEY;
use crate::git::Repo;
use crate::model::Result;
use crate::{file, platform};

#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    /// Writes an executable file. With `aside`, the one that is there moves to that place.
    Write {
        path: PathBuf,
        text: String,
        aside: Option<PathBuf>,
    },
    Move {
        from: PathBuf,
        to: PathBuf,
    },
    Remove(PathBuf),
    /// Removes the links in a directory, and then the directory if that leaves it empty.
    Sweep(PathBuf),
    /// Makes `path` the last file that git's `config` file includes; with `None`, includes none.
    Include {
        config: PathBuf,
        path: Option<String>,
    },
    /// Has Git LFS install the hook whose work ours has been doing.
    InviteLfs,
    /// Adds a line to someone's file, or takes it out.
    Line {
        path: PathBuf,
        line: String,
        is_wanted: bool,
    },
}

impl Step {
    /// Returns the step that gives `path` this text, unless it has it and can be run.
    pub fn write(path: &Path, text: &str) -> Option<Self> {
        let is_done = is_executable(path) && read(path) == text;
        (!is_done).then(|| Self::Write { path: path.into(), text: text.into(), aside: None })
    }

    pub fn remove(path: &Path) -> Option<Self> {
        exists(path).then(|| Self::Remove(path.into()))
    }

    pub fn line(path: &Path, line: &str, is_wanted: bool) -> Option<Self> {
        let is_there = read(path).lines().any(|other| other == line);
        (is_there != is_wanted).then(|| Self::Line {
            path: path.into(),
            line: line.into(),
            is_wanted,
        })
    }

    pub fn apply(&self, repo: &Repo) -> Result<()> {
        match self {
            Self::Write { path, text, aside } => write(path, text, aside.as_deref()),
            Self::Move { from, to } => {
                file::make_parent(to)?;
                Ok(fs_err::rename(from, to)?)
            }
            // It fails if Git LFS is gone, or if another hook is there. Then it had no place anyway.
            Self::InviteLfs => repo.git(["lfs", "update"]).output().map(drop),
            Self::Remove(path) => file::remove(path),
            Self::Sweep(dir) => {
                for link in entries(dir).iter().filter(|entry| entry.is_symlink()) {
                    file::remove(link)?;
                }
                let _ = std::fs::remove_dir(dir);
                Ok(())
            }
            Self::Include { config, path } => {
                let git_config = || repo.git(["config", "--file"]).arg(config);
                // This fails if the key is not there, which is no fault.
                let unset = git_config().args(["--unset-all", INCLUDE_KEY]);
                match path {
                    Some(path) => {
                        unset.output()?;
                        git_config().args([INCLUDE_KEY, path]).run()?
                    }
                    None => unset.run()?,
                };
                Ok(())
            }
            Self::Line { path, line, is_wanted } => {
                let path = &dunce::canonicalize(path).unwrap_or_else(|_| path.clone());
                let before = file::read(path)?.unwrap_or_default();
                let after =
                    if *is_wanted { with_line(before, line) } else { without_line(&before, line) };
                if after.is_empty() { file::remove(path) } else { file::write(path, after) }
            }
        }
    }
}

fn write(path: &Path, text: &str, aside: Option<&Path>) -> Result<()> {
    // Written first, so that a full disk cannot leave the other hook moved and uncalled.
    let staged = path.with_file_name(format!("{}hook", file::PARTIAL_PREFIX));
    for left_over in entries(staged.parent().unwrap_or(path)) {
        if name(&left_over).starts_with(file::PARTIAL_PREFIX) {
            file::remove(&left_over)?;
        }
    }
    file::create(&staged, text, 0o777)?;
    if let Some(aside) = aside {
        file::make_parent(aside)?;
        fs_err::rename(path, aside)?;
    }
    Ok(fs_err::rename(staged, path)?)
}

/// A file that had no line end at its end has none afterwards, so that it can be restored exactly.
fn with_line(mut text: Vec<u8>, line: &str) -> Vec<u8> {
    let is_open = text.last().is_some_and(|last| *last != b'\n');
    text.extend(if is_open { format!("\n{line}") } else { format!("{line}\n") }.bytes());
    text
}

fn without_line(text: &[u8], line: &str) -> Vec<u8> {
    let lines = text.split(|byte| *byte == b'\n');
    lines.filter(|other| other.trim_ascii_end() != line.as_bytes()).collect::<Vec<_>>().join(&b'\n')
}

/// Returns the file's text; none if it cannot be read. A hook may be a compiled program.
pub fn read(path: &Path) -> String {
    String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into()
}

/// Also true of a link that leads nowhere.
pub fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

pub fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && platform::is_executable(&file))
}

pub fn entries(dir: &Path) -> Vec<PathBuf> {
    let entries = dir.read_dir().into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

pub fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_comes_out_as_it_went_in() {
        for text in ["", "a", "a\n", "a\r\nb\r\n", "\u{feff}a\n\n"] {
            let with = with_line(text.into(), "rc: x");
            assert!(String::from_utf8_lossy(&with).lines().any(|line| line == "rc: x"));
            assert_eq!(without_line(&with, "rc: x"), text.as_bytes());
        }
    }
}
