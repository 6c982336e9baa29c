//! `mergeseal flow findings`

use std::io::Read;
use std::path::{Path, PathBuf};

use crate::cli::ui::{self, Format, Tone};
use crate::model::{Error, Exit, Result, text};
use crate::project::Project;
use crate::workflow::{self, queue};

const MOST_BYTES: u64 = 4 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// JSON findings to add, each with `asset`, `vuln_class` and `severity`; - reads standard input
    file: Option<PathBuf>,
    /// Findings that have been proved
    #[arg(long, value_name = "FINGERPRINT,...", value_delimiter = ',')]
    verified: Vec<String>,
    /// Findings that have been shown to be wrong
    #[arg(long, value_name = "FINGERPRINT,...", value_delimiter = ',')]
    refuted: Vec<String>,
    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &Args) -> Result<Exit> {
    let json = args.file.as_deref().map(read).transpose()?;
    let project = Project::here()?;
    let triage = queue::triage(&project, json.as_deref(), &args.verified, &args.refuted)?;
    if args.format.json {
        ui::json(&triage);
        return Ok(Exit::Done);
    }
    for finding in &triage.findings {
        let is_queued = triage.pending_findings.contains(finding);
        let (tone, label) = if is_queued { (Tone::Bad, "QUEUED") } else { (Tone::Note, "note  ") };
        ui::labelled(tone, label, finding.line());
    }
    ui::say(format_args!(
        "{}, {} queued",
        text::count(triage.findings.len(), "finding"),
        triage.pending_findings.len()
    ));
    if let Some(summary) = workflow::summary(&project)? {
        ui::say(format_args!("Next: {}", text::line(&summary.next)));
    }
    Ok(Exit::Done)
}

fn read(path: &Path) -> Result<String> {
    let source: Box<dyn Read> = if path == "-" {
        Box::new(std::io::stdin())
    } else {
        Box::new(fs_err::File::open(path).map_err(|error| Error::usage(error.to_string()))?)
    };
    let mut bytes = Vec::new();
    if source.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 > MOST_BYTES {
        return Err(Error::usage(format!(
            "{} is larger than {} MiB",
            path.display(),
            MOST_BYTES >> 20
        )));
    }
    Ok(text::decode(&bytes, path.display())?.into())
}
