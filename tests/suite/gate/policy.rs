//! Where the policy is read, and which repositories it covers.

use crate::support::{HOSTS, World};

const PUSH: &str = "git push origin HEAD:main";

/// Returns a world whose `origin/main` has `policy`, with `feature` on top of it.
fn with_policy_on_main(policy: impl AsRef<[u8]>) -> World {
    let world = World::new();
    world.write(".mergeseal.toml", policy);
    world.sh("git checkout -q main; git add .; git commit -qm Policy; git push -q; git rebase -q main feature");
    world
}

#[test]
fn a_change_cannot_loosen_its_own_gate() {
    let world = with_policy_on_main("protected = ['release/*']");
    world.commit(".mergeseal.toml", "mode = 'warn'\nprotected = []");
    world.ask(PUSH).denies("has no review");
    world.ask("git push origin HEAD:release/1").denies("has no review");
    world.sh("git rm -q .mergeseal.toml; git commit -qm 'Drop the policy'");
    world.ask("git push origin HEAD:release/1").denies("has no review");
}

#[test]
fn an_unreadable_policy_shuts_the_gate_but_lets_its_fix_be_pushed() {
    let world = with_policy_on_main("protected = ['release/*']\nblok_at = 'P0'");
    world.ask(PUSH).denies("line 2: unknown field `blok_at`");
    world.ask("git push origin HEAD:release/1").denies("blok_at");
    world.ask("ls; git push -f origin HEAD:fix-policy").passes();
    world.at_terminal("mergeseal overrule --reason 'fix the policy'").ok();
    world.ask(PUSH).passes();
}

#[test]
fn a_policy_as_windows_saves_it_reads_the_same_or_names_the_cause() {
    let world =
        with_policy_on_main("\u{feff}\r\nprotected = [\"rel\"]\r\n\r\nmode = \"Enforce\"\r\n");
    world.ask("git push origin HEAD:rel").denies("has no review");
    with_policy_on_main(b"\xff\xfem\0o\0d\0e\0").ask(PUSH).denies("is not UTF-8 text");
}

#[test]
fn warn_mode_only_tells_and_logs() {
    let world = with_policy_on_main("mode = 'warn'");
    world.ask("rm -r .review/receipts").passes();
    world.ask(PUSH).passes();
    for host in HOSTS {
        world
            .hook(world.shell_payload(host, PUSH).to_string())
            .says("would refuse")
            .says("has no review");
    }
    world.run("mergeseal log").ok().says("warned");
}

#[test]
fn only_listed_reviewers_count() {
    let world = World::new();
    world.sh("mergeseal review --reviewer cursor:grok-4.5");
    world.policy("reviewers = ['cursor:gpt-5.5-high']");
    world.ask(PUSH).denies("cursor:grok-4.5, which the policy does not count");
    world.sh("mergeseal review");
    world.ask(PUSH).passes();
}

#[test]
fn another_repository_is_covered_only_if_it_has_opted_in_or_is_a_clone_of_ours() {
    let world = World::new();
    let commit = "git commit -q --allow-empty -m Note";
    world.sh(&format!(
        "cd ..; git init -q --bare notes.git; git clone -q notes.git; cd notes; {commit}"
    ));
    world.ask("git -C ../notes push origin main").passes();
    world.sh("git -C ../notes config mergeseal.enabled true");
    world.ask("git -C ../notes push origin main").denies("has no review");
    world.sh(&format!(
        "git clone -q git@github.com:acme/widgets.git ../again; cd ../again; {commit}"
    ));
    world.ask("git -C ../again push").denies("has no review");
}
