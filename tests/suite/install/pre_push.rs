//! Git's `pre-push` hook.

use super::{INSTALL, UNINSTALL, installed, snapshot};
use crate::support::{Host, Ran, World, fixture, skipped};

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

/// A hook that notes each run, with its own name and what git told it.
const NOTES_ITS_RUN: &str = "#!/bin/sh\necho \"$(basename \"$0\") $1 $(cut -d' ' -f3)\" >> ~/ran\n";

/// Checks that an agent's landing is stopped, and that the other hook runs once for another push.
#[track_caller]
fn both_hooks_work(world: &World) {
    world.run(AGENT_LANDS).exits(1).says("has no review");
    let push = ": > ~/ran; CLAUDECODE=1 git push -q origin HEAD:topic; cat ~/ran";
    assert_eq!(world.sh(push), "pre-push origin refs/heads/topic");
    world.sh("git -C ../remote.git branch -qD topic");
}

fn start_a_session(world: &World) -> Ran {
    world.hook(world.payload(Host::Claude, "SessionStart", &serde_json::json!({})).to_string())
}

/// Has the hook meet a command that could run anything.
fn call_the_hook(world: &World) -> String {
    world
        .hook(world.shell_payload(Host::Claude, "python3 ship.py").to_string())
        .stdout
        .trim()
        .into()
}

#[test]
fn a_hooks_directory_that_is_not_ours_to_edit_keeps_working_untouched() {
    for (setup, dir) in [
        ("git config core.hooksPath githooks", "githooks"),
        ("git config --global core.hooksPath '~/my hooks'", "../home/my hooks"),
        ("mkdir githooks; rm -r .git/hooks; ln -s ../githooks .git/hooks", "githooks"),
        ("git config extensions.worktreeConfig true; git config --worktree core.hooksPath h", "h"),
        ("git config include.path ../team; git config -f team core.hooksPath h", "h"),
        (
            "git config --global includeIf.hasconfig:remote.*.url:git@*:acme/**.path work
            git config -f ~/work core.hooksPath h",
            "h",
        ),
    ] {
        let world = World::new();
        world.sh(setup);
        world.write(format!("{dir}/pre-push"), NOTES_ITS_RUN);
        world.write(format!("{dir}/commit-msg"), "#!/bin/sh\n! grep -q wip \"$1\"\n");
        world.sh(&format!("chmod +x '{dir}'/*"));
        let theirs = || snapshot(&world.repo.join(dir));
        let (before, theirs_before) = (snapshot(&world.repo), theirs());
        world.run(INSTALL).ok().says("The gate is on");
        assert_eq!(theirs(), theirs_before);
        both_hooks_work(&world);
        world.run("git commit --allow-empty -m wip").exits(1);
        world.run(INSTALL).ok().says("nothing to change");
        world.sh(&format!("{UNINSTALL} --purge; git fetch -qp; rm .git/FETCH_HEAD"));
        let mut after = snapshot(&world.repo);
        after.retain(|path, _| {
            before.contains_key(path) || !path.starts_with(world.repo.join(".git"))
        });
        let mut before = before;
        for files in [&mut before, &mut after] {
            files.retain(|path, _| !path.ends_with("COMMIT_EDITMSG"));
        }
        assert_eq!(after, before, "{setup}");
    }
}

#[test]
fn the_owner_can_change_the_hooks_directory_and_the_clone_can_move() {
    let mut world = World::new();
    world.write("second/pre-push", NOTES_ITS_RUN);
    world.sh(&format!("chmod +x second/*; git config core.hooksPath first; {INSTALL}"));
    world.sh("git config core.hooksPath second");
    both_hooks_work(&world);

    world.sh("mv ../repo ../moved");
    world.repo = world.root.join("moved");
    assert_eq!(world.sh("git config core.hooksPath"), "second");
    call_the_hook(&world);
    both_hooks_work(&world);

    world.sh("git config --unset core.hooksPath");
    start_a_session(&world).ok();
    world.run("git config core.hooksPath").exits(1);
    world.run(AGENT_LANDS).exits(1).says("has no review");
}

