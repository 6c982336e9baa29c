//! `mergeseal inbox`

use clap::Subcommand;

use super::{progress, report, say_line, walk};
use crate::briefing::Work;
use crate::briefing::overview::Overview;
use crate::cli::gate::{is_person, overview, require_person};
use crate::cli::ui::{self, Format};
use crate::cursor::runtime::inbox::{self, Decision, Inbox, InboxItem};
use crate::cursor::transport::PermissionRequest;
use crate::model::{Error, Exit, Finding, Result, text};
use crate::project::Project;
use crate::{app, evidence};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// Show resolved items too
    #[arg(long)]
    all: bool,
    /// Print one JSON value and nothing else on standard output
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Allow a request, or agree to a proposal; for an overrule, only a person may
    Accept(Resolution),
    /// Refuse it
    Reject(Resolution),
    /// Mark it as dealt with
    Done(Resolution),
    /// Put it away without an answer
    Archive(Resolution),
    /// Withdraw it
    Cancel(Resolution),
}

#[derive(clap::Args)]
struct Resolution {
    /// The item's id
    id: String,
    /// An answer or a reason, for the run to read
    #[arg(long, value_name = "TEXT", alias = "reason")]
    note: Option<String>,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let format = Format { json: self.json };
        format.guard(|| {
            let (decision, Resolution { id, note }) = match self.command {
                None => return list(self.all, format),
                Some(Command::Accept(item)) => (Decision::Accept, item),
                Some(Command::Reject(item)) => (Decision::Reject, item),
                Some(Command::Done(item)) => (Decision::Done, item),
                Some(Command::Archive(item)) => (Decision::Archive, item),
                Some(Command::Cancel(item)) => (Decision::Cancel, item),
            };
            let apply = |item: &InboxItem| overrule(item, note.as_deref());
            let item = inbox::resolve(&id.parse()?, decision, note.clone(), apply)?;
            Ok(report(format, &item, |item| ui::say(format_args!("{} {}", item.id, item.status))))
        })
    }
}

fn list(resolved_too: bool, format: Format) -> Result<Exit> {
    let inbox = Inbox::read(resolved_too)?;
    let Overview { work, notes } = Overview::of_all(&std::env::current_dir()?)?.for_a_person();
    for note in notes {
        ui::note(text::line(&note));
    }
    if format.json {
        let mut json = serde_json::to_value(&inbox)?;
        json["work"] = serde_json::to_value(&work)?;
        ui::json(&json);
        return Ok(Exit::Done);
    }
    overview::print(&work);
    if !inbox.approvals.is_empty() || !inbox.proposals.is_empty() {
        show(&inbox);
    } else if work.is_empty() {
        ui::say("The inbox is empty.");
    }
    if is_person() {
        walk::through(&work);
    }
    Ok(Exit::Done)
}

fn overrule(item: &InboxItem, note: Option<&str>) -> Result<()> {
    require_person("Accepting an overrule")?;
    let project = Project::open(&item.project)?;
    let work = Work::named(&project, None, None)?;
    let open = evidence::open_findings(&project, &work.change(&project)?)?;
    let is_open =
        |named: &&Finding| open.iter().any(|it| (&it.id, &it.title) == (&named.id, &named.title));
    let finding = item.finding.as_ref().filter(is_open).ok_or_else(|| {
        Error::usage(format!("{} names no finding that is open on the checked-out branch", item.id))
            .hint(format!("Check out its branch, or run `mergeseal inbox reject {}`", item.id))
    })?;
    let reason = text::line(note.unwrap_or(&item.text));
    app::overrule::findings(&project, &work, std::slice::from_ref(&finding.id), &reason)?;
    crate::cli::gate::overrule::share(&project, &work);
    Ok(())
}

fn show(inbox: &Inbox) {
    inbox.approvals.iter().for_each(show_item);
    for proposal in &inbox.proposals {
        show_item(&proposal.item);
        for entry in &proposal.events {
            ui::say(format_args!("      {}", text::clip(&progress::logged(entry), 160)));
        }
    }
    ui::say("Next: mergeseal inbox accept|reject|done|archive|cancel ID [--note TEXT]");
}

fn show_item(item: &InboxItem) {
    let (id, kind, status, run) = (&item.id, item.kind, item.status, &item.run);
    let (age, project) = (text::duration(item.created_at.elapsed()), item.project.display());
    say_line(format_args!("{id}  {kind}, {status}, {age} ago, from {run} in {project}"));
    item.text.lines().for_each(|line| say_line(format_args!("  > {line}")));
    if let Some(finding) = &item.finding {
        let (id, severity, place) = (&finding.id, finding.severity, finding.place());
        say_line(format_args!("  Finding: {id} {severity} {place}  {}", finding.title));
    }
    // A title can understate what the call would do.
    let Some(call) = item.request.as_ref().map(|request| &request["toolCall"]) else { return };
    for path in PermissionRequest::paths(call) {
        say_line(format_args!("  File: {path}"));
    }
    if let Some(input) = call.get("rawInput") {
        say_line(format_args!("  Input: {}", text::clip(&input.to_string(), 2000)));
    }
}
