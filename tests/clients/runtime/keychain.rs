//! The key in a real Secret Service: GNOME Keyring, on a session bus of the test's own.

use serde_json::json;

use crate::support::{Ran, Response, Server, World};

const KEY: &str = "a-stored-dummy-key";
/// What version 0.1.0 stores its item under.
const ATTRIBUTES: &str = "service mergeseal username cursor-api-key";

fn with_api() -> (World, Server) {
    let api = Server::start(|_| Response::json(200, &json!({"apiKeyName": "laptop"})));
    let mut world = World::new();
    world.env.remove("MERGESEAL_NO_KEYCHAIN");
    world.env.insert("CURSOR_BACKEND_URL".into(), api.url.clone());
    world.env.insert("XDG_RUNTIME_DIR".into(), world.root.join("tmp").display().to_string());
    (world, api)
}

/// Runs a script as in a desktop session whose login has unlocked the keyring.
fn logged_in(world: &World, script: &str) -> Ran {
    let daemon = which::which("gnome-keyring-daemon").expect("install gnome-keyring");
    let session = format!(
        r"printf password | {} --foreground --unlock --components=secrets > /dev/null 2>&1 &
        trap 'kill $!' EXIT
        until dbus-send --session --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.ListNames | grep -q secrets; do sleep 0.1; done
        {script}",
        daemon.display()
    );
    world.write("../session", session);
    world.run("timeout 120 dbus-run-session sh ../session")
}

fn keys_sent(api: &Server) -> Vec<String> {
    let sent = api.requests();
    sent.iter().map(|request| request.headers["authorization"].replace("Bearer ", "")).collect()
}

#[test]
fn a_stored_key_is_used_after_the_environment_and_is_kept_nowhere_else() {
    let (world, api) = with_api();
    world.reviewer_replies(&format!("My key is {KEY}"));
    let script = format!(
        r"mergeseal cursor key status
        printf '{KEY}\r\n' | mergeseal cursor key set
        mergeseal cursor key status
        mergeseal cursor key test
        CURSOR_API_KEY=from-the-environment mergeseal cursor key test
        secret-tool lookup {ATTRIBUTES} > ../looked-up
        mergeseal cursor run job"
    );
    let ran = logged_in(&world, &script);
    ran.ok().says("No Cursor API key").says("comes from the system keychain").says("My key is ***");
    assert_eq!(keys_sent(&api), [KEY, "from-the-environment"]);
    assert_eq!(world.read("../looked-up"), KEY);
    assert!(world.reviewer_calls()[0].env.contains(KEY) && !ran.all().contains(KEY));
    world.run(&format!("grep -r {KEY} ~/.local")).exits(1);
}

#[test]
fn the_keyring_that_the_first_release_wrote_still_gives_its_key_and_takes_a_new_one() {
    let (world, api) = with_api();
    let stored = crate::support::fixture("keyring");
    world.sh(&format!(
        "mkdir -p ~/.local/share; cp -R '{}' ~/.local/share/keyrings",
        stored.display()
    ));
    let script = format!(
        "set -e
        mergeseal cursor key test
        echo a-new-key | mergeseal cursor key set
        mergeseal cursor key test
        secret-tool search --all {ATTRIBUTES} 2>&1 | grep -c ^label > ../items"
    );
    logged_in(&world, &script).ok();
    assert_eq!(keys_sent(&api), [KEY, "a-new-key"]);
    assert_eq!(world.read("../items"), "1\n");
}

#[test]
fn the_bus_is_found_in_its_usual_place_and_the_switch_keeps_us_off_it() {
    let (world, api) = with_api();
    let script = format!(
        r#"echo {KEY} | mergeseal cursor key set
        socket=${{DBUS_SESSION_BUS_ADDRESS#unix:path=}}; ln -s "${{socket%%,*}}" "$XDG_RUNTIME_DIR/bus"
        env -u DBUS_SESSION_BUS_ADDRESS mergeseal cursor key test
        MERGESEAL_NO_KEYCHAIN=1 mergeseal cursor key test"#
    );
    logged_in(&world, &script).exits(2).says("MERGESEAL_NO_KEYCHAIN is set");
    assert_eq!(keys_sent(&api), [KEY]);
}

/// With no display the dialog cannot open, which the service reports as a dismissal.
#[test]
fn a_keyring_that_stays_locked_is_named_as_the_cause() {
    let (world, _api) = with_api();
    let script = format!(
        "echo {KEY} | mergeseal cursor key set
        dbus-send --session --print-reply --dest=org.freedesktop.secrets /org/freedesktop/secrets \\
            org.freedesktop.Secret.Service.Lock array:objpath:/org/freedesktop/secrets/collection/login
        mergeseal cursor key status"
    );
    logged_in(&world, &script).exits(2).says("it is locked, and its dialog was dismissed");
}
