//! Suggests a workflow, where the user has shown an interest in workflows and none is active.

mod routing;
mod specs;
mod survey;

use std::path::Path;

pub use survey::refresh;
#[cfg(test)]
pub use {routing::RoutingRules, specs::Frontmatter, survey::Survey};

use super::knowledge;
use crate::env;
use crate::model::{Workflow, text};
use crate::project::Project;
use crate::store::config::Config;

/// Returns whether the worktree has used a workflow, or has the skills or the files of one.
pub fn are_wanted(worktree: &Path) -> bool {
    let signs = [
        ".review/config.json",
        ".review/routing-rules.json",
        ".review/knowledge",
        "routing-rules.json",
        ".specs",
    ];
    let skill = |home: &Path, host: &str| {
        home.join(host).join("skills").join(Workflow::default().to_string())
    };
    let has_skills =
        |home: &Path| skill(home, ".claude").exists() || skill(home, ".cursor").exists();
    signs.iter().any(|sign| worktree.join(sign).exists())
        || has_skills(worktree)
        || env::home().is_ok_and(|home| has_skills(&home))
}

/// Returns the hints for the start of a session. Whatever is slow to learn comes from the last
/// survey, and a worker makes the next.
pub fn at_session_start(project: &Project) -> Vec<String> {
    let root = project.repo.root();
    let thresholds = Config::read(root).ok().flatten().unwrap_or_default().routing_thresholds;
    let survey = survey::latest(project);
    let mut hints = Vec::new();
    let drafts = specs::drafts(root);
    if !drafts.is_empty() {
        let named = text::clip(&drafts.join(", "), 300).into_owned();
        hints.push(format!(
            "{} ({named}): consider {}",
            text::count(drafts.len(), "draft spec"),
            Workflow::MapHyperplan
        ));
    }
    if survey.security_issues >= thresholds.min_security_issues.max(1) {
        let issues = text::count(survey.security_issues, "open issue");
        hints.push(format!("{issues} labelled security: consider {}", Workflow::MapSecurity));
    }
    if survey.todo_lines >= thresholds.todo_fixme_count.max(1) {
        let lines = text::count(survey.todo_lines, "TODO or FIXME line");
        hints.push(format!("{lines}: consider {}", Workflow::MapRefactor));
    }
    hints.extend(routing::own_rules(root));
    hints.iter().map(|hint| format!("mergeseal hint: {}", text::line(hint))).collect()
}

/// Returns the warnings about knowledge files, for a session with no workflow to report them.
pub fn about_knowledge(project: &Project) -> Vec<String> {
    knowledge::warnings(project)
        .iter()
        .map(|warning| format!("mergeseal: {}", text::line(warning)))
        .collect()
}

/// Returns the workflow that the routing rules pick for a prompt.
pub fn for_prompt(worktree: &Path, prompt: &str) -> Option<String> {
    routing::route(worktree, prompt).map(|hint| format!("mergeseal hint: {}", text::line(&hint)))
}
