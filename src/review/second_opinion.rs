//! What a dispute, `validate` and `deep-pass` share: going back to the author of a review.

use super::budget::Allowance;
use super::checkout::ReviewCheckout;
use super::context::Context;
use super::prompt::Prompt;
use super::responses::{Responses, say_asking, say_failed, say_finished, say_ruled, session_of};
use super::{Quorum, Reply, Report, panel};
use crate::backend::{Call, Cause, Reviewer};
use crate::evidence::Evidence;
use crate::git::diff::FileDiff;
use crate::model::{Error, Fact, Receipt, Result, Review, ReviewId, Stage, text};
use crate::verdict::{Assessment, Reviewed};

/// Returns the review that `validate` or `deep-pass` adds to: the strictest that a model wrote.
pub fn review_to_extend(cx: &Context, assessment: &Assessment) -> Result<Reviewed> {
    let choice = &cx.job.choice;
    let is_chosen = |review: &&Reviewed| {
        !choice.is_single() || choice.reviewers.iter().any(|it| it.backend == review.receipt.mode)
    };
    let verdicts = assessment.reviews.iter().filter(|review| review.blocks() || review.passes());
    let mut by_models = verdicts.filter(|review| review.receipt.is_by_a_model());
    if let Some(review) = by_models.clone().filter(is_chosen).max_by_key(|it| it.receipt.verdict) {
        return Ok(review.clone());
    }
    if let Some(other) = by_models.next_back() {
        let why = format!("This commit was reviewed by another backend, {}", other.receipt.mode);
        return Err(
            Error::usage(why).hint("Leave the backend out, as in: mergeseal review validate")
        );
    }
    let commit = cx.job.change.commit.short();
    Err(Error::usage(format!("{commit} has no receipt of a model's review to add to"))
        .hint(&cx.job.again))
}

/// A question for the author of a review.
pub struct FollowUp<'a> {
    pub review: &'a Reviewed,
    pub checkout: &'a ReviewCheckout,
    pub prompt: &'a Prompt,
    pub files: &'a [&'a FileDiff],
    pub is_answer: fn(&Reply) -> bool,
}

/// The answer, and who gave it.
pub struct SecondOpinion<'a> {
    reviewer: Reviewer<'a>,
    pub responses: Responses,
}

impl FollowUp<'_> {
    /// The author is asked, so that shopping for a milder judge gets nowhere. Only if that is no
    /// reviewer of this machine, or its model has been retired, does another answer, and then one
    /// whose pass would count.
    pub fn ask<'a>(&self, cx: &Context<'a>, report: &mut Report) -> Result<SecondOpinion<'a>> {
        let spec = &self.review.receipt.spec;
        let author = spec.parse().and_then(|spec| cx.registry.resolve(&spec)).ok();
        if let Some(author) = &author
            && let Some(opinion) = self.ask_if_it_exists(cx, author, report)?
        {
            return Ok(opinion);
        }
        for stand_in in panel::queue(cx, &Quorum::default()).counted()? {
            let is_the_author = author.as_ref().is_some_and(|it| it.spec == stand_in.spec);
            if !is_the_author && let Some(opinion) = self.ask_if_it_exists(cx, &stand_in, report)? {
                return Ok(opinion);
            }
        }
        let spec = text::line(spec);
        let why =
            format!("{spec} cannot run here, and no reviewer that counts was found to stand in.");
        Err(Error::failed(why).hint("mergeseal review-backend"))
    }

    /// Returns `None` if the reviewer's program or its model is gone. Any other failure is an error.
    fn ask_if_it_exists<'a>(
        &self,
        cx: &Context<'a>,
        reviewer: &Reviewer<'a>,
        report: &mut Report,
    ) -> Result<Option<SecondOpinion<'a>>> {
        if reviewer.find_program().is_err() {
            return Ok(None);
        }
        let prompts = self.prompt.with_diff(self.files, reviewer.diff_bytes_per_call())?;
        let allowance = &Allowance::for_prompts(cx, &prompts)?;
        say_asking(cx, reviewer, prompts.len());
        let call = Call {
            resume: session_of(self.review, reviewer),
            ..Call::new("", self.checkout.dir(), cx.job.timeout)
        };
        let responses = Responses::collect(reviewer, &prompts, call, allowance, self.is_answer)
            .and_then(|responses| self.checkout.verify().map(|()| responses));
        match responses {
            Ok(responses) => Ok(Some(SecondOpinion { reviewer: reviewer.clone(), responses })),
            Err(failure) => {
                let is_retired = failure.cause == Cause::UnknownModel;
                say_failed(cx, reviewer, failure, report);
                if is_retired { Ok(None) } else { Err(report.outage()) }
            }
        }
    }
}

impl SecondOpinion<'_> {
    /// Returns a receipt for this stage of `review`, with all but its findings.
    pub fn receipt(&self, cx: &Context, review: &Reviewed) -> Receipt {
        let subject = review.subject();
        let spec = &self.reviewer.spec;
        let mut receipt = Receipt {
            id: review.receipt.id.clone(),
            model: spec.model.clone(),
            spec: spec.to_string(),
            round: review.receipt.round,
            ..Receipt::new(
                &spec.backend,
                subject.commit.clone(),
                subject.tree.clone(),
                subject.base.clone(),
                &cx.job.change.target.branch,
            )
        };
        self.responses.write_to(&mut receipt);
        receipt
    }

    /// Puts `receipt` on record as a stage of `review`, about the findings of the blocks `answers`.
    pub fn record(
        &self,
        cx: &Context,
        evidence: &mut Evidence,
        review: &Reviewed,
        (stage, receipt): (Stage, Receipt),
        answers: Vec<ReviewId>,
    ) -> Result<()> {
        let rulings = matches!(stage, Stage::Dispute { .. }).then(|| receipt.clone());
        let stage =
            Review { id: review.id.clone(), stage, subject: review.subject().clone(), receipt };
        evidence.append(Fact::Review(Box::new(stage)), answers)?;
        let now = evidence.assessment.review(&review.id).unwrap_or(review);
        match &rulings {
            Some(rulings) => say_ruled(cx, &self.reviewer, &self.responses, rulings),
            None => say_finished(cx, &self.reviewer, &self.responses, &now.receipt),
        }
        Ok(())
    }
}
