//! Our script in a directory of hooks, together with whoever else wants `pre-push` there.

use std::path::{Path, PathBuf};

use super::script::{self, FOR_LEFTHOOK, SIGNATURE};
use super::step::{Step, entries, exists, is_executable, name, read};
use crate::model::{Error, Result};

pub const NAME: &str = "pre-push";

/// The tools that write a `pre-push` hook of their own, and write it again from time to time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Manager {
    /// Or prek. Both move the hook that they find to `pre-push.legacy`, and call it there.
    PreCommit,
    Lefthook,
}

impl Manager {
    fn of(hook: &str) -> Option<Self> {
        if hook.contains(SIGNATURE) {
            None
        } else if hook.contains("hook-impl") {
            Some(Self::PreCommit)
        } else {
            hook.contains("call_lefthook").then_some(Self::Lefthook)
        }
    }
}

pub struct HooksDir(pub PathBuf);

impl HooksDir {
    /// Returns where our script is, or would go. Behind pre-commit it outlives that tool's installs.
    pub fn slot(&self) -> PathBuf {
        let (hook, legacy) = (self.hook(), self.0.join("pre-push.legacy"));
        let text = read(&hook);
        if Manager::of(&text) != Some(Manager::PreCommit) || !is_executable(&hook) {
            return hook;
        }
        // A script that we do not know to call that file has ours in front of it, unless its next
        // install would then move ours over a third hook.
        let is_third = |path: &Path| {
            let text = read(path);
            exists(path) && !text.contains(SIGNATURE) && Manager::of(&text).is_none()
        };
        let has_third = is_third(&legacy) || self.chained().is_some_and(|path| is_third(&path));
        // Early releases of prek move a hook there and never call it.
        let has_moved_ours = read(&legacy).contains(SIGNATURE) && !text.contains("prek");
        if surely_calls_legacy(&text) || has_third || has_moved_ours { legacy } else { hook }
    }

    /// Returns whether running this directory's `pre-push` is sure to run our current script.
    pub fn runs_ours(&self) -> bool {
        let slot = self.slot();
        let is_reached = slot == self.hook() || surely_calls_legacy(&read(&self.hook()));
        is_reached && is_executable(&slot) && script::is_current(&read(&slot))
    }

    /// Returns whether our script is here, or was until another took its place.
    pub fn has_ours(&self) -> bool {
        self.chained().is_some() || !self.copies().is_empty()
    }

    pub fn put_in(&self, script: &str) -> Result<Vec<Step>> {
        let slot = self.slot();
        let text = read(&slot);
        let is_foreign = exists(&slot) && !text.contains(SIGNATURE);
        if exists(&slot) && !is_foreign && !script::is_as_written(&text) {
            return Err(Error::usage(format!("{} has been edited", slot.display())).hint(
                "Move your lines to pre-push.chained beside it, delete it, and install again",
            ));
        }
        let next = if is_foreign { text.clone() } else { self.chained_text() };
        let is_before_lefthook = Manager::of(&next) == Some(Manager::Lefthook);
        let ours = format!("{script}{}", if is_before_lefthook { FOR_LEFTHOOK } else { "" });

        let mut steps = self.give_way(&slot, is_foreign);
        if is_foreign {
            let aside =
                if can_be_renamed(&text) { self.renamed() } else { self.mirror().join(NAME) };
            steps.push(Step::Write { path: slot.clone(), text: ours, aside: Some(aside) });
        } else {
            steps.extend(Step::write(&slot, &ours));
        }
        // The other hook may call a copy of ours, which must know not to call it back.
        let displaced = self.displaced(&slot, &steps);
        steps.extend(displaced.iter().filter_map(|copy| {
            if is_before_lefthook { Step::remove(copy) } else { Step::write(copy, script) }
        }));
        Ok(steps)
    }

    /// Leaves the directory as it would be had we never come. A script that was edited stays.
    pub fn take_out(&self) -> Vec<Step> {
        let slot = self.slot();
        let text = read(&slot);
        let is_foreign = exists(&slot) && !text.contains(SIGNATURE);
        if exists(&slot) && !is_foreign && !script::is_as_written(&text) {
            return Vec::new();
        }
        let mut steps = self.give_way(&slot, is_foreign);
        let mut caller = text;
        if !is_foreign {
            caller = self.chained_text();
            match self.chained().filter(|_| steps.is_empty()) {
                Some(from) => steps.push(Step::Move { from, to: slot.clone() }),
                None => steps.extend(Step::remove(&slot)),
            }
        }
        for copy in self.displaced(&slot, &steps) {
            // A hook that calls it by name would fail without it.
            if caller.contains(name(&copy).trim_start_matches(NAME))
                && Manager::of(&caller).is_none()
            {
                steps.extend(Step::write(&copy, "#!/bin/sh\n"));
            } else {
                steps.push(Step::Remove(copy));
            }
        }
        steps.extend(exists(&self.mirror()).then(|| Step::Sweep(self.mirror())));
        steps
    }

