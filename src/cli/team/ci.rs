//! Speaks to GitHub Actions: the job summary and annotations.

use std::io::Write;

use super::markdown;
use crate::cli::ui;
use crate::env;
use crate::gate::Status;
use crate::model::Result;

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
    for reason in &status.reasons {
        ui::say(format_args!("::{worst} title=mergeseal::{}", escaped(&reason.why)));
    }
    for finding in status.reviews.iter().flat_map(|review| &review.findings) {
        let property = |value: &str| escaped(value).replace(':', "%3A").replace(',', "%2C");
        let file = finding.file.iter().map(|file| format!("file={},", property(file)));
        let place: String = file.chain(finding.line.map(|line| format!("line={line},"))).collect();
        let title = property(&format!("{} {}", finding.id, finding.severity));
        let message = escaped(format!("{}\n{}", finding.title, finding.detail).trim());
        ui::say(format_args!(
            "::{} {place}title={title}::{message}",
            if finding.blocking { worst } else { "notice" }
        ));
    }
}

fn escaped(message: &str) -> String {
    message.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}
