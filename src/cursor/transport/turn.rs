//! What every transport keeps while it works: the clocks, and what Cursor has said.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::{
    Cause, Failure, Observer, PermissionAnswer, PermissionRequest, RunEvent, Transport, TurnAnswer,
    TurnRequest, cancelled, failed,
};
use crate::model::{Tokens, text};
use crate::process::interrupt;

/// How long a transport waits for output before it calls [`Turn::check`] again.
pub const TICK: Duration = Duration::from_millis(100);
/// The most that one step of a handshake may take. A cold `session/new` takes about ten seconds.
const HANDSHAKE: Duration = Duration::from_mins(1);
/// After this much silence, half a line is reported as it stands.
const PAUSE: Duration = Duration::from_secs(1);

pub struct Turn<'a> {
    pub job: &'a TurnRequest<'a>,
    observer: &'a mut dyn Observer,
    started: Instant,
    last_heard: Instant,
    has_prompt: bool,
    has_used_tools: bool,
    /// The latest message. Earlier ones only narrate the work, and may quote anything.
    message: String,
    message_is_over: bool,
    plan: Option<String>,
    /// Deltas are gathered into lines, so that no event holds half a word, or half a key.
    half_line: String,
    voice: Voice,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Voice {
    Speech,
    Thought,
}

impl<'a> Turn<'a> {
    pub fn new(job: &'a TurnRequest<'a>, observer: &'a mut dyn Observer) -> Self {
        Self {
            job,
            observer,
            started: Instant::now(),
            last_heard: Instant::now(),
            has_prompt: false,
            has_used_tools: false,
            message: String::new(),
            message_is_over: false,
            plan: None,
            half_line: String::new(),
            voice: Voice::Speech,
        }
    }

    /// Marks the point after which no other transport may get the job.
    pub fn begin(&mut self, transport: Transport, backchannel: bool) {
        self.has_prompt = true;
        self.heard();
        self.emit(RunEvent::Started { transport, backchannel });
    }

    pub fn may_fall_back(&self) -> bool {
        !self.has_prompt
    }

    pub fn has_used_tools(&self) -> bool {
        self.has_used_tools
    }

    pub fn has_spoken(&self) -> bool {
        !self.message.is_empty()
    }

    /// Restarts the no-output timer.
    pub fn heard(&mut self) {
        self.last_heard = Instant::now();
    }

    /// Fails if the run is cancelled, out of time or has gone silent.
    pub fn check(&mut self) -> Result<(), Failure> {
        let silence = self.last_heard.elapsed();
        if silence > PAUSE {
            self.flush();
        }
        if self.observer.is_cancelled() {
            return Err(cancelled());
        }
        check_clock(self.started, self.job.timeout)?;
        let waited = text::duration(silence);
        if !self.has_prompt && silence > HANDSHAKE.min(self.job.idle_timeout) {
            return Err(failed(format!("Cursor's handshake timed out: no output for {waited}")));
        }
        if silence > self.job.idle_timeout {
            return Err(Failure::new(
                Cause::Timeout,
                format!("The run timed out: no output for {waited}"),
            ));
        }
        Ok(())
    }

    pub fn approve(&mut self, request: &PermissionRequest) -> Result<PermissionAnswer, Failure> {
        self.flush();
        let (started, timeout) = (self.started, self.job.timeout);
        let ruling = self.observer.approve(request, &|| check_clock(started, timeout));
        // It was we who kept Cursor waiting.
        self.heard();
        ruling
    }

    pub fn emit(&mut self, event: RunEvent) {
        self.flush();
        match &event {
            RunEvent::Tool { .. } => (self.has_used_tools, self.message_is_over) = (true, true),
            RunEvent::Plan { text } => self.plan = Some(text.clone()),
            _ => {}
        }
        self.observer.event(event);
    }

    /// Adds to the current message.
    pub fn say(&mut self, delta: &str) {
        if !delta.trim().is_empty() && std::mem::take(&mut self.message_is_over) {
            self.message.clear();
        }
        self.message.push_str(delta);
        self.gather(delta, Voice::Speech);
    }

    pub fn end_message(&mut self) {
        self.flush();
        self.message_is_over = true;
    }

    pub fn think(&mut self, delta: &str) {
        self.gather(delta, Voice::Thought);
    }

    fn gather(&mut self, delta: &str, voice: Voice) {
        if voice != self.voice {
            self.flush();
            self.voice = voice;
        }
        let (lines, rest) = delta.split_at(delta.rfind('\n').map_or(0, |end| end + 1));
        if !lines.is_empty() {
            self.half_line.push_str(lines);
            self.flush();
        }
        self.half_line.push_str(rest);
    }

    pub fn flush(&mut self) {
        match std::mem::take(&mut self.half_line) {
            text if text.is_empty() => {}
            text if self.voice == Voice::Thought => {
                self.observer.event(RunEvent::Thinking { text });
            }
            text => self.observer.event(RunEvent::Text { text }),
        }
    }

    /// Says that the session to resume is gone, and returns the prompt for a new one.
    pub fn start_afresh(&mut self) -> String {
        self.emit(RunEvent::notice(
            "Cursor could not resume the session, so its context was lost. A new session was \
             given the earlier prompts and answers.",
        ));
        format!("{}{}", self.job.resume.map_or("", |resume| resume.recap), self.job.prompt)
    }

    /// Returns the answer. `whole` is the transport's own text, for a run that streamed none.
    pub fn answer(&mut self, whole: &Value, usage: &Value) -> Result<TurnAnswer, Failure> {
        if !self.has_spoken() {
            self.say(whole.as_str().unwrap_or_default());
        }
        let parts = [self.plan.as_deref().unwrap_or_default().trim(), self.message.trim()];
        let text = parts.join("\n\n").trim().to_owned();
        if text.is_empty() && (self.job.mode.is_read_only() || !self.has_used_tools) {
            return Err(Failure::new(Cause::EmptyResult, "Cursor ended with an empty answer"));
        }
        // The SDK writes 64-bit numbers as strings.
        let count = |key: &str| usage[key].as_u64().or_else(|| usage[key].as_str()?.parse().ok());
        let tokens = count("inputTokens").zip(count("outputTokens"));
        Ok(TurnAnswer {
            text,
            tokens: tokens.map(|(input, output)| Tokens::counted(input, output)),
        })
    }
}

fn check_clock(started: Instant, timeout: Duration) -> Result<(), Failure> {
    if interrupt::has_happened() {
        return Err(cancelled());
    }
    if started.elapsed() > timeout {
        let waited = text::duration(timeout);
        return Err(Failure::new(Cause::Timeout, format!("The run timed out after {waited}")));
    }
    Ok(())
}
