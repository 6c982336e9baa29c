//! The glance: all that is done with text that is past the budget, or is malformed.
//!
//! It visits each command once, in the order of the text, whether or not that command would run. So
//! it finds the pushes and merges in linear time, but does not know what comes before them.

use std::hash::Hash;
use std::mem;

use super::state::{Environment, State};
use super::syntax::{Node, plain};
use super::walk::{PathState, PathStates, Walker, digest};
use super::{ExitStatus, Facts, Overlay, Programs, UNKNOWN, Word, limits};

impl<P: Programs> Walker<'_, P> {
    pub fn glance_at(&mut self, node: &Node, ways: PathStates<P>) -> PathStates<P> {
        let Some(way) = ways.into_iter().reduce(|all, way| all.join(&way)) else {
            return Vec::new();
        };
        let was_glancing = mem::replace(&mut self.is_glancing, true);
        let mut way = self.visit(node, way);
        self.is_glancing = was_glancing;
        if !was_glancing {
            self.glances += 1;
            way.print(&UNKNOWN.to_string());
        }
        vec![way.with_status(ExitStatus::Either)]
    }

    /// Returns whether a glance has been in a script or a function before. It enters each only once.
    pub fn has_glanced_at(&mut self, subject: impl Hash) -> bool {
        self.is_glancing && !self.glanced.insert(digest(subject))
    }

    /// Returns the arguments with which to enter a script or a function. A glance enters it once for
    /// all its calls, so there they are unknown, and the call is judged as an unknown program's.
    pub fn arguments_for(&mut self, args: &[Word], way: &mut PathState<P>) -> Vec<Word> {
        if !self.is_glancing {
            return args.to_vec();
        }
        let words = [&[Word::unknown()], args].concat();
        *way = first(self.predict(&words, mem::take(way)));
        vec![Word::unknown(); args.len()]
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
            _ if is_idle(node, &way) => Vec::new(),
            _ => return first(self.step(node, way)),
        };
        children.into_iter().fold(way, |way, child| self.visit(child, way))
    }
}

/// Returns whether `node` is a lone word that can lead to no other command.
fn is_idle<F: Facts>(node: &Node, way: &State<F>) -> bool {
    let Node::Simple { assignments, words, redirects } = node else { return false };
    let is_unknown = |name: &str| !name.contains('/') && !way.scope.functions.contains_key(name);
    assignments.len() + redirects.len() == 0
        && way.input.is_none()
        && matches!(&words[..], [only] if plain(only).is_some_and(is_unknown))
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
