//! `mergeseal cursor sessions`

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Subcommand;
use serde_json::json;

use super::{Place, progress, report, say_line};
use crate::cli::ui::{self, Format};
use crate::cursor::cloud::ApiKey;
use crate::cursor::runtime::sessions::{self, LATEST};
use crate::cursor::runtime::{RunRecord, inbox};
use crate::file;
use crate::model::{Exit, Result, SCHEMA_VERSION, text};

/// With no flag, `prune` removes what is older than this.
const DEFAULT_DAYS: u32 = 30;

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
    /// List this project's runs, newest first
    List {
        /// List the runs of every project
        #[arg(long)]
        all: bool,
        /// List only the runs with this tag
        #[arg(long)]
        tag: Option<String>,
        /// List at most this many
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Show one run, with its answer
    Show(Which),
    /// Show this project's newest run
    Latest,
    /// Print a run's events
    Events(Which),
    /// Give a run a name, which then serves as its id
    Name {
        /// Our id for the run, Cursor's, or its name
        id: String,
        /// The new name
        name: String,
    },
    /// Add tags to a run
    Tag {
        /// Our id for the run, Cursor's, or its name
        id: String,
        /// The tags
        #[arg(required = true)]
        tags: Vec<String>,
        /// Remove the tags instead
        #[arg(long)]
        remove: bool,
    },
    /// Write a run's record, events and inbox items as one JSON bundle
    Export {
        #[command(flatten)]
        which: Which,
        /// The file to write [default: standard output]
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Stop a run
    Cancel(Which),
    /// Remove this project's old runs, except those that are running or await a decision
    Prune {
        /// Keep the newest N
        #[arg(long, value_name = "N")]
        keep_last: Option<usize>,
        /// Remove only runs older than this [default: 30, or 0 with --keep-last]
        #[arg(long, value_name = "DAYS")]
        older_than: Option<u32>,
        /// Prune the runs of every project
        #[arg(long)]
        all: bool,
        /// Say what would be removed, and remove nothing
        #[arg(long)]
        dry_run: bool,
    },
}

#[derive(clap::Args)]
struct Which {
    /// Our id for the run, Cursor's, or its name
    #[arg(default_value = LATEST)]
    id: String,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let format = Format { json: self.json };
        format.guard(|| run(self.command, &self.place.dir()?, format))
    }
}

fn run(command: Command, project: &Path, format: Format) -> Result<Exit> {
    let find = |name: &str| sessions::find(name, project);
    Ok(match command {
        Command::List { all, tag, limit } => {
            let runs = sessions::list((!all).then_some(project))?.into_iter();
            let tagged = runs.filter(|run| tag.as_ref().is_none_or(|tag| run.tags.contains(tag)));
            let runs: Vec<_> =
                tagged.take(limit.unwrap_or(usize::MAX)).map(RunRecord::brief).collect();
            if runs.is_empty() && !format.json {
                ui::note(if all {
                    "No runs."
                } else {
                    "No runs here; --all lists every project's."
                });
            }
            report(format, &runs, |runs| runs.iter().for_each(list_line))
        }
        Command::Show(which) => report(format, &find(&which.id)?, show),
        Command::Latest => report(format, &find(LATEST)?, show),
        Command::Events(which) => report(format, &find(&which.id)?.id.events()?, |events| {
            events.iter().map(progress::logged).for_each(ui::say);
        }),
        Command::Name { id, name } => {
            report(format, &sessions::name(&find(&id)?.id, &name)?, list_line)
        }
        Command::Tag { id, tags, remove } => {
            report(format, &sessions::tag(&find(&id)?.id, &tags, remove)?, list_line)
        }
        Command::Export { which, output } => export(&find(&which.id)?, output, format)?,
        Command::Cancel(which) => report(format, &sessions::cancel(&find(&which.id)?)?, list_line),
        Command::Prune { keep_last, older_than, all, dry_run } => {
            sessions::refuse_inside_run("remove the records of runs")?;
            let days = older_than.unwrap_or(if keep_last.is_some() { 0 } else { DEFAULT_DAYS });
            let older_than = Duration::from_hours(24 * u64::from(days));
            let runs = sessions::list((!all).then_some(project))?.into_iter();
            let old = runs
                .skip(keep_last.unwrap_or(0))
                .filter(|run| run.started_at.elapsed() >= older_than);
            let removed = crate::cursor::runtime::prune(old, dry_run)?;
            report(format, &json!({"dry_run": dry_run, "removed": removed}), |_| {
                let verb = if dry_run { "Would remove" } else { "Removed" };
                ui::say(format_args!("{verb} {}.", text::count(removed.len(), "run")));
                removed.iter().for_each(ui::say);
            })
        }
    })
}

fn list_line(run: &RunRecord) {
    let labels = run.name.iter().map(|name| format!("{name}: "));
    let labels: String = labels.chain(run.tags.iter().map(|tag| format!("#{tag} "))).collect();
    say_line(format_args!(
        "{}  {:<9}  {:<11}  {:>6} ago  {labels}{}",
        run.id,
        run.status.to_string(),
        run.terms.mode.to_string(),
        text::duration(run.started_at.elapsed()),
        text::clip(run.prompt.trim(), 60),
    ));
}

fn show(run: &RunRecord) {
    let tags: Vec<_> = run.tags.iter().map(String::as_str).collect();
    let fields = [
        ("id", Some(run.id.to_string())),
        ("name", run.name.clone()),
        ("tags", (!tags.is_empty()).then(|| tags.join(", "))),
        ("status", Some(run.status.to_string())),
        ("error", run.error.clone()),
        ("project", Some(run.project.display().to_string())),
        ("started", Some(run.started_at.to_string())),
        ("mode", Some(run.terms.mode.to_string())),
        ("model", run.terms.model.clone()),
        ("transport", run.transport.map(|transport| transport.to_string())),
        ("session", run.session_id.clone()),
        ("resumes", run.resumed_from.as_ref().map(ToString::to_string)),
        ("prompt", Some(text::clip(&run.prompt, 500).into())),
    ];
    for (name, value) in fields {
        if let Some(value) = value {
            say_line(format_args!("{name:<10} {value}"));
        }
    }
    if let Some(answer) = &run.answer {
        ui::say(format_args!("\n{answer}"));
    }
}

fn export(run: &RunRecord, output: Option<PathBuf>, format: Format) -> Result<Exit> {
    let bundle = json!({
        "schema_version": SCHEMA_VERSION,
        "run": run,
        "events": run.id.events()?,
        "inbox": inbox::items_of(&run.id)?,
    });
    // An MCP server that was never given the key could not hide it as it wrote.
    let _ = ApiKey::find();
    let bundle = ApiKey::hide(&serde_json::to_string_pretty(&bundle)?) + "\n";
    let Some(path) = output else {
        ui::raw(bundle);
        return Ok(Exit::Done);
    };
    file::write(&path, bundle)?;
    Ok(report(format, &json!({"path": path}), |_| {
        say_line(format_args!("Wrote {}", path.display()));
    }))
}
