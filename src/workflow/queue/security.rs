//! Security findings: one of each, with the serious ones queued until someone has verified them.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Item;
use crate::file;
use crate::model::{Error, Phase, Result, text};
use crate::project::Project;
use crate::store::config::by_hand::{self, loosely};
use crate::workflow::Flow;
use crate::workflow::progress::are_two_sessions;
use crate::workflow::snapshot::Snapshot;

/// Mildest first.
const SEVERITIES: [&[&str]; 4] = [
    &["info", "informational", "low", "p3"],
    &["medium", "moderate", "p2"],
    &["high", "p1"],
    &["critical", "p0"],
];
const HIGH: usize = 2;

/// `.review/security-queue.json`. Each finding has `fingerprint`, `severity`, `asset` and `vuln_class`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SecurityQueue {
    #[serde(deserialize_with = "loosely")]
    session_id: Option<String>,
    #[serde(deserialize_with = "loosely")]
    pending_findings: Vec<Item>,
    /// An older name for `pending_findings`.
    #[serde(deserialize_with = "loosely")]
    pending_items: Vec<Item>,
}

impl SecurityQueue {
    pub fn path(project: &Project) -> PathBuf {
        project.store.local().join("security-queue.json")
    }
}

/// A report in `.review/reports/` that lists findings. `security-findings.json` gathers them all.
/// A hunter's bare list is read too.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SecurityReport {
    #[serde(deserialize_with = "loosely")]
    session_id: Option<String>,
    #[serde(deserialize_with = "loosely")]
    findings: Vec<Item>,
}

impl SecurityReport {
    /// Other reports share the folder, and hold no findings. One that is not JSON may hide some,
    /// so that is an error.
    fn read(path: &Path) -> Result<Self> {
        let mut report = match file::read_json(path)? {
            Some(Value::Array(list)) => {
                Self { session_id: None, findings: list.into_iter().map(Item).collect() }
            }
            Some(one) if Item(one.clone()).is_finding() => {
                Self { session_id: None, findings: vec![Item(one)] }
            }
            _ => by_hand::read(path).ok().flatten().unwrap_or_default(),
        };
        // A hunter may leave out a key. Critics and reviewers grade from P0 to P3, and not in words.
        let is_graded =
            |item: &Item| item.rank().is_some() && item.severity().is_some_and(|it| it.len() > 2);
        report
            .findings
            .retain(|item| item.is_finding() || item.fingerprint().is_some() || is_graded(item));
        Ok(report)
    }
}

/// One finding for each fingerprint.
#[derive(Default)]
struct Known {
    findings: Vec<Item>,
    /// How many of them, from the first, were reported. The rest are only in the queue.
    reported: usize,
}

impl Known {
    fn add(&mut self, findings: impl Iterator<Item = Item>) {
        for finding in findings.map(Item::fingerprinted) {
            let print = finding.fingerprint();
            match self.findings.iter_mut().find(|known| known.fingerprint() == print) {
                Some(known) => known.absorb(&finding),
                None => self.findings.push(finding),
            }
        }
    }
}

/// All the findings of the audit, and those of them that are queued.
#[derive(Debug, Serialize)]
pub struct Triage {
    pub findings: Vec<Item>,
    pub pending_findings: Vec<Item>,
}

/// Adds the findings in `json`, settles those with the given fingerprints, and rebuilds the queue.
pub fn triage(
    project: &Project,
    json: Option<&str>,
    verified: &[String],
    refuted: &[String],
) -> Result<Triage> {
    let flow = Flow::require(project)?;
    if !flow.workflow().has(Phase::Triage) {
        return Err(Error::usage(format!("{} keeps no security findings", flow.workflow())));
    }
    let added = json.map(read_findings).transpose()?.unwrap_or_default();
    let mut known = known_findings(&flow, added)?;
    for (key, fingerprints) in [("verified", verified), ("refuted", refuted)] {
        for wanted in fingerprints {
            let mut named = known.findings.iter_mut().filter(|finding| finding.is_named(wanted));
            let why = match (named.next(), named.next()) {
                (Some(only), None) => {
                    only.0[key] = true.into();
                    continue;
                }
                (Some(_), Some(_)) => {
                    format!("Several findings are called {wanted}; give the fingerprint of one")
                }
                (None, _) => format!("No finding has the fingerprint {wanted}"),
            };
            return Err(Error::usage(why).hint("mergeseal flow findings"));
        }
    }
    save_findings(&flow, known)
}

