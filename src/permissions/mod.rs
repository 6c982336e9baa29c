//! What an agent may touch: no agent the gate itself, and a role only its own part of the work.

mod checks;
mod edit;
mod effects;
mod git_config;
mod guard;
mod guarded;
mod mcp;
mod own_commands;
mod real_path;
mod restore;
mod roles;
mod settings;

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use checks::Checks;
pub use edit::{Content, FileEdit, Replacement};
use effects::{Access, Effects, Search, SideEffects, Touch};
use guard::Guard;
use roles::Limits;
use serde_json::Value;
pub use settings::{CURSOR_EVENTS, check_changed as check_changed_settings};

use crate::env;
use crate::landing::Reading;
use crate::model::{Reason, Role};
use crate::shell::{Command, Word};

/// Something that an agent is about to do.
pub enum Action<'a> {
    Run { text: &'a str, readings: &'a [Reading] },
    Edit(&'a [FileEdit]),
    Read(Option<&'a Path>),
    CallMcp { name: &'a str, input: &'a Value },
    Spawn,
    UseTool(&'a str),
}

impl fmt::Display for Action<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Run { text, .. } => f.write_str(&crate::model::text::clip(text, 1000)),
            Self::Edit([edit]) => write!(f, "the edit of {}", edit.path.display()),
            Self::Edit(_) => f.write_str("this edit"),
            Self::Read(Some(path)) => write!(f, "the read of {}", path.display()),
            Self::Read(None) => f.write_str("this read"),
            Self::CallMcp { name, .. } | Self::UseTool(name) => f.write_str(name),
            Self::Spawn => f.write_str("this subagent"),
        }
    }
}

/// Returns all that stands against `action`. `role` is `None` outside a workflow.
pub fn check(action: &Action, role: Option<Role>, dir: Option<&Path>) -> Vec<Reason> {
    let text = if let Action::Run { text, .. } = action { text } else { "" };
    let limits = Limits { role: role.unwrap_or(Role::Lead), dir };
    let mut check =
        Checker { guard: Guard::new(dir, text), limits, searches: Vec::new(), reasons: Vec::new() };
    let touch = |path: &Path, access| Touch { path: path.to_string_lossy().into(), access };
    match action {
        Action::Run { readings, .. } => readings.iter().for_each(|reading| check.reading(reading)),
        Action::Edit(edits) => {
            for FileEdit { path, content } in *edits {
                let access = if *content == Content::Deleted {
                    Access::Remove
                } else {
                    Access::Write(content.clone())
                };
                check.touch(&touch(path, access), &[], dir);
            }
        }
        Action::Read(path) => {
            if let Some(path) = path {
                check.touch(&touch(path, Access::Search), &[], dir);
            }
        }
        Action::CallMcp { name, input } => {
            let effects = mcp::effects(name, input);
            effects.touches.iter().for_each(|touch| check.touch(touch, &[], dir));
            check.reasons.extend(check.limits.check_side_effects(effects.side_effects, name, &[]));
        }
        // Otherwise a role could have a coder do what it may not.
        Action::Spawn => check.reasons.extend(check.limits.check_tool("a subagent")),
        Action::UseTool(name) => check.reasons.extend(check.limits.check_tool(name)),
    }
    check.reasons
}

/// Returns whether `command` is not known to keep to the files that it names, and so might push.
pub fn may_do_anything(command: &Command) -> bool {
    Effects::of(command).side_effects == SideEffects::Unknown
}

struct Checker<'a> {
    guard: Guard<'a>,
    limits: Limits<'a>,
    /// Each `find` so far, since a later command may be given what it found.
    searches: Vec<Search>,
    reasons: Vec<Reason>,
}

