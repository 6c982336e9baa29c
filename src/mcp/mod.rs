//! The MCP server on stdio: a backchannel for Cursor, and with `--outer` a remote control for
//! whatever drives it. It is the only user of an async runtime.

mod backchannel;
mod outer;
mod round_trip;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::tool::IntoCallToolResult;
use rmcp::model::{
    CallToolResponse, CallToolResult, ContentBlock, Implementation, ServerCapabilities,
    ServerConfig,
};
use rmcp::service::ServerInitializeError;
use rmcp::{ErrorData, ServerHandler, ServiceExt, tool_handler};
pub use round_trip::round_trip;
use serde_json::Value;

use crate::backend::transport::Event;
use crate::model::{Error, Result};
use crate::runtime::{Id, sessions};

#[derive(Clone)]
struct Server {
    project: PathBuf,
    /// The delegated run that started this server, if one did.
    run: Option<Id>,
    /// The run that this server first wrote to for an agent that has none, and where that agent
    /// will look for the decisions.
    adopted: Arc<OnceLock<Id>>,
    is_outer: bool,
    tools: ToolRouter<Self>,
}

#[tool_handler(router = self.tools)]
impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("mergeseal", env!("CARGO_PKG_VERSION")))
            .with_instructions(
                "Tells whether this branch can land and what blocks it, and carries proposals to \
                 the person in charge. A proposal changes nothing until `events` shows a decision.",
            )
    }
}

/// Serves until the client closes standard input.
pub fn serve(project: PathBuf, is_outer: bool) -> Result<()> {
    let run = sessions::enclosing()?.map(|run| run.id);
    let mut tools = Server::backchannel_tools();
    if is_outer {
        sessions::refuse_inside_run("use the outer tools")?;
        tools.merge(Server::outer_tools());
    }
    if let Some(run) = &run {
        run.append(Event::Connected)?;
    }
    let server = Server { project, run, adopted: Arc::default(), is_outer, tools };
    let broken =
        |error: &dyn std::error::Error| Error::failed(format!("The MCP session failed: {error}"));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let outcome = runtime.block_on(async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(session) => session.waiting().await.map(drop).map_err(|error| broken(&error)),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(broken(&error)),
        }
    });
    // A tool may still be waiting for a run, which goes on without us.
    runtime.shutdown_background();
    outcome
}

/// A tool's JSON object. An error goes to the model as a result, so that it can act on the hint.
struct Reply(Result<Value>);

impl Reply {
    fn of(tool: impl FnOnce() -> Result<Value>) -> Self {
        Self(tool())
    }

    /// Runs a tool that may take long on a thread, so that the others still answer.
    async fn slow(tool: impl FnOnce() -> Result<Value> + Send + 'static) -> Self {
        let joined = tokio::task::spawn_blocking(tool).await;
        Self(joined.unwrap_or_else(|panic| Err(Error::failed(panic.to_string()))))
    }
}

impl IntoCallToolResult for Reply {
    fn into_call_tool_result(self) -> Result<CallToolResponse, ErrorData> {
        match self.0 {
            Ok(value) => CallToolResult::structured(value),
            Err(error) => {
                let lines: Vec<_> = [error.message].into_iter().chain(error.hints).collect();
                CallToolResult::error(vec![ContentBlock::text(lines.join("\n"))])
            }
        }
        .into_call_tool_result()
    }
}
