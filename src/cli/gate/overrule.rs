//! `mergeseal overrule`

use crate::app::overrule;
use crate::cli::ui::{self, Format};
use crate::git::Change;
use crate::model::{Error, Exit, Result};
use crate::project::Project;

#[derive(clap::Args)]
pub struct Args {
    /// The commit that may land [default: HEAD]
    commit: Option<String>,
    /// The branch that it may land on [default: the remote's default branch]
    #[arg(long, value_name = "BRANCH")]
    target: Option<String>,
    /// Set this finding aside, in this round and in later ones, in place of opening the gate
    #[arg(long, value_name = "ID", conflicts_with = "delete")]
    finding: Option<String>,
    /// Let the target be deleted, as it is now
    #[arg(long, conflicts_with = "commit", requires = "target")]
    delete: bool,
    /// Why; it is sealed and logged with the decision
    #[arg(long, value_name = "TEXT")]
    reason: String,
    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &Args) -> Result<Exit> {
    super::require_person("Overruling")?;
    if args.reason.trim().is_empty() {
        return Err(Error::usage("The reason is empty")
            .hint("Say why: --reason \"the finding is about dead code\""));
    }
    let project = Project::here()?;
    let target = project.target(args.target.as_deref());
    let reason = args.reason.trim();
    let decided = if args.delete {
        overrule::deletion(&project, &target, reason)?
    } else {
        let commit = project.repo.commit_or_full_id(args.commit.as_deref().unwrap_or("HEAD"))?;
        if let Some(id) = &args.finding {
            return set_aside(&project, &project.repo.change(&commit, &target)?, id, args);
        }
        overrule::landing(&project, &commit, &target, reason)?
    };
    if args.format.json {
        ui::json(&decided);
    } else {
        let subject = overrule::subject(&decided, &target);
        ui::say(format_args!("Overruled: the gate is open for {subject}, and for nothing else."));
    }
    Ok(Exit::Done)
}

fn set_aside(project: &Project, change: &Change, id: &str, args: &Args) -> Result<Exit> {
    let open = overrule::finding(project, change, id, args.reason.trim())?;
    let open: Vec<_> = open.iter().map(|finding| finding.id.as_str()).collect();
    if args.format.json {
        ui::json(&serde_json::json!({"finding": id, "open": open}));
    } else if open.is_empty() {
        ui::say(format_args!("Overruled {id}. No finding blocks any more."));
    } else {
        ui::say(format_args!("Overruled {id}. Still blocking: {}", open.join(", ")));
    }
    Ok(Exit::Done)
}
