//! Putting prompts to one reviewer, and telling how that went.

use std::time::{Duration, Instant};

use super::budget::Allowance;
use super::context::Context;
use super::report::Outage;
use super::{Reply, Report};
use crate::backend::{Answer, Call, Cause, Failure, Reviewer};
use crate::model::{Receipt, Tokens, text};
use crate::process::interrupt;
use crate::store::log::Logged;
use crate::verdict::Reviewed;
use crate::verdict::finding;

/// One reviewer's answers to the parts of one prompt.
#[derive(Default)]
pub struct Responses {
    pub answers: Vec<Answer>,
    pub replies: Vec<Reply>,
    pub took: Duration,
}

impl Responses {
    /// Puts each prompt to `reviewer`. A session is resumed only for a diff that fits one call.
    pub fn collect(
        reviewer: &Reviewer,
        prompts: &[String],
        mut call: Call,
        allowance: &Allowance,
        is_answer: fn(&Reply) -> bool,
    ) -> Result<Self, Failure> {
        if prompts.len() > 1 {
            call.resume = None;
        }
        let start = Instant::now();
        let mut responses = Self::default();
        for prompt in prompts {
            let answer = reviewer.ask(Call { prompt, ..call }).inspect_err(|failure| {
                // The model was at work in these, though its program never said at what cost.
                if matches!(
                    failure.cause,
                    Cause::Timeout | Cause::Interrupted | Cause::TooMuchOutput | Cause::EmptyResult
                ) {
                    allowance.charge(Tokens::estimate(prompt.len(), 0));
                }
            })?;
            allowance.charge(answer.tokens.unwrap_or_default());
            responses.replies.push(Reply::checked(&answer.text, is_answer)?);
            responses.answers.push(answer);
        }
        responses.took = start.elapsed();
        Ok(responses)
    }

    /// Returns the one answer that the receipt of a part holds.
    pub fn kept_in(part: &Receipt) -> Self {
        let answer = Answer {
            text: part.review.clone(),
            session_id: part.session_id.clone(),
            model: part.model.clone(),
            effort: part.effort.clone(),
            tokens: part.tokens,
            tool_calls: part.tool_calls,
            refused_tool_calls: part.refused_tool_calls,
        };
        Self {
            replies: vec![Reply::read(&answer.text)],
            answers: vec![answer],
            took: Duration::from_millis(part.duration_ms),
        }
    }

    pub fn extend(&mut self, more: Self) {
        self.answers.extend(more.answers);
        self.replies.extend(more.replies);
        self.took += more.took;
    }

    /// Puts their text and their cost in `receipt`.
    pub fn write_to(&self, receipt: &mut Receipt) {
        let sum = |of: fn(&Answer) -> Option<u64>| {
            self.answers.iter().filter_map(of).reduce(u64::saturating_add)
        };
        let texts: Vec<_> = self.answers.iter().map(|answer| answer.text.as_str()).collect();
        receipt.tool_calls = sum(|answer| answer.tool_calls);
        receipt.refused_tool_calls = sum(|answer| answer.refused_tool_calls);
        receipt.tokens = self.tokens();
        receipt.duration_ms = self.duration_ms();
        receipt.calls = self.answers.len();
        receipt.review = texts.join(Receipt::BETWEEN_REPLIES);
    }

    fn tokens(&self) -> Option<Tokens> {
        self.answers.iter().filter_map(|answer| answer.tokens).reduce(std::ops::Add::add)
    }

    pub fn duration_ms(&self) -> u64 {
        self.took.as_millis().try_into().unwrap_or(u64::MAX)
    }
}

/// Returns the session of `review`, if this same reviewer opened it in the same way.
pub fn session_of<'a>(review: &'a Reviewed, reviewer: &Reviewer) -> Option<&'a str> {
    let receipt = &review.receipt;
    if reviewer.spec.admits(receipt) && receipt.transport.as_deref() == reviewer.transport() {
        review.session.as_deref()
    } else {
        None
    }
}

pub fn say_asking(cx: &Context, reviewer: &Reviewer, calls: usize) {
    cx.set_asking(reviewer, true);
    if calls > 1 {
        cx.say(&format!("Asking {}, in {calls} calls as the diff is large", reviewer.spec));
    } else {
        cx.say(&format!("Asking {}", reviewer.spec));
    }
}

/// Says and logs that `responses` have brought a review to `receipt`.
pub fn say_finished(cx: &Context, reviewer: &Reviewer, responses: &Responses, receipt: &Receipt) {
    say_answered(cx, reviewer, responses, receipt);
    cx.log(Logged::Review {
        commit: receipt.commit.clone(),
        reviewer: reviewer.spec.to_string(),
        verdict: receipt.verdict,
        round: receipt.round,
        duration_ms: responses.duration_ms(),
        tokens: responses.tokens(),
    });
}

/// Says and logs that `responses` have given the rulings in `receipt`.
pub fn say_ruled(cx: &Context, reviewer: &Reviewer, responses: &Responses, receipt: &Receipt) {
    say_answered(cx, reviewer, responses, receipt);
    let ids = |is_refuted: bool| {
        let ruled = receipt.findings.iter().filter(|it| finding::is_settled(it) == is_refuted);
        ruled.map(|finding| finding.id.clone()).collect()
    };
    cx.log(Logged::Dispute {
        commit: receipt.commit.clone(),
        reviewer: reviewer.spec.to_string(),
        upheld: ids(false),
        refuted: ids(true),
        duration_ms: responses.duration_ms(),
        tokens: responses.tokens(),
    });
}

fn say_answered(cx: &Context, reviewer: &Reviewer, responses: &Responses, receipt: &Receipt) {
    cx.set_asking(reviewer, false);
    let mut facts =
        vec![format!("{} finished in {}", reviewer.spec, text::duration(responses.took))];
    facts.extend(responses.tokens().map(|tokens| tokens.to_string()));
    if let Some(refused @ 1..) = receipt.refused_tool_calls {
        facts.push(format!("tool calls refused: {refused}"));
    }
    cx.say(&facts.join(", "));
}

pub fn say_failed(cx: &Context, reviewer: &Reviewer, failure: Failure, report: &mut Report) {
    cx.set_asking(reviewer, false);
    let name = reviewer.spec.to_string();
    let Failure { cause, message, hint } = failure;
    // Whoever cancelled it has logged that, and it is no fault of the reviewer's.
    if !interrupt::is_cancelled() {
        cx.say(&format!("{name} did not run ({cause}): {message}"));
        cx.log(Logged::DidNotRun {
            commit: cx.job.change.commit.clone(),
            reviewer: name.clone(),
            cause: format!("{cause}: {message}"),
        });
    }
    let cure = hint.unwrap_or_else(|| reviewer.cure(cause));
    report.failures.push(Outage { reviewer: name, cause, message, cure });
}
