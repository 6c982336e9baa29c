//! Scripts the stand-in for the Cursor CLI, and reads what it was asked.

use std::fs::{self, File};
use std::path::PathBuf;

use serde_json::json;

use super::{World, wait_until};

pub const PASS: &str = "No problems found.\n<verdict>SHIP</verdict>";

/// A reply with one blocking finding.
pub const BLOCK: &str = r#"One problem.
```json
{"findings": [{"severity": "P1", "confidence": 100, "classification": "introduced",
  "file": "src/calc.py", "line": 5, "title": "Divides by zero", "detail": "b may be 0"}]}
```
<verdict>NEEDS_WORK</verdict>"#;

#[derive(Debug)]
pub struct ReviewerCall {
    pub args: Vec<String>,
    pub dir: PathBuf,
    /// `NAME=value` lines.
    pub env: String,
    pub prompt: String,
}

impl ReviewerCall {
    /// Returns the argument that follows `name`.
    pub fn option(&self, name: &str) -> Option<&str> {
        self.args.iter().skip_while(|arg| *arg != name).nth(1).map(String::as_str)
    }
}

impl World {
    /// Makes every model give `reply`.
    pub fn reviewer_replies(&self, reply: &str) {
        self.reviewer_runs(&Self::printing(reply));
    }

    /// Makes one model give `reply`, whatever the others do.
    pub fn model_replies(&self, model: &str, reply: &str) {
        self.write(self.home.join(format!("cursor/script.{model}")), Self::printing(reply));
    }

    /// Makes the stand-in run a `sh` script in place of answering.
    pub fn reviewer_runs(&self, script: &str) {
        self.write(self.home.join("cursor/script"), script);
    }

    /// Returns the `sh` that prints `reply` as the Cursor CLI's `result` event.
    pub fn printing(reply: &str) -> String {
        let result = json!({
            "type": "result", "subtype": "success", "is_error": false, "result": reply,
            "session_id": "chat-1", "usage": {"inputTokens": 900, "outputTokens": 100},
        });
        format!("printf '%s\\n' '{}'\n", result.to_string().replace('\'', r"'\''"))
    }

    /// Waits until no worker is left, which is a little later than its report or its last phase.
    pub fn await_workers(&self) {
        let jobs = fs::read_dir(self.repo.join(".git/mergeseal/jobs")).into_iter().flatten();
        for job in jobs.map(|entry| entry.unwrap().path()) {
            let open = |name| File::open(job.join(name)).unwrap();
            wait_until("the worker has ended", || {
                // Whoever looks takes the turn first, so that nobody takes them for the worker.
                let turn = open("turn");
                turn.lock().unwrap();
                let is_over = open("running").try_lock().is_ok();
                drop(turn);
                is_over
            });
        }
    }

    pub fn reviewer_calls(&self) -> Vec<ReviewerCall> {
        self.reviewer_calls_after(0)
    }

    pub fn reviewer_calls_after(&self, seen: usize) -> Vec<ReviewerCall> {
        let calls = (100 + seen..).map(|number| self.home.join(format!("cursor/calls/{number}")));
        let read = |call: PathBuf| {
            let part = |name| fs::read_to_string(call.with_extension(name)).unwrap_or_default();
            ReviewerCall {
                args: part("args").lines().map(Into::into).collect(),
                dir: part("dir").trim().into(),
                env: settings(&part("env")),
                prompt: part("prompt"),
            }
        };
        calls.take_while(|call| call.exists()).map(read).collect()
    }
}

/// Turns what `export -p` printed into `NAME=value` lines.
fn settings(exported: &str) -> String {
    // The stand-in may still be writing it. An empty text would pass every check for a leak.
    let Some(words) = shlex::split(exported) else { return exported.into() };
    words.into_iter().filter(|word| word.contains('=')).map(|setting| setting + "\n").collect()
}
