//! `mergeseal verify`: the gate in CI, where the evidence is what trusted people have published.

use std::path::PathBuf;

use super::{audit, ci, sarif};
use crate::app::verify::{Request, verify};
use crate::cli::gate::status;
use crate::cli::ui::{self, Format};
use crate::model::{Exit, Result, text};
use crate::policy::Mode;
use crate::{app, file};

#[derive(clap::Args)]
pub struct Args {
    /// The commit that would land [default: HEAD]
    commit: Option<String>,
    /// The branch to land on [default: the remote's default branch]
    #[arg(long, value_name = "BRANCH")]
    target: Option<String>,
    /// Judge the head of this pull request against its own base
    #[arg(long, value_name = "N")]
    pr: Option<u64>,
    /// Run the review here if nothing that is published decides
    #[arg(long)]
    review: bool,
    /// List each change that has landed on the target since this commit, up to COMMIT if given
    #[arg(long, value_name = "REV", conflicts_with_all = ["pr", "review", "sarif"])]
    since: Option<String>,
    /// Write the findings to this file as SARIF
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &Args) -> Result<Exit> {
    let commands_stopped = if args.format.json { None } else { ci::CommandsStopped::in_actions() };
    let request = Request {
        commit: args.commit.clone(),
        target: args.target.clone(),
        pr: args.pr,
        may_review: args.review,
    };
    if let Some(since) = &args.since {
        return Ok(audit::print(&app::verify::audit(&request, since)?, args.format));
    }
    let (status, review_error) = verify(&request, &|line| ui::note(text::line(line)))?;
    let is_enforced = status.mode != Some(Mode::Warn);
    match review_error {
        Some(error) if is_enforced => return Err(error),
        Some(error) => ui::error(&error),
        None => {}
    }

    if args.format.json {
        ui::json(&status);
    } else {
        status::print(&status);
    }
    if commands_stopped.map(drop).is_some() {
        ci::annotate(&status, is_enforced);
    }
    ci::write_summary(&status)?;
    if let Some(path) = &args.sarif {
        file::write_json(path, &sarif::log(&status))?;
    }
    Ok(if is_enforced { status.exit() } else { Exit::Done })
}
