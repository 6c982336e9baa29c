//! A bare repository of our own, for refs of a remote that hold files and no code.
//!
//! It fetches them without their history, which would make the user's own clone a shallow one.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use git2::build::TreeUpdateBuilder;
use git2::{FileMode, Repository, RepositoryInitOptions, Signature};

use super::fetch::FETCH;
use super::{Repo, ours};
use crate::model::{Error, Oid, Result};
use crate::process::Command;

/// The clone's settings that say how to reach a remote, which is where CI keeps its token.
const WAYS_IN: [&str; 9] = [
    "credential.",
    "http.",
    "url.",
    "ssh.",
    "protocol.",
    "remote.",
    "core.sshcommand",
    "core.askpass",
    "core.gitproxy",
];
/// Those of a remote that are about the clone's own refs and objects.
const NOT_WAYS_IN: [&str; 5] = [".fetch", ".push", ".mirror", ".promisor", ".partialclonefilter"];

pub struct SideRepo<'a> {
    clone: &'a Repo,
    remote: &'a str,
    dir: PathBuf,
    inner: Repository,
    settings: Vec<(String, String)>,
    timeout: Duration,
}

/// One path of a commit that [`SideRepo::import`] makes.
pub enum Edit {
    File(String, String),
    Dir(String, Oid),
}

/// A path, with its blob before and after.
type Difference = (String, Option<Oid>, Option<Oid>);

impl Repo {
    /// Returns what each of `names` points at on `remote` now.
    pub fn remote_tips<const N: usize>(
        &self,
        remote: &str,
        names: [&str; N],
        timeout: Duration,
    ) -> Result<[Option<Oid>; N]> {
        let list = self.git(["ls-remote", "--", remote]).args(names).foreground();
        let listing = list.timeout(timeout).run()?.text();
        let rows: Vec<_> = listing.lines().filter_map(|line| line.split_once('\t')).collect();
        Ok(names.map(|name| rows.iter().find(|row| row.1 == name)?.0.parse().ok()))
    }
}

impl<'a> SideRepo<'a> {
    /// Opens the one at `dir`, or makes it. `timeout` is for each exchange with `remote`.
    pub fn open(clone: &'a Repo, remote: &'a str, dir: &Path, timeout: Duration) -> Result<Self> {
        let inner = Repository::open_bare(dir).or_else(|_| {
            let mut options = RepositoryInitOptions::new();
            options.bare(true).external_template(false).object_format(clone.format());
            Repository::init_opts(dir, &options)
        })?;
        let mut settings = clone.own_config_entries();
        settings.retain(|(name, _)| {
            WAYS_IN.iter().any(|start| name.starts_with(start))
                && !NOT_WAYS_IN.iter().any(|end| name.ends_with(end))
        });
        Ok(Self { clone, remote, dir: dir.into(), inner, settings, timeout })
    }

    pub fn reference(&self, name: &str) -> Option<Oid> {
        self.inner.refname_to_id(name).ok().map(ours)
    }

    pub fn set_reference(&self, name: &str, commit: Option<&Oid>) -> Result<()> {
        match (commit, self.inner.find_reference(name)) {
            (Some(commit), _) => drop(self.inner.reference(name, self.id(commit)?, true, "")?),
            (None, Ok(mut reference)) => reference.delete()?,
            (None, Err(_)) => {}
        }
        Ok(())
    }

    /// Fetches the last commit of each ref, with all its files, under the same name.
    pub fn fetch(&self, names: &[&str]) -> Result<()> {
        // Nothing else would ever pack this repository.
        let fetch = self.git(FETCH).args(["--auto-gc", "--depth=1", "--", self.remote]);
        self.exchange(fetch.args(names.iter().map(|name| format!("+{name}:{name}"))))
    }

