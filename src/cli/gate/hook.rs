//! `mergeseal hook`

use std::ffi::OsString;
use std::io::Read;

use crate::cli::ui;
use crate::hook;
use crate::model::Exit;

/// Always exits 0, since the hosts give other codes meanings of their own.
pub fn run(mut stray_args: impl Iterator<Item = OsString>) -> Exit {
    if let Some(arg) = stray_args.next() {
        ui::note(format_args!(
            "Warning: mergeseal hook takes no arguments; ignoring {}",
            arg.display()
        ));
    }
    hook::answer(Input { is_untouched: true }, print_and_exit);
    Exit::Done
}

/// Standard input. If a host sends nothing, its own log of the hook should say so.
struct Input {
    is_untouched: bool,
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let length = std::io::stdin().read(buffer)?;
        if std::mem::take(&mut self.is_untouched) && length == 0 {
            ui::note(
                "Warning: mergeseal hook got no event on its standard input. To try a command, run: mergeseal explain 'COMMAND'",
            );
        }
        Ok(length)
    }
}

#[expect(clippy::exit, reason = "the host waits for the exit, and nothing is left to do")]
fn print_and_exit(answer: &serde_json::Value) {
    ui::raw(format!("{answer}\n"));
    std::process::exit(Exit::Done as i32);
}
