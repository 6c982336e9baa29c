//! What is known at one point, on one way through the text.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::files::{Files, SimulatedFile, path_word, resolve};
use super::syntax::Node;
use super::{Facts, Overlay, UNKNOWN, Word, limits};
use crate::env;

/// The variables that are the same for the hook as for the agent's shell. All others are unknown.
const SHARED_VARIABLES: [&str; 7] = [
    "HOME",
    "USER",
    "XDG_CONFIG_HOME",
    "XDG_STATE_HOME",
    "MERGESEAL_SECRET_FILE",
    "CLAUDE_PROJECT_DIR",
    "CURSOR_PROJECT_DIR",
];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ExitStatus {
    #[default]
    Success,
    Failure,
    Either,
}

impl From<Option<bool>> for ExitStatus {
    fn from(succeeds: Option<bool>) -> Self {
        succeeds.map_or(Self::Either, |yes| if yes { Self::Success } else { Self::Failure })
    }
}

impl ExitStatus {
    pub fn join(self, other: Self) -> Self {
        if self == other { self } else { Self::Either }
    }
}

/// Why the commands that follow are being skipped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Jump {
    Break(usize),
    Continue(usize),
    Return,
    Exit,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Variable {
    /// A scalar is an array of one; an unset variable has none.
    pub values: Vec<Word>,
    pub exported: bool,
}

/// Whether a program gets the environment of the agent's shell, apart from the changed variables.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Environment {
    #[default]
    Inherited,
    /// It is started by a program that may give it another, as `sudo` and `tmux` do.
    Doubtful,
    Cleared,
}

/// What a subshell copies, and cannot change for its parent.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Scope {
    pub dir: Option<Rc<Path>>,
    pub dir_stack: Vec<Option<Rc<Path>>>,
    pub variables: Overlay<String, Variable>,
    /// What `local` has hidden in the running function.
    pub hidden: Overlay<String, Option<Variable>>,
    pub functions: Overlay<String, Rc<Node>>,
    pub aliases: Overlay<String, Word>,
    pub arguments: Rc<[Word]>,
    pub traps: Vec<Word>,
    pub errexit: bool,
    pub pipefail: bool,
    pub allexport: bool,
    pub environment: Environment,
}

impl Scope {
    pub fn values(&self, name: &str) -> Vec<Word> {
        let arguments = &self.arguments;
        let is_vague = |count| arguments.iter().take(count).any(Word::may_split);
        match (name, name.parse::<usize>()) {
            ("@" | "*", _) => arguments.to_vec(),
            ("#", _) if !is_vague(usize::MAX) => vec![arguments.len().to_string().into()],
            ("0", _) => self.values("BASH_SOURCE").pop().into_iter().collect(),
            (_, Ok(position @ 1..)) if !is_vague(position) => {
                arguments.get(position - 1).cloned().into_iter().collect()
            }
            ("PWD", _) => vec![path_word(self.dir.as_deref())],
            _ => self.variables.get(name).map_or_else(
                || {
                    let shared = SHARED_VARIABLES.contains(&name).then(|| env::var(name)).flatten();
                    vec![shared.map_or_else(Word::unknown, Word::from)]
                },
                |variable| variable.values.clone(),
            ),
        }
    }

    pub fn value(&self, name: &str) -> Word {
        self.values(name).into_iter().next().unwrap_or_default()
    }

    pub fn assign(&mut self, name: &str, values: Vec<Word>) {
        let was_exported = match self.variables.get(name) {
            Some(old) => old.exported,
            None => matches!(name, "PATH" | "HOME") || env::var(name).is_some(),
        };
        self.variables
            .set(name.into(), Variable { values, exported: was_exported || self.allexport });
    }

    /// Makes a variable's value unknown. One that the text has not set is that already.
    pub fn forget(&mut self, name: &str) {
        if self.variables.contains_key(name) || self.allexport || env::var(name).is_some() {
            self.assign(name, vec![Word::unknown()]);
        }
    }

