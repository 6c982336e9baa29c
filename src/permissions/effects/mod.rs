//! What one simple command does to files, as far as its words tell.

mod embedded;
mod git;
mod programs;
mod test_runs;

use std::path::Path;

pub use git::{removes_ignored_files, split as split_git};

use super::Content;
use crate::shell::{Command, Word};

/// What a command does apart from touching the files that it names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Nature {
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
    /// It makes a file executable.
    Grant,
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
    pub nature: Nature,
    pub touches: Vec<Touch>,
}

impl Effects {
    /// `words` are the patterns of the command's words.
    pub fn of(command: &Command, words: &[String]) -> Self {
        let mut effects = Self { nature: Nature::Plain, touches: Vec::new() };
        let stdin = command.stdin.as_ref().and_then(Word::known);
        let (program, args) = words
            .split_first()
            .map_or((String::new(), &[][..]), |(first, rest)| (program_name(first), rest));
        effects.nature = match program.as_str() {
            "git" => git::effects(args, stdin, &mut effects),
            _ => programs::effects(&program, args, stdin, &mut effects),
        };
        let output = match (program.as_str(), args) {
            ("cat", []) => stdin,
            ("echo", [_]) => command.words[1].known(),
            _ => None,
        };
        let content = output.map_or(Content::Unknown, |text| Content::Whole(text.into()));
        let targets = command.writes.iter().map(Word::pattern).filter(|target| !is_device(target));
        effects.add(targets, &Access::Write(content));
        // A script that is run by its path is read, as when an interpreter is given it.
        effects.add(words.first().filter(|first| first.contains('/')), &Access::Read);
        effects.add(command.reads.iter().map(Word::pattern), &Access::Read);
        effects
    }

    fn add(&mut self, paths: impl IntoIterator<Item: Into<String>>, access: &Access) {
        self.touches.extend(
            paths.into_iter().map(|path| Touch { path: path.into(), access: access.clone() }),
        );
    }

    fn write(&mut self, paths: impl IntoIterator<Item: Into<String>>) {
        let files = paths.into_iter().map(Into::into).filter(|path| !is_device(path));
        self.add(files, &Access::Write(Content::Unknown));
    }
}

/// Returns `git` for `/usr/bin/git` and for `Git.exe`.
pub fn program_name(word: &str) -> String {
    let name = Path::new(word)
        .file_name()
        .map_or(word.into(), |name| name.to_string_lossy())
        .to_ascii_lowercase();
    name.strip_suffix(".exe").map_or_else(|| name.clone(), Into::into)
}

fn is_device(path: &str) -> bool {
    matches!(path, "-" | "/dev/null" | "/dev/stdout" | "/dev/stderr" | "/dev/tty" | "$null")
        || path.starts_with("/dev/fd/")
}

/// A command's arguments, told apart by the usual conventions.
struct Arguments<'a> {
    options: Vec<(&'a str, Option<&'a str>)>,
    operands: Vec<&'a str>,
}

impl<'a> Arguments<'a> {
    /// `valued` lists, between spaces, the options that take a value.
    fn new(args: &'a [String], valued: &'a str) -> Self {
        let takes_value = |name: &str| valued.split(' ').any(|option| option == name);
        let (mut options, mut operands) = (Vec::new(), Vec::new());
        let mut args = args.iter().map(String::as_str);
        while let Some(arg) = args.next() {
            match arg.split_at_checked(2) {
                Some(("--", "")) => operands.extend(args.by_ref()),
                _ if arg == "-" || !arg.starts_with('-') => operands.push(arg),
                _ if takes_value(arg) => options.push((arg, args.next())),
                Some((short, value)) if takes_value(short) => options.push((short, Some(value))),
                // The last of a cluster, as in `-so FILE`.
                Some((short, _))
                    if short != "--"
                        && let Some(last) = valued
                            .split(' ')
                            .find(|name| name.len() == 2 && arg.ends_with(&name[1..])) =>
                {
                    options.extend([(arg, None), (last, args.next())]);
                }
                _ => options.push(
                    arg.split_once('=').map_or((arg, None), |(name, value)| (name, Some(value))),
                ),
            }
        }
        Self { options, operands }
    }

    /// Returns whether any of `names` is given; a short one may be part of a cluster such as `-rf`.
    fn has(&self, names: &str) -> bool {
        let is = |given: &str, name: &str| {
            given == name
                || (name.len() == 2 && !given.starts_with("--") && given[1..].contains(&name[1..]))
        };
        self.options.iter().any(|(given, _)| names.split(' ').any(|name| is(given, name)))
    }

    fn values(&self, names: &'a str) -> impl Iterator<Item = &'a str> {
        let wanted = move |given: &str| names.split(' ').any(|name| name == given);
        self.options.iter().filter(move |(given, _)| wanted(given)).filter_map(|(_, value)| *value)
    }

    fn after_first_operand(&self) -> &[&'a str] {
        self.operands.get(1..).unwrap_or_default()
    }
}

/// Returns whether `word` is in `list`, whose words are separated by white space.
pub fn among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}
