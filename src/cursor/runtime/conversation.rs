//! A run with the runs that it continues.

use std::fmt::Write;

use super::RunRecord;

/// Returns `last` and the runs that it continues, oldest first.
pub fn runs_up_to(last: &RunRecord) -> Vec<RunRecord> {
    let earlier = |run: &RunRecord| RunRecord::load(run.resumed_from.as_ref()?).ok();
    let mut runs: Vec<_> = std::iter::successors(Some(last.clone()), earlier).collect();
    runs.reverse();
    runs
}

/// Returns the conversation up to and including `last`, to put before a prompt in a new session.
pub fn recap(last: &RunRecord) -> String {
    let mut recap =
        String::from("This continues an earlier conversation, which went as follows.\n\n");
    for run in runs_up_to(last) {
        let answer = run.answer.as_deref().unwrap_or("(The run ended without an answer.)");
        let _ = write!(recap, "## Prompt\n\n{}\n\n## Answer\n\n{answer}\n\n", run.prompt);
    }
    recap + "## New prompt\n\n"
}
