//! The glance: all that is done with text that is past the budget, or is malformed.
//!
//! It visits each command once, in the order of the text, whether or not that command would run. So
//! it finds the pushes and merges in linear time, but does not know what comes before them.

use std::mem;

use super::state::{Environment, State};
use super::syntax::Node;
use super::walk::{PathState, PathStates, Walker, digest};
use super::{ExitStatus, Facts, Overlay, Programs, UNKNOWN, Word, limits};

impl<P: Programs> Walker<'_, P> {
    pub fn glance_at(&mut self, node: &Node, ways: PathStates<P>) -> PathStates<P> {
        let Some(mut way) = ways.into_iter().reduce(|all, way| all.join(&way)) else {
            return Vec::new();
        };
        let was_glancing = mem::replace(&mut self.is_glancing, true);
        if self.programs.wants_a_glance() {
            way = self.visit(node, way);
        }
        self.is_glancing = was_glancing;
        if !was_glancing {
            self.glances += 1;
            way.print(&UNKNOWN.to_string());
        }
        vec![way.with_status(ExitStatus::Either)]
    }

    /// Returns the arguments with which to enter a script or a function; `None` if it need not be.
    ///
    /// A glance enters each once for all its calls, with unknown arguments. Only a call that names a
    /// push or a merge gets a look of its own, as that may be `retry gh pr merge 7`.
    pub fn arguments_for(
        &mut self,
        name: &Word,
        args: &[Word],
        way: &PathState<P>,
    ) -> Option<Vec<Word>> {
        if !self.is_glancing {
            return Some(args.to_vec());
        }
        let names_one =
            |arg: &Word| ["push", "merge"].iter().any(|verb| arg.as_str().contains(verb));
        let is_telling = args.iter().any(names_one) && self.glanced.len() < limits::GLANCED_CALLS;
        let args = if is_telling { args.to_vec() } else { vec![Word::unknown(); args.len()] };
        self.glanced
            .insert(digest((name, &way.scope.dir, is_telling.then_some(&args))))
            .then_some(args)
    }

    fn visit(&mut self, node: &Node, mut way: PathState<P>) -> PathState<P> {
        let children: Vec<&Node> = match node {
            Node::Sequence(nodes) => nodes.iter().collect(),
            Node::Chain(first, links) => {
                [&**first].into_iter().chain(links.iter().map(|(_, node)| node)).collect()
            }
            Node::Not(inner) | Node::Malformed(inner) => vec![inner],
            Node::If { condition, then, otherwise } => vec![condition, then, otherwise],
            Node::While { condition, body } => vec![condition, body],
            Node::For { name, items, body } => {
                self.fields(items, &mut way);
                way.scope.forget(name);
                vec![body]
            }
            Node::Case { subject, arms } => {
                self.string(subject, &mut way);
                arms.iter().map(|arm| &arm.body).collect()
            }
            Node::Quiet(inner, programs) if programs.iter().any(|name| may_lead_on(name, &way)) => {
                vec![inner]
            }
            Node::Quiet(..) => {
                // It may have assigned any variable. Those that could lead to a command are kept.
                let is_plain =
                    |value: &Word| !value.is_opaque() && !value.as_str().contains([' ', '/']);
                for (name, old) in way.scope.variables.clone().iter() {
                    if matches!(&old.values[..], [only] if is_plain(only)) {
                        way.scope.forget(name);
                    }
                }
                way.print(&UNKNOWN.to_string());
                Vec::new()
            }
            _ => return first(self.step(node, way)),
        };
        children.into_iter().fold(way, |way, child| self.visit(child, way))
    }
}

/// Returns whether a program could start commands that its own words do not show, or move the shell.
fn may_lead_on<F: Facts>(name: &str, way: &State<F>) -> bool {
    matches!(name, "." | "source" | "eval" | "cd" | "pushd" | "popd" | "unset")
        || name.contains('/')
        || name.ends_with("sh")
        || way.scope.functions.contains_key(name)
}

/// Returns the way on which a step has succeeded. Nothing ends a glance early.
fn first<F: Facts>(ways: Vec<State<F>>) -> State<F> {
    let mut way = State { jump: None, ..ways.into_iter().next().unwrap_or_default() };
    way.scope.errexit = false;
    // Each step may copy the variables, so their number must not grow with the text.
    if way.scope.variables.len() > limits::GLANCED_VARIABLES {
        way.scope.environment = way.scope.environment.max(Environment::Doubtful);
        way.scope.variables = Overlay::default();
    }
    way
}
