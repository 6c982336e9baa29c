//! One entry of a queue or a report, kept just as it was written.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::model::{Finding, text};

/// An object, usually with `id`, `severity` and `desc`; or a bare string, which is its description.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("type" = ["object", "string"]))]
pub struct Item(pub(super) Value);

const ID_KEYS: [&str; 4] = ["id", "issue_id", "dimension", "fingerprint"];

impl Item {
    pub fn of_finding(finding: &Finding) -> Self {
        let Finding { id, severity, file, line, title, detail, .. } = finding;
        Self(
            json!({"id": id, "severity": severity, "file": file, "line": line, "desc": title, "detail": detail}),
        )
    }

    pub fn described(id: &str, description: &str) -> Self {
        Self(json!({"id": id, "desc": description}))
    }

    /// Returns its id. One that was written without gets an id made from what it says.
    pub fn id(&self) -> String {
        self.field(&ID_KEYS)
            .unwrap_or_else(|| format!("i-{}", &text::digest(&self.0.to_string())[..6]))
    }

    /// Returns what to call it in a command. Hunters number their lists alike, so only a
    /// fingerprint tells their findings apart.
    pub fn handle(&self) -> String {
        self.field(&["fingerprint"]).unwrap_or_else(|| self.id())
    }

    pub fn answers_to(&self, name: &str) -> bool {
        let names = ID_KEYS.iter().filter_map(|key| self.field(&[key]));
        let mut names = names.take(1).chain([self.id()]).chain(self.place());
        names.any(|known| known.eq_ignore_ascii_case(name))
    }

    pub fn is_p0(&self) -> bool {
        matches!(self.severity().as_deref(), Some("p0" | "critical"))
    }

    pub fn description(&self) -> String {
        let said = self.field(&["desc", "title", "description", "text"]);
        let said = said.or_else(|| self.0.as_str().map(Into::into)).unwrap_or_default();
        text::clip(&text::line(&said), 300).into()
    }

    /// Returns the item on one line.
    pub fn line(&self) -> String {
        let parts = [
            Some(self.handle()),
            self.field(&["severity"]),
            Some(self.places().join(", "))
                .filter(|all| !all.is_empty())
                .or_else(|| self.field(&["asset"])),
            self.field(&["vuln_class", "vulnerability_class"]),
            Some(self.description()),
        ];
        let line = text::line(&parts.into_iter().flatten().collect::<Vec<_>>().join(" "));
        text::clip(&line, 500).into()
    }

    /// Returns the first word of its severity, as in `P0 (blocker)`, or of a bare `[P0] Loses data`.
    pub(super) fn severity(&self) -> Option<String> {
        let said = self.field(&["severity"]).or_else(|| self.0.as_str().map(Into::into))?;
        let mut words = said.split(|c: char| !c.is_alphanumeric());
        words.find(|word| !word.is_empty()).map(str::to_lowercase)
    }

    /// Returns the first of `keys` that holds some text, a number or a flag.
    pub(super) fn field(&self, keys: &[&str]) -> Option<String> {
        keys.iter().find_map(|wanted| {
            let (_, value) =
                self.0.as_object()?.iter().find(|(key, _)| key.eq_ignore_ascii_case(wanted))?;
            match value {
                Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
                Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
                Value::Null | Value::Array(_) | Value::Object(_) => None,
            }
        })
    }

    /// Returns where it is, and where the reports that were merged into it are.
    pub(super) fn places(&self) -> Vec<String> {
        let merged = self.0["also_at"].as_array().into_iter().flatten();
        self.place()
            .into_iter()
            .chain(merged.filter_map(|place| Some(place.as_str()?.into())))
            .collect()
    }

    fn place(&self) -> Option<String> {
        let file = self.field(&["file"])?;
        Some(self.field(&["line"]).map_or_else(|| file.clone(), |line| format!("{file}:{line}")))
    }
}
