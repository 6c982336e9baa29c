//! Runs one simple command: its assignments, its redirections, and whatever its first word names.

use std::mem;
use std::rc::Rc;

use super::files::SimulatedFile;
use super::paths::merge_paths;
use super::state::{Environment, Jump, State};
use super::syntax::{Assignment, Node, Part, PartKind, Redirect, Text, Value};
use super::walk::{PathState, PathStates, Walker};
use super::{Command, ExitStatus, Invocation, Prediction, Programs, Word, limits};

/// A command's redirections, expanded.
#[derive(Default)]
pub struct Streams {
    reads: Vec<Word>,
    writes: Vec<Word>,
    input: Option<Word>,
    /// Where standard output goes, and whether it is added to the end.
    output: Option<(Word, bool)>,
}

impl<P: Programs> Walker<'_, P> {
    pub fn simple(
        &mut self,
        assignments: &[Assignment],
        words: &[Text],
        redirects: &[Redirect],
        mut way: PathState<P>,
    ) -> PathStates<P> {
        if let ([assignment], [], []) = (assignments, words, redirects)
            && let Assignment { appends: false, value: Value::Scalar(text), .. } = assignment
            && let [Part { kind: PartKind::Command(command), .. }] = &text[..]
            && !self.is_glancing
        {
            // `url=$(gh pr create)` is common enough for each of its outcomes to be kept apart.
            let assign = |(mut way, printed): (PathState<P>, Word)| {
                way.scope.assign(&assignment.name, vec![printed]);
                way
            };
            return self.outcomes(command, &way).into_iter().map(assign).collect();
        }
        let words = self.fields(words, &mut way);
        let streams = self.streams(redirects, &mut way);
        if words.is_empty() {
            // The status is that of the last substitution, if there is one.
            for assignment in assignments {
                self.assign(assignment, &mut way);
            }
            if !assignments.iter().any(Assignment::has_substitution) {
                way.status = ExitStatus::Success;
            }
            return self.with_streams(&streams, way, |walker, mut way| {
                if !redirects.is_empty() {
                    walker.note(&[], &streams, &way);
                }
                // As in `$(<file)`.
                way.print(streams.input.as_ref().map_or("", Word::as_str));
                vec![way]
            });
        }
        let mut saved = Vec::new();
        for assignment in assignments {
            let name = &assignment.name;
            saved.push((name, way.scope.variables.get(name).cloned()));
            self.assign(assignment, &mut way);
            way.scope.export(name, way.scope.values(name));
        }
        let mut ways = self.with_streams(&streams, way, |walker, way| {
            walker.rationed(way, |walker, way| walker.named(&words, &streams, way))
        });
        for way in &mut ways {
            for (name, old) in saved.iter().rev() {
                way.scope.restore(name, old.clone());
            }
        }
        ways
    }

    pub fn redirected(
        &mut self,
        body: &Node,
        redirects: &[Redirect],
        mut way: PathState<P>,
    ) -> PathStates<P> {
        let streams = self.streams(redirects, &mut way);
        self.note(&[], &streams, &way);
        self.with_streams(&streams, way, |walker, way| walker.run(body, vec![way]))
    }

    fn assign(&mut self, Assignment { name, appends, value }: &Assignment, way: &mut PathState<P>) {
        let old = if *appends { way.scope.values(name) } else { Vec::new() };
        let values = match value {
            Value::Scalar(text) => {
                let pieces = [old, vec![self.string(text, way)]].concat();
                // `n+=1` adds if `n` was declared an integer, which is not kept.
                let may_add = pieces.len() > 1
                    && pieces.iter().all(|piece| piece.as_str().parse::<i64>().is_ok());
                vec![if may_add { Word::unknown() } else { Word::join(&pieces, "") }]
            }
            Value::Array(items) => [old, self.items(items, way)].concat(),
        };
        self.spend(values.iter().map(|value| 8 + value.as_str().len()).sum());
        // A glance cannot tell which assignment was the last to run. It keeps a path or a command
        // line all the same, as that may lead it to more commands.
        match &values[..] {
            [only] if self.is_glancing && !only.as_str().contains([' ', '/']) => {
                way.scope.forget(name);
            }
            _ => way.scope.assign(name, values),
        }
    }

    fn streams(&mut self, redirects: &[Redirect], way: &mut PathState<P>) -> Streams {
        let mut streams = Streams::default();
        for redirect in redirects {
            match redirect {
                Redirect::Input(text) => {
                    streams.input = Some(self.string(text.get().unwrap_or(&Vec::new()), way));
                }
                Redirect::Divert => streams.output = Some(("/dev/stderr".into(), false)),
                Redirect::Read { file, is_stdin } => {
                    let file = self.string(file, way);
                    if *is_stdin {
                        let content = way.read(&file, self.most_data());
                        streams.input = Some(content.unwrap_or_else(Word::unknown));
                    }
                    streams.reads.push(file);
                }
                Redirect::Write { file, is_stdout, appends } => {
                    let file = self.string(file, way);
                    if *is_stdout {
                        streams.output = Some((file.clone(), *appends));
                    }
                    streams.writes.push(file);
                }
            }
        }
        streams
    }

    fn with_streams(
        &mut self,
        streams: &Streams,
        mut way: PathState<P>,
        body: impl FnOnce(&mut Self, PathState<P>) -> PathStates<P>,
    ) -> PathStates<P> {
        let input = streams.input.clone().map(|input| way.input.replace(input));
        let file =
            streams.output.as_ref().map(|(file, appends)| (way.scope.spelt_path(file), *appends));
        let file =
            file.filter(|(path, _)| !path.starts_with("/dev") || path.starts_with("/dev/shm"));
        // Adding to a file copies it, which a glance has no time for.
        let file = file.filter(|(_, appends)| !appends || !self.is_spent());
        let output = streams
            .output
            .is_some()
            .then(|| mem::replace(&mut way.output, file.as_ref().map(|_| String::new())));
        let mut ways = body(self, way);
        for way in &mut ways {
            if let Some(input) = &input {
                way.input.clone_from(input);
            }
            if let Some(output) = &output
                && let Some(printed) = mem::replace(&mut way.output, output.clone())
                && let Some((path, appends)) = &file
            {
                let length = way.files.write(path.clone(), &printed.into(), *appends);
                self.spend(length + way.files.0.len() * 32);
            }
        }
        ways
    }

    /// Adds a command to the list of all that could run.
    pub fn note(&mut self, words: &[Word], streams: &Streams, way: &PathState<P>) {
        if !self.lists_commands_in(way.scope.dir.as_deref()) {
            return;
        }
        let changed_variables = way.scope.changed_variables().cloned().collect();
        self.spend_steps(4 + way.input.as_ref().map_or(0, |input| input.as_str().len() / 256));
        self.record(Command {
            words: words.to_vec(),
            dir: way.scope.dir.as_deref().map(Into::into),
            changed_variables,
            environment_cleared: way.scope.environment == Environment::Cleared,
            writes: streams.writes.clone(),
            reads: streams.reads.clone(),
            stdin: way.input.clone(),
        });
    }

    /// Runs an alias or a function, or else a program.
    fn named(&mut self, words: &[Word], streams: &Streams, mut way: PathState<P>) -> PathStates<P> {
        let (name, args) = (words[0].as_str(), &words[1..]);
        if let Some(alias) = way.scope.aliases.get(name).cloned()
            && !self.calls.iter().any(|call| call[0] == words[0])
        {
            self.note(&[], streams, &way);
            self.calls.push(words.to_vec());
            let ways = self.with_arguments(Some(args), way, |walker, way| {
                walker.text(&format!("{alias} \"$@\"").into(), way)
            });
            self.calls.pop();
            return ways;
        }
        let Some(body) = way.scope.functions.get(name).cloned() else {
            return self.program(words, streams, way);
        };
        if !streams.reads.is_empty() || !streams.writes.is_empty() {
            self.note(&[], streams, &way);
        }
        // A retry by recursion shows nothing new after its second round.
        let is_new = self.calls.iter().filter(|call| *call == words).count() < 2;
        let Some(args) = self.arguments_for(&words[0], args, &way).filter(|_| is_new) else {
            return vec![way.with_status(ExitStatus::Either)];
        };
        self.calls.push(words.to_vec());
        let outer = mem::take(&mut way.scope.hidden);
        let mut ways = self.with_arguments(Some(&args), way, |walker, way| {
            walker.deeper(&words[0], way, |walker, way| walker.run(&body, vec![way]))
        });
        self.calls.pop();
        for way in &mut ways {
            for (name, old) in mem::replace(&mut way.scope.hidden, outer.clone()).iter() {
                way.scope.restore(name, old.clone());
            }
        }
        ways
    }

    /// Runs what `return` leaves: a function or a sourced file.
    pub fn with_arguments(
        &mut self,
        arguments: Option<&[Word]>,
        mut way: PathState<P>,
        body: impl FnOnce(&mut Self, PathState<P>) -> PathStates<P>,
    ) -> PathStates<P> {
        let outer =
            arguments.map(|arguments| mem::replace(&mut way.scope.arguments, arguments.into()));
        let mut ways = body(self, way);
        for way in &mut ways {
            way.jump = way.jump.filter(|jump| *jump != Jump::Return);
            if let Some(outer) = &outer {
                way.scope.arguments = Rc::clone(outer);
            }
        }
        ways
    }

    /// Runs a builtin or a program.
    pub fn program(
        &mut self,
        words: &[Word],
        streams: &Streams,
        mut way: PathState<P>,
    ) -> PathStates<P> {
        if words.is_empty() {
            self.note(words, streams, &way);
            return vec![way.with_status(ExitStatus::Either)];
        }
        if let Some(ways) = self.wrapped(words, streams, &way) {
            return ways;
        }
        self.note(words, streams, &way);
        if let Some(ways) = self.builtin(words, &mut way).or_else(|| self.launched(words, &mut way))
        {
            return ways;
        }
        if let Some(status) = self.utility(words, &mut way) {
            return vec![way.with_status(status)];
        }
        let call = Invocation {
            words,
            dir: way.scope.dir.as_deref(),
            input: way.input.as_ref(),
            is_captured: way.output.is_some(),
            is_glanced: self.is_glancing,
            scope: &way.scope,
            files: &way.files,
        };
        let answer = self.programs.run(&call, &way.facts);
        self.follow(answer, way)
    }

    fn follow(&mut self, answer: Prediction<P::Facts>, mut way: PathState<P>) -> PathStates<P> {
        let Prediction { status, output, on_success, on_failure, makes, runs, wraps } = answer;
        if on_success.is_some() || output.known().is_some() {
            self.spend_steps(limits::STEPS_FOR_A_PREDICTION);
        }
        if runs.is_empty() {
            way.print(output.as_str());
        }
        if let Some(dir) = makes {
            way.files.0.set(dir, SimulatedFile::Directory);
        }
        let with = |facts: Option<P::Facts>, status, way: PathState<P>| State {
            facts: facts.unwrap_or(way.facts),
            status,
            ..way
        };
        let mut ways = if status == ExitStatus::Either && on_success != on_failure {
            vec![
                with(on_success, ExitStatus::Success, way.clone()),
                with(on_failure, ExitStatus::Failure, way),
            ]
        } else {
            vec![with(
                if status == ExitStatus::Failure { on_failure } else { on_success },
                status,
                way,
            )]
        };
        for script in &runs {
            let after = ways.into_iter().flat_map(|way| self.script(script, wraps, way)).collect();
            ways = merge_paths(after);
        }
        ways
    }
}
