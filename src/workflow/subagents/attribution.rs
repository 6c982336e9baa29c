//! Whose call is it? Cursor gives a subagent a new conversation and rarely links it to its spawn.

use std::path::Path;
use std::time::Duration;

use crate::model::{Result, Role, Time};
use crate::project::Project;
use crate::store::Key;
use crate::store::roles::{Binding, Launch, RoleRecord};
use crate::workflow::Flow;
use crate::workflow::flow::lock;

/// A spawn whose subagent has made no call by now never started, or ended unseen.
const UNHEARD_FOR: Duration = Duration::from_mins(10);
/// The stop of a subagent in the background is never reported.
const LONGEST_LIFE: Duration = Duration::from_hours(4);

/// What a Cursor event says of its caller.
#[derive(Debug, Clone, Copy, Default)]
pub struct Conversation<'a> {
    pub id: Option<&'a str>,
    pub parent_call_id: Option<&'a str>,
    pub transcript: Option<&'a Path>,
}

impl Conversation<'_> {
    /// Reads `<parent>/subagents/<child>.jsonl`.
    fn parent(&self) -> Option<&str> {
        let mut dirs = self.transcript?.to_str()?.rsplit(['/', '\\']).skip(1);
        (dirs.next()? == "subagents").then(|| dirs.next())?
    }
}

#[derive(Debug, PartialEq, Eq)]
enum Inference {
    /// Nothing new has been learnt.
    Plays(Role),
    /// The caller is the subagent of the spawn at this index.
    Binds { spawn: usize, certain: bool },
}

/// Returns the caller's role, and remembers which spawn it belongs to.
pub fn role_of(project: &Project, caller: &Conversation) -> Result<Role> {
    let is_child = caller.parent_call_id.is_some() || caller.parent().is_some();
    if !is_child && caller.id.is_none_or(|id| project.store.is_lead(id)) {
        return Ok(Role::Lead);
    }
    let _lock = lock(project)?;
    let key = Key::load_or_create()?;
    let mut spawns = project.store.roles(&key, project.repo.root());
    match infer(&spawns, caller, Time::elapsed) {
        Inference::Plays(role) => Ok(role),
        Inference::Binds { spawn, certain } => {
            let spawn = &mut spawns[spawn];
            spawn.child = caller.id.map(|id| Binding { conversation_id: id.into(), certain });
            project.store.save_role(&key, spawn)?;
            Ok(spawn.role)
        }
    }
}

fn infer(
    spawns: &[RoleRecord],
    caller: &Conversation,
    age: impl Fn(Time) -> Duration,
) -> Inference {
    let is_open = |spawn: &RoleRecord| {
        let life = if spawn.child.is_some() { LONGEST_LIFE } else { UNHEARD_FOR };
        spawn.active && spawn.launch != Launch::Named && age(spawn.started_at) < life
    };
    let binding = |spawn: &RoleRecord| {
        spawn.child.clone().filter(|child| Some(child.conversation_id.as_str()) == caller.id)
    };
    if let Some(spawn) =
        spawns.iter().position(|spawn| Some(spawn.subagent_id.as_str()) == caller.parent_call_id)
    {
        let is_known = binding(&spawns[spawn]).is_some_and(|child| child.certain);
        return if is_known {
            Inference::Plays(spawns[spawn].role)
        } else {
            Inference::Binds { spawn, certain: true }
        };
    }
    // A guess lapses with its spawn. A certain link also holds when the subagent is resumed.
    let is_bound =
        |spawn: &&RoleRecord| binding(spawn).is_some_and(|child| child.certain || is_open(spawn));
    if let Some(spawn) = spawns.iter().rfind(is_bound) {
        return Inference::Plays(spawn.role);
    }

    let parent = caller.parent();
    let could_be = |spawn: &RoleRecord| {
        is_open(spawn)
            && spawn.child.as_ref().is_none_or(|child| !child.certain)
            && parent.is_none_or(|parent| {
                spawn.conversation_id.as_deref().is_none_or(|spawner| spawner == parent)
            })
    };
    let open: Vec<_> = spawns.iter().enumerate().filter(|(_, spawn)| could_be(spawn)).collect();
    // Had a refusal not been enforced, the lead would not have gone on to spawn something else.
    let is_superseded = |at: usize| {
        spawns[at].launch == Launch::Refused
            && spawns[at..].iter().any(|later| later.launch != Launch::Refused)
    };
    let unheard: Vec<_> =
        open.iter().filter(|(at, spawn)| spawn.child.is_none() && !is_superseded(*at)).collect();
    let roles: Vec<_> = unheard.iter().map(|(_, spawn)| spawn.role).collect();
    match unheard.first() {
        Some((spawn, first))
            if roles.iter().all(|role| *role == first.role)
                || roles.iter().all(|role| role.reads_only()) =>
        {
            Inference::Binds { spawn: *spawn, certain: parent.is_some() && roles.len() == 1 }
        }
        Some(_) => Inference::Plays(strictest(&roles)),
        None => {
            // A stranger may have been taken for the child, so this could be the real one.
            let guessed: Vec<_> = open
                .iter()
                .filter(|(_, spawn)| spawn.child.is_some())
                .map(|(_, spawn)| spawn.role)
                .collect();
            let is_root = guessed.is_empty() && parent.is_none() && caller.parent_call_id.is_none();
            Inference::Plays(if is_root { Role::Lead } else { strictest(&guessed) })
        }
    }
}

