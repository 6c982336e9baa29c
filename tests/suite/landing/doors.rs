//! The doors other than `git push` in bash: gh, auto-merge, MCP tools and PowerShell.

use serde_json::{Value, json};

use super::ahead_on;
use crate::support::{Answer, Host, World};

/// Calls an MCP tool in each of the hosts' shapes, which must agree.
#[track_caller]
fn call(world: &World, tool: &str, input: &Value) -> Answer {
    let claude = world.tool_payload(Host::Claude, &format!("mcp__github__{tool}"), input);
    let answer = world.answer(Host::Claude, &claude);
    let fields = json!({"tool_name": tool, "tool_input": input.to_string()});
    for payload in [
        world.payload(Host::Cursor, "beforeMCPExecution", &fields),
        world.tool_payload(Host::Cursor, &format!("MCP:{tool}"), input),
    ] {
        assert_eq!(world.answer(Host::Cursor, &payload), answer);
    }
    answer
}

#[test]
fn mcp_tools_that_merge_or_commit_are_landings() {
    let world = ahead_on("feature");
    let ours = |key: &str, value: Value| json!({"owner": "acme", "repo": "widgets", key: value});
    call(&world, "merge_pull_request", &ours("pullNumber", json!(7))).denies("no review");
    call(&world, "merge_pull_request", &ours("pull_number", json!("8"))).passes();
    call(&world, "mergePullRequest", &json!({"number": 7})).denies("no review");
    call(&world, "enable_pr_auto_merge", &ours("pullNumber", json!(7))).denies("no review");
    call(&world, "merge_merge_request", &json!({"project_id": "12"})).denies("--sha");
    for tool in ["push_files", "create_or_update_file", "delete_file"] {
        call(&world, tool, &ours("branch", json!("main"))).denies("on the forge");
        call(&world, tool, &ours("path", json!("a"))).denies("on the forge");
        call(&world, tool, &ours("branch", json!("feature"))).passes();
    }
    call(&world, "git_push", &json!({"branch": "main"})).denies("no review");
    let gateway = json!({"name": "merge_pull_request", "arguments": ours("pullNumber", json!(7))});
    call(&world, "mcp-exec", &gateway).denies("no review");
    call(&world, "wait_for_pr_merge", &ours("pullNumber", json!(7))).passes();
    call(&world, "git_push", &json!({"repo_path": "."})).passes();
    for tool in ["get_file_contents", "create_pull_request", "create_merge_request", "list_commits"]
    {
        call(&world, tool, &ours("branch", json!("main"))).passes();
    }
    call(&world, "delete_file", &json!({"path": "notes.txt"})).passes();
    call(&world, "push_files", &json!({"owner": "other", "repo": "notes", "branch": "main"}))
        .passes();
    world.sh("mergeseal review");
    call(&world, "merge_pull_request", &ours("pullNumber", json!(7))).passes();
}

#[test]
fn mcp_tools_that_move_a_branch_or_run_a_shell_are_landings() {
    let world = ahead_on("feature");
    let ask = |tool: &str, mut input: Value| {
        (input["owner"], input["repo"]) = ("acme".into(), "widgets".into());
        call(&world, tool, &input)
    };
    let head = world.rev("HEAD");
    ask("merge_branch", json!({"base": "main", "head": "feature"})).denies("no review");
    ask("merge_branch", json!({"base": "feature", "head": "main"})).passes();
    ask("update_ref", json!({"ref": "heads/main", "sha": head})).denies("no review");
    ask("update_ref", json!({"ref": "heads/docs", "sha": head})).passes();
    ask("delete_branch", json!({"branch": "main"})).denies("would delete");
    ask("delete_branch", json!({"branch": "docs"})).passes();
    ask("update_branch_protection", json!({"branch": "main"})).passes();
    ask("pull_request_write", json!({"method": "merge", "pullNumber": 7})).denies("no review");
    ask("pull_request_write", json!({"method": "update", "pullNumber": 7})).passes();
    let run = |command| call(&world, "run_command", &json!({"command": command, "cwd": "src"}));
    run("git push origin main").denies("no review");
    run("git push origin feature").passes();
}

