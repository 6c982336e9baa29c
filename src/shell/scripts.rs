//! Follows text into other shells: `bash -c`, piped text, script files and sourced files.

use std::mem;

use super::builtins::set_options;
use super::expand::matching_paths;
use super::state::{Environment, Scope, State};
use super::walk::{PathState, PathStates, Walker};
use super::{ExitStatus, Facts, Programs, Script, Word, powershell};

const SHELLS: [&str; 8] = ["bash", "sh", "zsh", "dash", "ksh", "ash", "mksh", "fish"];

impl<P: Programs> Walker<'_, P> {
    /// Follows a shell or a shell script. Returns `None` for any other program.
    pub fn launched(&mut self, words: &[Word], way: &mut PathState<P>) -> Option<PathStates<P>> {
        let (first, args) = (&words[0], &words[1..]);
        let name = first.program_name();
        if SHELLS.contains(&name.as_str())
            || (first.is_opaque() && args.first().is_some_and(|arg| arg == "-c"))
        {
            return self.shell(args, way);
        }
        if matches!(name.as_str(), "pwsh" | "powershell" | "cmd") {
            let text = powershell::script_of(&name, args, |file| script_text(file, way))?;
            return Some(self.child(&text.into(), None, &[], &[], mem::take(way)));
        }
        // A wrapper called `git` is still git.
        if matches!(name.as_str(), "git" | "gh" | "glab" | "mergeseal") {
            return None;
        }
        let file =
            if first.as_str().contains('/') { first.clone() } else { on_added_path(first, way)? };
        let (text, args) = self.open_script(&file, args, way)?;
        let switches = shebang(text.as_str())?;
        Some(self.child(&text, Some(&file), &args, &switches, mem::take(way)))
    }

    fn shell(&mut self, args: &[Word], way: &mut PathState<P>) -> Option<PathStates<P>> {
        let (operands, letters) = set_options(args, &mut Scope::default());
        let switches = &args[..args.len() - operands.len()];
        let (text, name, arguments) = match operands {
            _ if letters.contains('n') => return None,
            [text, rest @ ..] if letters.contains('c') => {
                (text.clone(), rest.first(), rest.get(1..).unwrap_or_default().to_vec())
            }
            [file, rest @ ..] if !letters.contains('s') => {
                let (text, arguments) = self.open_script(file, rest, way)?;
                (text, Some(file), arguments)
            }
            _ => (way.input.take()?, None, operands.to_vec()),
        };
        Some(self.child(&text, name, &arguments, switches, mem::take(way)))
    }

    /// Returns the text of a script, and the arguments with which to enter it.
    fn open_script(
        &mut self,
        file: &Word,
        args: &[Word],
        way: &PathState<P>,
    ) -> Option<(Word, Vec<Word>)> {
        self.spend_steps(8);
        let args = self.arguments_for(file, args, way)?;
        Some((script_text(file, way)?, args))
    }

    pub fn script(
        &mut self,
        script: &Script,
        is_wrapped: bool,
        way: PathState<P>,
    ) -> PathStates<P> {
        self.isolated(way, |walker, mut way| {
            way.scope.dir = script.dir.as_deref().map(Into::into);
            if is_wrapped {
                way.scope.environment = way.scope.environment.max(Environment::Doubtful);
            }
            walker.child(&script.text, None, &script.arguments, &[], way)
        })
    }

    /// Runs `text` in a new shell, which inherits only what is exported.
    pub fn child(
        &mut self,
        text: &Word,
        name: Option<&Word>,
        arguments: &[Word],
        switches: &[Word],
        way: PathState<P>,
    ) -> PathStates<P> {
        let was_testing = mem::take(&mut self.testing);
        let ways = self.isolated(way, |walker, mut way| {
            // Functions are kept, since `export -f` may have passed them on.
            let Scope { dir, mut variables, functions, environment, .. } = way.scope;
            variables.edit().retain(|_, variable| variable.exported);
            let arguments = arguments.into();
            way.scope =
                Scope { dir, variables, functions, arguments, environment, ..Scope::default() };
            way.scope.assign("BASH_SOURCE", vec![name.cloned().unwrap_or_else(Word::unknown)]);
            set_options(switches, &mut way.scope);
            walker.text(text, way.with_status(ExitStatus::Success))
        });
        self.testing = was_testing;
        ways
    }

    pub fn source(&mut self, args: &[Word], mut way: PathState<P>) -> PathStates<P> {
        let Some((text, given)) =
            args.first().and_then(|file| self.open_script(file, &args[1..], &way))
        else {
            return vec![way.with_status(ExitStatus::Either)];
        };
        let outer = way.scope.variables.get("BASH_SOURCE").cloned();
        // `$0` stays the caller's, which is how a script tells that it is being sourced.
        way.scope.assign("BASH_SOURCE", vec![args[0].clone(), way.scope.value("0")]);
        let arguments = Some(&given[..]).filter(|arguments| !arguments.is_empty());
        let mut ways = self.with_arguments(arguments, way, |walker, way| walker.text(&text, way));
        for way in &mut ways {
            way.scope.restore("BASH_SOURCE", outer.clone());
        }
        ways
    }
}

/// Returns the text of the script that `name` names; of a glob, that of its first match.
fn script_text<F: Facts>(name: &Word, way: &State<F>) -> Option<Word> {
    let written = || way.files.written(&way.scope.spelt_path(name));
    let matched = || way.read(matching_paths(name, &way.scope)?.first()?, usize::MAX);
    way.read(name, usize::MAX)
        .or_else(written)
        .or_else(|| name.as_str().contains('*').then(matched)?)
}

/// Looks for a program in the directories that the text itself has put on `PATH`.
fn on_added_path<F: Facts>(name: &Word, way: &State<F>) -> Option<Word> {
    let dirs = way.scope.variables.get("PATH")?.values.first()?.as_str().split(':');
    dirs.map(|dir| format!("{dir}/{name}").into()).find(|file| way.read(file, 0).is_some())
}

/// Returns the shell's options if `text` is a shell script, as one with no `#!` line is.
fn shebang(text: &str) -> Option<Vec<Word>> {
    let Some(line) = text.strip_prefix("#!") else { return Some(Vec::new()) };
    let words = line.lines().next()?.split_whitespace().map(Word::from);
    let mut words = words.skip_while(|word| word.program() == "env" || word == "-S");
    SHELLS.contains(&words.next()?.program()).then(|| words.collect())
}
