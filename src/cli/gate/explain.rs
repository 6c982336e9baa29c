//! `mergeseal explain`

use serde_json::json;

use crate::cli::ui::{self, Format, Tone};
use crate::gate::Judgement;
use crate::hook::{CallAssessment, Caller, Event, EventKind, HookReply, Host, Judged, Tool};
use crate::landing::{Dialect, Effect, Landing, Update};
use crate::model::{Exit, Result, redact, text};
use crate::project::Workspace;
use crate::shell::Word;

#[derive(clap::Args)]
pub struct Args {
    /// The command, in one pair of quotes
    command: String,
    /// Read the command as PowerShell
    #[arg(long)]
    powershell: bool,
    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &Args) -> Result<Exit> {
    let dir = std::env::current_dir()?;
    let dialect = if args.powershell { Dialect::PowerShell } else { Dialect::Bash };
    let assessment = CallAssessment::on(&Event {
        host: Host::Claude,
        name: "PreToolUse".into(),
        kind: EventKind::BeforeTool(Tool::Shell { command: args.command.clone(), dialect }),
        workspace: Workspace { roots: vec![dir.clone()] },
        cwd: Some(dir),
        caller: Caller::default(),
        call_id: None,
    });
    let commands = assessment.readings.iter().flat_map(|reading| &reading.commands);
    let commands: Vec<_> = commands
        .map(|command| command.words.iter().map(Word::pattern).collect::<Vec<_>>().join(" "))
        .map(|command| redact(&command))
        .collect();
    // Landings are judged first, and in order.
    let landings =
        assessment.readings.iter().flat_map(|reading| &reading.landings).zip(&assessment.judged);
    let landings: Vec<_> =
        landings.map(|(landing, judged)| (landing, describe(landing, judged))).collect();
    let left_to_git: Vec<_> =
        assessment.readings.iter().flat_map(|reading| &reading.left_to_git).collect();
    let (decision, message, exit) = match assessment.reply() {
        HookReply::Deny(denial) => ("deny", Some(denial.to_string()), Exit::Blocked),
        HookReply::Warn(denial) => ("warn", Some(denial.as_warning()), Exit::Done),
        HookReply::NoOpinion
        | HookReply::FollowUp(_)
        | HookReply::Context(_)
        | HookReply::Notice(_) => ("pass", None, Exit::Done),
    };
    if args.format.json {
        let landings = landings
            .iter()
            .map(|(landing, effect)| json!({"command": landing.spelling, "effect": effect}));
        let landings: Vec<_> = landings.collect();
        ui::json(
            &json!({"decision": decision, "message": message, "commands": commands, "landings": landings, "left_to_git": left_to_git}),
        );
        return Ok(exit);
    }
    for command in commands.iter().filter(|command| !command.is_empty()) {
        ui::say(format_args!("runs  {}", text::line(&text::clip(command, 160))));
    }
    for (landing, effect) in &landings {
        ui::labelled(Tone::Note, "lands", format_args!("`{}` {effect}", landing.spelling));
    }
    for push in &left_to_git {
        let what =
            format_args!("`{push}` cannot be resolved yet; git's pre-push hook will judge it");
        ui::labelled(Tone::Note, "later", what);
    }
    match message {
        Some(message) => ui::say(format_args!("\n{message}")),
        None if landings.is_empty() && left_to_git.is_empty() => {
            ui::say("\nNo objection: nothing here moves a protected branch.");
        }
        None => ui::say("\nNo objection."),
    }
    Ok(exit)
}

fn describe(landing: &Landing, judged: &Judged) -> String {
    let effect = match &landing.effect {
        Effect::Known { target, update: Update::Push { commit, .. }, .. } => {
            format!("sets {target} to {}", commit.short())
        }
        Effect::Known { target, update: Update::Merge { commit, .. }, .. } => {
            format!("merges {} into {target}", commit.short())
        }
        Effect::Known { target, update: Update::Delete, .. } => format!("deletes {target}"),
        Effect::Known { update: Update::Tag { name, commit }, .. } => {
            format!("tags {} as {name}", commit.short())
        }
        Effect::Known { update: Update::Retag { name }, .. } => {
            format!("moves or deletes the tag {name}")
        }
        Effect::Unknown { .. } => "could move a protected branch".into(),
    };
    match &judged.judgement {
        Judgement::Open(grounds) => format!("{effect} ({grounds})"),
        Judgement::Shut(_) => effect,
    }
}
