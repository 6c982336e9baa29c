//! The text of the hook.

use crate::env;

const TEMPLATE: &str = include_str!("../../hooks-templates/pre-push.sh");
const PROTECTED_REFS: &str = "@PROTECTED_REFS@";

/// Returns the script. It needs the `protected` globs for when there is no mergeseal to ask.
pub fn script(protected: &[String]) -> String {
    with_marks().replace(PROTECTED_REFS, &ref_pattern(protected))
}

/// Returns whether `text` is the script as this release writes it, for whichever branches.
pub fn is_current(text: &str) -> bool {
    let template = with_marks();
    let Some((start, end)) = template.split_once(PROTECTED_REFS) else { return false };
    let pattern = text.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
    pattern.is_some_and(|pattern| !pattern.contains('\n'))
}

fn with_marks() -> String {
    let marks = env::AGENT_MARKS.map(|name| format!("${{{name}-}}")).concat();
    TEMPLATE.replace("@AGENT_MARKS@", &marks)
}

/// Returns a `case` pattern of `sh` for the full names of the `protected` branches.
fn ref_pattern(protected: &[String]) -> String {
    let literal = |c: char| c.is_alphanumeric() || "*?/._-".contains(c);
    let escape = |c| if literal(c) { String::from(c) } else { format!("\\{c}") };
    let pattern =
        |glob: String| format!("refs/heads/{}", glob.chars().map(escape).collect::<String>());
    spellings(protected).map(pattern).collect::<Vec<_>>().join(" | ")
}

/// Returns the globs that could name a branch. If none could, one that fits no branch.
pub fn spellings(protected: &[String]) -> impl Iterator<Item = String> {
    let mut globs = protected.to_vec();
    globs.retain(|glob| !glob.is_empty() && !glob.contains(char::is_control));
    if globs.is_empty() {
        globs.push("..".into());
    }
    globs.into_iter()
}