    /// Returns the variables that the text has set or unset, and that a program would inherit.
    pub fn changed_variables(&self) -> impl Iterator<Item = &String> {
        self.variables.iter().filter(|(_, variable)| variable.exported).map(|(name, _)| name)
    }

    pub fn export(&mut self, name: &str, values: Vec<Word>) {
        self.variables.set(name.into(), Variable { values, exported: true });
    }

    pub fn restore(&mut self, name: &str, old: Option<Variable>) {
        match old {
            Some(old) => self.variables.set(name.into(), old),
            None => drop(self.variables.edit().remove(name)),
        }
    }

    pub fn path(&self, word: &Word) -> Option<PathBuf> {
        resolve(self.dir.as_deref(), word)
    }

    /// Like [`Self::path`], but keeps unknown parts, so that a script that is written to
    /// `/tmp/run-$$.sh` is found again under the same spelling.
    pub fn spelt_path(&self, word: &Word) -> PathBuf {
        self.path(word).unwrap_or_else(|| {
            Path::new(&UNKNOWN.to_string()).join(word.as_str().trim_start_matches("./"))
        })
    }

    pub fn join(&mut self, other: &Self) {
        if self.dir != other.dir {
            self.dir = None;
        }
        if self.dir_stack != other.dir_stack {
            self.dir_stack = vec![None; self.dir_stack.len().max(other.dir_stack.len())];
        }
        if self.arguments != other.arguments {
            self.arguments = [Word::unknown_many()].into();
        }
        let vague = |old: &Variable| Variable { values: vec![Word::unknown_many()], ..*old };
        self.variables.join(&other.variables, vague);
        self.hidden.join(&other.hidden, |old| old.as_ref().map(vague));
        self.functions.join(&other.functions, Clone::clone);
        self.aliases.join(&other.aliases, Word::clone);
        let new: Vec<_> = other.traps.iter().filter(|trap| !self.traps.contains(trap)).collect();
        self.traps.extend(new.into_iter().cloned());
        self.errexit &= other.errexit;
        self.pipefail &= other.pipefail;
        self.environment = self.environment.max(other.environment);
    }
}

#[derive(Debug, Clone, Default)]
pub struct State<F> {
    pub scope: Scope,
    pub files: Files,
    pub facts: F,
    /// What is left of standard input, where the text gives it.
    pub input: Option<Word>,
    /// What has been printed, if something in the text will read it.
    pub output: Option<String>,
    pub status: ExitStatus,
    pub jump: Option<Jump>,
}

impl<F: Facts> State<F> {
    pub fn with_status(self, status: ExitStatus) -> Self {
        Self { status, ..self }
    }

    /// Returns the content of the file that `name` names, if it is no longer than `most` bytes.
    pub fn read(&self, name: &Word, most: usize) -> Option<Word> {
        match name.as_str() {
            "-" | "/dev/stdin" => self.input.clone(),
            _ => self.files.read(&self.scope.path(name)?, most),
        }
    }

    pub fn print(&mut self, text: &str) {
        let Some(output) = &mut self.output else { return };
        let fits = output.len() + text.len() <= limits::TEXT;
        if fits && !text.chars().eq([UNKNOWN]) {
            output.push_str(text);
        } else if !output.ends_with(UNKNOWN) {
            output.push(UNKNOWN);
        }
    }

    /// Returns whether the two differ in their status at most.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.jump, &self.facts, &self.scope) == (other.jump, &other.facts, &other.scope)
            && (&self.files, &self.input, &self.output)
                == (&other.files, &other.input, &other.output)
    }

    /// Returns a state that covers both.
    pub fn join(mut self, other: &Self) -> Self {
        self.scope.join(&other.scope);
        // Keeping one content of a file lets a script that was perhaps written still be read.
        self.files.0.join(&other.files.0, SimulatedFile::clone);
        self.facts.join(&other.facts);
        if self.input != other.input {
            self.input = Some(Word::unknown());
        }
        if self.output != other.output {
            self.output = Some(UNKNOWN.into());
        }
        self.status = self.status.join(other.status);
        self
    }
}
