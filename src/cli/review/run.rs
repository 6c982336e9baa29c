//! `mergeseal review`

use clap::Subcommand;

use super::args::{Asks, Common, Deep, OfSpec, Plan, Validate};
use super::live::Live;
use super::{check, print};
use crate::app;
use crate::cli::{gate, ui};
use crate::model::{Error, Exit, Result};
use crate::project::Project;
use crate::review::{Kind, Request, ShowLive, Spec};
use crate::store::jobs::Asked;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Args {
    #[command(subcommand)]
    other: Option<Other>,
    /// The commit or the branch to review [default: HEAD]
    #[arg(conflicts_with = "pr")]
    commit: Option<String>,
    /// The id or path of the task or spec that the change is for
    #[arg(long, value_name = "ID")]
    task: Option<String>,
    /// What the reviewer should look at hardest
    #[arg(long, value_name = "TEXT")]
    focus: Option<String>,
    /// Review the work tree as `git add -A` would commit it. The verdict carries to that commit
    #[arg(long, conflicts_with_all = ["pr", "cancel"])]
    uncommitted: bool,
    /// Read all of a large change again, and not only what differs from its last pass
    #[arg(long, conflicts_with_all = ["dispute", "cancel"])]
    full: bool,
    /// Have one finding judged again, once
    #[arg(long, num_args = 2, value_names = ["ID", "WHY"], action = clap::ArgAction::Set)]
    dispute: Option<Vec<String>>,
    /// Grant more rounds, with the findings still open, and then review. Only a person may
    #[arg(long, conflicts_with = "dispute")]
    restart: bool,
    /// Stop the review that is under way. It uses no round, and a block that has arrived stays
    #[arg(long, conflicts_with_all = ["dispute", "restart", "task", "focus"])]
    cancel: bool,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
enum Other {
    /// Review a spec before it is built. It does not open the gate
    Plan(Plan),
    /// Check the change against a spec's acceptance criteria. It does not open the gate
    Completion(OfSpec),
    /// Have findings of this commit's review judged again
    Validate(Validate),
    /// Read a reviewed change again for one kind of fault
    DeepPass(Deep),
    /// Check that a backend's program is there and logged in
    Check {
        /// The backend's name
        backend: String,
        #[command(flatten)]
        args: check::Args,
    },
}

impl Args {
    pub fn run(&self) -> Result<Exit> {
        match &self.other {
            None if self.cancel => self.common.format.guard(|| self.cancel()),
            None => review(self, None),
            Some(Other::Plan(args)) => review(args, None),
            Some(Other::Completion(args)) => review(args, None),
            Some(Other::Validate(args)) => review(args, None),
            Some(Other::DeepPass(args)) => review(args, None),
            Some(Other::Check { backend, args }) => check::run(args, backend),
        }
    }

    /// Says nothing of how far the review had come, so that nobody can shop for a verdict with it.
    fn cancel(&self) -> Result<Exit> {
        let commits = app::review::cancel(self.commit.as_deref(), self.common.pr)?;
        if self.common.format.json {
            ui::json(&serde_json::json!({"cancelled": commits}));
        } else if commits.is_empty() {
            ui::say("No review of this work is under way.");
        } else {
            for commit in commits {
                ui::say(format_args!("Cancelled the review of {}.", commit.short()));
            }
        }
        Ok(Exit::Done)
    }
}

impl Asks for Args {
    fn common(&self) -> &Common {
        &self.common
    }

    fn restarts(&self) -> bool {
        self.restart
    }

    fn request(&self) -> Result<Request> {
        let kind = match self.dispute.as_deref() {
            Some([_, why]) if why.trim().is_empty() => {
                return Err(Error::usage("A dispute needs a reason")
                    .hint("Say what the code shows that the finding missed"));
            }
            Some([id, why]) => Kind::Dispute { id: id.clone(), why: why.clone() },
            _ => Kind::Implementation,
        };
        let (mut commit, mut task) = (self.commit.clone(), self.task.clone());
        // A word that names a spec and no commit is a task.
        if let (Some(word), None) = (&commit, &task) {
            let repo = Project::here()?.repo;
            if repo.find_commit(word).is_none() && Spec::find(repo.root(), word)?.is_some() {
                task = commit.take();
            }
        }
        if self.uncommitted && commit.is_some() {
            return Err(Error::usage(
                "--uncommitted reviews the work tree, and so takes no commit",
            ));
        }
        Ok(Request {
            commit,
            task,
            focus: self.focus.clone(),
            uncommitted: self.uncommitted,
            full: self.full,
            ..self.common.request(kind)
        })
    }
}

/// Starts or joins the review that `args` ask for, waits for it, and prints how it ended.
pub fn review(args: &impl Asks, backend: Option<&str>) -> Result<Exit> {
    let common = args.common();
    let report = common.format.guard(|| {
        let request = Request { backend: backend.map(Into::into), ..args.request()? };
        if args.restarts() {
            gate::require_person("Restarting the rounds")?;
        }
        let live = Live::new();
        let show_live = live.as_ref().map(|live| move |asked: &[Asked]| live.show(asked));
        let options = app::review::Options {
            restart: args.restarts(),
            copy_to: common.receipt.as_deref(),
            show_live: show_live.as_ref().map(|show| show as ShowLive),
        };
        app::review::run(&request, &options, &|line| match &live {
            Some(live) => live.note(line),
            None => ui::note(line),
        })
    })?;
    print::report(&report, common.format)?;
    Ok(report.outcome.exit())
}
