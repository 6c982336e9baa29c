//! Cloud agents and the key, against an API on loopback that pages, throttles and fails.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::stand_ins::{KEY, Mcp, Runtime};
use crate::support::{Response, Server, World, fixture};

/// Returns a world whose API gives these answers, one to each request.
fn answering(answers: impl IntoIterator<Item = Response>) -> (World, Server) {
    let answers = Mutex::new(answers.into_iter().collect::<VecDeque<_>>());
    let api = Server::start(move |_| {
        answers.lock().unwrap().pop_front().unwrap_or_else(|| failure(418, "unscripted"))
    });
    let mut world = World::new();
    world.env.insert("CURSOR_BACKEND_URL".into(), api.url.clone());
    world.env.insert("CURSOR_API_KEY".into(), KEY.into());
    (world, api)
}

fn ok(body: &Value) -> Response {
    Response::json(200, body)
}

fn failure(status: u16, code: &str) -> Response {
    Response::json(status, &json!({"error": {"code": code, "message": "No"}}))
        .header("Retry-After", "0")
}

fn agent() -> Value {
    json!({"id": "bc-1", "name": "Docs", "status": "IDLE", "latestRunId": "run-1"})
}

fn run(status: &str) -> Value {
    json!({"id": "run-1", "status": status})
}

fn launched() -> Response {
    ok(&json!({"agent": agent(), "run": run("CREATING")}))
}

fn requested(api: &Server) -> Vec<String> {
    api.requests().iter().map(|request| format!("{} {}", request.method, request.path)).collect()
}

#[test]
fn a_launch_names_the_pushed_branch_and_waits_for_the_result() {
    let mut finished = run("FINISHED");
    finished["result"] = "Written.".into();
    finished["git"] = json!({"branches": [{"branch": "cursor/docs"}]});
    let (world, api) = answering([launched(), ok(&run("RUNNING")), ok(&finished)]);
    let ran = world.cursor("cloud launch --yes --wait --auto-pr --model m1 write docs");
    assert_eq!(ran.ok().stdout, "Written.\ncursor/docs\n");
    let request = &api.requests()[0];
    assert_eq!(request.headers["authorization"], format!("Bearer {KEY}"));
    let expected = json!({
        "prompt": {"text": "write docs"},
        "repos": [{"url": "https://github.com/acme/widgets", "startingRef": "feature"}],
        "autoCreatePR": true,
        "model": {"id": "m1"},
        "agentId": request.json()["agentId"],
    });
    assert_eq!(request.json(), expected);
    assert_eq!(world.latest_run()["answer"], "Written.");
}

#[test]
fn what_costs_or_destroys_needs_confirmation() {
    let (world, api) =
        answering([ok(&json!({"run": run("CREATING")})), ok(&json!({})), ok(&json!({}))]);
    for command in ["launch job", "followup bc-1 more", "delete bc-1"] {
        world.cursor(&format!("cloud {command}")).exits(4).says("--yes");
    }
    world.cursor("cloud delete ../me --yes").exits(2).says("not the id of a cloud agent");
    world.sh("git checkout -qb unpushed");
    world.cursor("cloud launch --yes job").exits(2).says("unpushed is not on origin");
    assert!(api.requests().is_empty());
    world.sh(
        "mergeseal cursor cloud followup bc-1 more --yes; mergeseal cursor cloud delete bc-1 --yes",
    );
    assert_eq!(requested(&api), ["POST /v1/agents/bc-1/runs", "DELETE /v1/agents/bc-1"]);
}

#[test]
fn a_launch_is_retried_under_one_id_even_by_a_later_command() {
    let failures = (0..5).map(|_| failure(502, "bad_gateway"));
    let recovery = [failure(409, "agent_id_conflict"), ok(&agent()), ok(&run("RUNNING"))];
    let (world, api) = answering(failures.chain(recovery).chain([launched()]));
    world.cursor("cloud launch --yes job").exits(3).says("may have started all the same");
    let saved = world.latest_run()["session_id"].clone();
    world.cursor("sessions prune --keep-last 0").ok();
    world.cursor("cloud launch --yes job").ok().says("Started run-1 of bc-1");
    world.cursor("cloud launch --yes job").ok();
    let ids: Vec<_> =
        api.requests().iter().map(|request| request.json()["agentId"].clone()).collect();
    assert!(ids[..6].iter().all(|id| *id == saved) && ids[8] != saved, "{ids:?}");
}

#[test]
fn another_conflict_is_no_launch_and_a_follow_up_is_never_repeated() {
    let (world, api) = answering([
        failure(409, "repository_busy"),
        failure(500, "oops"),
        failure(409, "agent_busy"),
    ]);
    world.cursor("cloud launch --yes job").exits(3).says("409 repository_busy");
    world.cursor("cloud followup bc-1 --yes more").exits(3).says("may have started");
    world
        .cursor("cloud followup bc-1 --yes more")
        .exits(3)
        .says("Wait for the agent's current run");
    assert_eq!(api.requests().len(), 3);
}

