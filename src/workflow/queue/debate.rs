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

/// What keeps the reports from accepting a plan.
#[derive(Default)]
pub struct Debate {
    /// The round of the newest report, or 1.
    pub newest: u32,
    /// The first round whose report is missing or unsound.
    pub to_write: Option<u32>,
    pub faults: Vec<Reason>,
    /// The P0s that the newest report leaves unresolved.
    pub p0s: Vec<Reason>,
}

impl Debate {
    /// Reads the report of `round`, and the newest, which has the last word on what is unresolved.
    pub fn read(project: &Project, round: Option<u32>) -> Self {
        let newest = reports(project).into_iter().map(|(round, _)| round).max().unwrap_or(1);
        let round = round.unwrap_or(newest).max(1);
        let mut debate = Self { newest, ..Self::default() };
        debate.check(project, round);
        if newest > round {
            debate.check(project, newest);
        }
        debate
    }

    pub fn lacks(self) -> Vec<Reason> {
        [self.faults, self.p0s].concat()
    }

    fn check(&mut self, project: &Project, round: u32) {
        let name = format!("debate-round-{round}.json");
        let why = |fault: &str| format!("The debate report {name} {fault}.");
        let write =
            format!("{} with session_id, round, claims and unresolved", write_report(round));
        let unsound = |fault: &str| Reason::new(why(fault), write.as_str());
        match by_hand::read::<DebateReport>(&project.store.local().join("reports").join(&name)) {
            Err(error) => self.faults.push(error.into()),
            Ok(None) => self.faults.push(unsound("is missing")),
            Ok(Some(report)) => {
                self.faults.extend(report.faults().map(unsound));
                let settle = format!("settle it and {}", write_report(round.saturating_add(1)));
                let p0s = report.unresolved.iter().filter(|it| round >= self.newest && it.is_p0());
                self.p0s.extend(p0s.map(|item| {
                    let fault = format!("leaves a P0 unresolved: {}", item.description());
                    Reason::new(why(&fault), format!("{settle}, or ask the user"))
                }));
            }
        }
        if !self.faults.is_empty() {
            self.to_write.get_or_insert(round);
        }
    }
}

/// Words the task of writing a round's report.
pub fn write_report(round: u32) -> String {
    format!("write .review/reports/debate-round-{round}.json")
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