    /// Returns the hook that ours calls.
    pub fn chained(&self) -> Option<PathBuf> {
        [self.mirror().join(NAME), self.renamed()].into_iter().find(|path| exists(path))
    }

    /// Holds a hook under its own name. The script fills it with links to the other files here.
    pub fn mirror(&self) -> PathBuf {
        self.0.with_extension("chained")
    }

    /// Does to the hook that ours called what a newcomer would have done to it without us.
    fn give_way(&self, slot: &Path, is_foreign: bool) -> Vec<Step> {
        let Some(earlier) = self.chained() else { return Vec::new() };
        let (old, new) = (read(&earlier), read(&self.hook()));
        let has_newcomer = is_foreign || slot != self.hook();
        let is_same_tool = Manager::of(&old).is_some() && Manager::of(&old) == Manager::of(&new);
        let is_repeated = std::fs::read(&earlier).ok().zip(std::fs::read(slot).ok());
        let is_repeated = is_repeated.is_some_and(|(old, new)| old == new);
        let step = if has_newcomer && (is_same_tool || is_repeated) {
            Step::Remove(earlier)
        } else if is_foreign {
            // Where it has moved ours, it would have moved that one. Otherwise it is only kept.
            let mut spare =
                (1..u32::MAX).map(|number| self.0.join(format!("{NAME}.replaced.{number}")));
            let to = self.copies().into_iter().next().or_else(|| spare.find(|path| !exists(path)));
            Step::Move { from: earlier, to: to.unwrap_or_default() }
        } else {
            return Vec::new();
        };
        let sweep = exists(&self.mirror()).then(|| Step::Sweep(self.mirror()));
        [step].into_iter().chain(sweep).collect()
    }

    /// Returns the copies of our script outside `slot` that `steps` leave.
    fn displaced(&self, slot: &Path, steps: &[Step]) -> Vec<PathBuf> {
        let is_replaced = |copy: &PathBuf| {
            steps.iter().any(|step| matches!(step, Step::Move { to, .. } if to == copy))
        };
        self.copies().into_iter().filter(|copy| copy != slot && !is_replaced(copy)).collect()
    }

    fn copies(&self) -> Vec<PathBuf> {
        let is_copy =
            |path: &PathBuf| name(path).starts_with(NAME) && script::is_as_written(&read(path));
        entries(&self.0).into_iter().filter(is_copy).collect()
    }

    fn chained_text(&self) -> String {
        self.chained().map(|path| read(&path)).unwrap_or_default()
    }

    fn hook(&self) -> PathBuf {
        self.0.join(NAME)
    }

    fn renamed(&self) -> PathBuf {
        self.0.join("pre-push.chained")
    }
}

/// Returns whether `hook` is a shell script that plainly does not care what it is called.
fn can_be_renamed(hook: &str) -> bool {
    let first = hook.lines().next().unwrap_or_default();
    let is_shell = match first.strip_prefix("#!") {
        Some(line) => line.split(['/', ' ']).any(|word| matches!(word, "sh" | "bash" | "dash")),
        None => !hook.is_empty() && !hook.contains('\0'),
    };
    // A file that it reads in could ask for the name as well.
    let mut words = hook.split([' ', '\t', '\n', ';']);
    is_shell
        && !["$0", "${0", "BASH_SOURCE"].iter().any(|sign| hook.contains(sign))
        && !words.any(|word| matches!(word, "." | "source"))
}

/// Returns whether `hook` is as pre-commit writes it, or a prek that is known to call the legacy hook.
fn surely_calls_legacy(hook: &str) -> bool {
    const PRE_COMMIT: [&str; 5] = [
        "INSTALL_PYTHON=",
        "ARGS=(hook-impl ",
        "HERE=",
        "ARGS+=(--hook-dir \"$HERE\" -- \"$@\")",
        "if [ -x \"$INSTALL_PYTHON\" ]; then",
    ];
    const PREK: [&str; 6] = [
        "HERE=",
        "PREK=",
        "if [ ! -x \"$PREK\" ]; then",
        "PREK=",
        "fi",
        "exec \"$PREK\" hook-impl --hook-dir=\"$HERE\" ",
    ];
    let starts_as = |starts: &[&str]| {
        let mut code =
            hook.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        starts.iter().all(|start| code.next().is_some_and(|line| line.starts_with(start)))
    };
    hook.contains("--hook-type=pre-push") && (starts_as(&PRE_COMMIT) || starts_as(&PREK))
}
