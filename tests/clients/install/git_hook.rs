//! Git's `pre-push` hook beside the real tools that want it too, under an old git and a new one.

use crate::rig::clients_dir;
use crate::support::{Host, World};

const INSTALL: &str = "mergeseal install --project . --gate-only";
const UNINSTALL: &str = "mergeseal uninstall --project .";

struct Tool {
    /// Writes the tool's settings, with one job that adds the ref being pushed to `~/ran`.
    settings: &'static str,
    install: &'static str,
    /// What a person sets to skip the tool.
    skip: &'static str,
}

const HUSKY: Tool = Tool {
    settings: "mkdir .husky; echo \"cut -d' ' -f3 >> ~/ran\" > .husky/pre-push",
    install: "husky",
    skip: "HUSKY=0",
};
const LEFTHOOK: Tool = Tool {
    settings: r#"printf 'pre-push:\n  scripts:\n    note.sh: {runner: sh, use_stdin: true}\n' > lefthook.yml
        mkdir -p .lefthook/pre-push; echo "cut -d' ' -f3 >> ~/ran" > .lefthook/pre-push/note.sh
        chmod +x .lefthook/pre-push/note.sh"#,
    install: "lefthook install",
    skip: "LEFTHOOK=0",
};
const PRE_COMMIT: Tool = Tool {
    settings: r#"echo 'echo "$PRE_COMMIT_REMOTE_BRANCH" >> ~/ran' > note.sh
        echo 'repos: [{repo: local, hooks: [{id: note, name: note, entry: sh note.sh, language: system,
          always_run: true, pass_filenames: false, stages: [pre-push]}]}]' > .pre-commit-config.yaml"#,
    install: "pre-commit install -t pre-push",
    skip: "SKIP=note",
};
const PREK: Tool = Tool { install: "prek install -t pre-push", ..PRE_COMMIT };

/// Returns a world with the tools on `PATH`. Its `git` has no hooks in its config.
fn world() -> World {
    let world = World::new();
    let dir = clients_dir().join("hooks");
    for path in ["conda/bin/git-lfs", "conda/bin/lefthook", "py/bin/pre-commit", "py/bin/prek"] {
        world.link(path.rsplit('/').next().unwrap(), dir.join(path));
    }
    world.link("husky", dir.join("npm/node_modules/.bin/husky"));
    world.link("node", which::which("node").unwrap());
    world.link("new-git", dir.join("conda/bin/git"));
    world.link("git", dir.join("old/bin/git"));
    // Counts how often git's hook asks.
    let real = env!("CARGO_BIN_EXE_mergeseal");
    world.program(
        "mergeseal",
        &format!("[ \"$1\" != pre-push ] || echo >> ~/asked; exec '{real}' \"$@\""),
    );
    world
}

/// Leaves no git on `PATH` but the new one.
fn with_only_the_new_git(world: &mut World) {
    world.link("git", clients_dir().join("hooks/conda/bin/git"));
    world.sh("mkdir ../usr; ln -s /usr/bin/* ../usr; rm -f ../usr/git ../usr/git-*");
    world
        .env
        .insert("PATH".into(), format!("{}:{}/usr", world.bin.display(), world.root.display()));
}

fn set_up(world: &World, tool: &Tool) {
    world.sh(&format!("{}\ngit add -A; git commit -qm Hooks; {}", tool.settings, tool.install));
}

/// Checks under each of `gits` that a landing is stopped, and that each hook meets a push once.
#[track_caller]
fn both_hooks_work(world: &World, gits: &[&str]) {
    for git in gits {
        world
            .run(&format!("CLAUDECODE=1 {git} push origin HEAD:main"))
            .exits(1)
            .says("has no review");
        world.sh(&format!(
            "git commit -q --no-verify --allow-empty -m More; : > ~/ran; : > ~/asked
            CLAUDECODE=1 {git} push origin HEAD:refs/heads/topic"
        ));
        assert_eq!(world.read("../home/ran"), "refs/heads/topic\n", "{git}");
        assert_eq!(world.read("../home/asked"), "\n", "{git}");
    }
}

fn call_the_hook(world: &World) {
    let ran = world.hook(world.shell_payload(Host::Claude, "make release").to_string());
    assert_eq!(ran.stdout.trim(), "{}");
}

