//! Works out all that an install or an uninstall would change, so that a refusal changes nothing.

use std::path::{Path, PathBuf};

use super::catalog::{self, Content, Item};
use super::edit::{behind_links, read_exactly};
use super::entries::Entries;
use super::manifest::{Record, digest};
use super::{
    Check, Edit, Host, Manifest, Part, Place, Request, allow, inspect, pre_push, security,
};
use crate::file;
use crate::git_hook::{self, Step};
use crate::model::Result;
use crate::policy::Source;
use crate::project::OPT_IN_SETTING;
use crate::store::Lock;

pub struct Plan<'a> {
    place: &'a Place,
    manifest: Manifest,
    manifest_path: PathBuf,
    /// The records that go once their files have.
    spent: Vec<PathBuf>,
    /// What puts git's hook in, or takes it out.
    hook_steps: Vec<Step>,
    /// The same, as it is shown.
    pub hook_edits: Vec<Edit>,
    /// The new state of the mark in git's config, if it changes.
    pub opt_in: Option<bool>,
    pub edits: Vec<Edit>,
    pub notes: Vec<Check>,
}

impl<'a> Plan<'a> {
    /// Keeps other installs out. Take it before making a plan that will be applied.
    pub fn lock(place: &Place) -> Result<Lock> {
        Lock::acquire(&place.manifest_path()?.with_file_name("install.lock"))
    }

    pub fn install(place: &'a Place, request: &Request) -> Result<Self> {
        let mut plan = Self::new(place, place.manifest_path()?);
        let items = catalog::items(place, request)?;
        let has_gate = request.parts.contains(&Part::Gate);
        for item in &items {
            if item.host.is_some_and(|host| !request.hosts.contains(&host)) {
                continue;
            }
            if request.parts.contains(&item.part) {
                plan.add(item)?;
            } else if has_gate && item.part == Part::Workflows && plan.record(&item.path).is_some()
            {
                plan.remove(item)?;
            } else if has_gate && plan.is_as_written(item)? {
                // An upgrade need not repeat `--mcp` or `--ci`.
                plan.add(item)?;
            }
        }
        plan.remove_obsolete(&items)?;
        if has_gate {
            // What stands in the hook's way is told by the inspection that follows.
            let steps = place.project().and_then(|project| git_hook::put_in(project).ok());
            plan.set_hook_steps(steps.unwrap_or_default());
            plan.notes.extend(pre_push::notes(place, &plan.hook_steps));
            plan.set_opt_in(true);
            plan.manifest.no_allow = !request.parts.contains(&Part::Allow);
            plan.manifest.binary_sha256 = security::binary().ok().map(|binary| binary.sha256);
        }
        Ok(plan)
    }

    /// Removes what belongs to `hosts`; with `None`, everything.
    pub fn uninstall(place: &'a Place, hosts: Option<&[Host]>) -> Result<Self> {
        let mut plan = Self::new(place, place.manifest_path()?);
        let items = catalog::items(place, &Request::default())?;
        let goes =
            |item: &&Item| hosts.is_none_or(|hosts| item.host.is_some_and(|h| hosts.contains(&h)));
        let strays = plan.strays(&items);
        let others_remain = !strays.is_empty() || place.has_siblings()?;
        for item in items.iter().rev().filter(goes) {
            if others_remain && item.is_shared(place) {
                plan.spent.push(place.relative(&item.path).into());
            } else {
                plan.remove(item)?;
            }
        }
        if hosts.is_some() {
            return Ok(plan);
        }
        plan.remove_obsolete(&items)?;
        plan.notes.extend(strays);
        match place.project() {
            Some(_) if others_remain => plan.notes.push(
                Check::note("kept", "git's hook and config still serve another worktree")
                    .cure("To remove them too, uninstall in the main worktree"),
            ),
            Some(_) | None => plan.opt_out(),
        }
        Ok(plan)
    }

    /// Removes what only this clone has, and leaves what its team commits.
    pub fn leave(place: &'a Place) -> Result<Self> {
        let mut plan = Self::new(place, place.manifest_path()?);
        let others_remain = place.has_siblings()?;
        for item in catalog::items(place, &Request::default())?.iter().rev() {
            if item.path.ends_with(catalog::LOCAL_SETTINGS)
                || (item.is_shared(place) && !others_remain)
            {
                plan.remove(item)?;
            }
        }
        if !others_remain {
            plan.opt_out();
        }
        Ok(plan)
    }

