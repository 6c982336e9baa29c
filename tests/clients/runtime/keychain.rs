//! The key in a real Secret Service: GNOME Keyring, on a session bus of the test's own.

use serde_json::json;

use crate::support::{Response, Server, World};

const KEY: &str = "a-stored-dummy-key";

#[test]
fn a_stored_key_is_used_after_the_environment_and_is_kept_nowhere_else() {
    let api = Server::start(|_| Response::json(200, &json!({"apiKeyName": "laptop"})));
    let mut world = World::new();
    let daemon = which::which("gnome-keyring-daemon").expect("install gnome-keyring");
    world.env.insert("CURSOR_BACKEND_URL".into(), api.url.clone());
    world.env.insert("XDG_RUNTIME_DIR".into(), world.root.join("tmp").display().to_string());
    world.reviewer_replies(&format!("My key is {KEY}"));
    let session = format!(
        r"printf password | {} --foreground --unlock --components=secrets > /dev/null 2>&1 &
        trap 'kill $!' EXIT
        until dbus-send --session --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.ListNames | grep -q secrets; do sleep 0.1; done
        mergeseal cursor key status
        printf '{KEY}\r\n' | mergeseal cursor key set
        mergeseal cursor key status
        mergeseal cursor key test
        CURSOR_API_KEY=from-the-environment mergeseal cursor key test
        mergeseal cursor run job",
        daemon.display()
    );
    world.write("../session", session);
    let ran = world.run("timeout 120 dbus-run-session sh ../session");
    ran.ok().says("No Cursor API key").says("comes from the system keychain").says("My key is ***");
    let sent: Vec<_> =
        api.requests().iter().map(|request| request.headers["authorization"].clone()).collect();
    assert_eq!(sent, [format!("Bearer {KEY}"), "Bearer from-the-environment".into()]);
    assert!(world.reviewer_calls()[0].env.contains(KEY) && !ran.all().contains(KEY));
    world.run(&format!("grep -r {KEY} ~/.local")).exits(1);
}
