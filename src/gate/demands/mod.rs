//! What workflows, tiers and the policy's checks demand of a change, beyond one passing review.

mod unlanded;

use unlanded::UnlandedCommits;
pub use unlanded::has_landed;

use crate::git::Change;
use crate::model::{Demand, Next, Oid, Reason, Result, Tier, text};
use crate::policy::{Apply, Sizing};
use crate::project::Project;
use crate::store::Key;
use crate::store::config::Config;
use crate::store::demands::WorkflowRun;
use crate::store::test_runs::{Purpose, Test, TestRun};

/// Where a security audit's own output lives.
const REPORT_DIRS: [&str; 2] = [".review/reports/", ".review/poc/"];

#[derive(Debug, Clone)]
pub struct Demands {
    /// How many distinct models must pass. None need to for a security audit's reports alone.
    pub models: usize,
    /// The change's tier, where tiers apply.
    pub sizing: Option<Sizing>,
    /// The commands that must have passed at the commit, each with its last run.
    pub tests: Vec<(Test, Option<TestRun>)>,
    /// The other demands that are not met, each with the run that makes it.
    lacks: Vec<(Demand, WorkflowRun)>,
    /// The test commands that workflows have set.
    given: Vec<String>,
    /// HEAD, which commands assume.
    head: Option<Oid>,
}

impl Default for Demands {
    fn default() -> Self {
        Self {
            models: 1,
            sizing: None,
            tests: Vec::new(),
            lacks: Vec::new(),
            given: Vec::new(),
            head: None,
        }
    }
}

impl Demands {
    /// Returns what the policy demands where there is no key and no local state: its tiers.
    pub fn of_policy(project: &Project, change: &Change) -> Result<Self> {
        if project.policy()?.tiers.apply == Apply::Always {
            Self::of_tier(project, change, None)
        } else {
            Ok(Self::default())
        }
    }

    pub fn gather(project: &Project, change: &Change) -> Result<Self> {
        let (runs, has_coder) = bound_runs(project, change)?;
        let demanding = |demand| runs.iter().filter(move |run| run.workflow.demands(demand));

        let mut demands = match demanding(Demand::TierReviewers).map(|run| run.tier).max() {
            Some(declared) => Self::of_tier(project, change, declared)?,
            None => Self::of_policy(project, change)?,
        };
        if demands.sizing.is_none() && demanding(Demand::ReviewBeyondReports).next().is_some() {
            let paths = project.repo.changed_paths(&change.base, &change.commit)?;
            let is_report = |path: &str| REPORT_DIRS.iter().any(|dir| path.starts_with(dir));
            if !paths.is_empty() && paths.iter().all(|path| is_report(path)) {
                demands.models = 0;
            }
        }

        let regressions = demanding(Demand::Regression).filter_map(|run| run.test_command.as_ref());
        let has_command = regressions.clone().next().is_some();
        let lacking = [
            (Demand::NothingLands, demanding(Demand::NothingLands).next()),
            (Demand::CoderMarker, demanding(Demand::CoderMarker).find(|_| !has_coder)),
            (Demand::Regression, demanding(Demand::Regression).find(|_| !has_command)),
        ];
        demands
            .lacks
            .extend(lacking.into_iter().filter_map(|(demand, run)| Some((demand, run?.clone()))));

        demands.given = regressions.clone().cloned().collect();
        demands.tests = tests(project, &change.commit, regressions)?;
        demands.head = project.repo.reference("HEAD");
        Ok(demands)
    }

    /// Returns each demand that is not met, apart from the number of models.
    pub fn unmet(&self) -> Vec<Reason> {
        let lacks = self.lacks.iter().map(|(demand, run)| lack(*demand, run));
        lacks
            .chain(self.tests.iter().filter_map(|(test, run)| self.unmet_test(test, run.as_ref())))
            .collect()
    }

    pub fn lacks_coder(&self) -> bool {
        self.lacks.iter().any(|(demand, _)| *demand == Demand::CoderMarker)
    }

    /// Returns the runs that failed at the commit.
    pub fn failed(&self) -> impl Iterator<Item = &TestRun> {
        self.tests.iter().filter_map(|(_, run)| run.as_ref()).filter(|run| !run.passed)
    }

    /// Returns why the number of models is what it is, to end a sentence with.
    pub fn why_models(&self) -> String {
        let sizing = self.sizing.as_ref().filter(|_| self.models > 1);
        sizing.map_or_else(String::new, |sizing| format!(" ({sizing})"))
    }

    fn of_tier(project: &Project, change: &Change, declared: Option<Tier>) -> Result<Self> {
        let policy = project.policy()?;
        let files = project.repo.changed_files(change, |path| policy.is_generated(path))?;
        let sizing = policy.size(&files, declared);
        Ok(Self {
            models: policy.tiers.models(sizing.tier),
            sizing: Some(sizing),
            ..Self::default()
        })
    }

