//! Works out from a reviewer's reply which findings count, and what the verdict is.

use std::path::Path;

use super::Reply;
use super::advice::deletes_protected_path;
use super::history::{History, merged};
use crate::git::Repo;
use crate::model::{
    BadLocation, Classification, Finding, Receipt, ReceiptKind, Ruling, Severity, Verdict, text,
};
use crate::policy::Policy;

/// Titles such as "SQL injection" recur. This many lines from an overruled finding, it is a new one.
const FARTHEST_MOVE: u64 = 50;

pub struct Rigor<'a> {
    repo: &'a Repo,
    policy: &'a Policy,
    /// Where the reviewer ran, which it may have put in front of its paths.
    dir: &'a Path,
    /// The open findings that the reviewer was shown.
    open: Vec<Finding>,
    /// The findings that have an id already, which a new report of one of them takes over.
    known: Vec<Finding>,
    last_id: u32,
}

impl<'a> Rigor<'a> {
    pub fn new(repo: &'a Repo, policy: &'a Policy, history: &History, dir: &'a Path) -> Self {
        let current = &history.current;
        let earlier = history.previous.iter().flat_map(|round| merged(&round.receipts));
        let mut known = current.entry.overruled.clone();
        for finding in merged(&current.receipts).into_iter().chain(earlier) {
            if !known.iter().any(|it| it.id == finding.id) {
                known.push(finding);
            }
        }
        let mut open = history.before(policy).open;
        open.retain(|finding| !current.entry.overruled.iter().any(|it| it.id == finding.id));
        Self { repo, policy, dir, open, known, last_id: current.entry.last_id }
    }

    /// A deep pass is not shown the last round's findings, so it leaves none of them open.
    pub fn for_deep_pass(
        repo: &'a Repo,
        policy: &'a Policy,
        history: &History,
        dir: &'a Path,
    ) -> Self {
        Self { open: Vec::new(), ..Self::new(repo, policy, history, dir) }
    }

    /// Fills in the findings and the verdict from the replies to each part of one review.
    pub fn judge(&mut self, replies: &[Reply], receipt: &mut Receipt) {
        for finding in replies.iter().flat_map(|reply| &reply.findings) {
            self.add(finding.clone(), receipt);
        }
        self.add_requirements(replies, receipt);
        let stands = |id: &str| {
            replies.iter().filter_map(|reply| reply.says_of(id)).map(|it| it.stands).max()
        };
        self.keep_open(receipt, |id| stands(id) == Some(true));

        let tag =
            replies.iter().filter_map(|reply| reply.verdict).max().unwrap_or(Verdict::NeedsWork);
        let gives_no_reason = |reply: &&Reply| {
            let is_known = |id: &String| self.known.iter().any(|it| it.id.eq_ignore_ascii_case(id));
            reply.verdict > Some(Verdict::Ship)
                && reply.findings.is_empty()
                && !reply.prior.iter().any(|prior| prior.stands && is_known(&prior.id))
                && reply.requirements.iter().all(|(_, is_addressed)| *is_addressed)
        };
        let unexplained = replies.iter().find(gives_no_reason);
        let objector =
            unexplained.or(replies.iter().find(|reply| reply.verdict > Some(Verdict::NeedsWork)));
        if tag > Verdict::Ship || receipt.blockers().next().is_some() {
            self.keep_open(receipt, |id| stands(id).is_none());
        }
        // A block always has a finding, so that it can be shown again, disputed or overruled.
        if let Some(reply) = objector.filter(|_| receipt.blockers().next().is_none()) {
            let title = format!("The reviewer answered {tag} and listed no blocking finding");
            let said = [reply.garbled.as_deref().unwrap_or_default(), &reply.prose].join("\n");
            let finding =
                Finding { detail: text::clip(said.trim(), 4000).into(), ..Finding::titled(title) };
            let id = self.new_id();
            receipt.findings.push(Finding { id, blocking: true, ..finding });
        }
        receipt.reviewer_verdict = tag;
        conclude(receipt);
    }

    /// Adds one reported finding to `receipt`, unless a rule leaves it out.
    fn add(&mut self, mut finding: Finding, receipt: &mut Receipt) {
        self.place(&mut finding, receipt);
        if deletes_protected_path(&finding, self.policy) {
            receipt.protected_path_count += 1;
            return;
        }
        let least_confidence = if finding.severity == Severity::P0 { 50 } else { 75 };
        if finding.confidence < least_confidence {
            *receipt.suppressed_count.entry(finding.confidence.to_string()).or_default() += 1;
            return;
        }
        finding.blocking = finding.severity <= self.policy.block_at
            && finding.classification == Classification::Introduced;
        let classification = finding.classification;
        match (self.insert(finding, receipt), classification) {
            (true, Classification::Introduced) => receipt.introduced_count += 1,
            (true, Classification::PreExisting) => receipt.pre_existing_count += 1,
            (false, _) => {}
        }
    }

