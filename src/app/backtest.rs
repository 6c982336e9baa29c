//! Tries the gate on the changes that have landed, so that a team can see its noise and its cost.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::backend::{Cause, Registry, Reviewer};
use crate::git::Change;
use crate::model::{Error, Finding, Oid, Result, ReviewerSpec, Severity, Tokens, text};
use crate::policy::{Budget, UserConfig};
use crate::process::interrupt;
use crate::project::Project;
use crate::review::trial::{self, Question, Reading, Trial};
use crate::review::{Job, budget};

/// What is still to be paid for.
#[derive(Debug, Default)]
pub struct Estimate {
    pub changes: usize,
    pub target: String,
    pub reviewers: Vec<String>,
    pub calls: usize,
    /// How many more have their answers from an earlier run.
    pub kept_calls: usize,
    pub tokens: Tokens,
    /// What the user's budget still has for today, if it sets a limit.
    pub tokens_left_today: Option<u64>,
}

#[derive(Serialize)]
pub struct Report {
    pub target: String,
    /// The policy's own, by which each finding is marked as blocking or not.
    pub block_at: Severity,
    pub reviewers: Vec<Summary>,
    /// The latest first.
    pub changes: Vec<Landed>,
    /// Why it ended early, if it did.
    pub stopped: Option<String>,
    #[serde(skip)]
    pub error: Option<Error>,
}

/// One reviewer's results, over the changes that it has read.
#[derive(Serialize)]
pub struct Summary {
    pub reviewer: String,
    pub reviewed: usize,
    pub did_not_run: usize,
    /// How many would have been blocked, for each value of `block_at`.
    pub blocked_at: BTreeMap<Severity, usize>,
    pub tokens: Tokens,
    pub duration_ms: u64,
}

#[derive(Serialize)]
pub struct Landed {
    pub commit: Oid,
    pub subject: String,
    /// One for each reviewer.
    pub reviews: Vec<Review>,
}

#[derive(Default, Serialize)]
pub struct Review {
    pub reviewer: String,
    /// Why it did not run. The rest is then empty.
    pub error: Option<String>,
    pub blocked_at: BTreeMap<Severity, bool>,
    pub tokens: Tokens,
    pub duration_ms: u64,
    pub findings: Vec<Found>,
}

#[derive(Serialize)]
pub struct Found {
    #[serde(flatten)]
    pub finding: Finding,
    /// The next commit that changed its line. That is evidence of a real fault, and not proof.
    pub changed_later_by: Option<Later>,
}

#[derive(Serialize)]
pub struct Later {
    pub commit: Oid,
    pub subject: String,
}

/// Reviews the `last` changes, once `agrees` has been told the cost. Returns `None` if it does not.
pub fn run(
    last: usize,
    named: &[ReviewerSpec],
    agrees: impl FnOnce(&Estimate) -> Result<bool>,
    say: &dyn Fn(&str),
) -> Result<Option<Report>> {
    let project = &Project::here()?;
    let user = UserConfig::load()?;
    let registry = &Registry::new(&user)?;
    let jobs = landed_jobs(project, last)?;
    let reviewers = reviewers(project, registry, named, &jobs[0])?;
    if !agrees(&estimate(project, registry, &jobs, &reviewers, user.budget)?)? {
        return Ok(None);
    }
    interrupt::catch()?;
    let target = &jobs[0].change.target;
    let mut run = Run { project, reviewers: &reviewers, given_up: BTreeMap::new(), error: None };
    let mut changes = Vec::new();
    for (place, job) in jobs.iter().enumerate() {
        let commit = job.change.commit.clone();
        let subject = subject_of(project, &commit);
        if run.error.is_none() {
            say(&format!("{} of {}: {} {subject}", place + 1, jobs.len(), commit.short()));
        }
        let reviews = run.review(&Trial::new(project, registry, job)?, &job.change);
        changes.push(Landed { commit, subject, reviews });
    }
    let summary = |(place, reviewer): (usize, &Reviewer)| {
        Summary::of(reviewer, changes.iter().map(|change| &change.reviews[place]))
    };
    Ok(Some(Report {
        target: target.to_string(),
        block_at: project.policy()?.block_at,
        reviewers: reviewers.iter().enumerate().map(summary).collect(),
        changes,
        stopped: run.error.as_ref().map(|error| error.message.clone()),
        error: run.error,
    }))
}

