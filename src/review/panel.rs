//! Calls the reviewers, side by side where several are needed, and records what they say.

use std::path::Path;
use std::sync::mpsc;

use super::budget::Allowance;
use super::checkout::ReviewCheckout;
use super::context::Context;
use super::delta::Delta;
use super::finding_rules::FindingRules;
use super::guidelines::Guideline;
use super::prompt::{self, Prompt};
use super::queue::ReviewerQueue;
use super::responses::{Responses, say_asking, say_failed, say_finished, session_of};
use super::{Kind, Quorum, Report};
use crate::backend::{Call, Cause, Failure, Reviewer};
use crate::env;
use crate::evidence::Evidence;
use crate::git::Change;
use crate::model::{
    Error, Fact, Link, Next, Receipt, ReceiptKind, Result, ReviewId, Stage, Standing, Time, text,
};
use crate::project::Project;
use crate::verdict::{Assessment, Told};

/// After this many paid replies to one commit without a verdict, a reviewer is not asked again.
const MOST_VERDICTLESS: usize = 5;

/// Returns the reviewers in the order in which they are asked.
pub fn queue<'a>(cx: &Context<'a>, quorum: &Quorum) -> ReviewerQueue<'a> {
    let is_implementation = cx.job.kind.receipt_kind() == ReceiptKind::Implementation;
    let listed = if is_implementation { &cx.policy.reviewers[..] } else { &[] };
    let mut queue = ReviewerQueue::new(cx.registry, &cx.job.choice, listed, quorum);
    if quorum.models > 1 {
        queue.author = author(cx.project, &cx.job.change);
    }
    queue
}

/// Calls reviewers until one blocks, enough have passed, or nobody is left.
pub fn run_reviewers(
    cx: &Context,
    evidence: &mut Evidence,
    queue: &mut ReviewerQueue,
    quorum: &Quorum,
    report: &mut Report,
) -> Result<()> {
    if cx.job.choice.is_nobody() {
        let next =
            Next::Overrule { commit: cx.commit_argument(), target: cx.target_for_a_person() };
        let why = "The reviewer is `none`, so only a person opens the gate.";
        return Err(Error::needs_person(why).hint(next.to_string()));
    }
    loop {
        let assessment = &evidence.assessment;
        let passes = assessment.receipts();
        if assessment.standing.is_blocked() || queue.are_filled(&passes, &assessment.models) {
            return Ok(());
        }
        let wave = queue.next(&passes, &assessment.models)?;
        for error in queue.take_passed_over() {
            cx.say(&format!("Passing over a listed reviewer. {error}"));
        }
        if wave.is_empty() {
            report.receipts = passes;
            return fall_short(assessment.models.len(), quorum.models, report);
        }
        ask(cx, evidence, &wave, queue, report)?;
    }
}

fn fall_short(passed: usize, needed: usize, report: &Report) -> Result<()> {
    let lack =
        format!("The gate needs {needed} distinct models to pass this change, and has {passed}.");
    if report.failures.is_empty() {
        // A reviewer that the policy does not count has passed it. The report says so.
        if needed <= 1 && !report.receipts.is_empty() {
            return Ok(());
        }
        return Err(Error::needs_person(format!("{lack} No other is available here."))
            .hint("ask a person to install another reviewer, or to change `reviewers` or [tiers] in .mergeseal.toml"));
    }
    let mut outage = report.outage();
    if needed > 1 && passed > 0 {
        outage.message = lack;
    }
    Err(outage)
}

/// Returns the reviewers who have blocked one part of the diff, and have yet to read the rest.
pub fn unfinished<'a>(cx: &Context<'a>, assessment: &Assessment) -> Vec<Reviewer<'a>> {
    if assessment.standing == Standing::NeedsPerson {
        return Vec::new();
    }
    let specs = assessment.unfinished().into_iter().filter_map(|spec| spec.parse().ok());
    specs.filter_map(|spec| cx.registry.resolve(&spec).ok()).collect()
}

