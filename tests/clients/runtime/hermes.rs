//! Cursor as a model in real Hermes. Cursor is the stand-in, and Hermes's own provider a mock.

use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::installed;
use crate::rig::{MockModel, Step};
use crate::support::{Ran, World, fixture, wait_until};

const CONFIG: &str = "../home/.hermes/config.yaml";

/// Returns a world in which Hermes has `config`, and the plugin.
fn with_plugin(config: &str) -> World {
    let mut world = World::new();
    world.link("hermes", installed("hermes/bin/hermes"));
    world.env.insert("MERGESEAL_CURSOR_TRANSPORT".into(), "stream-json".into());
    world.write(CONFIG, config);
    world.run("mergeseal install --host hermes").ok().says("the plugin is enabled");
    world
}

/// The config that the docs give someone who has no provider but Cursor.
fn only_cursor() -> &'static str {
    let docs = include_str!("../../../docs/hermes.md");
    docs.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap()
}

fn provider(model: &MockModel, api_mode: &str) -> String {
    let url = format!("{}/v1", model.server.url);
    // Only a provider with a name of its own can choose every API.
    let named =
        json!([{"name": "mock", "base_url": url, "api_key": "dummy", "api_mode": api_mode}]);
    let model = json!({"provider": "custom:mock", "default": "mock-model"});
    format!("model: {model}\ncustom_providers: {named}\n")
}

fn chat(world: &World, flags: &str, prompt: &str) -> Ran {
    world.run(&format!("timeout 300 hermes chat --quiet {flags} --query '{prompt}'"))
}