#[test]
fn an_mcp_tool_that_stands_for_others_is_judged_by_what_it_passes_on() {
    let world = World::new();
    let arguments = json!({"owner": "acme", "repo": "widgets", "pull_number": 7});
    let listed = |slug: &str| json!({"tool_slug": slug, "arguments": arguments});
    let (read, merge) =
        (listed("GITHUB_GET_A_PULL_REQUEST"), listed("GITHUB_MERGE_A_PULL_REQUEST"));
    let path = "/repos/acme/widgets/pulls/7/merge";
    let merges = [
        ("MULTI_EXECUTE_TOOL", json!({"tools": [read, merge]})),
        ("api_request", json!({"method": "PUT", "path": path})),
        ("github_api", json!({"method": "put", "endpoint": &path[1..], "body": {"a": "it's"}})),
        ("run", json!({"command": "gh", "args": ["pr", "merge", "7"]})),
    ];
    for (tool, input) in &merges {
        call(&world, tool, input).denies("no review");
    }
    call(&world, "MULTI_EXECUTE_TOOL", &json!({"tools": [read]})).passes();
    call(&world, "api_request", &json!({"method": "GET", "path": path})).passes();
    call(&world, "api_request", &json!({"method": "POST", "path": "/contacts/merge"})).passes();
    world.sh("mergeseal review");
    for (tool, input) in &merges {
        call(&world, tool, input).passes();
    }
}

#[test]
fn without_the_forge_a_merge_must_name_its_commit() {
    let world = World::passed();
    world.program("gh", "echo 'could not connect' >&2; exit 1");
    let pinned = format!("--match-head-commit {}", world.rev("HEAD"));
    world.ask("gh pr merge 7 --squash").denies("could not connect").denies(&pinned);
    world.ask(&format!("gh pr merge 7 --squash {pinned}")).passes();
    world.ask("gh pr merge 7 --match-head-commit $(git rev-parse docs)").denies("no review");
    world.ask("glab mr merge 7 --sha $(git rev-parse HEAD)").passes();
}

fn armed() -> World {
    let world = World::passed();
    world.ask("gh pr merge 7 --auto --squash").passes();
    world.write("../home/pulls", "7 feature main AUTO\n8 docs feature\n");
    world.ask("git push").passes();
    world.commit("late.txt", "added after the review");
    world.ask("git push").denies("feature is armed").denies("no review");
    world
}

#[test]
fn a_push_to_an_armed_branch_needs_a_review() {
    let world = armed();
    world.ask("git push --all").denies("armed");
    world.ask("gh pr merge 8 --merge").denies("armed");
    world.ask("git push origin HEAD:other").passes();
    world.sh("mergeseal install --project .");
    world.run("CLAUDECODE=1 git push").exits(1).says("no review");
    world.sh("mergeseal review");
    world.ask("git push").passes();
}

#[test]
fn a_branch_is_armed_for_as_long_as_the_forge_says_so() {
    let world = armed();
    world.ask("gh pr merge --disable-auto").passes();
    world.ask("git push").denies("armed");
    world.ask("gh pr merge --disable-auto && git push").passes();
    world.write("../home/pulls", "7 feature main\n");
    world.ask("git push").passes();
    // A command that the hook let through may run long after, once the user has agreed to it.
    world.write("../home/pulls", "7 feature main AUTO\n");
    world.ask("git push").denies("armed");
    world.write("../home/pulls", "7 feature docs AUTO\n");
    world.ask("git push").passes();

    world.write("../home/pulls", "7 feature main MERGED\n");
    world.ask("git push").passes();
    world.sh("rm ~/gh-calls");
    world.ask("git push").passes();
    assert!(!world.home.join("gh-calls").exists());
}

#[test]
fn an_auto_merge_that_never_ran_arms_nothing_and_is_forgotten() {
    let world = World::passed();
    world.ask("gh pr merge 7 --auto --squash").passes();
    world.commit("late.txt", "added after the review");
    world.ask("git push").passes();
    world.sh("touch -t 202001010000 .git/mergeseal/armed/feature.json");
    world.ask("git push").passes();
    assert!(!world.repo.join(".git/mergeseal/armed/feature.json").exists());
}

