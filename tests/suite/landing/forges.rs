//! Merges on each kind of forge, by any tool, and the way to land that each refusal names.

use serde_json::{Value, json};

use crate::support::{Answer, Host, Response, Server, World, gitlab};

/// Runs each review that a refusal of `command` asks for. Returns the first answer that asks for none.
#[track_caller]
fn after_reviews(world: &World, command: &str) -> Answer {
    world.ask(command).denies("no review");
    for _ in 0..3 {
        match world.ask(command) {
            answer @ Answer::Deny(_) if answer.next().starts_with("mergeseal review") => {
                world.sh(answer.next());
            }
            answer => return answer,
        }
    }
    panic!("no review opens the gate for {command}");
}

fn push_a_late_commit(world: &World) {
    world.commit("late.txt", "added after the review");
    world.sh("git push -q");
}

/// Moves `origin` to a host that has no API.
fn on_a_plain_host(world: &World) -> Server {
    let server = Server::start(|_| Response::new(404, "text/html", "Not here"));
    world.host_on(&server, "origin", "acme/widgets");
    server
}

#[test]
fn an_unknown_tool_on_github_is_sent_to_gh() {
    for (command, next) in [
        ("gt merge", "gh pr merge --merge"),
        ("az repos pr update --id 7 --status completed --squash", "gh pr merge 7 --squash"),
        ("origin pr merge 7 --rebase", "gh pr merge 7 --rebase"),
        ("gh train merge 7", "gh pr merge 7 --merge"),
    ] {
        let world = World::new();
        let answer = after_reviews(&world, command);
        assert!(answer.next().starts_with(next), "{command}: {answer:?}");
        world.ask(answer.next()).passes();
    }
}

#[test]
fn a_bare_verb_is_no_merge_if_what_it_names_is_no_open_pull_request() {
    let world = World::new();
    world.ask("./sort merge 7").denies("no review");
    world.ask("./sort merge 1000").passes();
    world.ask("gh pr create --fill && just merge 1000").denies("cannot tell");
    world.ask("arc land").denies("no review");
    world.sh("mkdir land");
    world.ask("mypy land").passes();
    world.ask("spr land").denies("no review");
    world.program(
        "gh",
        "echo 'GraphQL: Could not resolve to a PullRequest with the number of 1000.' >&2; exit 1",
    );
    world.ask("./sort merge 1000").passes();
    world.program("gh", "echo 'could not connect' >&2; exit 1");
    world.ask("./sort merge 1000").denies("cannot tell");
}

#[test]
fn a_front_end_of_gh_is_judged_as_gh_is() {
    let world = World::passed();
    let commands = [
        "npx -y gh-axi pr merge 7",
        "hub pr merge 7",
        "hub api -X PUT repos/acme/widgets/pulls/7/merge",
        "gh api -X PUT repos/acme/widgets/pulls/7/merge-async",
        "any-tool merge https://github.com/acme/widgets/pull/7",
        "curlie PUT https://api.github.com/repos/acme/widgets/pulls/7/merge",
        "any-client -X PUT https://api.github.com/repos/acme/widgets/pulls/7/merge",
    ];
    for command in commands {
        world.ask(command).passes();
    }
    push_a_late_commit(&world);
    for command in commands {
        world.ask(command).denies("Pull request 7");
    }
}

#[test]
fn a_merge_on_one_host_is_not_judged_by_asking_another() {
    let world = World::passed();
    world.sh("rm ~/gh-calls");
    let server = Server::start(|_| Response::json(404, &json!({})));
    let url = &server.url;
    let gitea = format!("curl -X POST {url}/api/v1/repos/acme/widgets/pulls/7/merge -d Do=squash");
    world.each_is_denied(&[
        &gitea,
        &format!("curl -X PUT {url}/api/v3/repos/acme/widgets/pulls/7/merge"),
        &format!("curl -X POST {url}/2.0/repositories/acme/widgets/pullrequests/7/merge"),
        &format!(
            "curl -X POST {url}/rest/api/1.0/projects/acme/repos/widgets/pull-requests/7/merge"
        ),
        &format!(
            "curl -X PATCH {url}/o/p/_apis/git/repositories/w/pullrequests/7 -d '{{\"status\":\"completed\"}}'"
        ),
        &format!("gh pr merge 7 -R {url}/acme/widgets"),
        "tea pr merge 7",
        "glab mr merge 7",
    ], "no remote of this clone is on");
    assert!(server.requests().is_empty());
    world.sh(&format!("git remote add forge {url}/acme/widgets.git"));
    world.host_on(&server, "forge", "acme/widgets");
    world.sh(world.ask(&gitea).denies("never been fetched").next());
    world.ask(&gitea).denies("does not have /pulls/7");
    assert!(!world.home.join("gh-calls").exists());
    world.ask("gh pr merge 7").passes();
}

