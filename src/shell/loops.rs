//! Follows loops: round by round where that is certain, and otherwise until nothing new comes of it.

use super::paths::{split, succeed};
use super::quoting::Text;
use super::state::{Jump, State};
use super::syntax::Node;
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
            for way in &mut ways {
                way.scope.assign(name, vec![item.as_str().into()]);
            }
            if item.may_split() {
                ways = self.repeat(None, body, ways);
            } else {
                ways = self.run(body, ways);
                ways = end_round(ways, &mut left);
            }
        }
        [ways, left].concat()
    }

    /// Runs `body` until no new state comes of it. `control` is the condition, and the step between
    /// rounds. Without it the loop may end after any round.
    pub fn repeat(
        &mut self,
        control: Option<(&Node, &Node)>,
        body: &Node,
        mut ways: PathStates<P>,
    ) -> PathStates<P> {
        let (mut seen, mut left): (PathStates<P>, _) = (Vec::new(), Vec::new());
        let mut patience = limits::ROUNDS;
        while !ways.is_empty() && self.steps_left > 0 {
            seen.extend(ways.iter().cloned());
            let (going, ending) = match control {
                Some((condition, _)) => split(self.test(condition, ways), true),
                None => (ways.clone(), ways),
            };
            let has_ways_out = !ending.is_empty();
            left.extend(succeed(ending));
            let before = left.len();
            ways = self.run(body, going);
            ways = end_round(ways, &mut left);
            if let Some((_, step)) = control {
                ways = self.run(step, ways);
            }
            // Only a loop whose every round is certain is worth following for long.
            let is_certain = !has_ways_out && left.len() == before && !self.is_long();
            patience = patience.saturating_sub(if is_certain { 1 } else { limits::ROUNDS / 2 });
            if patience == 0 && ways.iter().any(|way| !seen.iter().any(|old| old.is_like(way))) {
                ways = ways.into_iter().map(|way| seen.iter().fold(way, State::join)).collect();
            }
            ways.retain(|way| !seen.iter().any(|old| old.is_like(way)));
            (ways, left) = (self.merge_paths(ways), self.merge_paths(left));
        }
        self.unread_count += usize::from(!ways.is_empty());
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