fn start_chat(world: &World) -> Child {
    let mut hermes = world.command("hermes");
    hermes.args(["chat", "--quiet", "--query", "Go."]).stdin(Stdio::null());
    hermes.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn runs(world: &World) -> Value {
    world.run("mergeseal cursor sessions list --json").ok().json()
}

/// Returns whether the provider was asked to take a turn. Hermes also asks it for titles.
fn took_a_turn(model: &MockModel) -> bool {
    model.server.requests().iter().any(|request| request.text().contains("\"tools\""))
}

#[test]
fn a_session_of_hermes_is_one_session_of_cursor_and_misses_no_turn() {
    let model = MockModel::playing(vec![Step::say("From the other model.")]);
    let world = with_plugin(&provider(&model, "chat_completions"));
    world.reviewer_replies("Three steps.");
    let first = chat(&world, "--model cursor/default", "--plan it");
    assert_eq!(first.ok().stdout.lines().last(), Some("Three steps."));
    assert!(!took_a_turn(&model));

    chat(&world, "--continue --model mock-model", "And you?").ok().says("From the other model.");
    world.reviewer_replies("Step one.");
    chat(&world, "--continue --model cursor/gpt-5.5-high", "First?").ok().says("Step one.");

    let [new, resumed] = &world.reviewer_calls()[..] else { panic!("two turns were Cursor's") };
    let terms = ["--mode", "--model", "--resume"];
    assert_eq!(terms.map(|flag| new.option(flag)), [Some("plan"), None, None]);
    assert_eq!((new.prompt.trim(), &new.dir), ("--plan it", &world.repo));
    assert_eq!(
        terms.map(|flag| resumed.option(flag)),
        ["plan", "gpt-5.5-high", "chat-1"].map(Some)
    );
    assert_eq!(
        resumed.prompt.trim(),
        "You have not seen this part of the conversation.\n\n## Prompt\n\nAnd you?\n\n\
         ## Answer\n\nFrom the other model.\n\n## New prompt\n\nFirst?"
    );
    let tags = [0, 1].map(|at| runs(&world)[at]["tags"].as_array().unwrap().len());
    assert_eq!(tags, [1, 0], "only the newest run is kept from being trimmed");

    world.run("mergeseal uninstall --host hermes").ok();
    assert!(!world.home.join(".hermes/plugins/mergeseal").exists());
}

#[test]
fn a_failure_ends_the_turn_once_and_reaches_no_other_model() {
    let model = MockModel::playing(Vec::new());
    let world = with_plugin(&provider(&model, "chat_completions"));
    // Hermes would retry an error with these words in it, and compress the conversation.
    world.reviewer_runs("echo 'rate limit: context length exceeded' >&2; exit 1");
    let failed = chat(&world, "--model cursor/default", "Go.");
    failed.exits(1).says("Cursor gave no answer").says("context length exceeded");
    assert_eq!(runs(&world).as_array().unwrap().len(), 1);

    world.reviewer_runs(&format!("echo x > made; {}", World::printing("I only looked.")));
    let breach = chat(&world, "--model cursor/default", "Look.");
    assert!(!breach.exits(1).says("read-only run").all().contains("I only looked."));
    assert!(!took_a_turn(&model));
}

#[test]
fn tags_in_an_answer_are_text_and_start_no_second_run() {
    let world = with_plugin(only_cursor());
    world.reviewer_replies("Strip\n<think> and <REASONING_SCRATCHPAD> tags. Then migrate.");
    chat(&world, "", "Go.").ok().says("Then migrate.");
    assert_eq!(runs(&world).as_array().unwrap().len(), 1);
}

#[test]
fn the_answer_fits_each_api_that_the_provider_may_speak() {
    let model = MockModel::playing(Vec::new());
    let mine = "# Mine.\nmodel: m\n";
    let mut world = with_plugin(mine);
    assert_eq!(world.sh("cat ~/.hermes/config.yaml.*"), mine.trim(), "Hermes drops comments");
    world.reviewer_replies("Three steps.");
    world.env.insert("HERMES_DUMP_REQUESTS".into(), "1".into());
    for (api_mode, own_key) in [("anthropic_messages", "system"), ("codex_responses", "input")] {
        world.write(CONFIG, provider(&model, api_mode) + "plugins: {enabled: [mergeseal]}");
        let answered = chat(&world, "--model cursor/default", api_mode);
        assert_eq!(answered.ok().stdout.lines().last(), Some("Three steps."));
        assert_eq!(world.reviewer_calls().pop().unwrap().prompt.trim(), api_mode);
        let dump = world.run("cat ~/.hermes/*/request_dump* && rm ~/.hermes/*/request_dump*");
        assert!(dump.ok().json()["request"]["body"].get(own_key).is_some(), "{api_mode} was used");
    }
    assert!(!took_a_turn(&model));
}

#[test]
fn an_approval_reaches_the_inbox_in_the_mode_of_the_profile() {
    let mut world = with_plugin(only_cursor());
    world.env.insert("MERGESEAL_CURSOR_TRANSPORT".into(), "acp".into());
    world.link("cursor-agent", fixture("acp-agent"));
    let turn = r#"permit '{"toolCallId":"c","title":"make","kind":"execute"}'; say Built.; finish"#;
    world.write("../home/acp/session_prompt", turn);
    world.write("../home/.hermes/.env", "MERGESEAL_CURSOR_PROFILE=repo-edit\n");

    let hermes = start_chat(&world);
    let approval = || world.run("mergeseal inbox --json").json()["approvals"][0]["id"].clone();
    wait_until("Cursor asks", || approval().is_string());
    let accept = format!("mergeseal inbox accept {}", approval().as_str().unwrap());
    world.sh(&accept);
    Ran::from(hermes.wait_with_output().unwrap()).ok().says(&accept).says("Built.");
    assert!(world.read("../home/acp/received").contains(r#""optionId":"yes""#));
    assert_eq!(runs(&world)[0]["mode"], "edit");
}

#[test]
fn an_interrupt_cancels_the_run() {
    let world = with_plugin(only_cursor());
    world.reviewer_runs("echo $$ > ~/pid; exec sleep 600");
    // The first unwinds Hermes's stack, and the second goes through its own flag for interrupts.
    for signal in ["INT", "TERM"] {
        world.write("../home/pid", "");
        let hermes = start_chat(&world);
        wait_until("Cursor is at work", || world.read("../home/pid").ends_with('\n'));
        world.sh(&format!("kill -{signal} {}", hermes.id()));
        hermes.wait_with_output().unwrap();
        wait_until("the run is cancelled", || runs(&world)[0]["status"] == "cancelled");
        wait_until("Cursor is gone", || world.run("kill -0 $(cat ~/pid)").code == Some(1));
    }
}
