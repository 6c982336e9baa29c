//! JSON over HTTP, for a forge that has no program to send it for us.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;
use ureq::http::Request;

use super::Location;
use crate::model::{Error, Result, redact, text};
use crate::{git, web};

pub struct Rest {
    /// The start of every address.
    pub base: String,
    /// The repository's own address, for which git may have a password.
    pub location: Location,
    pub token: Option<String>,
    pub dir: PathBuf,
    pub timeout: Duration,
}

impl Rest {
    /// Returns `None` if the forge has no such thing, or hides it from us.
    pub fn call(&self, method: &str, path: &str, body: Option<&Value>) -> Result<Option<Value>> {
        let mut answer = self.send(method, path, body, self.token.as_deref())?;
        // Git's helper may open a keychain, so it is only asked once it is needed.
        if matches!(answer.0, 401 | 403 | 404)
            && let Some(token) = self.password_of_git()
        {
            answer = self.send(method, path, body, Some(&token))?;
        }
        match answer {
            (200..300, value) => Ok(Some(value)),
            (404, _) => Ok(None),
            (status, value) => {
                let said = redact(&text::clip(value["message"].as_str().unwrap_or_default(), 200));
                Err(Error::failed(format!("{} answered {status} {said}", self.location.host)))
            }
        }
    }

    fn send(
        &self,
        method: &str,
        path: &str,
        body: Option<&Value>,
        token: Option<&str>,
    ) -> Result<(u16, Value)> {
        let failed = |error: &dyn std::error::Error| {
            Error::failed(format!("{} did not answer: {error}", self.location.host))
        };
        let mut request = Request::builder().method(method).uri(format!("{}{path}", self.base));
        if let Some(token) = token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let request = request.header("Content-Type", "application/json");
        let request = request.body(body.map(Value::to_string).unwrap_or_default());
        let request = request.map_err(|error| failed(&error))?;
        let answer = web::client(&self.base, Some(self.timeout)).run(request);
        let mut answer = answer.map_err(|error| failed(&error))?;
        let bytes = answer.body_mut().read_to_vec().map_err(|error| failed(&error))?;
        Ok((answer.status().as_u16(), serde_json::from_slice(&bytes).unwrap_or_default()))
    }

    /// On these forges the password that git uses is usually a token, which the API takes too.
    fn password_of_git(&self) -> Option<String> {
        let Location { origin, path, login, .. } = &self.location;
        if !self.base.starts_with(&format!("{origin}/")) {
            return None;
        }
        let login = login.as_ref().map(|login| format!("{login}@")).unwrap_or_default();
        let url = origin.replacen("://", &format!("://{login}"), 1);
        let fill = ["-c", "credential.interactive=false", "credential", "fill"];
        let fill = git::command(&self.dir, fill).env("GIT_ASKPASS", "").timeout(self.timeout);
        let answer = fill.input(format!("url={url}/{path}\n\n")).run().ok()?.text();
        answer.lines().find_map(|line| line.strip_prefix("password=")).map(Into::into)
    }
}

/// Returns the items of a list of which `page` gives each part, counting from 1.
pub fn all_pages(page: impl Fn(usize) -> Result<Value>) -> Result<Vec<Value>> {
    const MOST_PAGES: usize = 40;
    let mut items = Vec::new();
    for number in 1..=MOST_PAGES {
        // A server may cap the size of a page, so only an empty one is surely the last.
        match page(number)? {
            Value::Array(more) if !more.is_empty() => items.extend(more),
            _ => return Ok(items),
        }
    }
    Err(Error::failed("the forge's list is too long to read"))
}
