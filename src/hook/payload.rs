//! Reads one payload from a stream that may never close.

use std::io::Read;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use crate::model::text;

/// The largest payload that is parsed.
const MOST_BYTES: usize = 32 << 20;
/// As much as a pipe holds.
const CHUNK_BYTES: usize = 64 << 10;
/// Enough for most payloads. Clearing a whole chunk would cost each call fifteen more page faults.
const FIRST_CHUNK_BYTES: usize = 4 << 10;

/// The bytes so far. Another thread can look at them if the reading never ends.
#[derive(Default)]
pub struct Received(Mutex<Vec<u8>>);

impl Received {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes()).into_owned()
    }

    /// Returns whether there is so much that reading it may just be slow, and not stuck.
    pub fn is_large(&self) -> bool {
        self.bytes().len() >= CHUNK_BYTES
    }

    fn bytes(&self) -> MutexGuard<'_, Vec<u8>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Cursor on Windows has sent two byte-order marks, and text in the wrong code page.
    fn parse(&self) -> serde_json::Result<Value> {
        text::json(&self.bytes())
    }
}

/// Reads up to the end of the first JSON object. Failing that it reads to the end of the stream, or
/// to the limit, and returns the cause.
pub fn read(stream: &mut impl Read, received: &Received) -> Result<Value, String> {
    let mut buffer = vec![0; FIRST_CHUNK_BYTES];
    while let Ok(length @ 1..) = stream.read(&mut buffer) {
        let chunk = &buffer[..length];
        received.bytes().extend(chunk);
        if received.bytes().len() > MOST_BYTES {
            return Err(format!("it is larger than {} MiB", MOST_BYTES >> 20));
        }
        if chunk.trim_ascii_end().ends_with(b"}")
            && let Ok(payload) = received.parse()
        {
            return Ok(payload);
        }
        buffer.resize(CHUNK_BYTES, 0);
    }
    Err(received.parse().map_or_else(
        |error| format!("it is not valid JSON ({error})"),
        |_| "it is not a JSON object".into(),
    ))
}
