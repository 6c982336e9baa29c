//! Proves the backchannel as a client would use it: starts the server, writes, and reads it back.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::env;
use crate::model::{Error, Result};
use crate::process::{self, Child, Command, Next};

/// The version of the protocol that Cursor speaks.
const PROTOCOL: &str = "2025-11-25";

pub fn round_trip() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let server = Command::new(process::own_program()?).inherit_only(|name| name != env::IN_RUN);
    let server = server.arg("mcp").dir(&scratch).env("XDG_STATE_HOME", scratch.path());
    let mut server = server.spawn()?;
    let client = json!({"name": "mergeseal doctor", "version": env!("CARGO_PKG_VERSION")});
    let hello = json!({"protocolVersion": PROTOCOL, "capabilities": {}, "clientInfo": client});
    call(&mut server, 1, "initialize", &hello)?;
    server.send(format!("{}\n", json!({"jsonrpc": "2.0", "method": "notifications/initialized"})));
    let note = uuid::Uuid::new_v4().to_string();
    call(
        &mut server,
        2,
        "tools/call",
        &json!({"name": "append_event", "arguments": {"text": note}}),
    )?;
    let read = call(&mut server, 3, "tools/call", &json!({"name": "events", "arguments": {}}))?;
    if read["structuredContent"]["events"][0]["text"] != note {
        return Err(Error::failed("An event written over MCP could not be read back"));
    }
    Ok(())
}

fn call(server: &mut Child, id: u32, method: &str, params: &Value) -> Result<Value> {
    server.send(format!(
        "{}\n",
        json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
    ));
    let failed = |said: &[u8]| {
        let said = String::from_utf8_lossy(said);
        Error::failed(format!("The MCP server did not answer {method}: {}", said.trim()))
    };
    match server.next(Instant::now() + Duration::from_secs(30)) {
        Next::Stdout(line) => {
            let reply: Value = serde_json::from_slice(&line)?;
            let result = reply.get("result").filter(|result| result["isError"] != true);
            result.cloned().ok_or_else(|| failed(&line))
        }
        Next::Stderr(line) => Err(failed(&line)),
        Next::Exited(_) | Next::TimedOut | Next::Interrupted => Err(failed(b"it said nothing")),
    }
}