#[test]
fn an_alias_for_ssh_does_not_hide_github() {
    for host in ["work", "github.com-work"] {
        let world = World::passed();
        world.program("ssh", "exit 1");
        world.sh(&format!("git remote set-url origin git@{host}:acme/widgets.git"));
        world.ask("curl -X PUT https://api.github.com/repos/acme/widgets/pulls/7/merge").passes();
        world.program("ssh", "echo hostname github.com");
        world.ask("tea pr merge 7").denies("no remote of this clone is on Gitea");
    }
}

#[test]
fn gitlab_is_known_by_its_answer_and_asked_for_itself() {
    let world = World::new();
    let server = gitlab::serve(&world);
    let api = format!("{}/api/v4/projects/acme%2Ftools%2Fwidgets", server.url);
    let commands = [
        "glab mr merge 7 --yes",
        "glab mr merge",
        "glab mr note 7 -m /merge",
        "glab mr create --fill --yes --auto-merge",
        "glab api -X POST projects/:id/merge_trains/merge_requests/7",
        &format!("curl -X PUT {api}/merge_requests/7/merge"),
    ];
    world.run("mergeseal status --pr 7").exits(1).says("Next: mergeseal review --pr 7");
    after_reviews(&world, commands[0]).passes();
    world.run("git checkout -q docs; mergeseal status --pr 7").ok().says("feature (");
    world.sh("git checkout -q feature");
    for command in commands {
        world.ask(command).passes();
    }
    world.commit("late.txt", "added after the review");
    world.ask("git push").passes();
    world.write("../home/auto", "");
    world.ask("git push").denies("armed");
    world.sh("git push -q");
    for command in commands {
        world.ask(command).denies("no review");
    }
    world.ask("glab mr create --auto-merge --source-branch docs --target-branch other").passes();
    world.ask(&format!("curl -X DELETE {api}/merge_trains/merge_requests/7")).passes();
    assert!(!world.home.join("gh-calls").exists());
}

#[test]
fn without_an_api_the_head_is_read_from_git() {
    for (command, publish) in [
        ("origin pr merge 7", "update-ref refs/pull/7/head feature"),
        ("glab mr merge 7", "update-ref refs/merge-requests/7/head feature"),
        ("bb pr merge 7", "update-ref refs/pull-requests/7/from feature"),
        (
            "az repos pr update --id 7 --status completed",
            "update-ref refs/pull/7/merge $(git commit-tree -m Trial -p main -p feature feature^{tree})",
        ),
    ] {
        let world = World::new();
        let _server = on_a_plain_host(&world);
        let publish = format!("cd ../remote.git; git {publish}");
        world.sh(&publish);
        after_reviews(&world, command).passes();
        push_a_late_commit(&world);
        // The ref is still at the reviewed commit, as it is for a moment after each push.
        world.ask(command).denies("could not be asked");
        world.sh(&publish);
        world.ask(command).denies("Pull request 7");
    }
}

#[test]
fn auto_merge_that_no_forge_can_tell_of_ends_once_the_branch_has_landed() {
    let world = World::passed();
    let _server = on_a_plain_host(&world);
    world.ask("origin pr merge --auto").passes();
    world.commit("late.txt", "added after the review");
    world.sh("touch -t 202001010000 .git/mergeseal/armed/feature.json");
    world.ask("git push").denies("armed");
    world.sh("git push -q origin HEAD^:main");
    world.ask("git push").passes();
}

