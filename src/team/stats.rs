//! Totals over all that a team has published.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use serde::Serialize;

use super::published::PublishedRecords;
use crate::model::{Error, Fact, Finding, Record, Result, Review, ReviewId, Ruling, Time, Tokens};
use crate::project::Project;

const TIMEOUT: Duration = Duration::from_mins(10);

#[derive(Debug, Default, Serialize)]
pub struct TeamStats {
    /// The oldest record.
    pub since: Option<Time>,
    #[serde(flatten)]
    pub all: Totals,
    /// The files that no listed signer has signed, or that cannot be read.
    pub ignored: usize,
    /// By the name on each signer's line in the policy.
    pub people: BTreeMap<String, Totals>,
    /// By the reviewer. Its overrules are those of its findings.
    pub models: BTreeMap<String, Totals>,
}

#[derive(Debug, Default, Serialize)]
pub struct Totals {
    /// Reviews by a model, each once however often it was carried or published.
    pub reviews: usize,
    /// Those that blocked, whatever has become of their findings since.
    pub blocked: usize,
    /// Commits that a person let land, and findings that a person set aside.
    pub overrules: usize,
    pub input_tokens: u64,
    pub output_tokens: u64,
}

/// What the published forms of one review come to.
struct Counted {
    person: String,
    /// How far the form that `person` signed is from the first. Teammates sign the later ones too.
    distance: (bool, usize),
    model: String,
    blocked: bool,
    tokens: Tokens,
}

#[derive(Default)]
struct Tally {
    stats: TeamStats,
    reviews: HashMap<ReviewId, Counted>,
    overrules: HashSet<[String; 3]>,
}

impl TeamStats {
    pub fn fetch(project: &Project) -> Result<Self> {
        let remote = project.repo.main_remote().ok_or_else(|| {
            Error::usage("This repository has no remote, so nothing can have been published")
        })?;
        let mut tally = Tally::default();
        PublishedRecords::fetch_all(project, remote, TIMEOUT)?.each(project, |it| tally.add(it))?;
        let Tally { mut stats, reviews, .. } = tally;
        for Counted { person, model, blocked, tokens, .. } in reviews.into_values() {
            stats.add(person, Some(model), |totals| {
                totals.reviews += 1;
                totals.blocked += usize::from(blocked);
                totals.input_tokens = totals.input_tokens.saturating_add(tokens.input);
                totals.output_tokens = totals.output_tokens.saturating_add(tokens.output);
            });
        }
        Ok(stats)
    }

    fn add(&mut self, person: String, model: Option<String>, add: impl Fn(&mut Totals)) {
        add(&mut self.all);
        add(self.people.entry(person).or_default());
        if let Some(model) = model {
            add(self.models.entry(model).or_default());
        }
    }
}

impl Tally {
    fn add(&mut self, record: Option<Record>) {
        let Some(Record { signer: Some(signer), fact, .. }) = record else {
            self.stats.ignored += 1;
            return;
        };
        let time = match fact {
            Fact::Review(review) => {
                self.add_review(signer.name(), &review);
                review.receipt.timestamp
            }
            Fact::Overrule(it) => {
                let decision = [it.commit.to_string(), it.target, it.timestamp.to_string()];
                self.add_overrule(decision, signer.name(), None);
                it.timestamp
            }
            _ => return,
        };
        self.stats.since = Some(self.stats.since.map_or(time, |since| since.min(time)));
    }

    fn add_review(&mut self, person: &str, Review { id, receipt, .. }: &Review) {
        for Finding { title, file, ruling, .. } in &receipt.findings {
            if let Some(Ruling::Overruled { by, reason }) = ruling {
                let decision = [format!("{file:?} {title}"), by.clone(), reason.clone()];
                self.add_overrule(decision, person, Some(receipt.spec.clone()));
            }
        }
        if !receipt.is_by_a_model() {
            return;
        }
        let rulings = receipt.findings.iter().filter(|it| it.ruling.is_some()).count();
        let distance = (receipt.carried_from.is_some(), rulings);
        let counted = self.reviews.entry(id.clone()).or_insert_with(|| Counted {
            person: person.into(),
            distance,
            model: receipt.spec.clone(),
            blocked: false,
            tokens: Tokens::default(),
        });
        if distance < counted.distance {
            (counted.person, counted.distance) = (person.into(), distance);
        }
        // Only a finding that blocked is ruled on. A later form has the cost of the earlier in it.
        counted.blocked |= !receipt.passed() || rulings > 0;
        let tokens = receipt.tokens.unwrap_or_default();
        counted.tokens.input = counted.tokens.input.max(tokens.input);
        counted.tokens.output = counted.tokens.output.max(tokens.output);
    }

    fn add_overrule(&mut self, decision: [String; 3], person: &str, model: Option<String>) {
        if self.overrules.insert(decision) {
            self.stats.add(person.into(), model, |totals| totals.overrules += 1);
        }
    }
}
