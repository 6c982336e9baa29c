//! The workflows that `install --ci` writes, and our action, run by the real `act`.
//!
//! It runs the steps on this machine. GitHub's part is played by the event that it is given, by the
//! mock API behind the real `gh`, and by the bare repository next door.

use std::sync::Mutex;

use serde_json::{Value, json};

use crate::rig::{CheckRuns, GitHub, Gitea, clients_dir};
use crate::support::{BLOCK, PASS, Ran, World, wait_until};

const SOURCE: &str = env!("CARGO_MANIFEST_DIR");
const CACHE_ACTION: &str = "actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae";
const TOKEN: &str = "-s GITHUB_TOKEN=${GITEA_TOKEN:-dummy}";
const PULL_REQUEST: &str = "pull_request_target";

/// A repository whose default branch has a workflow and lists one signer, and a runner for it.
struct Forge {
    world: World,
    github: GitHub,
    /// The repository's variables and secrets, as options of `act`.
    settings: Mutex<String>,
}

impl Forge {
    /// `set_up` is run on `main`, and writes the workflow.
    fn new(set_up: &str) -> Self {
        let mut world = World::new();
        let github = GitHub::serve(&mut world);
        world.link("act", clients_dir().join("act/bin/act"));
        world.sh("for key in allowFilter allowAnySHA1InWant; do git -C ../remote.git config uploadpack.$key true; done
            cp -R ~ ../runner; git config -f ../runner/.gitconfig url.git@github.com:.insteadOf https://github.com/");
        world.sh(&format!(
            "git checkout -q main; mergeseal enroll | tail -n 3 > .mergeseal.toml; {set_up}
            git add .; git commit -qm Gate; git push -q; git rebase -q main feature; git push -qf"
        ));
        // The runner has no mergeseal but the one that it takes from the release.
        let binary = world.bin.join("mergeseal").canonicalize().unwrap();
        world.write(
            "../release/mergeseal",
            format!("#!/bin/sh\nexec '{}' \"$@\"\n", binary.display()),
        );
        let sum = world.sh("cd ..; chmod +x release/*; tar -czf release.tgz release
            cp -a bin runner/bin; rm runner/bin/mergeseal; sha256sum < release.tgz | cut -c 1-64");
        world.write("../cache/action.yml", STAND_IN_FOR_THE_CACHE);
        let url = format!("file://{}/release.tgz", world.root.display());
        let settings =
            format!("{TOKEN} --var MERGESEAL_URL={url} --var MERGESEAL_SHA256={sum}").into();
        Self { world, github, settings }
    }

    /// Runs the workflows of the default branch, as GitHub does for these events.
    fn run(&self, name: &str, event: &Value) -> Ran {
        let mut event = event.clone();
        event["repository"] = json!({"full_name": "acme/widgets", "default_branch": "main"});
        self.world.write("../runner/event.json", event.to_string());
        self.world.run(&format!(
            "cd ../runner; export HOME=$PWD PATH=$PWD/bin:/usr/bin:/bin; unset GH_TOKEN
            rm -rf main .cache .local .config/mergeseal; git clone -q https://github.com/acme/widgets main; cd main
            act {name} -e ~/event.json -W .git?*/workflows -P ubuntu-latest=-self-hosted {} \\
                --action-offline-mode --no-cache-server --container-daemon-socket - \\
                --local-repository {CACHE_ACTION}=$HOME/../cache --local-repository 'acme/mergeseal@v1'=$HOME/../action",
            self.settings.lock().unwrap()
        ))
    }

    /// Runs them for pull request 7, whose branch is in the repository `from`.
    fn check_from(&self, from: &str) -> Ran {
        let head = self.world.sh("git -C ../remote.git rev-parse feature");
        let pull = json!({
            "number": 7, "author_association": "NONE", "base": {"ref": "main"},
            "head": {"ref": "feature", "sha": head, "repo": {"full_name": from}},
        });
        self.run(PULL_REQUEST, &json!({"action": "synchronize", "number": 7, "pull_request": pull}))
    }

    fn check(&self) -> Ran {
        self.check_from("acme/widgets")
    }
}

/// As on GitHub, only a push may write. The real one saves after the job, and needs GitHub to.
const STAND_IN_FOR_THE_CACHE: &str = r#"
name: cache
inputs: {path: {}, key: {}}
runs:
  using: composite
  steps:
    - shell: bash
      env: {KEPT: "${{ inputs.key }}", TO: "${{ inputs.path }}"}
      run: |
        if [ "$GITHUB_EVENT_NAME" = push ]; then mkdir -p ~/"$KEPT"; fi
        if [ -d ~/"$KEPT" ]; then ln -s ~/"$KEPT" "$TO"; fi
"#;

#[test]
fn githubs_check_is_green_only_for_a_commit_whose_pass_a_listed_signer_has_published() {
    let forge = Forge::new("mergeseal install --ci github");
    let world = &forge.world;
    forge.check().exits(1).says("has no review");

    // The check has failed, so publishing asks for it again, and that run is green.
    *forge.github.check_runs.lock().unwrap() = CheckRuns::of(&["in_progress", "failure"]);
    world.run("mergeseal review").ok().says("Next: mergeseal publish");
    world.run("mergeseal publish").ok().says("The check is being run again");
    assert_eq!(forge.github.check_runs.lock().unwrap().asked_again, 1);
    forge.check().ok().says("passed by");

    world.sh("git checkout -qb queue main; echo news > NEWS; git add .; git commit -qm News; git push -q origin HEAD:main
        git merge -q --squash feature; git commit -qm Squashed; git push -q origin queue; git checkout -q feature");
    let group = json!({"base_ref": "refs/heads/main", "head_sha": world.rev("queue")});
    forge.run("merge_group", &json!({"merge_group": group})).ok().says("carried from");

    world.commit("late.py", "late = 1\n");
    world.sh("git push -q");
    forge.check().exits(1).says("has no review");
    // To publish before the push is in order, and leaves the forge nothing to run again.
    world.commit("late.py", "late = 2\n");
    let published = world.run("mergeseal review >&2; mergeseal publish --json").ok().json();
    assert!(published["check"].is_null(), "{published}");

    world.sh("rm ~/.config/mergeseal/signing-key*; echo \"signers = [$(mergeseal enroll | tail -n 1)]\" > .mergeseal.toml
        echo 'on: {}' > .github/workflows/mergeseal.yml
        git commit -qam 'Trust me'; git push -q; mergeseal review; mergeseal publish");
    forge.check().exits(1).says("not signed by any of the signers");
}

#[test]
fn a_block_that_is_published_turns_a_green_check_and_no_other() {
    let mut world = World::new();
    let github = GitHub::serve(&mut world);
    world.sh("git checkout -q main; mergeseal enroll | tail -n 3 > .mergeseal.toml; git add .; git commit -qm Gate; git push -q");
    world.reviewer_replies(BLOCK);
    world.run("git checkout -q feature; mergeseal review").exits(1);
    for (state, asked) in [("failure", 0), ("queued", 0), ("success", 1)] {
        *github.check_runs.lock().unwrap() = CheckRuns::of(&[state]);
        world.sh("mergeseal publish");
        assert_eq!(github.check_runs.lock().unwrap().asked_again, asked, "{state}");
    }
}

#[test]
fn with_no_release_a_push_builds_it_once_and_pull_requests_take_it_from_the_cache() {
    let forge = Forge::new("mergeseal install --ci github");
    *forge.settings.lock().unwrap() =
        format!("{TOKEN} --var MERGESEAL_GIT_URL=source --var MERGESEAL_GIT_REV=abc");
    forge.world.write(
        "../runner/bin/cargo",
        "#!/bin/sh\necho >> ~/builds; cp ~/../release/mergeseal \"$4/bin\"\n",
    );
    forge.world.sh("chmod +x ../runner/bin/cargo");
    forge.run("push", &json!({"ref": "refs/heads/main"})).ok().says("mergeseal cache");
    forge.check().exits(1).says("has no review");
    assert_eq!(forge.world.read("../runner/builds"), "\n");
}

#[test]
fn a_review_in_the_job_is_paid_for_once_and_a_strangers_fork_gets_none() {
    let list_ci = "echo \"signers = [$(mergeseal enroll --ci --json | grep -o '\"ssh-.*\"')]\" > .mergeseal.toml";
    let forge = Forge::new(&format!("mergeseal install --ci github --ci-review; {list_ci}"));
    let world = &forge.world;
    world.sh("rm ~/.config/mergeseal/ci-key-*.pub; mv ~/.config/mergeseal/ci-key-* ../key");
    forge.settings.lock().unwrap().push_str(" -s \"MERGESEAL_SIGNING_KEY=$(cat ~/../key)\"");
    forge.check_from("stranger/widgets").exits(1).says("has no review");

    for reply in [BLOCK, PASS] {
        world.write("../runner/cursor/script", World::printing(reply));
        forge.check().exits(1).says("Divides by zero");
    }
    world.commit("src/calc.py", "fixed\n");
    world.sh("git push -q");
    forge.check().ok().says("passed by");
    assert_eq!(world.sh("cd ../runner/cursor/calls; ls ???"), "100\n101");
}

#[test]
fn a_real_gitea_takes_its_workflow_which_then_reads_its_private_repository() {
    let mut forge = Forge::new("mergeseal install --ci gitea");
    let gitea = Gitea::serve(&mut forge.world);
    let (world, head) = (&forge.world, forge.world.rev("feature"));
    // It has no runner here, so the job that it queues waits, and `act` is run in its place.
    let statuses = Gitea::curl("GET", &format!("{}/commits/{head}/statuses", gitea.api), "");
    wait_until("Gitea has queued the job", || world.run(&statuses).json() != json!([]));
    assert_eq!(
        world.run(&statuses).json()[0]["context"],
        "mergeseal / mergeseal (pull_request_target)"
    );
    let runs = Gitea::curl("GET", &format!("{}/actions/runs?head_sha={head}", gitea.api), "");
    let run = &world.run(&runs).json()["workflow_runs"][0];
    assert!(run["path"].as_str().unwrap().starts_with("mergeseal.yml"), "{run}");

    let server = gitea.api.split("/api/").next().unwrap();
    let api = world.sh(&format!("curl -fsS {server}/swagger.v1.json"));
    assert!(api.contains("/actions/runs") && !api.contains("/rerun"), "docs/ci.md is out of date");
    let at_gitea = format!(" --env GITHUB_SERVER_URL={server}");
    forge.settings.lock().unwrap().push_str(&at_gitea);
    forge.check().exits(1).says("has no review");
    let published = world.run("mergeseal review >&2; mergeseal publish --json").ok().json();
    assert!(published["check"].is_null(), "{published}");
    forge.check().ok().says("passed by");
    let clone = format!("git clone -q -b feature {server}/acme/widgets.git ../fresh; cd ../fresh");
    world.sh(&format!("{clone}; mergeseal verify; test ! -e .git/mergeseal/published.git"));
}

#[test]
fn our_action_goes_from_red_to_green_too() {
    let uses_action = format!(
        "mkdir -p .github/workflows ../action; cp -R '{SOURCE}/action.yml' '{SOURCE}/hooks-templates' ../action
        echo 'on: {PULL_REQUEST}
jobs:
  mergeseal:
    runs-on: ubuntu-latest
    steps:
      - uses: acme/mergeseal@v1
        with:
          url: ${{{{ vars.MERGESEAL_URL }}}}
          sha256: ${{{{ vars.MERGESEAL_SHA256 }}}}' > .github/workflows/gate.yml"
    );
    let forge = Forge::new(&uses_action);
    forge.check().exits(1).says("has no review");
    forge.world.sh("mergeseal review; mergeseal publish");
    forge.check().ok().says("passed by");
}