#[test]
fn where_nothing_tells_the_head_a_branch_or_a_push_still_lands() {
    let world = World::new();
    let _server = on_a_plain_host(&world);
    let push = after_reviews(&world, "origin pr merge 7");
    world.ask("origin pr merge feature").passes();
    world.ask("origin pr merge").passes();
    world.ask("origin pr merge docs").denies("no review");
    world.ask(push.next()).passes();
    world.sh(push.next());
    assert_eq!(world.rev("origin/main"), world.rev("HEAD"));
}

/// Has the stand-in for gh tell of stack 9, which holds pull requests 7 and 8.
fn stacked(world: &World) {
    let member = |number, branch| {
        let head = json!({"ref": branch, "sha": world.rev(&format!("origin/{branch}"))});
        json!({"number": number, "state": "open", "merged_at": null, "head": head})
    };
    let pulls = [member(7, "feature"), member(8, "docs")];
    let stack = json!({"number": 9, "base": {"ref": "main"}, "pull_requests": pulls});
    world.program(
        "gh",
        &format!(
            "case $2 in\n*/stacks/9) echo '{stack}' ;;\n*/stacks/*) echo 'gh: Not Found (HTTP 404)' >&2; exit 1 ;;\n\
             */stacks*) echo '[{stack}]' ;;\n*) exec {} \"$@\" ;;\nesac",
            crate::support::fixture("gh").display()
        ),
    );
}

#[test]
fn a_stack_is_judged_whole_against_its_base() {
    let world = World::passed();
    let of_both = [
        "gh api -X PUT repos/acme/widgets/pulls/8/merge-async",
        "gh stack merge --yes",
        "gh stack merge 8",
        "gh stack merge 9 --squash",
    ];
    // Without the API of stacks, the bases lead down to main.
    world.ask(of_both[0]).denies("origin/main would get");
    stacked(&world);
    world.ask("gh stack merge 7 --yes").passes();
    world.ask("gh stack sync && gh stack merge 7 --yes").denies("runs earlier");
    for command in of_both {
        world.ask(command).denies("origin/main would get");
    }
    after_reviews(&world, of_both[1]).passes();
    for command in of_both {
        world.ask(command).passes();
    }
    // The top no longer holds the bottom.
    push_a_late_commit(&world);
    stacked(&world);
    world.ask("gh stack merge 9").denies("Pull request 7");
}

#[test]
fn an_mcp_merge_is_known_under_every_naming() {
    let world = World::new();
    let ask = |name: &str, input: &Value| {
        let mut payload = world.tool_payload(Host::Claude, name, input);
        payload["timestamp"] = "2026-12-27T10:00:00Z".into();
        world.answer(Host::Claude, &payload)
    };
    let pull = json!({"owner": "acme", "repo": "widgets", "pullNumber": 7});
    let names = [
        "github-merge_pull_request",
        "github-mcp-server-merge_pull_request",
        "code-search-mergePullRequest",
        "forge-merge-pull-request",
        "mcp_github_merge_pull_request",
        "mcp__plugin_x_github__merge_pull_request",
        "github/merge_pull_request",
        "merge_pull_request",
    ];
    for name in names {
        ask(name, &pull).denies("Pull request 7");
    }
    ask("github-push_files", &json!({"owner": "acme", "repo": "widgets", "branch": "main"}))
        .denies("on the forge");
    ask("graphite-run_gt_cmd", &json!({"args": ["merge"], "cwd": world.repo})).denies("this tool");
    ask("graphite-run_gt_cmd", &json!({"args": ["log"]})).passes();
    ask("github-get_pull_request", &pull).passes();
    world.sh("mergeseal review");
    for name in names {
        ask(name, &pull).passes();
    }
    let mut pinned = pull.clone();
    pinned["sha"] = world.rev("HEAD").into();
    push_a_late_commit(&world);
    // The tool may have no such argument.
    ask(names[0], &pinned).denies("no review");
    ask("gitea-merge_pull_request", &pull).denies("no remote of this clone is on Gitea");
    ask("ado-repo_update_pull_request", &json!({"pullRequestId": 7, "status": "Completed"}))
        .denies("no remote");
}
