//! Prints plans and checks, for the commands of this folder.

use serde::Serialize;

use crate::cli::ui::{self, Tone};
use crate::install::{Check, Level, Plan};
use crate::project::OPT_IN_SETTING;

/// One file or setting that changed, or would.
#[derive(Serialize)]
pub struct Change {
    path: String,
    action: &'static str,
    /// Given only in a dry run.
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
}

pub fn changes(plan: &Plan, dry_run: bool) -> Vec<Change> {
    let files = plan.edits.iter().chain(&plan.hook_edits).map(|edit| {
        let path = plan.place().show(&edit.path);
        let action = match (&edit.before, &edit.after) {
            (None, _) => "created",
            (_, None) => "removed",
            _ => "updated",
        };
        Change { diff: dry_run.then(|| edit.diff(&path)), path, action }
    });
    let mark = plan.opt_in.map(|on| Change {
        path: format!("{OPT_IN_SETTING} in git's config"),
        action: if on { "created" } else { "removed" },
        diff: dry_run.then(|| format!("git config {OPT_IN_SETTING}: {} -> {on}", !on)),
    });
    files.chain(mark).collect()
}

pub fn print_changes(changes: &[Change]) {
    let folder = |change: &Change| {
        let end = ["/skills/", "/agents/"]
            .iter()
            .find_map(|name| Some(change.path.rfind(name)? + name.len()))?;
        Some((change.action, change.path[..end].to_owned()))
    };
    let go_together =
        |a: &Change, b: &Change| a.diff.is_none() && folder(a).is_some() && folder(a) == folder(b);
    for group in changes.chunk_by(go_together) {
        match (&group[0].diff, folder(&group[0])) {
            (Some(diff), _) => ui::say(diff.trim_end()),
            (None, Some((action, folder))) if group.len() > 1 => {
                ui::labelled(Tone::Good, action, format_args!("{} files in {folder}", group.len()));
            }
            (None, _) => ui::labelled(Tone::Good, group[0].action, &group[0].path),
        }
    }
}

pub fn print_check(check: &Check) {
    let (tone, label) = match check.status {
        Level::Ok => (Tone::Good, "ok  "),
        Level::Note => (Tone::Note, "note"),
        Level::Fail => (Tone::Bad, "FAIL"),
    };
    ui::labelled(tone, label, format_args!("{}: {}", check.name, check.detail));
    if let Some(cure) = &check.cure {
        ui::labelled(Tone::Note, "     Cure:", cure);
    }
}
