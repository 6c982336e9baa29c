//! What each role may do while a workflow is active.

use std::path::{Path, PathBuf};

use super::effects::{Access, SideEffects};
use super::real_path::{RealPath, Relation};
use crate::command::among;
use crate::file::{REVIEW_DIR, SPEC_DIRS};
use crate::git;
use crate::model::{Reason, Role};
use crate::policy::path_matches;
use crate::project::Project;

/// Hosts add tools with each release, so a restricted role gets only those known to change nothing.
const HARMLESS_TOOLS: &str = "askquestion askuserquestion await bashoutput exitplanmode fetch killbash killshell
    listagents listmcpresources listmcpresourcestool lsp notebookread readmcpresourcetool report_intent reportfindings
    semanticsearch skill structuredoutput subagenthandback taskcreate taskget tasklist taskoutput taskstop taskupdate
    todoread todowrite toolsearch update_plan webfetch websearch";
const TEST_FILES: &str = "test/ tests/ spec/ specs/ __tests__/ __snapshots__/ __mocks__/ __fixtures__/ testdata/
    fixtures/ e2e/ cypress/ step_definitions/ *Test/ *Tests/ *[-_]{test,tests}/ test_* tests.* conftest.py
    *[-_.]{test,tests,spec,unittest}.* *{Test,Tests,Spec}.* *.cy.* *.{bats,feature,t}";
/// A CI definition is often named like a test.
const NEVER_TEST_FILES: &str = "/.review /.git /.github";
const WORKFLOW_STATE: [&str; 8] = [
    // The debate reports accept a plan, and the hunters' lists fill the security queue.
    "reports",
    "config.json",
    "progress.json",
    "fix-queue.json",
    "critic-queue.json",
    "security-queue.json",
    "quarantine-tests.json",
    "routing-rules.json",
];

/// One role's limits, in the worktree of one call.
pub struct Limits<'a> {
    pub role: Role,
    pub dir: Option<&'a Path>,
}

impl Limits<'_> {
    pub fn is_restricted(&self) -> bool {
        !matches!(self.role, Role::Lead | Role::Coder)
    }

    /// `path` is absolute where the directory is known.
    pub fn check_change(&self, path: &Path, access: &Access) -> Option<Reason> {
        if self.role == Role::Lead {
            return None;
        }
        let relative = in_worktree(path);
        let fits = |globs: &str| {
            relative.as_ref().is_some_and(|path| {
                globs.split_ascii_whitespace().any(|glob| path_matches(glob, path))
            })
        };
        let removes_all_state = *access == Access::Remove && relative.as_deref() == Some(".review");
        let is_state = removes_all_state
            || relative.as_ref().is_some_and(|path| {
                let place = RealPath::literal(path.into());
                WORKFLOW_STATE.iter().any(|name| {
                    place.relation_to(&Path::new(REVIEW_DIR).join(name)) == Relation::Within
                })
            });
        let allowed = match self.role {
            _ if is_state => return Some(self.not_the_lead()),
            Role::Lead | Role::Coder => !fits("/.review"),
            Role::Architect | Role::Planner => {
                fits("/.review") || SPEC_DIRS.iter().any(|dir| fits(&format!("/{dir}")))
            }
            Role::Tester => {
                !fits(NEVER_TEST_FILES)
                    && (fits(TEST_FILES) || self.is_listed_test_file(relative.as_deref()))
            }
            Role::Poc => fits("/.review/poc"),
            Role::Reviewer | Role::Critic | Role::Explorer | Role::Unknown => false,
        };
        (!allowed).then(|| {
            self.refusal(&format!(
                "change {}",
                relative.unwrap_or_else(|| path.display().to_string())
            ))
        })
    }

    /// `what` is the program or tool. `scripts` are the files that it is given to run, made absolute.
    pub fn check_side_effects(
        &self,
        side_effects: SideEffects,
        what: &str,
        scripts: &[PathBuf],
    ) -> Option<Reason> {
        let allowed = match (side_effects, self.role) {
            (SideEffects::Plain, _)
            | (_, Role::Lead | Role::Coder)
            | (SideEffects::Commits, Role::Tester) => true,
            // A proof of concept has to be run.
            (SideEffects::Unknown, Role::Poc) => scripts
                .iter()
                .any(|path| in_worktree(path).is_some_and(|path| path.starts_with(".review/poc/"))),
            (SideEffects::Commits | SideEffects::Unknown, _) => false,
        };
        (!allowed).then(|| self.refusal(&format!("use {what}, which could change more than that")))
    }

    pub fn check_tool(&self, name: &str) -> Option<Reason> {
        let side_effects = if among(name.to_ascii_lowercase(), HARMLESS_TOOLS) {
            SideEffects::Plain
        } else {
            SideEffects::Unknown
        };
        self.check_side_effects(side_effects, name, &[])
    }

    pub fn check_workflow_command(&self) -> Option<Reason> {
        (self.role != Role::Lead).then(|| self.not_the_lead())
    }

    fn not_the_lead(&self) -> Reason {
        Reason::new(
            format!(
                "Only the leading agent changes workflow state, and this call is the {}'s.",
                self.role
            ),
            REPORT_BACK,
        )
    }

    fn refusal(&self, act: &str) -> Reason {
        let limit = match self.role {
            Role::Lead | Role::Coder => "writes code, and nothing under .review/",
            Role::Architect | Role::Planner => "writes only under .specs/ and .review/",
            Role::Tester => "writes only test files",
            Role::Poc => "writes only under .review/poc/",
            Role::Reviewer | Role::Critic | Role::Explorer | Role::Unknown => "reads only",
        };
        Reason::new(format!("The {} role {limit}, so it may not {act}.", self.role), REPORT_BACK)
    }

    fn is_listed_test_file(&self, path: Option<&str>) -> bool {
        let project = self.dir.and_then(|dir| Project::open(dir).ok());
        let policy = project.as_ref().and_then(|project| project.policy().ok());
        policy.zip(path).is_some_and(|(policy, path)| {
            policy.test_paths.iter().any(|glob| path_matches(glob, path))
        })
    }
}

const REPORT_BACK: &str =
    "say in your report what should change, and leave that to the leading agent";

pub fn would_remove_state() -> Reason {
    Reason::new(
        "That would also remove the workflow's state in .review/, which only the leading agent changes.",
        "name the directories to clean, as in: git clean -fdx build",
    )
}

/// Returns where `path` really is, from the top of the worktree that holds it.
fn in_worktree(path: &Path) -> Option<String> {
    let place = RealPath::new(Some(path).filter(|path| path.is_absolute())?);
    let relative = place.path().strip_prefix(git::worktree_root(place.path())?).ok()?;
    Some(relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
}
