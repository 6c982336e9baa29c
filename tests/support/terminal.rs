//! Runs a command as a person would: at a terminal.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;

use rustix::pty::{self, OpenptFlags};

use super::{Ran, World};

impl World {
    /// Runs a bash script with a terminal as its stdin, stdout and stderr. All output is in `stdout`.
    pub fn at_terminal(&self, script: &str) -> Ran {
        self.typing(script, "")
    }

    /// The same, with `keys` typed ahead.
    pub fn typing(&self, script: &str, keys: &str) -> Ran {
        let ours = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        rustix::io::fcntl_setfd(&ours, rustix::io::FdFlags::CLOEXEC).unwrap();
        pty::grantpt(&ours).unwrap();
        pty::unlockpt(&ours).unwrap();
        let name = pty::ptsname(&ours, Vec::new()).unwrap();
        let theirs = || {
            File::options().read(true).write(true).open(OsStr::from_bytes(name.as_bytes())).unwrap()
        };
        let mut bash = self.command("bash");
        let mut child = bash
            .args(["-c", script])
            .stdin(theirs())
            .stdout(theirs())
            .stderr(theirs())
            .spawn()
            .unwrap();
        drop(bash);
        let mut ours = File::from(ours);
        ours.write_all(keys.as_bytes()).unwrap();
        let mut screen = Vec::new();
        // Linux reports the end of a terminal's output as an error.
        let _ = ours.read_to_end(&mut screen);
        let stdout = String::from_utf8_lossy(&screen).replace("\r\n", "\n");
        Ran { code: child.wait().unwrap().code(), stdout, stderr: String::new() }
    }
}
