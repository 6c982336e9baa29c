//! What a reviewer is told beside the change: the project's rules, the author's claims, and what
//! people have overruled before.

use super::{Prompt, quotation};
use crate::git::diff::quoted;
use crate::model::text;
use crate::review::context::Context;
use crate::verdict::{Assessment, finding};

const MOST_MESSAGES: usize = 50;
const MOST_CHARACTERS_OF_MESSAGES: usize = 6000;
const MOST_CHARACTERS_OF_PULL_REQUEST: usize = 4000;
const MOST_PRECEDENTS: usize = 5;

pub fn add_guidelines(cx: &Context, prompt: &mut Prompt) {
    if !cx.guidelines.is_empty() {
        prompt.say(include_str!("guidelines.md"));
    }
    for guideline in cx.guidelines.iter().filter(|it| !it.text.is_empty()) {
        let heading = if guideline.is_convention { "Conventions" } else { "Rules for reviews" };
        let cut = if guideline.is_cut {
            "\n\n(The rest is over the size limit, and was cut.)"
        } else {
            ""
        };
        prompt.quote(heading, &format!("{}\n\n{}{cut}", quoted(&guideline.path), guideline.text));
    }
    let left_out = cx.guidelines.iter().filter(|it| it.text.is_empty());
    let names: Vec<_> = left_out.map(|it| quoted(&it.path)).collect();
    if !names.is_empty() {
        let heading = "More such files, which are over the size limit and were cut";
        prompt.quote(heading, &text::clip(&names.join("\n"), 2000));
    }
}

/// Returns the passage with the commit messages and the pull request's text; empty if there are none.
pub fn claims(cx: &Context) -> String {
    let (repo, change) = (&cx.project.repo, &cx.job.change);
    let mut passages = Vec::new();
    if let Some(said) = &cx.job.pull_request_text {
        let said = text::clip(said, MOST_CHARACTERS_OF_PULL_REQUEST);
        passages.push(quotation("What the author says in the pull request", &said));
    }
    let mut commits = repo.commits_between(&change.base, &change.commit).unwrap_or_default();
    // The message of a snapshot is our own.
    commits.retain(|commit| !(cx.job.is_uncommitted && *commit == change.commit));
    let latest = commits.iter().take(MOST_MESSAGES);
    let messages: Vec<_> = latest.filter_map(|commit| repo.message(commit).ok()).collect();
    if !messages.is_empty() && !cx.diff.is_empty() {
        let messages = messages.join("\n\n---\n\n");
        let heading = "What the author says in the commit messages, the latest first";
        passages.push(quotation(heading, &text::clip(&messages, MOST_CHARACTERS_OF_MESSAGES)));
    }
    if !passages.is_empty() {
        passages.push(include_str!("claims.md").trim_end().into());
    }
    passages.join("\n\n")
}

pub fn add_precedents(cx: &Context, assessment: &Assessment, prompt: &mut Prompt) {
    let paths = cx.paths();
    let mut shown = Vec::new();
    for precedent in &cx.precedents {
        let found = &precedent.finding;
        let is_in_these_paths = found.file.as_deref().is_some_and(|file| paths.contains(&file));
        let is_of_this_work =
            assessment.overruled.iter().any(|it| finding::says_the_same(it, found));
        if is_in_these_paths && !is_of_this_work && shown.len() < MOST_PRECEDENTS {
            let how =
                if precedent.is_of_the_commit { "Let the change land anyway" } else { "Overruled" };
            shown.push(format!(
                "{} {}\n{how}: {}",
                quoted(&found.place()),
                text::clip(&found.title, 200),
                text::line(&text::clip(&precedent.reason, 400))
            ));
        }
    }
    if !shown.is_empty() {
        prompt.quote(
            "Precedents: what a person decided of earlier findings in these files",
            &shown.join("\n\n"),
        );
        prompt.say(include_str!("precedents.md"));
    }
}
