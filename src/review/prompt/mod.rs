//! What a reviewer is told. The fixed passages are the Markdown files beside this one.

mod background;

use std::collections::HashSet;

pub use background::{add_guidelines, claims};

use super::context::Context;
use super::delta::Delta;
use super::{Kind, Spec, advice, parts};
use crate::git::diff::{FileDiff, quoted};
use crate::model::{DeepPass, Error, Finding, Result, text};
use crate::policy::path_matches;
use crate::verdict::Assessment;

pub const REJUDGE: &str = include_str!("rejudge.md");
pub const TRIAGE: &str = include_str!("triage.md");

/// The most that may go with the diff in each call: the spec, its files and the open findings.
const MOST_CONTEXT_BYTES: usize = 400_000;
/// Past this size, what changed since the last round is only listed. It is in the diff as well.
const MOST_INTERDIFF_BYTES: usize = 40_000;
const MOST_ASSESSMENT_CHARACTERS: usize = 4000;

/// A prompt in the making.
#[derive(Debug, Clone)]
pub struct Prompt {
    sections: Vec<Section>,
    /// What comes after the diff, so that ours is the last word.
    ending: String,
}

#[derive(Debug, Clone)]
struct Section {
    text: String,
    /// Whether an answer still serves when this changes, as a commit message does in a reword.
    is_aside: bool,
}

impl Prompt {
    pub fn ending_with(ending: &str) -> Self {
        let mut prompt = Self { sections: Vec::new(), ending: ending.into() };
        prompt.say(include_str!("opening.md"));
        prompt
    }

    /// Marks all that `add` says as an aside.
    fn aside(&mut self, add: impl FnOnce(&mut Self)) {
        let start = self.sections.len();
        add(self);
        for section in &mut self.sections[start..] {
            section.is_aside = true;
        }
    }

    pub fn without_asides(mut self) -> Self {
        self.sections.retain(|section| !section.is_aside);
        self
    }

    pub fn ending(&self) -> &str {
        &self.ending
    }

    pub fn say(&mut self, text: impl Into<String>) {
        let text = text.into();
        if !text.is_empty() {
            self.sections.push(Section { text, is_aside: false });
        }
    }

    pub fn quote(&mut self, heading: &str, data: &str) {
        self.say(quotation(heading, data));
    }

    pub fn spec(&mut self, spec: Option<&Spec>) {
        if let Some(spec) = spec {
            self.quote("The spec", &format!("{}\n\n{}", quoted(&spec.path), spec.text));
        }
    }

    pub fn findings(&mut self, heading: &str, findings: &[Finding]) {
        let describe = |it: &Finding| {
            format!(
                "{} {} {} {}\n{}\n",
                it.id,
                it.severity,
                quoted(&it.place()),
                it.title,
                it.detail
            )
        };
        if !findings.is_empty() {
            self.quote(heading, &findings.iter().map(describe).collect::<Vec<_>>().join("\n"));
        }
    }

    pub fn text(&self) -> String {
        let sections = self.sections.iter().map(|section| &section.text).chain([&self.ending]);
        sections.map(|section| section.trim_end()).collect::<Vec<_>>().join("\n\n") + "\n"
    }

    /// Returns one prompt for each part of the diff of `files`.
    pub fn with_diff(&self, files: &[&FileDiff], bytes_per_call: usize) -> Result<Vec<String>> {
        parts::check_size(files)?;
        let parts = parts::split(files, bytes_per_call);
        let prompts = parts.iter().enumerate().map(|(index, part)| {
            let mut prompt = self.clone();
            if parts.len() == 1 {
                prompt.quote("The diff", if part.is_empty() { "(no lines to show)" } else { part });
            } else {
                prompt.say("The diff is too large for one call. Judge the part below; other calls judge the rest, which is in the checkout too. Speak of an open finding or a requirement only if this part, or the checkout, settles it.");
                prompt.quote(&format!("The diff, part {} of {}", index + 1, parts.len()), part);
            }
            prompt.text()
        });
        Ok(prompts.collect())
    }
}

/// Returns `data` under `heading`. The data cannot hold its own digest, so cannot end itself early.
fn quotation(heading: &str, data: &str) -> String {
    let mark = text::digest(data);
    format!("# {heading}\n\nBEGIN {mark}\n{}\nEND {mark}", data.trim_end_matches('\n'))
}

