//! RepoPrompt, a desktop app that is driven through its command line.

use serde_json::{Value, json};

use super::driver::{Backend, Profile};
use super::{Answer, Call, Cause, Failure};
use crate::launch;
use crate::launch::call::string;
use crate::policy::UserConfig;
use crate::process::Command;
use crate::{env, process};

const UNDER_HOME: [&str; 2] =
    ["RepoPrompt/repoprompt_ce_cli", "Library/Application Support/RepoPrompt CE/repoprompt_ce_cli"];

/// Linux's limit on one argument, which is the only way to give RepoPrompt a prompt.
const MOST_ARGUMENT_BYTES: usize = 128 << 10;

pub(super) struct RepoPrompt<'a>(pub &'a UserConfig);

impl Backend for RepoPrompt<'_> {
    fn profile(&self) -> Profile {
        let install = "Install RepoPrompt and its command line, rpce-cli";
        Profile::new("rp", install, "Open RepoPrompt, and sign in there")
    }

    fn command(&self) -> Result<Command, Failure> {
        let in_home =
            || UNDER_HOME.iter().find_map(|path| process::find(env::home().ok()?.join(path)));
        let program = launch::find(&["rpce-cli"])
            .or_else(|missing| in_home().or_else(|| process::find("rp-cli")).ok_or(missing))?;
        Ok(launch::reviewer(program, &[], &self.0.pass_env))
    }

    /// Every call opens a new chat, since the context must be built again for each commit.
    fn ask(&self, call: &Call) -> Result<Answer, Failure> {
        let bind = json!({"op": "bind", "working_dirs": [call.dir.to_string_lossy()]});
        let bound = self.tool(call, &[], "bind_context", &bind)?;
        let window = window_id(&bound)
            .ok_or_else(|| Failure::new(Cause::Other, "It opened no window on the checkout"))?;
        let request = json!({"instructions": call.prompt, "response_type": "review"});
        let built = self.tool(call, &["-w", &window.to_string()], "context_builder", &request)?;
        let review = &built["review"];
        if built["status"] != "completed" || review["mode"] != "review" {
            return Err(Failure::classify(&format!("It did not complete a review: {built}")));
        }
        Ok(Answer {
            text: string(&review["response"]).unwrap_or_default(),
            session_id: string(&review["chat_id"]),
            ..Answer::default()
        })
    }

    fn free_probe(&self) -> Option<Result<(), Failure>> {
        let windows = self.command().map(|rp| rp.args(["--raw-json", "-e", "windows"]));
        Some(windows.and_then(launch::query).map(drop))
    }

    /// Leaves room for the rest of the prompt, and for JSON's escapes.
    fn diff_bytes_per_call(&self) -> usize {
        MOST_ARGUMENT_BYTES / 2
    }
}

impl RepoPrompt<'_> {
    fn tool(
        &self,
        call: &Call,
        window: &[&str],
        name: &str,
        input: &Value,
    ) -> Result<Value, Failure> {
        let expression = format!("call {name} {input}");
        if expression.len() >= MOST_ARGUMENT_BYTES {
            return Err(Failure::new(Cause::PromptTooLarge, "RepoPrompt takes at most 128 KiB"));
        }
        let command = self.command()?.args(window).args(["--raw-json", "-e", &expression]);
        let output = launch::output(command, call)?;
        serde_json::from_str(&output).map_err(|_| Failure::classify(&output))
    }
}

/// Finds the window's number, which releases nest and spell differently.
fn window_id(reply: &Value) -> Option<u64> {
    reply.as_object()?.iter().find_map(|(key, value)| {
        let is_id = key.replace('_', "").eq_ignore_ascii_case("windowid");
        if is_id { value.as_u64() } else { window_id(value) }
    })
}
