//! The summary for a pull request or a CI job.

use crate::cli::ui;
use crate::gate::Status;
use crate::model::text;

/// GitHub refuses a comment of more than 65,536 characters, and a job's summary of more than 1 MiB.
const MOST_CHARACTERS: usize = 50_000;

/// Only our own words and a commit id stand outside the code block.
pub fn summary(status: &Status) -> String {
    let outcome = if status.can_land { "can land" } else { "cannot land yet" };
    let mut lines = vec![format!("Target: {}", status.target)];
    lines.extend(status.grounds.iter().map(|grounds| format!("Open: {grounds}")));
    lines.extend(status.reasons.iter().map(|reason| format!("Shut: {}", reason.why)));
    for review in &status.reviews {
        lines.extend([String::new(), format!("Review by {review}")]);
        lines.extend(ui::not_read(&review.omitted_files));
        for finding in &review.findings {
            let label = if finding.blocking { "BLOCKS" } else { "note" };
            lines.push(format!(
                "{label:6} {} {} {}  {}",
                finding.id,
                finding.severity,
                finding.place(),
                finding.title
            ));
            lines.extend(
                (!finding.detail.is_empty())
                    .then(|| format!("    > {}", text::clip(&finding.detail, 600))),
            );
        }
    }
    lines.extend(status.next.iter().flat_map(|next| [String::new(), format!("Next: {next}")]));
    format!(
        "### mergeseal: `{}` {outcome}\n\n{}",
        status.commit.short(),
        ui::code_block(&lines, MOST_CHARACTERS)
    )
}
