//! The readers of untrusted text, as the fuzzer in `tests/fuzz/` calls them.

use std::path::Path;

use crate::hook::{self, HookReply};
use crate::landing::{self, Dialect, Shell};
use crate::model::{Role, redact};
use crate::permissions::{self, Action};
use crate::project::Workspace;
use crate::review;

/// Gives `bytes` to the reader called `name`, on a stack of the hook's size. A panic is passed on.
fn read(name: &str, bytes: &[u8], dir: &Path) {
    let text = String::from_utf8_lossy(bytes);
    let work = || match name {
        "payload" => payload(bytes),
        "command" => command(&text, dir),
        "reply" => drop(review::Reply::read(&text)),
        _ => panic!("there is no reader called {name}"),
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new()
            .stack_size(hook::failsafe::STACK_BYTES)
            .spawn_scoped(scope, work)
            .unwrap();
    });
}

fn payload(mut bytes: &[u8]) {
    if let Ok(payload) = hook::payload::read(&mut bytes, &hook::payload::Received::default()) {
        let event = hook::adapter::event(&payload);
        assert!(hook::adapter::answer(event.host, &event.name, &HookReply::NoOpinion).is_object());
    }
}

fn command(text: &str, dir: &Path) {
    let workspace = Workspace { roots: vec![dir.into()] };
    let shell = |dialect| Shell { dialect, dir: Some(dir), has_agents_environment: true };
    let read = |dialect| landing::read_shell(text, shell(dialect), &workspace);
    let readings = [Dialect::Bash, Dialect::PowerShell].map(read);
    permissions::check(&Action::Run { text, readings: &readings }, Some(Role::Tester), Some(dir));
    redact(text);
}

/// Gives `bytes` to the reader that `MERGESEAL_FUZZ` names.
///
/// # Panics
///
/// If the reader does, which is what the fuzzer looks for.
#[cfg(feature = "fuzz")]
pub fn read_as_asked(bytes: &[u8]) {
    read(&crate::env::var("MERGESEAL_FUZZ").unwrap(), bytes, &crate::env::home().unwrap());
}

#[test]
fn the_fuzzers_seeds_and_finds_are_read_without_a_panic() {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    let scratch = tempfile::tempdir().unwrap();
    let replay = |name, file: &Path| read(name, &std::fs::read(file).unwrap(), scratch.path());
    replay("reply", &tests.join("fuzz/reply-seed.md"));
    replay("payload", &tests.join("fixtures/payloads/claude/Stop.json"));
    replay("command", &tests.join("fuzz/run.sh"));
    for name in ["reply", "payload", "command"] {
        let found = std::fs::read_dir(tests.join("fuzz/found").join(name));
        found.into_iter().flatten().for_each(|input| replay(name, &input.unwrap().path()));
    }
}