/// Each first parent of the default branch is one change: a merge, a squash or a pushed commit.
fn landed_jobs(project: &Project, last: usize) -> Result<Vec<Job>> {
    let repo = &project.repo;
    let target = repo.default_target();
    let history = target.tip.iter().flat_map(|tip| repo.first_parents(tip));
    let history: Vec<_> = history.take(last.saturating_add(1)).collect();
    if history.len() < 2 {
        let error = Error::usage(format!("This clone has no change that has landed on {target}"));
        return Err(if repo.is_shallow() { error.hint("git fetch --unshallow") } else { error });
    }
    let job = |pair: &[Oid]| {
        let change =
            Change { commit: pair[0].clone(), base: pair[1].clone(), target: target.clone() };
        Job::of_landed(project, change)
    };
    history.windows(2).map(job).collect()
}

fn reviewers<'a>(
    project: &'a Project,
    registry: &'a Registry,
    named: &[ReviewerSpec],
    any: &'a Job,
) -> Result<Vec<Reviewer<'a>>> {
    let mut reviewers: Vec<Reviewer> = Vec::new();
    for spec in named {
        let reviewer = registry.resolve(&registry.with_settings(spec))?;
        if !reviewers.iter().any(|known| known.spec == reviewer.spec) {
            reviewers.push(reviewer);
        }
    }
    if reviewers.is_empty() {
        let nobody = || Error::usage("No reviewer is set here").hint("Name one with --reviewer");
        reviewers.push(Trial::new(project, registry, any)?.usual_reviewer()?.ok_or_else(nobody)?);
    }
    for reviewer in &reviewers {
        reviewer.find_program().map_err(|failure| {
            Error::failed(format!("{} cannot run: {}", reviewer.spec, failure.message))
                .hint(reviewer.cure(failure.cause))
        })?;
    }
    Ok(reviewers)
}

/// The prompts are made again for the run, as those of a long history would not fit in memory.
fn estimate(
    project: &Project,
    registry: &Registry,
    jobs: &[Job],
    reviewers: &[Reviewer],
    budget: Budget,
) -> Result<Estimate> {
    let mut estimate = Estimate {
        changes: jobs.len(),
        target: jobs[0].change.target.to_string(),
        reviewers: reviewers.iter().map(|reviewer| reviewer.spec.to_string()).collect(),
        tokens_left_today: budget::left_today(budget),
        ..Estimate::default()
    };
    for job in jobs {
        let trial = Trial::new(project, registry, job)?;
        for questions in reviewers.iter().filter_map(|reviewer| trial.questions(reviewer).ok()) {
            let (calls, tokens) = trial::still_to_pay(&questions);
            estimate.calls += calls;
            estimate.kept_calls += questions.len() - calls;
            estimate.tokens = estimate.tokens + tokens;
        }
    }
    Ok(estimate)
}

struct Run<'a> {
    project: &'a Project,
    reviewers: &'a [Reviewer<'a>],
    /// Why a reviewer, by its place, is asked nothing more.
    given_up: BTreeMap<usize, String>,
    /// Why nobody is. The answers that are kept are still reported.
    error: Option<Error>,
}

