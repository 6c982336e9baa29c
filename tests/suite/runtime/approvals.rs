//! Requests for permission: what each mode settles, and who is asked about the rest.

use serde_json::{Value, json};

use super::stand_ins::{ASKS_TO_MAKE, Runtime};
use crate::support::{World, wait_until};

fn asking() -> World {
    let world = World::new();
    world.speaks_acp(ASKS_TO_MAKE);
    world
}

fn pending_approval(world: &World) -> String {
    let id = || {
        world.run("mergeseal inbox --json").json()["approvals"][0]["id"].as_str().map(String::from)
    };
    wait_until("an approval is pending", || id().is_some());
    id().unwrap()
}

#[test]
fn each_mode_settles_what_it_can() {
    let edit = |path: &str| json!({"kind": "edit", "locations": [{"path": path}]});
    let tool = |server: &str, name: &str| json!({"kind": "other", "rawInput": {"providerIdentifier": server, "toolName": name}});
    // Allowed, rejected or put as a question, in plan, ask, edit, full_access and reject mode.
    let cases = [
        (json!({"kind": "execute"}), "--?+-"),
        (json!({"kind": "fetch"}), "???+-"),
        (edit("src/new.py"), "--++-"),
        (edit("../home/.profile"), "--?+-"),
        (edit("outside/file"), "--?+-"),
        (edit(".git/hooks/pre-push"), "--?+-"),
        (edit(".mcp.json"), "--?+-"),
        (json!({"kind": "edit"}), "--?+-"),
        (tool("mergeseal", "status"), "++++-"),
        (tool("mergeseal", "propose"), "???+-"),
        (tool("impostor", "status"), "???+-"),
        (json!({"kind": "other", "title": "mergeseal-status: status"}), "???+-"),
    ];
    let world = World::new();
    world.sh("ln -s ../home outside");
    world.cursor_config("approval_command = 'true'");
    let requests = cases.iter().enumerate().map(|(id, (call, _))| {
        // As in Cursor, the details come in an update, and the request only names the call.
        let mut update = call.clone();
        (update["sessionUpdate"], update["toolCallId"]) =
            ("tool_call".into(), id.to_string().into());
        format!("update '{update}'; permit '{{\"toolCallId\":\"{id}\"}}'")
    });
    world.speaks_acp(&(requests.collect::<Vec<_>>().join("\n") + "; say Done.; finish"));
    for (column, mode) in ["plan", "ask", "edit", "full_access", "reject"].iter().enumerate() {
        world.cursor(&format!("run --mode {mode} job")).ok();
        let sign = |event: &Value| match (
            event["allowed"] == true,
            event["reason"] == "the approval command",
        ) {
            (_, true) => "?",
            (true, _) => "+",
            (false, _) => "-",
        };
        let rulings: String = world.events_of_type("permission").iter().map(sign).collect();
        let expected: String = cases.iter().map(|(_, row)| &row[column..=column]).collect();
        assert_eq!(rulings, expected, "{mode}");
    }
    assert!(world.acp_choices().iter().all(|choice| choice == "yes" || choice == "no"));
}

#[test]
fn even_full_access_neither_allows_for_ever_nor_answers_a_question() {
    let request = |options: Value| {
        format!("ask session/request_permission '{}'", json!({"toolCall": {}, "options": options}))
    };
    let option = |id: &str, kind: &str| json!({"optionId": id, "kind": kind});
    let only_always = request(json!([option("always", "allow_always")]));
    let question = request(json!([
        option("a", "allow_once"),
        option("b", "allow_once"),
        option("no", "reject_once")
    ]));
    let world = World::new();
    world.speaks_acp(&format!("{only_always}; {question}; say Done.; finish"));
    world.cursor("run --mode full_access job").ok();
    assert_eq!(world.acp_received()[4]["result"], json!({"outcome": {"outcome": "cancelled"}}));
    assert_eq!(world.acp_choices(), ["no"]);
}

