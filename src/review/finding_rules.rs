//! Works out from a reviewer's reply which findings count, and what the verdict is.

use std::path::Path;

use super::advice::deletes_protected_path;
use super::context::Context;
use super::{Kind, Reply};
use crate::git::Repo;
use crate::model::{
    BadLocation, Classification, Finding, Receipt, ReceiptKind, Ruling, Severity, Verdict, text,
};
use crate::policy::Policy;
use crate::project::Project;
use crate::verdict::{Assessment, finding};

/// Returns the findings that `receipt` only counts, read again from the reviewer's text.
pub fn dropped_as_unsure(receipt: &Receipt) -> Vec<Finding> {
    let replies: Vec<_> = match receipt.calls {
        _ if receipt.suppressed_count.is_empty() => Vec::new(),
        ..=1 => vec![&receipt.review[..]],
        _ => receipt.review.split(Receipt::BETWEEN_REPLIES).collect(),
    };
    replies.into_iter().flat_map(|text| Reply::read(text).findings).filter(is_too_unsure).collect()
}

fn is_too_unsure(finding: &Finding) -> bool {
    finding.confidence < if finding.severity == Severity::P0 { 50 } else { 75 }
}

pub struct FindingRules<'a> {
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

impl<'a> FindingRules<'a> {
    pub fn new(
        project: &'a Project,
        policy: &'a Policy,
        assessment: &Assessment,
        dir: &'a Path,
    ) -> Self {
        let own = finding::merged(assessment.reviews.iter().map(|review| &review.receipt));
        let last_round = finding::merged(assessment.last_round().into_iter().map(|it| &it.receipt));
        let mut known = assessment.overruled.clone();
        for finding in own.into_iter().chain(last_round) {
            if !known.iter().any(|it| it.id == finding.id) {
                known.push(finding);
            }
        }
        let open = assessment.findings_to_answer();
        Self {
            repo: &project.repo,
            policy,
            dir,
            open,
            known,
            last_id: assessment.last_finding_number(),
        }
    }

    pub fn for_job(cx: &Context<'a>, assessment: &Assessment, dir: &'a Path) -> Self {
        let mut rules = Self::new(cx.project, cx.policy, assessment, dir);
        // The findings of a narrowed review will stand beside those of the whole change.
        if let Some(whole) = &cx.whole {
            rules.last_id = rules.last_id.max(whole.last_finding_number());
        }
        // A deep pass is not shown the last round's findings, so it leaves none of them open.
        if matches!(cx.job.kind, Kind::DeepPass { .. }) {
            rules.open.clear();
        }
        rules
    }

    /// Like [`Self::judge`], for one part of a diff while the others are still to come. Those may
    /// yet meet a requirement, or answer a finding on which this part is silent.
    pub fn judge_part(mut self, replies: &[Reply], receipt: &mut Receipt) {
        let stands = |id: &str| replies.iter().any(|it| it.says_of(id).is_some_and(|it| it.stands));
        self.open.retain(|finding| stands(&finding.id));
        self.judge(replies, receipt);
        receipt.findings.retain(|finding| finding.requirement.is_none());
        receipt.unaddressed.clear();
        conclude(receipt);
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
        if is_too_unsure(&finding) {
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
        let mut reported = receipt.findings.iter_mut();
        if let Some(first) = reported.find(|first| finding::is_duplicate(first, &finding)) {
            finding::strengthen(first, &finding);
            return false;
        }
        let unclaimed =
            self.known.iter().filter(|known| !receipt.findings.iter().any(|it| it.id == known.id));
        if let Some(known) = finding::raised_again(unclaimed, &finding) {
            finding.id.clone_from(&known.id);
            // A refutation was of the code as it then was, so it does not last as an overrule does.
            finding.ruling =
                known.ruling.clone().filter(|it| !matches!(it, Ruling::Refuted { .. }));
            finding.blocking &= !finding::is_settled(&finding);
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
fn conclude(receipt: &mut Receipt) {
    let is_blocked = receipt.blockers().next().is_some();
    receipt.verdict =
        if is_blocked { receipt.reviewer_verdict.max(Verdict::NeedsWork) } else { Verdict::Ship };
}
