//! `mergeseal overrule`

use crate::app::{self, overrule};
use crate::briefing::Work;
use crate::cli::ui::{self, Format};
use crate::model::{Error, Exit, Finding, Result, text};
use crate::project::Project;

#[derive(clap::Args)]
pub struct Args {
    /// The commit or the branch, checked out or not [default: HEAD]
    #[arg(value_name = "COMMIT|BRANCH")]
    name: Option<String>,
    /// Decide on this pull request, as the forge has it now
    #[arg(long, value_name = "N", conflicts_with_all = ["name", "target", "delete"])]
    pr: Option<u64>,
    /// The branch that it may land on, which must be named if the work was reviewed for another remote [default: the protected one that the named work was reviewed against, or else the remote's default branch]
    #[arg(long, value_name = "BRANCH")]
    target: Option<String>,
    /// Set these findings aside, in this round and in later ones, in place of opening the gate
    #[arg(long, value_name = "ID[,ID]", value_delimiter = ',', conflicts_with = "delete")]
    finding: Vec<String>,
    /// Let the target be deleted, as it is now
    #[arg(long, conflicts_with = "name", requires = "target")]
    delete: bool,
    /// Why; it is sealed and logged with the decision
    #[arg(long, value_name = "TEXT")]
    reason: String,
    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &Args) -> Result<Exit> {
    super::require_person("Overruling")?;
    let reason = super::checked_reason(&args.reason)?;
    let project = &Project::here()?;
    let (decided, target, work) = if args.delete {
        let target = project.target(args.target.as_deref());
        (overrule::deletion(project, &target, reason)?, target, None)
    } else {
        let work = work(project, args)?;
        if !args.finding.is_empty() {
            // The finding may be one that a teammate has published.
            app::fetch_published(project, &work.commit, &work.target, &|_| {});
            let open = overrule::findings(project, &work, &args.finding, reason)?;
            print_set_aside(project, &work, &args.finding, &open, args.format);
            share(project, &work);
            return Ok(Exit::Done);
        }
        (overrule::landing(project, &work, reason)?, work.target.clone(), Some(work))
    };
    if args.format.json {
        ui::json(&decided);
    } else {
        let subject = overrule::subject(&decided, &target);
        ui::say(format_args!("Overruled: the gate is open for {subject}, and for nothing else."));
    }
    if let Some(work) = work {
        share(project, &work);
    }
    Ok(Exit::Done)
}

/// Publishes a person's decision about `work` if the policy says so, or else tells them to.
pub fn share(project: &Project, work: &Work) {
    for line in app::publish::after_decision(project, work, &|line| ui::note(line)) {
        ui::note(text::line(&line));
    }
}

fn work(project: &Project, args: &Args) -> Result<Work> {
    if let Some(number) = args.pr {
        return Work::of_pull_request(project, number);
    }
    let mut work = Work::named(project, args.name.as_deref(), args.target.as_deref())?;
    if args.target.is_none() {
        check_remote_is_clear(project, &work)?;
    }
    let uncommitted = if args.name.is_none() { work.uncommitted(project) } else { None };
    if !args.finding.is_empty() {
        if let Some(uncommitted) = uncommitted {
            let target =
                if args.target.is_some() { work.target } else { uncommitted.target.clone() };
            work = Work { target, ..uncommitted };
        }
        return Ok(work);
    }
    if uncommitted.is_some() {
        return Err(Error::usage("The work that was reviewed here is not committed, and only a commit can land")
            .hint("Commit it first, or set its findings aside with --finding. For the last commit, name HEAD"));
    }
    // A review against a branch below it in a stack says nothing of where it is to land.
    let is_reviewed_for_it =
        args.name.is_some() && project.protected().contains(&work.target.branch);
    if args.target.is_none() && !is_reviewed_for_it {
        work.target = match &work.branch {
            Some(branch) => project.target_of(branch),
            None => project.target(None),
        };
    }
    Ok(work)
}

/// An overrule is for one remote, so where two could be meant, the person has to say which.
fn check_remote_is_clear(project: &Project, work: &Work) -> Result<()> {
    let Some(targets) = work.two_remotes(project) else { return Ok(()) };
    let [reviewed, usual] = targets.map(|target| text::shell_word(&target.to_string()));
    Err(Error::usage(format!("This work was last reviewed for {reviewed}, and would usually go to {usual}. An overrule is for one remote"))
        .hint(format!("Add --target {reviewed}, or --target {usual}")))
}

pub fn print_set_aside(
    project: &Project,
    work: &Work,
    ids: &[String],
    open: &[Finding],
    format: Format,
) {
    let open: Vec<_> = open.iter().map(|finding| finding.id.as_str()).collect();
    let mut named = ids.join(", ");
    if let (Some(remote), 2..) = (&work.target.remote, project.repo.remotes().len()) {
        named = format!("{named} for {}", text::line(remote));
    }
    if format.json {
        ui::json(&serde_json::json!({"finding": ids.first(), "findings": ids, "open": open}));
    } else if open.is_empty() {
        ui::say(format_args!("Overruled {named}. No finding blocks any more."));
    } else {
        ui::say(format_args!("Overruled {named}. Still blocking: {}", open.join(", ")));
    }
}