    /// Gives the permission entries of `hosts` in `home` to the install at `holder`, or takes them
    /// from it. They leave the hosts' files when no install holds them.
    pub fn allow(home: &'a Place, holder: &Path, hosts: &[Host], is_wanted: bool) -> Result<Self> {
        let mut plan = Self::new(home, home.allow_manifest_path()?);
        for &host in hosts {
            let mut holders = plan.manifest.holders.remove(&host).unwrap_or_default();
            let was_held = holders.contains(holder);
            if is_wanted {
                holders.insert(holder.into());
            } else {
                holders.retain(|root| root != holder && root.exists());
            }
            for item in allow::items(home, host)? {
                let planned = match (is_wanted, holders.is_empty()) {
                    (true, _) => plan.add(&item),
                    (false, true) => plan.remove(&item),
                    (false, false) => Ok(()),
                };
                // The gate holds without these files, so a fault in one does not stop the rest.
                if let Err(error) = planned {
                    let note = Check::gap(host.name(), error.message);
                    plan.notes.push(note.cure("Fix that file, then run the command again"));
                }
            }
            if was_held
                && !is_wanted
                && host != Host::Claude
                && let Some(other) = holders.first()
            {
                let detail = format!(
                    "{host}'s permission entries stay, as the install in {} uses them",
                    other.display()
                );
                plan.notes.push(Check::note("kept", detail));
            }
            if !holders.is_empty() {
                plan.manifest.holders.insert(host, holders);
            }
        }
        if !is_wanted && plan.manifest.holders.is_empty() {
            let unreached = plan.manifest.files.keys().filter(|name| !plan.spent.contains(name));
            for path in unreached.map(|name| home.root().join(name)).filter(|path| path.exists()) {
                let note = Check::note("kept", format!("{} still has our entries", path.display()));
                plan.notes.push(
                    note.cure("Run this again with the variable that named its directory then"),
                );
            }
        }
        Ok(plan)
    }

    /// Writes or removes whole files, which have a manifest to themselves.
    pub(super) fn files(
        place: &'a Place,
        manifest_path: PathBuf,
        files: &[(PathBuf, &str)],
        is_wanted: bool,
    ) -> Result<Self> {
        let mut plan = Self::new(place, manifest_path);
        for (path, text) in files {
            if is_wanted {
                plan.add_file(path, text)?;
            } else {
                plan.remove_file(path, Some(text))?;
                plan.spent.push(place.relative(path).into());
            }
        }
        Ok(plan)
    }

    pub fn changes_anything(&self) -> bool {
        !self.edits.is_empty() || self.manifest != Manifest::load(&self.manifest_path)
    }

    pub fn place(&self) -> &Place {
        self.place
    }

    /// Makes the changes. Cut short at any point, it leaves whole files and can be run again.
    pub fn apply(&mut self) -> Result<()> {
        let (place, manifest_path) = (self.place, self.manifest_path.clone());
        for edit in &self.edits {
            sweep_beside(&behind_links(&edit.path));
        }
        self.manifest.save(&manifest_path)?;

        for edit in &self.edits {
            edit.apply()?;
            if edit.after.is_none() {
                self.prune(&edit.path);
            }
        }
        if let Some(project) = place.project() {
            self.hook_steps.iter().try_for_each(|step| step.apply(&project.repo))?;
        }
        if let (Some(opt_in), Some(project)) = (self.opt_in, place.project()) {
            let change =
                if opt_in { [OPT_IN_SETTING, "true"] } else { ["--unset", OPT_IN_SETTING] };
            project.repo.git(["config", "--local"]).args(change).run()?;
        }
        self.manifest.files.retain(|path, _| !self.spent.contains(path));
        self.manifest.save(&manifest_path)
    }

    fn new(place: &'a Place, manifest_path: PathBuf) -> Self {
        Self {
            place,
            manifest: Manifest::load(&manifest_path),
            manifest_path,
            spent: Vec::new(),
            hook_steps: Vec::new(),
            hook_edits: Vec::new(),
            opt_in: None,
            edits: Vec::new(),
            notes: Vec::new(),
        }
    }