impl Checker<'_> {
    fn reading(&mut self, reading: &Reading) {
        let checks = self.limits.dir.filter(|_| self.limits.is_restricted()).map(Checks::of);
        let checks = checks.unwrap_or_default();
        let runs = checks.run_by(&reading.commands);
        for (at, command) in reading.commands.iter().enumerate() {
            let run = runs.iter().find(|(range, _)| range.contains(&at));
            match run.map(|(range, check)| &check.commands[at - range.start]) {
                // Output that is sent elsewhere than the check sends it is the caller's own doing.
                Some(step) => self.step_of_a_check(command, &step.writes),
                None => self.command(command),
            }
        }
        let is_one_check = |(range, check): &(Range<usize>, &Reading)| {
            check.incomplete && range.len() == reading.commands.len()
        };
        if reading.incomplete && !runs.iter().any(is_one_check) {
            self.reasons.extend(self.limits.check_tool("a command that cannot be followed"));
        }
    }

    /// A check may do what a coder may: build, write its reports and clean up.
    fn step_of_a_check(&mut self, command: &Command, own_writes: &[Word]) {
        let role = std::mem::replace(&mut self.limits.role, Role::Coder);
        self.command(&Command { writes: own_writes.to_vec(), ..command.clone() });
        self.limits.role = role;
        let added = command.writes.iter().filter(|file| !own_writes.contains(file));
        let dir = command.dir.clone();
        self.command(&Command { writes: added.cloned().collect(), dir, ..Command::default() });
    }

    fn command(&mut self, command: &Command) {
        let words = &command.words;
        let mut effects = Effects::of(command);
        self.reasons.extend(own_commands::check(command));
        if own_commands::changes_workflow(words) {
            self.reasons.extend(self.limits.check_workflow_command());
            effects.side_effects = SideEffects::Plain;
        } else if own_commands::only_reports(words) || own_commands::runs_checks(words) {
            effects.side_effects = SideEffects::Plain;
        }
        if self.limits.role != Role::Lead && effects::removes_ignored_files(words) {
            self.reasons.push(roles::would_remove_state());
        }
        let what = format!("`{}`", Word::join(&words[..words.len().min(2)], " ").pattern());
        // Where the directory is unknown, the call's own is the likeliest.
        let dir = match &command.dir {
            Some(dir) => Some(dir.as_path()),
            None if self.limits.is_restricted() => None,
            None => self.limits.dir,
        };
        let own_searches = match words.split_first() {
            Some((program, args)) if program.program_name() == "find" => Search::read(args),
            _ => Vec::new(),
        };
        let is_given = |search: &&Search| words.iter().any(|word| word.as_str() == search.found());
        let searches: Vec<_> =
            self.searches.iter().filter(is_given).chain(&own_searches).cloned().collect();
        effects.touches.iter().for_each(|touch| self.touch(touch, &searches, dir));
        if self.limits.is_restricted() {
            let scripts = effects::scripts(command).into_iter().map(|path| absolute(path, dir));
            let scripts: Vec<_> = scripts.collect();
            self.reasons.extend(self.limits.check_side_effects(
                effects.side_effects,
                &what,
                &scripts,
            ));
        }
        self.searches.retain(|search| own_searches.iter().all(|own| own.root != search.root));
        self.searches.extend(own_searches);
        let surplus = self.searches.len().saturating_sub(MOST_SEARCHES);
        self.searches.drain(..surplus);
    }

    fn touch(&mut self, touch: &Touch, searches: &[Search], dir: Option<&Path>) {
        if self.reasons.len() >= MOST_REASONS {
            return;
        }
        let path = absolute(&touch.path, dir);
        let by_role = || touch.changes().then(|| self.limits.check_change(&path, &touch.access))?;
        let is_source = |search: &&Search| Word::from(search.found()).pattern() == touch.path;
        let objection = match searches.iter().rfind(is_source).filter(|_| touch.changes()) {
            Some(search) => self.guard.check_found(search, &path, touch),
            None => self.guard.check(&path, touch),
        };
        self.reasons.extend(objection.or_else(by_role));
    }
}

/// Past this many, more reasons of the same kind only make a refusal harder to read.
const MOST_REASONS: usize = 10;

/// What an older `find` than these found is taken to be anything below its root.
const MOST_SEARCHES: usize = 16;

fn absolute(path: &str, dir: Option<&Path>) -> PathBuf {
    match (path.strip_prefix("~/").and_then(|rest| Some(env::home().ok()?.join(rest))), dir) {
        (Some(path), _) => path,
        (None, Some(dir)) => dir.join(path),
        (None, None) => path.into(),
    }
}
