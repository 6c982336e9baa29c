//! Adds our job to a team's `.gitlab-ci.yml`, and takes nothing away from it.

use std::path::Path;

use crate::file;

pub const PIPELINE: &str = ".gitlab-ci.yml";
pub const JOB: &str = ".gitlab/mergeseal.yml";
const ENTRY: &str = "- local: /.gitlab/mergeseal.yml";

/// The team's own pipeline.
pub struct Pipeline {
    /// `None` if it has nothing but our job.
    text: Option<String>,
    takes_our_job: bool,
}

impl Pipeline {
    pub fn of(root: &Path) -> Self {
        let text = file::read_text(&root.join(PIPELINE)).ok().flatten().unwrap_or_default();
        Self { text: without_include(&text), takes_our_job: with_include(&text).is_some() }
    }

    /// A job for merge requests makes a pipeline of its own, and "Pipelines must succeed" then looks
    /// at that one alone. Where the team's jobs run for branches, their failures would stop counting.
    fn is_for_merge_requests(&self) -> bool {
        self.text.as_ref().is_none_or(|text| {
            let mut lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
            lines.any(|line| line.to_lowercase().replace('_', "").contains("mergerequest"))
        })
    }

    /// Returns the names by which the template asks.
    pub fn choices(&self) -> impl Iterator<Item = &'static str> + use<> {
        let for_merge_requests = self.is_for_merge_requests().then_some("merge requests");
        for_merge_requests.into_iter().chain(self.text.is_some().then_some("other jobs"))
    }

    pub fn steps_left(&self) -> Vec<String> {
        let mut steps = Vec::new();
        if !self.takes_our_job {
            steps.push(format!(
                "add this to the `include` of {PIPELINE}, or the job never runs: {ENTRY}"
            ));
        }
        if self.text.is_none() {
            steps.push(format!(
                "if you use Auto DevOps, include its template in {PIPELINE}, which takes its place"
            ));
        }
        if !self.is_for_merge_requests() {
            steps.push(format!("{PIPELINE} shows no pipelines for merge requests, so the job runs for each branch, against the default one"));
        }
        steps.extend([
            "turn on \"Pipelines must succeed\": Settings > Merge requests".into(),
            format!("a merge request can edit its own pipeline: put {PIPELINE} and {JOB} under code owners, or run the job from a pipeline execution policy"),
        ]);
        steps
    }
}

/// Returns the pipeline with our job included; `None` if its `include` is not a plain list.
pub fn with_include(text: &str) -> Option<String> {
    if text.lines().any(|line| line.contains(JOB) && !line.trim_start().starts_with('#')) {
        return Some(text.into());
    }
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let Some((at, rest)) = find_include(&lines) else {
        let gap = match text {
            "" => String::new(),
            _ if text.ends_with('\n') => newline.into(),
            _ => newline.repeat(2),
        };
        return Some(format!("{text}{gap}include:{newline}  {ENTRY}{newline}"));
    };
    let first = first_item(&lines[at + 1..]).filter(|_| is_blank(rest))?;
    let indent = &first[..first.len() - first.trim_start().len()];
    Some(format!("{}{indent}{ENTRY}{newline}{}", lines[..=at].concat(), lines[at + 1..].concat()))
}

/// Returns the pipeline without our job; `None` if that was all of it.
pub fn without_include(text: &str) -> Option<String> {
    let mut lines: Vec<_> = text.split_inclusive('\n').collect();
    let before = lines.len();
    lines.retain(|line| line.trim() != ENTRY);
    if let Some((at, _)) = find_include(&lines)
        && lines.len() < before
        && first_item(&lines[at + 1..]).is_none()
    {
        lines.remove(at);
    }
    Some(lines.concat()).filter(|rest| !rest.trim().is_empty())
}

/// Returns the number of the line that has the key, and the rest of that line.
fn find_include<'a>(lines: &[&'a str]) -> Option<(usize, &'a str)> {
    lines.iter().enumerate().find_map(|(at, line)| {
        let (key, rest) = line.trim_start_matches('\u{feff}').split_once(':')?;
        (key.trim_end().trim_matches(['"', '\'']) == "include").then_some((at, rest))
    })
}

fn first_item<'a>(lines: &[&'a str]) -> Option<&'a str> {
    let first = lines.iter().copied().find(|line| !is_blank(line));
    first.filter(|line| line.split_whitespace().next() == Some("-"))
}

fn is_blank(line: &str) -> bool {
    line.trim().is_empty() || line.trim_start().starts_with('#')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_job_joins_a_list_of_includes_or_starts_one_and_leaves_it_again() {
        for (before, after) in [
            ("a: 1\n", "a: 1\n\ninclude:\n  ENTRY\n"),
            (
                "a: 1\r\nb:\r\n  include: x",
                "a: 1\r\nb:\r\n  include: x\r\n\r\ninclude:\r\n  ENTRY\r\n",
            ),
            ("include: # all\n\n- a.yml\n", "include: # all\nENTRY\n\n- a.yml\n"),
            (
                "\u{feff}\"include\":\n    - a.yml\n",
                "\u{feff}\"include\":\n    ENTRY\n    - a.yml\n",
            ),
        ] {
            let after = after.replace("ENTRY", ENTRY);
            assert_eq!(with_include(before).as_ref(), Some(&after));
            assert_eq!(with_include(&after).as_ref(), Some(&after));
            assert_eq!(without_include(&after).unwrap().trim_end(), before.trim_end());
        }
        assert_eq!(without_include(&with_include("").unwrap()), None);
    }

    #[test]
    fn an_include_that_is_no_plain_list_is_left_alone() {
        for text in ["include: a.yml\n", "include: [a.yml]\n", "include:\n  local: a.yml\n"] {
            assert_eq!(with_include(text), None);
            assert_eq!(without_include(text).as_deref(), Some(text));
        }
    }
}