/// Reads one finding, a list of them, or a report that holds a list.
fn read_findings(json: &str) -> Result<Vec<Item>> {
    let value: Value = serde_json::from_str(json).map_err(|error| {
        Error::usage(format!("The findings are not JSON: {error}")).caused_by(error)
    })?;
    let list = value.get("findings").unwrap_or(&value);
    let findings: Vec<_> = list
        .as_array()
        .cloned()
        .unwrap_or_else(|| vec![list.clone()])
        .into_iter()
        .map(Item)
        .collect();
    match findings.iter().position(|finding| !finding.is_finding() || finding.rank().is_none()) {
        Some(at) => Err(Error::usage(format!(
            "Finding {} lacks an asset, a vuln_class or a severity",
            at + 1
        ))
        .hint("A severity is low, medium, high or critical, or P3 to P0")),
        None => Ok(findings),
    }
}

/// Returns what the queue holds once it is up to date with the reports.
pub fn pending(snapshot: &Snapshot) -> Result<Vec<Item>> {
    let mut findings = known_findings(snapshot, Vec::new())?.findings;
    findings.retain(Item::is_pending);
    Ok(findings)
}

pub fn has_findings(snapshot: &Snapshot) -> Result<bool> {
    Ok(!known_findings(snapshot, Vec::new())?.findings.is_empty())
}

/// Returns a digest of each `security-*.md` among the reports that is not blank.
pub fn written_reports(project: &Project) -> Vec<String> {
    let entries = std::fs::read_dir(project.store.local().join("reports")).into_iter().flatten();
    let digest = |entry: std::fs::DirEntry| {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        name.strip_prefix("security")?.strip_suffix(".md")?;
        let bytes = std::fs::read(entry.path()).ok().filter(|it| !it.trim_ascii().is_empty())?;
        Some(text::digest(&format!("{name} {}", String::from_utf8_lossy(&bytes))))
    };
    entries.flatten().filter_map(digest).collect()
}

/// Brings the queue's file up to date with the reports.
pub fn refresh(flow: &Flow) -> Result<()> {
    save_findings(flow, known_findings(flow, Vec::new())?).map(drop)
}

fn known_findings(snapshot: &Snapshot, added: Vec<Item>) -> Result<Known> {
    let is_ours = |session: &Option<String>| {
        !are_two_sessions(session.as_deref(), snapshot.config.session_id.as_deref())
    };
    let reports = report_files(snapshot.project);
    let reports: Vec<_> =
        reports.iter().map(|path| SecurityReport::read(path)).collect::<Result<_>>()?;
    let reported = reports.into_iter().filter(|report| is_ours(&report.session_id));
    let queue = by_hand::read::<SecurityQueue>(&SecurityQueue::path(snapshot.project))?;
    let queued = queue.filter(|queue| is_ours(&queue.session_id)).unwrap_or_default();

    let mut known = Known::default();
    known.add(reported.flat_map(|report| report.findings).chain(added));
    known.reported = known.findings.len();
    known.add(queued.pending_findings.into_iter().chain(queued.pending_items));
    Ok(known)
}

