//! Where a path really leads.

use std::path::{Component, Path, PathBuf};

/// As many links as the kernel follows.
const MOST_LINKS: usize = 40;

/// An absolute path with its symlinks followed. It need not exist, and its end may be a glob.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RealPath(PathBuf);

/// How a place stands to a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    /// It is that path, or lies in it.
    Within,
    /// It is a directory this many levels above that path.
    Above(usize),
    Apart,
}

impl RealPath {
    pub fn new(path: &Path) -> Self {
        let mut resolved = PathBuf::new();
        walk(&mut resolved, path, &mut 0);
        Self(resolved)
    }

    /// Returns the place of the entry itself, which is what `rm` and `mv` act on if it is a link.
    pub fn of_entry(path: &Path) -> Self {
        match (path.parent(), path.file_name()) {
            (Some(dir), Some(name)) if !path.as_os_str().to_string_lossy().ends_with('/') => {
                Self(Self::new(dir).0.join(name))
            }
            _ => Self::new(path),
        }
    }

    /// Takes `path` as it is written, without asking the disk.
    pub fn literal(path: PathBuf) -> Self {
        Self(path)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// A glob stands in a relation if anything that it fits does.
    pub fn relation_to(&self, path: &Path) -> Relation {
        let mut theirs = path.components();
        for ours in self.0.components() {
            match theirs.next() {
                None => return Relation::Within,
                Some(name)
                    if fits(
                        &ours.as_os_str().to_string_lossy(),
                        &name.as_os_str().to_string_lossy(),
                    ) => {}
                Some(_) => return Relation::Apart,
            }
        }
        match theirs.count() {
            0 => Relation::Within,
            levels => Relation::Above(levels),
        }
    }
}

fn walk(resolved: &mut PathBuf, path: &Path, links: &mut usize) {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            Component::Prefix(_) | Component::RootDir => resolved.push(component),
            Component::Normal(name) => {
                resolved.push(name);
                if let Some(target) = resolved.read_link().ok().filter(|_| *links < MOST_LINKS) {
                    *links += 1;
                    resolved.pop();
                    walk(resolved, &target, links);
                }
            }
        }
    }
}

/// Ignores case, as the usual file systems of macOS and Windows do. As in a shell, only a dot fits
/// a leading dot.
fn fits(pattern: &str, name: &str) -> bool {
    pattern.eq_ignore_ascii_case(name)
        || (pattern.contains(['*', '?', '['])
            && pattern.starts_with('.') == name.starts_with('.')
            && fast_glob::glob_match(pattern, name))
}
