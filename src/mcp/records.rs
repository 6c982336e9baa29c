//! The tools of `--outer` that list, label, export and remove the records of runs.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Server;
use super::own_command::OwnCommand;
use super::tool::Tool;
use crate::cursor::runtime::{RunRecord, project_dir, sessions};
use crate::model::Result;

#[derive(Deserialize, JsonSchema)]
struct ListArgs {
    /// A directory or an alias; by default all projects.
    project: Option<String>,
    /// List only the runs with this tag.
    tag: Option<String>,
    /// The most to return; 20 by default.
    limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct NameArgs {
    /// The id or the name of a run.
    run: String,
    name: String,
}

#[derive(Deserialize, JsonSchema)]
struct TagArgs {
    /// The id or the name of a run.
    run: String,
    tags: Vec<String>,
    /// Remove the tags instead.
    #[serde(default)]
    remove: bool,
}

#[derive(Deserialize, JsonSchema)]
struct ExportArgs {
    /// The id or the name of a run.
    run: String,
}

// A misspelt `dry_run` must not delete.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PruneArgs {
    /// A directory or an alias; by default the server's project.
    project: Option<String>,
    /// Prune the runs of every project.
    #[serde(default)]
    all: bool,
    /// Keep this many of the newest.
    keep_last: Option<usize>,
    /// Remove only runs older than this many days: 30 by default, or 0 with `keep_last`.
    older_than: Option<u32>,
    /// Say what would be removed, and remove nothing.
    #[serde(default)]
    dry_run: bool,
}

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new("sessions", "List runs, newest first.", list).read_only(),
        Tool::new("session_name", "Give a run a name, which then serves as its id.", name),
        Tool::new("session_tag", "Add tags to a run, or remove them.", tag),
        Tool::new("session_export", "A run's record, events and inbox items, together.", export)
            .read_only()
            .slow(),
        Tool::new(
            "sessions_prune",
            "Remove the records of old runs, except those that are running or await a decision.",
            prune,
        )
        .slow(),
    ]
}

fn list(_: &Server, args: &ListArgs) -> Result<Value> {
    let project = args.project.as_deref().map(project_dir).transpose()?;
    let mut runs = sessions::list(project.as_deref())?;
    runs.retain(|run| args.tag.as_ref().is_none_or(|tag| run.tags.contains(tag)));
    runs.truncate(args.limit.unwrap_or(20));
    Ok(json!({"sessions": runs.into_iter().map(RunRecord::brief).collect::<Vec<_>>()}))
}

fn name(server: &Server, args: &NameArgs) -> Result<Value> {
    let run = sessions::find(&args.run, &server.project)?;
    Ok(json!(sessions::name(&run.id, &args.name)?.brief()))
}

fn tag(server: &Server, args: &TagArgs) -> Result<Value> {
    let run = sessions::find(&args.run, &server.project)?;
    Ok(json!(sessions::tag(&run.id, &args.tags, args.remove)?.brief()))
}

fn export(server: &Server, args: &ExportArgs) -> Result<Value> {
    Ok(OwnCommand::new("cursor sessions export").operands([&args.run]).run(&server.project)?.json)
}

fn prune(server: &Server, args: &PruneArgs) -> Result<Value> {
    let command = OwnCommand::new("cursor sessions prune")
        .option("project", Some(server.project_or(args.project.as_deref())?.display()))
        .option("keep-last", args.keep_last)
        .option("older-than", args.older_than)
        .flag("all", args.all)
        .flag("dry-run", args.dry_run);
    Ok(command.run(&server.project)?.json)
}
