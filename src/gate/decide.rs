//! The decision: a pure function of the facts, the same in the hook, in `status` and in CI.

use std::collections::BTreeSet;
use std::fmt;

use super::Facts;
use super::demands::Demands;
use crate::git::Change;
use crate::landing::Update;
use crate::model::{Denial, Overrule, Reason, Receipt, ReceiptKind, Verdict, text};
use crate::policy::Policy;
use crate::store::Evidence;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Judgement {
    Open(Grounds),
    Shut(Denial),
}

/// Why the gate is open.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Grounds {
    /// The target has the commit already.
    NothingNew,
    /// These reviewers passed it; none, if it holds nothing that needs a review.
    Reviewed(Vec<String>),
    Overruled(Overrule),
}

impl fmt::Display for Grounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NothingNew => f.write_str("the target has it already"),
            Self::Reviewed(reviewers) if reviewers.is_empty() => f.write_str("it needs no review"),
            Self::Reviewed(reviewers) => write!(f, "passed by {}", reviewers.join(", ")),
            Self::Overruled(overrule) => {
                write!(f, "overruled by {}: {}", overrule.by, overrule.reason)
            }
        }
    }
}

pub fn decide(facts: &Facts) -> Judgement {
    let change = facts.change.as_ref().and_then(|change| change.as_ref().ok());
    let forced = matches!(facts.update, Update::Push { forced: true, .. });
    let rewrites = forced && change.is_some_and(|change| !change.is_fast_forward());
    if !rewrites && change.is_some_and(Change::is_empty) {
        return Judgement::Open(Grounds::NothingNew);
    }
    if let Some(overrule) = overrule(facts) {
        return Judgement::Open(Grounds::Overruled(overrule.clone()));
    }

    let mut reasons = Vec::new();
    let target = &facts.target;
    if facts.update == Update::Delete {
        reasons.push(for_person(facts, format!("This would delete {target}, which is protected.")));
    }
    if rewrites {
        let why = format!(
            "This would rewrite {target}, dropping commits that it has. Rebasing on {target} would avoid that."
        );
        reasons.push(for_person(facts, why));
    }
    let change_fault = facts.change.as_ref().and_then(|change| change.as_ref().err());
    reasons.extend(
        change_fault.map(|fault| Reason { next: review_command(facts), ..fault.clone().into() }),
    );
    let faults =
        [facts.policy.as_ref().err(), facts.evidence.as_ref().err(), facts.demands.as_ref().err()];
    reasons.extend(faults.into_iter().flatten().cloned().map(Reason::from));

    let mut reviewers = Vec::new();
    if let (Some(change), Ok(policy), Ok(evidence)) = (change, &facts.policy, &facts.evidence) {
        match (Reviews { facts, change, policy, evidence }).weigh() {
            Ok(passed_by) => reviewers = passed_by,
            Err(lacks) if !change.is_empty() => reasons.extend(lacks),
            Err(_) => {}
        }
    }
    reasons.extend(facts.demands.iter().flat_map(Demands::unmet));
    Denial::of(&format!("a change to {target}"), reasons)
        .map_or(Judgement::Open(Grounds::Reviewed(reviewers)), Judgement::Shut)
}

fn overrule(facts: &Facts) -> Option<&Overrule> {
    let deletes = facts.update == Update::Delete;
    let overrules = &facts.evidence.as_ref().ok()?.overrules;
    overrules
        .iter()
        .find(|overrule| overrule.target == facts.target.branch && overrule.delete == deletes)
}

/// The reviews of one change.
struct Reviews<'a> {
    facts: &'a Facts,
    change: &'a Change,
    policy: &'a Policy,
    evidence: &'a Evidence,
}

