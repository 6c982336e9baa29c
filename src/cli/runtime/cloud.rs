//! `mergeseal cursor cloud`

use std::path::Path;
use std::time::Duration;

use clap::Subcommand;
use serde_json::json;

use super::{Consent, Place, read_prompt, report, say_line};
use crate::cli::ui::{self, Format};
use crate::cursor::cloud::{Agent, AgentRun, Cloud, CloudId};
use crate::cursor::runtime::cloud::{self, CloudLaunch, Task};
use crate::cursor::runtime::sessions::{self, LATEST};
use crate::cursor::runtime::{self, RunKind};
use crate::model::{Error, Exit, Result};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    place: Place,
    /// Print one JSON value and nothing else on standard output
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Start an agent on a pushed branch
    Launch(LaunchArgs),
    /// List your agents, newest first
    List {
        /// List at most this many
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Show an agent and its latest run
    Status(Which),
    /// Give an agent another prompt
    Followup {
        /// Cursor's id for the agent, our id for its run, or `latest`
        id: String,
        #[command(flatten)]
        task: TaskArgs,
    },
    /// Print the answer of an agent's latest run
    Result {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        waiting: Waiting,
    },
    /// Stop an agent's current run
    Cancel(Which),
    /// Delete an agent for good
    Delete {
        /// Cursor's id for the agent, or our id for its run
        id: String,
        #[command(flatten)]
        consent: Consent,
    },
}

#[derive(clap::Args)]
struct Which {
    /// Cursor's id for the agent, or our id for its run
    #[arg(default_value = LATEST)]
    id: String,
}

#[derive(clap::Args)]
struct LaunchArgs {
    #[command(flatten)]
    task: TaskArgs,
    /// The repository [default: this project's remote]
    #[arg(long, value_name = "URL")]
    repo: Option<String>,
    /// The branch, tag or commit to start from [default: the current branch]
    #[arg(long = "ref", value_name = "REF")]
    starting_ref: Option<String>,
    /// The model, as `cursor models --transport sdk` lists it
    #[arg(long)]
    model: Option<String>,
    /// A name for the agent
    #[arg(long)]
    name: Option<String>,
    /// Open a pull request when the work is done
    #[arg(long)]
    auto_pr: bool,
    /// Continue this project's latest local run, passing on its prompts and answers
    #[arg(long, visible_alias = "continue")]
    from_latest: bool,
}

#[derive(clap::Args)]
struct TaskArgs {
    /// The job; read from standard input if absent or `-`
    prompt: Vec<String>,
    /// Whether the agent works on a branch of its own, or only plans
    #[arg(long, value_parser = ["agent", "plan"])]
    mode: Option<String>,
    #[command(flatten)]
    waiting: Waiting,
    #[command(flatten)]
    consent: Consent,
}

#[derive(clap::Args)]
struct Waiting {
    /// Wait for the run to end
    #[arg(long)]
    wait: bool,
    /// Stop waiting after this long; the agent goes on
    #[arg(long, value_name = "SECONDS", default_value_t = 3600)]
    timeout: u32,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let format = Format { json: self.json };
        format.guard(|| {
            let cloud = Cloud::for_agents(&runtime::config()?)?;
            Client { cloud, project: &self.place.dir()?, format }.run(self.command)
        })
    }
}

struct Client<'a> {
    cloud: Cloud,
    project: &'a Path,
    format: Format,
}

