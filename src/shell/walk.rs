//! Follows the control flow of a script, along every way that it could go.

use std::collections::{BTreeMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::mem;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::parse::parse;
use super::paths::{merge_paths, split, succeed};
use super::state::{Jump, Scope, State};
use super::syntax::{Arm, Node, Text, plain};
use super::{Command, ExitStatus, Facts, Programs, Word, condition, limits};

/// The states that the text could be in.
pub type PathStates<P> = Vec<PathState<P>>;
pub type PathState<P> = State<<P as Programs>::Facts>;

/// The texts that have been parsed for one call, which its walks may meet many times.
#[derive(Default)]
pub struct Trees(BTreeMap<Word, Result<Rc<Node>, String>>);

pub struct Walker<'a, P> {
    pub programs: &'a mut P,
    trees: &'a mut Trees,
    commands: Vec<Command>,
    recorded: HashSet<u64>,
    steps_left: usize,
    pub is_glancing: bool,
    pub glances: usize,
    pub glanced: HashSet<u64>,
    depth: usize,
    /// Whether a status is being tested, so that `set -e` does not apply.
    pub testing: bool,
    /// How many names have been made up for temporary files.
    pub temporaries: usize,
    /// The calls of aliases and functions that are under way.
    pub calls: Vec<Vec<Word>>,
}

#[derive(Default)]
pub struct Walk {
    /// Each simple command that could run, in order.
    pub commands: Vec<Command>,
    /// Whether some of the text got only a glance, so that `commands` may lack some.
    pub is_incomplete: bool,
    pub endings: Vec<Ending>,
}

/// One state in which the text could leave the shell that ran it.
pub struct Ending {
    pub status: ExitStatus,
    pub dir: Option<PathBuf>,
    pub changed_variables: Vec<String>,
}

/// Walks `text` from `dir`.
pub fn walk<P: Programs>(
    text: &Word,
    dir: Option<&Path>,
    steps: usize,
    trees: &mut Trees,
    programs: &mut P,
) -> Walk {
    let mut walker = Walker {
        programs,
        trees,
        commands: Vec::new(),
        recorded: HashSet::new(),
        steps_left: steps,
        is_glancing: false,
        glances: 0,
        glanced: HashSet::new(),
        depth: 0,
        testing: false,
        temporaries: 0,
        calls: Vec::new(),
    };
    let scope = Scope { dir: dir.map(Into::into), ..Scope::default() };
    let mut endings = Vec::new();
    walker.isolated(State { scope, ..State::default() }, |walker, way| {
        let ways = walker.text(text, way);
        endings.extend(ways.iter().map(|way| Ending {
            status: way.status,
            dir: way.scope.dir.as_deref().map(Into::into),
            changed_variables: way.scope.changed_variables().cloned().collect(),
        }));
        ways
    });
    Walk { commands: walker.commands, is_incomplete: walker.glances > 0, endings }
}

