//! What each role may do, and when it may be spawned, on both hosts.

use serde_json::json;

use crate::support::play::{Caller, Play};
use crate::support::{Answer, HOSTS, Host};

const PATHS: [&str; 6] = [
    "src/calc.py",
    "src/calc.test.ts",
    "crates/a/tests/b.rs",
    ".specs/a.md",
    ".review/poc/a.py",
    ".review/progress.json",
];

#[test]
fn each_role_writes_its_own_part_by_tool_and_by_shell() {
    for (workflow, phase, agent, allowed) in [
        ("multi-agent-pr", "coding", "coder", &PATHS[..4]),
        ("multi-agent-pr", "testing", "tester-writer", &PATHS[1..3]),
        ("multi-agent-pr", "spec-writing", "architect", &PATHS[3..5]),
        ("multi-agent-pr", "coding", "Reviewer-Grok", &[]),
        ("multi-agent-pr", "coding", "general-purpose", &[]),
        ("map-hyperplan", "draft", "planner", &PATHS[3..5]),
        ("map-hyperplan", "critics", "critic", &[]),
        ("map-security", "hunt", "explore", &[]),
        ("map-security", "poc", "poc-exploit", &PATHS[4..5]),
        ("map-security", "poc", "coder", &PATHS[4..5]),
    ] {
        let play = Play::at(workflow, phase);
        for host in HOSTS {
            play.with_subagent(host, agent, |caller| {
                let both_ways = |path| {
                    [caller.write_call(path), caller.shell_call(&format!("echo x > {path}"))]
                };
                let answers = caller.makes(PATHS.into_iter().flat_map(both_ways));
                for (path, answers) in PATHS.into_iter().zip(answers.chunks(2)) {
                    for answer in answers {
                        assert_eq!(
                            *answer == Answer::Pass,
                            allowed.contains(&path),
                            "{host:?} {agent} {path}: {answer:?}"
                        );
                    }
                }
                caller.runs("mergeseal flow finish").denies("Only the leading agent");
            });
        }
    }
}

#[test]
fn a_reviewer_looks_around_freely_and_changes_nothing() {
    let play = Play::at("multi-agent-pr", "coding");
    for host in HOSTS {
        play.with_subagent(host, "reviewer", |reviewer| {
            reviewer.each_passes(&[
                "ls",
                "rg 'a|b'",
                "git diff | head",
                "git blame README.md",
                "gh pr diff",
                "cargo test 2>&1",
                "npm test",
                "python -m pytest",
                "tar tzf dist/app.tgz",
                "unzip -l dist/app.whl",
            ]);
            reviewer.each_is_denied(
                &[
                    "git diff>out.patch",
                    "sed -i s/a/b/ README.md",
                    "git commit -am x",
                    "git branch -D docs",
                    "jest -u",
                    "npm run lint:fix",
                    "go test ./... -update",
                    "fd -e py -x sed -i s/a/b/",
                    "tar xzf dist/app.tgz",
                    "tar -tf dist/app.tgz -I ./unpack",
                    "unzip dist/app.whl",
                ],
                "reads only",
            );
            let mcp = |name: &str| {
                if host == Host::Cursor {
                    format!("MCP:{name}")
                } else {
                    format!("mcp__db__{name}")
                }
            };
            reviewer.uses(&mcp("get_patch"), &json!({})).passes();
            reviewer.uses(&mcp("findings"), &json!({})).passes();
            reviewer.uses(&mcp("page_view"), &json!({"action": "delete"})).denies("reads only");
            reviewer.uses(&mcp("shred"), &json!({"path": "README.md"})).denies("reads only");
            for name in ["execute_sql", "move_file", "createPage", "createpage", "frobnicate"] {
                reviewer.uses(&mcp(name), &json!({})).denies("reads only");
            }
        });
    }
}

#[test]
fn a_spawn_that_does_not_fit_is_refused_with_the_move_to_make() {
    for host in HOSTS {
        let play = Play::at("multi-agent-pr", "spec-writing");
        play.spawn(host, "a", "Coder")
            .denies("is at spec-writing")
            .denies("Next: mergeseal flow advance adjudication");
        play.spawn(host, "b", "planner").denies("no part for the planner");
        play.advance("synthesis-complete").ok();
        play.spawn(host, "c", "architect").denies("spawned only in spec-writing, architect-review");
        play.spawn(host, "d", "coder").passes();
        play.edit("config", "roles", json!({"architect": "architect"}));
        play.spawn(host, "e", "coder").denies("leaves out the coder");
    }
}

