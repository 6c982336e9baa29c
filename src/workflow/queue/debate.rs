//! The debate reports of `map-hyperplan`, and what in one keeps a plan from being accepted.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::Item;
use crate::file;
use crate::model::{Reason, Result};
use crate::project::Project;
use crate::store::config::by_hand::{self, loosely};

/// `.review/reports/debate-round-N.json`, which the leading agent writes.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["session_id", "round", "claims"]))]
pub struct DebateReport {
    #[serde(deserialize_with = "loosely")]
    session_id: String,
    /// 1 or more.
    #[serde(deserialize_with = "loosely")]
    round: u32,
    /// At least one, as `{id, text, author}`.
    #[serde(deserialize_with = "loosely")]
    claims: Vec<Value>,
    #[serde(deserialize_with = "loosely")]
    counterclaims: Vec<Value>,
    /// Each as `{claim_id, ref}`.
    #[serde(deserialize_with = "loosely")]
    evidence: Vec<Value>,
    /// Each as `{severity, desc}`. A P0 among them keeps the plan from being accepted.
    #[serde(deserialize_with = "loosely")]
    unresolved: Vec<Item>,
    #[serde(deserialize_with = "loosely")]
    consensus_items: Vec<Value>,
}

/// Returns what is wrong with the report of `round`, or with the newest. A later round's report
/// has the last word on what is unresolved.
pub(super) fn report_lacks(project: &Project, round: Option<u32>) -> Vec<Reason> {
    let newest = reports(project).into_iter().map(|(round, _)| round).max().unwrap_or(1);
    let round = round.unwrap_or(newest).max(1);
    let check = |round: u32| {
        let name = format!("debate-round-{round}.json");
        let lack = |fault: &str, next: &str| {
            Reason::new(format!("The debate report {name} {fault}."), next)
        };
        let write =
            format!("write .review/reports/{name} with session_id, round, claims and unresolved");
        let settle = format!(
            "settle it and write .review/reports/debate-round-{}.json, or ask the user",
            round.saturating_add(1)
        );
        match by_hand::read::<DebateReport>(&project.store.local().join("reports").join(&name)) {
            Err(error) => vec![error.into()],
            Ok(None) => vec![lack("is missing", &write)],
            Ok(Some(report)) => {
                let p0s = report.unresolved.iter().filter(|item| round >= newest && item.is_p0());
                let p0s = p0s.map(|item| {
                    lack(&format!("leaves a P0 unresolved: {}", item.description()), &settle)
                });
                report.faults().map(|fault| lack(fault, &write)).chain(p0s).collect()
            }
        }
    };
    let mut lacks = check(round);
    lacks.extend((newest > round).then(|| check(newest)).into_iter().flatten());
    lacks
}

impl DebateReport {
    fn faults(&self) -> impl Iterator<Item = &'static str> {
        let form = [
            (self.session_id.trim().is_empty(), "has no session_id"),
            (self.round == 0, "has no round of 1 or more"),
            (self.claims.is_empty(), "has no claims"),
        ];
        form.into_iter().filter_map(|(is_fault, fault)| is_fault.then_some(fault))
    }
}

/// Moves all reports aside as a workflow starts, so that none can get a later plan accepted.
pub fn archive(project: &Project) -> Result<()> {
    reports(project).into_iter().try_for_each(|(_, path)| {
        let report = by_hand::read::<DebateReport>(&path).ok().flatten().unwrap_or_default();
        super::move_aside(project, &report.session_id, &path)
    })
}

fn reports(project: &Project) -> Vec<(u32, PathBuf)> {
    let numbered = |path: PathBuf| {
        Some((path.file_stem()?.to_str()?.strip_prefix("debate-round-")?.parse().ok()?, path))
    };
    file::json_files(&project.store.local().join("reports"))
        .into_iter()
        .filter_map(numbered)
        .collect()
}
