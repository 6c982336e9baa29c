//! The part of MCP that a server with only tools speaks: JSON-RPC, one message to a line.
//!
//! The official crate would add an async runtime, and a fifth to the time that a build takes.

use std::io::BufRead;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::{Value, json};

use super::{INSTRUCTIONS, Server};
use crate::model::{Result, text};

/// In these versions a session begins with `initialize`. The newest is last.
const WITH_HANDSHAKE: [&str; 4] = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"];
/// In this one each request names its version, and each result its type.
const STATELESS: &str = "2026-07-28";

const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const UNSUPPORTED_VERSION: i32 = -32022;

/// How long slow calls may still answer once the input has ended. Their runs go on without us.
const GRACE: Duration = Duration::from_secs(5);

/// A result, or JSON-RPC's error object.
type Outcome = std::result::Result<Value, Value>;

struct Session {
    server: Server,
    send: fn(&Value),
    /// The ids of the requests whose answer the client still wants.
    awaited: Mutex<Vec<Value>>,
    answered: Condvar,
}

/// Answers the requests in `input` until it ends.
pub fn serve(server: Server, input: impl BufRead, send: fn(&Value)) -> Result<()> {
    let session =
        Arc::new(Session { server, send, awaited: Mutex::default(), answered: Condvar::new() });
    for line in input.split(b'\n') {
        // What is not JSON has no id to answer to.
        if let Ok(message) = text::json(&line?) {
            session.receive(message);
        }
    }
    drop(session.answered.wait_timeout_while(session.awaited(), GRACE, |ids| !ids.is_empty()));
    Ok(())
}

impl Session {
    fn receive(self: &Arc<Self>, message: Value) {
        if message["method"] == "notifications/cancelled" {
            self.awaited().retain(|id| *id != message["params"]["requestId"]);
        }
        let is_request = message["method"].is_string() && !message["id"].is_null();
        if !is_request {
            return;
        }
        self.awaited().push(message["id"].clone());
        if self.server.tool(&message["params"]["name"]).is_some_and(|tool| tool.is_slow) {
            let session = Arc::clone(self);
            std::thread::spawn(move || session.answer(&message));
        } else {
            self.answer(&message);
        }
    }

    fn answer(&self, request: &Value) {
        let id = &request["id"];
        let response = match outcome(&self.server, request) {
            Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
            Err(error) => json!({"jsonrpc": "2.0", "id": id, "error": error}),
        };
        let mut awaited = self.awaited();
        if let Some(place) = awaited.iter().position(|awaited| awaited == id) {
            awaited.remove(place);
            (self.send)(&response);
            self.answered.notify_all();
        }
    }

    fn awaited(&self) -> MutexGuard<'_, Vec<Value>> {
        self.awaited.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn outcome(server: &Server, request: &Value) -> Outcome {
    let method = request["method"].as_str().unwrap_or_default();
    let params = &request["params"];
    let supported = [&WITH_HANDSHAKE[..], &[STATELESS]].concat();
    let version = params["_meta"]["io.modelcontextprotocol/protocolVersion"].as_str();
    if version.is_some_and(|version| !supported.contains(&version)) {
        return Err(json!({
            "code": UNSUPPORTED_VERSION, "message": "Unsupported protocol version",
            "data": {"requested": version, "supported": supported},
        }));
    }

    let capabilities = json!({"tools": {}});
    let about_us = json!({"name": "mergeseal", "version": env!("CARGO_PKG_VERSION")});
    let mut result = match method {
        "initialize" => json!({
            "protocolVersion": agreed_version(&params["protocolVersion"]),
            "capabilities": capabilities, "serverInfo": about_us, "instructions": INSTRUCTIONS,
        }),
        "server/discover" => json!({
            "supportedVersions": supported, "capabilities": capabilities,
            "instructions": INSTRUCTIONS, "_meta": {"io.modelcontextprotocol/serverInfo": about_us},
        }),
        "ping" => json!({}),
        "tools/list" => {
            json!({"tools": server.tools.iter().map(|tool| &tool.listing).collect::<Vec<_>>()})
        }
        "tools/call" => call(server, params)?,
        _ => return Err(json!({"code": METHOD_NOT_FOUND, "message": method})),
    };
    if version == Some(STATELESS) || method == "server/discover" {
        result["resultType"] = "complete".into();
        if matches!(method, "server/discover" | "tools/list") {
            result["ttlMs"] = 0.into();
            result["cacheScope"] = "private".into();
        }
    }
    Ok(result)
}

/// Returns the version that the client asks for if we have it, and otherwise our newest.
fn agreed_version(wanted: &Value) -> &'static str {
    let [.., newest] = WITH_HANDSHAKE;
    WITH_HANDSHAKE.into_iter().find(|version| wanted == version).unwrap_or(newest)
}

fn call(server: &Server, params: &Value) -> Outcome {
    let Some(tool) = server.tool(&params["name"]) else {
        return Err(json!({"code": INVALID_PARAMS, "message": "tool not found"}));
    };
    let arguments = match &params["arguments"] {
        Value::Null => json!({}),
        given => given.clone(),
    };
    Ok(tool.call(server, arguments))
}
