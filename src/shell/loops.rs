//! Follows loops: round by round at first, and then with what differs unknown, until nothing new comes.

use super::paths::{merge_paths, split, succeed};
use super::state::{Jump, State};
use super::syntax::{Node, Text};
use super::walk::{PathState, PathStates, Walker};
use super::{Facts, Programs, Word, limits};

impl<P: Programs> Walker<'_, P> {
    pub fn each(
        &mut self,
        name: &str,
        items: &[Text],
        body: &Node,
        mut way: PathState<P>,
    ) -> PathStates<P> {
        let mut items = self.items(items, &mut way);
        if items.len() > limits::ROUNDS {
            items = vec![Word::unknown_many()];
        }
        let (mut ways, mut left) = (succeed(vec![way]), Vec::new());
        for item in items {
            if self.is_spent() {
                for way in &mut ways {
                    way.scope.forget(name);
                }
                ways = self.glance_at(body, ways);
                break;
            }
            for way in &mut ways {
                way.scope.assign(name, vec![item.as_str().into()]);
            }
            if item.known().is_none() {
                ways = self.repeat(None, body, ways);
            } else {
                ways = self.run(body, ways);
                ways = end_round(ways, &mut left);
            }
        }
        [ways, left].concat()
    }

    /// Runs `body` until no new state comes of it. With no `condition` the loop may end after any round.
    pub fn repeat(
        &mut self,
        condition: Option<&Node>,
        body: &Node,
        mut ways: PathStates<P>,
    ) -> PathStates<P> {
        let (mut seen, mut left): (PathStates<P>, _) = (Vec::new(), Vec::new());
        let mut rounds = 0;
        while !ways.is_empty() && !self.is_spent() {
            self.spend_steps(seen.len() * ways.len() / 4);
            seen.extend(ways.iter().cloned());
            let (going, ending) = match condition {
                Some(condition) => split(self.test(condition, ways), true),
                None => (ways.clone(), ways),
            };
            left.extend(succeed(ending));
            ways = self.run(body, going);
            ways = end_round(ways, &mut left);
            rounds += 1;
            if rounds >= limits::WHILE_ROUNDS
                && ways.iter().any(|way| !seen.iter().any(|old| old.is_like(way)))
            {
                ways = ways.into_iter().map(|way| seen.iter().fold(way, State::join)).collect();
            }
            ways.retain(|way| !seen.iter().any(|old| old.is_like(way)));
            (ways, left) = (merge_paths(ways), merge_paths(left));
        }
        if let Some(condition) = condition {
            ways = self.glance_at(condition, ways);
        }
        left.extend(self.glance_at(body, ways));
        // What follows an endless loop is read all the same: something unseen may end it.
        if left.is_empty() { seen } else { left }
    }
}

/// Returns the ways that go round again, and moves those that leave the loop to `left`.
fn end_round<F: Facts>(ways: Vec<State<F>>, left: &mut Vec<State<F>>) -> Vec<State<F>> {
    let mut again = Vec::new();
    for way in ways {
        match way.jump {
            None | Some(Jump::Continue(..=1)) => again.push(State { jump: None, ..way }),
            Some(Jump::Break(..=1)) => left.push(State { jump: None, ..way }),
            Some(Jump::Break(n)) => left.push(State { jump: Some(Jump::Break(n - 1)), ..way }),
            Some(Jump::Continue(n)) => {
                left.push(State { jump: Some(Jump::Continue(n - 1)), ..way });
            }
            Some(Jump::Return | Jump::Exit) => left.push(way),
        }
    }
    again
}