#[test]
fn a_hook_that_has_gone_is_put_back_by_the_next_call_that_could_push() {
    let world = World::new();
    world.write("../theirs", NOTES_ITS_RUN);
    world.sh(&format!("chmod +x ../theirs; cp ../theirs {HOOK}; {INSTALL}"));
    for harm in [
        format!("rm {HOOK}"),
        format!("chmod -x {HOOK}"),
        format!("cp ../theirs {HOOK}"),
        format!("cp '{}' {HOOK}", fixture("pre-push-0.1").display()),
        "rm -r .git/mergeseal/git-hook; git config hook.mergeseal.command true".into(),
        "mkdir h; cp ../theirs h/pre-push; git config core.hooksPath h".into(),
        "git config include.path ../late; git config -f late core.hooksPath h".into(),
    ] {
        world.sh(&harm);
        let harmed = snapshot(&world.repo.join(".git"));
        world.hook(world.shell_payload(Host::Claude, "ls").to_string()).ok();
        assert_eq!(snapshot(&world.repo.join(".git")), harmed, "{harm}");
        assert_eq!(call_the_hook(&world), "{}", "{harm}");
        both_hooks_work(&world);
    }
    world.sh(UNINSTALL);
    call_the_hook(&world);
    assert_eq!(world.read(HOOK), NOTES_ITS_RUN);
}

#[test]
fn what_cannot_be_put_back_is_said() {
    for (harm, said) in [
        (format!("echo 'make lint' >> {HOOK}"), "has been edited"),
        ("git config --global hook.pre-push.enabled no".into(), "switches every pre-push hook off"),
    ] {
        let world = installed();
        world.sh(&harm);
        let before = world.read(HOOK);
        start_a_session(&world).says(said);
        world.run("mergeseal doctor").says(said).says("not fully on");
        world.sh(INSTALL);
        assert_eq!(world.read(HOOK), before);
    }
    let world = installed();
    world.sh("rm -r .git/hooks; touch .git/hooks");
    assert!(call_the_hook(&world).contains("cannot keep git's pre-push hook in place"));
}

#[test]
fn a_hook_that_replaced_ours_never_overwrites_the_chained_one() {
    let world = World::new();
    world.write(HOOK, "first");
    world.sh(INSTALL);
    world.write(HOOK, "second");
    world.run(INSTALL).ok().says("pre-push.replaced.1");
    world.sh(UNINSTALL);
    assert_eq!([world.read(HOOK), world.read(format!("{HOOK}.replaced.1"))], ["second", "first"]);
}

#[test]
fn a_tool_that_moves_ours_aside_and_calls_it_runs_once_and_outlives_us() {
    for first in [None, Some("#!/bin/sh\necho first >> ~/first\n")] {
        let world = World::new();
        if let Some(first) = first {
            world.write(HOOK, first);
        }
        world.write("../theirs", "#!/bin/sh\necho theirs >> ~/ran; exec \"$0.old\" \"$@\"\n");
        world
            .sh(&format!("{INSTALL}; mv {HOOK} {HOOK}.old; cp ../theirs {HOOK}; chmod +x {HOOK}*"));
        for step in [INSTALL, UNINSTALL] {
            world.sh(&format!("{step}; : > ~/ran; : > ~/first; git push -f origin HEAD:b$RANDOM"));
            assert_eq!(world.sh("cat ~/ran"), "theirs");
            assert_eq!(world.sh("cat ~/first"), first.map_or("", |_| "first"));
        }
    }
}

#[test]
fn large_files_are_uploaded_once_though_we_hold_the_place_of_their_hook() {
    let world = installed();
    world.program("git-lfs", "echo \"$1 $2 $(cut -d' ' -f3)\" >> ~/ran");
    world.sh("git push origin HEAD:early; test ! -e ~/ran; mkdir .git/lfs");
    both_hooks_work(&world);
    world.write(HOOK, "#!/bin/sh\ngit lfs pre-push \"$@\"\n");
    call_the_hook(&world);
    both_hooks_work(&world);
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
fn a_hook_that_finds_its_parts_by_its_own_name_still_finds_them() {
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
        world.sh(&format!("rm {HOOK}.d/scan; git push origin HEAD:topic"));
        world.run(AGENT_LANDS).exits(1).says("has no review");
    }
}

