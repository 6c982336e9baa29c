//! What kind of pipeline a team has in `.gitlab-ci.yml`, and so which job fits beside theirs.

mod include;

use std::path::Path;

use include::Meaning;
pub use include::{with_include, without_include};
use yaml_rust2::Yaml;

use crate::file;

pub const PIPELINE: &str = ".gitlab-ci.yml";
pub const JOB: &str = ".gitlab/mergeseal.yml";
const ENTRY: &str = "- local: /.gitlab/mergeseal.yml";

/// The team's own pipeline.
pub struct Pipeline {
    /// `None` if it has nothing but our job.
    theirs: Option<Yaml>,
    takes_our_job: bool,
}

impl Pipeline {
    pub fn of(root: &Path) -> Self {
        let text = file::read_text(&root.join(PIPELINE)).ok().flatten().unwrap_or_default();
        let theirs = match Meaning::of(&text) {
            Some(meaning) if meaning.is_empty() => None,
            Some(Meaning { mut documents, includes, .. }) => {
                documents.extend(includes);
                Some(Yaml::Array(documents))
            }
            None => Some(Yaml::BadValue),
        };
        Self { theirs, takes_our_job: with_include(&text).is_some() }
    }

    /// A job for merge requests makes a pipeline of its own, and "Pipelines must succeed" then looks
    /// at that one alone. Where the team's jobs run for branches, their failures would stop counting.
    fn is_for_merge_requests(&self) -> bool {
        let Some(theirs) = &self.theirs else { return true };
        let documents = theirs.as_vec().into_iter().flatten();
        let mut rules = documents.filter_map(|it| it["workflow"]["rules"].as_vec()).flatten();
        let forbids = |rule: &Yaml| {
            rule["when"].as_str() == Some("never") && is_just_for_merge_requests(rule)
        };
        !rules.any(forbids) && asks_for_merge_requests(theirs)
    }

    /// Returns the names by which the template asks.
    pub fn choices(&self) -> impl Iterator<Item = &'static str> + use<> {
        let for_merge_requests = self.is_for_merge_requests().then_some("merge requests");
        for_merge_requests.into_iter().chain(self.theirs.is_some().then_some("other jobs"))
    }

    pub fn steps_left(&self) -> Vec<String> {
        let mut steps = Vec::new();
        if !self.takes_our_job {
            steps.push(format!(
                "add this to the `include` of {PIPELINE}, or the job never runs: {ENTRY}"
            ));
        }
        if self.theirs.is_none() {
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

fn is_about_merge_requests(rule: &Yaml) -> bool {
    let condition = rule["if"].as_str().unwrap_or_default();
    (condition.contains("merge_request_event")
        && !condition.contains("!= \"merge_request_event")
        && !condition.contains("!= 'merge_request_event"))
        || condition.contains("CI_MERGE_REQUEST_")
}

/// A rule with more conditions, as against drafts, leaves other merge requests their pipelines.
fn is_just_for_merge_requests(rule: &Yaml) -> bool {
    is_about_merge_requests(rule)
        && rule["if"].as_str().is_some_and(|it| !it.contains("&&") && !it.contains("=~"))
}

fn asks_for_merge_requests(value: &Yaml) -> bool {
    let names_them = |refs: &Yaml| {
        refs.as_vec()
            .is_some_and(|it| it.iter().any(|name| name.as_str() == Some("merge_requests")))
    };
    match value {
        Yaml::Array(items) => items.iter().any(asks_for_merge_requests),
        Yaml::Hash(fields) => {
            (is_about_merge_requests(value) && value["when"].as_str() != Some("never"))
                || names_them(&value["only"])
                || names_them(&value["only"]["refs"])
                || value["template"]
                    .as_str()
                    .is_some_and(|name| name.contains("MergeRequest-Pipelines"))
                || fields.values().any(asks_for_merge_requests)
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_starts_a_pipeline_for_merge_requests_counts_as_one() {
        const EVENT: &str = "if: $CI_PIPELINE_SOURCE == \"merge_request_event\"";
        for (text, is_for_them) in [
            (format!("a:\n  rules:\n    - {EVENT}"), true),
            (
                format!(
                    "workflow:\n  rules:\n    - {EVENT}\n    - if: $CI_OPEN_MERGE_REQUESTS\n      when: never"
                ),
                true,
            ),
            ("a:\n  only:\n    refs: [merge_requests]".into(), true),
            ("include:\n  - template: Workflows/MergeRequest-Pipelines.gitlab-ci.yml".into(), true),
            (
                format!(
                    "workflow:\n  rules:\n    - {EVENT}\n      when: never\na:\n  only: [merge_requests]"
                ),
                false,
            ),
            (format!("a:\n  rules:\n    - {}", EVENT.replace("==", "!=")), false),
            ("a:\n  except: [merge_requests]".into(), false),
            (
                "a:\n  script: git push -o merge_request.create # not for merge_requests".into(),
                false,
            ),
        ] {
            let dir = tempfile::tempdir().unwrap();
            std::fs::write(dir.path().join(PIPELINE), &text).unwrap();
            assert_eq!(Pipeline::of(dir.path()).is_for_merge_requests(), is_for_them, "{text}");
        }
    }
}