impl Client<'_> {
    fn run(&self, command: Command) -> Result<Exit> {
        let (cloud, format) = (&self.cloud, self.format);
        let agent_id = |name: &str| cloud::agent_id(name, self.project);
        let look_up = |which: Which| -> Result<_> {
            let agent = cloud.agent(&agent_id(&which.id)?)?;
            let run = match cloud::run_id(&which.id, self.project) {
                Some(run) => cloud.run(&agent.id, &run)?,
                None => cloud.latest_run(&agent)?,
            };
            Ok((agent, run))
        };
        match command {
            Command::Launch(args) => self.launch(args),
            Command::List { limit } => {
                let agents = cloud.agents(limit.unwrap_or(usize::MAX))?;
                if agents.is_empty() && !format.json {
                    ui::note("No cloud agents.");
                }
                Ok(report(format, &agents, |agents| agents.iter().for_each(agent_line)))
            }
            Command::Status(which) => {
                let (agent, run) = look_up(which)?;
                let run = cloud::follow(cloud, &agent.id, run, Duration::ZERO)?;
                Ok(report(format, &json!({"agent": agent, "run": run}), |_| {
                    agent_line(&agent);
                    say_line(format_args!(
                        "{} {} {}",
                        run.id,
                        run.status,
                        run.error().unwrap_or_default()
                    ));
                    run.products().for_each(say_line);
                }))
            }
            Command::Followup { id, task } => {
                let (agent, prompt) = (agent_id(&id)?, read_prompt(&task.prompt)?);
                task.consent.confirm(&format!("send a follow-up to {agent}"))?;
                let run = task.with(prompt).follow_up(cloud, self.project, &agent)?;
                self.started(&agent, None, run, &task.waiting)
            }
            Command::Result { which, waiting } => {
                let (agent, run) = look_up(which)?;
                self.result(&agent.id, run, &waiting)
            }
            Command::Cancel(which) => {
                let (agent, run) = look_up(which)?;
                cloud.cancel(&agent.id, &run.id)?;
                cloud::note_stopped(&agent.id, Some(&run.id))?;
                let cancelled = json!({"id": agent.id, "run_id": run.id, "cancelled": true});
                Ok(report(format, &cancelled, |_| {
                    ui::say(format_args!("Cancelled {} of {}", run.id, agent.id));
                }))
            }
            Command::Delete { id, consent } => {
                let agent = agent_id(&id)?;
                consent.confirm(&format!("delete {agent} for good"))?;
                cloud.delete(&agent)?;
                cloud::note_stopped(&agent, None)?;
                let deleted = json!({"id": agent, "deleted": true});
                Ok(report(format, &deleted, |_| ui::say(format_args!("Deleted {agent}"))))
            }
        }
    }

    fn launch(&self, args: LaunchArgs) -> Result<Exit> {
        let LaunchArgs { task, repo, starting_ref, model, name, auto_pr, from_latest } = args;
        let prompt = match (from_latest, task.prompt.is_empty()) {
            (false, _) => read_prompt(&task.prompt)?,
            (true, false) => self.recap()? + &read_prompt(&task.prompt)?,
            (true, true) => self.recap()? + "Continue this work from where it stopped.",
        };
        let (repository, warnings) =
            cloud::repository(self.project, repo.as_deref(), starting_ref)?;
        warnings.into_iter().for_each(ui::note);
        task.consent.confirm(&format!("launch a cloud agent on {}", repository.url))?;
        let launch = CloudLaunch {
            task: task.with(prompt),
            repository,
            model,
            name,
            opens_pull_request: auto_pr,
        };
        let (agent, run) = launch.send(&self.cloud, self.project)?;
        self.started(&agent.id, agent.url.as_deref(), run, &task.waiting)
    }

    fn recap(&self) -> Result<String> {
        let latest = sessions::newest(self.project, |run| run.kind == RunKind::Local)?;
        latest
            .as_ref()
            .map(runtime::recap)
            .ok_or_else(|| Error::usage("This project has no local run to continue"))
    }

    fn started(
        &self,
        agent: &CloudId,
        url: Option<&str>,
        run: AgentRun,
        waiting: &Waiting,
    ) -> Result<Exit> {
        let line = format!("Started {} of {agent} {}", run.id, url.unwrap_or_default());
        if waiting.wait {
            ui::note(line.trim_end());
            return self.result(agent, run, waiting);
        }
        Ok(report(self.format, &json!({"id": agent, "url": url, "run": run}), |_| {
            say_line(line);
            ui::say(format_args!("Next: mergeseal cursor cloud result {agent} --wait"));
        }))
    }

    fn result(&self, agent: &CloudId, run: AgentRun, waiting: &Waiting) -> Result<Exit> {
        let patience = Duration::from_secs(if waiting.wait { waiting.timeout.into() } else { 0 });
        let later = format!("Collect it later with `mergeseal cursor cloud result {agent} --wait`");
        let run =
            cloud::follow(&self.cloud, agent, run, patience).map_err(|error| error.hint(&later))?;
        report(self.format, &json!({"id": agent, "run": run}), |_| {
            run.result.iter().for_each(ui::say);
            run.products().for_each(say_line);
        });
        let error = match run.status.as_str() {
            "FINISHED" => return Ok(Exit::Done),
            status if run.has_ended() => Error::failed(format!(
                "The run ended as {status}: {}",
                run.error().unwrap_or("no reason given")
            )),
            status => Error::failed(format!("The run has no result yet ({status})")).hint(later),
        };
        ui::error(&error);
        Ok(error.exit)
    }
}

impl TaskArgs {
    fn with(&self, prompt: String) -> Task {
        Task { prompt, mode: self.mode.clone() }
    }
}

fn agent_line(agent: &Agent) {
    let [status, name, url] =
        [&agent.status, &agent.name, &agent.url].map(|field| field.as_deref().unwrap_or_default());
    say_line(format_args!("{}  {status:<8}  {name}  {url}", agent.id));
}