/// Returns the hooks, and what git's config and the work tree hold besides.
fn state(world: &World) -> String {
    world.sh("git status --short --ignored; git config --local -l; cat .git/info/exclude
        for file in .git/hooks*/*; do echo $file; cat $file 2>&1 || true; done")
}

const BOTH: &[&str] = &["git", "$(readlink ../bin/new-git)"];

#[test]
fn a_tool_that_came_first_keeps_working_and_its_next_install_opens_nothing() {
    for tool in [HUSKY, LEFTHOOK, PRE_COMMIT, PREK] {
        let world = world();
        set_up(&world, &tool);
        let before = state(&world);
        world.run(INSTALL).ok().says("The gate is on");
        assert_eq!(world.sh("git status --short -uno"), "");
        both_hooks_work(&world, BOTH);
        let skipping = format!("CLAUDECODE=1 {} git push origin HEAD:main", tool.skip);
        world.run(&skipping).exits(1).says("has no review");
        for _ in 0..2 {
            world.sh(tool.install);
            both_hooks_work(&world, BOTH);
            call_the_hook(&world);
            both_hooks_work(&world, &["git"]);
            world.run(&skipping).exits(1).says("has no review");
        }
        world.sh(&format!("{UNINSTALL} --purge; {}", tool.install));
        assert_eq!(state(&world), before, "{}", tool.install);
    }
}

#[test]
fn a_tool_that_comes_later_is_met_by_the_next_call() {
    for tool in [HUSKY, LEFTHOOK, PRE_COMMIT, PREK] {
        let world = world();
        world.sh(INSTALL);
        set_up(&world, &tool);
        both_hooks_work(&world, &BOTH[1..]);
        call_the_hook(&world);
        both_hooks_work(&world, BOTH);
        world.sh(tool.install);
        both_hooks_work(&world, BOTH);
        world.sh(&format!("{UNINSTALL}; : > ~/asked; : > ~/ran; git push origin HEAD:main"));
        assert_eq!(world.sh("cat ~/ran ~/asked"), "refs/heads/main", "{}", tool.install);
        world.sh(tool.install);
        // Lefthook writes its own path into its hook, and the clients' directory has our name.
        let left = world.sh("cat .git/config; find .git/hooks -type f -exec cat {} +");
        let left = left.replace(clients_dir().to_str().unwrap(), "");
        assert!(!left.contains("mergeseal"), "{left}");
    }
}

#[test]
fn a_tool_that_takes_over_from_husky_keeps_working() {
    let world = world();
    set_up(&world, &HUSKY);
    world.sh(&format!(
        "{INSTALL}; git config --unset core.hooksPath; git rm -qr .husky; rm -rf .husky"
    ));
    set_up(&world, &Tool { install: "lefthook install --force", ..LEFTHOOK });
    for _ in 0..2 {
        call_the_hook(&world);
        both_hooks_work(&world, BOTH);
    }
    world.sh(&format!("{UNINSTALL}; : > ~/asked; : > ~/ran; git push origin HEAD:main"));
    assert_eq!(world.sh("cat ~/ran ~/asked"), "refs/heads/main");
}

#[test]
fn with_only_a_new_git_no_tools_hook_is_touched_until_an_old_git_appears() {
    for tool in [HUSKY, LEFTHOOK, PRE_COMMIT, PREK] {
        let mut world = world();
        let with_old_git = world.env["PATH"].clone();
        with_only_the_new_git(&mut world);
        world.sh(&format!("{INSTALL}; test ! -e .git/hooks/pre-push"));
        set_up(&world, &tool);
        let before = state(&world);
        call_the_hook(&world);
        both_hooks_work(&world, &["git"]);
        assert_eq!(state(&world), before);
        world.run("mergeseal doctor").says("ok   pre-push");

        world.link("git", clients_dir().join("hooks/old/bin/git"));
        world.env.insert("PATH".into(), with_old_git);
        call_the_hook(&world);
        world.run("CLAUDECODE=1 git push origin HEAD:main").exits(1).says("has no review");
    }
}

#[test]
fn large_files_are_uploaded_whenever_git_lfs_came() {
    let lfs = "git lfs install";
    for steps in [
        [lfs, INSTALL, ":"],
        [INSTALL, "git lfs install --skip-repo", ":"],
        [INSTALL, "git lfs install --force", INSTALL],
        ["git config core.hooksPath tools", INSTALL, "git lfs install --skip-repo"],
        [lfs, "echo 'pre-push: {jobs: [{run: pwd}]}' > lefthook.yml; lefthook install", INSTALL],
    ] {
        let world = world();
        world.sh(&steps.join("\n"));
        world.sh(&format!(
            "git config lfs.url file://{}; git config lfs.locksverify false; git lfs track '*.bin'
            [ ! -e lefthook.yml ] || lefthook install
            echo large > a.bin; git add .gitattributes a.bin; git commit -qm Asset",
            world.remote.display()
        ));
        world.run("CLAUDECODE=1 git push origin HEAD:main").exits(1).says("has no review");
        world.sh("test ! -e ../remote.git/lfs/objects; CLAUDECODE=1 git push origin HEAD:topic");
        assert_eq!(world.sh("cat ../remote.git/lfs/objects/*/*/*"), "large", "{steps:?}");
        world.sh(&format!(
            "echo more > b.bin; git add b.bin; git commit -qm More; {UNINSTALL}; git push origin HEAD:topic"
        ));
        assert_eq!(
            world.sh("cat ../remote.git/lfs/objects/*/*/* | sort"),
            "large\nmore",
            "{steps:?}"
        );
    }
}
