//! `routing-rules.json`: which words in a request suggest which workflow.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::file::REVIEW_DIR;
use crate::model::{Result, Workflow, text};
use crate::store::config::by_hand::{self, loosely};

const FILE: &str = "routing-rules.json";

/// The rules of a project that has none: a workflow, its priority, and its phrases. A bare "plan"
/// ties with "implement", since "implement the plan" asks for no debate.
const BUILT_IN: [(Workflow, i64, &str); 5] = [
    (
        Workflow::MapHyperplan,
        10,
        "hyperplan, debate, critique the plan, review the plan, design review, spec review, write a spec, \
         设计方案, 评审设计, 写个 spec",
    ),
    (
        Workflow::MapSecurity,
        10,
        "security audit, security review, vulnerability, vulnerabilities, pen test, pentest, \
         penetration test, 安全审计, 漏洞",
    ),
    (Workflow::MapRefactor, 10, "refactor, restructure, extract, rename module, 重构, 拆分, 迁移"),
    (Workflow::MapHyperplan, 5, "plan, planning"),
    (Workflow::MultiAgentPr, 5, "multi-agent, implement, feature, fix, bug, bugfix, 开发, 实现"),
];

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

    fn matching(&self, prompt: &str) -> Vec<(Workflow, i64)> {
        let is_said = |signal: &String| {
            !signal.trim().is_empty() && prompt.contains(&signal.trim().to_lowercase())
        };
        let rules = self.rules.iter().filter(|rule| rule.signals.iter().any(is_said));
        rules.map(|rule| (rule.workflow, rule.priority)).collect()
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
    let prompt = prompt.to_lowercase();
    let matching = match RoutingRules::read(worktree).ok()? {
        Some(own) => own.matching(&prompt),
        None => built_in_matching(&prompt),
    };
    let top = matching.iter().map(|(_, priority)| *priority).max()?;
    let best = matching.iter().filter(|(_, priority)| *priority == top);
    let mut names: Vec<_> = best.map(|(workflow, _)| workflow.to_string()).collect();
    names.dedup();
    // Most requests match something, and an agent that works unattended must not stop to ask.
    Some(format!(
        "this request may suit the {} workflow. Start one only if the user asks for it or agrees; otherwise work as usual.",
        names.join(" or ")
    ))
}

fn built_in_matching(prompt: &str) -> Vec<(Workflow, i64)> {
    let rules = BUILT_IN.iter().filter(|(.., all)| all.split(", ").any(|it| has_words(prompt, it)));
    rules.map(|(workflow, priority, _)| (*workflow, *priority)).collect()
}

/// Finds "fix" in "fixing", and not in "prefix" or "fixture".
fn has_words(prompt: &str, phrase: &str) -> bool {
    let is_letter = |c: char| c.is_ascii_alphabetic();
    prompt.match_indices(phrase).any(|(at, _)| {
        let ending =
            prompt[at + phrase.len()..].split(|c| !is_letter(c)).next().unwrap_or_default();
        // Chinese puts no space between its words.
        !phrase.is_ascii()
            || (!prompt[..at].ends_with(is_letter)
                && ["", "s", "es", "d", "ed", "ing"].contains(&ending))
    })
}

#[test]
fn the_built_in_rules_match_ordinary_requests_by_whole_words() {
    let nowhere = tempfile::tempdir().unwrap();
    for (prompt, workflows) in [
        ("Implement this feature", "multi-agent-pr"),
        ("Fixing the login bug, please", "multi-agent-pr"),
        ("请实现login", "multi-agent-pr"),
        ("Make a plan for the move", "map-hyperplan"),
        ("Implement the plan", "map-hyperplan or multi-agent-pr"),
        ("Fix any vulnerabilities", "map-security"),
        ("Refactoring would fix it", "map-refactor"),
        ("An explanation of the prefix in this fixture? See the debugger", ""),
    ] {
        let hint = route(nowhere.path(), prompt).unwrap_or_default();
        let named = hint.split_once("suit the ").and_then(|(_, rest)| rest.split_once(" workflow"));
        assert_eq!(named.unwrap_or_default().0, workflows, "{prompt}");
    }
}