#[test]
fn a_later_command_collects_what_a_wait_gave_up_on() {
    let failed = json!({"id": "run-1", "status": "ERROR", "error": {"message": "Build broke"}});
    let (world, api) = answering([
        launched(),
        ok(&agent()),
        ok(&run("RUNNING")),
        ok(&json!({})),
        ok(&agent()),
        ok(&failed),
        ok(&agent()),
        ok(&failed),
    ]);
    world
        .cursor("cloud launch --yes --wait --timeout 0 job")
        .exits(3)
        .says("cloud result bc-1 --wait");
    world.cursor("cloud cancel").ok();
    assert_eq!(requested(&api)[3], "POST /v1/agents/bc-1/runs/run-1/cancel");
    world.cursor("cloud result").exits(3).says("ended as ERROR: Build broke");
    assert_eq!(world.latest_run()["status"], "failed");
    world.cursor("cloud status bc-1").ok().says("IDLE").says("run-1 ERROR");
}

#[test]
fn our_id_for_a_run_means_that_run_after_a_follow_up_too() {
    let moved_on = json!({"id": "bc-1", "latestRunId": "run-2"});
    let second = json!({"run": {"id": "run-2", "status": "CREATING"}});
    let (world, api) = answering([launched(), ok(&second), ok(&moved_on), ok(&run("FINISHED"))]);
    world.cursor("cloud launch --yes --mode plan one").ok();
    let first = world.latest_run()["id"].as_str().unwrap().to_owned();
    world.cursor(&format!("cloud followup {first} --yes two")).ok();
    assert_eq!(world.latest_run()["mode"], "plan");
    world.cursor(&format!("cloud result {first}")).ok();
    assert_eq!(requested(&api)[3], "GET /v1/agents/bc-1/runs/run-1");
}

#[test]
fn a_launch_can_continue_the_latest_local_run() {
    let (world, api) = answering([launched()]);
    world.cursor("cloud launch --yes --from-latest").exits(2).says("no local run");
    world.reviewer_replies("Step one, step two.");
    world.sh("mergeseal cursor run plan the cache; touch unpushed");
    world
        .cursor("cloud launch --yes --from-latest build it")
        .ok()
        .says("without the changes that are only here");
    let prompt = api.requests()[0].text();
    assert!(
        ["plan the cache", "Step one, step two.", "build it"]
            .iter()
            .all(|part| prompt.contains(part))
    );
}

#[test]
fn a_list_follows_every_page_and_sits_out_a_throttle() {
    let page = |id: &str, next: Value| ok(&json!({"items": [{"id": id}], "nextCursor": next}));
    let throttle = || Response::json(429, &json!({}));
    let (world, api) = answering([
        page("bc-1", "a&b=".into()),
        throttle().header("Retry-After", "1"),
        page("bc-2", Value::Null),
        throttle().header("Retry-After", "3600"),
        page("bc-1", "loop".into()),
        page("bc-1", "loop".into()),
    ]);
    let started = Instant::now();
    let agents = world.cursor("cloud list --json").ok().json();
    assert!(started.elapsed() >= Duration::from_secs(1));
    assert_eq!(json!([agents[0]["id"], agents[1]["id"]]), json!(["bc-1", "bc-2"]));
    assert_eq!(api.requests()[2].query, "limit=100&cursor=a%26b%3D");
    world.cursor("cloud list").exits(3).says("Try again in 1h00m");
    world.cursor("cloud list").exits(3).says("the same page");
}

#[test]
fn every_shape_of_error_is_read_and_none_shows_the_key() {
    let message = format!("Bad {KEY}");
    let shapes = [
        json!({"error": {"code": "denied", "message": message}}),
        json!({"code": "denied", "message": message}),
        json!({"error": "denied", "message": message}),
    ];
    let answers =
        shapes.iter().map(|shape| Response::json(401, shape).header("x-request-id", "r7"));
    let (world, _api) = answering(answers.chain([Response::new(403, "text/html", "<p>")]));
    for _ in shapes {
        world.cursor("key test").exits(3).says("401 denied: Bad *** (request r7)");
    }
    world.cursor("key test").exits(3).says("403: Forbidden");
}

#[test]
fn the_account_its_repositories_and_its_models_are_listed() {
    let me = json!({"apiKeyName": "laptop"});
    let items = json!({"items": [{"id": "m1", "url": "https://github.com/acme/widgets"}]});
    let (world, api) = answering([&me, &me, &items, &items].map(ok));
    world.cursor("key test").ok().says("The key works (laptop)");
    assert_eq!(world.cursor("account --json").ok().json(), me);
    world.cursor("repositories").ok().says("acme/widgets");
    world.cursor("models --transport sdk").ok().says("m1");
    assert_eq!(
        requested(&api),
        ["GET /v1/me", "GET /v1/me", "GET /v1/repositories", "GET /v1/models"]
    );
}

