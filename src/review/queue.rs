//! Which reviewers to call next, given who has passed and who could not run.

use std::collections::VecDeque;

use super::Choice;
use crate::backend::{Cause, Failure, NO_MODEL, Registry, Reviewer};
use crate::model::{Error, Receipt, Result, ReviewerSpec, model_family, model_identity};

/// What the gate and the workflow ask of a review.
#[derive(Debug, Clone)]
pub struct Quorum {
    /// How many distinct models must pass.
    pub models: usize,
    /// Who to call first, where the policy lists nobody.
    pub preferred: Vec<ReviewerSpec>,
}

impl Default for Quorum {
    fn default() -> Self {
        Self { models: 1, preferred: Vec::new() }
    }
}

/// How a reviewer came to be in the queue, the first to be called first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// A workflow's user confirmed it.
    Preferred,
    /// Someone asked for it by name, so it is called even if others have passed.
    Named,
    Chosen,
    /// Called only to fill a panel, or to stand in for a model that is gone.
    Spare,
}

struct Candidate<'a> {
    reviewer: Reviewer<'a>,
    rank: Rank,
    /// Whether the policy counts its pass.
    counts: bool,
}

/// A spec becomes candidates only when they are needed, since that starts the backend's program.
pub struct ReviewerQueue<'a> {
    registry: &'a Registry<'a>,
    /// The policy's list of the reviewers that count. Empty means all.
    listed: Vec<ReviewerSpec>,
    unresolved: VecDeque<(ReviewerSpec, Rank)>,
    waiting: Vec<Candidate<'a>>,
    /// How many distinct models are wanted; none if a single named review is.
    wanted: usize,
    /// One of these must have a say.
    named: Vec<ReviewerSpec>,
    has_uncounted_named: bool,
    has_resolved_any: bool,
    /// Why listed reviewers that this machine does not know were passed over.
    passed_over: Vec<Error>,
    /// The family of the model that wrote the change.
    pub author: Option<String>,
}

impl<'a> ReviewerQueue<'a> {
    pub fn new(
        registry: &'a Registry,
        choice: &Choice,
        listed: &[ReviewerSpec],
        quorum: &Quorum,
    ) -> Self {
        let wanted = if choice.is_single() { 0 } else { quorum.models };
        let chosen = choice.reviewers.iter().take_while(|spec| spec.backend != NO_MODEL);
        let chosen: Vec<_> = chosen.map(|spec| registry.with_settings(spec)).collect();
        let (named, chosen) =
            if choice.is_named() { (chosen, Vec::new()) } else { (Vec::new(), chosen) };

        let mut unresolved = VecDeque::new();
        let mut add = |specs: &[ReviewerSpec], rank| {
            unresolved.extend(specs.iter().map(|spec| (spec.clone(), rank)));
        };
        add(&named, Rank::Named);
        if wanted > 0 && listed.is_empty() && !choice.is_nobody() {
            add(&quorum.preferred, Rank::Preferred);
        }
        add(&chosen, Rank::Chosen);
        if wanted > 1 && !choice.is_nobody() {
            add(&choice.others, Rank::Spare);
        }
        Self {
            registry,
            listed: listed.to_vec(),
            unresolved,
            waiting: Vec::new(),
            wanted,
            named,
            has_uncounted_named: false,
            has_resolved_any: false,
            passed_over: Vec::new(),
            author: None,
        }
    }

