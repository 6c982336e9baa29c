//! The text of the hook.

use crate::env;
use crate::model::text;
use crate::policy::Policy;
use crate::project::Project;

const TEMPLATE: &str = include_str!("../../hooks-templates/pre-push.sh");
const PROTECTED_REFS: &str = "@PROTECTED_REFS@";
/// What each file that we write for git has in it.
pub const SIGNATURE: &str = "# Written by `mergeseal install`";
/// The [`shape`] of the script as each earlier release wrote it.
const EARLIER_SHAPES: [&str; 1] = ["e93a983ff2018e65"];
/// Ends the script where it stands in front of lefthook's. Lefthook moves a hook that lacks this
/// word to `pre-push.old`, and fails if it has done so once before.
pub const FOR_LEFTHOOK: &str = "# LEFTHOOK may replace this file; mergeseal puts it back.\n";

/// Returns the script for `project`.
pub fn script(project: &Project) -> String {
    let branches = spellings(&fallback_branches(project)).map(|glob| format!("refs/heads/{glob}"));
    let tags = project.settings().protected_tags.globs().iter();
    let tags = tags.filter(|glob| !glob.contains(char::is_control));
    let refs: Vec<_> = branches.chain(tags.map(|glob| format!("refs/tags/{glob}"))).collect();
    with_marks().replace(PROTECTED_REFS, &ref_pattern(&refs))
}

/// Returns the globs of the branches to act on when there is no mergeseal to ask.
pub fn fallback_branches(project: &Project) -> Vec<String> {
    let globs = project.protected().globs();
    // A policy too broken to name its branches protects `*`, which would stop all work.
    if project.policy().is_err() && globs.contains(&"*".into()) {
        return Policy::default().protected;
    }
    globs.into()
}

/// Returns whether `text` is the script as this release writes it, for whichever branches.
pub fn is_current(text: &str) -> bool {
    let text = text.strip_suffix(FOR_LEFTHOOK).unwrap_or(text);
    let template = with_marks();
    let Some((start, end)) = template.split_once(PROTECTED_REFS) else { return false };
    let pattern = text.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
    pattern.is_some_and(|pattern| !pattern.contains('\n'))
}

/// Returns whether `text` is the script of some release, with nobody's edits.
pub fn is_as_written(text: &str) -> bool {
    let shape = shape(text.strip_suffix(FOR_LEFTHOOK).unwrap_or(text));
    EARLIER_SHAPES.contains(&shape.as_str()) || shape == self::shape(TEMPLATE)
}

/// Returns a digest of the lines that are the same in every install.
fn shape(script: &str) -> String {
    let is_filled_in = |line: &str| {
        ["agent=", "refs/heads/", PROTECTED_REFS].iter().any(|start| line.trim().starts_with(start))
    };
    text::digest(&script.lines().filter(|line| !is_filled_in(line)).collect::<Vec<_>>().join("\n"))
}

fn with_marks() -> String {
    let marks = env::AGENT_MARKS.map(|name| format!("${{{name}-}}")).concat();
    TEMPLATE.replace("@AGENT_MARKS@", &marks)
}

/// Returns a `case` pattern of `sh` that fits what `globs` do.
fn ref_pattern(globs: &[String]) -> String {
    let literal = |c: char| c.is_alphanumeric() || "*?/._-".contains(c);
    let escape = |c| if literal(c) { String::from(c) } else { format!("\\{c}") };
    let pattern = |glob: &String| glob.chars().map(escape).collect::<String>();
    globs.iter().map(pattern).collect::<Vec<_>>().join(" | ")
}

/// Returns the globs that could name a branch. If none could, one that fits no branch.
pub fn spellings(protected: &[String]) -> impl Iterator<Item = String> + use<> {
    let mut globs = protected.to_vec();
    globs.retain(|glob| !glob.is_empty() && !glob.contains(char::is_control));
    if globs.is_empty() {
        globs.push("..".into());
    }
    globs.into_iter()
}
