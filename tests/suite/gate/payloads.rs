//! Whatever a host sends gets an answer that the host honours.

use std::fs;
use std::io::{Read, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Answer, HOSTS, Host, World, fixture};

const PUSH: &str = "git push origin HEAD:main";

/// Returns each sample of `host` by name, moved from `/repo` into the world.
fn samples(world: &World, host: &str) -> Vec<(String, String)> {
    let files = fs::read_dir(fixture("payloads").join(host)).unwrap().map(|entry| entry.unwrap());
    let sample = |file: fs::DirEntry| {
        let text = fs::read_to_string(file.path())
            .unwrap()
            .replace("\"/repo", &format!("\"{}", world.repo.display()));
        (file.file_name().into_string().unwrap(), text)
    };
    files.map(sample).filter(|(name, _)| !name.starts_with("output.")).collect()
}

fn on_unreviewed_main() -> World {
    let world = World::new();
    world.sh("git checkout -qB main feature; mkdir sub");
    world
}

#[test]
fn every_cursor_sample_gets_its_answer() {
    let world = on_unreviewed_main();
    let gates = [
        "preToolUse",
        "beforeShellExecution",
        "beforeMCPExecution",
        "beforeReadFile",
        "beforeTabFileRead",
        "subagentStart",
    ];
    let samples = samples(&world, "cursor");
    assert!(samples.len() > 60);
    for (name, text) in samples {
        let payload: Value =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
        let is_gate = gates.iter().any(|gate| payload["hook_event_name"] == *gate);
        let ran = world.hook(&text);
        if is_gate
            && ["git push", "gh pr merge", ".review/receipts"]
                .iter()
                .any(|landing| text.contains(landing))
        {
            Answer::read(Host::Cursor, &ran).denies("Next: ");
        } else if !text.contains("merge_pull_request") {
            assert_eq!(
                ran.ok().json(),
                if is_gate { json!({"permission": "allow"}) } else { json!({}) },
                "{name}"
            );
        } else {
            assert!(ran.ok().json().is_object(), "{name}");
        }
    }
}

#[test]
fn every_claude_shaped_sample_gets_a_denial_or_no_opinion() {
    let world = on_unreviewed_main();
    for (name, text) in ["claude", "codex", "copilot"].iter().flat_map(|host| samples(&world, host))
    {
        let ran = world.hook(&text);
        if name.starts_with("PreToolUse")
            && (text.contains("git push") || text.contains("merge_pull_request"))
        {
            Answer::read(Host::Claude, &ran).denies("Next: ");
        } else {
            assert_eq!(ran.ok().json(), json!({}), "{name}");
        }
    }
}

#[test]
fn codex_and_copilot_are_denied_in_their_own_forms() {
    let world = World::new();
    let codex = world.payload(
        Host::Claude,
        "PreToolUse",
        &json!({"turn_id": "t", "tool_name": "Bash", "tool_input": {"command": PUSH}}),
    );
    world.answer(Host::Claude, &codex).denies("has no review");
    let copilot = json!({"sessionId": "s", "timestamp": 1, "cwd": world.repo, "toolName": "bash", "toolArgs": {"command": PUSH}});
    assert_eq!(world.hook(copilot.to_string()).json()["permissionDecision"], "deny");
}

#[test]
fn an_unknown_event_has_no_opinion_even_about_a_push() {
    let world = World::new();
    for (host, event) in [(Host::Claude, "FutureEvent"), (Host::Cursor, "futureEvent")] {
        assert_eq!(
            world.hook(world.payload(host, event, &json!({"command": PUSH})).to_string()).json(),
            json!({})
        );
    }
}

#[test]
fn cursor_is_denied_plainly_and_is_never_asked_or_given_a_rewrite() {
    let world = World::new();
    let write = json!({"file_path": world.repo.join(".mergeseal.toml"), "content": ""});
    for payload in
        [world.tool_payload(Host::Cursor, "Write", &write), world.shell_payload(Host::Cursor, PUSH)]
    {
        let answer = world.hook(payload.to_string()).json();
        let why = answer["user_message"].as_str().unwrap();
        assert_eq!(
            answer,
            json!({"permission": "deny", "user_message": why, "agent_message": why})
        );
    }
}

#[test]
fn the_hooks_own_directory_is_not_taken_for_the_repository() {
    let world = World::new();
    world.sh("git init -q ../plugin");
    world.write("../payload", world.shell_payload(Host::Cursor, PUSH).to_string());
    let ran = world.run("cd ../plugin && mergeseal hook < ../payload");
    Answer::read(Host::Cursor, &ran).denies("has no review");
}

#[test]
fn byte_order_marks_and_a_wrong_code_page_change_nothing() {
    let world = World::new();
    let payload = world.shell_payload(Host::Cursor, &format!("{PUSH} # caf?")).to_string();
    let latin: Vec<u8> =
        payload.bytes().map(|byte| if byte == b'?' { 0xe9 } else { byte }).collect();
    for variant in [
        format!("\u{feff}{payload}\r\n").into_bytes(),
        format!("\u{feff}\u{feff}{payload}").into_bytes(),
        latin,
    ] {
        Answer::read(Host::Cursor, &world.hook(variant)).denies("has no review");
    }
}

#[test]
fn the_answer_comes_although_stdin_stays_open() {
    let world = World::new();
    let whole = world.shell_payload(Host::Cursor, PUSH).to_string();
    for (sent, expected) in
        [(whole.as_str(), "has no review"), (whole.trim_end_matches('}'), "never ended")]
    {
        let mut hook = world.command(world.bin.join("mergeseal"));
        let mut hook =
            hook.arg("hook").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        hook.stdin.as_mut().unwrap().write_all(sent.as_bytes()).unwrap();
        let mut answer = String::new();
        hook.stdout.take().unwrap().read_to_string(&mut answer).unwrap();
        assert!(hook.wait().unwrap().success() && answer.contains(expected), "{answer}");
    }
}

