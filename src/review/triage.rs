//! Lets a change that is empty, or touches only documents and version numbers, pass without a review.

use serde_json::Value;

use super::budget::Allowance;
use super::context::Context;
use super::prompt::{self, Prompt};
use super::queue::ReviewerQueue;
use super::responses::Responses;
use super::steering::steers;
use super::{Kind, Report};
use crate::backend::Call;
use crate::evidence::Evidence;
use crate::git::Repo;
use crate::git::diff::FileDiff;
use crate::model::{Receipt, Result, Stage, Verdict, text};
use crate::store::log::Logged;

const DOCUMENT_EXTENSIONS: [&str; 4] = ["md", "markdown", "rst", "adoc"];
const DOCUMENT_NAMES: [&str; 6] =
    ["readme", "license", "notice", "changelog", "authors", "copying"];
const ASSET_EXTENSIONS: [&str; 9] =
    ["txt", "mdx", "png", "jpg", "jpeg", "gif", "webp", "svg", "pdf"];
/// Text in these directories is an instruction to an agent, whatever its extension.
const INSTRUCTION_DIRS: [&str; 5] = ["prompts", "prompt", "skills", "agents", "commands"];
/// The instructions of agents that are no reviewers of ours.
const INSTRUCTION_NAMES: [&str; 4] = ["agent", "conventions", "qwen", "warp"];
/// Parts of the names of `.txt` files that a build reads.
const BUILD_LISTS: [&str; 5] =
    ["requirements", "constraints", "cmakelists", "conanfile", "runtime"];

/// Where each manifest keeps its own version, as JSON pointers.
const VERSIONS: [(&str, &[&str]); 5] = [
    ("package.json", &["/version"]),
    ("plugin.json", &["/version"]),
    ("package-lock.json", &["/version", "/packages//version"]),
    ("Cargo.toml", &["/package/version", "/workspace/package/version"]),
    ("pyproject.toml", &["/project/version", "/tool/poetry/version"]),
];

/// How much a file's change matters, the least first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    Trivial,
    /// Probably harmless, but its name does not settle it.
    Unclear,
    Code,
}

/// Records a pass if the change needs no review, and returns whether it did.
///
/// Nobody has looked at the open findings, so such a pass answers none.
pub fn pass_if_trivial(
    cx: &Context,
    evidence: &mut Evidence,
    queue: &mut ReviewerQueue,
    report: &mut Report,
) -> Result<bool> {
    if !matches!(cx.job.kind, Kind::Implementation) || cx.job.choice.is_nobody() {
        return Ok(false);
    }
    let change = &cx.job.change;
    let mut receipt;
    if cx.project.repo.have_same_files(&change.base, &change.commit)? {
        receipt = cx.blank_receipt(evidence, Receipt::EMPTY_MODE);
        receipt.review = "Taken together, its commits change no file.".into();
        report.notes.push(format!("Passed with no review. {}", receipt.review));
    } else {
        receipt = cx.blank_receipt(evidence, Receipt::TRIAGE_MODE);
        let may_be_triaged = cx.policy.triage && evidence.assessment.unanswered.is_empty();
        if !may_be_triaged || !is_trivial(cx, queue, &mut receipt)? {
            return Ok(false);
        }
        let why = text::line(&receipt.review);
        report.notes.push(format!("Passed by triage, with no review. {}", text::clip(&why, 200)));
    }
    receipt.verdict = Verdict::Ship;
    receipt.reviewer_verdict = Verdict::Ship;
    evidence.add_review(Stage::Whole { parts: Vec::new() }, receipt, Vec::new())?;
    cx.log(Logged::Triaged { commit: change.commit.clone() });
    Ok(true)
}

/// Returns whether the change would pass with no call to a model, if it had no open findings.
pub fn needs_no_model(cx: &Context) -> bool {
    cx.diff.is_empty() || (cx.policy.triage && weight(cx) == Some(Weight::Trivial))
}

fn weight(cx: &Context) -> Option<Weight> {
    cx.diff.iter().map(|file| weigh(cx, file)).max()
}

/// If the change is trivial, this writes why in `receipt`.
fn is_trivial(cx: &Context, queue: &mut ReviewerQueue, receipt: &mut Receipt) -> Result<bool> {
    match weight(cx) {
        Some(Weight::Trivial) => {
            receipt.review = "Only documents and version numbers changed.".into();
            Ok(true)
        }
        Some(Weight::Unclear) if cx.policy.triage_judge => ask_judge(cx, queue, receipt),
        _ => Ok(false),
    }
}

