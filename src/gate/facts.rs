//! Gathers what a decision rests on. A failure to find something out is itself a fact.

use super::demands::Demands;
use crate::evidence::{self, Evidence, Inquiry, Records};
use crate::git::{Change, Target};
use crate::landing::Update;
use crate::model::{Error, Finding, Oid, Result, Standing};
use crate::policy::Policy;
use crate::project::Project;
use crate::store::jobs::Running;
use crate::verdict::{self, Assessment, Destination};

/// How many commits back to look for a review that has gone stale. It only improves a message.
const STALE_REVIEW_DEPTH: usize = 12;

#[derive(Debug, Clone)]
pub struct Facts {
    pub target: Target,
    /// Whether the target's tip is in this clone. Git's own hook is told of tips that are not.
    pub has_tip: bool,
    pub update: Update,
    pub policy: Result<Policy>,
    /// `None` for a deletion.
    pub change: Option<Result<Change>>,
    pub standing: Standing,
    /// `None` unless there is a change that adds something.
    pub reviews: Option<Reviews>,
    /// Why the records could not be read.
    pub unreadable: Option<Error>,
    pub demands: Result<Demands>,
    /// The review that is under way, if the standing is `Reviewing`.
    pub running: Option<Running>,
    /// What commands assume when given no arguments, so that advice can leave those out.
    pub head: Option<Oid>,
    pub usual_target: Target,
    /// Whether the target is on the remote whose pull requests `--pr` means.
    pub is_on_main_remote: bool,
    /// Whether git pushes to a `pushurl` that is not where a fetch finds the target, as for a mirror.
    pub is_at_another_address: bool,
    /// Where else git would send it, if it rests on an overrule that was not given for that place.
    pub unforeseen_push: Option<String>,
}

/// What the standing of a change rests on.
#[derive(Debug, Clone)]
pub struct Reviews {
    pub assessment: Assessment,
    /// A digest of the change's lines.
    pub lines: Option<String>,
    /// How many files about the commit count for nothing.
    pub rejected: usize,
    pub stale: Option<StaleReview>,
    /// Whether its last review did not start, for the budget's sake.
    pub is_over_budget: bool,
}

/// The latest review of an earlier commit of the same branch.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StaleReview {
    pub commit: Oid,
    /// How it ended, as the rest of a sentence.
    pub outcome: &'static str,
    pub commits_since: usize,
}

impl Facts {
    /// Gathers from what is on file on this machine.
    pub fn on_file(project: &Project, target: &Target, update: &Update) -> Self {
        Self::gather(project, target, update, None)
    }

    /// Gathers for CI, where only `records` count, and only the policy makes demands.
    pub fn in_ci(
        project: &Project,
        target: &Target,
        update: &Update,
        records: &Result<Records>,
    ) -> Self {
        Self::gather(project, target, update, Some(records))
    }

    /// Adds that the review which the change lacks is under way, if it is.
    #[must_use]
    pub fn with_running_review(mut self, project: &Project) -> Self {
        if let (true, Some(commit)) = (self.standing.awaits_review(), self.update.commit()) {
            self.running = project.store.running_reviews(Some(commit)).into_iter().next();
        }
        if self.running.is_some() {
            self.standing = Standing::Reviewing;
        }
        self
    }

    /// Returns whether the update could take from the remote something that it has.
    pub fn may_destroy(&self) -> bool {
        match self.update {
            Update::Delete | Update::Retag { .. } => true,
            Update::Push { forced, .. } => {
                forced && !self.measured().is_some_and(Change::is_fast_forward)
            }
            Update::Merge { .. } | Update::Tag { .. } => false,
        }
    }

    /// Returns the change, if it could be measured.
    pub fn measured(&self) -> Option<&Change> {
        self.change.as_ref()?.as_ref().ok()
    }

