//! Puts one call before the gate and the permissions. Nothing is changed until it is recorded.

use std::path::Path;
use std::rc::Rc;

use super::{Event, EventKind, HookReply, KeptShell, Tool, workflow};
use crate::command::McpCall;
use crate::env;
use crate::gate::{self, Judgement};
use crate::git_hook::may_be_skipped_by;
use crate::landing::{self, Effect, Landing, Reading, Update};
use crate::model::{Denial, Reason, Role, text};
use crate::permissions::{self, Action};
use crate::project::Project;
use crate::store::log::{Logged, Outcome};

/// What was found in one call, and what stands against it.
#[derive(Default)]
pub struct CallAssessment {
    /// The call in short, for messages and the log.
    call: String,
    pub readings: Vec<Reading>,
    pub judged: Vec<Judged>,
}

/// One landing, or one thing that the caller may not do.
pub struct Judged {
    pub spelling: String,
    project: Option<Rc<Project>>,
    pub judgement: Judgement,
}

impl CallAssessment {
    pub fn on(event: &Event) -> Self {
        let mut assessment = Self::default();
        match &event.kind {
            EventKind::BeforeTool(tool) => assessment.weigh(event, tool),
            EventKind::ConfigChange(path) => {
                assessment.call = format!("the change to {}", path.display());
                assessment.object(event, permissions::check_changed_settings(path));
            }
            EventKind::SubagentStart(_) => assessment.call = Action::Spawn.to_string(),
            _ => {}
        }
        assessment
    }

    /// Judges landings that were found some other way than in an event. `shell_dir` is where the
    /// agent's shell is, if that is known.
    pub fn on_reading(call: &str, reading: Reading, shell_dir: Option<&Path>) -> Self {
        let mut assessment = Self { call: call.into(), ..Self::default() };
        assessment.add(reading, shell_dir);
        assessment
    }

    /// Returns the repositories that were opened to judge a landing.
    pub fn projects(&self) -> impl Iterator<Item = &Project> {
        self.judged.iter().filter_map(|judged| judged.project.as_deref())
    }

    fn weigh(&mut self, event: &Event, tool: &Tool) {
        match tool {
            Tool::Shell { command, dialect } => {
                let shells = KeptShell::of(event);
                let only_dir =
                    if let [dir] = &shells.dirs[..] { Some(dir.as_path()) } else { None };
                for shell in shells.each(*dialect) {
                    self.add(landing::read_shell(command, shell, &event.workspace), only_dir);
                }
            }
            Tool::Mcp { server, name, input } => {
                for call in McpCall::each(name, input) {
                    for dir in possible_dirs(event) {
                        let reading = landing::read_mcp(server, name, &call, dir, &event.workspace);
                        self.add(reading, event.dir());
                    }
                }
            }
            Tool::Edit(_) | Tool::Read(_) | Tool::Spawn(_) | Tool::Other(_) => {}
        }
        let action = match tool {
            Tool::Shell { command, .. } => Action::Run { text: command, readings: &self.readings },
            Tool::Edit(edits) => Action::Edit(edits),
            Tool::Read(path) => Action::Read(path.as_deref()),
            Tool::Mcp { name, input, .. } => Action::CallMcp { name, input },
            Tool::Spawn(_) => Action::Spawn,
            Tool::Other(name) => Action::UseTool(name),
        };
        let role = if env::in_review() { Some(Role::Reviewer) } else { workflow::role(event) };
        let objections = permissions::check(&action, role, event.dir());
        self.call = action.to_string();
        self.object(event, objections);
    }

    fn add(&mut self, reading: Reading, shell_dir: Option<&Path>) {
        // Nearly every call has no landing, and its words need no second look.
        let may_skip_git_hook =
            !reading.landings.is_empty() && reading.commands.iter().any(may_be_skipped_by);
        for landing in &reading.landings {
            self.judged.push(judge(landing, shell_dir, may_skip_git_hook));
        }
        self.readings.push(reading);
    }

    /// Adds reasons against the call that are not about a landing.
    pub(super) fn object(&mut self, event: &Event, reasons: impl IntoIterator<Item = Reason>) {
        let subject = text::clip(&self.call, 100);
        let subject =
            if self.readings.is_empty() { subject.into() } else { format!("`{subject}`") };
        if let Some(denial) = Denial::of(&subject, reasons) {
            let project = event.dir().and_then(|dir| Project::find(dir).ok().flatten());
            let project = project.filter(|project| event.workspace.covers(project)).map(Rc::new);
            self.judged.push(Judged {
                spelling: self.call.clone(),
                project,
                judgement: Judgement::Shut(denial),
            });
        }
    }

    pub fn reply(&self) -> HookReply {
        let denials = |outcome| {
            let judged = self.judged.iter().filter(move |judged| judged.outcome() == outcome);
            judged.filter_map(Judged::denial).cloned().reduce(Denial::and)
        };
        let warning = || denials(Outcome::Warn).map(HookReply::Warn);
        denials(Outcome::Deny).map(HookReply::Deny).or_else(warning).unwrap_or(HookReply::NoOpinion)
    }