pub fn digest(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

impl<P: Programs> Walker<'_, P> {
    /// Returns whether a command in `dir` is to be listed. A glance lists only a few, and none whose
    /// paths it could mistake for others.
    pub fn lists_commands_in(&self, dir: Option<&Path>) -> bool {
        !self.is_glancing || (dir.is_some() && self.commands.len() < limits::GLANCED_COMMANDS)
    }

    pub fn record(&mut self, command: Command) {
        if self.recorded.insert(digest(&command)) {
            self.commands.push(command);
        }
    }

    /// Counts work on `bytes` of text against the limit.
    pub fn spend(&mut self, bytes: usize) {
        self.spend_steps(1 + bytes / 256);
    }

    pub fn spend_steps(&mut self, steps: usize) {
        if !self.is_glancing {
            self.steps_left = self.steps_left.saturating_sub(steps);
        }
    }

    pub fn is_spent(&self) -> bool {
        self.steps_left == 0 || self.is_glancing
    }

    /// Returns how much of a file is read for its data.
    pub fn most_data(&self) -> usize {
        if self.is_spent() { 0 } else { limits::DATA }
    }

    /// Runs `text` in the current shell.
    pub fn text(&mut self, text: &Word, way: PathState<P>) -> PathStates<P> {
        self.spend(text.as_str().len());
        let tree = self
            .trees
            .0
            .entry(text.clone())
            .or_insert_with(|| parse(text.as_str(), P::SIGNS).map(Rc::new));
        match tree.clone() {
            Ok(node) => self.deeper(text, way, |walker, way| walker.run(&node, vec![way])),
            Err(why) => self.leave_unread(text, &why, way),
        }
    }

    fn leave_unread(&mut self, text: &Word, why: &str, way: PathState<P>) -> PathStates<P> {
        self.glances += 1;
        self.programs.unreadable(text.as_str(), why);
        vec![way.with_status(ExitStatus::Either)]
    }

    /// Runs one of the agent's own commands. If a script or function behind it proves too much to
    /// follow, steps are left for the commands after it.
    pub fn rationed(
        &mut self,
        way: PathState<P>,
        body: impl FnOnce(&mut Self, PathState<P>) -> PathStates<P>,
    ) -> PathStates<P> {
        if self.depth > 1 || self.is_glancing {
            return body(self, way);
        }
        let (before, glances, reserve) = (way.scope.clone(), self.glances, self.steps_left / 3);
        self.steps_left -= reserve;
        let mut ways = body(self, way);
        self.steps_left += reserve;
        if self.glances > glances {
            // What a glance saw assigned may or may not have been.
            for way in &mut ways {
                way.scope.join(&before);
            }
        }
        ways
    }

    /// Runs `body`, which stands for `text`, unless that is nested too deep.
    pub fn deeper(
        &mut self,
        text: &Word,
        way: PathState<P>,
        body: impl FnOnce(&mut Self, PathState<P>) -> PathStates<P>,
    ) -> PathStates<P> {
        if self.depth > limits::NESTING {
            let why = format!("it is nested more than {} deep", limits::NESTING);
            return self.leave_unread(text, &why, way);
        }
        self.depth += 1;
        let ways = body(self, way);
        self.depth -= 1;
        ways
    }

    pub fn run(&mut self, node: &Node, ways: PathStates<P>) -> PathStates<P> {
        let (live, mut done): (Vec<_>, Vec<_>) =
            ways.into_iter().partition(|way| way.jump.is_none());
        if live.is_empty() {
            return done;
        }
        if self.is_spent() {
            done.extend(self.glance_at(node, live));
            return done;
        }
        // Each way is compared with each other one, in all that it knows.
        let (count, State { scope, files, facts, .. }) = (live.len() + done.len(), &live[0]);
        let size = scope.variables.len() + 8 * (files.0.len() + facts.size());
        self.spend_steps(1 + count * (count + size) / 8);
        done.extend(match node {
            Node::Sequence(nodes) if nodes.is_empty() => succeed(live),
            Node::Sequence(nodes) => nodes.iter().fold(live, |ways, node| self.run(node, ways)),
            Node::Chain(first, links) => self.chain(first, links, live),
            Node::Not(inner) => {
                let (passed, failed) = split(self.test(inner, live), true);
                let flip = |way: PathState<P>, status| {
                    if way.jump.is_some() { way } else { way.with_status(status) }
                };
                let passed = passed.into_iter().map(|way| flip(way, ExitStatus::Failure));
                passed.chain(failed.into_iter().map(|way| flip(way, ExitStatus::Success))).collect()
            }
            Node::If { condition, then, otherwise } => {
                let (passed, failed) = split(self.test(condition, live), true);
                [self.run(then, passed), self.run(otherwise, failed)].concat()
            }
            Node::While { condition, body } => self.repeat(Some(condition), body, live),
            Node::Quiet(inner, _) => return [done, self.run(inner, live)].concat(),
            Node::Malformed(_) => self.glance_at(node, live),
            _ => live.into_iter().flat_map(|way| self.step(node, way)).collect(),
        });
        merge_paths(done)
    }

    /// Runs a node whose words must be expanded for each way apart.
    pub fn step(&mut self, node: &Node, mut way: PathState<P>) -> PathStates<P> {
        let ways = match node {
            Node::Simple { assignments, words, redirects } => {
                self.simple(assignments, words, redirects, way)
            }
            Node::Declared(declaration, values) => {
                // In `local code=$?` the status is still that of the step before.
                let status = way.status;
                let declared = self.step(declaration, way).into_iter();
                succeed(
                    declared
                        .flat_map(|way| self.simple(values, &[], &[], way.with_status(status)))
                        .collect(),
                )
            }
            Node::Pipeline(stages) => self.pipeline(stages, way),
            Node::Subshell(body) => self.subshell(body, way),
            Node::Background(body) => succeed(self.subshell(body, way)),
            Node::Redirected(body, redirects) => return self.redirected(body, redirects, way),
            Node::For { name, items, body } => return self.each(name, items, body, way),
            Node::Case { subject, arms } => return self.case(subject, arms, way),
            Node::Function(name, body) => {
                way.scope.functions.set(name.clone(), body.clone());
                succeed(vec![way])
            }
            Node::Test(words) => {
                let holds = self.holds(words, &mut way);
                return vec![way.with_status(holds.into())];
            }
            Node::Arithmetic(expression) => {
                let holds =
                    condition::arithmetic(&self.arithmetic(expression, &mut way), &way.scope);
                return vec![way.with_status(holds.into())];
            }
            _ => return self.run(node, vec![way]),
        };
        if self.testing || !ways.iter().any(|way| way.scope.errexit) {
            return ways;
        }
        let (mut failed, others) = split(ways, false);
        for way in failed.iter_mut().filter(|way| way.scope.errexit) {
            way.jump = Some(Jump::Exit);
        }
        [others, failed].concat()
    }

    pub fn test(&mut self, node: &Node, ways: PathStates<P>) -> PathStates<P> {
        let was_testing = mem::replace(&mut self.testing, true);
        let ways = self.run(node, ways);
        self.testing = was_testing;
        ways
    }

    fn chain(
        &mut self,
        first: &Node,
        links: &[(bool, Node)],
        ways: PathStates<P>,
    ) -> PathStates<P> {
        let mut ways = self.test(first, ways);
        for (index, (on_success, node)) in links.iter().enumerate() {
            let (going, skipping) = split(ways, *on_success);
            ways = if index + 1 < links.len() {
                self.test(node, going)
            } else {
                self.run(node, going)
            };
            ways.extend(skipping);
            ways = merge_paths(ways);
        }
        ways
    }

    pub fn subshell(&mut self, body: &Node, way: PathState<P>) -> PathStates<P> {
        self.isolated(way, |walker, way| walker.run(body, vec![way]))
    }

    /// Runs `body` as a process of its own: its traps fire as it ends, and its scope ends with it.
    pub fn isolated(
        &mut self,
        mut way: PathState<P>,
        body: impl FnOnce(&mut Self, PathState<P>) -> PathStates<P>,
    ) -> PathStates<P> {
        let scope = way.scope.clone();
        way.scope.traps.clear();
        let mut ended = Vec::new();
        for mut way in body(self, way) {
            let (status, traps) = (way.status, mem::take(&mut way.scope.traps));
            let mut ways = vec![way];
            for trap in traps {
                let resumed = ways.into_iter().map(|way| State { jump: None, ..way });
                let after = resumed.flat_map(|way| self.text(&trap, way)).collect();
                ways = merge_paths(after);
            }
            ended.extend(ways.into_iter().map(|way| State {
                scope: scope.clone(),
                status,
                jump: None,
                ..way
            }));
        }
        merge_paths(ended)
    }

    fn pipeline(&mut self, stages: &[Node], mut way: PathState<P>) -> PathStates<P> {
        let (input, output) = (way.input.clone(), way.output.take());
        let mut ways = succeed(vec![way]);
        for (index, stage) in stages.iter().enumerate() {
            let is_last = index + 1 == stages.len();
            let mut next = Vec::new();
            for mut way in ways {
                let before = if way.scope.pipefail { way.status } else { ExitStatus::Success };
                way.output = if is_last { output.clone() } else { Some(String::new()) };
                // Zsh runs the last stage in the shell itself, so what it reads may last.
                if let (Node::Simple { words, .. }, true) = (stage, is_last)
                    && words.first().and_then(plain) == Some("read")
                {
                    words.iter().filter_map(plain).for_each(|name| way.scope.forget(name));
                }
                next.extend(self.subshell(stage, way).into_iter().map(|mut way| {
                    way.input =
                        if is_last { input.clone() } else { way.output.take().map(Word::from) };
                    if way.status == ExitStatus::Success || before == ExitStatus::Failure {
                        way.status = before;
                    }
                    way
                }));
            }
            ways = merge_paths(next);
        }
        ways
    }

    fn case(&mut self, subject: &Text, arms: &[Arm], mut way: PathState<P>) -> PathStates<P> {
        let subject = self.string(subject, &mut way);
        let (mut done, mut falling, mut unmatched) = (Vec::new(), Vec::new(), true);
        for arm in arms {
            if unmatched {
                let fits: Vec<_> = arm
                    .patterns
                    .iter()
                    .map(|text| subject.fits(&self.glob(text, &mut way)))
                    .collect();
                unmatched = arm.falls_through || !fits.contains(&Some(true));
                if fits.iter().any(|fits| *fits != Some(false)) {
                    falling.push(way.clone());
                }
            }
            let ways = self.run(&arm.body, mem::take(&mut falling));
            if arm.falls_through {
                falling.clone_from(&ways);
            }
            done.extend(ways);
        }
        done.extend(unmatched.then(|| way.with_status(ExitStatus::Success)));
        done
    }
}
