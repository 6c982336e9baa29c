//! The decision: a pure function of the facts, the same in the hook, in `status` and in CI.

use std::fmt;

use super::Facts;
use super::demands::Demands;
use super::facts::Reviews;
use crate::git::Change;
use crate::landing::Update;
use crate::model::{
    Denial, Error, Exit, FixIn, Next, Oid, Overrule, Pause, Reason, Receipt, Standing, text,
};
use crate::policy::Policy;

/// How many of a block's findings a refusal spells out.
const MOST_FINDINGS_NAMED: usize = 5;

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
    /// It was blocked, and a person has set these findings aside.
    FindingsOverruled {
        reviewers: Vec<String>,
        findings: Vec<String>,
    },
    Overruled(Overrule),
    /// It would have been refused.
    Paused {
        commit: Oid,
        pause: Pause,
    },
}

impl fmt::Display for Grounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NothingNew => f.write_str("the target has it already"),
            Self::Reviewed(reviewers) if reviewers.is_empty() => f.write_str("it needs no review"),
            Self::Reviewed(reviewers) => write!(f, "passed by {}", reviewers.join(", ")),
            Self::FindingsOverruled { reviewers, findings } => write!(
                f,
                "reviewed by {}, with {} overruled by a person",
                reviewers.join(", "),
                findings.join(", ")
            ),
            Self::Paused { commit, pause } => {
                write!(f, "{} is not cleared to land, but {pause}", commit.short())
            }
            Self::Overruled(overrule) => {
                write!(f, "overruled by {}: {}", overrule.by, overrule.reason)
            }
        }
    }
}

pub fn decide(facts: &Facts) -> Judgement {
    // Others have built on what the tag names, so no review and no overrule of a commit allows this.
    if let Update::Retag { name } = &facts.update {
        let why = format!("This would move or delete the protected tag {}.", text::line(name));
        let next = "use a new tag, or ask the user to run this in their own terminal";
        return Judgement::Shut(Denial::new("a change to a tag", Reason::for_person(why, next)));
    }
    let change = facts.measured();
    let is_forced = matches!(facts.update, Update::Push { forced: true, .. });
    let rewrites = is_forced && change.is_some_and(|change| !change.is_fast_forward());
    if !rewrites && change.is_some_and(Change::is_empty) {
        return Judgement::Open(Grounds::NothingNew);
    }
    let target = &facts.target;
    let subject = format!("a change to {target}");
    let mut reasons = Vec::new();
    if let Some(address) = &facts.unforeseen_push {
        let why = format!(
            "A person has overruled the gate for {target}, but not for {}, where git would send this push.",
            text::line(address)
        );
        reasons.push(for_person(facts, why));
    }
    // It sets aside all the reasons below.
    if let Standing::Overruled(overrule) = &facts.standing {
        let open = Judgement::Open(Grounds::Overruled(overrule.clone()));
        return Denial::of(&subject, reasons).map_or(open, Judgement::Shut);
    }

    if facts.update == Update::Delete {
        reasons.push(for_person(facts, format!("This would delete {target}, which is protected.")));
    }
    if rewrites {
        let why = format!(
            "This would rewrite {target}, dropping commits that it has. Rebasing on {target} would avoid that."
        );
        reasons.push(for_person(facts, why));
    }
    if let Some(Err(error)) = &facts.change {
        reasons.push(unmeasured(facts, error));
    }
    let faults =
        [facts.policy.as_ref().err(), facts.unreadable.as_ref(), facts.demands.as_ref().err()];
    reasons.extend(faults.into_iter().flatten().cloned().map(Reason::from));

    // A review runs the tests that have not been run. For any other demand it would be paid in vain.
    let unmet = facts.demands.iter().flat_map(Demands::unmet);
    let (left_to_a_review, before_a_review): (Vec<_>, Vec<_>) =
        unmet.partition(|reason| reason.next.is_review());
    reasons.extend(before_a_review);

    let mut grounds = Grounds::Reviewed(Vec::new());
    if let (Some(change), Ok(policy), Some(reviews)) = (change, &facts.policy, &facts.reviews) {
        let wording = Wording { facts, change, policy, reviews };
        match &facts.standing {
            Standing::Passed | Standing::Overruled(_) => grounds = wording.grounds(),
            Standing::Blocked { .. } | Standing::NeedsPerson => reasons.extend(wording.blocks()),
            Standing::Short { have, need } => {
                let lack = format!("needs {need} distinct models to pass it, and has {have}");
                reasons.push(wording.lacks(&lack));
            }
            Standing::Reviewing => reasons.push(wording.under_review()),
            Standing::Unreviewed => reasons.push(wording.lacks(&wording.no_review())),
        }
        if let (false, Some(reason)) = (facts.standing == Standing::Passed, reasons.last_mut()) {
            reason.why.extend(wording.overruled_elsewhere());
        }
    }
    reasons.extend(left_to_a_review);
    Denial::of(&subject, reasons).map_or(Judgement::Open(grounds), Judgement::Shut)
}

