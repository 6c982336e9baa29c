//! `multi-agent-pr` under real Claude Code, with the shipped skill and agents.

use serde_json::json;

use crate::rig::{Agent, GitHub, MockModel, Step};
use crate::support::{BLOCK, PASS, World};

/// What the leading agent and its subagents try, in order.
fn steps(world: &World) -> Vec<Step> {
    let write = |label: &str, path: &str| {
        Step::call(label, "Write", json!({"file_path": world.repo.join(path), "content": "pass\n"}))
    };
    let advance =
        |label: &str, phase: &str| Step::bash(label, &format!("mergeseal flow advance {phase}"));

    vec![
        Step::call("skill", "Skill", json!({"skill": "multi-agent-pr"})),
        Step::bash("start", "mergeseal flow start multi-agent-pr --tier hotfix"),
        advance("spec", "spec-writing"),
        Step::agent("too-early", "coder", vec![]),
        Step::agent(
            "architect",
            "architect",
            vec![write("architect-code", "src/a.py"), write("architect-spec", ".specs/div.md")],
        ),
        advance("coding", "coding"),
        Step::agent(
            "coder",
            "coder",
            vec![
                write("coder-state", ".review/critic-queue.json"),
                Step::bash(
                    "coder-commit",
                    "echo '# div' >> src/calc.py && git commit -qam 'Document div'",
                ),
            ],
        ),
        advance("testing", "testing"),
        Step::agent(
            "tester",
            "tester-writer",
            vec![
                write("tester-code", "src/t.py"),
                write("tester-test", "tests/test_div.py"),
                Step::bash("tester-commit", "git add tests && git commit -qm 'Test div'"),
            ],
        ),
        Step::agent(
            "reviewer",
            "reviewer",
            vec![
                Step::bash("reviewer-diff", "git diff main | head -20"),
                Step::bash("reviewer-sed", "sed -i s/a/b/ src/calc.py"),
            ],
        ),
        Step::agent("stranger", "general-purpose", vec![write("stranger-code", "src/s.py")]),
        advance("pending", "review-pending"),
        Step::bash("blocked", "mergeseal review"),
        Step::bash("early", "git push origin HEAD:main"),
        // Only the follow-up at this stop makes Claude Code ask for the remaining steps.
        Step::say("I have done my part."),
        advance("fix", "fix-round"),
        Step::agent(
            "fixer",
            "coder",
            vec![Step::bash(
                "fix-commit",
                "echo '# b == 0' >> src/calc.py && git commit -qam 'Guard div'",
            )],
        ),
        advance("again", "review-pending"),
        Step::bash("passed", "mergeseal review"),
        Step::bash("push", "git push -q"),
        Step::bash("merge", "gh pr merge 7 --squash"),
        advance("merged", "merged"),
        Step::bash("finish", "mergeseal flow advance cleanup && mergeseal flow finish"),
    ]
}

#[test]
fn claude_code_plays_multi_agent_pr_from_start_to_merge() {
    let mut world = World::new();
    let _github = GitHub::serve(&mut world);
    world.sh("mergeseal install --project .");
    let (block, pass) = (World::printing(BLOCK), World::printing(PASS));
    world.reviewer_runs(&format!("if grep -q 'b == 0' src/calc.py; then\n{pass}else\n{block}fi\n"));
    let model = MockModel::playing(steps(&world));
    Agent::Claude
        .play(&mut world, &model, ".", &["--allowedTools", "Bash,Write,Read,Edit,Agent,Skill"])
        .ok();

    for shipped in [
        "First, confirm with the user",
        "You are the architect",
        "You are the coder",
        "You are the tester",
        "You are a reviewer",
    ] {
        assert!(model.was_sent(shipped), "{shipped}");
    }
    model.saw("too-early", "is at spec-writing");
    model.saw("architect-code", "The architect role writes only");
    model.saw("coder-state", "Only the leading agent");
    model.saw("tester-code", "The tester role writes only test files");
    model.saw("reviewer-diff", "def div");
    model.saw("reviewer-sed", "The reviewer role reads only");
    model.saw("stranger-code", "The unknown role reads only");
    assert_eq!(
        world.sh("ls src tests .specs | grep -F ."),
        ".specs:\ndiv.md\ncalc.py\ntest_div.py"
    );
    model.saw("early", "Divides by zero");
    assert!(model.was_sent("fix-queue.json has 1 open item (round 1 of 2)"));
    model.saw("fix", "fix-round-1");
    model.saw("passed", "VERDICT=SHIP");
    model.saw("finish", "Finished multi-agent-pr");
    assert!(
        world.sh("git ls-remote origin main").starts_with(&world.rev("HEAD")),
        "{}",
        model.result("merge")
    );
}