    /// Logs the decision, and notes what follows from letting the call through.
    pub fn record(&self, host: &str, call_id: Option<&str>) {
        let (decision, reasons) = match self.reply() {
            HookReply::Deny(denial) => (Outcome::Deny, denial.reasons().to_vec()),
            HookReply::Warn(denial) => (Outcome::Warn, denial.reasons().to_vec()),
            _ => (Outcome::Pass, Vec::new()),
        };
        if decision != Outcome::Deny {
            self.readings.iter().for_each(Reading::let_through);
        }
        let mut deciding = self.judged.iter().filter(|judged| judged.outcome() == decision);
        if let Some((judged, project)) =
            deciding.find_map(|judged| Some((judged, judged.project.as_ref()?)))
        {
            let branch = self.branch_of(judged);
            project.store.log_on(
                branch.as_deref(),
                Logged::Decision {
                    host: host.into(),
                    call: call_id.map(text::digest),
                    command: judged.spelling.clone(),
                    decision,
                    reasons: match &judged.judgement {
                        Judgement::Open(grounds) => vec![grounds.to_string()],
                        Judgement::Shut(_) => {
                            reasons.into_iter().map(|reason| reason.why).collect()
                        }
                    },
                },
            );
        }
    }

    /// Returns the branch that would land.
    fn branch_of(&self, judged: &Judged) -> Option<String> {
        let mut landings = self.readings.iter().flat_map(|reading| &reading.landings);
        let landing = landings.find(|landing| landing.spelling == judged.spelling)?;
        let Effect::Known { project, update, .. } = &landing.effect else { return None };
        let (repo, commit) = (&project.repo, update.commit()?);
        // Listing every branch would slow a push down, and its command names any but the checked-out one.
        let named =
            landing.spelling.split([' ', '+']).filter_map(|word| Some(word.split_once(':')?.0));
        let mut likely = named.map(str::to_owned).chain(repo.head_branch());
        let found = likely
            .find(|name| repo.reference(&format!("refs/heads/{name}")).as_ref() == Some(commit));
        found.or_else(|| matches!(update, Update::Merge { .. }).then(|| repo.branch_at(commit))?)
    }
}

impl Judged {
    fn denial(&self) -> Option<&Denial> {
        match &self.judgement {
            Judgement::Open(_) => None,
            Judgement::Shut(denial) => Some(denial),
        }
    }

    fn outcome(&self) -> Outcome {
        match self.denial() {
            None => Outcome::Pass,
            Some(_) if self.project.as_ref().is_some_and(|project| project.only_warns()) => {
                Outcome::Warn
            }
            Some(_) => Outcome::Deny,
        }
    }
}

fn judge(landing: &Landing, shell_dir: Option<&Path>, may_skip_git_hook: bool) -> Judged {
    let subject = format!("`{}`", text::clip(&crate::model::redact(&landing.spelling), 160));
    let (project, judgement) = match &landing.effect {
        Effect::Known { project, target, update } => (
            Some(project),
            match gate::judge_landing(project, target, update, may_skip_git_hook) {
                Judgement::Shut(denial) => {
                    let step = update.commit().and_then(|commit| {
                        crate::workflow::in_place_of(project, commit, target, &denial.first().next)
                    });
                    let denial = denial.with_next(step);
                    let context = Denial::of(&subject, landing.context.clone());
                    Judgement::Shut(
                        context
                            .into_iter()
                            .fold(denial.about(subject), |denial, context| context.and(denial)),
                    )
                }
                open @ Judgement::Open(_) => open,
            },
        ),
        Effect::Unknown { project, reason } => {
            (project.as_ref(), Judgement::Shut(Denial::new(subject, reason.clone())))
        }
    };
    let judgement = match (judgement, project) {
        (Judgement::Shut(denial), Some(project)) if !is_in(shell_dir, project) => {
            Judgement::Shut(denial.in_dir(project.repo.root()))
        }
        (judgement, _) => judgement,
    };
    Judged { spelling: landing.spelling.clone(), project: project.cloned(), judgement }
}

/// Returns whether a command that is run in `dir` is about `project`'s own worktree.
fn is_in(dir: Option<&Path>, project: &Project) -> bool {
    let real = |dir: &Path| dunce::canonicalize(dir).ok();
    let dir = dir.and_then(real);
    dir.as_deref().and_then(crate::git::worktree_root) == real(project.repo.root()).as_deref()
}

/// Cursor often leaves the directory out. With several roots the call could then start in any.
fn possible_dirs(event: &Event) -> Vec<Option<&Path>> {
    match (&event.cwd, event.workspace.roots.as_slice()) {
        (None, roots @ [_, _, ..]) => roots.iter().map(|root| Some(root.as_path())).collect(),
        _ => vec![event.dir()],
    }
}