    fn add(&mut self, item: &Item) -> Result<()> {
        let (path, project) = (&item.path, self.place.project());
        match &item.content {
            Content::Entries(entries) => {
                let before = read_exactly(path)?;
                let text = before.as_deref().unwrap_or_default();
                let after = entries.added_to(text, path, self.original(path))?;
                let original = self.without(entries, path, before.as_deref())?;
                self.write(path, before, after, original);
            }
            Content::File(text) => self.add_file(path, text)?,
            Content::Policy(text) => {
                let has_none = project.is_some_and(|p| p.settings().source == Source::Defaults);
                if has_none && path.symlink_metadata().is_err() {
                    self.write(path, None, (*text).into(), None);
                }
            }
            Content::State(text) => self.write(path, read_lossily(path)?, text.clone(), None),
        }
        Ok(())
    }

    fn add_file(&mut self, path: &Path, text: &str) -> Result<()> {
        match read_lossily(path)? {
            Some(have) if digest(&have) == digest(text) => {
                self.write(path, Some(have.clone()), have, None);
            }
            Some(have) if self.wrote(path, &have) => {
                self.write(path, Some(have), text.into(), None);
            }
            None if !path.is_symlink() => self.write(path, None, text.into(), None),
            _ => self.notes.push(self.kept(path).cure("To get ours, delete it and install again")),
        }
        Ok(())
    }

    fn remove(&mut self, item: &Item) -> Result<()> {
        let path = &item.path;
        match &item.content {
            Content::Entries(entries) => {
                let mentions_us =
                    read_lossily(path)?.is_some_and(|text| text.contains("mergeseal"));
                if mentions_us || self.record(path).is_some() {
                    let before = read_exactly(path)?;
                    let after = self.without(entries, path, before.as_deref())?;
                    self.change(path, before, after);
                }
            }
            Content::File(text) => self.remove_file(path, Some(text))?,
            Content::Policy(text) => self.remove_file(path, Some(text))?,
            Content::State(_) => self.change(path, read_lossily(path)?, None),
        }
        self.spent.push(self.place.relative(path).into());
        Ok(())
    }

    fn remove_file(&mut self, path: &Path, ours: Option<&str>) -> Result<()> {
        let Some(have) = read_lossily(path)?.filter(|_| !path.is_symlink()) else { return Ok(()) };
        if ours.is_some_and(|ours| digest(ours) == digest(&have)) || self.wrote(path, &have) {
            self.change(path, Some(have), None);
        } else if self.record(path).is_some() {
            self.notes.push(self.kept(path));
        }
        Ok(())
    }

    /// Removes the files that an earlier release wrote and this one does not.
    fn remove_obsolete(&mut self, items: &[Item]) -> Result<()> {
        for (name, record) in self.manifest.files.clone() {
            let path = self.place.root().join(&name);
            let is_settings =
                record.original.is_some() || path.extension().is_some_and(|e| e == "json");
            // Earlier releases recorded git's hook, which is now known by its own text.
            if path.file_stem().is_some_and(|name| name == "pre-push") {
                self.spent.push(name);
            } else if !is_settings
                && self.place.reaches(&path)
                && items.iter().all(|item| item.path != path)
            {
                self.remove_file(&path, None)?;
                self.spent.push(name);
            }
        }
        Ok(())
    }

    /// Returns a note for each file that has our hook, in a directory that a host's variable named
    /// at an earlier install and does not name now.
    fn strays(&self, items: &[Item]) -> Vec<Check> {
        let recorded = self.manifest.files.keys().map(|name| self.place.root().join(name));
        let is_stray = |path: &PathBuf| {
            !self.place.reaches(path)
                && items.iter().all(|item| item.path != *path)
                && path.extension().is_some_and(|extension| extension == "json")
                && inspect::mentions_hook(path)
        };
        let note = |path: PathBuf| {
            Check::note("kept", format!("{} still has our entries", path.display())).cure(
                "Uninstall again with CLAUDE_CONFIG_DIR, CODEX_HOME or COPILOT_HOME as it was then",
            )
        };
        recorded.filter(is_stray).map(note).collect()
    }

    /// Returns whether `item` is a whole file that an install wrote, and nobody has edited.
    fn is_as_written(&self, item: &Item) -> Result<bool> {
        Ok(matches!(item.content, Content::File(_))
            && read_lossily(&item.path)?.is_some_and(|have| self.wrote(&item.path, &have)))
    }