impl Run<'_> {
    fn review(&mut self, trial: &Trial, change: &Change) -> Vec<Review> {
        let questions: Vec<_> = self.reviewers.iter().map(|it| trial.questions(it)).collect();
        let mut failures = self.ask(trial, &questions);
        let mut reviews = Vec::new();
        for (place, questions) in questions.into_iter().enumerate() {
            let reviewer = self.reviewers[place].spec.to_string();
            let why_not = match questions.map(|questions| trial.reading(&questions)) {
                Ok(Some(reading)) => {
                    reviews.push(self.account_of(reviewer, reading, change));
                    continue;
                }
                Ok(None) => failures.remove(&place).or_else(|| self.given_up.get(&place).cloned()),
                Err(error) => Some(error.message),
            };
            let error = Some(why_not.unwrap_or_else(|| "the backtest was stopped".into()));
            reviews.push(Review { reviewer, error, ..Review::default() });
        }
        reviews
    }

    /// Returns why a reviewer, by its place, did not answer.
    fn ask(
        &mut self,
        trial: &Trial,
        questions: &[Result<Vec<Question>>],
    ) -> BTreeMap<usize, String> {
        let mut failures = BTreeMap::new();
        let (mut places, mut wave) = (Vec::new(), Vec::new());
        for (place, questions) in questions.iter().enumerate() {
            if let (Ok(questions), false) = (questions, self.given_up.contains_key(&place)) {
                places.push(place);
                wave.push((&self.reviewers[place], &questions[..]));
            }
        }
        if self.error.is_none() && !interrupt::has_happened() {
            let outcomes = trial.ask(&wave).map_err(|error| self.error = Some(error));
            for (place, outcome) in places.into_iter().zip(outcomes.unwrap_or_default()) {
                let Err(failure) = outcome else { continue };
                let cure =
                    failure.hint.unwrap_or_else(|| self.reviewers[place].cure(failure.cause));
                let why =
                    format!("{}: {}. {cure}", failure.cause, failure.message.trim_end_matches('.'));
                // Any other change would meet the same.
                let lasts =
                    matches!(failure.cause, Cause::Login | Cause::Quota | Cause::UnknownModel);
                if lasts || failure.cause.is_on_the_way() {
                    self.given_up.insert(place, why.clone());
                }
                failures.insert(place, why);
            }
        }
        if interrupt::has_happened() {
            self.error.get_or_insert_with(|| Error::failed("The backtest was interrupted"));
        }
        failures
    }

    fn account_of(&self, reviewer: String, reading: Reading, change: &Change) -> Review {
        let Reading { blocked_at, findings, tokens, duration_ms } = reading;
        let later = |finding: &Finding| {
            let (path, tip) = (finding.file.as_deref()?, change.target.tip.as_ref()?);
            let commit =
                self.project.repo.next_change_of(&change.commit, path, finding.line?, tip)?;
            Some(Later { subject: subject_of(self.project, &commit), commit })
        };
        let found = |finding| Found { changed_later_by: later(&finding), finding };
        let findings = findings.into_iter().map(found).collect();
        Review { reviewer, error: None, blocked_at, tokens, duration_ms, findings }
    }
}

impl Summary {
    fn of<'a>(reviewer: &Reviewer, reviews: impl Iterator<Item = &'a Review>) -> Self {
        let mut summary = Self {
            reviewer: reviewer.spec.to_string(),
            reviewed: 0,
            did_not_run: 0,
            blocked_at: BTreeMap::new(),
            tokens: Tokens::default(),
            duration_ms: 0,
        };
        for review in reviews {
            if review.error.is_some() {
                summary.did_not_run += 1;
                continue;
            }
            summary.reviewed += 1;
            summary.tokens = summary.tokens + review.tokens;
            summary.duration_ms += review.duration_ms;
            for (level, is_blocked) in &review.blocked_at {
                *summary.blocked_at.entry(*level).or_default() += usize::from(*is_blocked);
            }
        }
        summary
    }
}

fn subject_of(project: &Project, commit: &Oid) -> String {
    let (subject, _) = project.repo.subject_and_author(commit).unwrap_or_default();
    text::clip(&subject, 72).into()
}