    /// Returns what to do about a failure of `test`.
    pub fn cure(&self, test: &Test) -> String {
        format!("fix what fails, commit, and run mergeseal review{}", self.way_out(test))
    }

    /// Returns what to add to the cure of a `test` that may itself be at fault.
    pub fn way_out(&self, test: &Test) -> &'static str {
        if test.purpose == Purpose::Check && self.given.contains(&test.command) {
            ". That command is an earlier refactor's; if it is wrong, ask a person to run: \
             mergeseal flow finish --drop-demands"
        } else {
            ""
        }
    }

    fn unmet_test(&self, test: &Test, run: Option<&TestRun>) -> Option<Reason> {
        let what = format!("The {} command `{}`", test.purpose, text::clip(&test.command, 120));
        let at = test.commit.short();
        let next = match run {
            Some(run) if run.passed => return None,
            Some(_) => {
                let why = format!("{what} failed at {at}.");
                return Some(Reason::new(why, Next::Demand(self.cure(test))));
            }
            None if self.head.as_ref() == Some(&test.commit) => {
                Next::Review { commit: None, target: None }
            }
            None => Next::Review { commit: Some(test.commit.clone()), target: None },
        };
        Some(Reason::new(format!("{what} has not been run at {at}."), next))
    }
}

/// Words a demand of `run` that is not met. Where the run is active, its own step replaces the advice.
fn lack(demand: Demand, run: &WorkflowRun) -> Reason {
    let workflow = run.workflow;
    match demand {
        Demand::NothingLands => Reason::new(
            format!("{workflow} is active, and nothing lands until its plan is accepted."),
            Next::Demand(format!(
                "finish the plan, as this says: mergeseal status -C {}",
                text::shell_word(&run.worktree.to_string_lossy())
            )),
        ),
        Demand::Regression => Reason::new(
            format!("{workflow} needs a passing regression run, and has no test command."),
            format!("mergeseal flow finish && mergeseal flow start {workflow} --test-command CMD"),
        ),
        _ => Reason::new(
            format!("{workflow} needs a coder marker in this branch's history, and there is none."),
            Next::Demand(format!(
                "have a coder subagent make or check the change while {workflow} is active. If it has ended, start it again"
            )),
        ),
    }
}

/// Returns the runs that have a say in `change`, the open ones first, and whether a coder worked on it.
fn bound_runs(project: &Project, change: &Change) -> Result<(Vec<WorkflowRun>, bool)> {
    let known = runs(project)?;
    if known.is_empty() {
        return Ok((known, false));
    }
    let unlanded = UnlandedCommits::of(project, change)?;
    let mut bound = Vec::new();
    for run in known {
        let is_bound = if run.workflow.demands(Demand::NothingLands) {
            let config = Config::read_active(&run.worktree).ok().flatten();
            config.is_some_and(|config| run.is_described_by(&config))
                && (run.worktree == project.repo.root() || unlanded.holds_work_of(&run)?)
        } else {
            unlanded.holds_work_of(&run)?
        };
        if is_bound {
            bound.push(run);
        }
    }
    bound.sort_by_key(|run| !run.open);
    let key = if bound.is_empty() { None } else { Key::load()? };
    let markers = key.map(|key| project.store.markers(&key)).unwrap_or_default();
    let has_coder = markers.iter().rev().any(|marker| unlanded.shows_coder(marker, &bound));
    Ok((bound, has_coder))
}

/// Returns the runs on record, and what `config.json` says now, which no hook may have seen yet.
fn runs(project: &Project) -> Result<Vec<WorkflowRun>> {
    let (mut runs, here) = (project.store.workflow_runs()?, project.repo.root());
    if let Some(config) = Config::read_active(here)? {
        let same =
            |run: &WorkflowRun| run.open && run.worktree == here && run.is_described_by(&config);
        let recorded = runs.iter().position(same).map(|at| runs.remove(at));
        runs.insert(
            0,
            recorded.map_or_else(|| WorkflowRun::new(here, &config), |run| run.raised_to(&config)),
        );
    }
    Ok(runs)
}

/// A commit has one regression report, so the command of any earlier refactor counts as a check.
fn tests<'a>(
    project: &'a Project,
    commit: &Oid,
    mut regressions: impl Iterator<Item = &'a String>,
) -> Result<Vec<(Test, Option<TestRun>)>> {
    let regression = regressions.next();
    let earlier = regressions.filter(|command| Some(*command) != regression);
    let checks = earlier.chain(&project.policy()?.checks).map(|command| (Purpose::Check, command));
    let mut tests = Vec::new();
    for (purpose, command) in
        regression.map(|command| (Purpose::Regression, command)).into_iter().chain(checks)
    {
        let test = Test { purpose, command: command.clone(), commit: commit.clone() };
        let run = Key::load()?.and_then(|key| project.store.test_run(&key, &test));
        tests.push((test, run));
    }
    tests.dedup();
    Ok(tests)
}
