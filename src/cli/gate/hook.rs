//! `mergeseal hook`

use std::ffi::OsString;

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
    hook::answer(std::io::stdin(), print_and_exit);
    Exit::Done
}

#[expect(clippy::exit, reason = "the host waits for the exit, and nothing is left to do")]
fn print_and_exit(answer: &serde_json::Value) {
    ui::raw(format!("{answer}\n"));
    std::process::exit(Exit::Done as i32);
}
