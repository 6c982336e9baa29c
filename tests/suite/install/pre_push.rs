//! Git's `pre-push` hook.

use super::{INSTALL, UNINSTALL, installed, snapshot};
use crate::support::World;

const AGENT_LANDS: &str = "CLAUDECODE=1 git push origin HEAD:main";
const HOOK: &str = ".git/hooks/pre-push";

#[test]
fn it_stops_an_agents_unreviewed_landing_and_nothing_else() {
    let world = installed();
    world.run(AGENT_LANDS).exits(1).says("has no review");
    world.sh("CURSOR_AGENT=1 git push origin HEAD:topic; git push origin HEAD:main");
}

#[test]
fn an_existing_hook_is_chained_and_comes_back() {
    let world = World::new();
    world.program("mine", "echo \"$1 $(cat)\" > ../seen; test ! -e ../veto");
    world.sh(&format!("ln -s ../../../bin/mine {HOOK}"));
    let before = snapshot(&world.repo);
    world.run(INSTALL).ok().says("pre-push.chained");
    world.sh(INSTALL);
    world.run(AGENT_LANDS).exits(1).says("has no review");
    world.run("touch ../veto; git push origin HEAD:topic").exits(1);
    let zero = "0".repeat(40);
    assert_eq!(
        world.read("../seen"),
        format!("origin HEAD {} refs/heads/topic {zero}\n", world.rev("HEAD"))
    );
    world.sh(&format!("{UNINSTALL} --purge; test -L {HOOK}"));
    assert_eq!(snapshot(&world.repo), before);
}

#[test]
fn a_hook_that_is_not_executable_stays_off() {
    let world = World::new();
    world.write(HOOK, "#!/bin/sh\nexit 1\n");
    world.sh(&format!("{INSTALL}; git push origin HEAD:topic"));
}

/// deftai/directive#3785
#[test]
fn a_missing_or_crashing_binary_stops_only_an_agents_landing() {
    let world = World::new();
    world.policy("protected = ['release/*', '$(>ran)\"x']");
    world.sh(INSTALL);
    for crash in [None, Some("exit 101"), Some("kill -SEGV $$")] {
        crash.map_or_else(|| world.unlink("mergeseal"), |crash| world.program("mergeseal", crash));
        world.commit("work.txt", &format!("{crash:?}"));
        world.run(AGENT_LANDS).exits(1).says("missing or crashed");
        world.run("CURSOR_AGENT=1 git push origin HEAD:release/1").exits(1);
        world.sh("CLAUDECODE=1 git push origin feature; git push origin HEAD:main");
    }
    assert!(!world.repo.join("ran").exists());
}

#[test]
fn a_managed_hook_is_left_alone_and_the_printed_line_works() {
    let husky = "mkdir -p .husky/_; git config core.hooksPath .husky/_; echo 'sh -e .husky/pre-push \"$@\"' > .husky/_/pre-push; chmod +x .husky/_/*";
    for (setup, file) in [
        ("mkdir githooks; git config core.hooksPath githooks", "githooks/pre-push"),
        (husky, ".husky/pre-push"),
        ("mkdir githooks; rm -r .git/hooks; ln -s ../githooks .git/hooks", HOOK),
        ("", HOOK),
    ] {
        let world = World::new();
        let own = "#!/bin/sh\necho \"running $(basename \"$0\")\"\n";
        world.sh(setup);
        world.write(file, own);
        let ran = world.run(&format!("chmod +x {file}; {INSTALL} --gate-only"));
        assert_eq!(world.read(file), own);
        let (_, line) = ran.ok().stdout.split_once(&format!("Add this line to {file}: ")).unwrap();
        world.write(file, format!("{own}{}\n", line.lines().next().unwrap()));
        world.run(AGENT_LANDS).exits(1).says("has no review");
        world.run("mergeseal doctor").ok().says(&format!("{file} asks mergeseal"));
        world.run(UNINSTALL).ok().says("still asks mergeseal");
        world.unlink("mergeseal");
        world.sh("git push origin HEAD:topic");
    }
}

