//! Has findings judged again: one that is disputed, or a file of them. Each gets one such hearing.

use super::history::{Round, merged};
use super::panel::{Hearing, session_of};
use super::prompt::{self, Prompt};
use super::rigor::ruled;
use super::room::Room;
use super::run::Run;
use super::{Quorum, Reply};
use crate::backend::{Call, Reviewer};
use crate::git::diff::FileDiff;
use crate::model::{
    Dropped, Error, Finding, Receipt, Result, Ruling, Time, Validator, Verdict, text,
};

impl<'a> Run<'a> {
    pub fn dispute(&mut self, id: &str, why: &str) -> Result<()> {
        let mut round = self.history.latest().clone();
        let standing = round.standing(self.policy);
        let finding = super::overrule::open_finding(&standing.open, id)?.clone();
        if standing.needs_person {
            self.conclude(&round);
            return Ok(());
        }
        if finding.ruling.is_some() {
            self.note(format!(
                "{} was disputed once already, and upheld. It is not judged again.",
                finding.id
            ));
            self.conclude(&round);
            return Ok(());
        }
        let mut prompt = Prompt::ending_with(prompt::REJUDGE);
        prompt.spec(self.spec.as_ref());
        prompt.findings("The finding", std::slice::from_ref(&finding));
        prompt.quote("Why the author disputes it, which is a claim to check", why);
        let raises_it = |receipt: &&Receipt| receipt.blockers().any(|it| it.id == finding.id);
        let receipt =
            round.receipts.iter().find(raises_it).cloned().ok_or_else(|| self.unreviewed())?;
        let (reviewer, hearing) =
            self.rejudge(&receipt, &prompt, std::slice::from_ref(&finding))?;
        // With one finding in question, a plain pass that does not repeat it is an answer too.
        let passes = |reply: &Reply| {
            reply.verdict == Some(Verdict::Ship)
                && !reply.findings.iter().any(|it| it.says_the_same(&finding))
        };
        let reason = || text::clip(&hearing.replies[0].prose, 600).into_owned();
        let ruling = ruling_on(&finding, &hearing).unwrap_or_else(|| {
            if hearing.replies.iter().all(passes) {
                Ruling::Refuted { reason: reason() }
            } else {
                Ruling::Upheld { reason: reason() }
            }
        });
        self.rule(&mut round, &finding, &ruling)?;
        self.amend(&mut round, &receipt, (&reviewer, &hearing), |_| {})?;
        self.conclude(&round);
        if round.entry.commit != self.job.change.commit && !round.is_blocked() {
            self.note(format!(
                "That clears {}. Later commits still need a review.",
                round.entry.commit.short()
            ));
        }
        Ok(())
    }

    pub fn validate(&mut self, given: &[Finding]) -> Result<()> {
        let mut round = self.history.current.clone();
        let receipt = self.receipt_to_extend()?;
        // The receipt's own text is what gets judged, so that a straw man refutes nothing.
        let own = merged(&round.receipts);
        let mut asked: Vec<(Finding, bool)> = Vec::new();
        for finding in given {
            let found = own.iter().find(|own| refers_to(finding, own));
            let (mut finding, is_own) = (found.unwrap_or(finding).clone(), found.is_some());
            let is_asked = |id: &str| asked.iter().any(|(it, _)| it.id == id);
            if finding.ruling.is_some() {
                self.note(format!(
                    "{} has been judged again already, and is not sent.",
                    finding.id
                ));
            } else if !(is_own && asked.contains(&(finding.clone(), true))) {
                if is_asked(&finding.id) {
                    finding.id = format!("{}-{}", finding.id, asked.len() + 1);
                }
                asked.push((finding, is_own));
            }
        }
        if !asked.is_empty() && !round.standing(self.policy).needs_person {
            let findings: Vec<_> = asked.iter().map(|(finding, _)| finding.clone()).collect();
            let mut prompt = Prompt::ending_with(prompt::REJUDGE);
            prompt.spec(self.spec.as_ref());
            prompt.findings("The findings", &findings);
            let (reviewer, hearing) = self.rejudge(&receipt, &prompt, &findings)?;
            let mut reasons = Vec::new();
            for (finding, is_own) in &asked {
                let unanswered =
                    Ruling::Upheld { reason: "The reviewer did not withdraw it".into() };
                let ruling = ruling_on(finding, &hearing).unwrap_or(unanswered);
                if *is_own {
                    self.rule(&mut round, finding, &ruling)?;
                }
                if let Ruling::Refuted { reason } = ruling {
                    reasons.push(Dropped {
                        id: finding.id.clone(),
                        reason,
                        file: finding.file.clone(),
                        line: finding.line,
                    });
                }
            }
            let (dispatched, dropped) = (asked.len(), reasons.len());
            self.note(format!(
                "Validated {}: {dropped} dropped.",
                text::count(dispatched, "finding")
            ));
            self.amend(&mut round, &receipt, (&reviewer, &hearing), |amended| {
                let later = &mut amended.later;
                later.validator =
                    Some(Validator { dispatched, dropped, kept: dispatched - dropped, reasons });
                later.validator_timestamp = Some(Time::now());
                if amended.verdict != receipt.verdict {
                    later.verdict_before_validate = Some(receipt.verdict);
                }
            })?;
        }
        self.conclude(&round);
        Ok(())
    }

