//! Which files a `find` could act on.

use std::path::{Path, PathBuf};

use super::{Access, Effects};
use crate::command::among;
use crate::shell::{UNKNOWN, Word};

/// What a `find` does with the files that reach it.
const ACTIONS: &str =
    "-delete -exec -execdir -ok -okdir -print -print0 -printf -ls -fprint -fprint0 -fprintf -fls";
/// The tests and options, beyond those that are worked out here, that take a value.
const VALUED: &str = "-amin -anewer -atime -cmin -cnewer -ctime -fls -fprint -fprint0 -fstype -gid -group -ilname -inum
    -iregex -links -lname -mmin -mtime -perm -printf -regex -regextype -samefile -size -uid -used -user -xtype";
/// Each level of brackets is a call deeper.
const MOST_WORDS: usize = 200;

/// One starting point of a `find`, and its expression.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Search {
    pub root: String,
    expression: Vec<Word>,
}

impl Search {
    /// Reads all that follows `find`.
    pub fn read(args: &[Word]) -> Vec<Self> {
        let args = &args[args.iter().take_while(|arg| among(arg, "-H -L -P -E")).count()..];
        let count =
            args.iter().take_while(|arg| !arg.as_str().starts_with(['-', '(', '!'])).count();
        let (roots, expression) = args.split_at(count);
        let here = [Word::from(".")];
        let search = |root: &Word| Self {
            root: root.as_str().trim_end_matches('/').into(),
            expression: expression.into(),
        };
        if roots.is_empty() { &here } else { roots }.iter().map(search).collect()
    }

    /// Returns the word that stands, in a later command, for the files that were found.
    pub fn found(&self) -> String {
        format!("{}/{UNKNOWN}", self.root)
    }

    /// Returns whether an action could reach the file at `path`, which is `below` the root.
    pub fn may_pick(&self, path: &Path, below: &Path) -> bool {
        if self.expression.len() > MOST_WORDS || self.expression.iter().any(Word::may_split) {
            return true;
        }
        let depth = below.components().count();
        let bound = |option| self.after(option).last()?.as_str().parse::<usize>().ok();
        if bound("-mindepth").is_some_and(|least| depth < least)
            || bound("-maxdepth").is_some_and(|most| depth > most)
        {
            return false;
        }
        let shown =
            if depth == 0 { self.root.clone().into() } else { Path::new(&self.root).join(below) };
        let mut trial = Trial { words: &self.expression, path, shown, is_acted_on: false };
        let outcome = trial.list(true);
        let has_action = self.expression.iter().any(|word| among(word, ACTIONS));
        trial.is_acted_on || !trial.words.is_empty() || (!has_action && outcome != Some(false))
    }

    /// Returns whether the expression spells out the name of the file at `path`.
    pub fn names(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let mut patterns = self.after("-name -iname -path -ipath -wholename");
        patterns.any(|pattern| {
            let last = pattern.as_str().rsplit('/').next().unwrap_or_default();
            last.trim_matches('*').eq_ignore_ascii_case(&name)
        })
    }

    /// Returns whether one of the expression's patterns for names fits the file at `path`, in any
    /// letter case. [`Self::may_pick`] tells whether the case rules it out.
    pub fn fits_name(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        self.after("-name -iname").any(|pattern| in_any_case(&name, pattern) == Some(true))
    }

    fn after(&self, options: &'static str) -> impl Iterator<Item = &Word> {
        self.expression.windows(2).filter(move |pair| among(&pair[0], options)).map(|pair| &pair[1])
    }
}

/// What `-exec` runs is a command of its own; here only its reach is added.
pub fn effects(args: &[Word], effects: &mut Effects) {
    for search in Search::read(args) {
        effects.write(search.after("-fprint -fprint0 -fprintf -fls"));
        if search.expression.iter().any(|word| word == "-delete") {
            effects.add([search.found()], &Access::Remove);
        } else if search.after("-exec -execdir -ok").next().is_some() {
            effects.add([&search.root], &Access::Search);
        }
    }
}

fn in_any_case(text: &str, pattern: &Word) -> Option<bool> {
    Word::from(text.to_lowercase()).fits(&pattern.as_str().to_lowercase())
}