fn save_findings(flow: &Flow, Known { findings, reported }: Known) -> Result<Triage> {
    let pending: Vec<_> = findings.iter().filter(|finding| finding.is_pending()).cloned().collect();
    let session = &flow.config.session_id;
    // What the lead put in the queue by hand it may take out by hand, so no copy is kept.
    let (reported, by_hand) = findings.split_at(reported);
    let settled = by_hand.iter().filter(|finding| !finding.is_pending());
    let gathered: Vec<_> = reported.iter().chain(settled).collect();
    if !findings.is_empty() {
        update(&findings_path(flow.project), json!({"session_id": session, "findings": gathered}))?;
        let queue =
            json!({"session_id": session, "pending_findings": pending, "pending_items": null});
        update(&SecurityQueue::path(flow.project), queue)?;
    }
    Ok(Triage { findings, pending_findings: pending })
}

/// Leaves a file alone that is up to date, since the agent may be in the middle of editing it.
fn update(path: &Path, changes: Value) -> Result<()> {
    let old: Value = file::read_json(path)?.unwrap_or_default();
    let is_same = changes.as_object().into_iter().flatten().all(|(key, value)| old[key] == *value);
    if is_same { Ok(()) } else { by_hand::patch(path, changes) }
}

/// Returns the JSON files among the reports. The gathered findings come first, and keep their order.
fn report_files(project: &Project) -> Vec<PathBuf> {
    let mut files = file::json_files(&project.store.local().join("reports"));
    files.sort_by_key(|path| *path != findings_path(project));
    files
}

/// Returns the reports that hold findings.
pub(super) fn reports_with_findings(project: &Project) -> Vec<PathBuf> {
    let mut files = report_files(project);
    files.retain(|path| SecurityReport::read(path).is_ok_and(|report| !report.findings.is_empty()));
    files
}

fn findings_path(project: &Project) -> PathBuf {
    project.store.local().join("reports/security-findings.json")
}

impl Item {
    fn is_finding(&self) -> bool {
        self.field(&["asset"]).is_some()
            && self.field(&["vuln_class", "vulnerability_class"]).is_some()
    }

    fn is_named(&self, name: &str) -> bool {
        self.answers_to(name) || self.fingerprint() == Some(name.to_lowercase())
    }

    fn fingerprint(&self) -> Option<String> {
        self.field(&["fingerprint"]).map(|print| print.to_lowercase())
    }

    /// Returns the MAP engine's fingerprint or, for an entry with too little to make one, its id.
    fn computed_fingerprint(&self) -> String {
        let keys: [&[_]; 4] =
            [&["asset"], &["vuln_class", "vulnerability_class"], &["sink"], &["exploitability"]];
        let parts = keys.map(|keys| self.field(keys).unwrap_or_default());
        if self.is_finding() { text::digest(&parts.join("|")) } else { self.id() }
    }

    fn fingerprinted(self) -> Self {
        let mut finding = if self.0.is_object() {
            self
        } else {
            Self::described(&self.id(), &self.description())
        };
        if finding.fingerprint().is_none() {
            finding.0["fingerprint"] = finding.computed_fingerprint().into();
        }
        finding
    }

    /// Of two reports of one finding, the worse severity stands, and so do a settlement and each place.
    fn absorb(&mut self, other: &Self) {
        let mut elsewhere = other.places();
        elsewhere.retain(|place| !self.places().contains(place));
        if !elsewhere.is_empty() {
            let known = self.0["also_at"].as_array().cloned().unwrap_or_default();
            self.0["also_at"] =
                known.into_iter().chain(elsewhere.into_iter().map(Value::from)).collect();
        }
        if other.rank() > self.rank() {
            self.0["severity"] = other.field(&["severity"]).into();
        }
        for key in ["verified", "refuted"].into_iter().filter(|key| other.is(key)) {
            self.0[key] = true.into();
        }
    }

    /// A severity that cannot be read is not taken to be mild.
    fn is_pending(&self) -> bool {
        self.rank().is_none_or(|rank| rank >= HIGH) && !self.is("verified") && !self.is("refuted")
    }

    fn is(&self, flag: &str) -> bool {
        self.field(&[flag]).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    fn rank(&self) -> Option<usize> {
        let severity = self.severity()?;
        SEVERITIES.iter().position(|names| names.contains(&severity.as_str()))
    }
}
