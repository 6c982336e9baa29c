//! Answers Copilot CLI's `permissionRequest` hook, which is its permission entry.
//!
//! Copilot's saved approvals know a program only by its name, so one for `mergeseal` would also
//! cover `mergeseal run-checks` and `mergeseal adapt -- ANYTHING`.

use regex_lite::Regex;
use serde_json::{Value, json};

use crate::confinement::ALLOWED_COMMANDS;
use crate::env;

/// A word in which neither bash nor PowerShell finds anything to run. PowerShell also takes curly
/// quotes for quotes.
const PLAIN_WORD: &str =
    r#"[\w./:=+-][\w./:=+~^-]*|'[^'\x{2018}-\x{201e}]*'|"[^"$`\\!\x{2018}-\x{201e}]*""#;

/// Approves a request that is one allowed command and nothing else. Of any other it has no opinion.
pub fn answer(request: &Value) -> Value {
    let command = request["toolInput"]["command"].as_str().unwrap_or_default();
    // Our own reviewer is a Copilot too, and may run nothing.
    if is_one_allowed_command(command) && !env::in_review() {
        json!({"behavior": "allow"})
    } else {
        json!({})
    }
}

fn is_one_allowed_command(command: &str) -> bool {
    let pattern = format!("^mergeseal +({})( +({PLAIN_WORD}))*$", ALLOWED_COMMANDS.join("|"));
    Regex::new(&pattern).is_ok_and(|pattern| pattern.is_match(command.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_allowed_command_with_plain_arguments_is_approved() {
        for (command, is_approved) in [
            ("mergeseal review", true),
            ("mergeseal review --pr 7\n", true),
            ("mergeseal review HEAD~1 --base main^", true),
            (r#"mergeseal review --dispute f1 "b can't be 0; see (1)""#, true),
            ("mergeseal explain 'git push && $(x)'", true),
            ("mergeseal review-worker job", false),
            ("mergeseal run-checks", false),
            ("./mergeseal review", false),
            ("PATH=. mergeseal review", false),
            ("mergeseal review; make", false),
            ("mergeseal review\nmake", false),
            ("mergeseal review > out", false),
            ("mergeseal review --focus \"$(make)\"", false),
            ("mergeseal review --focus `make`", false),
            ("mergeseal review --focus 'a\u{2019}; make; \u{2018}'", false),
        ] {
            assert_eq!(is_one_allowed_command(command), is_approved, "{command}");
        }
    }
}