#[test]
fn a_hook_that_replaced_ours_never_overwrites_the_chained_one() {
    let world = World::new();
    world.write(HOOK, "first");
    world.sh(INSTALL);
    world.write(HOOK, "second");
    world.run(INSTALL).ok().says("Add this line");
    assert_eq!([world.read(HOOK), world.read(format!("{HOOK}.chained"))], ["second", "first"]);
}

#[test]
fn a_linked_worktree_shares_the_hook() {
    let world = World::new();
    world.sh(&format!(
        "git worktree add -q ../linked docs; cd ../linked; {INSTALL}; test -f .cursor/hooks.json"
    ));
    world.run(&format!("cd ../linked; {AGENT_LANDS}")).exits(1).says("has no review");
    assert_eq!(world.sh("git status --porcelain"), "");
}

#[test]
fn leaving_a_linked_worktree_keeps_the_main_one_gated() {
    let world = installed();
    let before = snapshot(&world.repo.join(".git/hooks"));
    world.sh(&format!("git worktree add -q ../linked docs; cd ../linked; {INSTALL}"));
    world.run(&format!("cd ../linked; {UNINSTALL}")).ok().says("still serve another worktree");
    assert_eq!(world.sh("git -C ../linked status --porcelain"), "");
    assert_eq!(snapshot(&world.repo.join(".git/hooks")), before);
    assert_eq!(world.sh("git config mergeseal.enabled"), "true");
    world.sh("mergeseal doctor");
    // A worktree that is gone must not keep the repository from being freed.
    world.sh(&format!("(cd ../linked; {INSTALL}); git worktree remove --force ../linked"));
    world.sh(&format!("{UNINSTALL}; test ! -e {HOOK}"));
}

#[test]
fn a_manager_that_moves_ours_aside_and_calls_it_is_not_called_back() {
    // As `pre-commit install --hook-type pre-push` does.
    let theirs = "#!/bin/sh\n# hook-impl\ntest -z \"$AGAIN\" && AGAIN=1 exec \"${0%/*}/pre-push.legacy\" \"$@\"\n";
    for was_there_before in [false, true] {
        let world = World::new();
        world.write("../theirs", theirs);
        let put = format!("cp ../theirs {HOOK}; chmod +x {HOOK}");
        if was_there_before {
            world.sh(&put);
        }
        world.sh(&format!("{INSTALL}; mv {HOOK} {HOOK}.legacy; {put}"));
        world.run("mergeseal doctor").ok().says("legacy asks mergeseal");
        world.sh(&format!("{INSTALL}; git push origin HEAD:topic"));
        world.run(AGENT_LANDS).exits(1).says("has no review");
        world.sh(&format!("{UNINSTALL}; test ! -e {HOOK}.legacy"));
        assert_eq!(world.read(HOOK), theirs);
    }
}

#[test]
fn a_hook_that_finds_its_parts_by_its_own_name_is_not_renamed() {
    for parts in [r#""$0".d/*"#, r#".git/hooks/$(basename -- "${BASH_SOURCE[0]}").d/*"#] {
        let world = World::new();
        world.write(
            HOOK,
            format!("#!/bin/bash\nfor part in {parts}; do [ ! -x $part ] || $part || exit; done\n"),
        );
        world.sh(&format!(
            "chmod +x {HOOK}; mkdir {HOOK}.d; ln -s $(type -P false) {HOOK}.d/scan; {INSTALL}"
        ));
        world.run("git push origin HEAD:topic").exits(1);
    }
}

#[test]
fn doctor_sees_a_line_that_gates_nothing() {
    let world = World::new();
    world.sh(&format!("mkdir githooks; git config core.hooksPath githooks; {INSTALL}"));
    let call = r#"mergeseal pre-push "$@" || exit"#;
    for (script, said) in [
        (format!("exit 0\n{call}"), "only after it ends"),
        (format!("while read ref; do :; done\n{call}"), "only after it has read"),
        (format!("refs=$(cat)\necho \"$refs\" | {call}\nexit 0"), "ok   pre-push"),
    ] {
        world.write("githooks/pre-push", format!("#!/bin/sh\n{script}\n"));
        world.run("chmod +x githooks/*; mergeseal doctor").says(said);
    }
    world.sh("git config --unset core.hooksPath; mv githooks .husky");
    world.run("mergeseal doctor").says("git does not run .husky/pre-push");
}