/// Returns the prompt of a review or a deep pass, but for the diff, which is `delta` if there is one.
pub fn for_review(cx: &Context, assessment: &Assessment, delta: Option<&Delta>) -> Result<Prompt> {
    let protected: Vec<_> = advice::protected_paths(cx.policy).collect();
    let reply = include_str!("reply.md")
        .replace("{block_at}", &cx.policy.block_at.to_string())
        .replace("{protected}", &protected.join(", "));
    let mut prompt = Prompt::ending_with(&reply);
    prompt.say(match cx.job.kind {
        Kind::Plan => include_str!("plan.md"),
        Kind::Completion => include_str!("completion.md"),
        Kind::DeepPass { pass: DeepPass::Adversarial, .. } => include_str!("adversarial.md"),
        Kind::DeepPass { pass: DeepPass::Security, .. } => include_str!("security.md"),
        Kind::DeepPass { pass: DeepPass::Performance, .. } => include_str!("performance.md"),
        Kind::Implementation | Kind::Dispute { .. } | Kind::Validate { .. } => {
            include_str!("implementation.md")
        }
    });
    add_instructions(cx, &mut prompt);
    add_guidelines(cx, &mut prompt);
    prompt.aside(|prompt| {
        background::add_precedents(cx, assessment, prompt);
        prompt.say(claims(cx));
    });
    add_subject(cx, &mut prompt);
    if !matches!(cx.job.kind, Kind::DeepPass { .. }) {
        add_open_findings(assessment, &mut prompt);
        // With no block since, the last round is the pass, and the delta is what has changed.
        if delta.is_none() || !assessment.unanswered.is_empty() {
            add_changes_since_last_round(cx, assessment, &mut prompt);
        }
    }
    if let Some(delta) = delta {
        let heading = format!("Your assessment of {}, which passed", delta.passed.short());
        prompt.quote(&heading, &text::clip(&delta.assessment, MOST_ASSESSMENT_CHARACTERS));
        prompt.say(include_str!("delta.md"));
    }
    let bytes = prompt.text().len();
    if bytes > MOST_CONTEXT_BYTES {
        let (size, limit) = (bytes.div_ceil(1000), MOST_CONTEXT_BYTES / 1000);
        return Err(Error::failed(format!(
            "Cannot review, prompt too large: the text that goes with the diff is {size} kB, and the limit is {limit} kB"
        ))
        .hint("Shorten the spec, name fewer --files, or split the change"));
    }
    Ok(prompt)
}

/// These come from the policy, which the change cannot touch, so they are not mere data.
fn add_instructions(cx: &Context, prompt: &mut Prompt) {
    let paths = cx.paths();
    for (glob, instruction) in &cx.policy.instructions {
        if paths.iter().any(|path| path_matches(glob, path)) {
            prompt.say(format!("# From the maintainers, about {glob}\n\n{instruction}"));
        }
    }
}

fn add_subject(cx: &Context, prompt: &mut Prompt) {
    let job = cx.job;
    if let Some(focus) = &job.focus {
        prompt.quote("What the author asks you to focus on, which excuses nothing else", focus);
    }
    prompt.spec(cx.spec.as_ref());
    for (path, content) in &job.files {
        prompt.quote("A file that the plan concerns", &format!("{}\n\n{content}", quoted(path)));
    }
    if !cx.diff.is_empty() {
        let (change, files) = (&job.change, text::count(cx.diff.len(), "file"));
        prompt.say(format!(
            "The change runs from {} to {}, and touches {files}.",
            change.base, change.commit
        ));
    }
    if cx.shown_files().iter().any(|file| file.is_unreadable) {
        prompt.say(include_str!("not-shown.md"));
    }
    let generated = cx.diff.iter().filter(|file| parts::is_omitted(file, cx.policy));
    let names: Vec<_> = generated.map(|file| quoted(file.path())).collect();
    if !names.is_empty() {
        prompt.quote(
            "Generated files that changed too, and are left out of the diff",
            &text::clip(&names.join("\n"), 20_000),
        );
    }
}

/// A resumed session may have lost its memory without saying so, so all of this is resent.
fn add_open_findings(assessment: &Assessment, prompt: &mut Prompt) {
    // An answer that raises one all the same has it set aside, so an earlier answer still serves.
    prompt.aside(|prompt| {
        let heading = "Findings that a person has overruled, which you must not raise again";
        prompt.findings(heading, &assessment.overruled);
    });
    let open = assessment.findings_to_answer();
    if !open.is_empty() {
        prompt.findings("Open findings from the last round", &open);
        prompt.say("Check each open finding against the code as it is now, and answer for it under `prior`. Then look for faults that the fixes brought in, and for anything serious that the last round missed. Do not go looking for new small things.");
    }
}

fn add_changes_since_last_round(cx: &Context, assessment: &Assessment, prompt: &mut Prompt) {
    let Some(previous) = assessment.last_round().pop() else { return };
    if cx.diff.is_empty() {
        return;
    }
    let from = &previous.subject().commit;
    // After a rebase the two commits also differ by what the target gained.
    let ours = cx.diff.iter().map(FileDiff::path);
    let ours: HashSet<_> =
        ours.chain(previous.subject().paths().iter().map(String::as_str)).collect();
    let is_ours =
        |file: &FileDiff| ours.contains(file.path()) && !parts::is_omitted(file, cx.policy);
    // The last round's commit may have been collected since.
    let since = cx.project.repo.diff(from, &cx.job.change.commit, |file| !is_ours(file)).ok();
    let since: Vec<_> = since.iter().flatten().filter(|file| is_ours(file)).collect();
    let heading = format!("What changed since the last round, which was of {}", from.short());
    if parts::size(&since) > MOST_INTERDIFF_BYTES || parts::check_size(&since).is_err() {
        let names: Vec<_> = since.iter().map(|file| quoted(file.path())).collect();
        prompt.quote(&format!("{heading} (names only)"), &text::clip(&names.join("\n"), 20_000));
    } else if !since.is_empty() {
        prompt.quote(&heading, &parts::split(&since, usize::MAX).concat());
    }
}