/// Says why the commit could not be measured against the target.
fn unmeasured(facts: &Facts, error: &Error) -> Reason {
    let target = &facts.target;
    if let (false, Some(tip), Some(remote)) = (facts.has_tip, &target.tip, &target.remote) {
        return Reason::new(
            format!("{target} has moved on to {}, which is not in this clone.", tip.short()),
            Next::Fetch { remote: remote.clone(), branch: target.branch.clone() },
        );
    }
    let reason = Reason::from(error.clone());
    if error.exit == Exit::Usage {
        return reason;
    }
    // A review fetches whatever the clone lacks.
    Reason { next: review(facts), ..reason }
}

/// Puts the standing of one change into words.
struct Wording<'a> {
    facts: &'a Facts,
    change: &'a Change,
    policy: &'a Policy,
    reviews: &'a Reviews,
}

impl Wording<'_> {
    fn grounds(&self) -> Grounds {
        let counted = self.policy.rules(1).counted(&self.reviews.assessment.reviews);
        let reviews = counted.into_iter().filter(|pass| pass.mode != Receipt::EMPTY_MODE);
        let reviewers = reviews.map(|pass| pass.spec.clone()).collect();
        match self.reviews.assessment.set_aside() {
            findings if findings.is_empty() => Grounds::Reviewed(reviewers),
            findings => Grounds::FindingsOverruled { reviewers, findings },
        }
    }

    /// Returns one more sentence, for someone who knows that a person has decided already.
    fn overruled_elsewhere(&self) -> Option<String> {
        let assessment = &self.reviews.assessment;
        let (there, here) =
            (assessment.overruled_only_on.as_ref()?, &assessment.destination.remote);
        Some(format!(
            " A person's overrule is for the remote at {}, and this one is at {}.",
            text::line(there),
            text::line(here)
        ))
    }

    fn under_review(&self) -> Reason {
        let mut why = format!("{} is being reviewed", self.subject());
        if let Some(running) = &self.facts.running {
            if !running.reviewers.is_empty() {
                why.extend([" by ", &running.reviewers.join(", ")]);
            }
            // With seconds, the two hooks that some hosts run for one call would not agree.
            match running.since.elapsed() {
                took if took.as_secs() < 60 => why.push_str(" for under a minute"),
                took => why.extend([" for ", &text::age(took)]),
            }
        }
        why.push_str(". Asking for the review again waits for its verdict.");
        Reason::new(why, review(self.facts))
    }

    fn blocks(&self) -> Vec<Reason> {
        self.reviews.assessment.blocks().iter().map(|block| self.block(&block.receipt)).collect()
    }

    fn block(&self, block: &Receipt) -> Reason {
        let mut why =
            format!("{} is blocked by {} ({})", self.subject(), block.spec, block.verdict);
        if block.commit != self.change.commit {
            why.extend([" since ", block.commit.short()]);
        }
        for (index, finding) in block.blockers().take(MOST_FINDINGS_NAMED).enumerate() {
            let title = text::clip(&finding.title, 120);
            why += if index == 0 { ": " } else { "; " };
            why +=
                &[&finding.id, &finding.severity.to_string(), &finding.place(), &*title].join(" ");
        }
        if let more @ 1.. = block.blockers().skip(MOST_FINDINGS_NAMED).count() {
            why.extend(["; and ", &more.to_string(), " more, which mergeseal show lists"]);
        }
        why.push('.');
        let Standing::Blocked { open, .. } = &self.facts.standing else {
            let commit = Some(self.change.commit.clone());
            let target = Some(explicit_target(self.facts));
            return Reason::for_person(why, Next::Decide { commit, target });
        };
        let (place, then) = match self.facts.update {
            Update::Merge { pull_request: Some(number), .. } if self.facts.is_on_main_remote => {
                (FixIn::PullRequest, Next::ReviewPullRequest(number))
            }
            _ => {
                (FixIn::Commit, Next::Review { commit: None, target: target_argument(self.facts) })
            }
        };
        let findings = open.iter().map(|finding| finding.id.clone()).collect();
        Reason::new(why, Next::Fix { findings, place, then: Box::new(then), dispute: None })
    }

    fn lacks(&self, lack: &str) -> Reason {
        let why_models = self.facts.demands.as_ref().map(Demands::why_models).unwrap_or_default();
        Reason::new(format!("{} {lack}{why_models}.", self.subject()), review(self.facts))
    }

    /// Says that no review counts, and what comes closest to one.
    fn no_review(&self) -> String {
        let Reviews { assessment, rejected, stale, .. } = self.reviews;
        if let Some(pass) = assessment.receipts().first() {
            return format!("was passed by {}, which the policy does not count", pass.spec);
        }
        let mut earlier = assessment.earlier.iter().map(crate::verdict::Reviewed::subject);
        if let Some(misfit) = earlier.find(|subject| subject.commit == self.change.commit) {
            return format!(
                "was reviewed against {}, but its merge base with {} is {}",
                misfit.base.short(),
                self.change.target,
                self.change.base.short()
            );
        }
        if *rejected > 0 {
            let files = text::count(*rejected, "receipt file");
            return format!(
                "has no review ({files} ignored: the seal does not hold for this commit and key)"
            );
        }
        let Some(stale) = stale else { return "has no review".into() };
        let since = text::count(stale.commits_since, "commit");
        format!("has no review ({} {}; {since} since)", stale.commit.short(), stale.outcome)
    }

    /// Returns the start of a sentence about the commit.
    fn subject(&self) -> String {
        let commit = self.change.commit.short();
        match &self.facts.update {
            Update::Tag { name, .. } => {
                format!("The protected tag {} would name {commit}, which", text::line(name))
            }
            Update::Merge { pull_request: Some(number), .. } => {
                format!("Pull request {number} is at {commit}, which")
            }
            _ => format!("{} would get {commit}, which", self.change.target),
        }
    }
}

