//! A running child, read line by line.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::ExitStatus;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use super::interrupt;
use crate::platform::{self, Stop};

/// How often to look for an exit or a Ctrl-C while the child is silent.
const POLL: Duration = Duration::from_millis(20);
/// How long a child gets to end by itself once asked to.
const GRACE: Duration = Duration::from_secs(1);

/// What a child did next. Lines keep their line break.
#[derive(Debug)]
pub enum Next {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    /// The exit code, or `None` if a signal ended it. All its output has been handed over.
    Exited(Option<i32>),
    TimedOut,
    /// We were asked to stop; see [`interrupt::catch`].
    Interrupted,
}

/// The bounds on a child that nobody watches.
pub(super) struct Leash {
    /// Its descendants inherit this, and so can be found once they have left its group.
    pub mark: String,
    pub most_bytes: u64,
}

impl Leash {
    pub const VARIABLE: &str = "MERGESEAL_STARTED_BY";
}

/// A running child. Dropping it stops the child and all that it started.
pub struct Child {
    process: std::process::Child,
    /// What is still to be written to its stdin. Most children are sent nothing, and have no queue.
    inputs: Option<Sender<Vec<u8>>>,
    lines: Receiver<Next>,
    exit: Option<(ExitStatus, Instant)>,
    leash: Option<Leash>,
    /// How much of its output has been handed over.
    bytes: u64,
}

impl Child {
    /// Each pipe that is in use gets a thread, so that a full one stalls neither side.
    pub(super) fn watch(mut process: std::process::Child, leash: Option<Leash>) -> Self {
        let most = leash.as_ref().map_or(u64::MAX, |leash| leash.most_bytes);
        let (line_sender, lines) = mpsc::channel();
        forward(
            process.stdout.take().map(|pipe| pipe.take(most)),
            line_sender.clone(),
            Next::Stdout,
        );
        forward(process.stderr.take().map(|pipe| pipe.take(most)), line_sender, Next::Stderr);
        Self { process, inputs: None, lines, exit: None, leash, bytes: 0 }
    }

    /// Returns whether it has printed as much as its leash allows, so that the rest is lost.
    pub fn has_flooded(&self) -> bool {
        self.leash.as_ref().is_some_and(|leash| self.bytes >= leash.most_bytes)
    }

    /// Queues `input` for the child's stdin. If the child has gone, [`Self::next`] says so.
    pub fn send(&mut self, input: impl Into<Vec<u8>>) {
        if let Some(mut pipe) = self.process.stdin.take() {
            let (inputs, queued) = mpsc::channel::<Vec<u8>>();
            thread::spawn(move || queued.iter().try_for_each(|input| pipe.write_all(&input)));
            self.inputs = Some(inputs);
        }
        if let Some(inputs) = &self.inputs {
            let _ = inputs.send(input.into());
        }
    }

    pub fn close_stdin(&mut self) {
        self.process.stdin = None;
        self.inputs = None;
    }

    /// Waits for the child's next line or its end, but not past `deadline`.
    pub fn next(&mut self, deadline: Instant) -> Next {
        self.next_unless(deadline, interrupt::is_cancelled)
    }

    /// A child that has ended is heard out, even once `is_cancelled`.
    pub(super) fn next_unless(&mut self, deadline: Instant, is_cancelled: fn() -> bool) -> Next {
        loop {
            if interrupt::take() || (is_cancelled() && self.exited().is_none()) {
                return Next::Interrupted;
            }
            let Some(left) = deadline.checked_duration_since(Instant::now()) else {
                return Next::TimedOut;
            };
            let pipes_closed = match self.lines.recv_timeout(left.min(POLL)) {
                Ok(next) => {
                    if let Next::Stdout(line) | Next::Stderr(line) = &next {
                        self.bytes += line.len() as u64;
                    }
                    return next;
                }
                Err(error) => error == RecvTimeoutError::Disconnected,
            };
            match self.exited() {
                // Something that the child left behind may hold the pipes open for ever.
                Some((status, at)) if pipes_closed || at.elapsed() > 2 * GRACE => {
                    return Next::Exited(status.code());
                }
                Some((_, at)) if at.elapsed() > GRACE => {
                    platform::stop(&[self.process.id()], Stop::Now);
                    self.stop_daemons();
                }
                None if pipes_closed => thread::sleep(Duration::from_micros(200)),
                _ => {}
            }
        }
    }

    fn stop_daemons(&self) {
        if let Some(leash) = &self.leash {
            super::stop_marked(Leash::VARIABLE, &leash.mark);
        }
    }

    /// The child is reaped only when it is dropped. Until then its id cannot go to another process,
    /// so it is safe to signal it, and the group of that id, for whatever it has left behind.
    fn exited(&mut self) -> Option<(ExitStatus, Instant)> {
        if self.exit.is_none() {
            self.exit =
                platform::peek_exit(&mut self.process).map(|status| (status, Instant::now()));
        }
        self.exit
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let mut family = vec![self.process.id()];
        if self.exited().is_none() {
            family = platform::family(self.process.id());
            platform::stop(&family, Stop::Politely);
            let asked = Instant::now();
            while self.exited().is_none() && asked.elapsed() < GRACE {
                thread::sleep(Duration::from_millis(2));
            }
        }
        platform::stop(&family, Stop::Now);
        self.stop_daemons();
        let _ = self.process.wait();
    }
}

fn forward(pipe: Option<impl Read + Send + 'static>, to: Sender<Next>, wrap: fn(Vec<u8>) -> Next) {
    let Some(mut pipe) = pipe.map(BufReader::new) else { return };
    thread::spawn(move || {
        loop {
            let mut line = Vec::new();
            if !matches!(pipe.read_until(b'\n', &mut line), Ok(1..)) || to.send(wrap(line)).is_err()
            {
                break;
            }
        }
    });
}
