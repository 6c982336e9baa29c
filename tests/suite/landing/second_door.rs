//! A push that cannot be resolved is left to git's hook, but only where that hook is sure to judge it.

use serde_json::json;

use crate::support::{Host, World};

/// The name of a branch, or an option, that only running a program can tell.
fn hidden(word: &str) -> String {
    format!("$(echo {} | rev)", word.chars().rev().collect::<String>())
}

#[test]
fn gits_hook_lets_a_feature_push_through_and_stops_an_unreviewed_landing() {
    let world = World::gated();
    let push = |branch| format!("git push origin \"HEAD:{}\"", hidden(branch));
    for branch in ["topic", "main"] {
        world.ask(&push(branch)).passes();
    }
    world.sh(&format!("CLAUDECODE=1 {}", push("topic")));
    world.run(&format!("CLAUDECODE=1 {}", push("main"))).exits(1).says("no review");
    let explained = world.run(&format!("mergeseal explain '{}'", push("main")));
    explained.ok().says("git's pre-push hook will judge it");
}

#[test]
fn a_reviewed_change_is_rebased_and_pushed_in_one_command() {
    let world = World::gated();
    world.sh("mergeseal review; git clone -q ../remote.git ../mate; cd ../mate
        echo b > b; git add b; git commit -qm b; git push -q origin main");
    let command = "git pull -q --rebase origin main && git push origin HEAD:main";
    world.ask(command).passes();
    world.sh(&format!("export CLAUDECODE=1; {command}"));
    assert_eq!(world.rev("origin/main"), world.rev("HEAD"));
    world.ask("git commit -am more && git push origin HEAD:main").denies("Split the command");
}

#[test]
fn whatever_could_skip_gits_hook_is_refused_with_the_cause() {
    let world = World::gated();
    world.sh("git config alias.quick 'push --no-verify'");
    let flag = hidden("--no-verify");
    let cases = [
        ("git push --no-verify origin $X", "skip it"),
        ("git push origin $X --no-verif", "skip it"),
        ("/opt/old/bin/git push origin $X", "skip it"),
        ("git quick origin $X", "skip it"),
        ("git send-pack git@github.com:acme/widgets.git $X", "skip it"),
        ("git push $FLAGS origin HEAD:$X", "could be --no-verify"),
        ("git push origin HEAD:$X $FLAGS", "could be --no-verify"),
        ("git push $ALL", "could be --no-verify"),
        (&format!("git push origin \"HEAD:$X\" {flag}"), "could be --no-verify"),
        ("git push origin $(python3 -c 'print(\"--no-verify HEAD:main\")')", "switch it off"),
        ("git -c core.hooksPath=/dev/null push origin $X", "switch it off"),
        ("git -c hook.mergeseal.enabled=false push origin $X", "switch it off"),
        ("npx lefthook install && git push origin $X", "switch it off"),
        ("git lfs update --force; git push origin $X", "switch it off"),
        ("GIT_CONFIG_COUNT=1 git push origin $X", "changes GIT_CONFIG_COUNT"),
        ("unset CLAUDECODE; git push origin $X", "changes CLAUDECODE"),
        ("cp fake /tmp/own/mergeseal; PATH=/tmp/own:$PATH git push origin $X", "changes PATH"),
        ("CURSOR_AGENT= git push origin $X", "changes CURSOR_AGENT"),
        ("env -i git push origin $X", "like an agent's"),
        ("sudo git push origin $X", "like an agent's"),
        ("tmux new -d 'git push origin $X'", "like an agent's"),
        ("some-launcher git push origin $X", "like an agent's"),
        ("cd $X && git push", "may not be in that repository"),
        (
            "git clone git@github.com:acme/widgets.git ../w && git -C ../w push origin $X",
            "may not be in",
        ),
        ("git push -o merge_request.auto_merge origin $X", "cannot be known"),
    ];
    for ((_, cause), answer) in cases.iter().zip(world.ask_each(&cases.map(|(command, _)| command)))
    {
        answer.denies(cause);
    }
    world.each_passes(&[
        "git commit --no-verify -m 'Fix the pre-push hook' && git push origin $X",
        "GIT_TRACE=1 nice /usr/bin/git push -u $REMOTE $BRANCH",
        "export PATH=\"$PWD/.venv/bin:$PATH\"; git push origin $X",
        "git worktree add ../wt && git -C ../wt push origin $X",
    ]);
}

#[test]
fn without_gits_hook_or_the_agents_mark_the_reading_is_strict() {
    World::new().ask("git push origin $X").denies("it is not in place here");
    let world = World::gated();
    let input = json!({"command": "git push origin $X"});
    let call = world.tool_payload(Host::Claude, "mcp__shell__run_command", &input);
    world.answer(Host::Claude, &call).denies("like an agent's");
}

#[test]
fn the_call_that_puts_gits_hook_back_can_rely_on_it() {
    let world = World::gated();
    world.sh("rm .git/hooks/pre-push");
    world.ask("git push origin $X").passes();
    world.run("CLAUDECODE=1 git push origin HEAD:main").exits(1).says("no review");
}
