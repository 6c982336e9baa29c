//! Follows the control flow of a script, along every way that it could go.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::mem;
use std::path::Path;

use super::paths::{split, succeed};
use super::quoting::Text;
use super::state::{Jump, Scope, State};
use super::syntax::{self, Arm, Node};
use super::{Command, ExitStatus, Programs, Word, condition, limits};

/// The states that the text could be in.
pub type PathStates<P> = Vec<PathState<P>>;
pub type PathState<P> = State<<P as Programs>::Facts>;

pub struct Walker<'a, P> {
    pub programs: &'a mut P,
    commands: Vec<Command>,
    recorded: HashSet<u64>,

    pub steps_left: usize,
    steps_taken: usize,
    /// How many times some text had to be left unread.
    pub unread_count: usize,
    depth: usize,
    /// Whether a status is being tested, so that `set -e` does not apply.
    pub testing: bool,
    /// How many names have been made up for temporary files.
    pub temporaries: usize,
    /// The calls of aliases and functions that are under way.
    pub calls: Vec<Vec<Word>>,
    /// The text that is being walked.
    source: Word,
}

/// Walks `text` from `dir`, and returns each simple command that could run.
pub fn walk<P: Programs>(text: &str, dir: Option<&Path>, programs: &mut P) -> Vec<Command> {
    let mut walker = Walker {
        programs,
        commands: Vec::new(),
        recorded: HashSet::new(),

        steps_left: limits::STEPS + text.len(),
        steps_taken: 0,
        unread_count: 0,
        depth: 0,
        testing: false,
        temporaries: 0,
        calls: Vec::new(),
        source: Word::default(),
    };
    let scope = Scope { dir: dir.map(Into::into), ..Scope::default() };
    walker.isolated(State { scope, ..State::default() }, |walker, way| {
        walker.text(&text.into(), way)
    });
    walker.commands
}

impl<P: Programs> Walker<'_, P> {
    pub fn record(&mut self, command: Command) {
        if self.recorded.insert(BuildHasherDefault::<DefaultHasher>::new().hash_one(&command)) {
            self.commands.push(command);
        }
    }

    /// Counts work on `bytes` of text against the limit.
    pub fn spend(&mut self, bytes: usize) {
        let steps = 1 + bytes / 64;
        self.steps_taken += steps;
        self.steps_left = self.steps_left.saturating_sub(steps);
    }

    /// A long walk gives up detail, so that it still gets to its end.
    pub fn is_long(&self) -> bool {
        self.steps_taken > limits::STEPS / 8
    }

    /// Keeps the ways few.
    pub fn merge_paths(&self, ways: PathStates<P>) -> PathStates<P> {
        let most = if self.is_long() { limits::WAYS_IN_A_LONG_WALK } else { limits::WAYS };
        super::paths::merge_paths(ways, most)
    }

    /// Runs `text` in the current shell.
    pub fn text(&mut self, text: &Word, way: PathState<P>) -> PathStates<P> {
        self.spend(text.as_str().len());
        let parsed = if self.steps_left == 0 {
            Err(limits::too_long())
        } else {
            syntax::parse(text.as_str())
        };
        match parsed {
            Ok(node) => {
                let (outer, unread_count) =
                    (mem::replace(&mut self.source, text.clone()), self.unread_count);
                let ways = self.nested(&node, way);
                self.source = outer;
                if self.unread_count > unread_count {
                    self.programs.unreadable(text.as_str(), &self.why_cut_short());
                }
                ways
            }
            Err(why) => {
                self.programs.unreadable(text.as_str(), &why);
                vec![way.with_status(ExitStatus::Either)]
            }
        }
    }

    /// Runs one of the agent's own commands. If a script or function behind it proves too much to
    /// follow, only that is reported, and steps are left for the commands after it.
    pub fn rationed(
        &mut self,
        words: &[Word],
        way: PathState<P>,
        body: impl FnOnce(&mut Self, PathState<P>) -> PathStates<P>,
    ) -> PathStates<P> {
        if self.depth > 1 {
            return body(self, way);
        }
        let (functions, unread_count, reserve) =
            (way.scope.functions.clone(), self.unread_count, self.steps_left / 2);
        self.steps_left -= reserve;
        let ways = body(self, way);
        if mem::replace(&mut self.unread_count, unread_count) > unread_count {
            let why = self.why_cut_short();
            let mut sources: Vec<_> = functions.values().map(|(_, source)| source).collect();
            sources.dedup();
            for text in sources.into_iter().chain([&Word::join(words, " ")]) {
                self.programs.unreadable(text.as_str(), &why);
            }
        }
        self.steps_left += reserve;
        ways
    }

    fn why_cut_short(&self) -> String {
        if self.steps_left == 0 { limits::too_long() } else { limits::too_deep() }
    }

    /// Runs the body of a script or a function.
    pub fn nested(&mut self, node: &Node, way: PathState<P>) -> PathStates<P> {
        self.deeper(way, |walker, way| walker.run(node, vec![way]))
    }

    /// Runs `body`, unless that would go past a limit.
    pub fn deeper(
        &mut self,
        way: PathState<P>,
        body: impl FnOnce(&mut Self, PathState<P>) -> PathStates<P>,
    ) -> PathStates<P> {
        if self.depth > limits::NESTING || self.steps_left == 0 {
            self.unread_count += 1;
            return vec![way.with_status(ExitStatus::Either)];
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
        if self.steps_left == 0 {
            self.unread_count += 1;
            done.extend(live);
            return done;
        }
        self.spend(8 * (live.len() + done.len()).pow(2));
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
            Node::While { condition, body, step } => {
                self.repeat(Some((condition, step)), body, live)
            }
            _ => live.into_iter().flat_map(|way| self.step(node, way)).collect(),
        });
        self.merge_paths(done)
    }

    /// Runs a node whose words must be expanded for each way apart.
    fn step(&mut self, node: &Node, mut way: PathState<P>) -> PathStates<P> {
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
                way.scope.functions.set(name.clone(), (body.clone(), self.source.clone()));
                succeed(vec![way])
            }
            Node::Test { left, operator, right } => {
                let left = left.as_ref().map(|left| self.string(left, &mut way));
                let holds = match (left, operator.as_str()) {
                    (Some(left), "=" | "==") => left.fits(&self.glob(right, &mut way)),
                    (Some(left), "!=") => left.fits(&self.glob(right, &mut way)).map(|fits| !fits),
                    (Some(left), _) => {
                        condition::binary(&left, operator, &self.string(right, &mut way))
                    }
                    (None, _) => condition::unary(operator, &self.string(right, &mut way)),
                };
                return vec![way.with_status(holds.into())];
            }
            Node::Arithmetic(expression) => {
                let holds = self.arithmetic(expression, &mut way).known().map(|value| value != "0");
                return vec![way.with_status(holds.into())];
            }
            Node::Sequence(_)
            | Node::Chain(..)
            | Node::Not(_)
            | Node::If { .. }
            | Node::While { .. } => {
                return self.run(node, vec![way]);
            }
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
            ways = self.merge_paths(ways);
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
                ways = self.merge_paths(after);
            }
            ended.extend(ways.into_iter().map(|way| State {
                scope: scope.clone(),
                status,
                jump: None,
                ..way
            }));
        }
        self.merge_paths(ended)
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
                next.extend(self.subshell(stage, way).into_iter().map(|mut way| {
                    way.input =
                        if is_last { input.clone() } else { way.output.take().map(Word::from) };
                    if way.status == ExitStatus::Success || before == ExitStatus::Failure {
                        way.status = before;
                    }
                    way
                }));
            }
            ways = self.merge_paths(next);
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
