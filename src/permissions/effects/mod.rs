//! What one simple command does to files, as far as its words tell.

mod embedded;
mod find;
mod git;
mod mode;
mod programs;
mod scripts;
mod test_runs;

pub use find::Search;
pub use git::{dir_of, removes_ignored_files};
pub use mode::ModeChange;
pub use scripts::scripts;

use super::Content;
use crate::shell::{Command, UNKNOWN, Word};

/// What a command does apart from touching the files that it names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SideEffects {
    /// Nothing: it looks, runs tests, or changes only those files.
    Plain,
    /// It stages or commits.
    Commits,
    /// It could do anything.
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Access {
    Read,
    /// It reads all that is in a directory.
    Search,
    Write(Content),
    /// It makes a directory.
    Make,
    /// It changes who may do what with the path.
    Mode(ModeChange),
    /// It writes the file as this revision has it, or without one as git's index does.
    Restore(Option<String>),
    /// It removes, moves away or locks the path and all that is in it.
    Remove,
}

/// One use of a path, which may be relative and may be a glob.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Touch {
    pub path: String,
    pub access: Access,
}

impl Touch {
    pub fn changes(&self) -> bool {
        !matches!(self.access, Access::Read | Access::Search)
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Effects {
    pub side_effects: SideEffects,
    pub touches: Vec<Touch>,
}

impl Effects {
    pub fn of(command: &Command) -> Self {
        let mut effects = Self { side_effects: SideEffects::Plain, touches: Vec::new() };
        let stdin = command.stdin.as_ref().and_then(Word::known);
        let (program, args) = command
            .words
            .split_first()
            .map_or((String::new(), &[][..]), |(first, rest)| (first.program_name(), rest));
        effects.side_effects = match program.as_str() {
            "git" => git::effects(args, stdin, &mut effects),
            _ => programs::effects(&program, args, stdin, &mut effects),
        };
        let output = match (program.as_str(), args) {
            ("cat", []) => stdin,
            ("echo", [_]) => command.words[1].known(),
            _ => None,
        };
        let content = output.map_or(Content::Unknown, |text| Content::Whole(text.into()));
        let targets = command.writes.iter().filter(|target| !is_device(target));
        effects.add(targets, &Access::Write(content));
        // A script that is run by its path is read, as when an interpreter is given it.
        effects
            .add(command.words.first().filter(|first| first.as_str().contains('/')), &Access::Read);
        effects.add(&command.reads, &Access::Read);
        effects
    }

    /// Adds a use of each of `paths`. A part of one that is unknown could be anything, as `*` can.
    fn add(&mut self, paths: impl IntoIterator<Item: AsRef<str>>, access: &Access) {
        for path in paths {
            let path = path.as_ref().replace(UNKNOWN, "*");
            self.touches.push(Touch { path, access: access.clone() });
        }
    }

    fn write(&mut self, paths: impl IntoIterator<Item: AsRef<str>>) {
        let files = paths.into_iter().filter(|path| !is_device(path));
        self.add(files, &Access::Write(Content::Unknown));
    }
}

fn is_device(path: impl AsRef<str>) -> bool {
    let path = path.as_ref();
    matches!(path, "-" | "/dev/null" | "/dev/stdout" | "/dev/stderr" | "/dev/tty" | "$null")
        || path.starts_with("/dev/fd/")
}
