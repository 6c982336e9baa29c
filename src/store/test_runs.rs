//! Sealed reports of the test commands that mergeseal ran.

use std::fmt;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Key, Store};
use crate::model::{Oid, Result, Time, text};

/// Why a command is run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Purpose {
    Baseline,
    Regression,
    Check,
}

impl fmt::Display for Purpose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One command at one commit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Test {
    #[serde(rename = "type")]
    pub purpose: Purpose,
    pub command: String,
    pub commit: Oid,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TestRun {
    pub schema_version: u32,
    #[serde(flatten)]
    pub test: Test,
    pub passed: bool,
    pub attempts: u32,
    /// Of the last attempt, like the three fields below; null if it was killed or timed out.
    pub exit_code: Option<i32>,
    /// The failing tests that its JUnit XML names.
    pub failed_tests: Vec<String>,
    /// The failing tests that quarantine excused.
    pub quarantined: Vec<String>,
    /// The end of what it printed.
    pub output: String,
    pub duration_ms: u64,
    pub timestamp: Time,
}

impl Store {
    /// Files the report for all worktrees, and returns the path of this worktree's copy.
    pub fn save_test_run(&self, key: &Key, run: &TestRun) -> Result<PathBuf> {
        let own = report_path(&self.local, &run.test);
        key.write(&own, run)?;
        if self.local != self.shared {
            // A sandbox around a linked worktree closes the main one. The report then serves here.
            let _ = key.write(&report_path(&self.shared, &run.test), run);
        }
        Ok(own)
    }

    /// Returns the latest report of `test`.
    pub fn test_run(&self, key: &Key, test: &Test) -> Option<TestRun> {
        let mut dirs = vec![&self.shared, &self.local];
        dirs.dedup();
        let read = |dir: &PathBuf| key.read::<TestRun>(&report_path(dir, test)).valid();
        let runs = dirs.into_iter().filter_map(read).filter(|run| run.test == *test);
        runs.max_by_key(|run| run.timestamp)
    }
}

fn report_path(review_dir: &Path, Test { purpose, command, commit }: &Test) -> PathBuf {
    review_dir.join("reports").join(match purpose {
        Purpose::Baseline | Purpose::Regression => format!("{purpose}-{commit}.json"),
        Purpose::Check => format!("{purpose}-{commit}-{}.json", text::digest(command)),
    })
}
