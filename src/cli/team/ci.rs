//! Speaks to GitHub Actions: the job summary and annotations.

use std::io::Write;

use super::markdown;
use crate::cli::ui;
use crate::env;
use crate::gate::Status;
use crate::model::{Finding, Result};

/// GitHub shows this many annotations of each level for one step, and drops the rest unsaid.
const MOST_OF_A_LEVEL: usize = 10;

/// The runner obeys commands in a job's output. While this lives it obeys none, so that a reviewer's
/// text stays text.
pub struct CommandsStopped(String);

impl CommandsStopped {
    pub fn in_actions() -> Option<Self> {
        env::var("GITHUB_ACTIONS")?;
        let token = uuid::Uuid::new_v4().simple().to_string();
        ui::say(format_args!("::stop-commands::{token}"));
        Some(Self(token))
    }
}

impl Drop for CommandsStopped {
    fn drop(&mut self) {
        ui::say(format_args!("::{}::", self.0));
    }
}

pub fn write_summary(status: &Status) -> Result<()> {
    if let Some(path) = env::path("GITHUB_STEP_SUMMARY") {
        let mut summary = fs_err::OpenOptions::new().create(true).append(true).open(path)?;
        summary.write_all(markdown::summary(status).as_bytes())?;
    }
    Ok(())
}

/// With `enforced` off, as in warn mode, nothing is marked as an error.
pub fn annotate(status: &Status, enforced: bool) {
    let worst = if enforced && !status.can_land { "error" } else { "warning" };
    let reasons = status.reasons.iter().map(|it| format!("title=mergeseal::{}", escaped(&it.why)));
    let mut findings: Vec<_> = status.reviews.iter().flat_map(|review| &review.findings).collect();
    findings.sort_by_key(|finding| finding.severity);
    let (blockers, notes): (Vec<_>, Vec<_>) = findings.into_iter().partition(|it| it.blocking);
    print_at_most(worst, reasons.chain(blockers.into_iter().map(annotation)).collect());
    print_at_most("notice", notes.into_iter().map(annotation).collect());
}

fn print_at_most(level: &str, mut annotations: Vec<String>) {
    if annotations.len() > MOST_OF_A_LEVEL {
        let left_out = annotations.split_off(MOST_OF_A_LEVEL - 1).len();
        annotations.push(format!("title=mergeseal::{left_out} more are in the job's summary."));
    }
    for annotation in annotations {
        ui::say(format_args!("::{level} {annotation}"));
    }
}

fn annotation(finding: &Finding) -> String {
    let property = |value: &str| escaped(value).replace(':', "%3A").replace(',', "%2C");
    let file = finding.file.iter().map(|file| format!("file={},", property(file)));
    let place: String = file.chain(finding.line.map(|line| format!("line={line},"))).collect();
    let title = property(&format!("{} {}", finding.id, finding.severity));
    let message = escaped(format!("{}\n{}", finding.title, finding.detail).trim());
    format!("{place}title={title}::{message}")
}

fn escaped(message: &str) -> String {
    message.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}