/// The expression, tried on one file. Each part comes to true, false, or `None` for either.
struct Trial<'a> {
    words: &'a [Word],
    path: &'a Path,
    /// The path as `find` would print it.
    shown: PathBuf,
    is_acted_on: bool,
}

impl<'a> Trial<'a> {
    fn list(&mut self, is_reached: bool) -> Option<bool> {
        let mut outcome = self.either(is_reached);
        while self.takes(",") {
            outcome = self.either(is_reached);
        }
        outcome
    }

    fn either(&mut self, is_reached: bool) -> Option<bool> {
        let mut outcome = self.all(is_reached);
        while self.takes("-o -or") {
            outcome = match (outcome, self.all(is_reached && outcome != Some(true))) {
                (Some(true), _) | (_, Some(true)) => Some(true),
                (Some(false), Some(false)) => Some(false),
                _ => None,
            };
        }
        outcome
    }

    fn all(&mut self, is_reached: bool) -> Option<bool> {
        let mut outcome = Some(true);
        while self.words.first().is_some_and(|word| !among(word, "-o -or , )")) {
            outcome = match (outcome, self.one(is_reached && outcome != Some(false))) {
                (Some(false), _) | (_, Some(false)) => Some(false),
                (Some(true), Some(true)) => Some(true),
                _ => None,
            };
        }
        outcome
    }

    fn one(&mut self, is_reached: bool) -> Option<bool> {
        let word = self.next()?;
        self.is_acted_on |= is_reached && among(word, ACTIONS);
        let name = self.shown.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let shown = self.shown.to_string_lossy().replace('\\', "/");
        let fits = |text: &str, pattern: &Word| Word::from(text).fits(pattern.as_str());
        match word.as_str() {
            "!" | "-not" => self.one(is_reached).map(|outcome| !outcome),
            "(" => {
                let outcome = self.list(is_reached);
                self.takes(")");
                outcome
            }
            "-name" => fits(&name, self.next()?),
            "-iname" => in_any_case(&name, self.next()?),
            "-path" | "-wholename" => fits(&shown, self.next()?),
            "-ipath" => in_any_case(&shown, self.next()?),
            "-type" => {
                let kinds = self.next()?.known()?;
                (!self.path.is_symlink())
                    .then(|| kinds.contains(if self.path.is_dir() { 'd' } else { 'f' }))
            }
            "-empty" => Some(match self.path.read_dir() {
                Ok(mut entries) => entries.next().is_none(),
                Err(_) => self.path.metadata().is_ok_and(|file| file.len() == 0),
            }),
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                while !among(self.next()?, "; +") {}
                None
            }
            "-mindepth" | "-maxdepth" => self.next().map(|_| true),
            "-a" | "-and" | "-prune" | "-depth" | "-true" => Some(true),
            other if among(other, VALUED) || other.starts_with("-newer") => self.next().and(None),
            _ => None,
        }
    }

    fn next(&mut self) -> Option<&'a Word> {
        self.words.split_off_first()
    }

    fn takes(&mut self, any_of: &str) -> bool {
        self.words.first().is_some_and(|word| among(word, any_of)) && self.next().is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_picked_unless_the_expression_rules_it_out() {
        for (expression, is_picked) in [
            ("-delete", true),
            ("-name *.md -delete", false),
            ("-iname *.JSON", true),
            ("-name *.md -o -type f -delete", true),
            ("-name *.json -o -delete", false),
            ("( -name *.md -o -name *.txt ) -exec rm {} +", false),
            ("! -name *.md -exec rm {} ;", true),
            ("-delete -name *.md", true),
            ("-name *.md -print , -delete", true),
            ("-mtime +3 -delete", true),
            ("-not -newer x -delete", true),
            ("-type d -delete", false),
            ("-path .claude/a/* -delete", true),
            ("-not -path */a/* -delete", false),
            ("-maxdepth 1 -delete", false),
            ("-mindepth 3 -delete", false),
            ("-name *.md ) -delete", true),
        ] {
            let words: Vec<_> =
                format!("-L .claude/ {expression}").split(' ').map(Word::from).collect();
            let search = &Search::read(&words)[0];
            let below = Path::new("a/settings.json");
            assert_eq!(search.may_pick(below, below), is_picked, "{expression}");
        }
    }
}
