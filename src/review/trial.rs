//! The real review of a change that has landed, with nothing put on record.
//!
//! Each answer is kept in the cache as it arrives, so a trial that is stopped loses none. The gate
//! never reads them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::budget::{self, Allowance};
use super::checkout::ReviewCheckout;
use super::context::{Context, Watch};
use super::finding_rules::FindingRules;
use super::responses::Responses;
use super::{Job, Quorum, Reply, panel, prompt, triage};
use crate::backend::{Call, Failure, Registry, Reviewer};
use crate::evidence::{Evidence, Inquiry, Records};
use crate::model::{Finding, Result, SCHEMA_VERSION, Severity, Tokens, text};
use crate::policy::Policy;
use crate::process::interrupt;
use crate::project::Project;
use crate::{env, file};

const LEVELS: [Severity; 4] = [Severity::P0, Severity::P1, Severity::P2, Severity::P3];

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct KeptAnswer {
    pub schema_version: u32,
    pub text: String,
    /// Where the reviewer ran, which it may have put in front of its paths.
    pub dir: PathBuf,
    pub tokens: Tokens,
    pub duration_ms: u64,
}

/// What one reviewer made of the change.
pub struct Reading {
    /// Whether it would have been blocked, for each value of `block_at`.
    pub blocked_at: BTreeMap<Severity, bool>,
    /// They block, or not, by the policy as it is.
    pub findings: Vec<Finding>,
    pub tokens: Tokens,
    pub duration_ms: u64,
}

/// One prompt, and where its answer is kept.
pub struct Question {
    prompt: String,
    kept_at: PathBuf,
}

impl Question {
    fn answer(&self) -> Option<KeptAnswer> {
        file::read_json(&self.kept_at).ok().flatten()
    }
}

pub struct Trial<'a> {
    cx: Context<'a>,
    evidence: Evidence<'a>,
}

impl<'a> Trial<'a> {
    /// The reviewer hears of no earlier review and of no precedent, which could tell it the answer.
    pub fn new(project: &'a Project, registry: &'a Registry, job: &'a Job) -> Result<Self> {
        let evidence = Evidence::of(project, &Inquiry::about(&job.change), Records::default())?;
        let watch = Watch { say: &|_| {}, dir: None };
        Ok(Self { cx: Context::new(project, registry, job, &evidence, None, watch)?, evidence })
    }

