//! `mergeseal publish`

use super::markdown;
use crate::cli::ui::{self, Format};
use crate::forge::Site;
use crate::gate::{Facts, Status};
use crate::landing::Update;
use crate::model::{Error, Exit, Result, text};
use crate::policy::POLICY_FILE;
use crate::project::Project;
use crate::{app, team};

const COMMENT_MARKER: &str = "<!-- mergeseal -->";

#[derive(clap::Args)]
pub struct Args {
    /// The commit whose receipts to publish [default: HEAD]
    commit: Option<String>,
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
    let remote = repo
        .main_remote()
        .ok_or_else(|| Error::usage("This repository has no remote to publish to"))?;
    let site = Site::main(repo);
    let named_pull = args.pr.map(|number| site.forge()?.existing(Some(number))).transpose()?;
    let commit = match &named_pull {
        Some(pull) => pull.head.clone(),
        None => repo.commit(args.commit.as_deref().unwrap_or("HEAD"))?,
    };
    let target = project.target(named_pull.as_ref().map(|pull| pull.base_branch.as_str()));
    let published = team::publish(&project, remote, &commit, &target)?;
    if !args.format.json {
        let records = text::count(published.records, "record");
        ui::say(format_args!(
            "Published {records} for {} to {} on {remote}",
            commit.short(),
            published.reference
        ));
    }
    if !published.trusted {
        ui::note(format_args!(
            "Warning: your key ({}) is not among the signers in {POLICY_FILE} on the default branch, so nobody counts this yet",
            published.fingerprint
        ));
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
