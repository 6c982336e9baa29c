//! `mergeseal flow start`

use serde_json::json;

use crate::cli::ui::{self, Format, Tone};
use crate::model::{Exit, Result, Tier, Workflow};
use crate::project::Project;
use crate::workflow::{self, Terms};

#[derive(clap::Args)]
pub struct Args {
    /// The workflow to start
    #[arg(ignore_case = true)]
    workflow: Workflow,
    /// Ask for at least this tier [default: the change's own]
    #[arg(long, ignore_case = true)]
    tier: Option<Tier>,
    /// The reviewers to prefer, as specs or Cursor models
    #[arg(long, value_name = "SPEC,...", value_delimiter = ',')]
    models: Vec<String>,
    /// Fix rounds to drive before the user is asked
    #[arg(long, value_name = "N")]
    max_rounds: Option<u32>,
    /// The shell command that runs the tests; map-refactor needs it
    #[arg(long, value_name = "CMD")]
    test_command: Option<String>,
    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &Args) -> Result<Exit> {
    let project = Project::here()?;
    let models = args.models.iter().map(|model| model.trim()).filter(|model| !model.is_empty());
    let terms = Terms {
        workflow: args.workflow,
        tier: args.tier,
        models: models.map(Into::into).collect(),
        max_rounds: args.max_rounds,
        test_command: args.test_command.clone(),
    };
    let summary = workflow::start(&project, &terms)?;
    if args.format.json {
        let mut answer = serde_json::to_value(summary)?;
        answer["ok"] = json!(true);
        ui::json(&answer);
    } else {
        ui::labelled(Tone::Good, "STARTED", summary.workflow);
        ui::say(summary);
    }
    Ok(Exit::Done)
}
