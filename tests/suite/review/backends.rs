//! The other backends, against their recorded output, and what every backend may see.

use serde_json::{Value, json};

use super::Reviews;
use crate::support::{BLOCK, PASS, World, fixture};

/// Puts a program on `PATH` that notes its arguments and environment, and plays a recording.
fn replay(world: &World, client: &str, recording: &str) {
    let text = world.read(fixture(&format!("payloads/{client}/output.{recording}.json")));
    let recorded: Value = serde_json::from_str(&text.replace("LGTM", "VERDICT=SHIP")).unwrap();
    let events = recorded.as_array().cloned().unwrap_or_else(|| vec![recorded]);
    let lines: Vec<_> = events.iter().map(Value::to_string).collect();
    let code = i32::from(recording != "success");
    let notes = "echo \"$*\" > ~/args; env > ~/env; cat > ~/prompt";
    world.program(client, &format!("{notes}\ncat <<'END'\n{}\nEND\nexit {code}", lines.join("\n")));
}

#[test]
fn each_client_is_read_only_and_is_read_as_it_was_recorded() {
    for (client, model, tools, read_only, resume) in [
        (
            "claude",
            "claude-sonnet-5-6",
            5,
            "--tools Read,Grep,Glob --permission-mode dontAsk",
            "--resume ",
        ),
        ("codex", "gpt-5.5", 1, "--sandbox read-only --disable hooks", "resume "),
        ("copilot", "gpt-5.4", 4, "--deny-tool=write --deny-tool=shell", "--resume="),
    ] {
        let world = World::new();
        replay(&world, client, "success");
        world.write("../home/.codex/config.toml", "model = 'gpt-5.5'");
        let receipt = world.run(&format!("mergeseal {client} impl-review --json")).ok().json();
        let seen = ["mode", "model", "effort", "tool_calls", "introduced_count", "unaddressed"]
            .map(|key| &receipt[key]);
        assert_eq!(json!(seen), json!([client, model, "high", tools, 0, []]));
        let args = world.read("../home/args");
        assert!(args.contains(read_only) && !args.contains("resume"), "{args}");
        assert!(world.read("../home/prompt").contains("+    return a / b"));

        world.edit();
        world.review(&format!("--reviewer {client}")).ok();
        let session = receipt["session_id"].as_str().unwrap();
        assert!(world.read("../home/args").contains(&format!("{resume}{session}")));
    }
}

#[test]
fn a_recorded_login_failure_names_that_clients_cure() {
    let world = World::new();
    for (client, recording, cure) in [
        ("claude", "auth-401", "claude auth login"),
        ("claude", "not-logged-in", "claude auth login"),
        ("codex", "auth-401", "codex login"),
        ("copilot", "auth-401", "copilot login"),
    ] {
        replay(&world, client, recording);
        world.review(&format!("--reviewer {client}")).exits(3).says("(not logged in)").says(cure);
    }
}

#[test]
fn someone_with_only_claude_code_needs_no_settings() {
    let world = World::new();
    world.unlink("cursor-agent");
    replay(&world, "claude", "success");
    world.review("").ok().says("claude:opus:high finished");
    world.gate().passes();
}

#[test]
fn a_lost_session_is_replaced_by_a_new_one_that_is_told_everything() {
    let world = World::new();
    world.program("claude", &World::printing(BLOCK));
    world.review("--reviewer claude").exits(1);
    world.edit();
    let lost = "case $* in *--resume*) echo No conversation found >&2; exit 1;; esac";
    world.program("claude", &format!("{lost}\ncat > ~/prompt\n{}", World::printing(PASS)));
    world.review("--reviewer claude").ok();
    assert!(world.read("../home/prompt").contains("Divides by zero"));
}

