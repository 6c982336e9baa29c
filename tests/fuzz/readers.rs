//! The readers of untrusted text, as the fuzzer calls them. This is a module of the binary, which
//! has no library to link against.

use std::path::Path;

use crate::hook::{self, Reply};
use crate::landing::{self, Dialect};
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
        assert!(hook::adapter::answer(event.host, &event.name, &Reply::NoOpinion).is_object());
    }
}

fn command(text: &str, dir: &Path) {
    let workspace = Workspace { roots: vec![dir.into()] };
    let read = |dialect| landing::read_shell(text, dialect, Some(dir), &workspace);
    let readings = [Dialect::Bash, Dialect::PowerShell].map(read);
    permissions::check(&Action::Run { text, readings: &readings }, Some(Role::Tester), Some(dir));
    redact(text);
}

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    read(&crate::env::var("MERGESEAL_FUZZ").unwrap(), bytes, &crate::env::home().unwrap());
});

#[test]
fn what_the_fuzzer_found_is_read_without_a_panic() {
    let found = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fuzz/found");
    let scratch = tempfile::tempdir().unwrap();
    let mut replayed = 0;
    for reader in std::fs::read_dir(found).unwrap().flatten() {
        for input in std::fs::read_dir(reader.path()).unwrap().flatten() {
            read(
                reader.file_name().to_str().unwrap(),
                &std::fs::read(input.path()).unwrap(),
                scratch.path(),
            );
            replayed += 1;
        }
    }
    assert!(replayed > 0);
}