/// Returns a role that may do no more than any of `roles`.
fn strictest(roles: &[Role]) -> Role {
    let within = |role: Role, other: Role| {
        role == other || role.reads_only() || (role, other) == (Role::Tester, Role::Coder)
    };
    roles
        .iter()
        .copied()
        .find(|role| roles.iter().all(|other| within(*role, *other)))
        .unwrap_or(Role::Unknown)
}

/// Notes that `conversation` did what only a root does: began, took a prompt or ended a turn.
/// The subagents that it waited for are then over, though a prompt may arrive while one works.
pub fn note_lead(flow: &Flow, conversation: &str, turn_has_ended: bool) -> Result<()> {
    let store = &flow.project.store;
    store.save_lead(conversation)?;
    for before in store.roles(&flow.key, flow.project.repo.root()) {
        let mut spawn = before.clone();
        spawn.child.take_if(|child| child.conversation_id == conversation);
        let was_awaited = matches!(spawn.launch, Launch::Foreground | Launch::Refused)
            && (turn_has_ended || spawn.child.is_none());
        spawn.active &= !(was_awaited && spawn.conversation_id.as_deref() == Some(conversation));
        if spawn != before {
            store.save_role(&flow.key, &spawn)?;
        }
    }
    Ok(())
}

/// A conversation that spawns, and is nobody's subagent, leads.
pub fn note_spawner(flow: &Flow, conversation: &str) -> Result<()> {
    let spawns = flow.project.store.roles(&flow.key, flow.project.repo.root());
    let caller = Conversation { id: Some(conversation), ..Conversation::default() };
    let leads = infer(&spawns, &caller, Time::elapsed) == Inference::Plays(Role::Lead);
    if leads { flow.project.store.save_lead(conversation) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Workflow;

    fn spawn(role: Role, child: Option<&str>) -> RoleRecord {
        RoleRecord {
            schema_version: 1,
            subagent_id: role.to_string(),
            subagent_type: role.to_string(),
            role,
            model: None,
            workflow: Workflow::MultiAgentPr,
            session_id: None,
            worktree: "/repo".into(),
            conversation_id: Some("lead".into()),
            launch: Launch::Background,
            child: child.map(|id| Binding { conversation_id: id.into(), certain: false }),
            head_sha: None,
            active: true,
            started_at: Time::now(),
            stopped_at: None,
        }
    }

    fn after(minutes: u64, spawns: &[RoleRecord], id: &str) -> Inference {
        infer(spawns, &Conversation { id: Some(id), ..Conversation::default() }, |_| {
            Duration::from_mins(minutes)
        })
    }

    #[test]
    fn open_spawns_expire() {
        let unheard = [spawn(Role::Reviewer, None)];
        assert_eq!(after(9, &unheard, "x"), Inference::Binds { spawn: 0, certain: false });
        assert_eq!(after(11, &unheard, "x"), Inference::Plays(Role::Lead));
        let heard = [spawn(Role::Reviewer, Some("x"))];
        assert_eq!(after(200, &heard, "x"), Inference::Plays(Role::Reviewer));
        assert_eq!(after(241, &heard, "x"), Inference::Plays(Role::Lead));
    }

    #[test]
    fn several_candidates_give_a_role_that_is_within_each() {
        for (roles, role) in [
            ([Role::Coder, Role::Reviewer], Role::Reviewer),
            ([Role::Coder, Role::Tester], Role::Tester),
            ([Role::Architect, Role::Tester], Role::Unknown),
        ] {
            assert_eq!(after(0, &roles.map(|role| spawn(role, None)), "x"), Inference::Plays(role));
        }
    }
}
