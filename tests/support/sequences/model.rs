//! What the reviewer was really shown and what it answered, and what git says that a landing does.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use regex_lite::Regex;

use super::{Reply, Sequence};

/// One call that gave a verdict.
struct Call {
    base: String,
    commit: String,
    shown: BTreeSet<String>,
    passed: bool,
    /// The title of its finding, if it blocked.
    title: String,
    /// The titles of the findings that it was shown as open.
    open: Vec<String>,
}

#[derive(Default)]
pub struct Model {
    calls: Vec<Call>,
    /// The titles of the findings whose fixes have passed and landed.
    fixed: BTreeSet<String>,
    pub overruled: Vec<String>,
}

impl Model {
    pub fn unanswered_blocks(&self) -> usize {
        self.calls.iter().filter(|call| !call.passed && !self.fixed.contains(&call.title)).count()
    }

    pub fn last_call_blocked(&self) -> bool {
        self.calls.last().is_some_and(|call| !call.passed)
    }

    pub fn latest_commits(&self) -> Vec<String> {
        self.calls.iter().rev().take(5).map(|call| call.commit.clone()).collect()
    }

    /// Notes that the finding was refuted or overruled.
    pub fn settle(&mut self, title: &str) {
        for call in &mut self.calls {
            call.passed |= call.title == title;
        }
    }
}

/// Every line that a step writes starts with `L`.
fn changed_lines(diff: &str) -> BTreeSet<String> {
    let is_change = |line: &&str| ["+L", "-L", "rename to "].iter().any(|it| line.starts_with(it));
    diff.lines().filter(is_change).map(Into::into).collect()
}

impl Sequence {
    /// Runs git in a repository of the model's own, which no step collects.
    fn archive(&self, arguments: &str) -> Option<String> {
        self.git_in(&self.world.root.join("archive.git"), arguments)
    }

    fn keep(&self, from: &std::path::Path, commits: &[&str]) {
        let refspecs: Vec<_> = commits.iter().map(|id| format!("+{id}:refs/kept/{id}")).collect();
        self.archive(&format!("fetch -q {} {}", from.display(), refspecs.join(" "))).unwrap();
    }

    /// Returns the earlier calls that judged this very change.
    fn replays(&self, base: &str, commit: &str) -> Vec<&Call> {
        let lines = changed_lines(&self.archive(&format!("diff {base} {commit}")).unwrap());
        let tree = LazyCell::new(|| self.archive(&format!("rev-parse {commit}^{{tree}}")));
        let alike = self.model.calls.iter().filter(|call| !lines.is_empty() && call.shown == lines);
        let replay = |call: &Call| {
            self.archive(&format!(
                "merge-tree --write-tree --merge-base={} {base} {}",
                call.base, call.commit
            ))
        };
        alike.filter(|call| replay(call) == *tree).collect()
    }

    /// An overrule is for its commit, and for a merge of that commit which adds nothing else.
    pub(super) fn is_overruled(&self, commit: &str) -> bool {
        if self.model.overruled.is_empty() {
            return false;
        }
        if self.model.overruled.iter().any(|it| it == commit) {
            return true;
        }
        let Some(merged) = self.git_in(&self.dir, &format!("rev-parse {commit}^2")) else {
            return false;
        };
        let clean_merge =
            self.git_in(&self.dir, &format!("merge-tree --write-tree origin/main {merged}"));
        let as_made =
            self.git_in(&self.dir, &format!("merge-tree --write-tree origin/main {commit}"));
        self.model.overruled.contains(&merged) && clean_merge == as_made
    }

    pub(super) fn check_call(&mut self, prompt: &str, reply: Reply, title: &str) {
        let span = Regex::new(r"runs from (\w+) to (\w+)").unwrap().captures(prompt);
        self.require(span.is_some(), "an empty change costs no call", prompt);
        let (_, [base, commit]) = span.unwrap().extract();
        self.keep(&self.dir, &[base, commit]);
        if let Some(earlier) = self.replays(base, commit).first() {
            self.require(
                false,
                "nothing is paid for twice",
                &format!("{commit} replays {}", earlier.commit),
            );
        }

        let findings = Regex::new(r"(?m)^f\d+ P1 \S+ (Fault number \d+)$").unwrap();
        let listed = prompt.split_once("# Open findings").map_or("", |(_, rest)| rest);
        let open: Vec<String> = findings.captures_iter(listed).map(|it| it[1].into()).collect();
        if let Some(ghost) = open.iter().find(|title| self.model.fixed.contains(*title)) {
            self.require(false, "a finding whose fix has landed is not shown again", ghost);
        }
        if reply != Reply::Outage {
            self.model.calls.push(Call {
                base: base.into(),
                commit: commit.into(),
                shown: changed_lines(prompt.split_once("# The diff\n").unwrap().1),
                passed: reply == Reply::Pass,
                title: title.into(),
                open,
            });
        }
    }

    /// The gate has let `commit` take the target from `tip` to `tree`.
    pub(super) fn check_landing(
        &mut self,
        commit: &str,
        tip: &str,
        landed: &str,
        was_overruled: bool,
    ) {
        self.count("landings");
        self.trace.push("  landed".into());
        if was_overruled {
            return;
        }
        self.keep(&self.world.remote, &[commit, landed]);
        let lands = changed_lines(&self.archive(&format!("diff {tip} {landed}")).unwrap());
        let was_passed =
            self.model.calls.iter().any(|call| call.passed && call.shown.is_superset(&lands));
        let rule = "all that lands was shown in one review that passed";
        self.require(lands.is_empty() || was_passed, rule, &format!("{lands:?}"));

        // A blocked commit may be merged once its lines have landed with their fix. That changes no byte.
        if self.archive(&format!("diff --quiet {tip} {landed}")).is_some() {
            return;
        }
        let base = self.archive(&format!("merge-base {tip} {commit}")).unwrap();
        let mut fixed = Vec::new();
        for call in self.replays(&base, commit) {
            self.require(call.passed, "no replay of a blocked change lands", &call.commit);
            fixed.extend(call.open.clone());
        }
        self.model.fixed.extend(fixed);
    }
}