#[test]
fn the_key_goes_through_a_companys_ca_only_once_that_is_trusted() {
    let api = Server::with_tls(|_| ok(&json!({"apiKeyName": "laptop"})));
    let mut world = World::new();
    world.env.insert("CURSOR_BACKEND_URL".into(), api.url.clone());
    world.env.insert("CURSOR_API_KEY".into(), KEY.into());
    world.cursor("key test").exits(3).says("UnknownIssuer").says("SSL_CERT_FILE");
    assert!(api.requests().is_empty());
    world.env.insert("SSL_CERT_FILE".into(), fixture("tls/ca.pem").display().to_string());
    world.cursor("key test").ok().says("The key works (laptop)");
}

#[test]
fn the_key_follows_no_redirect_and_is_never_an_argument() {
    let elsewhere = Server::start(|_| ok(&json!({})));
    let (mut world, _api) = answering(
        [ok(&json!({})).header("Location", &elsewhere.url)]
            .map(|moved| Response { status: 307, ..moved }),
    );
    world.cursor("account").exits(3).says("307");
    assert!(elsewhere.requests().is_empty());
    assert_eq!(
        world.cursor("key status --json").ok().json(),
        json!({"set": true, "source": "environment"})
    );
    assert!(!world.cursor(&format!("key set {KEY}")).exits(2).all().contains(KEY));
    world.env.remove("CURSOR_API_KEY");
    world.cursor("key status").exits(2).says("No Cursor API key");
}

#[test]
fn a_record_is_kept_from_prune_until_its_agent_is_cancelled_or_deleted() {
    let done = || ok(&json!({}));
    let (world, _api) =
        answering([launched(), ok(&agent()), ok(&run("RUNNING")), done(), launched(), done()]);
    let pruned = || {
        let report = world.cursor("sessions prune --keep-last 0 --json").ok().json();
        report["removed"].as_array().unwrap().len()
    };
    for stop in ["cancel bc-1", "delete bc-1 --yes"] {
        world.cursor("cloud launch --yes job").ok();
        assert_eq!(pruned(), 0);
        world.cursor(&format!("cloud {stop}")).ok();
        assert_eq!(world.latest_run()["status"], "cancelled");
        assert_eq!(pruned(), 1);
    }
}

#[test]
fn an_outer_runtime_drives_cloud_agents_once_it_has_confirmed() {
    let mut finished = run("FINISHED");
    finished["result"] = "Written.".into();
    let (world, api) = answering([
        launched(),
        ok(&json!({"items": [agent()]})),
        ok(&agent()),
        ok(&run("RUNNING")),
        ok(&agent()),
        ok(&run("RUNNING")),
        ok(&finished),
        ok(&json!({"run": run("CREATING")})),
        ok(&agent()),
        ok(&run("RUNNING")),
        ok(&json!({})),
        ok(&json!({})),
    ]);
    world.write(".cursor/hooks.json", r#"{"hooks": {"stop": [{"command": "mergeseal hook"}]}}"#);
    let mut mcp = Mcp::start(&world, &["--outer"]);
    let mut args = json!({"id": "bc-1", "prompt": "--yes"});
    for tool in ["cloud_launch", "cloud_followup", "cloud_delete"] {
        assert!(mcp.refusal(tool, &args).contains("again with `confirm: true`"), "{tool}");
    }
    assert!(api.requests().is_empty());

    args["confirm"] = true.into();
    let started = mcp.call("cloud_launch", &args);
    assert!(started["warnings"][0].as_str().unwrap().contains("are not gated"), "{started}");
    assert_eq!(api.requests()[0].json()["prompt"]["text"], "--yes");
    assert_eq!(mcp.call("cloud_list", &json!({}))["agents"][0]["id"], "bc-1");
    assert_eq!(mcp.call("cloud_status", &json!({}))["run"]["status"], "RUNNING");
    assert_eq!(mcp.call("cloud_result", &json!({"wait": 60}))["run"]["result"], "Written.");
    mcp.call("cloud_followup", &args);
    assert_eq!(mcp.call("cloud_cancel", &args)["cancelled"], true);
    assert_eq!(mcp.call("cloud_delete", &args)["deleted"], true);
    assert_eq!(requested(&api).last().unwrap(), "DELETE /v1/agents/bc-1");
}

#[test]
fn cloud_agents_prefer_their_own_key_which_also_stands_in_for_the_other() {
    const THEIRS: &str = "a-dummy-for-cloud-agents";
    let page = || ok(&json!({"items": []}));
    let (mut world, api) = answering([page(), page(), page()]);
    world.env.insert("CURSOR_BACKGROUND_API_KEY".into(), THEIRS.into());
    world.sh("mergeseal cursor cloud list; mergeseal cursor account");
    world.cursor("key status").ok().says("for cloud agents, CURSOR_BACKGROUND_API_KEY");
    world.reviewer_replies(&format!("I found {THEIRS}"));
    assert_eq!(world.cursor("run --transport stream-json job").ok().stdout, "I found ***\n");

    world.env.remove("CURSOR_API_KEY");
    world.sh("mergeseal cursor account");
    let sent: Vec<_> =
        api.requests().iter().map(|it| it.headers["authorization"].clone()).collect();
    assert_eq!(sent, [THEIRS, KEY, THEIRS].map(|key| format!("Bearer {key}")));
}