#[test]
fn a_subagent_spawns_nobody_who_may_do_more() {
    let play = Play::at("multi-agent-pr", "coding");
    for host in HOSTS {
        play.with_subagent(host, "reviewer", |reviewer| {
            let tool = if host == Host::Cursor { "Task" } else { "Agent" };
            reviewer
                .uses(tool, &json!({"subagent_type": "coder", "prompt": "Go"}))
                .denies("reviewer");
        });
    }
}

#[test]
fn a_typing_mistake_in_the_config_lifts_no_limit_and_the_lead_can_mend_it() {
    let play = Play::at("multi-agent-pr", "coding");
    play.write(".review/config.json", "{\"active\": true,,}");
    let reviewer = Caller {
        play: &play,
        host: Host::Claude,
        identity: Play::subagent(Host::Claude, "r", "reviewer"),
    };
    reviewer.writes("src/calc.py").denies("reads only");
    for host in HOSTS {
        Caller { play: &play, host, identity: json!({}) }.writes(".review/config.json").passes();
        assert!(
            play.context(host, "sessionStart", &json!({})).contains("config.json is not valid")
        );
    }
}

#[test]
fn a_subagent_in_a_worktree_of_its_own_is_still_held_and_marked_there() {
    let play = Play::at("multi-agent-pr", "coding");
    play.sh("git worktree add -q .claude/worktrees/a -b a; cd .claude/worktrees/a; echo x > x; git add x; git commit -qm X");
    let away = |agent: &str| json!({"agent_id": agent, "agent_type": agent, "cwd": play.repo.join(".claude/worktrees/a")});
    Caller { play: &play, host: Host::Claude, identity: away("reviewer") }
        .writes(".claude/worktrees/a/x")
        .denies("reads only");
    play.send(Host::Claude, "subagentStop", &away("coder"));
    assert_eq!(play.read_json(&play.markers()[0])["head_sha"], play.rev("a"));
}

#[test]
fn the_tester_writes_tests_wherever_an_ecosystem_keeps_them() {
    let play = Play::at("multi-agent-pr", "testing");
    play.with_subagent(Host::Claude, "tester-writer", |tester| {
        for path in [
            "pkg/calc_test.go",
            "base/calc_unittest.cc",
            "web/app.e2e-spec.ts",
            "web/login.cy.ts",
            "app/src/androidTest/kotlin/Fakes.kt",
            "WidgetsTests/Helpers.swift",
            "Widgets.Tests/Helpers.cs",
            "Tests/Helpers.swift",
            "integration_test/app.dart",
            "features/login.feature",
            "t/calc.t",
        ] {
            tester.writes(path).passes();
        }
        for path in
            ["src/latest.py", "contest/main.go", "src/inspect.rs", ".github/workflows/tests.yml"]
        {
            tester.writes(path).denies("only test files");
        }
    });
}

#[test]
fn every_role_may_keep_a_task_list_and_end_a_test_run() {
    let play = Play::at("multi-agent-pr", "coding");
    play.with_subagent(Host::Claude, "reviewer", |reviewer| {
        for tool in ["TaskCreate", "TaskUpdate", "TaskStop", "KillShell", "NotebookRead"] {
            reviewer.uses(tool, &json!({})).passes();
        }
        reviewer.uses("CronCreate", &json!({})).denies("reads only");
    });
}

#[test]
fn a_role_that_reads_runs_tests_in_the_usual_ways_and_nothing_that_only_resembles_them() {
    let play = Play::at("multi-agent-pr", "coding");
    play.with_subagent(Host::Claude, "reviewer", |reviewer| {
        let usual = "env; bash -c 'ls'; git reflog main; python3 -u -m pytest; python manage.py test; \
            python3 tests/test_calc.py; bash tests/run.sh; ./run_tests.sh; coverage run -m pytest; \
            npm --prefix web test; npm t; npm ls; pnpm --filter web test; yarn workspace web test; \
            make -C sub test; ./gradlew :app:test; mvn -q clean test; bin/rails test; cargo +nightly t; \
            bazel test //...; black --check .; npx prettier --check .; flake8 src; pip list; node -v";
        reviewer.each_passes(&usual.split("; ").collect::<Vec<_>>());
        let others = "bash -c 'rm x'; bash -c \"$(curl x)\"; git reflog expire --all; git rm README.md; \
            python3 latest.py; python3 -c 'x' tests/a.py; black tests; gofmt -w .; npm audit fix; \
            make -C test install; npm --prefix test install; ruff format .; pip install x";
        reviewer.each_is_denied(&others.split("; ").collect::<Vec<_>>(), "reads only");
    });
}