/// Returns the reviewers whose pass of this change rests on an earlier one, and on nothing else.
pub fn passed_only_a_delta<'a>(cx: &Context<'a>, assessment: &Assessment) -> Vec<Reviewer<'a>> {
    let (wholes, deltas): (Vec<_>, Vec<_>) =
        assessment.receipts().into_iter().partition(|receipt| receipt.builds_on.is_empty());
    let specs = deltas.iter().map(|delta| &delta.spec);
    let specs = specs.filter(|spec| !wholes.iter().any(|whole| whole.spec == **spec));
    specs.filter_map(|spec| cx.registry.resolve(&spec.parse().ok()?).ok()).collect()
}

/// One reviewer's way through the diff.
struct Reading<'a> {
    reviewer: &'a Reviewer<'a>,
    /// For each part, the digest of its prompt, and the answer once it is on record.
    parts: Vec<(String, Option<(ReviewId, Responses)>)>,
    /// The passes that it rests on, if it is of a delta.
    chain: Vec<Link>,
}

/// What one reviewer has yet to be asked.
struct Questions<'a> {
    reviewer: &'a Reviewer<'a>,
    prompts: Vec<String>,
    session: Option<String>,
}

/// Works out what `reviewer` is to read, and which parts of that are on record already.
fn prepare<'a>(
    cx: &Context,
    evidence: &Evidence,
    reviewer: &'a Reviewer<'a>,
) -> Result<(Reading<'a>, Questions<'a>)> {
    let delta = Delta::for_reviewer(cx, evidence, reviewer);
    let prompt = prompt::for_review(cx, &evidence.assessment, delta.as_ref())?;
    let files = delta.as_ref().map_or_else(|| cx.shown_files(), |it| it.files.iter().collect());
    let in_parts = |prompt: &Prompt| match cx.job.kind {
        Kind::Plan => Ok(vec![prompt.text()]),
        _ => prompt.with_diff(&files, reviewer.diff_bytes_per_call()),
    };
    let prompts = in_parts(&prompt)?;
    let essentials = in_parts(&prompt.without_asides())?;
    // A session that is resumed is sent again whole, which is the cost that a delta is to spare.
    let mut session = None;
    if prompts.len() == 1 && delta.is_none() {
        let last_round = evidence.assessment.last_round();
        session = last_round.iter().rev().find_map(|it| session_of(it, reviewer));
    }
    let chain = delta.map(|delta| delta.chain).unwrap_or_default();
    let mut reading = Reading { reviewer, parts: Vec::new(), chain };
    let mut questions =
        Questions { reviewer, prompts: Vec::new(), session: session.map(Into::into) };
    for (prompt, essential) in prompts.into_iter().zip(essentials) {
        let digest = digest_of(cx, reviewer, &essential);
        let kept = kept_part(evidence, &digest);
        if kept.is_none() {
            questions.prompts.push(prompt);
        }
        reading.parts.push((digest, kept));
    }
    Ok((reading, questions))
}

/// Puts the change to each reviewer of `wave` at once.
pub fn ask(
    cx: &Context,
    evidence: &mut Evidence,
    wave: &[Reviewer],
    queue: &mut ReviewerQueue,
    report: &mut Report,
) -> Result<()> {
    let mut readings = Vec::new();
    let mut calls = Vec::new();
    for reviewer in wave {
        if let Err(failure) = is_worth_asking(cx, evidence, reviewer) {
            queue.failed(reviewer, &failure);
            say_failed(cx, reviewer, failure, report);
            continue;
        }
        let (reading, questions) = prepare(cx, evidence, reviewer)?;
        readings.push(reading);
        calls.push(questions);
    }
    if readings.is_empty() {
        return Ok(());
    }
    let allowance = &Allowance::for_prompts(cx, calls.iter().flat_map(|it| &it.prompts))?;
    say_cut_guidelines(cx);
    for (reading, questions) in readings.iter().zip(&calls) {
        say_asking(cx, reading.reviewer, questions.prompts.len());
        if let Some(link) = reading.chain.last() {
            cx.say(&format!(
                "{} passed {}, and reads only what differs from that. To have it read all again, give --full",
                reading.reviewer.spec,
                link.commit.short()
            ));
        }
    }

    let checkout = &cx.checkout()?;
    let call = Call::new("", checkout.dir(), cx.job.timeout);
    std::thread::scope(|scope| {
        let (sender, arrivals) = mpsc::channel();
        for (index, questions) in calls.iter().enumerate() {
            let sender = sender.clone();
            let call = Call { resume: questions.session.as_deref(), ..call };
            let deliver = move |arrival| sender.send((index, arrival)).is_ok();
            scope.spawn(move || ask_in_turn(questions, call, allowance, checkout, deliver));
        }
        drop(sender);
        // An earlier worker may have died with every part on record, but not the verdict.
        for reading in &mut readings {
            reading.finish_if_whole(cx, evidence, checkout.dir())?;
        }
        // The gate wants every pass of a wave, so recording one early cannot outrun a slower block.
        for (index, arrival) in arrivals {
            let reading = &mut readings[index];
            match arrival {
                Ok(responses) => reading.add(cx, evidence, responses, checkout.dir())?,
                Err(failure) => {
                    note_if_paid_for(cx, evidence, reading.reviewer, failure.cause)?;
                    queue.failed(reading.reviewer, &failure);
                    say_failed(cx, reading.reviewer, failure, report);
                }
            }
        }
        Ok(())
    })
}

