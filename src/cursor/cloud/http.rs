//! Requests to Cursor's API: where they go, what is retried, and how a refusal reads.

use std::thread::sleep;
use std::time::Duration;

use serde_json::Value;
use ureq::http::{Method, Request};

use super::ApiKey;
use crate::env;
use crate::model::{Error, Result, text};
use crate::policy::CursorConfig;
use crate::web::{client, is_loopback};

/// Moves the API for Cursor's own SDK, and so for us too.
pub const BACKEND_VARIABLE: &str = "CURSOR_BACKEND_URL";

const MOST_ATTEMPTS: u32 = 5;
/// A longer `Retry-After` is reported rather than sat out.
const LONGEST_WAIT: Duration = Duration::from_secs(90);

/// Returns the address that replaces Cursor's own, if the user has set one.
pub fn moved_api(config: &CursorConfig) -> Result<Option<String>> {
    let Some(url) = config.api_url.clone().or_else(|| env::var(BACKEND_VARIABLE)) else {
        return Ok(None);
    };
    if !url.starts_with("https://") && !is_loopback(&url) {
        return Err(Error::usage(format!("The key is not sent to {url}, which is not encrypted"))
            .hint("Use an https:// address"));
    }
    Ok(Some(url.trim_end_matches('/').to_owned()))
}

/// Whether a request may be sent again when it is not known to have been turned away.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Repeat {
    Safe,
    Never,
}

/// Why a request came to nothing.
#[derive(Debug)]
pub struct Refusal {
    /// `None` if no answer came.
    status: Option<u16>,
    pub code: String,
    message: String,
    request_id: Option<String>,
    retry_after: Option<Duration>,
}

impl Refusal {
    fn unanswered(error: impl std::fmt::Display) -> Self {
        let message = error.to_string();
        Self { status: None, code: String::new(), message, request_id: None, retry_after: None }
    }

    /// Returns whether the server may have acted on the request all the same.
    pub fn is_uncertain(&self) -> bool {
        self.status.is_none_or(|status| status >= 500)
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        let Refusal { status, code, message, request_id, retry_after } = refusal;
        let message = text::line(&text::clip(&ApiKey::hide(&message), 500));
        let Some(status) = status else {
            let error = Self::failed(format!("Cursor's API could not be reached: {message}"));
            if message.contains("UnknownIssuer") {
                return error.hint("If a proxy inspects TLS here, name its CA in SSL_CERT_FILE");
            }
            return error;
        };
        let what = format!("{status} {}", text::line(&code));
        let request = request_id.map(|id| format!(" (request {id})")).unwrap_or_default();
        let error =
            Self::failed(format!("Cursor's API answered {}: {message}{request}", what.trim_end()));
        match (status, code.as_str(), retry_after) {
            (401, ..) => {
                error.hint("Put a valid key in CURSOR_API_KEY, or run `mergeseal cursor key set`")
            }
            (_, "agent_busy", _) => error.hint("Wait for the agent's current run, or cancel it"),
            (.., Some(wait)) => error.hint(format!("Try again in {}", text::duration(wait))),
            _ => error,
        }
    }
}

pub struct Http {
    client: ureq::Agent,
    base: String,
    key: ApiKey,
}

impl Http {
    pub fn new(config: &CursorConfig, key: fn() -> Result<ApiKey>) -> Result<Self> {
        let base = moved_api(config)?.unwrap_or_else(|| "https://api.cursor.com".into());
        Ok(Self { client: client(&base, Some(Duration::from_mins(2))), base, key: key()? })
    }

    pub fn get(&self, path: &str) -> Result<Value, Refusal> {
        self.send(&Method::GET, path, None, Repeat::Safe)
    }

    pub fn send(
        &self,
        method: &Method,
        path: &str,
        body: Option<&Value>,
        repeat: Repeat,
    ) -> Result<Value, Refusal> {
        let mut attempt = 1;
        loop {
            let refusal = match self.send_once(method, path, body) {
                Ok(answer) => return Ok(answer),
                Err(refusal) => refusal,
            };
            let may_pass =
                refusal.status == Some(429) || (refusal.is_uncertain() && repeat == Repeat::Safe);
            let wait = refusal.retry_after.unwrap_or(Duration::from_millis(125 << attempt));
            if !may_pass || attempt == MOST_ATTEMPTS || wait > LONGEST_WAIT {
                return Err(refusal);
            }
            sleep(wait);
            attempt += 1;
        }
    }

    fn send_once(
        &self,
        method: &Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Value, Refusal> {
        let request = Request::builder()
            .method(method)
            .uri(format!("{}/v1/{path}", self.base))
            .header("Authorization", format!("Bearer {}", self.key.reveal()));
        let sent = match body {
            Some(body) => request
                .header("Content-Type", "application/json")
                .body(body.to_string())
                .map(|request| self.client.run(request)),
            None => request.body(()).map(|request| self.client.run(request)),
        };
        let mut response = sent.map_err(Refusal::unanswered)?.map_err(Refusal::unanswered)?;
        let bytes = response.body_mut().read_to_vec().map_err(Refusal::unanswered)?;
        let answer = text::json(if bytes.is_empty() { b"null" } else { &bytes });
        if response.status().is_success() {
            return answer.map_err(|_| Refusal::unanswered("the answer was not JSON"));
        }
        // The shapes are {error: {code, message}}, {code, message} and {error: CODE, message}.
        let answer: Value = answer.unwrap_or_default();
        let first = |places: &[&str]| places.iter().find_map(|at| answer.pointer(at)?.as_str());
        let header = |name| response.headers().get(name)?.to_str().ok();
        let message =
            first(&["/error/message", "/message"]).or(response.status().canonical_reason());
        Err(Refusal {
            status: Some(response.status().as_u16()),
            code: first(&["/error/code", "/code", "/error"]).unwrap_or_default().into(),
            message: message.unwrap_or_default().into(),
            request_id: header("x-request-id").map(Into::into),
            retry_after: header("retry-after").and_then(wait_asked_by),
        })
    }
}

/// `Retry-After` is a number of seconds, or a date.
fn wait_asked_by(header: &str) -> Option<Duration> {
    let until_date = || {
        let date = jiff::fmt::rfc2822::parse(header).ok()?.timestamp();
        Some(date.duration_since(jiff::Timestamp::now()).as_secs_f64())
    };
    Duration::try_from_secs_f64(header.parse().ok().or_else(until_date)?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_may_be_seconds_or_a_date() {
        assert_eq!(wait_asked_by("2"), Some(Duration::from_secs(2)));
        assert!(wait_asked_by("Fri, 01 Jan 2100 00:00:00 GMT").unwrap() > LONGEST_WAIT);
        assert_eq!(wait_asked_by("Thu, 01 Jan 2015 00:00:00 GMT"), None);
    }

    #[test]
    fn plain_http_is_for_this_machine_only() {
        let moved = |url: &str| {
            moved_api(&CursorConfig { api_url: Some(url.into()), ..CursorConfig::default() })
        };
        for url in
            ["https://api.example", "http://127.0.0.1:1", "http://[::1]:1", "http://localhost"]
        {
            assert_eq!(moved(&format!("{url}/")).unwrap().unwrap(), url);
        }
        for url in
            ["http://api.example", "http://127.0.0.1.example", "http://localhost@api.example"]
        {
            assert!(moved(url).is_err(), "{url}");
        }
    }
}