    /// Gives `finding` its id and files it. Returns false if it only repeats one in `receipt`.
    fn insert(&mut self, mut finding: Finding, receipt: &mut Receipt) -> bool {
        if let Some(twin) = receipt.findings.iter_mut().find(|it| it.is_duplicate_of(&finding)) {
            twin.severity = twin.severity.min(finding.severity);
            twin.confidence = twin.confidence.max(finding.confidence);
            if finding.blocking && !twin.is_settled() {
                (twin.blocking, twin.classification) = (true, finding.classification);
            }
            return false;
        }
        let unclaimed =
            self.known.iter().filter(|known| !receipt.findings.iter().any(|it| it.id == known.id));
        let is_overruled_elsewhere = |known: &Finding| {
            matches!(known.ruling, Some(Ruling::Overruled { .. }))
                && known.distance(&finding) > FARTHEST_MOVE
        };
        let same = unclaimed
            .filter(|known| known.says_the_same(&finding) && !is_overruled_elsewhere(known));
        if let Some(known) = same.min_by_key(|known| known.distance(&finding)) {
            finding.id.clone_from(&known.id);
            // A refutation was of the code as it then was, so it does not last as an overrule does.
            finding.ruling =
                known.ruling.clone().filter(|it| !matches!(it, Ruling::Refuted { .. }));
            finding.blocking &= !finding.is_settled();
        } else {
            finding.id = self.new_id();
        }
        receipt.findings.push(finding);
        true
    }

    /// A requirement is unaddressed if some part of the review says so and none says otherwise.
    fn add_requirements(&mut self, replies: &[Reply], receipt: &mut Receipt) {
        let all = || replies.iter().flat_map(|reply| &reply.requirements);
        for (id, _) in
            all().filter(|(id, _)| !all().any(|(it, is_addressed)| it == id && *is_addressed))
        {
            if !receipt.unaddressed.contains(id) {
                receipt.unaddressed.push(id.clone());
                let finding =
                    Finding::titled(format!("Requirement {} is not addressed", text::line(id)));
                self.insert(
                    Finding { requirement: Some(id.clone()), blocking: true, ..finding },
                    receipt,
                );
            }
        }
    }

    /// Carries forward each open finding that `stays` and that was not reported afresh.
    fn keep_open(&self, receipt: &mut Receipt, stays: impl Fn(&str) -> bool) {
        for finding in self.open.iter().filter(|finding| stays(&finding.id)) {
            if !receipt.findings.iter().any(|it| it.id == finding.id) {
                receipt.unaddressed.extend(finding.requirement.clone());
                receipt.findings.push(finding.clone());
            }
        }
    }

    /// Makes the finding's path relative to the repository, and marks a place that is not there.
    pub fn place(&self, finding: &mut Finding, receipt: &Receipt) {
        let Some(given) = &finding.file else { return };
        let inside = Path::new(given)
            .strip_prefix(self.dir)
            .map(|path| path.to_string_lossy().replace('\\', "/"));
        let path = inside.unwrap_or_else(|_| given.clone());
        let lines = |path: &str| {
            let is_plain = !path.split('/').any(|name| matches!(name, "" | "." | ".."));
            let versions = [&receipt.commit, &receipt.base].into_iter().filter(|_| is_plain);
            let contents =
                versions.filter_map(|commit| self.repo.file_at(commit, path).ok().flatten());
            // A plan is judged as it is in the work tree.
            let is_draft = is_plain && receipt.kind == ReceiptKind::Plan;
            let draft = is_draft.then(|| std::fs::read(self.repo.root().join(path)).ok()).flatten();
            contents
                .chain(draft)
                .map(|bytes| bytes.split_inclusive(|byte| *byte == b'\n').count() as u64)
                .max()
        };
        let spellings = [Some(path.as_str()), path.strip_prefix("a/"), path.strip_prefix("b/")];
        let found = spellings.into_iter().flatten().find_map(|path| Some((path, lines(path)?)));
        finding.location = match found {
            None => Some(BadLocation::FileDoesNotExist),
            Some((_, lines)) => {
                finding.line.filter(|line| *line > lines).map(|_| BadLocation::LineDoesNotExist)
            }
        };
        finding.file = Some(found.map_or(path.as_str(), |(path, _)| path).into());
    }

    fn new_id(&mut self) -> String {
        self.last_id += 1;
        format!("f{}", self.last_id)
    }
}

/// Sets the verdict from the findings: it passes exactly if none of them blocks.
pub fn conclude(receipt: &mut Receipt) {
    let is_blocked = receipt.blockers().next().is_some();
    receipt.verdict =
        if is_blocked { receipt.reviewer_verdict.max(Verdict::NeedsWork) } else { Verdict::Ship };
}

/// Returns `receipt` with `ruling` made on `finding`, or `None` if it has no such finding.
pub fn ruled(receipt: &Receipt, finding: &Finding, ruling: &Ruling) -> Option<Receipt> {
    let mut receipt = receipt.clone();
    let own =
        receipt.findings.iter_mut().find(|own| own.id == finding.id && own.file == finding.file)?;
    own.ruling = Some(ruling.clone());
    if own.is_settled() {
        own.blocking = false;
        receipt.unaddressed.retain(|id| own.requirement.as_ref() != Some(id));
    }
    // A ruling must not bring back a `NEEDS_HUMAN` that a person has answered.
    let before = receipt.verdict;
    conclude(&mut receipt);
    Some(Receipt { verdict: receipt.verdict.min(before), ..receipt })
}