    /// Returns the receipt that `validate` or `deep-pass` adds to: the strictest that a model wrote.
    pub fn receipt_to_extend(&self) -> Result<Receipt> {
        let choice = &self.job.choice;
        let is_chosen = |it: &&Receipt| {
            !choice.is_single() || choice.reviewers.iter().any(|spec| spec.backend == it.mode)
        };
        let mut by_models = self.history.current.receipts.iter().filter(|it| !it.is_triage());
        if let Some(receipt) = by_models.clone().filter(is_chosen).max_by_key(|it| it.verdict) {
            return Ok(receipt.clone());
        }
        Err(by_models.next_back().map_or_else(
            || self.unreviewed(),
            |other| {
                Error::usage(format!("This commit was reviewed by another backend, {}", other.mode))
                    .hint("Leave the backend out, as in: mergeseal review validate")
            },
        ))
    }

    /// Asks the author of `receipt`, so that shopping for a milder judge gets nowhere. Only if that
    /// is no reviewer of this machine does another answer, and then one whose pass would count.
    pub fn ask_again(
        &mut self,
        receipt: &Receipt,
        room: &Room,
        prompt: &Prompt,
        files: &[&FileDiff],
        is_answer: fn(&Reply) -> bool,
    ) -> Result<(Reviewer<'a>, Hearing)> {
        let own = receipt.spec.parse().and_then(|spec| self.registry.resolve(&spec));
        let reviewer = if let Some(own) = own.ok().filter(|own| own.find_program().is_ok()) {
            own
        } else {
            let counted = self.queue(&Quorum::default()).counted()?;
            counted.into_iter().find(|it| it.find_program().is_ok()).ok_or_else(|| {
                let spec = text::line(&receipt.spec);
                Error::failed(format!(
                    "{spec} cannot run here, and no reviewer that counts was found to stand in."
                ))
                .hint("mergeseal review-backend")
            })?
        };
        let prompts = prompt.with_diff(files, reviewer.diff_bytes_per_call())?;
        self.say_asking(&reviewer, prompts.len());
        let call = Call {
            resume: session_of(receipt, &reviewer),
            ..Call::new("", room.dir(), self.job.timeout)
        };
        match Hearing::hold(&reviewer, &prompts, call, is_answer)
            .and_then(|it| room.verify().map(|()| it))
        {
            Ok(hearing) => Ok((reviewer, hearing)),
            Err(failure) => {
                self.did_not_run(&reviewer, failure);
                Err(self.outage())
            }
        }
    }

    /// Puts `prompt` with the diff of the commit that `receipt` is for, which may be an earlier one.
    fn rejudge(
        &mut self,
        receipt: &Receipt,
        prompt: &Prompt,
        findings: &[Finding],
    ) -> Result<(Reviewer<'a>, Hearing)> {
        let repo = &self.project.repo;
        let diff = repo.diff(&receipt.base, &receipt.commit)?;
        let is_named =
            |file: &&FileDiff| findings.iter().any(|it| it.file.as_deref() == Some(file.path()));
        let mut files: Vec<_> = diff.iter().filter(is_named).collect();
        if files.is_empty() || findings.iter().any(|finding| finding.file.is_none()) {
            files =
                diff.iter().filter(|file| !super::parts::is_omitted(file, self.policy)).collect();
        }
        let room = Room::enter(repo, &receipt.commit, &diff)?;
        self.ask_again(receipt, &room, prompt, &files, |reply| {
            reply.verdict.is_some() || !reply.prior.is_empty()
        })
    }

    fn rule(&mut self, round: &mut Round, finding: &Finding, ruling: &Ruling) -> Result<()> {
        let (outcome, reason) = match ruling {
            Ruling::Upheld { reason } => ("upheld", reason),
            Ruling::Refuted { reason } | Ruling::Overruled { reason, .. } => ("refuted", reason),
        };
        self.note(format!("{} was {outcome}. {}", finding.id, text::line(reason)).trim().into());
        let amended: Vec<_> =
            round.receipts.iter().filter_map(|it| ruled(it, finding, ruling)).collect();
        amended.into_iter().try_for_each(|receipt| round.file(self.project, &self.key, receipt))
    }

    /// Reseals what has become of `receipt`, with the hearing and `change` added.
    fn amend(
        &self,
        round: &mut Round,
        receipt: &Receipt,
        (reviewer, hearing): (&Reviewer, &Hearing),
        change: impl FnOnce(&mut Receipt),
    ) -> Result<()> {
        let mut amended =
            round.receipts.iter().find(|it| it.replaces(receipt)).unwrap_or(receipt).clone();
        hearing.add_to(&mut amended);
        change(&mut amended);
        self.finished(reviewer, hearing, &amended);
        round.file(self.project, &self.key, amended)
    }

    fn unreviewed(&self) -> Error {
        let commit = self.job.change.commit.short();
        Error::usage(format!("{commit} has no receipt of a model's review to add to"))
            .hint(&self.job.again)
    }
}

/// Returns what the reviewer said of `finding`. It falls only if no part of the hearing upholds it.
fn ruling_on(finding: &Finding, hearing: &Hearing) -> Option<Ruling> {
    let said = hearing.replies.iter().filter_map(|reply| reply.says_of(&finding.id));
    let said = said.max_by_key(|prior| prior.stands)?;
    let reason = said.reason.clone();
    Some(if said.stands { Ruling::Upheld { reason } } else { Ruling::Refuted { reason } })
}

/// Returns whether a line of the caller's file means the receipt's finding `own`.
fn refers_to(given: &Finding, own: &Finding) -> bool {
    let is_only_an_id = given.title.is_empty() && given.file.is_none();
    let is_same_place = given.file.is_some() && (&given.file, given.line) == (&own.file, own.line);
    given.is_duplicate_of(own)
        || (given.id == own.id && (is_only_an_id || is_same_place || given.title == own.title))
}