    /// Fetches in one go those of `blobs` that are not here.
    pub fn fetch_blobs<'o>(&self, blobs: impl IntoIterator<Item = &'o Oid>) -> Result<()> {
        let here = self.inner.odb()?;
        let is_missing = |object: &&Oid| !self.id(object).is_ok_and(|id| here.exists(id));
        let mut missing: Vec<_> = blobs.into_iter().filter(is_missing).map(Oid::as_str).collect();
        missing.sort_unstable();
        missing.dedup();
        if missing.is_empty() {
            return Ok(());
        }
        // No commit that is here says anything of what is wanted.
        let fetch = self.git(["-c", "fetch.negotiationAlgorithm=noop"]).args(FETCH);
        let fetch = fetch.args(["--stdin", "--", self.remote]);
        self.exchange(fetch.input(missing.join("\n")))
    }

    /// Moves all of the remote's refs or none. It never forces, so the remote refuses it if someone
    /// else has pushed in the meantime.
    pub fn push(&self, updates: &[(&Oid, &str)]) -> Result<()> {
        let push = |atomic: &str| {
            let push = self.git(["push", "--quiet", "--no-verify", "--no-follow-tags", atomic]);
            let push = push.args(["--recurse-submodules=no", "--", self.remote]);
            self.exchange(push.args(updates.iter().map(|(commit, to)| format!("{commit}:{to}"))))
        };
        match push("--atomic") {
            Err(error) if error.message.contains("support --atomic") => push("--no-atomic"),
            pushed => pushed,
        }
    }

    /// Returns the first line of the commit's message.
    pub fn subject(&self, commit: &Oid) -> Result<String> {
        let commit = self.inner.find_commit(self.id(commit)?)?;
        Ok(String::from_utf8_lossy(commit.summary_bytes().unwrap_or_default()).into())
    }

    pub fn tree(&self, commit: &Oid) -> Result<Oid> {
        Ok(ours(self.inner.find_commit(self.id(commit)?)?.tree_id()))
    }

    /// Returns the file or the directory called `name` at the top of `commit`.
    pub fn entry(&self, commit: &Oid, name: &str) -> Result<Option<Oid>> {
        let tree = self.inner.find_commit(self.id(commit)?)?.tree()?;
        Ok(tree.get_name(name).map(|entry| ours(entry.id())))
    }

    /// Returns the id that a file with `content` has, or would have.
    pub fn id_of(&self, content: &str) -> Result<Oid> {
        let (kind, format) = (git2::ObjectType::Blob, self.clone.format());
        Ok(ours(git2::Oid::hash_object_ext(kind, content.as_bytes(), format)?))
    }

    pub fn blob(&self, blob: &Oid) -> Result<Vec<u8>> {
        Ok(self.inner.find_blob(self.id(blob)?)?.content().to_vec())
    }

    /// Returns each file that differs between two trees. It reads no directory that they share.
    pub fn differences(&self, old: Option<&Oid>, new: &Oid) -> Result<Vec<Difference>> {
        let old = old.cloned().map_or_else(|| self.clone.empty_tree(), Ok)?;
        let diff = self.git(["diff-tree", "-r", "-z", "--no-renames", old.as_str(), new.as_str()]);
        let listing = diff.run()?.text();
        let fields: Vec<_> = listing.split('\0').collect();
        let mut differences = Vec::new();
        for [change, path] in fields.as_chunks().0 {
            let words: Vec<_> = change.trim_start_matches(':').split(' ').collect();
            let [old_mode, new_mode, old, new, _] = words[..] else { continue };
            let blob = |mode: &str, id: &str| id.parse().ok().filter(|_| mode.starts_with("100"));
            differences.push(((*path).into(), blob(old_mode, old), blob(new_mode, new)));
        }
        Ok(differences)
    }

    /// Makes a commit that adds `files` to `parent`, unless it has them all. No ref moves.
    pub fn commit_files(
        &self,
        parent: Option<&Oid>,
        files: &[(String, String)],
        message: &str,
    ) -> Result<Option<Oid>> {
        let repo = &self.inner;
        let parent =
            parent.map(|parent| Ok::<_, Error>(repo.find_commit(self.id(parent)?)?)).transpose()?;
        let before = match &parent {
            Some(parent) => parent.tree()?,
            None => repo.find_tree(repo.treebuilder(None)?.write()?)?,
        };
        let mut update = TreeUpdateBuilder::new();
        for (path, content) in files {
            update.upsert(Path::new(path), repo.blob(content.as_bytes())?, FileMode::Blob)?;
        }
        let after = repo.find_tree(update.create_updated(repo, &before)?)?;
        if after.id() == before.id() {
            return Ok(None);
        }
        let name = self.clone.config("user.name").unwrap_or("mergeseal");
        let author = Signature::now(name, &self.clone.user())?;
        let parents: Vec<_> = parent.iter().collect();
        Ok(Some(ours(repo.commit(None, &author, &author, message, &after, &parents)?)))
    }

    /// Makes a commit of `edits`, which may be very many. Their paths must need no quoting.
    pub fn import(&self, parent: Option<&Oid>, edits: &[Edit], message: &str) -> Result<Oid> {
        const MADE: &str = "refs/made";
        let mut stream = format!("commit {MADE}\ncommitter mergeseal <mergeseal> now\n");
        let _ = writeln!(stream, "data {}\n{message}", message.len());
        stream.extend(parent.map(|parent| format!("from {parent}\n")));
        for edit in edits {
            let _ = match edit {
                Edit::File(path, text) => {
                    writeln!(stream, "M 100644 inline {path}\ndata {}\n{text}", text.len())
                }
                Edit::Dir(path, tree) => writeln!(stream, "M 040000 {tree} {path}"),
            };
        }
        let import = self.git(["fast-import", "--quiet", "--force", "--date-format=now", "--done"]);
        import.input(stream + "done\n").run()?;
        self.reference(MADE).ok_or_else(|| Error::failed("git fast-import made no commit"))
    }

    /// It runs where the clone is, so that a remote which is a relative path is found.
    fn git<'w>(&self, args: impl IntoIterator<Item = &'w str>) -> Command {
        let git = self.clone.git_with(self.settings.clone(), [""; 0]);
        git.env("GIT_DIR", &self.dir).args(args)
    }

    fn exchange(&self, git: Command) -> Result<()> {
        git.foreground().timeout(self.timeout).run().map(drop)
    }

    fn id(&self, object: &Oid) -> Result<git2::Oid> {
        self.clone.id(object)
    }
}