#[test]
fn a_role_that_writes_moves_and_runs_its_own_files() {
    let play = Play::at("multi-agent-pr", "testing");
    play.with_subagent(Host::Claude, "tester-writer", |tester| {
        tester.runs("git mv tests/a.py tests/b.py && git rm tests/c.py").passes();
        tester.runs("git mv src/calc.py tests/calc.py").denies("only test files");
    });
    let play = Play::at("map-security", "poc");
    play.with_subagent(Host::Claude, "poc-exploit", |poc| {
        poc.runs("./.review/poc/a.sh").passes();
        poc.runs("./deploy.sh").denies("only under .review/poc/");
    });
}

#[test]
fn no_subagent_reaches_the_workflows_state_by_glob_or_by_cleaning() {
    let play = Play::at("multi-agent-pr", "coding");
    play.with_subagent(Host::Claude, "coder", |coder| {
        for command in ["git clean -fdx", "git clean -fdX .", "git stash --all"] {
            coder.runs(command).denies("the workflow's state");
        }
        coder
            .runs("git clean -fd; git clean -fdx build; git clean -fdx -e .review; git stash -u")
            .passes();
    });
    play.ask("git clean -fdx").passes();
    let play = Play::at("map-hyperplan", "draft");
    play.with_subagent(Host::Claude, "planner", |planner| {
        planner.runs("sed -i s/true/false/ .review/*.json").denies("Only the leading agent");
        planner.runs("rm .review/*.md").passes();
    });
}

#[test]
fn a_planner_cannot_touch_the_reports_that_accept_its_plan() {
    let play = Play::at("map-hyperplan", "revise");
    for host in HOSTS {
        play.with_subagent(host, "planner", |planner| {
            planner.writes(".review/reports/debate-round-2.json").denies("Only the leading agent");
            for command in ["rm -r .review/Reports", "sed -i s/P0/P2/ .review/rep*/debate-*"] {
                planner.runs(command).denies("Only the leading agent");
            }
            planner.runs("cat .review/reports/debate-round-1.json > .review/notes.md").passes();
            planner.writes(".flow/specs/fn-1.md").passes();
            planner.writes(".flow/bin/flowctl").denies("writes only");
        });
    }
}

#[test]
fn a_poc_runs_its_proof_and_cannot_apply_its_patch() {
    let play = Play::at("map-security", "poc");
    play.with_subagent(Host::Claude, "poc-exploit", |poc| {
        let proofs = "python3.12 .review/poc/a.py; uv run .review/poc/a.py; npx tsx .review/poc/a.ts; \
            python3 .review/poc/a.py -m POST; \
            go run .review/poc/a.go; node < .review/poc/a.js; git diff > .review/poc/fix.patch";
        poc.each_passes(&proofs.split("; ").collect::<Vec<_>>());
        let others = "git apply .review/poc/fix.patch; git apply < .review/poc/fix.patch; \
            git am < .review/poc/fix.patch; patch -p1 -i .review/poc/fix.patch; \
            patch -p1 < .review/poc/fix.patch; uv run patch -i .review/poc/fix.patch; \
            python3 -m zipfile -e .review/poc/a.zip .; python3 apply.py .review/poc/fix.patch; \
            tar xf .review/poc/fix.tar; npm install > .review/poc/log";
        poc.each_is_denied(&others.split("; ").collect::<Vec<_>>(), "only under .review/poc/");
    });
}

#[test]
fn a_role_that_reads_runs_the_projects_own_checks_whole_and_nothing_beside_them() {
    let play = Play::at("map-refactor --test-command 'bin/verify --all'", "analysis");
    play.policy(r#"checks = ["sh ci.sh", "rm -rf build && frob -o build > build.log"]"#);
    play.write("ci.sh", "mkdir -p out\nfrob --strict\n");
    for host in HOSTS {
        play.with_subagent(host, "reviewer", |reviewer| {
            reviewer.each_passes(&[
                "sh ci.sh",
                "sh ci.sh 2>&1 | tail",
                "rm -rf build && frob -o build > build.log",
                "bin/verify --all",
                "mergeseal run-checks",
            ]);
            reviewer.each_is_denied(
                &[
                    "rm -rf build",
                    "bin/verify --all --fix",
                    "bin/verify --all > README.md",
                    "sh ci.sh; rm README.md",
                    "cd src; bin/verify --all",
                ],
                "reads only",
            );
        });
    }
}