#[test]
fn a_hook_in_another_language_keeps_its_name_and_its_neighbours() {
    let perl = r#"#!/usr/bin/env perl
use File::Basename; require(File::Spec->rel2abs(dirname($0)) . "/note.pl"); use File::Spec;
note(basename($0) . " $ARGV[0] " . (split " ", <STDIN>)[2]);
"#;
    for put in ["mv .git/hooks/multi .git/hooks/pre-push", "ln -s multi .git/hooks/pre-push"] {
        let world = World::new();
        world.write(".git/hooks/multi", perl);
        world.write(
            ".git/hooks/note.pl",
            r#"sub note { open F, ">>$ENV{HOME}/ran"; print F "@_\n" } 1"#,
        );
        world.sh(&format!("chmod +x .git/hooks/multi; {put}"));
        let before = snapshot(&world.repo.join(".git/hooks"));
        world.sh(INSTALL);
        both_hooks_work(&world);
        world.sh(&format!("{UNINSTALL}; test ! -e .git/hooks.chained"));
        assert_eq!(snapshot(&world.repo.join(".git/hooks")), before);
    }
}

#[test]
fn a_line_that_a_person_added_is_pointed_out_when_we_leave() {
    let world = World::new();
    world.write("h/pre-push", "#!/bin/sh\nmergeseal pre-push \"$@\"\n");
    world.sh(&format!("git config core.hooksPath h; {INSTALL}"));
    world.run(UNINSTALL).ok().says("h/pre-push still asks mergeseal");
}

#[test]
fn each_repository_that_git_opens_is_gated_and_can_land() {
    let clone =
        "git clone -q --separate-git-dir ../w.git -b feature git@github.com:acme/widgets ../w";
    for (setup, dir) in [
        (clone, "w"),
        (
            "git config core.repositoryFormatVersion 1; git config extensions.partialClone origin",
            "repo",
        ),
    ] {
        let mut world = World::new();
        world.sh(setup);
        world.repo = world.root.join(dir);
        world.sh(INSTALL);
        world.run(AGENT_LANDS).exits(1).says("has no review");
        world.sh(&format!("mergeseal review; {AGENT_LANDS}; test ! -e ../.review"));
    }
}

#[test]
fn another_users_repository_opens_only_if_git_trusts_it() {
    let mut world = installed();
    if world.run("chown -R 12345 .").code != Some(0) {
        return skipped("only root can give a repository away");
    }
    world.run("mergeseal status").says("not owned");
    for (name, value) in [("COUNT", "1"), ("KEY_0", "safe.directory"), ("VALUE_0", "*")] {
        world.env.insert(format!("GIT_CONFIG_{name}"), value.into());
    }
    world.run(AGENT_LANDS).exits(1).says("has no review");
    world.sh(&format!("mergeseal review; {AGENT_LANDS}"));
}

#[test]
fn settings_count_from_wherever_git_reads_them() {
    let conditional =
        "git config --global includeIf.hasconfig:remote.*.url:git@*:acme/**.path work";
    let counted = "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0";
    let world = installed();
    world.sh("git config -f ~/work push.default upstream; git branch -qu origin/main");
    let explain = |before: &str| world.run(&format!("{before} mergeseal explain 'git push'")).all();
    assert!(!explain("").contains("has no review"));
    for before in [
        "GIT_CONFIG_GLOBAL=~/work".to_owned(),
        "GIT_CONFIG_NOSYSTEM=0 GIT_CONFIG_SYSTEM=~/work".into(),
        format!("{counted}=Push.Default GIT_CONFIG_VALUE_0=upstream"),
        format!("{counted}=include.path GIT_CONFIG_VALUE_0=~/work"),
        "GIT_CONFIG_PARAMETERS=\"'push.default=upstream'\"".into(),
        format!("{conditional};"),
    ] {
        assert!(explain(&before).contains("has no review"), "{before}");
    }
}
