//! Keeps the set of ways through the text small.

use super::state::State;
use super::{ExitStatus, Facts, limits};

type Likeness<F> = fn(&State<F>, &State<F>) -> bool;

pub fn succeed<F: Facts>(mut ways: Vec<State<F>>) -> Vec<State<F>> {
    for way in ways.iter_mut().filter(|way| way.jump.is_none()) {
        way.status = ExitStatus::Success;
    }
    ways
}

/// Returns the ways whose success is as `wanted`, and the rest. One that is undecided is in both.
pub fn split<F: Facts>(ways: Vec<State<F>>, wanted: bool) -> (Vec<State<F>>, Vec<State<F>>) {
    let (wanted, unwanted) = (Some(wanted).into(), Some(!wanted).into());
    let (mut chosen, mut rest) = (Vec::new(), Vec::new());
    for way in ways {
        if way.jump.is_some() || way.status == unwanted {
            rest.push(way);
        } else {
            rest.extend(
                (way.status == ExitStatus::Either).then(|| way.clone().with_status(unwanted)),
            );
            chosen.push(way.with_status(wanted));
        }
    }
    (chosen, rest)
}

/// Drops repeated ways. If too many are left, it joins those that lose the least by it.
pub fn merge_paths<F: Facts>(mut ways: Vec<State<F>>) -> Vec<State<F>> {
    let rules: [(usize, Likeness<F>); 4] = [
        (1, State::is_like),
        (limits::WAYS, |a, b| a.jump.is_some() && (a.jump, a.status) == (b.jump, b.status)),
        (limits::WAYS, |a, b| {
            (a.jump, a.status, &a.scope.dir, &a.facts) == (b.jump, b.status, &b.scope.dir, &b.facts)
        }),
        (limits::WAYS, |a, b| (a.jump, a.status) == (b.jump, b.status)),
    ];
    for (index, (most, belong_together)) in rules.into_iter().enumerate() {
        if ways.len() <= most {
            break;
        }
        let mut kept: Vec<State<F>> = Vec::new();
        for way in ways {
            match kept.iter_mut().find(|old| belong_together(old, &way)) {
                Some(old) if index == 0 => old.status = old.status.join(way.status),
                Some(old) => *old = way.join(old),
                None => kept.push(way),
            }
        }
        ways = kept;
    }
    ways
}