    fn gather(
        project: &Project,
        target: &Target,
        update: &Update,
        given: Option<&Result<Records>>,
    ) -> Self {
        let mut facts = Self {
            target: target.clone(),
            has_tip: target.tip.as_ref().is_none_or(|tip| project.repo.has_commit(tip)),
            update: update.clone(),
            policy: project.policy().cloned(),
            change: update.commit().map(|commit| project.repo.change(commit, target)),
            standing: Standing::Unreviewed,
            reviews: None,
            unreadable: None,
            demands: Ok(Demands::default()),
            running: None,
            head: project.repo.reference("HEAD"),
            usual_target: update
                .commit()
                .map_or_else(|| project.target(None), |commit| project.target_for(commit, None)),
            is_on_main_remote: target.remote.as_deref() == project.repo.main_remote(),
            is_at_another_address: matches!(update, Update::Push { .. })
                && is_at_another_address(project, target),
            unforeseen_push: None,
        };
        match facts.measured().cloned() {
            Some(change) if change.is_empty() => facts.standing = Standing::Passed,
            Some(change) => facts.assess(project, &change, given),
            None => {}
        }
        if facts.reviews.is_none() {
            facts.look_for_overrule(project, given);
        }
        facts
    }

    fn assess(&mut self, project: &Project, change: &Change, given: Option<&Result<Records>>) {
        self.demands = match given {
            Some(_) => Demands::of_policy(project, change),
            None => Demands::gather(project, change),
        };
        let models = self.demands.as_ref().map_or(1, |demands| demands.models);
        let inquiry = Inquiry { models, is_to_land: true, ..Inquiry::about(change) };
        let evidence = match given {
            Some(records) => {
                records.clone().and_then(|records| Evidence::of(project, &inquiry, records))
            }
            None => Evidence::load_for_the_gate(project, &inquiry),
        };
        match evidence {
            Ok(evidence) => {
                let lines = evidence.subject().digest().map(Into::into);
                let is_over_budget = evidence.stopped_for_budget().is_some();
                let Evidence { assessment, records, .. } = evidence;
                self.standing = assessment.standing.clone();
                if assessment.rests_on_an_overrule() {
                    self.check_push(&assessment.destination, &assessment.overruled, &records);
                }
                let stale = stale_review(project, change, &assessment);
                let rejected = records.rejected;
                self.reviews = Some(Reviews { assessment, lines, rejected, stale, is_over_budget });
            }
            Err(error) => self.unreadable = Some(error),
        }
    }

    /// A person can also allow a deletion, a rewind, or a commit that this clone does not have.
    fn look_for_overrule(&mut self, project: &Project, given: Option<&Result<Records>>) {
        let Some(commit) = self.update.commit().or(self.target.tip.as_ref()) else { return };
        match given.cloned().unwrap_or_else(|| Records::of_commit(project, commit)) {
            Ok(records) => {
                let destination = evidence::destination(project, &self.target);
                let delete = self.update == Update::Delete;
                if let Some(overrule) =
                    verdict::overrule_of(&records.all, commit, &destination, delete)
                {
                    self.standing = Standing::Overruled(overrule.clone());
                    self.check_push(&destination, &[], &records);
                }
            }
            Err(error) => self.unreadable = Some(error),
        }
    }

    /// For a standing that rests on an overrule. A merge is made on the forge, wherever pushes go.
    fn check_push(&mut self, destination: &Destination, overruled: &[Finding], records: &Records) {
        if !matches!(self.update, Update::Merge { .. }) {
            self.unforeseen_push =
                destination.unforeseen_push(&self.standing, overruled, &records.all);
        }
    }
}

fn is_at_another_address(project: &Project, target: &Target) -> bool {
    let (repo, Some(remote)) = (&project.repo, &target.remote) else { return false };
    repo.config(&format!("remote.{remote}.pushurl")).is_some()
        && repo.target(Some(remote), &target.branch).tip != target.tip
}

fn stale_review(
    project: &Project,
    change: &Change,
    assessment: &Assessment,
) -> Option<StaleReview> {
    if assessment.earlier.is_empty() {
        return None;
    }
    let history = project.repo.first_parents(&change.commit).take(STALE_REVIEW_DEPTH);
    let mut earlier = history.take_while(|commit| *commit != change.base).enumerate().skip(1);
    earlier.find_map(|(commits_since, commit)| {
        let tree = project.repo.tree_of(&commit).ok()?;
        let reviews = assessment.earlier.iter().filter(|review| review.subject().tree == tree);
        let verdicts = reviews.filter(|review| review.passes() || review.blocks());
        let mut findings = verdicts.clone().flat_map(|review| &review.receipt.findings);
        let outcome = match verdicts.map(verdict::Reviewed::passes).min()? {
            false => "was blocked",
            true if findings.any(verdict::finding::is_overruled) => "was overruled",
            true => "passed",
        };
        Some(StaleReview { commit, outcome, commits_since })
    })
}
