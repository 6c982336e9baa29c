//! `mergeseal overrule`

use crate::cli::ui::{self, Format};
use crate::git::Change;
use crate::model::{Error, Exit, Overrule, Result, SCHEMA_VERSION, Time};
use crate::project::Project;
use crate::store::Key;
use crate::store::log::Logged;
use crate::{review, workflow};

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
    let commit = match (args.delete, args.commit.as_deref().unwrap_or("HEAD")) {
        (true, _) => target
            .tip
            .clone()
            .ok_or_else(|| Error::usage(format!("There is no {target} to delete")))?,
        (false, revision) => project.repo.commit_or_full_id(revision)?,
    };
    if let Some(id) = &args.finding {
        return set_aside(&project, &project.repo.change(&commit, &target)?, id, args);
    }
    let subject = if args.delete {
        format!("the deletion of {target}")
    } else {
        format!("{} onto {target}", commit.short())
    };
    let overrule = Overrule {
        schema_version: SCHEMA_VERSION,
        commit,
        target: target.branch,
        delete: args.delete,
        reason: args.reason.trim().into(),
        by: project.repo.user(),
        timestamp: Time::now(),
    };
    project.store.save_overrule(&Key::load_or_create()?, &overrule)?;
    project.store.log(Logged::Overrule {
        subject: subject.clone(),
        by: overrule.by.clone(),
        reason: overrule.reason.clone(),
    });
    if !args.delete {
        review::overruled(&project, &overrule.commit)?;
        move_workflow_on(&project);
    }
    if args.format.json {
        ui::json(&overrule);
    } else {
        ui::say(format_args!("Overruled: the gate is open for {subject}, and for nothing else."));
    }
    Ok(Exit::Done)
}

fn set_aside(project: &Project, change: &Change, id: &str, args: &Args) -> Result<Exit> {
    let standing =
        review::overrule_finding(project, change, id, &project.repo.user(), args.reason.trim())?;
    move_workflow_on(project);
    let open: Vec<_> = standing.open.iter().map(|finding| finding.id.as_str()).collect();
    if args.format.json {
        ui::json(&serde_json::json!({"finding": id, "open": open}));
    } else if open.is_empty() {
        ui::say(format_args!("Overruled {id}. No finding blocks any more."));
    } else {
        ui::say(format_args!("Overruled {id}. Still blocking: {}", open.join(", ")));
    }
    Ok(Exit::Done)
}

/// The overrule is sealed already, and holds even if the workflow's files are broken.
fn move_workflow_on(project: &Project) {
    let _ = workflow::review_ended(project);
}