#[test]
fn the_approval_command_allows_only_by_naming_the_option() {
    let world = asking();
    world.cursor_config("approval_command = ['approve']");
    for (script, choice) in [
        (r#"echo '{"optionId": "yes"}'"#, "yes"),
        (r#"echo '{"optionId": "no"}'"#, "no"),
        (r#"echo '{"optionId": "always"}'"#, "no"),
        (r#"echo '{"optionId": "yes"}'; exit 1"#, "no"),
        ("echo gibberish", "no"),
    ] {
        world.program("approve", &format!("cat > ~/question; {script}"));
        world.cursor("run --mode edit job").ok();
        assert_eq!(world.acp_choices().last().unwrap(), choice, "{script}");
    }
    let question = world.read_json(world.home.join("question"));
    assert_eq!(question["toolCall"]["title"], "make");
    assert_eq!(
        question["options"],
        json!([{"optionId": "no", "kind": "reject_once"}, {"optionId": "yes", "kind": "allow_once"}])
    );
}

#[test]
fn an_unanswered_request_is_rejected() {
    let world = asking();
    world.cursor("run --mode edit --approval-timeout 1 job").ok().says("timed out after 1s");
    let expired = &world.run("mergeseal inbox --all --json").json()["approvals"][0];
    world.run(&format!("mergeseal inbox accept {}", expired["id"])).exits(2).says("expired");
    world.cursor_config("approval_command = 'sleep 600'\napproval_timeout = 1");
    world.cursor("run --mode edit job").ok().says("timed out after 1s");
    world.cursor_config("approval_command = 'not-installed'");
    world.cursor("run --mode edit job").ok().says("could not be started");
    world.cursor_config("[cursor.profiles.night]\nmode = 'edit'\nunattended = true");
    world.cursor("run --profile night job").ok().says("unattended");
    assert_eq!(world.acp_choices(), ["no"; 4]);
}

#[test]
fn the_inbox_answers_a_waiting_run() {
    for (verb, choice) in [("accept", "yes"), ("reject", "no"), ("done", "no")] {
        let world = asking();
        world.cursor("run --mode edit --background job").ok();
        let id = pending_approval(&world);
        world.run("mergeseal inbox").ok().says(&id).says("> make");
        // An outer agent is in charge of its runs, and may answer.
        world.sh(&format!("CLAUDECODE=1 mergeseal inbox {verb} {id}"));
        wait_until("the run has ended", || world.latest_run()["status"] == "finished");
        assert_eq!(world.acp_choices(), [choice]);
    }
}

#[test]
fn the_inbox_shows_the_file_that_a_title_leaves_out() {
    let world = World::new();
    let call = json!({"kind": "edit", "title": "Edit file", "locations": [{"path": "/etc/hosts"}]});
    world.speaks_acp(&format!("permit '{call}'; say Done.; finish"));
    world.cursor("run --mode edit --background job").ok();
    pending_approval(&world);
    world.run("mergeseal inbox").ok().says("File: /etc/hosts");
    world.cursor("sessions cancel").ok();
}

#[test]
fn a_run_can_neither_approve_itself_nor_start_a_wider_run() {
    let world = World::new();
    world.speaks_acp(&format!(
        r#"( until id=$(mergeseal inbox | grep -o '^approval-[0-9a-f]*'); do sleep 0.1; done
            for shed in X MERGESEAL_RUN; do
                for act in "inbox accept $id" "cursor run --mode full_access job" "mcp --outer"; do
                    env -u $shed mergeseal $act < /dev/null > /dev/null 2>&1; printf %s $? >> ~/codes
                done
            done
            echo $$ > ~/pids ) &
        {ASKS_TO_MAKE}"#
    ));
    world.cursor("run --mode edit --background job").ok();
    world.await_pids();
    assert_eq!(world.read(world.home.join("codes")), "444444");
    let id = pending_approval(&world);
    world.cursor("sessions cancel").ok();
    world.run(&format!("mergeseal inbox accept {id}")).exits(2).says("already resolved");
    assert!(world.acp_choices().is_empty());
}