#[test]
fn a_broken_payload_denies_a_possible_landing_and_nothing_else() {
    let world = World::new();
    for host in HOSTS {
        for damage in
            [|json: String| json + "stray", |json: String| json.trim_end_matches('}').into()]
        {
            let ask = |command| {
                Answer::read(
                    host,
                    &world.hook(damage(world.shell_payload(host, command).to_string())),
                )
            };
            ask("ls\ngit push origin main").denies("not valid JSON");
            ask("ls").passes();
        }
    }
}

#[test]
fn a_large_heredoc_is_ordinary_and_a_payload_past_the_limit_follows_the_same_rule() {
    let world = World::new();
    let heredoc = |lines: usize, then: &str| {
        format!("cat > notes <<'END'\n{}END\n{then}", "a line of notes\n".repeat(lines))
    };
    world.ask(&heredoc(130_000, "ls")).passes();
    world.ask(&heredoc(130_000, PUSH)).denies("has no review");
    let ask = |then| {
        world.answer(Host::Claude, &world.shell_payload(Host::Claude, &heredoc(2_100_000, then)))
    };
    ask("ls").passes();
    ask(PUSH).denies("larger than 32 MiB");
}

#[test]
fn half_an_emoji_changes_no_answer() {
    let world = World::new();
    for host in HOSTS {
        let ask = |command: &str| {
            let payload = world.shell_payload(host, &format!("{command} # HALF")).to_string();
            Answer::read(host, &world.hook(payload.replace("HALF", "\\ud83d")))
        };
        ask("git push origin feature").passes();
        ask(PUSH).denies("has no review");
        ask("touch .mergeseal.toml").denies("the gate's policy");
    }
}

#[test]
fn an_unknown_flag_warns_and_neither_blocks_nor_opens() {
    let world = World::new();
    let ask = |command| {
        world.write("../payload", world.shell_payload(Host::Claude, command).to_string());
        let ran = world.run("mergeseal hook --host claude < ../payload");
        Answer::read(Host::Claude, ran.says("takes no arguments"))
    };
    ask("ls").passes();
    ask(PUSH).denies("has no review");
}

#[test]
fn the_repository_is_found_among_several_roots_or_none() {
    let world = World::new();
    world.sh("git init -q ../repo-docs");
    let ask = |roots: Value, cwd: &str, command: &str| {
        let fields = json!({"workspace_roots": roots, "cwd": cwd, "command": command, "conversation_id": ""});
        world.answer(Host::Cursor, &world.payload(Host::Cursor, "beforeShellExecution", &fields))
    };
    let (repo, docs) = (world.repo.to_str().unwrap(), world.root.join("repo-docs"));
    ask(json!([docs, repo]), repo, PUSH).denies("has no review");
    ask(json!([docs, repo]), "", PUSH).denies("has no review");
    ask(json!([world.root]), "", &format!("cd repo && {PUSH}")).denies("has no review");
    ask(json!([]), repo, PUSH).denies("has no review");
    ask(json!([]), "", "ls").passes();
    ask(json!([]), "", PUSH).denies("Next: ");
}

#[test]
fn no_mutation_of_a_payload_crashes_the_hook() {
    let world = on_unreviewed_main();
    let mut seeds = [samples(&world, "cursor"), samples(&world, "claude")].concat();
    seeds.sort();
    let mut random = fastrand::Rng::with_seed(3);
    let mut mutants = Vec::new();
    for _ in 0..300 {
        let mut bytes = random.choice(&seeds).unwrap().1.clone().into_bytes();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..=bytes.len());
            let piece = random
                .choice([&b"\""[..], b"{", b"[[[", b"\\u", b"\xff", b"null", b"", b"\0"])
                .unwrap();
            bytes.splice(at..(at + random.usize(..9)).min(bytes.len()), piece.iter().copied());
        }
        mutants.push(bytes);
    }
    for (mutant, reply) in mutants.iter().zip(world.hook_each(&mutants)) {
        assert!(reply.is_object(), "{}: {reply}", String::from_utf8_lossy(mutant));
    }
}

#[test]
fn an_empty_input_has_a_message_of_its_own() {
    assert_eq!(World::empty().hook("").ok().says("got no event").json(), json!({}));
}

#[test]
#[should_panic = "the hook panicked"]
fn a_hook_that_panics_is_not_taken_for_one_that_passes() {
    let world = World::empty();
    world.program("mergeseal", "echo \"thread '<unnamed>' panicked at src/x.rs:1:1\" >&2; echo {}");
    world.ask("ls").passes();
}

#[test]
fn the_debug_log_traces_a_call_without_its_credentials() {
    let mut world = World::new();
    let push = "GH_TOKEN=hunter2 git push origin HEAD:main; curl -u me:hunter2 localhost";
    world.ask(push).denies("review");
    assert!(!world.home.join(".local/state/mergeseal/hook.log").exists());
    world.env.insert("MERGESEAL_DEBUG_LOG".into(), "1".into());
    world.ask(push).denies("review");
    world.ask("ls").passes();
    world.hook("{ hunter2").ok();
    let log = world.read("../home/.local/state/mergeseal/hook.log");
    for part in [
        "cursor sent beforeShellExecution in ",
        "found: runs git push origin HEAD:main",
        "shut to git push origin HEAD:main",
        "answer: deny: ",
        "answer: no opinion",
        "the payload cannot be parsed",
    ] {
        assert!(log.contains(part), "{part}\n{log}");
    }
    assert!(!log.contains("hunter2"), "{log}");
}
