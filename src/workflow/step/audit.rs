//! The steps of `map-security`.

use super::change::dispute;
use super::tasks::{self, MERGE, advance};
use super::value::Step;
use crate::gate;
use crate::model::{Phase, Result, Role, Time, text};
use crate::workflow::conditions::has_nothing_to_land;
use crate::workflow::queue::{OpenWork, security};
use crate::workflow::scope;
use crate::workflow::snapshot::Snapshot;

const FINISH: &str = "mergeseal flow finish";

pub fn step(snapshot: &Snapshot) -> Result<Step> {
    if let Err(fault) = scope::read(snapshot) {
        return Ok(Step::to_meet(vec![fault]));
    }
    let open = OpenWork::of(snapshot)?;
    let step = match (snapshot.phase(), &open) {
        (Phase::Poc, Some(open)) => {
            let first = text::shell_word(&open.ids()[0]);
            Step::to(format!(
                "have a poc-exploit prove or refute {first}, then mergeseal flow findings --verified {first} (or --refuted)"
            ))
        }
        (Phase::Report, Some(_)) => Step::to(advance(Phase::Poc)),
        (Phase::Report, None) => report(snapshot)?,
        (Phase::Triage, _) if security::has_findings(snapshot)? => Step::to(advance(Phase::Poc)),
        _ => Step::to(tasks::rest_of_phase(snapshot)),
    };
    Ok(step.lacking(open.map(|open| open.lack())))
}

fn report(snapshot: &Snapshot) -> Result<Step> {
    let project = snapshot.project;
    let is_new = |digest: &String| !snapshot.progress.earlier_reports.contains(digest);
    if !security::written_reports(project).iter().any(is_new) {
        let write = format!(
            "write .review/reports/{}, with each finding's severity, proof and fix, then mergeseal status",
            free_name(snapshot)
        );
        return Ok(Step::to(write).lacking(["The security report is not written yet.".into()]));
    }
    let status = gate::status(project, None)?;
    if has_nothing_to_land(&status) {
        let has_fixes_to_make =
            security::has_findings(snapshot)? && snapshot.workers(Role::Coder) == 0;
        let fix = "If the user wants fixes now, first have a coder make and commit them, then mergeseal review";
        return Ok(Step::to(if has_fixes_to_make {
            format!("{FINISH}. {fix}")
        } else {
            FINISH.into()
        }));
    }
    if status.can_land {
        return Ok(Step::to(format!(
            "{MERGE}, then {FINISH}. If the user does not want it merged, only finish"
        )));
    }
    let mut step = Step::to_meet(status.reasons);
    if status.standing.is_blocked() && step.next.is_part_of_the_work() {
        let fix = "have a coder fix what mergeseal show lists and commit, then mergeseal review";
        step.next = format!("{fix}{}", dispute(&status.standing)).into();
    }
    Ok(step)
}

/// A second audit in one day must not write over the first one's report.
fn free_name(snapshot: &Snapshot) -> String {
    let today = &Time::now().to_string()[..10];
    let reports = snapshot.project.store.local().join("reports");
    let numbered = (2..100).map(|number| format!("security-{today}-{number}.md"));
    let mut names = [format!("security-{today}.md")].into_iter().chain(numbered);
    let is_free = |name: &String| reports.join(name).metadata().map_or(true, |it| it.len() == 0);
    names.find(is_free).unwrap_or_else(|| "security-<date>.md".into())
}
