//! `mergeseal review-backend`

use serde_json::json;

use crate::backend::{NO_MODEL, Registry};
use crate::cli::ui::{self, Format};
use crate::model::{Exit, Result, ReviewerSpec};
use crate::policy::{Policy, UserConfig};
use crate::project::Project;
use crate::review::{Choice, Request, Spec};

#[derive(clap::Args)]
pub struct Args {
    /// The id or path of a task or spec, which may name its own reviewer
    task: Option<String>,
    /// Check this backend[:model[:effort]], and fill in its defaults
    #[arg(long, visible_alias = "spec", value_name = "SPEC")]
    reviewer: Option<ReviewerSpec>,
    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &Args) -> Result<Exit> {
    let here = std::env::current_dir()?;
    let (project, user) = (Project::find(&here)?, UserConfig::load()?);
    let policy =
        project.as_ref().map_or_else(|| Ok(Policy::default()), |it| it.policy().cloned())?;
    let root = project.as_ref().map_or(here.as_path(), |project| project.repo.root());
    let spec = args.task.as_deref().map(|task| Spec::open(root, task)).transpose()?;
    let request = Request { reviewer: args.reviewer.clone(), ..Request::default() };
    let choice = Choice::of(&policy, &user, &request, spec.as_ref())?;
    let (asked, fallbacks) = (&choice.reviewers[0], &choice.reviewers[1..]);
    let registry = Registry::new(&user)?;
    let (first, is_here) = if asked.backend == NO_MODEL {
        (asked.clone(), true)
    } else {
        let reviewer = registry.resolve(asked)?;
        (reviewer.spec.clone(), reviewer.find_program().is_ok())
    };
    if args.format.json {
        ui::json(&json!({
            "backend": first.backend, "model": first.model, "effort": first.effort, "spec": first,
            "source": choice.origin, "available": is_here, "fallbacks": fallbacks,
        }));
        return Ok(Exit::Done);
    }
    let missing = if is_here { "" } else { ", but its program is missing" };
    ui::say(format_args!("{first} (from {}{missing})", choice.source()));
    for fallback in fallbacks {
        ui::say(format_args!("then {fallback}"));
    }
    Ok(Exit::Done)
}
