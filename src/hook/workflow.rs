//! The events that a workflow meets. None of this can shut or open the gate, so it all fails open.

use std::path::{Path, PathBuf};

use super::{Event, EventKind, HookReply, Host, Spawn, Tool};
use crate::model::{Denial, Reason, Result, Role};
use crate::project::Project;
use crate::store::config::Config;
use crate::store::roles::Launch;
use crate::workflow::subagents::{self, Casting, Conversation, Ending, Subagent};
use crate::workflow::{AtStop, Flow, at_stop, hints, reconcile, summarise};
use crate::{env, git};

/// Returns the caller's role, or `None` if no workflow is active.
pub fn role(event: &Event) -> Option<Role> {
    let (worktree, config) = workflow_of(event)?;
    // A typing mistake in the config must not lift the limits.
    let config = config
        .map_or_else(|_| Some(Config::default()), |config| config.active.then_some(config))?;
    let caller = &event.caller;
    if event.host == Host::Cursor {
        let conversation = Conversation {
            id: caller.session.as_deref(),
            parent_call_id: caller.parent_call_id.as_deref(),
            transcript: caller.transcript.as_deref(),
        };
        let role = Project::open(&worktree)
            .and_then(|project| subagents::role_of(&project, &conversation));
        return Some(role.unwrap_or(Role::Lead));
    }
    let casting = Casting {
        agent_type: caller.agent_type.as_deref().unwrap_or_default(),
        prompt: "",
        readonly: false,
    };
    Some(caller.agent_id.as_ref().map_or(Role::Lead, |_| casting.role_in(&worktree, &config)))
}

/// Returns why `spawn` does not fit the phase; if it fits, records it.
pub fn check_spawn(event: &Event, spawn: &Spawn) -> Option<Reason> {
    if env::in_review() {
        return None;
    }
    let (worktree, _) = workflow_of(event)?;
    let project = Project::open(&worktree).ok()?;
    let mut flow = Flow::open(&project).ok()??;
    let subagent = spawned(event, spawn);
    let misfit = subagents::misfit(&flow, &subagent);
    // Claude's spawn has no id in common with its subagent, and its start is always reported.
    if event.host == Host::Cursor && (misfit.is_none() || project.only_warns()) {
        let _ = subagents::started(&mut flow, &subagent);
    }
    misfit
}

/// Sees every event.
pub fn observe(event: &Event) -> HookReply {
    if env::in_review() {
        return HookReply::NoOpinion;
    }
    let reply = match workflow_of(event) {
        Some((worktree, Ok(config))) if config.active || config.deactivated_at.is_none() => {
            follow(event, &worktree)
        }
        Some((_, Err(error))) => Err(error),
        _ => suggest(event),
    };
    reply.unwrap_or_else(|error| {
        let Reason { why, next, .. } = error.into();
        let message = format!("mergeseal cannot follow the workflow. {why}\nNext: {next}");
        match event.kind {
            EventKind::Stop { .. } => HookReply::Notice(message),
            EventKind::SessionStart | EventKind::PromptSubmit(_) => HookReply::Context(message),
            _ => HookReply::NoOpinion,
        }
    })
}

/// Returns the worktree whose `config.json` governs the event, an active one by preference.
fn workflow_of(event: &Event) -> Option<(PathBuf, Result<Config>)> {
    let own = event.dir().and_then(git::worktree_root);
    let caller = &event.caller;
    let roots = event.workspace.roots.iter();
    // A subagent answers to its session's workflow even from a worktree of its own, or from none.
    let may_roam = event.host == Host::Cursor || caller.agent_id.is_some();
    let enclosing = own
        .and_then(Path::parent)
        .filter(|dir| dir.ends_with(".claude/worktrees"))
        .and_then(git::worktree_root);
    let others = roots
        .filter_map(|root| git::worktree_root(root))
        .chain(enclosing)
        .filter(|root| may_roam && Some(*root) != own);
    let mut found = own
        .into_iter()
        .chain(others)
        .filter_map(|root| Some((root.to_owned(), Config::read(root).transpose()?)));
    let is_off =
        |(_, config): &(_, Result<Config>)| config.as_ref().is_ok_and(|config| !config.active);
    let first = found.next()?;
    Some(if is_off(&first) { found.find(|other| !is_off(other)).unwrap_or(first) } else { first })
}