impl Reviews<'_> {
    /// Returns who passed the change, or what its reviews lack.
    fn weigh(&self) -> Result<Vec<String>, Vec<Reason>> {
        let reviews = self
            .evidence
            .receipts
            .iter()
            .filter(|receipt| receipt.kind == ReceiptKind::Implementation);
        let (fitting, misfits): (Vec<_>, Vec<_>) =
            reviews.partition(|receipt| receipt.base == self.change.base);
        let (passes, blocks): (Vec<_>, Vec<_>) =
            fitting.into_iter().partition(|receipt| receipt.passed());
        if !blocks.is_empty() {
            return Err(blocks.into_iter().map(|block| self.blocked(block)).collect());
        }
        let (counted, uncounted): (Vec<_>, Vec<_>) =
            passes.into_iter().partition(|pass| self.policy.counts(pass));
        let models: BTreeSet<_> = counted.iter().map(|pass| pass.model_identity()).collect();
        let needed = self.facts.demands.as_ref().map_or(1, |demands| demands.models);
        if models.len() >= needed || counted.iter().any(|pass| pass.is_triage()) {
            return Ok(counted.iter().map(|pass| pass.spec.clone()).collect());
        }
        let lack = if !models.is_empty() {
            format!("needs {needed} distinct models to pass it, and has {}", models.len())
        } else if let Some(pass) = uncounted.first() {
            format!("was passed by {}, which the policy does not count", pass.spec)
        } else if let Some(misfit) = misfits.first() {
            let (was, is) = (misfit.base.short(), self.change.base.short());
            format!(
                "was reviewed against {was}, but its merge base with {} is {is}",
                self.change.target
            )
        } else {
            format!("has no review{}", self.near_miss())
        };
        let why_models = self.facts.demands.as_ref().map(Demands::why_models).unwrap_or_default();
        Err(vec![Reason::new(
            format!("{} {lack}{why_models}.", self.subject()),
            review_command(self.facts),
        )])
    }

    fn blocked(&self, block: &Receipt) -> Reason {
        let findings: Vec<_> = block
            .blockers()
            .map(|finding| {
                format!(
                    "{} {} {} {}",
                    finding.id,
                    finding.severity,
                    finding.place(),
                    text::clip(&finding.title, 120)
                )
            })
            .collect();
        let listed =
            if findings.is_empty() { String::new() } else { format!(": {}", findings.join("; ")) };
        let why =
            format!("{} is blocked by {} ({}){listed}.", self.subject(), block.spec, block.verdict);
        if block.verdict == Verdict::NeedsHuman || block.round >= self.policy.max_rounds.get() {
            return for_person(self.facts, why);
        }
        let ids: Vec<_> = block.blockers().map(|finding| finding.id.as_str()).collect();
        let what = if ids.is_empty() { "what the review found".into() } else { ids.join(", ") };
        Reason::new(
            why,
            match self.facts.update {
                Update::Merge { pull_request: Some(number), .. } => {
                    format!("fix {what}, commit, push, and run mergeseal review --pr {number}")
                }
                _ => format!(
                    "fix {what}, commit, and run mergeseal review{}",
                    target_argument(self.facts)
                ),
            },
        )
    }

    fn near_miss(&self) -> String {
        if self.evidence.rejected > 0 {
            let files = text::count(self.evidence.rejected, "receipt file");
            return format!(" ({files} ignored: the seal does not hold for this commit and key)");
        }
        self.facts.stale_review.as_ref().map_or_else(String::new, |stale| {
            let outcome = if stale.passed { "passed" } else { "was blocked" };
            format!(
                " ({} {outcome}; {} since)",
                stale.commit.short(),
                text::count(stale.commits_since, "commit")
            )
        })
    }

    /// Returns the start of a sentence about the commit.
    fn subject(&self) -> String {
        let commit = self.change.commit.short();
        match self.facts.update {
            Update::Merge { pull_request: Some(number), .. } => {
                format!("Pull request {number} is at {commit}, which")
            }
            _ => format!("{} would get {commit}, which", self.change.target),
        }
    }
}

fn for_person(facts: &Facts, why: String) -> Reason {
    let subject = match &facts.update {
        Update::Push { commit, .. } | Update::Merge { commit, .. } => commit.short(),
        Update::Delete => "--delete",
    };
    let target = text::shell_word(&facts.target.branch);
    Reason::for_person(
        why,
        format!(
            "ask a person to run: mergeseal overrule {subject} --target {target} --reason \"why\""
        ),
    )
}

fn review_command(facts: &Facts) -> String {
    let commit = match &facts.update {
        Update::Merge { pull_request: Some(number), .. } => {
            return format!("mergeseal review --pr {number}");
        }
        Update::Push { commit, .. } | Update::Merge { commit, .. } => Some(commit),
        Update::Delete => None,
    };
    let commit = commit.filter(|commit| facts.head.as_ref() != Some(commit));
    let commit = commit.map_or_else(String::new, |commit| format!(" {}", commit.short()));
    format!("mergeseal review{commit}{}", target_argument(facts))
}

fn target_argument(facts: &Facts) -> String {
    let (target, usual) = (&facts.target, &facts.usual_target);
    match (target.remote == usual.remote, target.branch == usual.branch) {
        (true, true) => String::new(),
        (true, false) => format!(" --target {}", text::shell_word(&target.branch)),
        (false, _) => format!(" --target {}", text::shell_word(&target.to_string())),
    }
}
