//! Which reviewers to call next, given who has passed and who could not run.

use super::{Choice, Quorum};
use crate::backend::{Cause, NO_MODEL, Registry, Reviewer};
use crate::model::{Error, Receipt, Result, ReviewerSpec, model_family};

/// How a reviewer came to be on the list, the first to be called first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Preferred,
    Chosen,
    /// Called only to fill a panel, or to stand in for a default model that is gone.
    Spare,
}

struct Seat<'a> {
    reviewer: Reviewer<'a>,
    rank: Rank,
    /// Whether the policy counts its pass.
    counts: bool,
    /// Whether it was asked for by name.
    named: bool,
}

pub struct Seats<'a> {
    waiting: Vec<Seat<'a>>,
    /// How many distinct models are wanted; none if a single named review is.
    wanted: usize,
    /// Listed reviewers that this machine does not know.
    pub unknown: Vec<Error>,
    /// The family of the model that wrote the change.
    pub author: Option<String>,
    /// The reviewers that were asked for by name, one of whom must have a say.
    named: Vec<Seat<'a>>,
}

impl<'a> Seats<'a> {
    /// `listed` is the policy's list of the reviewers that count.
    pub fn new(
        registry: &'a Registry,
        choice: &Choice,
        listed: &[ReviewerSpec],
        quorum: &Quorum,
    ) -> Result<Self> {
        let wanted = if choice.is_single() { 0 } else { quorum.models };
        let mut seats = Self {
            waiting: Vec::new(),
            wanted,
            unknown: Vec::new(),
            author: None,
            named: Vec::new(),
        };
        let seat = |reviewer: Reviewer<'a>, rank, named| {
            let counts = listed.is_empty() || listed.iter().any(|it| it.covers(&reviewer.spec));
            Seat { reviewer, rank, counts, named }
        };
        let chosen = choice.reviewers.iter().take_while(|spec| spec.backend != NO_MODEL);
        for spec in chosen {
            match registry.resolve(spec) {
                Ok(reviewer) => {
                    let named = choice.is_named();
                    seats.named.extend(named.then(|| seat(reviewer.clone(), Rank::Chosen, true)));
                    seats.waiting.push(seat(reviewer, Rank::Chosen, named));
                }
                Err(error) if choice.is_named() || choice.reviewers.len() == 1 => {
                    return Err(error);
                }
                Err(error) => seats.unknown.push(error),
            }
        }
        if seats.waiting.is_empty() {
            return seats.unknown.first().cloned().map_or(Ok(seats), Err);
        }
        let preferred = quorum.preferred.iter().filter(|_| wanted > 0 && listed.is_empty());
        let preferred = preferred.filter_map(|spec| registry.resolve(spec).ok());
        seats.waiting.extend(preferred.map(|reviewer| seat(reviewer, Rank::Preferred, false)));
        let others = choice.others.iter().filter(|_| wanted > 1);
        let unpinned =
            choice.reviewers.iter().chain(others.clone()).filter(|spec| spec.model.is_none());
        let siblings = unpinned.flat_map(|spec| {
            let models = registry.models(&spec.backend).into_iter();
            models.map(|model| ReviewerSpec { model: Some(model), ..spec.clone() })
        });
        for reviewer in
            others.cloned().chain(siblings).filter_map(|spec| registry.resolve(&spec).ok())
        {
            if !seats.waiting.iter().any(|known| known.reviewer.spec == reviewer.spec) {
                seats.waiting.push(seat(reviewer.unpinned(), Rank::Spare, false));
            }
        }
        Ok(seats)
    }

    pub fn counted(&self) -> impl Iterator<Item = &Reviewer<'a>> {
        self.waiting.iter().filter(|seat| seat.counts).map(|seat| &seat.reviewer)
    }

    /// Returns whether nobody more is wanted, given all `passes` and those that are `counted`.
    pub fn are_filled(&self, passes: &[Receipt], counted: &[String]) -> bool {
        counted.len() >= self.wanted && self.has_heard_named(passes, counted)
    }

    /// Takes the reviewers to call side by side. `counted` has the models that passed and count.
    pub fn next(&mut self, passes: &[Receipt], counted: &[String]) -> Vec<Reviewer<'a>> {
        let mut models = counted.to_vec();
        let mut wave = Vec::new();
        if !self.has_heard_named(passes, counted) {
            let Some(index) = self.waiting.iter().position(|seat| seat.named) else { return wave };
            let seat = self.waiting.remove(index);
            if self.wanted <= 1 {
                return vec![seat.reviewer];
            }
            let identity = seat.reviewer.identity();
            models.extend((seat.counts && !models.contains(&identity)).then_some(identity));
            wave.push(seat.reviewer);
        }
        let is_panel = self.wanted > 1;
        // One review was named and given. That the policy does not count it is for the caller to say.
        if !is_panel && self.named.iter().any(|seat| !seat.counts) {
            return wave;
        }
        while models.len() < self.wanted {
            let usable = self.waiting.iter().enumerate().filter(|(_, seat)| {
                seat.counts
                    && (is_panel || seat.rank < Rank::Spare)
                    && !models.contains(&seat.reviewer.identity())
                    && !seat.has_given(passes, counted)
            });
            let best = usable.min_by_key(|(_, seat)| {
                let family = model_family(&seat.reviewer.identity());
                let is_authors = is_panel && self.author.as_ref() == Some(&family);
                let is_seated = models.iter().any(|model| model_family(model) == family);
                (
                    seat.rank != Rank::Preferred,
                    family == "auto" && is_panel,
                    is_authors,
                    is_seated,
                    seat.rank,
                )
            });
            let Some((index, _)) = best else { break };
            let reviewer = self.waiting.remove(index).reviewer;
            models.push(reviewer.identity());
            wave.push(reviewer);
        }
        wave
    }

    /// Notes that `reviewer` could not run.
    pub fn failed(&mut self, reviewer: &Reviewer, cause: Cause) {
        let is_sibling = |seat: &Seat| {
            seat.rank == Rank::Spare && seat.reviewer.spec.backend == reviewer.spec.backend
        };
        match cause {
            Cause::UnknownModel if !reviewer.is_pinned => {
                let named = self
                    .named
                    .iter()
                    .any(|seat| seat.reviewer.spec.backend == reviewer.spec.backend);
                if let Some(seat) = self.waiting.iter_mut().find(|seat| is_sibling(seat)) {
                    (seat.rank, seat.named) = (Rank::Chosen, named);
                }
            }
            // The backend's other models would fare no better.
            Cause::NotInstalled | Cause::Login | Cause::Network | Cause::Timeout => {
                self.waiting.retain(|seat| !is_sibling(seat));
            }
            Cause::Interrupted => self.waiting.clear(),
            _ => {}
        }
    }

    fn has_heard_named(&self, passes: &[Receipt], counted: &[String]) -> bool {
        let has_a_say = |seat: &Seat| {
            let by_backend = |pass: &Receipt| pass.mode == seat.reviewer.spec.backend;
            seat.has_given(passes, counted)
                || (!seat.reviewer.is_pinned && passes.iter().any(by_backend))
        };
        self.named.is_empty() || self.named.iter().any(has_a_say)
    }
}

impl Seat<'_> {
    /// Returns whether this model has had its say. A pass at an effort that the policy does not
    /// count is no reason to hold back one that it does.
    fn has_given(&self, passes: &[Receipt], counted: &[String]) -> bool {
        let spec = &self.reviewer.spec;
        passes.iter().any(|pass| {
            let identity = pass.model_identity();
            let is_same_model = pass.mode == spec.backend && identity == self.reviewer.identity();
            spec.admits(pass) || (is_same_model && (counted.contains(&identity) || !self.counts))
        })
    }
}
