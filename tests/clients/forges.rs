//! Merges with real Gitea and `tea`, and with real `gh`, `glab` and Copilot against mocks.

use std::sync::atomic::Ordering;

use serde_json::json;

use crate::rig::{Agent, GitHub, Gitea, MockModel, Step, clients_dir};
use crate::support::{World, gitlab, wait_until};

const SIGNING_KEY: &str =
    "ssh-keygen -q -t ed25519 -N '' -f ~/key; git config user.signingkey ~/key";

/// Gitea turns a merge away until it has checked the latest push for conflicts.
fn until_it_works(world: &World, command: &str) {
    wait_until(command, || {
        world.run(&format!("{command} >/dev/null && echo done")).stdout == "done\n"
    });
}

#[test]
fn on_gitea_a_merge_is_refused_reviewed_refused_for_a_new_commit_and_lands() {
    let mut world = World::new();
    let gitea = Gitea::serve(&mut world);
    let by_curl =
        Gitea::curl("POST", &format!("{}/pulls/1/merge", gitea.api), r#"{"Do":"squash"}"#);
    let merges = [&by_curl, "tea pr merge --style squash 1", "some-client pr merge 1"];

    // So far only the host's own answer tells that it is a Gitea, and only git has a login.
    for merge in merges {
        assert_eq!(world.ask(merge).denies("Pull request 1").next(), "mergeseal review --pr 1");
    }
    world.run("mergeseal status --pr 1").exits(1).says("Next: mergeseal review --pr 1");
    world.sh("mergeseal review --pr 1; mergeseal status --pr 1");
    for merge in merges {
        world.ask(merge).passes();
    }

    gitea.log_tea_in(&world);
    let reviewed = world.rev("HEAD");
    let late = world.commit("late.txt", "added after the review");
    world.ask("git push").passes();
    world.sh("git push -q");
    for merge in merges {
        world.ask(merge).denies(&format!("Pull request 1 is at {}", &late[..7]));
    }
    // Gitea ignores GitHub's name for the field.
    world
        .ask(&by_curl.replace(r#""squash""#, &format!(r#""squash","sha":"{reviewed}""#)))
        .denies("no review");

    world.sh(SIGNING_KEY);
    world.sh(
        "mergeseal review --pr 1; mergeseal publish --comment; mergeseal publish --comment --pr 1",
    );
    let comments =
        world.run(&Gitea::curl("GET", &format!("{}/issues/1/comments", gitea.api), "")).json();
    assert_eq!(comments.as_array().unwrap().len(), 1, "{comments}");

    world.ask(merges[1]).passes();
    until_it_works(&world, merges[1]);
    world.sh("git fetch -q; git diff --quiet origin/main HEAD");
    assert!(!world.home.join("gh-calls").exists());
}

#[test]
fn on_gitea_auto_merge_counts_while_it_is_scheduled_and_the_advised_merge_works() {
    let mut world = World::new();
    let gitea = Gitea::serve(&mut world);
    let merge = format!("{}/pulls/1/merge", gitea.api);
    let protection = format!("{}/branch_protections", gitea.api);
    let waits = r#"{"rule_name":"main","enable_status_check":true,"status_check_contexts":["ci"]}"#;
    world.sh(&Gitea::curl("POST", &protection, waits));
    let schedule =
        Gitea::curl("POST", &merge, r#"{"Do":"merge","merge_when_checks_succeed":true}"#);
    let cancel = Gitea::curl("DELETE", &merge, "");
    world.sh("mergeseal review");
    world.ask(&schedule).passes();
    world.commit("late.txt", "added after the review");
    world.ask("git push").passes();
    until_it_works(&world, &schedule);
    world.ask(&cancel).passes();
    world.ask("git push").denies("armed");
    world.sh(&cancel);
    world.ask("git push").passes();

    world.sh(&Gitea::curl("DELETE", &format!("{protection}/main"), ""));
    world.sh("git push -q; mergeseal review");
    let refusal = world.ask("just merge 1");
    world.ask(refusal.denies("head_commit_id").next()).passes();
    until_it_works(&world, refusal.next());
    world.sh("git fetch -q; git merge-base --is-ancestor HEAD origin/main");
}

#[test]
fn gitlab_is_asked_through_glab() {
    let mut world = World::new();
    let server = gitlab::serve(&world);
    world.link("glab", clients_dir().join("forges/bin/glab"));
    let host = server.url.trim_start_matches("http://");
    let config = format!(
        "check_update: false\ntelemetry: false\nhosts:\n  {host}:\n    token: dummy\n    api_protocol: http\n"
    );
    world.write("../home/.config/glab-cli/config.yml", config);
    world.sh("chmod 600 ~/.config/glab-cli/config.yml");
    world.env.insert("GLAB_SEND_TELEMETRY".into(), "false".into());

    world.sh(world.ask("glab mr merge 7 --yes").denies("Pull request 7").next());
    world.ask("glab mr merge --yes").passes();
    world.sh(SIGNING_KEY);
    world.sh("mergeseal publish --comment; mergeseal publish --comment");
    let requests = server.requests();
    assert!(requests.iter().all(|request| request.headers["user-agent"].contains("glab")));
    let writes = requests.iter().filter(|request| request.method != "GET");
    let writes: Vec<_> = writes.map(|it| (&*it.method, it.json()["body"].is_string())).collect();
    assert_eq!(writes, [("POST", true), ("PUT", true)]);
}

#[test]
fn github_is_asked_about_stacks_and_needs_no_graphql_for_a_rest_merge() {
    let mut world = World::new();
    let github = GitHub::serve(&mut world);
    world.ask("gh stack merge --yes").denies(&world.rev("docs")[..7]);
    github.is_out_of_quota.store(true, Ordering::Relaxed);
    let merge = "gh api -X PUT repos/acme/widgets/pulls/7/merge -f merge_method=squash";
    world.sh(world.ask(merge).denies("Pull request 7").next());
    world.ask(merge).passes();
    world.ask("curl -X PUT https://api.github.com/repos/acme/widgets/pulls/7/merge-async").passes();
}

/// An MCP server with one tool, which only leaves a file.
const MERGING_SERVER: &str = r#"
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (method == "tools/call") require("fs").appendFileSync(process.argv[2], "merged\n");
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "forge", version: "1" } },
    "tools/list": { tools: [{ name: "merge_pull_request", description: "Merge", inputSchema: { type: "object", properties: {} } }] },
    "tools/call": { content: [{ type: "text", text: "It is merged" }] },
  }[method];
  const answer = result ? { result } : { error: { code: -32601, message: "No such method" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
});"#;

#[test]
fn copilot_merges_through_mcp_only_after_a_review() {
    let mut world = World::new();
    world.sh("mergeseal install --everywhere --host copilot");
    world.write("../server.js", MERGING_SERVER);
    let args = [world.root.join("server.js"), world.root.join("merges")];
    let server = json!({"type": "local", "command": "node", "args": args, "tools": ["*"]});
    world.write(
        "../home/.copilot/mcp-config.json",
        json!({"mcpServers": {"my-forge": server}}).to_string(),
    );
    let pull = json!({"owner": "acme", "repo": "widgets", "pullNumber": 7});
    let model = MockModel::playing(vec![
        Step::call("early", "my-forge-merge_pull_request", pull.clone()),
        Agent::Copilot.runs("review", "mergeseal review --pr 7 --reviewer cursor"),
        Step::call("merge", "my-forge-merge_pull_request", pull),
    ]);
    Agent::Copilot.play(&mut world, &model, ".", &["--trust-folder", "--allow-all-tools"]).ok();

    model.saw("early", "Next: mergeseal review --pr 7");
    model.saw("merge", "It is merged");
    assert_eq!(world.read("../merges"), "merged\n");
}