fn say_cut_guidelines(cx: &Context) {
    let cut: Vec<_> = cx.guidelines.iter().filter(|it| it.is_cut).map(|it| &*it.path).collect();
    if !cut.is_empty() {
        let names = cut.join(", ");
        cx.say(&format!("Guidelines over the size limit were cut: {}", text::clip(&names, 300)));
    }
}

/// Hands each answer to `deliver` as it comes, until a call fails or `deliver` returns false.
fn ask_in_turn(
    questions: &Questions,
    call: Call,
    allowance: &Allowance,
    checkout: &ReviewCheckout,
    deliver: impl Fn(Result<Responses, Failure>) -> bool,
) {
    for prompt in questions.prompts.chunks(1) {
        let arrival = Responses::collect(questions.reviewer, prompt, call, allowance, |reply| {
            reply.verdict.is_some()
        })
        .and_then(|responses| checkout.verify().map(|()| responses));
        let has_failed = arrival.is_err();
        if !deliver(arrival) || has_failed {
            return;
        }
    }
}

impl Reading<'_> {
    /// Takes the answer to the next part. Each is recorded as it arrives, so that its block stands
    /// and a retry pays only for the rest.
    fn add(
        &mut self,
        cx: &Context,
        evidence: &mut Evidence,
        responses: Responses,
        dir: &Path,
    ) -> Result<()> {
        if self.parts.len() == 1 {
            return self.finish(cx, evidence, &responses, Vec::new(), dir);
        }
        let mut receipt = self.receipt(cx, evidence, &responses);
        FindingRules::for_job(cx, &evidence.assessment, dir)
            .judge_part(&responses.replies, &mut receipt);
        if let Some((digest, part)) = self.parts.iter_mut().find(|(_, part)| part.is_none()) {
            let stage = Stage::Part { prompt: digest.clone() };
            *part = Some((evidence.add_review(stage, receipt, Vec::new())?, responses));
        }
        self.finish_if_whole(cx, evidence, dir)
    }

    fn finish_if_whole(&mut self, cx: &Context, evidence: &mut Evidence, dir: &Path) -> Result<()> {
        if self.parts.iter().any(|(_, part)| part.is_none()) {
            return Ok(());
        }
        let mut ids = Vec::new();
        let mut all = Responses::default();
        for (id, responses) in self.parts.drain(..).filter_map(|(_, part)| part) {
            ids.push(id);
            all.extend(responses);
        }
        self.finish(cx, evidence, &all, ids, dir)
    }

    fn finish(
        &self,
        cx: &Context,
        evidence: &mut Evidence,
        responses: &Responses,
        parts: Vec<ReviewId>,
        dir: &Path,
    ) -> Result<()> {
        let mut receipt = self.receipt(cx, evidence, responses);
        FindingRules::for_job(cx, &evidence.assessment, dir)
            .judge(&responses.replies, &mut receipt);
        // Having read only some of the work, a reviewer cannot say that a finding is gone.
        let answers =
            if cx.job.is_narrowed() { Vec::new() } else { evidence.blocks_answered_by_a_review() };
        evidence.add_review(Stage::Whole { parts }, receipt.clone(), answers)?;
        say_finished(cx, self.reviewer, responses, &receipt);
        Ok(())
    }

    /// Returns a receipt with all but the findings and the verdict.
    fn receipt(&self, cx: &Context, evidence: &Evidence, responses: &Responses) -> Receipt {
        let spec = &self.reviewer.spec;
        let last = responses.answers.last();
        let paths = |is_wanted: fn(&&Guideline) -> bool| {
            cx.guidelines.iter().filter(is_wanted).map(|it| it.path.clone()).collect()
        };
        let mut receipt = Receipt {
            session_id: last.and_then(|answer| answer.session_id.clone()),
            transport: self.reviewer.transport().map(Into::into),
            model: last.and_then(|answer| answer.model.clone()),
            effort: last.and_then(|answer| answer.effort.clone()),
            spec: spec.to_string(),
            omitted_files: cx.omitted_files(),
            builds_on: self.chain.clone(),
            guidelines: paths(|it| !it.text.is_empty()),
            guidelines_cut: paths(|it| it.is_cut),
            ..cx.blank_receipt(evidence, &spec.backend)
        };
        responses.write_to(&mut receipt);
        receipt
    }
}