    /// Returns every reviewer whose pass would count, the best first.
    pub fn counted(&mut self) -> Result<Vec<Reviewer<'a>>> {
        while self.resolve_one()? {}
        let mut counted: Vec<_> = self.waiting.iter().filter(|it| it.counts).collect();
        counted.sort_by_key(|candidate| candidate.rank);
        Ok(counted.into_iter().map(|candidate| candidate.reviewer.clone()).collect())
    }

    /// Returns why reviewers have been passed over since the last call.
    pub fn take_passed_over(&mut self) -> Vec<Error> {
        std::mem::take(&mut self.passed_over)
    }

    /// Returns whether nobody more is wanted, given all `passes` and those that are `counted`.
    pub fn are_filled(&self, passes: &[Receipt], counted: &[String]) -> bool {
        counted.len() >= self.wanted && self.has_heard_named(passes, counted)
    }

    /// Takes the reviewers to call side by side. `counted` has the models that passed and count.
    pub fn next(&mut self, passes: &[Receipt], counted: &[String]) -> Result<Vec<Reviewer<'a>>> {
        let is_panel = self.wanted > 1;
        // A panel is picked from all that there is. A single review takes the first that will do.
        while self.unresolved.front().is_some_and(|(_, rank)| is_panel || *rank == Rank::Named) {
            self.resolve_one()?;
        }

        let mut models = counted.to_vec();
        let mut wave = Vec::new();
        if !self.has_heard_named(passes, counted) {
            let Some(index) = self.waiting.iter().position(|it| it.rank == Rank::Named) else {
                return Ok(wave);
            };
            let named = self.waiting.remove(index);
            let identity = named.reviewer.identity();
            if named.counts && !models.contains(&identity) {
                models.push(identity);
            }
            wave.push(named.reviewer);
            if !is_panel {
                return Ok(wave);
            }
        }
        // One review was named and given. That the policy does not count it is for the caller to say.
        if !is_panel && self.has_uncounted_named {
            return Ok(wave);
        }
        while models.len() < self.wanted {
            if let Some(index) = self.best(&models, passes, counted) {
                let reviewer = self.waiting.remove(index).reviewer;
                models.push(reviewer.identity());
                wave.push(reviewer);
            } else if !self.resolve_one()? {
                break;
            }
        }
        Ok(wave)
    }

    /// Notes that `reviewer` could not run.
    pub fn failed(&mut self, reviewer: &Reviewer, failure: &Failure) {
        let backend = &reviewer.spec.backend;
        let is_sibling =
            |it: &Candidate| it.rank == Rank::Spare && it.reviewer.spec.backend == *backend;
        match failure.cause {
            Cause::UnknownModel if !reviewer.is_pinned => {
                if failure.refuses_every_named_model() {
                    self.waiting.retain(|it| !is_sibling(it) || !it.reviewer.is_known_ahead());
                }
                let was_named = self.named.iter().any(|spec| spec.backend == *backend);
                if let Some(stand_in) = self.waiting.iter_mut().find(|it| is_sibling(it)) {
                    stand_in.rank = if was_named { Rank::Named } else { Rank::Chosen };
                }
            }
            // The backend's other models would fare no better.
            Cause::NotInstalled
            | Cause::Login
            | Cause::Network
            | Cause::Proxy
            | Cause::Certificate
            | Cause::Timeout => self.waiting.retain(|it| !is_sibling(it)),
            Cause::Interrupted => {
                self.waiting.clear();
                self.unresolved.clear();
            }
            _ => {}
        }
    }

    /// Turns the next spec into candidates. Returns false if none was left.
    fn resolve_one(&mut self) -> Result<bool> {
        let Some((spec, rank)) = self.unresolved.pop_front() else { return Ok(false) };
        let is_last_choice = !self.unresolved.iter().any(|(_, rank)| *rank == Rank::Chosen);
        let reviewers = match (self.registry.candidates(&spec), rank) {
            (Ok(reviewers), _) => reviewers,
            (Err(error), Rank::Named) => return Err(error),
            (Err(error), Rank::Chosen) => {
                self.passed_over.push(error);
                if is_last_choice && !self.has_resolved_any {
                    return Err(self.passed_over.remove(0));
                }
                return Ok(true);
            }
            (Err(_), Rank::Preferred | Rank::Spare) => return Ok(true),
        };
        self.has_resolved_any = true;
        for (place, reviewer) in reviewers.into_iter().enumerate() {
            let rank = if place == 0 { rank } else { Rank::Spare };
            let counts =
                self.listed.is_empty() || self.listed.iter().any(|it| it.covers(&reviewer.spec));
            self.has_uncounted_named |= rank == Rank::Named && !counts;
            if rank != Rank::Spare {
                self.waiting.push(Candidate { reviewer, rank, counts });
            } else if self.waiting.iter().all(|known| known.reviewer.spec != reviewer.spec) {
                self.waiting.push(Candidate { reviewer: reviewer.unpinned(), rank, counts });
            }
        }
        Ok(true)
    }

    /// Returns the place of the best candidate to add to `models`.
    fn best(&self, models: &[String], passes: &[Receipt], counted: &[String]) -> Option<usize> {
        let is_panel = self.wanted > 1;
        let usable = self.waiting.iter().enumerate().filter(|(_, candidate)| {
            candidate.counts
                && (is_panel || candidate.rank != Rank::Spare)
                && !models.contains(&candidate.reviewer.identity())
                && !self.has_given(&candidate.reviewer.spec, passes, counted)
        });
        let best = usable.min_by_key(|(_, candidate)| {
            let family = model_family(&candidate.reviewer.identity());
            // On a panel, a model that is picked for us may turn out to be one that has spoken.
            let may_repeat = is_panel && !candidate.reviewer.is_known_ahead();
            let is_authors = is_panel && self.author.as_ref() == Some(&family);
            let is_on_panel = models.iter().any(|model| model_family(model) == family);
            (candidate.rank != Rank::Preferred, may_repeat, is_authors, is_on_panel, candidate.rank)
        });
        best.map(|(index, _)| index)
    }

    fn has_heard_named(&self, passes: &[Receipt], counted: &[String]) -> bool {
        let has_a_say = |spec: &ReviewerSpec| match spec.model {
            Some(_) => self.has_given(spec, passes, counted),
            None => passes.iter().any(|pass| pass.mode == spec.backend),
        };
        self.named.is_empty() || self.named.iter().any(has_a_say)
    }

    /// Returns whether the model of `spec` has had its say. A pass at an effort that the policy
    /// does not count is no reason to hold back one that it does.
    fn has_given(&self, spec: &ReviewerSpec, passes: &[Receipt], counted: &[String]) -> bool {
        let identity = model_identity(spec.model.as_deref().unwrap_or(&spec.backend));
        let would_count = self.listed.is_empty() || self.listed.iter().any(|it| it.covers(spec));
        passes.iter().any(|pass| {
            let is_same_model = pass.mode == spec.backend && pass.model_identity() == identity;
            spec.admits(pass) || (is_same_model && (counted.contains(&identity) || !would_count))
        })
    }
}
