//! Reads what a reviewer answered: prose, one JSON block, and the tag.

mod finding;
mod markdown;
mod unread;
mod words;

pub use finding::findings_in_lines;
use serde_json::Value;
pub use words::own_words;

use crate::backend::{Cause, Failure};
use crate::model::{Classification, Finding, Severity, Verdict, text};

/// The longest reply that is read. Whatever is read is sealed, and then opened by later hook calls.
const MOST_BYTES: usize = 1_000_000;
/// The most findings, and the most requirements, that are taken from one reply.
const MOST_FINDINGS: usize = 300;

/// The keys that show a JSON block to be the reviewer's own, those of findings first.
const KEYS: [&str; 4] = ["findings", "deep_findings", "prior", "requirements"];

/// The words for an earlier finding that no longer stands.
const GONE: [&str; 8] =
    ["fixed", "resolved", "addressed", "withdrawn", "refuted", "invalid", "false", "no"];

/// The words for a requirement that is not addressed.
#[rustfmt::skip]
const MISSED: [&str; 16] = [
    "notaddressed", "unaddressed", "notmet", "unmet", "notimplemented", "unimplemented", "notsatisfied",
    "unsatisfied", "notdone", "missing", "absent", "violated", "failed", "fail", "false", "no",
];

#[derive(Debug, Clone, Default)]
pub struct Reply {
    /// The strictest tag outside quoted code.
    pub verdict: Option<Verdict>,
    /// As the reviewer gave them: none blocks yet, and their ids are not ours.
    pub findings: Vec<Finding>,
    pub prior: Vec<Prior>,
    /// Each requirement that it speaks of, and whether it is addressed.
    pub requirements: Vec<(String, bool)>,
    pub has_block: bool,
    /// A block that is meant for us and cannot be read.
    pub garbled: Option<String>,
    /// The text outside quoted code.
    pub prose: String,
}

/// What a reviewer says of a finding that it was shown.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Prior {
    pub id: String,
    pub stands: bool,
    pub reason: String,
}

impl Reply {
    pub fn read(text: &str) -> Self {
        let document = markdown::split(text);
        let tags: Vec<_> = document
            .prose
            .iter()
            .enumerate()
            .flat_map(|(at, line)| tags(line).map(move |tag| (at, tag)))
            .collect();
        let mut reply = Self {
            verdict: tags.iter().map(|(_, tag)| *tag).max(),
            prior: document.prose.iter().filter_map(|line| validation(line)).collect(),
            prose: document.prose.join("\n").trim().into(),
            ..Self::default()
        };
        let last_tag = tags.last().map_or(usize::MAX, |(at, _)| *at);
        let last_with = |keys: &[&str]| {
            let has_one = |block: &&markdown::Block| {
                keys.iter().any(|key| block.text.contains(&format!("\"{key}\"")))
            };
            let mut blocks = document.json.iter().filter(has_one);
            blocks.clone().rfind(|block| block.line <= last_tag).or_else(|| blocks.next_back())
        };
        // The findings may have come in a block of their own, before the rest.
        let mut blocks: Vec<_> = [&KEYS[..2], &KEYS].into_iter().filter_map(last_with).collect();
        blocks.dedup_by(|one, other| std::ptr::eq(*one, *other));
        for block in blocks {
            reply.has_block = true;
            if block.json().and_then(|json| reply.take(&json)).is_none() {
                reply.garbled.get_or_insert_with(|| block.text.clone());
            }
        }
        reply.cut_to_limit();
        reply
    }

    /// What is cut may hold a fault, so a finding that blocks takes its place. To void the review
    /// would be to let the author ask again.
    fn cut_to_limit(&mut self) {
        // A long spec may well have hundreds of requirements that are met.
        let missed = self.requirements.iter().filter(|(_, is_addressed)| !is_addressed).count();
        let listed = self.findings.len() + missed;
        if listed <= MOST_FINDINGS {
            return;
        }
        self.findings.sort_by_key(|finding| {
            let is_old = finding.classification == Classification::PreExisting;
            (is_old, finding.severity, std::cmp::Reverse(finding.confidence))
        });
        self.findings.truncate(MOST_FINDINGS);
        self.requirements.retain(|(_, is_addressed)| !is_addressed);
        self.requirements.truncate(MOST_FINDINGS - self.findings.len());
        self.findings.push(Finding {
            severity: Severity::P0,
            detail: format!(
                "It listed {listed}. Only the gravest are kept, so the rest are unchecked."
            ),
            ..Finding::titled(format!("The reviewer listed more than {MOST_FINDINGS} findings"))
        });
    }