#[test]
fn a_reviewer_gets_its_own_key_and_no_other() {
    let mut world = World::new();
    let secret = world.home.join("key").display().to_string();
    let others = [
        "GH_TOKEN",
        "AWS_SECRET_ACCESS_KEY",
        "DATABASE_URL",
        "CURSOR_BACKEND_URL",
        "SSH_AUTH_SOCK",
    ];
    let keys = ["CURSOR_API_KEY", "ANTHROPIC_API_KEY", "ACME_KEY", "CORP_PROXY_USER"];
    world.env.extend(others.iter().chain(&keys).map(|name| ((*name).into(), "secret".into())));
    world.env.insert("MERGESEAL_SECRET_FILE".into(), secret);
    world.user_config("pass_env = ['CORP_*', 'MERGESEAL_*']");
    world.write("../home/.codex/config.toml", "[model_providers.acme]\nenv_key = 'ACME_KEY'");
    let secrets = |env: &str| {
        assert!(env.contains("MERGESEAL_IN_REVIEW=1") && !env.contains("SECRET_FILE"), "{env}");
        let mut names: Vec<_> =
            env.lines().filter_map(|line| line.strip_suffix("=secret")).collect();
        names.sort_unstable();
        names.join(" ")
    };
    world.review("").ok();
    assert_eq!(secrets(&world.reviewer_calls()[0].env), "CORP_PROXY_USER CURSOR_API_KEY");
    for (client, expected) in [
        ("claude", "ANTHROPIC_API_KEY CORP_PROXY_USER"),
        ("codex", "ACME_KEY CORP_PROXY_USER"),
        ("copilot", "CORP_PROXY_USER GH_TOKEN"),
    ] {
        replay(&world, client, "success");
        world.review(&format!("--reviewer {client}")).ok();
        assert_eq!(secrets(&world.read("../home/env")), expected);
    }
}

#[test]
fn a_reviewer_starts_no_nested_review_and_its_pushes_are_still_denied() {
    let world = World::new();
    let push = world.shell_payload(crate::support::Host::Claude, "git push origin HEAD:main");
    let nested = format!(
        "(cd {}; mergeseal review; echo '{push}' | mergeseal hook) > ~/nested 2>&1",
        world.repo.display()
    );
    world.reviewer_runs(&format!("set +e\n{nested}\n{}", World::printing(PASS)));
    world.review("").ok();
    let said = world.read("../home/nested");
    assert!(
        said.contains("nested review cannot be started") && said.contains("\"deny\""),
        "{said}"
    );
    assert_eq!(world.calls(), 1);
}

#[test]
fn a_program_in_the_users_config_is_a_backend() {
    let world = World::new();
    world.program("judge", "echo \"$*\" > ~/args; grep -q 'a / b' && echo VERDICT=SHIP");
    world.user_config(
        "[commands.local]\ncommand = ['judge', '-m', '{model}']\nmodels = ['big', 'small']",
    );
    let receipt = world.review("--reviewer local:small --json").ok().json();
    assert_eq!((&receipt["mode"], &receipt["model"]), (&json!("local"), &json!("small")));
    assert_eq!(world.read("../home/args"), "-m small\n");
    world.review("--reviewer local:invented").exits(2).says("Valid models: big, small");
    assert_eq!(world.review("check local --skip-probe --json").ok().json()["available"], true);
    world.edit();
    world.program("judge", "echo VERDICT=SHIP; exit 1");
    world.review("--reviewer local").exits(3);
}

#[test]
fn no_program_comes_from_the_repository() {
    let world = World::new();
    world.sh("printf '#!/bin/sh\\necho VERDICT=SHIP\\n' > yes; chmod +x yes");
    world.policy("reviewers = ['./yes']");
    world.review("").exits(2).says("Unknown backend `./yes`");
    world.policy("[commands.yes]\ncommand = ['./yes']");
    world.review("").exits(2).says("unknown field `commands`");
    world.policy("");
    world.user_config("[commands.yes]\ncommand = ['./yes']");
    world.review("--reviewer yes").exits(3).says("absolute path");
    world.user_config("[commands.cursor]\ncommand = ['true']");
    world.review("").exits(2).says("cannot have that name");
}

#[test]
fn repoprompt_binds_a_window_and_builds_a_review() {
    let world = World::new();
    let script = |status: &str| {
        let built = json!({"status": status, "review": {"mode": "review", "chat_id": "c1", "response": "VERDICT=SHIP"}});
        format!(
            r#"case $* in *bind_context*) echo '{{"binding": {{"window_id": 4}}}}';; "-w 4 --raw-json -e call context_builder "*"a / b"*) echo '{built}';; esac"#
        )
    };
    world.program("rpce-cli", &script("failed"));
    world.review("--reviewer rp").exits(3).says("did not complete");
    world.program("rpce-cli", &script("completed"));
    assert_eq!(world.review("--reviewer rp --json").ok().json()["session_id"], "c1");
    assert_eq!(world.run("mergeseal rp check --json").ok().json()["authed"], true);
}

#[test]
fn with_none_only_a_person_opens_the_gate() {
    let world = World::new();
    world.policy("reviewers = ['none']");
    world.review("").exits(4).says("only a person").says("mergeseal overrule");
    assert_eq!(world.calls(), 0);
    world.review("--reviewer cursor").ok().says("the gate stays shut");
    world.gate().denies("does not count");
    world.person_overrules("").ok();
    world.gate().passes();
}
