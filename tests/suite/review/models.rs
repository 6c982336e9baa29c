//! Which model reviews when nobody names one, and which logins reach it.

use serde_json::{Value, json};

use super::{Reviews, each};
use crate::support::{BLOCK, PASS, World, fixture};

/// Puts a Codex on `PATH` that lists three models, and refuses those in `~/retired`.
fn with_codex() -> World {
    let world = World::new();
    let levels =
        |names: &[&str]| -> Value { names.iter().map(|it| json!({"effort": it})).collect() };
    let listing = json!({"models": [
        {"slug": "next", "priority": 2, "supported_reasoning_levels": levels(&["high", "ultra"])},
        {"slug": "hidden", "priority": 0, "visibility": "hide"},
        {"slug": "first", "priority": 1, "supported_reasoning_levels": levels(&["low", "high"])},
    ]});
    let message =
        json!({"type": "item.completed", "item": {"type": "agent_message", "text": PASS}});
    let refusal = json!({"type": "turn.failed", "error": {"message":
        "The model is not supported when using Codex with a ChatGPT account."}});
    world.write("../home/retired", "");
    world.program(
        "codex",
        &format!(
            "[ \"$1\" = debug ] && echo '{listing}' && exit
            echo \"$*\" > ~/args; env > ~/env; cat > /dev/null
            for name in $(cat ~/retired); do case $* in *\"-m $name \"*) echo '{refusal}'; exit 1;; esac; done
            cat <<'END'\n{message}\n{{\"type\": \"turn.completed\"}}\nEND"
        ),
    );
    world
}

fn ran(world: &World, reviewer: &str) -> Value {
    world.edit();
    let report = world.review(&format!("--reviewer {reviewer} --json")).ok().json();
    json!([report["model"], report["effort"]])
}

#[test]
fn codex_gets_the_users_own_model_then_what_it_lists_and_a_retired_one_gives_way() {
    let world = with_codex();
    assert_eq!(ran(&world, "codex"), json!(["first", "high"]));
    assert_eq!(ran(&world, "codex::ultra"), json!(["next", "ultra"]));
    world.review("--reviewer codex:first:ultra").exits(2).says("Valid efforts: low, high");
    world.write("../home/.codex/config.toml", "\u{feff}model = 'local:32b'\r\n");
    assert_eq!(ran(&world, "codex"), json!(["local:32b", "high"]));
    world.write("../home/retired", "local:32b first");
    assert_eq!(ran(&world, "codex"), json!(["next", "high"]));
    world.run("CODEX_API_KEY=key mergeseal codex check").ok();
    world.edit();
    world.review("--reviewer codex:first").exits(3).says("unknown model").says("Name only `codex`");
}

#[test]
fn a_dispute_goes_to_another_model_once_the_blocking_one_is_retired() {
    let world = with_codex();
    world.user_config("reviewers = ['codex']");
    let passing = world.sh("cat \"$(command -v codex)\"");
    let (pass, block) = (json!(PASS).to_string(), json!(BLOCK).to_string());
    world.program("codex", &passing.replace(&pass, &block));
    world.review("").exits(1).says("codex:first");

    world.program("codex", &passing);
    world.write("../home/retired", "first");
    let ran = world.review("--dispute f1 'b is checked'");
    ran.ok().says("unknown model").says("Asking codex:next").says("f1 was refuted");
}

#[test]
fn codex_gets_its_clouds_credentials_and_none_of_the_users_servers() {
    let mut world = with_codex();
    world.env.insert("AWS_PROFILE".into(), "work".into());
    world.write(
        "../home/.codex/config.toml",
        "model_provider = 'amazon-bedrock'\n[mcp_servers.'a.b']\ncommand = 'x'",
    );
    ran(&world, "codex");
    assert!(world.read("../home/env").contains("AWS_PROFILE=work"));
    assert!(world.read("../home/args").contains(r#"mcp_servers={ "a.b" = { enabled = false } }"#));
}

#[test]
fn cursor_gets_a_model_of_todays_list_whatever_it_is_called() {
    let world = World::new();
    let stand_in = world.read(fixture("cursor-agent"));
    let (before, after) = stand_in.split_once("models=\"").unwrap();
    let after = after.split_once('"').unwrap().1;
    world.program(
        "cursor-agent",
        &format!("{before}models=\"auto new-1 new-2-fast new-2-high\"{after}"),
    );
    assert_eq!(ran(&world, "cursor"), json!(["new-2-high", null]));
}

#[test]
fn cursors_free_plan_goes_straight_to_auto() {
    let world = World::new();
    world.reviewer_runs("echo 'Named models unavailable. Upgrade your plan.' >&2; exit 1");
    world.model_replies("auto", PASS);
    let report = world.review("--json").ok().json();
    assert_eq!(each(&report["failures"], "cause"), json!(["unknown_model"]));
    assert_eq!(world.models_called(), ["gpt-5.5-high", "auto"]);
    world.gate().passes();
}

#[test]
fn cursors_narration_before_or_after_a_review_does_not_void_it() {
    let world = World::new();
    let saying = |messages: [&str; 2]| {
        let event = |text| json!({"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}});
        let events = messages.map(|text| event(text).to_string()).join("\n");
        format!("cat <<'END'\n{events}\nEND\n{}", World::printing(&messages.concat()))
    };
    world.reviewer_runs(&saying([PASS, "I could not read the change."]));
    world.review("").exits(3).says("could not read");
    world.reviewer_runs(&saying(["I could not read the change.\n", PASS]));
    assert_eq!(world.review("--json").ok().json()["review"], PASS);
    world.edit();
    world.reviewer_runs(&saying([PASS, "The review is above."]));
    world.review("").ok();
}

#[test]
fn a_program_called_agent_gets_the_code_only_if_it_is_cursors() {
    let mut world = World::new();
    world.env.insert("CURSOR_API_KEY".into(), "secret-key".into());
    world.unlink("cursor-agent");
    world.program("agent", "{ echo \"$* ${CURSOR_API_KEY-}\"; cat; } >> ~/seen; echo agent 1.0.3");
    world.review("").exits(3).says("/agent is not Cursor's");
    assert!(world.read("../home/seen").lines().all(|line| line == "--version "));
    world.program("agent", &world.read(fixture("cursor-agent")));
    world.review("").ok();
}

#[test]
fn claude_code_gets_the_users_model_and_the_cloud_that_its_settings_name() {
    let mut world = World::new();
    let kept = ["AWS_PROFILE", "NODE_USE_ENV_PROXY", "NODE_USE_SYSTEM_CA"];
    let dropped = ["GCLOUD_PROJECT", "CLAUDE_CODE_EFFORT_LEVEL", "CLAUDE_CODE_MESSAGING_TOKEN"];
    world.env.extend(kept.iter().chain(&dropped).map(|name| ((*name).into(), "set".into())));
    let model = "us.anthropic.claude-opus-5-v1:0";
    let settings = json!({"model": model, "env": {"CLAUDE_CODE_USE_MANTLE": "1"}});
    world.write("../home/.claude/settings.json", settings.to_string());
    world.program("claude", &format!("env > ~/env\n{}", World::printing(PASS)));
    assert_eq!(ran(&world, "claude"), json!([model, "high"]));
    let is_set = |name: &str| world.read("../home/env").contains(&format!("{name}=set"));
    assert_eq!([kept.map(is_set), dropped.map(is_set)], [[true; 3], [false; 3]]);

    world.edit();
    world.program("claude", "echo Could not load credentials from any providers >&2; exit 1");
    world.review("--reviewer claude").exits(3).says("not logged in").says("aws sso login");
}

#[test]
fn a_failure_on_the_way_or_a_token_that_the_host_withholds_is_named() {
    let world = World::new();
    for (mark, client, said, cure) in [
        ("CLAUDECODE=1", "claude", "Not logged in", "keeps CLAUDE_CODE_OAUTH_TOKEN out"),
        ("COPILOT_CLI=1", "copilot", "No authentication information", "keeps COPILOT_GITHUB_TOKEN"),
        ("", "claude", "unable to get local issuer certificate", "NODE_EXTRA_CA_CERTS"),
        ("", "codex", "407 Proxy Authentication Required", "HTTPS_PROXY"),
    ] {
        world.program(client, &format!("echo '{said}' >&2; exit 1"));
        world.run(&format!("{mark} mergeseal review --reviewer {client}")).exits(3).says(cure);
    }
}

#[test]
fn an_effort_that_was_only_our_default_is_dropped_if_the_model_has_none() {
    let world = World::new();
    let refuses = "case $* in *--effort*) echo 'It does not support effort' >&2; exit 1;; esac";
    world.program("claude", &format!("{refuses}\n{}", World::printing(PASS)));
    assert_eq!(ran(&world, "claude"), json!(["opus", null]));
    world.edit();
    world.review("--reviewer claude::high").exits(3).says("does not support effort");
}
