//! A scratch home, repository and remote, with nothing inherited from the machine.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use super::{BLOCK, PASS, Ran};

/// A long run can be given a directory with copies of `mergeseal` and `fixtures`, which no later
/// build or edit then changes under it.
#[expect(clippy::disallowed_methods, reason = "the variable is the tests' own")]
fn copied(name: &str) -> Option<PathBuf> {
    Some(Path::new(&std::env::var_os("MERGESEAL_TEST_COPY")?).join(name))
}

pub fn fixture(name: &str) -> PathBuf {
    let own = || Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    copied("fixtures").unwrap_or_else(own).join(name)
}

/// `cargo test` has to be quick. The other suites keep to what users have: a disk, and a locale.
pub(super) fn is_quick_suite() -> bool {
    env!("CARGO_CRATE_NAME") == "suite"
}

/// Returns the size of a long test that both `cargo test` and the fault run play.
pub fn sized<T>(quick: T, full: T) -> T {
    if is_quick_suite() { quick } else { full }
}

/// Returns where worlds are made. They are thousands of small files, so memory is the quickest
/// place, where Linux offers it. A container's is often too small, and lets no file be run.
#[cfg(target_os = "linux")]
fn scratch_dir() -> PathBuf {
    use rustix::fs::{StatVfsMountFlags, statvfs};

    const MEMORY: &str = "/dev/shm";
    let is_usable = statvfs(MEMORY).is_ok_and(|it| {
        let is_restricted =
            it.f_flag.intersects(StatVfsMountFlags::NOEXEC | StatVfsMountFlags::RDONLY);
        !is_restricted && it.f_bavail * it.f_frsize > 2 << 30
    });
    if is_quick_suite() && is_usable { MEMORY.into() } else { std::env::temp_dir() }
}

#[cfg(not(target_os = "linux"))]
fn scratch_dir() -> PathBuf {
    std::env::temp_dir()
}

/// `origin` looks like GitHub's `acme/widgets`, but is served from a bare repository next door.
///
/// `origin/main` is one commit. `feature`, which is checked out, adds one and is pull request 7
/// into `main`. `docs` adds another and is pull request 8 into `feature`.
pub struct World {
    pub root: PathBuf,
    pub home: PathBuf,
    pub repo: PathBuf,
    pub remote: PathBuf,
    /// First on `PATH`. It holds mergeseal and the stand-ins for `cursor-agent` and `gh`.
    pub bin: PathBuf,
    /// The whole environment of every command.
    pub env: BTreeMap<String, String>,
    _scratch: TempDir,
}

const HISTORY: &str = r"
    git init -q --bare ../remote.git; git -C ../remote.git config receive.denyDeleteCurrent ignore
    git init -q; git remote add origin git@github.com:acme/widgets.git
    mkdir src; printf 'def add(a, b):\n    return a + b\n' > src/calc.py; echo '# widgets' > README.md
    git add .; git commit -qm 'Add calc'
    git checkout -qb feature; printf '\ndef div(a, b):\n    return a / b\n' >> src/calc.py; git commit -qam 'Add div'
    git checkout -qb docs; echo Usage >> README.md; git commit -qam Document
    git push -qu origin main feature docs; git remote set-head origin main; git checkout -q feature";

impl World {
    /// Returns a world with its history, and with mergeseal on `PATH` but not installed.
    pub fn new() -> Self {
        Self::copy_of("history", || {
            let world = Self::empty();
            world.make_history();
            world
        })
    }