/// Returns whether a model calls the change harmless. Any doubt or outage means a review.
fn ask_judge(cx: &Context, queue: &mut ReviewerQueue, receipt: &mut Receipt) -> Result<bool> {
    let counted = queue.counted()?;
    let Some(judge) = counted.first() else { return Ok(false) };
    let files = cx.shown_files();
    if files.len() < cx.diff.len() {
        return Ok(false);
    }
    let prompts =
        Prompt::ending_with(prompt::TRIAGE).with_diff(&files, judge.diff_bytes_per_call());
    let Some(prompts) = prompts.ok().filter(|prompts| prompts.len() == 1) else { return Ok(false) };
    let allowance = &Allowance::for_prompts(cx, &prompts)?;
    let checkout = cx.checkout()?;
    cx.say(&format!("Asking {} whether this needs a review", judge.spec));
    let call = Call::new("", checkout.dir(), cx.job.timeout);
    let responses = Responses::collect(judge, &prompts, call, allowance, |reply| {
        reply.verdict == Some(Verdict::Ship) && reply.findings.is_empty()
    });
    let (Ok(responses), Ok(())) = (responses, checkout.verify()) else { return Ok(false) };
    responses.write_to(receipt);
    receipt.model.clone_from(&judge.spec.model);
    Ok(true)
}

/// Both sides count, so code that is moved among the documents is still code.
fn weigh(cx: &Context, file: &FileDiff) -> Weight {
    let instructs = |path: &str| steers(path) || cx.policy.is_guideline(path);
    if file.sides().any(|side| side.mode != "100644" || instructs(&side.path)) {
        return Weight::Code;
    }
    if changes_only_version(&cx.project.repo, file).unwrap_or(false) {
        return Weight::Trivial;
    }
    file.sides().map(|side| weigh_path(&side.path)).max().unwrap_or(Weight::Code)
}

fn changes_only_version(repo: &Repo, file: &FileDiff) -> Option<bool> {
    let (old, new) = (file.old.as_ref()?, file.new.as_ref()?);
    let name = new.path.rsplit('/').next().filter(|_| old.path == new.path)?;
    let pointers = VERSIONS.iter().find(|(manifest, _)| *manifest == name).map(|(_, it)| *it);
    let pointers = pointers.or((name == "Cargo.lock").then_some(&[]))?;
    let without_version = |side| {
        let bytes = repo.content(Some(side)).ok()?;
        let text = text::decode(&bytes, name).ok()?;
        let mut manifest: Value =
            serde_json::from_str(text).ok().or_else(|| toml::from_str(text).ok())?;
        for pointer in pointers {
            manifest.pointer_mut(pointer).map(forget_version);
        }
        // In Cargo.lock, the packages with no source are the workspace's own.
        let packages =
            manifest.get_mut("package").and_then(Value::as_array_mut).into_iter().flatten();
        let own = packages.filter(|package| package.get("source").is_none());
        own.filter_map(|package| package.get_mut("version")).for_each(forget_version);
        Some(manifest)
    };
    Some(without_version(old)? == without_version(new)?)
}

fn forget_version(value: &mut Value) {
    let is_plain =
        |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || ".+-".contains(c));
    if value.as_str().is_some_and(is_plain) {
        *value = Value::Null;
    }
}

fn weigh_path(path: &str) -> Weight {
    let path = path.to_lowercase();
    let (dirs, name) = path.rsplit_once('/').unwrap_or(("", &path));
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let is_build_list = extension == "txt" && BUILD_LISTS.iter().any(|list| path.contains(list));
    // Each new agent keeps its rules in a hidden directory of its own.
    let instructs = |dir: &str| INSTRUCTION_DIRS.contains(&dir) || dir.starts_with('.');
    if is_build_list || INSTRUCTION_NAMES.contains(&stem) || dirs.split('/').any(instructs) {
        Weight::Code
    } else if DOCUMENT_EXTENSIONS.contains(&extension)
        || (DOCUMENT_NAMES.contains(&stem) && matches!(extension, "" | "txt"))
    {
        Weight::Trivial
    } else if ASSET_EXTENSIONS.contains(&extension) {
        Weight::Unclear
    } else {
        Weight::Code
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_documents_are_trivial_by_name() {
        for (paths, weight) in [
            (&["README.md", "docs/a/Guide.RST", "LICENSE", "NOTICE.txt"][..], Weight::Trivial),
            (&["docs/logo.png", "words.txt", "docs/page.mdx"], Weight::Unclear),
            (
                &["requirements.txt", "requirements/dev.txt", "CMakeLists.txt", "yarn.lock"],
                Weight::Code,
            ),
            (
                &["docs/conf.py", "vendor/a.py", "readme.sh", ".specs/a.md", "app/prompts/a.md"],
                Weight::Code,
            ),
        ] {
            for path in paths {
                assert_eq!(weigh_path(path), weight, "{path}");
            }
        }
    }
}