fn follow(event: &Event, worktree: &Path) -> Result<HookReply> {
    let project = Project::open(worktree)?;
    let Some(flow) = Flow::open(&project)? else { return suggest(event) };
    let is_cursor = event.host == Host::Cursor;
    let is_between_turns = matches!(
        event.kind,
        EventKind::SessionStart | EventKind::PromptSubmit(_) | EventKind::Stop { .. }
    );
    if let Some(conversation) = &event.caller.session
        && is_cursor
        && is_between_turns
    {
        subagents::note_lead(&flow, conversation, matches!(event.kind, EventKind::Stop { .. }))?;
    }
    // An aborted turn sets nothing off.
    if matches!(event.kind, EventKind::Stop { completed: false, .. }) {
        return Ok(HookReply::NoOpinion);
    }
    let Some(mut flow) = reconcile(flow)? else { return Ok(HookReply::NoOpinion) };
    match &event.kind {
        EventKind::SubagentStart(_)
        | EventKind::SubagentStop(_)
        | EventKind::AfterTool { tool: Tool::Spawn(_), .. } => {
            follow_subagent(event, &project, &mut flow)
        }
        EventKind::Stop { follow_ups, waiting: false, .. } => {
            // Cursor says how often a hook has continued this turn. The other hosts say only whether one
            // has, so assume the worst: otherwise the turn could be continued without end.
            let follow_ups = if is_cursor || *follow_ups == 0 { *follow_ups } else { u64::MAX };
            Ok(match at_stop(&mut flow, follow_ups)? {
                AtStop::Nothing => HookReply::NoOpinion,
                AtStop::FollowUp(message) => HookReply::FollowUp(message),
                AtStop::Notice(message) => HookReply::Notice(message),
            })
        }
        EventKind::SessionStart => {
            let state = [format!("mergeseal: {}", summarise(&flow).with_next())];
            Ok(context(state.into_iter().chain(hints::at_session_start(&project))))
        }
        // Claude starts a session after compacting. Cursor cannot add context here, and its editor
        // may drop that of a session's start, so it is told at each prompt and after a compaction.
        EventKind::PreCompact if is_cursor => {
            flow.set_compacted(true)?;
            Ok(HookReply::Context(flow.reminder()))
        }
        EventKind::PromptSubmit(_) | EventKind::AfterTool { .. }
            if is_cursor && flow.was_compacted() =>
        {
            flow.set_compacted(false)?;
            Ok(HookReply::Context(format!("mergeseal: {}", summarise(&flow).with_next())))
        }
        EventKind::PromptSubmit(_) if is_cursor => Ok(HookReply::Context(flow.reminder())),
        _ => Ok(HookReply::NoOpinion),
    }
}

fn follow_subagent(event: &Event, project: &Project, flow: &mut Flow) -> Result<HookReply> {
    let own = event.dir().and_then(|dir| Project::open(dir).ok());
    let own = own.filter(|own| own.repo.common_dir() == project.repo.common_dir());
    let host = event.host.name().to_owned();
    let ending = |completed| Ending {
        completed,
        report: None,
        conversation: None,
        host: &host,
        event: &event.name,
        workplace: own.as_ref().unwrap_or(project),
    };
    match &event.kind {
        EventKind::SubagentStart(started) => {
            let mut subagent = reported(event, started);
            let misfit =
                if event.host == Host::Cursor { subagents::misfit(flow, &subagent) } else { None };
            if misfit.is_some() && !project.only_warns() {
                subagent.launch = Launch::Refused;
            }
            subagents::started(flow, &subagent)?;
            return Ok(misfit.map_or(HookReply::NoOpinion, |misfit| {
                HookReply::Deny(Denial::new("the subagent", misfit))
            }));
        }
        // Claude's compaction stops a subagent that has no type and never started.
        EventKind::SubagentStop(stopped)
            if stopped.agent_type.is_some() || event.host == Host::Cursor =>
        {
            let report = stopped.report.as_deref();
            let conversation = stopped.conversation.as_deref();
            subagents::stopped(
                flow,
                &reported(event, stopped),
                &Ending { report, conversation, ..ending(stopped.completed) },
            )?;
        }
        // Cursor's CLI reports only the call. For a subagent in the background that is its launch.
        EventKind::AfterTool { tool: Tool::Spawn(spawn), outcome }
            if event.host == Host::Cursor =>
        {
            let has_succeeded = *outcome == super::ToolOutcome::Succeeded;
            if !has_succeeded || !spawn.background {
                subagents::stopped(flow, &spawned(event, spawn), &ending(has_succeeded))?;
            }
        }
        _ => {}
    }
    Ok(HookReply::NoOpinion)
}

/// Offers a workflow where none is active.
fn suggest(event: &Event) -> Result<HookReply> {
    let worktree =
        || event.dir().and_then(git::worktree_root).filter(|root| hints::are_wanted(root));
    Ok(match &event.kind {
        EventKind::SessionStart => {
            let project = worktree().map(Project::open).transpose()?;
            let project = project.filter(|project| event.workspace.covers(project));
            context(project.iter().flat_map(|project| {
                [hints::at_session_start(project), hints::about_knowledge(project)].concat()
            }))
        }
        EventKind::PromptSubmit(prompt) if !prompt.starts_with("<task-notification>") => {
            context(worktree().and_then(|root| hints::for_prompt(root, prompt)))
        }
        _ => HookReply::NoOpinion,
    })
}

fn context(lines: impl IntoIterator<Item = String>) -> HookReply {
    let lines: Vec<_> = lines.into_iter().collect();
    if lines.is_empty() { HookReply::NoOpinion } else { HookReply::Context(lines.join("\n")) }
}

fn spawned<'a>(event: &'a Event, spawn: &'a Spawn) -> Subagent<'a> {
    let is_cursor = event.host == Host::Cursor;
    Subagent {
        id: event.call_id.as_deref(),
        casting: Casting {
            agent_type: spawn.agent_type.as_deref().unwrap_or_default(),
            prompt: if is_cursor { &spawn.prompt } else { "" },
            readonly: is_cursor && spawn.readonly,
        },
        model: spawn.model.as_deref(),
        parent: event.caller.session.as_deref(),
        launch: if spawn.background { Launch::Background } else { Launch::Foreground },
    }
}

fn reported<'a>(event: &'a Event, subagent: &'a super::Subagent) -> Subagent<'a> {
    Subagent {
        id: subagent.id.as_deref(),
        casting: Casting {
            agent_type: subagent.agent_type.as_deref().unwrap_or_default(),
            prompt: subagent.task.as_deref().unwrap_or_default(),
            readonly: false,
        },
        model: subagent.model.as_deref(),
        parent: event.caller.session.as_deref(),
        launch: if event.host == Host::Cursor { Launch::Foreground } else { Launch::Named },
    }
}
