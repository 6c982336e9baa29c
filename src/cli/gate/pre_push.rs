//! `mergeseal pre-push`: the same gate, asked with the true commits, for pushes that no reader sees.

use std::rc::Rc;

use crate::cli::ui;
use crate::git::Repo;
use crate::hook::{CallAssessment, HookReply};
use crate::model::{Exit, Result};
use crate::project::Project;
use crate::{env, landing};

#[derive(clap::Args)]
pub struct Args {
    /// The remote's name, or its URL if it has none
    remote: String,
    /// The remote's URL
    url: Option<String>,
}

pub fn run(args: &Args) -> Result<Exit> {
    let updates = std::io::read_to_string(std::io::stdin())?;
    let is_agent = env::agent_mark().is_some();
    let project = match Repo::of_hook().map(Project::new) {
        Err(_) if !is_agent => return Ok(Exit::Done),
        project => Rc::new(project?),
    };
    if !is_agent && !project.settings().gates_people {
        return Ok(Exit::Done);
    }
    // Git has left the directory of the agent's shell, which may be another worktree or a superproject.
    let (root, common_dir) = (project.repo.root(), project.repo.common_dir());
    let is_alone = root.join(".git") == common_dir && !common_dir.join("worktrees").exists();
    let reading = landing::read_pre_push(&project, &args.remote, &updates);
    let assessment = CallAssessment::on_reading("git push", reading, is_alone.then_some(root));
    assessment.record("git", None);
    match assessment.reply() {
        HookReply::Deny(denial) => {
            ui::note(denial.without_pushing());
            return Ok(Exit::Blocked);
        }
        HookReply::Warn(denial) => ui::note(denial.as_warning()),
        HookReply::NoOpinion
        | HookReply::FollowUp(_)
        | HookReply::Context(_)
        | HookReply::Notice(_) => {}
    }
    Ok(Exit::Done)
}
