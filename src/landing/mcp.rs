//! MCP tools that merge, push or commit on a forge.

use std::path::Path;

use super::changes::{Changes, Tip};
use super::covered_remote::{Write, WriteKind};
use super::forge_call::ForgeCall;
use super::merges;
use super::reader::Reader;
use super::{Dialect, Reading, Shell, advice, read_shell, writes};
use crate::command::{ForgeAction, McpAction, McpCall, forge_in_name};
use crate::model::text;
use crate::project::Workspace;
use crate::shell::{self, Word};

/// Reads one call that `tool` makes.
pub fn read_mcp(
    server: &str,
    tool: &str,
    call: &McpCall,
    dir: Option<&Path>,
    workspace: &Workspace,
) -> Reading {
    let start = dir.or(workspace.roots.first().map(AsRef::as_ref));
    match call.action() {
        None => Reading::default(),
        Some(McpAction::Shell(line)) => {
            let dir = shell::resolve(start, &call.directory().unwrap_or_else(|| ".".into()));
            // The server has an environment of its own.
            let (dialect, dir) = (Dialect::Bash, dir.as_deref());
            let shell = Shell { dialect, dir, has_agents_environment: false };
            Reading { commands: Vec::new(), ..read_shell(&line, shell, workspace) }
        }
        Some(McpAction::Forge(mut action)) => {
            if let ForgeAction::Merge(merge) = &mut action {
                merge.via.kind = merge.via.kind.or_else(|| forge_in_name(server));
            }
            let mut reader = Reader::new(workspace, dir);
            reader.spelling = text::line(tool);
            let named = call.repository().filter(|name| name.as_str().contains('/'));
            if let Some(forge_call) =
                merges::call_to_merge(&mut reader, start, named.as_ref(), &Changes::default())
            {
                perform(&mut reader, action, call, forge_call);
            }
            reader.reading
        }
    }
}

fn perform(reader: &mut Reader, action: ForgeAction, call: &McpCall, mut forge_call: ForgeCall) {
    let or_unknown = |names| call.argument(names).unwrap_or_else(Word::unknown);
    let tip = match action {
        ForgeAction::Merge(merge) => {
            merges::merge(reader, forge_call, &merge, false);
            return;
        }
        ForgeAction::MergeBranch => {
            let base = or_unknown("base target targetbranch");
            let head = or_unknown("head source sourcebranch");
            merges::merge_branch(reader, &mut forge_call, &base, &head);
            return;
        }
        ForgeAction::Commit => Tip::Unknown(advice::made_on_the_forge()),
        ForgeAction::SetRef => forge_call.commit(&or_unknown("sha")),
        ForgeAction::DeleteRef => Tip::Absent,
    };
    let named = call.branch().unwrap_or_else(|| forge_call.covered.default_branch());
    if let Some(branch) = super::git::branch_of(named.as_str()) {
        let kind = WriteKind::Push { forced: call.is_on("force") };
        writes::land_on_forge(reader, &mut forge_call, &Write { branch, tip, kind });
    }
}
