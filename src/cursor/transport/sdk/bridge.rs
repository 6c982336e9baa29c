//! The bridge as a child, and the Connect protocol that it speaks on a loopback port.

use std::io::Read;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::cursor::transport::program::{Line, Program};
use crate::cursor::transport::turn::{TICK, Turn};
use crate::cursor::transport::{Failure, failed};
use crate::model::{Error, text};
use crate::process::Command;
use crate::web;

const READY: &str = "cursor-sdk-bridge ready ";
/// The flag of a stream's last frame.
const END_OF_STREAM: u8 = 2;

/// A message from the bridge, or its `{code, message}`.
pub type BridgeReply = Result<Value, Value>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Ready {
    url: String,
    auth_token_file: PathBuf,
}

pub struct Bridge {
    program: Program,
    endpoint: Endpoint,
}

#[derive(Clone)]
struct Endpoint {
    url: String,
    token: String,
}

impl Bridge {
    pub fn start(command: Command, turn: &mut Turn) -> Result<Self, Failure> {
        let mut program = Program::start(command, turn)?;
        let Ready { url, auth_token_file } = loop {
            if let Line::Err(line) = program.next_line(turn)?
                && let Some(ready) = line.strip_prefix(READY)
            {
                break serde_json::from_str(ready).map_err(Error::from)?;
            }
        };
        if !web::is_loopback(&url) {
            return Err(failed(format!("The SDK bridge listens on {url}, not on this machine")));
        }
        let token =
            fs_err::read_to_string(&auth_token_file).map_err(Error::from)?.trim().to_owned();
        // The bridge would leave its token, and the directory made for it, behind.
        let _ = fs_err::remove_file(&auth_token_file);
        let _ = auth_token_file.parent().map(fs_err::remove_dir);
        turn.heard();
        Ok(Self { program, endpoint: Endpoint { url, token } })
    }

    /// Makes a call on another thread, so that timeouts and Ctrl-C are still noticed.
    pub fn call(
        &mut self,
        turn: &mut Turn,
        method: &'static str,
        request: &Value,
    ) -> Result<BridgeReply, Failure> {
        let (endpoint, request) = (self.endpoint.clone(), request.clone());
        let (sender, replies) = mpsc::channel();
        thread::spawn(move || sender.send(endpoint.call(method, &request, None)));
        self.next(turn, &replies)
    }

    /// Makes a call whose answer changes nothing, waiting only a moment for it.
    pub fn tell(&self, method: &str, request: &Value) {
        let _ = self.endpoint.call(method, request, Some(Duration::from_secs(3)));
    }

    /// Starts a streaming call. Keepalives are dropped: they are no sign of progress.
    pub fn stream(&self, method: &'static str, request: &Value) -> Receiver<BridgeReply> {
        let (endpoint, request) = (self.endpoint.clone(), request.to_string());
        let (sender, replies) = mpsc::channel();
        thread::spawn(move || {
            let deliver = |frame| frame == json!({}) || sender.send(Ok(frame)).is_ok();
            if let Err(refusal) = endpoint.stream(method, &request, deliver) {
                let _ = sender.send(Err(refusal));
            }
        });
        replies
    }

    pub fn next(
        &mut self,
        turn: &mut Turn,
        replies: &Receiver<BridgeReply>,
    ) -> Result<BridgeReply, Failure> {
        loop {
            turn.check()?;
            match replies.recv_timeout(TICK) {
                Ok(reply) => {
                    turn.heard();
                    return Ok(reply);
                }
                Err(RecvTimeoutError::Timeout) => {
                    drop(self.program.poll(Duration::from_millis(1))?);
                }
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(failed("The SDK's stream ended without a result"));
                }
            }
        }
    }

    /// Lets the bridge close its store, which a later resume reads.
    pub fn shut_down(mut self) {
        self.tell("SdkBridgeControlService/Shutdown", &json!({}));
        self.program.let_finish();
    }
}

impl Endpoint {
    fn call(&self, method: &str, request: &Value, timeout: Option<Duration>) -> BridgeReply {
        let body =
            self.post(method, "application/json", request.to_string().as_bytes(), timeout)?;
        read_json(body)
    }

    /// A frame is a flag byte, a big-endian length of four bytes, and that much JSON.
    fn stream(
        &self,
        method: &str,
        request: &str,
        deliver: impl Fn(Value) -> bool,
    ) -> Result<(), Value> {
        let length = u32::try_from(request.len()).map_err(broken)?.to_be_bytes();
        let framed = [&[0][..], &length, request.as_bytes()].concat();
        let mut body = self.post(method, "application/connect+json", &framed, None)?;
        loop {
            let mut head = [0; 5];
            body.read_exact(&mut head).map_err(broken)?;
            let [flag, length @ ..] = head;
            let payload = body.by_ref().take(u32::from_be_bytes(length).into());
            let frame = read_json(payload)?;
            if flag & END_OF_STREAM != 0 {
                return frame.get("error").cloned().map_or(Ok(()), Err);
            }
            if !deliver(frame) {
                return Ok(());
            }
        }
    }

    fn post(
        &self,
        method: &str,
        content_type: &str,
        body: &[u8],
        timeout: Option<Duration>,
    ) -> Result<impl Read + use<>, Value> {
        let request = web::client(&self.url, timeout)
            .post(format!("{}/sdk.v1.{method}", self.url))
            .header("Authorization", format!("Bearer {}", self.token))
            .header("Content-Type", content_type);
        let response = request.send(body).map_err(broken)?;
        let status = response.status();
        let body = std::io::BufReader::new(response.into_body().into_reader());
        if status.is_success() {
            Ok(body)
        } else {
            Err(read_json(body).unwrap_or_else(|_| broken(status)))
        }
    }
}

fn read_json(mut body: impl Read) -> BridgeReply {
    let mut bytes = Vec::new();
    body.read_to_end(&mut bytes).map_err(broken)?;
    text::json(&bytes).map_err(broken)
}

fn broken(error: impl std::fmt::Display) -> Value {
    json!({"message": format!("the connection to its bridge broke ({error})")})
}
