//! Files, as they are on disk and as the text would have left them.

use std::io::Read;
use std::path::{Component, Path, PathBuf};

use super::{Overlay, Word, limits};

/// What the text has put at a path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SimulatedFile {
    File(Word),
    /// A copy of what is on disk at another path.
    Copy(PathBuf),
    Directory,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Files(pub Overlay<PathBuf, SimulatedFile>);

impl Files {
    /// Returns the content, unless that takes reading more than `most` bytes from the disk.
    pub fn read(&self, path: &Path, most: usize) -> Option<Word> {
        match self.0.get(path) {
            Some(SimulatedFile::File(content)) => Some(content.clone()),
            Some(SimulatedFile::Copy(original)) => read_text(original, most),
            Some(SimulatedFile::Directory) => None,
            None => read_text(path, most),
        }
    }

    /// Returns what the text itself has written to `path`.
    pub fn written(&self, path: &Path) -> Option<Word> {
        self.0.contains_key(path).then(|| self.read(path, limits::TEXT))?
    }

    /// Returns the length of the file.
    pub fn write(&mut self, path: PathBuf, content: &Word, appends: bool) -> usize {
        let content = match appends.then(|| self.read(&path, limits::DATA)).flatten() {
            Some(before) if before.as_str().len() > limits::TEXT => before,
            // Otherwise a loop that adds to a log would never stop finding new states.
            Some(before)
                if content.known().is_none() && before.as_str().ends_with(content.as_str()) =>
            {
                before
            }
            Some(before) => format!("{before}{content}").into(),
            None => content.clone(),
        };
        let length = content.as_str().len();
        self.0.set(path, SimulatedFile::File(content));
        length
    }

    pub fn copy(&mut self, from: PathBuf, to: PathBuf) {
        let entry = self.0.get(&from).cloned();
        self.0.set(to, entry.unwrap_or(SimulatedFile::Copy(from)));
    }

    pub fn is_dir(&self, path: &Path) -> bool {
        self.0.get(path) == Some(&SimulatedFile::Directory) || path.is_dir()
    }
}

/// Reads only a regular file, as a pipe or a device could make us wait.
fn read_text(path: &Path, most: usize) -> Option<Word> {
    let length = path.metadata().ok().filter(std::fs::Metadata::is_file)?.len();
    if length > most as u64 {
        return Some(Word::unknown());
    }
    let (mut file, mut bytes) = (fs_err::File::open(path).ok()?, Vec::new());
    file.by_ref().take(256).read_to_end(&mut bytes).ok()?;
    // A program is not read any further. Nor is the key, which must never become part of a word.
    if bytes.contains(&0) || (bytes.len() <= 64 && str::from_utf8(&bytes).is_err()) {
        return None;
    }
    file.take(limits::TEXT as u64).read_to_end(&mut bytes).ok()?;
    Some(
        String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n").into(),
    )
}

/// Returns the path that `word` names from `dir`, with `.` and `..` worked out as `cd` does.
pub fn resolve(dir: Option<&Path>, word: &Word) -> Option<PathBuf> {
    let given = Path::new(word.known()?);
    let mut path = if given.has_root() { PathBuf::new() } else { dir?.into() };
    for component in given.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(path.pop()),
            _ => path.push(component),
        }
    }
    Some(path)
}

pub fn path_word(path: Option<&Path>) -> Word {
    path.and_then(Path::to_str).map_or_else(Word::unknown, Word::from)
}
