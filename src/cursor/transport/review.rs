//! A review over one of the transports. It may only read, and every request is rejected.

use super::{Observer, Resume, RunEvent, ToolStatus, TurnRequest, program, sdk};
use crate::cursor::cli;
use crate::cursor::cloud::Cloud;
use crate::launch::{Answer, Call, Failure};
use crate::policy::{CursorConfig, Route};
use crate::process::Command;

/// Returns the name of the transport that the user chose for reviews, if they chose one.
pub fn for_review(config: &CursorConfig) -> Option<&'static str> {
    // A choice that cannot be read is still a choice: [`review`] will say what is wrong with it.
    Some(match config.review_route().unwrap_or(Some(Route::Auto))? {
        Route::Auto => "auto",
        Route::Sdk => "sdk",
        Route::Acp => "acp",
        Route::StreamJson => "stream-json",
    })
}

/// Returns the program that a review would start, which shows that it is installed.
pub fn review_program(config: &CursorConfig) -> Result<Command, Failure> {
    match (config.review_route()?, &config.acp_command) {
        (Some(Route::Sdk), _) => sdk::command(config),
        (Some(Route::Acp), Some(argv)) => program::named(argv),
        (Some(Route::Auto), _) => program::cli(config).or_else(|_| sdk::command(config)),
        _ => program::cli(config),
    }
}

/// Lists the models that a review can have. That is free, and fails without a login.
pub fn review_models(config: &CursorConfig) -> Result<Vec<String>, Failure> {
    match (config.review_route()?, program::cli(config)) {
        (Some(Route::Sdk), _) | (Some(Route::Auto), Err(_)) => Cloud::connect(config)
            .and_then(|cloud| cloud.models())
            .map_err(|error| Failure::classify(&error.message)),
        (_, cli) => cli::models(cli?),
    }
}

pub fn review(config: &CursorConfig, call: &Call) -> Result<Answer, Failure> {
    let job = TurnRequest {
        model: call.model,
        // Every prompt of a review stands on its own.
        resume: call.resume.map(|session_id| Resume { session_id, recap: "" }),
        ..TurnRequest::new(config, call.dir, call.prompt, call.timeout)
    };
    let mut tally = Tally::default();
    let answer = super::run(config.review_route()?.unwrap_or(Route::StreamJson), &job, &mut tally)?;
    Ok(Answer {
        text: answer.text,
        session_id: tally.session_id,
        model: None,
        effort: None,
        tokens: answer.tokens,
        tool_calls: Some(tally.calls),
        refused_tool_calls: Some(tally.refusals),
    })
}

#[derive(Default)]
struct Tally {
    session_id: Option<String>,
    calls: u64,
    refusals: u64,
}

impl Observer for Tally {
    fn event(&mut self, event: RunEvent) {
        match event {
            RunEvent::Session { session_id } => self.session_id = Some(session_id),
            RunEvent::Tool { status: ToolStatus::Started, .. } => self.calls += 1,
            event if event.is_refusal() => self.refusals += 1,
            _ => {}
        }
    }
}
