//! Reads one payload from a stream that may never close.

use std::io::{BufReader, Read};
use std::sync::{Mutex, PoisonError};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

/// The largest payload that is parsed.
pub const MOST_BYTES: usize = 32 << 20;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The bytes so far. Another thread can look at them if the reading never ends.
#[derive(Default)]
pub struct Received(Mutex<Vec<u8>>);

impl Received {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes()).into_owned()
    }

    fn bytes(&self) -> std::sync::MutexGuard<'_, Vec<u8>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Reads up to the end of the first JSON value. On failure it returns the cause, having read on to
/// the end of the stream or the limit, so that `received` can be searched for a landing.
pub fn read(stream: &mut impl Read, received: &Received) -> Result<Value, String> {
    let mut stream = BufReader::new(Recorder { stream: stream.take(MOST_BYTES as u64), received });
    let after_marks = SkipMarks { stream: &mut stream, skipping: true };
    let found_end =
        IgnoredAny::deserialize(&mut serde_json::Deserializer::from_reader(after_marks));
    if found_end.is_err() {
        let _ = std::io::copy(&mut stream, &mut std::io::sink());
    }
    let bytes = received.bytes();
    if bytes.len() >= MOST_BYTES {
        return Err(format!("it is larger than {} MiB", MOST_BYTES >> 20));
    }
    match serde_json::from_str(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}')) {
        Ok(payload @ Value::Object(_)) => Ok(payload),
        Ok(_) => Err("it is not a JSON object".into()),
        Err(error) => Err(format!("it is not valid JSON ({error})")),
    }
}

struct Recorder<'a, R> {
    stream: R,
    received: &'a Received,
}

impl<R: Read> Read for Recorder<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let length = self.stream.read(buffer)?;
        self.received.bytes().extend(&buffer[..length]);
        Ok(length)
    }
}

/// Cursor on Windows has sent one byte-order mark, and two.
struct SkipMarks<R> {
    stream: R,
    skipping: bool,
}

impl<R: Read> Read for SkipMarks<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        while self.skipping {
            let length = self.stream.read(&mut buffer[..1])?;
            self.skipping = length == 1 && BYTE_ORDER_MARK.contains(&buffer[0]);
            if !self.skipping {
                return Ok(length);
            }
        }
        self.stream.read(buffer)
    }
}
