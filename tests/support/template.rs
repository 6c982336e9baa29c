//! A world that is set up once, and then copied for each test that starts from it.

use std::fs::{self, DirBuilder, File};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::PathBuf;

use super::World;

/// Writing its files again costs a small part of what the programs that made them did.
pub struct Template {
    /// Where the original was. Some files name that place.
    root: String,
    /// Each directory comes before what it holds.
    entries: Vec<Entry>,
}

struct Entry {
    /// From the root.
    path: PathBuf,
    mode: u32,
    /// `None` for a directory.
    content: Option<Vec<u8>>,
}

impl Template {
    /// Takes all the files of `world` but its programs and git's sample hooks.
    pub fn of(world: &World) -> Self {
        let mut entries = Vec::new();
        let mut unread = vec![world.root.clone()];
        while let Some(path) = unread.pop() {
            if path == world.bin || path.extension().is_some_and(|it| it == "sample") {
                continue;
            }
            let content = if path.is_dir() {
                unread.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
                None
            } else {
                Some(fs::read(&path).unwrap())
            };
            let mode = path.metadata().unwrap().mode();
            entries.push(Entry {
                path: path.strip_prefix(&world.root).unwrap().into(),
                mode,
                content,
            });
        }
        Self { root: world.root.to_str().unwrap().into(), entries }
    }

    pub fn world(&self) -> World {
        let world = World::empty();
        for Entry { path, mode, content } in &self.entries {
            let path = world.root.join(path);
            let Some(content) = content else {
                DirBuilder::new().recursive(true).mode(*mode).create(path).unwrap();
                continue;
            };
            let moved = str::from_utf8(content)
                .map(|it| it.replace(&self.root, world.root.to_str().unwrap()));
            let content = moved.as_ref().map_or(&content[..], String::as_bytes);
            if mode & 0o111 != 0 {
                world.write_program(&path, content);
                continue;
            }
            let mut file = File::options()
                .write(true)
                .create(true)
                .truncate(true)
                .mode(*mode)
                .open(path)
                .unwrap();
            file.write_all(content).unwrap();
        }
        world
    }
}