fn for_person(facts: &Facts, why: String) -> Reason {
    let target = explicit_target(facts);
    let next = match facts.update.commit() {
        Some(commit) => Next::Overrule { commit: Some(commit.clone()), target: Some(target) },
        None => Next::OverruleDeletion { target },
    };
    Reason::for_person(why, next)
}

/// A person may run a command in any checkout, so advice to one leaves nothing to be assumed.
fn explicit_target(facts: &Facts) -> String {
    target_argument(facts).unwrap_or_else(|| facts.target.branch.clone())
}

fn review(facts: &Facts) -> Next {
    if let Update::Merge { pull_request: Some(number), .. } = facts.update {
        if facts.is_on_main_remote {
            return Next::ReviewPullRequest(number);
        }
        // Only by its whole id can a review fetch a commit that this clone lacks.
        if let (None, Some(commit)) = (facts.measured(), facts.update.commit()) {
            let target = text::shell_word(&facts.target.to_string());
            return format!("mergeseal review {commit} --target {target}").into();
        }
    }
    // A review measures from what it fetches, so it must be told the base of any other place.
    if let (true, Some(change)) = (facts.is_at_another_address, facts.measured()) {
        let Change { commit, base, target } = change;
        return match target.tip {
            Some(_) => {
                format!("mergeseal review {} --base {}", commit.short(), base.short()).into()
            }
            None => Next::Overrule {
                commit: Some(commit.clone()),
                target: Some(explicit_target(facts)),
            },
        };
    }
    let commit = facts.update.commit().filter(|commit| facts.head.as_ref() != Some(commit));
    Next::Review { commit: commit.cloned(), target: target_argument(facts) }
}

pub(super) fn target_argument(facts: &Facts) -> Option<String> {
    if facts.target.remote != facts.usual_target.remote {
        Some(facts.target.to_string())
    } else if facts.target.branch != facts.usual_target.branch {
        Some(facts.target.branch.clone())
    } else {
        None
    }
}