/// Leaves the ids of the commits out, so that a reword pays for no part again.
fn digest_of(cx: &Context, reviewer: &Reviewer, prompt: &str) -> String {
    let change = &cx.job.change;
    let prompt = prompt.replace(change.commit.as_str(), "").replace(change.base.as_str(), "");
    text::digest(&format!("{} {prompt}", reviewer.spec))
}

fn kept_part(evidence: &Evidence, digest: &str) -> Option<(ReviewId, Responses)> {
    let mut reviews = evidence.records.all.iter().filter_map(|record| record.review());
    let part = reviews.find(|review| {
        matches!(&review.stage, Stage::Part { prompt } if prompt == digest)
            && evidence
                .assessment
                .reviews
                .iter()
                .any(|own| own.id == review.id && own.told != Told::OverruledElsewhere)
    })?;
    Some((part.id.clone(), Responses::kept_in(&part.receipt)))
}

fn note_if_paid_for(
    cx: &Context,
    evidence: &mut Evidence,
    reviewer: &Reviewer,
    cause: Cause,
) -> Result<()> {
    if !matches!(cause, Cause::NoVerdict | Cause::CouldNotRead | Cause::TooMuchOutput) {
        return Ok(());
    }
    let fact = Fact::NoVerdict {
        commit: cx.job.change.commit.clone(),
        reviewer: reviewer.spec.to_string(),
        timestamp: Time::now(),
    };
    evidence.append(fact, Vec::new())
}

fn is_worth_asking(cx: &Context, evidence: &Evidence, reviewer: &Reviewer) -> Result<(), Failure> {
    reviewer.find_program()?;
    let name = reviewer.spec.to_string();
    let verdictless = evidence.records.all.iter().filter(|record| {
        matches!(&record.fact, Fact::NoVerdict { commit, reviewer, .. }
            if *commit == cx.job.change.commit && *reviewer == name)
    });
    if verdictless.count() < MOST_VERDICTLESS {
        return Ok(());
    }
    let why = format!(
        "It gave no verdict on this commit {MOST_VERDICTLESS} times, and is not asked again"
    );
    Err(Failure::new(Cause::GivenUp, why))
}

/// Returns the family of the model that wrote the change, if its commits or its shell tell.
pub fn author(project: &Project, change: &Change) -> Option<String> {
    let coauthors = project.repo.coauthors(change).unwrap_or_default().to_lowercase();
    let marks = [("claude", "anthropic", "CLAUDECODE"), ("gpt", "openai", "CODEX_THREAD_ID")];
    let credited = marks.iter().find(|(_, vendor, _)| coauthors.contains(vendor));
    let running = || marks.iter().find(|(_, _, variable)| env::var(variable).is_some());
    credited.or_else(running).map(|(family, ..)| (*family).into())
}
