//! `routing-rules.json`: which words in a request suggest which workflow.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::file::REVIEW_DIR;
use crate::model::{Result, Workflow, text};
use crate::store::config::by_hand::{self, loosely};

const FILE: &str = "routing-rules.json";

/// Read from `.review/`, else from the top of the worktree.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RoutingRules {
    #[serde(deserialize_with = "loosely")]
    rules: Vec<Rule>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Rule {
    /// Phrases, any of which may occur anywhere in the prompt, in any letter case.
    #[serde(deserialize_with = "loosely")]
    signals: Vec<String>,
    #[serde(deserialize_with = "loosely")]
    workflow: Workflow,
    /// The highest that matches wins; ties are all listed.
    #[serde(deserialize_with = "loosely")]
    priority: i64,
}

impl RoutingRules {
    fn read(worktree: &Path) -> Result<Option<Self>> {
        let places = [worktree.join(REVIEW_DIR), worktree.into()];
        places.iter().find_map(|dir| by_hand::read(&dir.join(FILE)).transpose()).transpose()
    }

    fn built_in() -> Self {
        let rule = |workflow, priority, signals: &[&str]| Rule {
            workflow,
            priority,
            signals: signals.iter().map(ToString::to_string).collect(),
        };
        let rules = vec![
            rule(Workflow::MapHyperplan, 10, &["hyperplan", "critique the plan", "design review"]),
            rule(Workflow::MapSecurity, 10, &["security audit", "security review", "vulnerabilit"]),
            rule(Workflow::MapRefactor, 10, &["refactor"]),
            rule(Workflow::MultiAgentPr, 5, &["multi-agent"]),
        ];
        Self { rules }
    }
}

/// Returns the project's own rules in short, or what is wrong with them.
pub fn own_rules(worktree: &Path) -> Option<String> {
    let rules = match RoutingRules::read(worktree) {
        Ok(rules) => rules?.rules,
        Err(error) => return Some(error.message),
    };
    let rules: Vec<_> = rules
        .iter()
        .map(|rule| format!("{} for {}", rule.workflow, rule.signals.join(", ")))
        .collect();
    (!rules.is_empty()).then(|| format!("{FILE} suggests {}", text::clip(&rules.join("; "), 600)))
}

pub fn route(worktree: &Path, prompt: &str) -> Option<String> {
    let rules = RoutingRules::read(worktree).ok()?.unwrap_or_else(RoutingRules::built_in).rules;
    let prompt = prompt.to_lowercase();
    let is_said = |signal: &String| {
        !signal.trim().is_empty() && prompt.contains(&signal.trim().to_lowercase())
    };
    let matching = rules.iter().filter(|rule| rule.signals.iter().any(is_said));
    let top = matching.clone().map(|rule| rule.priority).max()?;
    let mut names: Vec<_> = matching
        .filter(|rule| rule.priority == top)
        .map(|rule| rule.workflow.to_string())
        .collect();
    names.dedup();
    Some(format!(
        "this request may suit the {} workflow. Ask the user before starting one.",
        names.join(" or ")
    ))
}
