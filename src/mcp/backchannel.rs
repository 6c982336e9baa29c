//! The tools that any agent gets: six that read, and two that only leave a message.

use std::path::Path;

use rmcp::handler::server::wrapper::Parameters;
use rmcp::{tool, tool_router};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Reply, Server};
use crate::backend::transport::Event;
use crate::backend::transport::sdk::SdkStatus;
use crate::model::{Error, Finding, Result};
use crate::project::Project;
use crate::runtime::inbox::{Item, ProposalKind};
use crate::runtime::{self, Record, sessions};
use crate::{gate, review, workflow};

const LONGEST_MESSAGE: usize = 64 << 10;
const DEFAULT_EVENTS: usize = 50;

#[derive(Deserialize, JsonSchema)]
struct StatusArgs {
    /// The branch to land on; by default the remote's default branch.
    target: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct EventsArgs {
    /// The id of a run; by default your own, or else the project's latest.
    run: Option<String>,
    /// Skip this many events: pass the `next` of the last call. By default the newest are returned.
    after: Option<usize>,
    /// The most to return; 50 by default.
    limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct NoteArgs {
    text: String,
    /// A word for the sort of event, such as `progress`.
    kind: Option<String>,
    /// The id of a run; by default your own, or else the project's latest.
    run: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct ProposeArgs {
    kind: ProposalKind,
    /// What you propose or ask, and why.
    text: String,
    /// For `overrule`, the id of the finding, such as `f1`.
    finding: Option<String>,
    /// The id of a run; by default your own, or else the project's latest.
    run: Option<String>,
}

#[tool_router(router = backchannel_tools, vis = "pub(super)")]
impl Server {
    /// Whether this branch can land, why not, and the command to run next.
    #[tool(annotations(read_only_hint = true))]
    fn status(&self, Parameters(args): Parameters<StatusArgs>) -> Reply {
        Reply::of(|| {
            Ok(json!(gate::status(&Project::open(&self.project)?, args.target.as_deref())?))
        })
    }

    /// The review findings that are still open on this branch.
    #[tool(annotations(read_only_hint = true))]
    fn findings(&self) -> Reply {
        Reply::of(|| Ok(json!({"findings": open_findings(&self.project)?})))
    }

    /// The record of the project's latest run, with its answer; null if there is none.
    #[tool(annotations(read_only_hint = true))]
    fn latest(&self) -> Reply {
        Reply::of(|| Ok(json!({"run": sessions::latest(&self.project)?})))
    }

    /// What happened in a run, including the decisions on its proposals.
    #[tool(annotations(read_only_hint = true))]
    fn events(&self, Parameters(args): Parameters<EventsArgs>) -> Reply {
        Reply::of(|| {
            let run = self.run_named(args.run.as_deref())?.map(|run| run.id);
            let all = run.as_ref().map(runtime::Id::events).transpose()?.unwrap_or_default();
            let limit = args.limit.unwrap_or(DEFAULT_EVENTS);
            let first = args.after.unwrap_or(all.len().saturating_sub(limit)).min(all.len());
            let events: Vec<_> = all.into_iter().skip(first).take(limit).collect();
            Ok(json!({"run": run, "next": first + events.len(), "events": events}))
        })
    }

    /// The project's directory, branch, commit, policy and workflow, and the run that you are in.
    #[tool(annotations(read_only_hint = true))]
    fn project_context(&self) -> Reply {
        Reply::of(|| {
            let project = Project::find(&self.project)?;
            let project = project.as_ref();
            Ok(json!({
                "project": self.project,
                "branch": project.and_then(|project| project.repo.head_branch()),
                "commit": project.and_then(|project| project.repo.find_commit("HEAD")),
                "target": project.map(|project| project.target(None).to_string()),
                "policy": project.and_then(|project| project.policy().ok()),
                "workflow": project.and_then(|project| workflow::summary(project).ok()),
                "run": self.run.as_ref().map(Record::load).transpose()?.map(Record::brief),
            }))
        })
    }

    /// Whether Cursor's SDK is installed and has a key.
    #[tool(annotations(read_only_hint = true))]
    async fn sdk_status(&self) -> Reply {
        // The keychain's client must not be called from inside the runtime.
        Reply::slow(|| Ok(json!(SdkStatus::of(&runtime::config()?)))).await
    }

    /// Add a note to the log of your run.
    #[tool(annotations(read_only_hint = false, destructive_hint = false))]
    fn append_event(&self, Parameters(args): Parameters<NoteArgs>) -> Reply {
        Reply::of(|| {
            check_message(&args.text)?;
            args.kind.as_deref().map(check_message).transpose()?;
            let run = self.run_to_write(args.run.as_deref())?.id;
            let event = run.append(Event::Note { kind: args.kind, text: args.text })?;
            Ok(json!({"run": run, "event": event}))
        })
    }

    /// Put a question, a hand-off, a memory or task update, a tool request or a request to
    /// overrule a finding in the inbox. It changes nothing; the decision will appear in `events`.
    #[tool(annotations(read_only_hint = false, destructive_hint = false))]
    fn propose(&self, Parameters(args): Parameters<ProposeArgs>) -> Reply {
        Reply::of(|| {
            check_message(&args.text)?;
            let run = self.run_to_write(args.run.as_deref())?;
            let mut item = Item::proposal(&run, args.kind, &args.text);
            if args.kind == ProposalKind::Overrule {
                let open = open_findings(&run.project)?;
                item.finding = only_one_named(open, args.finding.as_ref().unwrap_or(&args.text));
            }
            let mut reply = json!(Item::load(&item.submit()?.0.id)?);
            if args.kind == ProposalKind::Overrule && reply["finding"].is_null() {
                reply["warning"] = "It names no one open finding, so it cannot be accepted".into();
            }
            Ok(reply)
        })
    }
}

impl Server {
    fn run_named(&self, name: Option<&str>) -> Result<Option<Record>> {
        let Some(name) = name else {
            let own = self.run.as_ref().map(|id| Record::load(id).map(Some));
            let adopted = || Some(Ok(Some(Record::load(self.adopted.get()?).ok()?)));
            return own.or_else(adopted).unwrap_or_else(|| sessions::latest(&self.project));
        };
        let run = sessions::find(name, &self.project)?;
        if !self.is_outer && !run.project.starts_with(&self.project) {
            return Err(Error::usage(format!("{} belongs to another project", run.id)));
        }
        Ok(Some(run))
    }

    fn run_to_write(&self, name: Option<&str>) -> Result<Record> {
        let run = match self.run_named(name)? {
            Some(run) if self.run.as_ref().is_some_and(|own| *own != run.id) => {
                return Err(Error::usage("A run can write only to its own log"));
            }
            Some(run) => run,
            None => sessions::open_backchannel(&self.project)?,
        };
        // An outer agent starts runs of its own, and means the latest.
        if name.is_none() && !self.is_outer {
            self.adopted.get_or_init(|| run.id.clone());
        }
        Ok(run)
    }
}

fn open_findings(dir: &Path) -> Result<Vec<Finding>> {
    let project = Project::open(dir)?;
    review::open_findings(&project, &project.head_change()?)
}

fn check_message(text: &str) -> Result<()> {
    if text.trim().is_empty() || text.len() > LONGEST_MESSAGE {
        return Err(Error::usage("The text must not be empty, or longer than 64 KiB"));
    }
    Ok(())
}

fn only_one_named(mut findings: Vec<Finding>, text: &str) -> Option<Finding> {
    let words = || text.split(|c: char| !c.is_alphanumeric());
    findings.retain(|finding| words().any(|word| word.eq_ignore_ascii_case(&finding.id)));
    findings.pop().filter(|_| findings.is_empty())
}
