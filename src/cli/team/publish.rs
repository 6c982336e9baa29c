//! `mergeseal publish`

use super::markdown;
use crate::app;
use crate::cli::ui::{self, Format};
use crate::evidence::Records;
use crate::forge::Site;
use crate::gate::{Facts, Status};
use crate::landing::Update;
use crate::model::{Error, Exit, Oid, Result, text};
use crate::project::Project;

const COMMENT_MARKER: &str = "<!-- mergeseal -->";

#[derive(clap::Args)]
pub struct Args {
    /// The commit whose receipts to publish [default: HEAD]
    commit: Option<String>,
    /// The branch that it is to land on [default: the remote's default branch]
    #[arg(long, value_name = "BRANCH", conflicts_with = "pr")]
    target: Option<String>,
    /// Publish for the head of this pull request
    #[arg(long, value_name = "N", conflicts_with = "commit")]
    pr: Option<u64>,
    /// Also keep one summary comment on the pull request up to date
    #[arg(long)]
    comment: bool,
    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &Args) -> Result<Exit> {
    let project = Project::here()?;
    let repo = &project.repo;
    let site = Site::main(repo);
    let named_pull = args.pr.map(|number| site.pull_request(number)).transpose()?;
    let commit = match &named_pull {
        Some(pull) => pull.head.clone(),
        None => repo.commit(args.commit.as_deref().unwrap_or("HEAD"))?,
    };
    let base_branch = named_pull.as_ref().map(|pull| pull.base_branch.as_str());
    let target = project.target(base_branch.or(args.target.as_deref()));
    let published = app::publish::publish(&project, &commit, &target, &|line| ui::note(line))?;
    let Some(published) = published else { return Err(nothing_of_yours(&project, &commit)?) };
    let (done, more) = app::publish::words(&published);
    if !args.format.json {
        ui::say(done);
    }
    if let Some(line) = more {
        ui::note(text::line(&line));
    }
    if args.comment {
        let forge = site.forge()?;
        let pull = named_pull.map_or_else(|| forge.existing(None), Ok)?;
        if pull.head != commit && repo.commit("HEAD")? != commit {
            let why = format!(
                "No comment was written, as pull request {} is not at {}",
                pull.number,
                commit.short()
            );
            return Err(Error::usage(why).hint("Name its own with --pr N"));
        }
        let target = project.target(Some(&pull.base_branch));
        app::fetch_published(&project, &commit, &target, &|line| ui::note(line));
        let update = Update::Merge { commit: commit.clone(), pull_request: Some(pull.number) };
        let facts = Facts::on_file(&project, &target, &update);
        let summary = markdown::summary(&Status::of(&project, &facts, commit));
        forge.keep_comment(&pull, COMMENT_MARKER, &format!("{COMMENT_MARKER}\n{summary}"))?;
        ui::note(format_args!("The summary on {} is up to date", pull.url));
    }
    if args.format.json {
        ui::json(&published);
    }
    Ok(Exit::Done)
}

fn nothing_of_yours(project: &Project, commit: &Oid) -> Result<Error> {
    let short = commit.short();
    if Records::of_commit(project, commit)?.all.iter().any(|record| record.signer.is_some()) {
        let why = format!("{short} has only a teammate's review, which is published already");
        return Ok(Error::usage(why));
    }
    let why = format!("{short} has no receipt of yours to publish");
    Ok(Error::usage(why).hint(format!("mergeseal review {short}")))
}
