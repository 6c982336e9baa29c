//! `mergeseal flow start`

use serde_json::json;

use crate::cli::ui::{self, Format, Tone};
use crate::model::{Exit, Result, Role, Tier, Workflow};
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
    /// The paths that map-security audits [default: all]. They excuse no review
    #[arg(long, value_name = "PATH,...", value_delimiter = ',')]
    scope: Vec<String>,
    /// The roles whose phases to pass over
    #[arg(long, value_name = "ROLE,...", value_delimiter = ',', ignore_case = true)]
    skip: Vec<Skippable>,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Skippable {
    Architect,
    #[value(alias = "tester-writer")]
    Tester,
}

impl Skippable {
    fn role(self) -> Role {
        match self {
            Self::Architect => Role::Architect,
            Self::Tester => Role::Tester,
        }
    }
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
        scope: args.scope.iter().filter(|path| !path.trim().is_empty()).cloned().collect(),
        skipped: args.skip.iter().map(|skipped| skipped.role()).collect(),
    };
    let summary = workflow::start(&project, &terms)?;
    if args.format.json {
        let mut answer = serde_json::to_value(summary)?;
        answer["ok"] = json!(true);
        ui::json(&answer);
    } else {
        ui::labelled(Tone::Good, "STARTED", summary.workflow);
        ui::say(summary.with_next());
    }
    Ok(Exit::Done)
}