#[test]
fn auto_merge_from_the_browser_counts_once_the_forge_has_told_of_it() {
    let world = World::new();
    world.write("../home/pulls", "7 feature main AUTO\n");
    world.sh("mergeseal review --pr 7");
    world.commit("late.txt", "added after the review");
    world.ask("git push").denies("armed");
}

#[test]
fn a_damaged_record_or_a_silent_forge_leaves_the_branch_armed() {
    let world = armed();
    world.write(".git/mergeseal/armed/feature.json", "{\"schema_v");
    world.unlink("gh");
    world.ask("git push").denies("armed");
}

#[test]
fn a_refused_or_explained_auto_merge_arms_nothing() {
    let world = World::new();
    world.ask("gh pr merge 7 --auto").denies("no review");
    world.sh("mergeseal review; mergeseal explain 'gh pr merge 7 --auto'");
    world.commit("late.txt", "added after the review");
    world.ask("git push").passes();
}

#[test]
fn cursors_shell_on_windows_is_powershell() {
    let world = ahead_on("feature");
    let ask = |root: &str, command: &str| {
        let input = json!({"command": command, "cwd": world.repo});
        let mut payloads = [
            world.payload(Host::Cursor, "beforeShellExecution", &input),
            world.tool_payload(Host::Cursor, "Shell", &input),
        ];
        for payload in &mut payloads {
            payload["workspace_roots"] = json!([world.repo, root]);
        }
        let [one, other] = payloads.map(|payload| world.answer(Host::Cursor, &payload));
        assert_eq!(one, other);
        one
    };
    for root in ["/c:/work", r"C:\work"] {
        ask(root, "$out = gh pr merge 7").denies("no review");
        ask(root, "$b = git branch --show-current; git push -u origin $b").passes();
        ask(root, "git push origin (git rev-parse --abbrev-ref HEAD)").passes();
    }
    ask("/work", "out=`gh pr merge 7`").denies("no review");
}

#[test]
fn common_powershell_spellings_are_read() {
    let world = ahead_on("feature");
    world.write("ship.ps1", "\u{feff}$Target = 'main'\r\ngit push origin $target\r\n");
    let ask = |command: &str| {
        let payload = world.tool_payload(Host::Claude, "PowerShell", &json!({"command": command}));
        world.answer(Host::Claude, &payload)
    };
    for command in [
        "git status; git push origin main",
        "& git.exe push origin `\n  main 2>&1 | Out-Null",
        "& 'C:\\Program Files\\Git\\cmd\\git.exe' push origin main",
        "$b = \"main\"; git push origin \"HEAD:$b\"",
        "$env:GIT_TRACE=1; Set-Location -Path .\\src; Git push origin main",
        "git fetch; if ($LASTEXITCODE -eq 0) { gh pr merge 7 --squash } else { exit 1 }",
        "try { $out = git push origin main } catch { Write-Host $_ }",
        "Invoke-Expression \"git push origin main\"",
        "Start-Process git -ArgumentList 'push', 'origin', 'main' -Wait",
        "cmd /c \"git push origin main\"",
        "Write-Host \"$(git push origin main)\"",
        "Invoke-RestMethod -Method Put -Uri https://api.github.com/repos/acme/widgets/pulls/7/merge -Headers @{Accept='a'}",
        ".\\ship.ps1",
    ] {
        ask(command).denies("no review");
    }
    ask("foreach ($b in 'docs', 'main') { git push origin $b }").denies("cannot be known");
    for command in [
        "Write-Host 'git push origin main' # gh pr merge 7",
        "git commit -m \"do not `\"git push origin main`\" (it's early)\"; git push",
        "$text = @'\ngit push origin main\n'@\n$text | Set-Content notes.md",
        "$b = git branch --show-current; git push -u origin $b",
        "git push origin (git rev-parse --abbrev-ref HEAD)",
        "Get-ChildItem | Where-Object { $_.Name -like '*push*' } | ForEach-Object { git log $_ }",
    ] {
        assert_eq!(ask(command), Answer::Pass, "{command}");
    }
}