    /// Reads a reply that `is_answer` accepts, or says why it shows that nothing was reviewed.
    pub fn checked(text: &str, is_answer: impl Fn(&Self) -> bool) -> Result<Self, Failure> {
        if text.len() > MOST_BYTES {
            let (size, limit) = (text.len() / 1000, MOST_BYTES / 1000);
            let why = format!("Its reply is {size} kB, and the limit is {limit} kB");
            return Err(Failure::new(Cause::TooMuchOutput, why));
        }
        let reply = Self::read(text);
        let objects = reply.verdict > Some(Verdict::Ship);
        if let Some(sentence) =
            unread::admission(&reply.prose).filter(|_| !objects || reply.findings.is_empty())
        {
            return Err(Failure::new(Cause::CouldNotRead, format!("It said: {sentence}")));
        }
        if reply.garbled.is_some() && !objects {
            return Err(Failure::new(
                Cause::NoVerdict,
                "Its findings block is not valid JSON of the asked form",
            ));
        }
        if !is_answer(&reply) {
            let why = format!("Its reply has no verdict: {}", text::clip(text, 300));
            return Err(Failure::new(Cause::NoVerdict, why));
        }
        Ok(reply)
    }

    /// Returns what it says of the finding `id`. If it says both, the finding stands.
    pub fn says_of(&self, id: &str) -> Option<&Prior> {
        let about = self.prior.iter().filter(|prior| prior.id.eq_ignore_ascii_case(id));
        about.max_by_key(|prior| prior.stands)
    }

    /// Takes silence about the finding `id` to mean that it stands.
    pub fn assume_it_stands(&mut self, id: &str) {
        if self.says_of(id).is_none() {
            self.prior.push(Prior { id: id.into(), stands: true, reason: String::new() });
        }
    }

    fn take(&mut self, block: &Value) -> Option<()> {
        let list = |key: &str| match &block.as_object()?.get(key) {
            None | Some(Value::Null) => Some(&[][..]),
            Some(list) => list.as_array().map(Vec::as_slice),
        };
        let findings = list("findings")?.iter().chain(list("deep_findings")?);
        self.findings.extend(findings.map(finding::read).collect::<Option<Vec<_>>>()?);
        for item in list("prior")? {
            let (id, status) = (finding::word(&item["id"])?, finding::token(&item["status"]));
            let reason =
                finding::first_word(item, &["reason", "detail", "note"]).unwrap_or_default();
            self.prior.push(Prior { id, stands: !GONE.contains(&status.as_str()), reason });
        }
        for item in list("requirements")? {
            let status = finding::token(&item["status"]);
            let is_missed = MISSED.contains(&status.as_str());
            self.requirements.push((finding::word(&item["id"])?, !is_missed));
        }
        Some(())
    }
}

/// Returns the verdicts on one line of prose: `<verdict>X</verdict>`, or all of it as `VERDICT=X`.
fn tags(line: &str) -> impl Iterator<Item = Verdict> + use<> {
    let line = line.to_ascii_uppercase();
    let tagged =
        line.split("<VERDICT>").skip(1).filter_map(|rest| Some(rest.split_once("</VERDICT>")?.0));
    let assigned = line.trim().trim_matches('*').strip_prefix("VERDICT=");
    let words = tagged.chain(assigned).map(|word| word.trim().replace([' ', '-'], "_"));
    words
        .filter_map(|word| serde_json::from_value(word.into()).ok())
        .collect::<Vec<_>>()
        .into_iter()
}

/// Reads a line such as `f1: validated: false -- the guard is two lines up`.
fn validation(line: &str) -> Option<Prior> {
    let is_noise = |c: char| c.is_whitespace() || "*-:.\u{2014}".contains(c);
    let (id, rest) = line.split_once(':')?;
    let (label, rest) = rest.split_once(':')?;
    let rest = rest.trim_start_matches(is_noise);
    let (answer, reason) = rest.split_once(is_noise).unwrap_or((rest, ""));
    label.trim_matches(is_noise).eq_ignore_ascii_case("validated").then(|| Prior {
        id: id.trim_matches(is_noise).into(),
        stands: !GONE.contains(&answer.to_ascii_lowercase().as_str()),
        reason: reason.trim_start_matches(is_noise).into(),
    })
}

#[cfg(test)]
mod tests;
