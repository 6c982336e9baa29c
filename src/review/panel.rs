//! Calls the reviewers, side by side where several are needed, and files what they say.

use std::path::Path;
use std::time::{Duration, Instant};

use super::queue::ReviewerQueue;
use super::report::Outage;
use super::rigor::Rigor;
use super::room::Room;
use super::run::Run;
use super::{Kind, Quorum, Reply};
use crate::backend::{Answer, Call, Cause, Failure, Reviewer};
use crate::env;
use crate::model::{Error, Receipt, ReceiptKind, Result, Tokens, text};
use crate::store::log::Logged;

/// After this many paid replies to one commit without a verdict, a reviewer is not asked again.
const MOST_VERDICTLESS: usize = 5;
const VERDICTLESS: [Cause; 2] = [Cause::NoVerdict, Cause::CouldNotRead];

/// One reviewer's answers to the parts of one prompt.
pub struct Hearing {
    pub answers: Vec<Answer>,
    pub replies: Vec<Reply>,
    pub took: Duration,
}

impl Hearing {
    /// Puts each prompt to `reviewer`. A session is resumed only for a diff that fits one call.
    pub fn hold(
        reviewer: &Reviewer,
        prompts: &[String],
        call: Call,
        is_answer: fn(&Reply) -> bool,
    ) -> Result<Self, Failure> {
        let start = Instant::now();
        let resume = call.resume.filter(|_| prompts.len() == 1);
        let (mut answers, mut replies) = (Vec::new(), Vec::new());
        for prompt in prompts {
            let answer = reviewer.ask(Call { prompt, resume, ..call })?;
            replies.push(Reply::checked(&answer.text, is_answer)?);
            answers.push(answer);
        }
        Ok(Self { answers, replies, took: start.elapsed() })
    }

    fn tokens(&self) -> Option<Tokens> {
        self.answers.iter().filter_map(|answer| answer.tokens).reduce(std::ops::Add::add)
    }

    fn duration_ms(&self) -> u64 {
        self.took.as_millis().try_into().unwrap_or(u64::MAX)
    }

    /// Adds its text and its cost to `receipt`.
    pub fn add_to(&self, receipt: &mut Receipt) {
        let sum = |own: Option<u64>, of: fn(&Answer) -> Option<u64>| {
            self.answers.iter().filter_map(of).chain(own).reduce(u64::saturating_add)
        };
        receipt.tool_calls = sum(receipt.tool_calls, |answer| answer.tool_calls);
        receipt.refused_tool_calls =
            sum(receipt.refused_tool_calls, |answer| answer.refused_tool_calls);
        receipt.tokens = receipt.tokens.into_iter().chain(self.tokens()).reduce(std::ops::Add::add);
        receipt.duration_ms += self.duration_ms();
        receipt.calls += self.answers.len();
        for answer in &self.answers {
            let gap = if receipt.review.is_empty() { "" } else { "\n\n---\n\n" };
            receipt.review.extend([gap, &answer.text]);
        }
    }
}

