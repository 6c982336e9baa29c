//! The tools of `--outer` for Cursor's cloud agents.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Server;
use super::own_command::OwnCommand;
use super::tool::Tool;
use crate::model::Result;

/// A longer wait would outlast any client's call.
const LONGEST_WAIT: u32 = 300;

#[derive(Deserialize, JsonSchema)]
struct LaunchArgs {
    prompt: String,
    /// A directory or an alias; by default the server's project.
    project: Option<String>,
    /// The repository's URL; by default the project's remote.
    repo: Option<String>,
    /// The branch, tag or commit to start from; by default the current branch, as it is pushed.
    r#ref: Option<String>,
    model: Option<String>,
    name: Option<String>,
    /// `agent`, or `plan` for an agent that changes nothing.
    mode: Option<String>,
    /// Open a pull request when the work is done.
    #[serde(default)]
    auto_pr: bool,
    /// Pass on the prompts and answers of the project's latest local run.
    #[serde(default)]
    from_latest: bool,
    /// Set this only once the user has agreed.
    #[serde(default)]
    confirm: bool,
}

#[derive(Deserialize, JsonSchema)]
struct FollowUpArgs {
    /// Cursor's id for the agent, our id for its run, or `latest`.
    id: String,
    prompt: String,
    /// `agent` or `plan`; by default the mode that the agent has.
    mode: Option<String>,
    /// Set this only once the user has agreed.
    #[serde(default)]
    confirm: bool,
}

#[derive(Deserialize, JsonSchema)]
struct ListArgs {
    /// The most to return; 20 by default.
    limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct AgentArgs {
    /// Cursor's id for the agent, or our id for its run; by default the project's latest.
    id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct ResultArgs {
    #[serde(flatten)]
    agent: AgentArgs,
    /// Seconds to wait for the run to end, at most 300. The agent goes on regardless.
    wait: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
struct DeleteArgs {
    /// Cursor's id for the agent, or our id for its run.
    id: String,
    /// Set this only once the user has agreed.
    #[serde(default)]
    confirm: bool,
}

pub fn tools() -> Vec<Tool> {
    let tools = [
        Tool::new(
            "cloud_launch",
            "Start an agent in Cursor's cloud, on a pushed branch. It costs money, and needs the \
             user's confirmation.",
            launch,
        ),
        Tool::new(
            "cloud_followup",
            "Give a cloud agent another prompt. It costs money, and needs the user's confirmation.",
            follow_up,
        ),
        Tool::new("cloud_list", "List the user's cloud agents, newest first.", list).read_only(),
        Tool::new("cloud_status", "A cloud agent and its latest run.", status).read_only(),
        Tool::new(
            "cloud_result",
            "The answer, branch and pull request of a cloud agent's run. There is an answer only \
             if its status is FINISHED.",
            result,
        )
        .read_only(),
        Tool::new("cloud_cancel", "Stop a cloud agent's current run.", cancel),
        Tool::new(
            "cloud_delete",
            "Delete a cloud agent for good. It needs the user's confirmation.",
            delete,
        ),
    ];
    tools.map(Tool::slow).into()
}

fn launch(server: &Server, args: &LaunchArgs) -> Result<Value> {
    let mut printed = OwnCommand::new("cursor cloud launch")
        .option("repo", args.repo.as_ref())
        .option("ref", args.r#ref.as_ref())
        .option("model", args.model.as_ref())
        .option("name", args.name.as_ref())
        .option("mode", args.mode.as_ref())
        .flag("auto-pr", args.auto_pr)
        .flag("from-latest", args.from_latest)
        .flag("yes", args.confirm)
        .prompt(&args.prompt)
        .run(&server.project_or(args.project.as_deref())?)?;
    printed.json["warnings"] = printed.notes.lines().collect();
    Ok(printed.json)
}

fn follow_up(server: &Server, args: &FollowUpArgs) -> Result<Value> {
    let command = OwnCommand::new("cursor cloud followup")
        .option("mode", args.mode.as_ref())
        .flag("yes", args.confirm);
    Ok(command.operands([&args.id]).prompt(&args.prompt).run(&server.project)?.json)
}

fn list(server: &Server, args: &ListArgs) -> Result<Value> {
    let command = OwnCommand::new("cursor cloud list").option("limit", args.limit.or(Some(20)));
    Ok(json!({"agents": command.run(&server.project)?.json}))
}

fn status(server: &Server, args: &AgentArgs) -> Result<Value> {
    Ok(OwnCommand::new("cursor cloud status").operands(&args.id).run(&server.project)?.json)
}

fn result(server: &Server, args: &ResultArgs) -> Result<Value> {
    let wait = args.wait.map(|seconds| seconds.min(LONGEST_WAIT));
    let command =
        OwnCommand::new("cursor cloud result").flag("wait", wait.is_some()).option("timeout", wait);
    Ok(command.operands(&args.agent.id).run(&server.project)?.json)
}

fn cancel(server: &Server, args: &AgentArgs) -> Result<Value> {
    Ok(OwnCommand::new("cursor cloud cancel").operands(&args.id).run(&server.project)?.json)
}

fn delete(server: &Server, args: &DeleteArgs) -> Result<Value> {
    let command = OwnCommand::new("cursor cloud delete").flag("yes", args.confirm);
    Ok(command.operands([&args.id]).run(&server.project)?.json)
}
