//! `mergeseal flow finish`

use serde_json::json;

use crate::cli::gate::require_person;
use crate::cli::ui::{self, Format};
use crate::model::{Exit, Result, text};
use crate::project::Project;
use crate::workflow;

#[derive(clap::Args)]
pub struct Args {
    /// Also drop what this worktree's workflows demand of their commits; only a person may
    #[arg(long)]
    drop_demands: bool,
    /// Why the demands are dropped, for the log
    #[arg(long, value_name = "TEXT", requires = "drop_demands")]
    reason: Option<String>,
    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &Args) -> Result<Exit> {
    let project = Project::here()?;
    let (answer, message) = if args.drop_demands {
        require_person("drop a workflow's demands")?;
        let dropped = workflow::drop_demands(&project, args.reason.as_deref().unwrap_or_default())?;
        let message = format!(
            "Dropped the demands of {}. The policy's own still apply.",
            text::count(dropped, "workflow")
        );
        (json!({"ok": true, "dropped": dropped}), message)
    } else {
        let finished = workflow::finish(&project)?;
        let message = match &finished {
            Some(run) if run.demands_remain => format!(
                "Finished {}. Its demands stay on its commits until they land.",
                run.workflow
            ),
            Some(run) => format!("Finished {}.", run.workflow),
            None => "No workflow is active in this worktree.".into(),
        };
        (json!({"ok": true, "finished": finished}), message)
    };
    if args.format.json {
        ui::json(&answer);
    } else {
        ui::say(message);
        workflow::hints::about_knowledge(&project).iter().for_each(ui::note);
    }
    Ok(Exit::Done)
}
