//! All the unlanded work that has a review, in every repository that this user gates.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::Serialize;
use serde_json::json;

use super::rows::Tips;
use super::{Row, Work, cache};
use crate::git;
use crate::model::{Result, StandingName, text};
use crate::project::{Project, Workspace};
use crate::store::clones;
use crate::store::jobs::Running;
use crate::store::log::Logged;

#[derive(Default)]
pub struct Overview {
    /// What needs a person comes first.
    pub work: Vec<Item>,
    /// What was skipped, what is paused and what could not be reviewed, in sentences.
    pub notes: Vec<String>,
}

pub struct Item {
    /// The top of the main worktree.
    pub repository: PathBuf,
    /// The worktree that has it checked out, or else the main one.
    pub dir: PathBuf,
    pub row: Row,
}

impl Overview {
    /// Looks at the clones on the user's list, and at the one that holds `here`.
    pub fn of_all(here: &Path) -> Result<Self> {
        let mut roots = clones::roots()?;
        // A clone that only an earlier release has reviewed in is on no list.
        if !git::worktree_root(here).is_some_and(|top| roots.iter().any(|root| root == top))
            && let Ok(Some(project)) = Project::find(here)
        {
            let repo = &project.repo;
            let root = repo.main_worktree().unwrap_or_else(|| repo.common_dir().into());
            if !roots.contains(&root) {
                roots.push(root);
            }
        }
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        // One repository that has changed costs more than many that have not, so each thread takes
        // the next one that is left.
        let taken = AtomicUsize::new(0);
        let look = || {
            let mine = std::iter::from_fn(|| roots.get(taken.fetch_add(1, Ordering::Relaxed)));
            Self::of(mine)
        };
        let mut all = Self::default();
        std::thread::scope(|scope| {
            let looks: Vec<_> = (0..threads.min(roots.len())).map(|_| scope.spawn(look)).collect();
            for look in looks {
                let found = look.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                all.work.extend(found.work);
                all.notes.extend(found.notes);
            }
        });
        all.notes.sort();
        all.work.sort_by(|one, other| one.repository.cmp(&other.repository));
        all.work.sort_by_key(|item| {
            (!item.row.needs_a_person(), urgency(item.row.standing), Reverse(item.row.since))
        });
        Ok(all)
    }

    /// Looks at the clones at `roots`. One that cannot be read is skipped with a note.
    pub fn of<'a>(roots: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        let mut overview = Self::default();
        for root in roots {
            let shown = root.display();
            if clones::is_gone(root) {
                let note = format!(
                    "Skipped {shown}, which has gone. `mergeseal prune`, in any other repository, forgets it."
                );
                overview.notes.push(note);
            } else if let Err(error) = overview.add(root) {
                overview.notes.push(format!("Skipped {shown}: {error}"));
            }
        }
        overview
    }

    /// Keeps only the work that needs a person.
    #[must_use]
    pub fn for_a_person(mut self) -> Self {
        self.work.retain(|item| item.row.needs_a_person());
        self
    }

    fn add(&mut self, root: &Path) -> Result<()> {
        // Its config may be the author's, who could name any program as the way to its remote.
        let project = &Project::open(root)?.offline();
        if !(Workspace { roots: vec![root.into()] }).covers(project) {
            return Ok(());
        }
        let shown = root.display();
        self.notes.extend(project.store.pause().map(|pause| format!("In {shown}, {pause}")));
        let tips = Tips::of(&project.repo);
        let (mut rows, faults) = cache::rows_of(project, &tips)?;
        self.notes.extend(faults.iter().map(|fault| format!("In {shown}, skipped {fault}")));
        self.notes.extend(outage(project, &tips, &rows).map(|what| format!("In {shown}, {what}")));
        for running in project.store.running_reviews(None) {
            add_running(&mut rows, running);
        }
        for row in rows {
            let home = tips.worktrees.iter().find(|worktree| {
                worktree.branch == row.branch && worktree.head.as_ref() == Some(&row.commit)
            });
            let dir = home.map_or(root, |worktree| &worktree.root).into();
            self.work.push(Item { repository: root.into(), dir, row });
        }
        Ok(())
    }
}

/// Says why a branch that still waits got no review, as after a login has expired in the night.
/// With no record it has no row, and the morning would look as if nothing had been tried.
fn outage(project: &Project, tips: &Tips, rows: &[Row]) -> Option<String> {
    let entry = project.store.last_outage()?;
    let Logged::DidNotRun { commit, reviewer, cause } = &entry.event else { return None };
    let (branch, _) = tips.local.iter().find(|(name, tip)| {
        tip == commit && entry.branch.as_ref().is_none_or(|branch| branch == name)
    })?;
    let has_its_answer = |row: &Row| {
        row.commit == *commit && (row.is_over_budget || row.standing != StandingName::Unreviewed)
    };
    let work = Work::at(project, Some(branch.clone()), commit.clone());
    if rows.iter().any(has_its_answer) || work.change(project).ok()?.is_empty() {
        return None;
    }
    let ago = text::age(entry.time.elapsed());
    Some(format!("{branch} could not be reviewed {ago} ago, by {reviewer} ({cause})"))
}

fn add_running(rows: &mut Vec<Row>, running: Running) {
    let known = rows.iter().position(|row| row.commit == running.commit);
    if known.is_some_and(|at| rows[at].standing != StandingName::Unreviewed) {
        return;
    }
    let known = known.map(|at| rows.remove(at));
    let summary = match running.reviewers.join(", ") {
        nobody if nobody.is_empty() => "no reviewer has been asked yet".into(),
        reviewers => reviewers,
    };
    rows.push(Row {
        branch: known.as_ref().map_or(running.branch, |row| row.branch.clone()),
        commit: running.commit,
        target: known.and_then(|row| row.target),
        standing: StandingName::Reviewing,
        rests_on_a_person: false,
        is_over_budget: false,
        since: running.since,
        summary,
    });
}

fn urgency(standing: StandingName) -> u8 {
    match standing {
        StandingName::NeedsPerson => 0,
        StandingName::Blocked => 1,
        StandingName::Reviewing => 2,
        StandingName::Unreviewed => 3,
        StandingName::Overruled => 4,
        StandingName::Passed => 5,
    }
}

impl Item {
    /// Returns the subcommand to run next in `dir`, and its arguments. What can land needs none.
    pub fn step(&self) -> Option<(&'static str, String)> {
        let Row { branch, commit, target, standing, .. } = &self.row;
        match standing {
            StandingName::NeedsPerson | StandingName::Blocked => {
                Some(("show", branch.as_deref().map_or(commit.short().into(), text::shell_word)))
            }
            StandingName::Unreviewed | StandingName::Reviewing => {
                let target = target.iter().map(|it| format!(" --target {}", text::shell_word(it)));
                Some(("review", format!("{}{}", commit.short(), target.collect::<String>())))
            }
            StandingName::Passed | StandingName::Overruled => None,
        }
    }

    /// Returns that step as an agent may run it: a permission entry goes by the first two words.
    pub fn next(&self) -> Option<String> {
        let dir = text::shell_word(&self.dir.to_string_lossy());
        self.step().map(|(verb, arguments)| format!("mergeseal {verb} -C {dir} {arguments}"))
    }
}

impl Serialize for Item {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Row { branch, commit, standing, since, .. } = &self.row;
        let item = json!({
            "repository": self.repository.to_string_lossy(), "branch": branch, "commit": commit,
            "standing": standing, "since": since, "next": self.next(),
        });
        item.serialize(serializer)
    }
}
