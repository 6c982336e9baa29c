//! A world that is set up once, and then copied for each test that starts from it.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use sha2::{Digest, Sha256};

use super::World;
use super::world::write_new;

static TEMPLATES: Mutex<BTreeMap<String, Arc<OnceLock<Template>>>> = Mutex::new(BTreeMap::new());

impl World {
    /// Returns a copy of the world that `set_up` makes. It runs once for each `name`, and must leave
    /// no worker running. Only files are copied: not the world's `env`, and not its `bin`.
    /// Their times are new, so the index of the records is out of date until the next one is written.
    pub fn copy_of(name: &str, set_up: impl FnOnce() -> Self) -> Self {
        let template = Arc::clone(TEMPLATES.lock().unwrap().entry(name.into()).or_default());
        template.get_or_init(|| Template::of(&set_up())).world()
    }
}

/// Writing its files again costs a small part of what the programs that made them did.
struct Template {
    /// Where the original was. Some files name that place.
    root: PathBuf,
    /// By their paths from the root, so each directory comes before what it holds.
    entries: BTreeMap<PathBuf, Entry>,
}

enum Entry {
    Dir { mode: u32 },
    File { mode: u32, content: Vec<u8> },
    Link { target: String },
}

impl Template {
    /// Takes all the files of `world` but its programs and git's sample hooks.
    fn of(world: &World) -> Self {
        let mut entries = BTreeMap::new();
        let mut unread = vec![world.root.clone()];
        while let Some(path) = unread.pop() {
            let is_sample = path.extension().is_some_and(|it| it == "sample");
            if path == world.bin || is_sample {
                continue;
            }
            let metadata = path.symlink_metadata().unwrap();
            let mode = metadata.mode();
            let entry = if metadata.is_symlink() {
                Entry::Link { target: path.read_link().unwrap().to_str().unwrap().into() }
            } else if metadata.is_dir() {
                unread.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
                Entry::Dir { mode }
            } else {
                Entry::File { mode, content: fs::read(&path).unwrap() }
            };
            entries.insert(path.strip_prefix(&world.root).unwrap().into(), entry);
        }
        Self { root: world.root.clone(), entries }
    }

    fn world(&self) -> World {
        let world = World::with_programs_only();
        let (old, new) = (names_of(&self.root), names_of(&world.root));
        let moved = |text: &str| {
            old.iter().zip(&new).fold(text.to_owned(), |text, (old, new)| text.replace(old, new))
        };
        for (path, entry) in &self.entries {
            let path = world.root.join(moved(path.to_str().unwrap()));
            match entry {
                Entry::Dir { mode } => {
                    DirBuilder::new().recursive(true).mode(*mode).create(path).unwrap();
                }
                Entry::File { mode, content } => match str::from_utf8(content) {
                    Ok(text) if self.is_sealed_with_its_place(text) => {
                        let resealed = world.seal(serde_json::from_str(&moved(text)).unwrap());
                        write_new(&path, resealed.as_bytes(), *mode);
                    }
                    Ok(text) => write_new(&path, moved(text).as_bytes(), *mode),
                    Err(_) => write_new(&path, content, *mode),
                },
                Entry::Link { target } => symlink(moved(target), path).unwrap(),
            }
        }
        world
    }

    /// A workflow's files name their worktree under a seal, so a copy must be sealed again. The key
    /// is there by then, as `home` sorts before `repo`.
    fn is_sealed_with_its_place(&self, text: &str) -> bool {
        text.contains("\"seal\": ") && text.contains(self.root.to_str().unwrap())
    }
}

/// Returns each way in which a file, or its name, may tell that its world is at `root`. The user's
/// list of clones, the reviewers' checkouts and a workflow's run go by digests of paths.
fn names_of(root: &Path) -> [String; 3] {
    let root = root.to_str().unwrap();
    let digest = |path: &str| hex::encode(&Sha256::digest(format!("{root}/{path}"))[..8]);
    [root.into(), digest("repo"), digest("repo/.git")]
}