    /// Returns the file without our entries: exactly as it was, if it has not been edited since.
    fn without(
        &self,
        entries: &Entries,
        path: &Path,
        text: Option<&str>,
    ) -> Result<Option<String>> {
        let Some(text) = text else { return Ok(None) };
        match (self.record(path), entries) {
            (Some(record), _) if record.wrote(text) => Ok(record.original.clone()),
            // The line may be the user's own.
            (None, Entries::Line(_)) => Ok(Some(text.into())),
            (record, _) => {
                let was_there = || record?.original.as_ref().map(|_| entries.bare().to_owned());
                Ok(entries.taken_from(text, path, self.original(path))?.or_else(was_there))
            }
        }
    }

    fn write(
        &mut self,
        path: &Path,
        before: Option<String>,
        after: String,
        original: Option<String>,
    ) {
        if self.record(path).is_none() {
            let empty_dir = empty_ancestor(path).map(|dir| self.place.relative(dir).into());
            self.manifest.empty_dirs.extend(empty_dir);
        }
        let known = self.record(path).filter(|record| record.original == original);
        if before.as_ref() != Some(&after) || !known.is_some_and(|record| record.wrote(&after)) {
            let earlier = before.iter().filter(|text| known.is_some_and(|known| known.wrote(text)));
            let written = earlier.chain([&after]).map(|text| digest(text)).collect();
            self.manifest
                .files
                .insert(self.place.relative(path).into(), Record { written, original });
        }
        self.change(path, before, Some(after));
    }

    fn change(&mut self, path: &Path, before: Option<String>, after: Option<String>) {
        if before != after {
            self.edits.push(Edit { path: path.into(), before, after });
        }
    }

    /// Takes out git's hook, and the mark that would have it put back.
    fn opt_out(&mut self) {
        let Some(project) = self.place.project() else { return };
        self.set_opt_in(false);
        self.set_hook_steps(git_hook::take_out(&project.repo));
        self.notes.extend(pre_push::leftovers(&project.repo, &self.hook_steps));
    }

    fn set_hook_steps(&mut self, steps: Vec<Step>) {
        let edits = self.place.project().map(|project| pre_push::as_edits(project, &steps));
        (self.hook_steps, self.hook_edits) = (steps, edits.unwrap_or_default());
    }

    fn set_opt_in(&mut self, wanted: bool) {
        let is_set = self.place.project().map(|p| p.repo.config(OPT_IN_SETTING) == Some("true"));
        self.opt_in = is_set.filter(|is_set| *is_set != wanted).map(|_| wanted);
    }

    fn record(&self, path: &Path) -> Option<&Record> {
        self.manifest.files.get(self.place.relative(path))
    }

    /// Returns the file as it was before our first install, if we know; empty if there was none.
    fn original(&self, path: &Path) -> Option<&str> {
        Some(self.record(path)?.original.as_deref().unwrap_or_default())
    }

    fn wrote(&self, path: &Path, text: &str) -> bool {
        self.record(path).is_some_and(|record| record.wrote(text))
    }

    fn kept(&self, path: &Path) -> Check {
        Check::note("kept", format!("{} is yours, or you have edited it", self.place.show(path)))
    }

    /// Removes the directories that held only the removed `file`.
    fn prune(&self, file: &Path) {
        for dir in file.ancestors().skip(1).take_while(|dir| *dir != self.place.root()) {
            let was_there = self.manifest.empty_dirs.contains(self.place.relative(dir));
            if was_there || std::fs::remove_dir(dir).is_err() {
                break;
            }
        }
    }
}

fn read_lossily(path: &Path) -> Result<Option<String>> {
    Ok(file::read(path)?.map(|bytes| String::from_utf8_lossy(&bytes).into()))
}

/// Returns the nearest directory above `path` that exists, if it is empty.
fn empty_ancestor(path: &Path) -> Option<&Path> {
    let nearest = path.ancestors().skip(1).find(|dir| dir.is_dir())?;
    nearest.read_dir().ok()?.next().is_none().then_some(nearest)
}

/// Removes what a killed install was still writing.
fn sweep_beside(file: &Path) {
    for entry in file.with_file_name(".").read_dir().into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(file::PARTIAL_PREFIX) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
