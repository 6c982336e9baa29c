//! The MCP server on stdio: a backchannel for Cursor, and with `--outer` a remote control for
//! whatever drives it.

mod backchannel;
mod cloud;
mod outer;
mod own_command;
mod protocol;
mod records;
mod round_trip;
mod tool;

use std::io::Write;
use std::path::PathBuf;
use std::sync::OnceLock;

pub use round_trip::round_trip;
use serde_json::Value;
use tool::Tool;

use crate::cursor::runtime::{Id, project_dir, sessions};
use crate::cursor::transport::RunEvent;
use crate::model::Result;

const INSTRUCTIONS: &str = "Tells whether this branch can land and what blocks it, and carries \
    proposals to the person in charge. A proposal changes nothing until `events` shows a decision.";

struct Server {
    project: PathBuf,
    /// The delegated run that started this server, if one did.
    run: Option<Id>,
    /// The run that this server first wrote to for an agent that has none, and where that agent
    /// will look for the decisions.
    adopted: OnceLock<Id>,
    is_outer: bool,
    tools: Vec<Tool>,
}

impl Server {
    /// Returns the project that a call names by its directory or alias, or else our own.
    fn project_or(&self, named: Option<&str>) -> Result<PathBuf> {
        named.map_or_else(|| Ok(self.project.clone()), project_dir)
    }

    fn tool(&self, name: &Value) -> Option<&Tool> {
        self.tools.iter().find(|tool| name == tool.name)
    }
}

/// Serves until the client closes standard input.
pub fn serve(project: PathBuf, is_outer: bool) -> Result<()> {
    let run = sessions::enclosing()?.map(|run| run.id);
    let mut tools = backchannel::tools();
    if is_outer {
        sessions::refuse_inside_run("use the outer tools")?;
        tools.extend([outer::tools(), records::tools(), cloud::tools()].into_iter().flatten());
    }
    tools.sort_by_key(|tool| tool.name);
    if let Some(run) = &run {
        run.append(RunEvent::Connected)?;
    }
    let server = Server { project, run, adopted: OnceLock::new(), is_outer, tools };
    protocol::serve(server, std::io::stdin().lock(), |message| {
        // A client that no longer reads has gone, and its input ends next.
        let _ =
            writeln!(std::io::stdout(), "{}", crate::model::text::plain_json(&message.to_string()));
    })
}
