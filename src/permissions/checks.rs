//! The project's own checks, which every role may run whatever their programs are.

use std::ops::Range;
use std::path::Path;

use crate::landing::{self, Dialect, Reading, Shell};
use crate::project::{Project, Workspace};
use crate::shell::Command;
use crate::store::config::Config;
use crate::{env, git};

/// The policy's `checks` and a refactor's test command, each as it reads at the top of the worktree.
#[derive(Default)]
pub struct Checks(Vec<Reading>);

impl Checks {
    pub fn of(dir: &Path) -> Self {
        // A reviewer works in a checkout of the change, whose author could have listed anything.
        let Some(root) = git::worktree_root(dir).filter(|_| !env::in_review()) else {
            return Self::default();
        };
        let project = Project::open(root).ok().map(Project::offline);
        let policy = project.as_ref().and_then(|project| project.policy().ok());
        let of_refactor =
            Config::read_active(root).ok().flatten().and_then(|it| it.baseline_test_cmd);
        let shell = Shell { dialect: Dialect::Bash, dir: Some(root), has_agents_environment: true };
        let texts = policy.iter().flat_map(|policy| &policy.checks).chain(&of_refactor);
        Self(texts.map(|text| landing::read_shell(text, shell, &Workspace::default())).collect())
    }

    /// Returns where in `commands` a whole check is run, and that check. A part of one is not a
    /// check: `rm -rf "$out"` is harmless only after the step that set `out`.
    pub fn run_by<'a>(&'a self, commands: &[Command]) -> Vec<(Range<usize>, &'a Reading)> {
        let is_same =
            |(one, other): (&Command, &Command)| one.words == other.words && one.dir == other.dir;
        let mut runs = Vec::new();
        for check in self.0.iter().filter(|check| !check.commands.is_empty()) {
            let steps = &check.commands;
            for (start, window) in commands.windows(steps.len()).enumerate() {
                if window.iter().zip(steps).all(is_same) {
                    runs.push((start..start + steps.len(), check));
                }
            }
        }
        runs
    }
}