    /// The same with a fixed date on every commit, so that their ids are the same every time.
    pub fn dated() -> Self {
        let with_dates = |mut world: Self| {
            for date in ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"] {
                world.env.insert(date.into(), "2026-12-01T12:00:00Z".into());
            }
            world
        };
        with_dates(Self::copy_of("dated history", || {
            let world = with_dates(Self::empty());
            world.make_history();
            world
        }))
    }

    /// Returns a new world once `script` has run, which it does only for the first test that asks.
    pub fn after(script: &str) -> Self {
        Self::copy_of(script, || {
            let world = Self::new();
            world.sh(script);
            world
        })
    }

    /// The same with both doors installed: the hook, and git's own.
    pub fn gated() -> Self {
        Self::after("mergeseal install --project . --gate-only")
    }

    /// The same once `feature`, and so pull request 7, has passed its review.
    pub fn passed() -> Self {
        Self::after("mergeseal review")
    }

    /// The same once it has been blocked, by a reviewer that goes on replying with [`BLOCK`].
    pub fn blocked() -> Self {
        Self::copy_of("blocked", || {
            let world = Self::new();
            world.reviewer_replies(BLOCK);
            world.run("mergeseal review").exits(1);
            world
        })
    }

    /// Returns a world in which `repo` is an empty directory.
    pub fn empty() -> Self {
        let world = Self::with_programs_only();
        world.furnish_home();
        world
    }

    pub(super) fn with_programs_only() -> Self {
        let scratch = tempfile::tempdir_in(scratch_dir()).unwrap();
        let root = scratch.path().canonicalize().unwrap();
        let [home, repo, bin, tmp] = ["home", "repo", "bin", "tmp"].map(|name| root.join(name));
        for dir in [&home, &repo, &bin, &tmp] {
            fs::create_dir(dir).unwrap();
        }
        let path = format!("{}:/usr/bin:/bin", bin.display());
        let no_bus = format!("unix:path={}/no-bus", root.display());
        let env = [
            ("HOME", home.to_str().unwrap()),
            ("PATH", &path),
            ("TMPDIR", tmp.to_str().unwrap()),
            ("SHELL", "/bin/bash"),
            // These keep every test away from the machine's keychain, and from its session bus.
            ("MERGESEAL_NO_KEYCHAIN", "1"),
            ("DBUS_SESSION_BUS_ADDRESS", &no_bus),
            // Each program that starts would load any other locale from a dozen files.
            ("LANG", if is_quick_suite() { "C" } else { "C.UTF-8" }),
            ("GIT_CONFIG_NOSYSTEM", "1"),
        ];
        let env = env.map(|(name, value)| (name.into(), value.into())).into();
        let world =
            Self { remote: root.join("remote.git"), root, home, repo, bin, env, _scratch: scratch };
        let built = env!("CARGO_BIN_EXE_mergeseal");
        world.link("mergeseal", copied("mergeseal").unwrap_or_else(|| built.into()));
        world.link("git", which::which("git").unwrap());
        world.link("cursor-agent", fixture("cursor-agent"));
        world.link("gh", fixture("gh"));
        world
    }

    fn furnish_home(&self) {
        let identity =
            "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n";
        // git hands this line to a shell, with the host and then `git-upload-pack 'PATH'` or the like.
        let serve = "for last; do :; done; last=${last%% *}; exec git ${last#git-}";
        let ssh = format!(
            "[core]\nsshCommand = \"serve() {{ {serve} {}; }}; serve\"\n[ssh]\nvariant = simple\n",
            self.remote.display()
        );
        // Each of these spares every push or fetch a process or some threads.
        let thrift =
            "[maintenance]\nauto = false\n[receive]\nautogc = false\n[pack]\nthreads = 1\n";
        // One pack is quicker to write than its objects one by one.
        let packs = if is_quick_suite() { "[transfer]\nunpackLimit = 1\n" } else { "" };
        self.write("../home/.gitconfig", format!("{identity}{ssh}{thrift}{packs}"));
        self.write("../home/.profile", format!("PATH={}\n", self.env["PATH"]));
        self.write("../home/pulls", "7 feature main\n8 docs feature\n");
        self.reviewer_replies(PASS);
        fs::create_dir(self.home.join("cursor/calls")).unwrap();
    }

    /// Leaves `clone` as a fetch of `revision` does midway: with the commit but not its files.
    pub fn half_fetch(&self, clone: &str, revision: &str) {
        self.sh(&format!(
            "git -C ../remote.git cat-file commit {revision} | git -C {clone} hash-object -w -t commit --stdin"
        ));
    }

    pub fn make_history(&self) {
        self.sh(HISTORY);
    }

    /// Returns `program`, set to run in the repository with this world's environment.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        // Given a bare name and another `PATH`, the standard library forks, which copies the page
        // tables of all the tests that are running. Given a path, it does not.
        let found = which::which_in(&program, self.env.get("PATH"), &self.repo);
        let mut command =
            Command::new(found.as_ref().map_or(program.as_ref(), |it| it.as_os_str()));
        command.env_clear().envs(&self.env).current_dir(&self.repo);
        command
    }

    /// Writes a file, given relative to the repository.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.repo.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.repo.join(path)).unwrap()
    }

    #[track_caller]
    pub fn read_json(&self, path: impl AsRef<Path>) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    /// Commits one file, and returns the new commit.
    pub fn commit(&self, path: &str, content: &str) -> String {
        self.write(path, content);
        self.sh(&format!("git add -- '{path}'; git commit -qm 'Change {path}'"));
        self.rev("HEAD")
    }

    pub fn rev(&self, revision: &str) -> String {
        let mut git = self.command("git");
        git.args(["rev-parse", revision]);
        Ran::of(git, b"").ok().stdout.trim().into()
    }

    /// Sets the policy in the work tree, where it counts while `origin/main` has none.
    pub fn policy(&self, toml: &str) {
        self.write(".mergeseal.toml", toml);
    }

    /// Puts `target` on `PATH` as `name`, in place of what was there.
    pub fn link(&self, name: &str, target: impl AsRef<Path>) {
        self.unlink(name);
        symlink(target, self.bin.join(name)).unwrap();
    }

    pub fn unlink(&self, name: &str) {
        let _ = fs::remove_file(self.bin.join(name));
    }

    /// Puts a `sh` script on `PATH` as `name`.
    pub fn program(&self, name: &str, script: &str) {
        self.unlink(name);
        write_new(&self.bin.join(name), format!("#!/bin/sh\n{script}\n").as_bytes(), 0o755);
    }

    /// Returns the clone's files that record a review or an overrule of `revision`, oldest first.
    pub fn record_files(&self, revision: &str) -> Vec<PathBuf> {
        let commit = self.rev(revision);
        let entries = fs::read_dir(self.repo.join(".git/mergeseal/records")).into_iter().flatten();
        let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        files.retain(|file| {
            file.to_str().unwrap().contains(&commit)
                && !self.read(file).contains("\"no_verdict\": {")
        });
        files.sort();
        files
    }

    /// Returns the receipts that were sealed for `revision`, oldest first.
    pub fn receipts(&self, revision: &str) -> Vec<Value> {
        let records = self.record_files(revision).into_iter().map(|file| self.read_json(file));
        records.filter_map(|record| record.pointer("/fact/review/receipt").cloned()).collect()
    }

    /// Leaves only the clone's own copy of each record.
    pub fn remove_users_records(&self) {
        self.sh("rm -r ~/.local/state/mergeseal/records");
    }
}

/// Writes a file that is not there yet.
pub(super) fn write_new(path: &Path, content: &[u8], mode: u32) {
    let mut file = File::options().write(true).create_new(true).mode(mode).open(path).unwrap();
    file.write_all(content).unwrap();
    if mode & 0o111 != 0 {
        // A child that another test is starting may have inherited the open file, which makes the
        // program "text file busy". The lock goes with the last such copy.
        file.lock().unwrap();
        drop(file);
        File::open(path).unwrap().lock_shared().unwrap();
    }
}
