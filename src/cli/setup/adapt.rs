//! `mergeseal adapt`.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Duration;

use crate::cli::ui;
use crate::guardrails::{self, Adapter, FileTool, Script};
use crate::model::{Error, Exit, Result};

#[derive(clap::Args)]
#[expect(clippy::doc_markdown, reason = "this is help text")]
pub struct Args {
    /// Print the Cursor hooks.json for a Claude Code settings or plugin file
    #[arg(long, value_name = "HOOKS.json", conflicts_with = "command")]
    convert: Option<PathBuf>,
    /// Deny the call if the script is missing or fails, or the event is unreadable or unknown
    #[arg(long)]
    fail_closed: bool,
    /// Give the script this plugin directory, unless Cursor names one; relative to the project
    #[arg(long, value_name = "DIR")]
    plugin_root: Option<PathBuf>,
    /// Ask the script only about calls to this MCP server; `*` fits any text
    #[arg(long, value_name = "NAME")]
    mcp_server: Option<String>,
    /// Ask the script only about MCP tools whose name, as mcp__SERVER__TOOL, fits this
    #[arg(long, value_name = "REGEX")]
    mcp_tool: Option<regex_lite::Regex>,
    /// Tell the script of a change to a file only if Claude Code would have used this tool; repeatable
    #[arg(long = "file-tool", value_name = "TOOL", ignore_case = true)]
    file_tools: Vec<FileTool>,
    /// Stop the script after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 55)]
    timeout: u32,
    /// The script and its arguments
    #[arg(trailing_var_arg = true)]
    command: Vec<String>,
}

pub fn run(args: Args) -> Result<Exit> {
    if let Some(path) = &args.convert {
        let converted = guardrails::convert(path)?;
        ui::raw(converted.json);
        converted.notes.iter().for_each(|note| ui::note(format_args!("Note: {note}")));
        return Ok(Exit::Done);
    }
    // For a host, a usage error's exit code would be a denial of every call.
    if args.command.is_empty() && std::io::stdin().is_terminal() {
        return Err(Error::usage("Give a script after `--`, or a file with --convert"));
    }
    let timeout = Duration::from_secs(args.timeout.into());
    let script = Script { words: args.command, plugin_root: args.plugin_root, timeout };
    let adapter = Adapter {
        script,
        fail_closed: args.fail_closed,
        mcp_server: args.mcp_server,
        mcp_tool: args.mcp_tool,
        file_tools: args.file_tools,
    };
    let answer = adapter.answer(std::io::stdin());
    ui::raw(answer.stdout);
    if !answer.stderr.is_empty() {
        ui::note(answer.stderr.trim_end());
    }
    // Claude Code tells 0, 2 and all other codes apart.
    Ok(match answer.code {
        Some(0) => Exit::Done,
        Some(2) => Exit::Usage,
        _ => Exit::Blocked,
    })
}