impl<'a> Run<'a> {
    pub fn queue(&self, quorum: &Quorum) -> ReviewerQueue<'a> {
        let is_implementation = self.job.kind.receipt_kind() == ReceiptKind::Implementation;
        let listed = if is_implementation { &self.policy.reviewers[..] } else { &[] };
        let mut queue = ReviewerQueue::new(self.registry, &self.job.choice, listed, quorum);
        queue.author = (quorum.models > 1).then(|| self.author()).flatten();
        queue
    }

    /// Calls reviewers until one blocks, enough have passed, or nobody is left.
    pub fn convene(&mut self, queue: &mut ReviewerQueue, quorum: &Quorum) -> Result<()> {
        if self.job.choice.is_nobody() {
            return Err(Error::needs_person(
                "The reviewer is `none`, so only a person opens the gate.",
            )
            .hint(format!("ask a person to run: {} --reason \"why\"", self.overrule_command())));
        }
        loop {
            let (current, counted) = (&self.history.current, self.counted_models());
            if current.is_blocked() || queue.are_filled(&current.receipts, &counted) {
                return Ok(());
            }
            let wave = queue.next(&current.receipts, &counted)?;
            for error in queue.take_passed_over() {
                (self.progress)(&format!("Passing over a listed reviewer. {error}"));
            }
            if wave.is_empty() {
                return self.fall_short(counted.len(), quorum.models);
            }
            self.call(&wave, queue)?;
        }
    }

    fn fall_short(&mut self, passed: usize, needed: usize) -> Result<()> {
        let receipts = &self.history.current.receipts;
        self.report.receipts.clone_from(receipts);
        let lack = format!(
            "The gate needs {needed} distinct models to pass this change, and has {passed}."
        );
        match (self.report.failures.is_empty(), needed > 1) {
            (true, false) if !receipts.is_empty() => Ok(()),
            (true, _) => Err(Error::needs_person(format!("{lack} No other is available here."))
                .hint("ask a person to install another reviewer, or to change `reviewers` or [tiers] in .mergeseal.toml")),
            (false, true) if passed > 0 => Err(Error { message: lack, ..self.outage() }),
            (false, _) => Err(self.outage()),
        }
    }

    fn call(&mut self, wave: &[Reviewer], queue: &mut ReviewerQueue) -> Result<()> {
        let prompt = self.review_prompt()?;
        let mut asks = Vec::new();
        for reviewer in wave {
            if let Err(failure) = self.is_worth_asking(reviewer) {
                queue.failed(reviewer, &failure);
                self.did_not_run(reviewer, failure);
                continue;
            }
            let prompts = match self.job.kind {
                Kind::Plan => vec![prompt.text()],
                _ => prompt.with_diff(&self.shown_files(), reviewer.diff_bytes_per_call())?,
            };
            let mut earlier = self.history.previous.iter().flat_map(|round| &round.receipts);
            let session = earlier.find_map(|receipt| session_of(receipt, reviewer));
            self.say_asking(reviewer, prompts.len());
            asks.push((reviewer, prompts, session.map(str::to_owned)));
        }
        if asks.is_empty() {
            return Ok(());
        }
        let room = self.room()?;
        let call = Call::new("", room.dir(), self.job.timeout);
        std::thread::scope(|scope| {
            let threads = asks.iter().map(|(reviewer, prompts, session)| {
                let call = Call { resume: session.as_deref(), ..call };
                let has_tag = |reply: &Reply| reply.verdict.is_some();
                (reviewer, scope.spawn(move || Hearing::hold(reviewer, prompts, call, has_tag)))
            });
            // The gate wants every pass of a wave, so filing one early cannot outrun a slower block.
            for (reviewer, thread) in threads.collect::<Vec<_>>() {
                let hearing =
                    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                match hearing.and_then(|hearing| room.verify().map(|()| hearing)) {
                    Ok(hearing) => self.seal(reviewer, &hearing, room.dir())?,
                    Err(failure) => {
                        queue.failed(reviewer, &failure);
                        self.did_not_run(reviewer, failure);
                    }
                }
            }
            Ok(())
        })
    }

    fn seal(&mut self, reviewer: &Reviewer, hearing: &Hearing, dir: &Path) -> Result<()> {
        let (spec, last) = (&reviewer.spec, hearing.answers.last());
        let mut receipt = Receipt {
            session_id: last.and_then(|answer| answer.session_id.clone()),
            transport: reviewer.transport().map(Into::into),
            model: last.and_then(|answer| answer.model.clone()),
            effort: last.and_then(|answer| answer.effort.clone()),
            spec: spec.to_string(),
            omitted_files: self.omitted_files(),
            ..self.blank_receipt(&spec.backend)
        };
        hearing.add_to(&mut receipt);
        Rigor::new(&self.project.repo, self.policy, &self.history, dir)
            .judge(&hearing.replies, &mut receipt);
        self.finished(reviewer, hearing, &receipt);
        // Two names may turn out to be one model. Its pass must not then replace its block.
        let is_blocked =
            self.history.current.receipts.iter().any(|it| receipt.replaces(it) && !it.passed());
        if is_blocked { Ok(()) } else { self.file(receipt) }
    }

    pub fn room(&self) -> Result<Room> {
        let (repo, change) = (&self.project.repo, &self.job.change);
        match self.job.kind {
            Kind::Plan => {
                Room::enter(repo, &change.commit, &repo.diff(&change.base, &change.commit)?)
            }
            _ => Room::enter(repo, &change.commit, &self.diff),
        }
    }

    pub fn say_asking(&self, reviewer: &Reviewer, calls: usize) {
        let split = if calls > 1 {
            format!(", in {calls} calls as the diff is large")
        } else {
            String::new()
        };
        (self.progress)(&format!("Asking {}{split}", reviewer.spec));
    }

    pub fn finished(&self, reviewer: &Reviewer, hearing: &Hearing, receipt: &Receipt) {
        let tokens = hearing.tokens().map(|it| match it.input.saturating_add(it.output) {
            few @ ..1000 => format!(", {few} tokens"),
            many => format!(", {}k tokens", many / 1000),
        });
        let refused = receipt
            .refused_tool_calls
            .filter(|calls| *calls > 0)
            .map(|calls| format!(", tool calls refused: {calls}"));
        let (took, more) =
            (text::duration(hearing.took), tokens.into_iter().chain(refused).collect::<String>());
        (self.progress)(&format!("{} finished in {took}{more}", reviewer.spec));
        self.project.store.log(Logged::Review {
            commit: receipt.commit.clone(),
            reviewer: reviewer.spec.to_string(),
            verdict: receipt.verdict,
            round: receipt.round,
            duration_ms: hearing.duration_ms(),
            tokens: hearing.tokens(),
        });
    }

    pub fn did_not_run(&mut self, reviewer: &Reviewer, failure: Failure) {
        let (name, Failure { cause, message }) = (reviewer.spec.to_string(), failure);
        (self.progress)(&format!("{name} did not run ({cause}): {message}"));
        let commit = self.job.change.commit.clone();
        let logged = format!("{cause}: {message}");
        self.project.store.log(Logged::DidNotRun { commit, reviewer: name.clone(), cause: logged });
        self.report.failures.push(Outage {
            reviewer: name,
            cause,
            message,
            cure: reviewer.cure(cause),
        });
    }

    fn is_worth_asking(&self, reviewer: &Reviewer) -> Result<(), Failure> {
        reviewer.find_program()?;
        let name = reviewer.spec.to_string();
        let was_paid =
            |cause: &str| VERDICTLESS.iter().any(|it| cause.starts_with(&it.to_string()));
        let log = self.project.store.logged().unwrap_or_default();
        let verdictless = log.iter().filter(|entry| {
            matches!(&entry.event, Logged::DidNotRun { commit, reviewer, cause }
                if *commit == self.job.change.commit && *reviewer == name && was_paid(cause))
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
    fn author(&self) -> Option<String> {
        let coauthors =
            self.project.repo.coauthors(&self.job.change).unwrap_or_default().to_lowercase();
        let marks = [("claude", "anthropic", "CLAUDECODE"), ("gpt", "openai", "CODEX_THREAD_ID")];
        let credited = marks.iter().find(|(_, vendor, _)| coauthors.contains(vendor));
        let running = || marks.iter().find(|(_, _, variable)| env::var(variable).is_some());
        credited.or_else(running).map(|(family, ..)| (*family).into())
    }
}

/// Returns the session of `receipt`, if this same reviewer opened it in the same way.
pub fn session_of<'a>(receipt: &'a Receipt, reviewer: &Reviewer) -> Option<&'a str> {
    let is_own =
        reviewer.spec.admits(receipt) && receipt.transport.as_deref() == reviewer.transport();
    receipt.session_id.as_deref().filter(|_| is_own)
}