    /// Returns who a review would ask first.
    pub fn usual_reviewer(&self) -> Result<Option<Reviewer<'a>>> {
        let counted = panel::queue(&self.cx, &Quorum::default()).counted()?;
        let installed = counted.iter().find(|reviewer| reviewer.find_program().is_ok());
        Ok(installed.or(counted.first()).cloned())
    }

    /// Returns what `reviewer` is asked; nothing if the change would pass with no model.
    pub fn questions(&self, reviewer: &Reviewer) -> Result<Vec<Question>> {
        if triage::needs_no_model(&self.cx) {
            return Ok(Vec::new());
        }
        let prompt = prompt::for_review(&self.cx, &self.evidence.assessment, None)?;
        let dir = answers_dir()?;
        let question = |text: String| {
            // The ending names `block_at`. To try another must not cost it all again.
            let asked = text.strip_suffix(prompt.ending()).unwrap_or(&text);
            let name = text::digest(&format!("{} {asked}", reviewer.spec));
            Question { kept_at: dir.join(format!("{name}.json")), prompt: text }
        };
        let prompts = prompt.with_diff(&self.cx.shown_files(), reviewer.diff_bytes_per_call())?;
        Ok(prompts.into_iter().map(question).collect())
    }

    /// Puts to each reviewer, side by side, those of its questions that have no answer yet. Returns
    /// how that went for each.
    pub fn ask(&self, wave: &[(&Reviewer, &[Question])]) -> Result<Vec<Result<(), Failure>>> {
        let open: Vec<_> = wave.iter().flat_map(|(_, questions)| unanswered(questions)).collect();
        if open.is_empty() {
            return Ok(wave.iter().map(|_| Ok(())).collect());
        }
        let allowance = &Allowance::for_prompts(&self.cx, open.iter().map(|it| &it.prompt))?;
        let checkout = &self.cx.checkout()?;
        let call = Call::new("", checkout.dir(), self.cx.job.timeout);
        Ok(std::thread::scope(|scope| {
            let start = |&(reviewer, questions)| {
                scope.spawn(move || {
                    let asked = ask_in_turn(reviewer, questions, call, allowance, checkout);
                    // A signal reaches only the one thread that takes it.
                    if interrupt::has_happened() {
                        interrupt::cancel();
                    }
                    asked
                })
            };
            let threads: Vec<_> = wave.iter().map(start).collect();
            let ended = threads.into_iter().map(std::thread::ScopedJoinHandle::join);
            ended.map(|it| it.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
        }))
    }

    /// Returns what the answers to `questions` come to, once there is one for each.
    pub fn reading(&self, questions: &[Question]) -> Option<Reading> {
        let answers: Vec<_> = questions.iter().map(Question::answer).collect::<Option<_>>()?;
        let replies: Vec<_> = answers.iter().map(|answer| Reply::read(&answer.text)).collect();
        let mut reading = Reading {
            blocked_at: LEVELS.map(|level| (level, false)).into(),
            findings: Vec::new(),
            tokens: answers.iter().map(|it| it.tokens).fold(Tokens::default(), std::ops::Add::add),
            duration_ms: answers.iter().map(|answer| answer.duration_ms).sum(),
        };
        let Some(KeptAnswer { dir, .. }) = answers.first() else { return Some(reading) };
        for block_at in LEVELS {
            let policy = Policy { block_at, ..self.cx.policy.clone() };
            let mut receipt = self.cx.blank_receipt(&self.evidence, "backtest");
            FindingRules::new(self.cx.project, &policy, &self.evidence.assessment, dir)
                .judge(&replies, &mut receipt);
            reading.blocked_at.insert(block_at, !receipt.passed());
            if block_at == self.cx.policy.block_at {
                reading.findings = receipt.findings;
            }
        }
        Some(reading)
    }
}

/// Returns how many of `questions` have no answer yet, and what those should cost.
pub fn still_to_pay(questions: &[Question]) -> (usize, Tokens) {
    let open = unanswered(questions);
    (open.len(), budget::estimate(open.iter().map(|question| &question.prompt)))
}

/// Returns the answers that were kept longer ago than `age`.
pub fn old_answers(age: Duration) -> Result<Vec<PathBuf>> {
    let mut paths = file::json_files(&answers_dir()?);
    let kept_for = |path: &PathBuf| path.metadata().ok()?.modified().ok()?.elapsed().ok();
    paths.retain(|path| kept_for(path).is_some_and(|kept| kept >= age));
    Ok(paths)
}

fn answers_dir() -> Result<PathBuf> {
    Ok(env::cache_dir()?.join("backtest"))
}

fn unanswered(questions: &[Question]) -> Vec<&Question> {
    questions.iter().filter(|question| question.answer().is_none()).collect()
}

fn ask_in_turn(
    reviewer: &Reviewer,
    questions: &[Question],
    call: Call,
    allowance: &Allowance,
    checkout: &ReviewCheckout,
) -> Result<(), Failure> {
    for question in unanswered(questions) {
        let prompt = std::slice::from_ref(&question.prompt);
        let responses =
            Responses::collect(reviewer, prompt, call, allowance, |reply| reply.verdict.is_some())?;
        checkout.verify()?;
        let duration_ms = responses.duration_ms();
        for answer in responses.answers {
            let kept = KeptAnswer {
                schema_version: SCHEMA_VERSION,
                text: answer.text,
                dir: call.dir.into(),
                tokens: answer.tokens.unwrap_or_default(),
                duration_ms,
            };
            file::write_json(&question.kept_at, &kept)?;
        }
    }
    Ok(())
}
