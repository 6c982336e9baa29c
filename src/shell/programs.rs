//! How a walk asks its caller what a program would do.

use std::path::{Path, PathBuf};

use super::files::Files;
use super::state::{Environment, Scope};
use super::{ExitStatus, Word, limits, resolve};

/// What the programs that ran so far have changed, on one way through the text.
pub trait Facts: Clone + Default + Eq {
    /// Makes this cover `other` too.
    fn join(&mut self, other: &Self);

    /// Returns about how many things are known.
    fn size(&self) -> usize;
}

pub trait Programs {
    type Facts: Facts;

    /// In lower case. A glance passes over a command that has none of these, and starts no other.
    const SIGNS: &'static str;

    /// Returns whether the walk is to go on with a glance where it cannot follow the text.
    fn wants_a_glance(&mut self) -> bool;

    /// Says what `call` would do. It is asked once for each way that the text could get there.
    fn run(&mut self, call: &Invocation, facts: &Self::Facts) -> Prediction<Self::Facts>;

    /// Is told that a word of the next call is cut from these values, perhaps in a way that is unknown.
    fn is_made_from(&mut self, _values: &[Word]) {}

    /// Is told of text that could run but is too large or too deep even for a glance.
    fn unreadable(&mut self, text: &str, why: &str);
}

/// A program that is about to start.
#[derive(Clone, Copy)]
pub struct Invocation<'a> {
    /// Never empty.
    pub words: &'a [Word],
    pub dir: Option<&'a Path>,
    pub input: Option<&'a Word>,
    /// Whether something in the text reads what it prints.
    pub is_captured: bool,
    /// Whether only a glance has found it. Then it may not run at all, or may run after any step.
    pub is_glanced: bool,
    pub(super) scope: &'a Scope,
    pub(super) files: &'a Files,
}

impl Invocation<'_> {
    /// Returns the value that the text gives the program for this variable.
    pub fn variable(&self, name: &str) -> Option<&Word> {
        let variable = self.scope.variables.get(name).filter(|variable| variable.exported)?;
        variable.values.first().filter(|value| *value != "")
    }

    /// Returns the variables that the text has set or unset for the program; `None` if it may get
    /// another environment altogether.
    pub fn changed_variables(&self) -> Option<impl Iterator<Item = &String>> {
        (self.scope.environment == Environment::Inherited).then(|| self.scope.changed_variables())
    }

    pub fn has_file(&self, path: &Path) -> bool {
        self.files.0.contains_key(path) || path.exists()
    }

    /// Returns shell text for this program to run, with its `arguments`.
    pub fn script(&self, text: &str, arguments: Vec<Word>) -> Script {
        Script { text: text.into(), arguments, dir: self.dir.map(Into::into) }
    }

    /// Returns the content of a file; of standard input for `-`.
    pub fn read(&self, file: &str) -> Word {
        let content = match file {
            "-" | "/dev/stdin" => self.input.cloned(),
            _ => resolve(self.dir, &file.into())
                .and_then(|path| self.files.read(&path, limits::TEXT)),
        };
        content.unwrap_or_else(Word::unknown)
    }
}

/// What a program would do. By default it may fail, prints anything, and changes nothing.
pub struct Prediction<F> {
    pub status: ExitStatus,
    pub output: Word,
    /// The facts once it has succeeded, if they are new.
    pub on_success: Option<F>,
    pub on_failure: Option<F>,
    /// A directory that exists once it has succeeded.
    pub makes: Option<PathBuf>,
    /// Shell text that it runs, whose status and output become its own.
    pub runs: Vec<Script>,
    /// Whether it may give that text another environment.
    pub wraps: bool,
}

impl<F> Default for Prediction<F> {
    fn default() -> Self {
        Self {
            status: ExitStatus::Either,
            output: Word::unknown(),
            on_success: None,
            on_failure: None,
            makes: None,
            runs: Vec::new(),
            wraps: false,
        }
    }
}

impl<F: Clone> Prediction<F> {
    /// Succeeds, and prints `output`.
    pub fn prints(output: impl Into<Word>) -> Self {
        Self { status: ExitStatus::Success, output: output.into(), ..Self::default() }
    }

    pub fn fails() -> Self {
        Self { status: ExitStatus::Failure, output: Word::default(), ..Self::default() }
    }

    /// Either succeeds and leaves `facts`, or fails and changes nothing.
    pub fn tries(facts: F) -> Self {
        Self { on_success: Some(facts), ..Self::default() }
    }

    /// Leaves `facts` however it ends.
    pub fn leaves(facts: F) -> Self {
        Self { on_failure: Some(facts.clone()), ..Self::tries(facts) }
    }

    pub fn runs(script: Script) -> Self {
        Self { runs: vec![script], ..Self::default() }
    }
}

/// Text for a new shell.
pub struct Script {
    pub text: Word,
    pub arguments: Vec<Word>,
    pub dir: Option<PathBuf>,
}
