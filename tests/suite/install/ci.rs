//! The jobs that `install --ci` writes. The client suite runs those for Actions under `act`.

use super::source;
use crate::support::{BLOCK, PASS, World};

const GITHUB: &str = ".github/workflows/mergeseal.yml";
const GITLAB: &str = ".gitlab/mergeseal.yml";

fn settings(job: &str) -> Vec<&str> {
    job.lines().map(str::trim).filter(|line| !line.starts_with('#')).collect()
}

#[test]
fn githubs_workflow_takes_nothing_but_data_from_a_pull_request() {
    let world = World::new();
    world.policy("protected = ['release/*']");
    let ran = world.run("cd src; mergeseal install --ci github; rm ../.mergeseal.toml");
    ran.ok().says("MERGESEAL_SHA256").says("Settings > Actions > Policies");
    assert_eq!(world.sh("git status --porcelain -uall"), format!("?? {GITHUB}"));
    let workflow = world.read(GITHUB);
    let lines = settings(&workflow);
    for wanted in ["pull_request_target:", "contents: read", r#"branches: ["release/**", "main"]"#]
    {
        assert!(lines.contains(&wanted), "{wanted}");
    }
    for unwanted in ["pull_request:", "actions/checkout", "secrets.", "--review", "@get", "#if"] {
        assert!(!workflow.contains(unwanted), "{unwanted}");
    }
}

#[test]
fn the_choice_to_review_in_ci_outlasts_an_upgrade_and_can_be_taken_back() {
    let world = World::new();
    world.run("mergeseal install --ci github --ci-review").ok().says("mergeseal enroll --ci");
    let reviewing = world.read(GITHUB);
    assert!(reviewing.contains("contents: write") && reviewing.contains("--review"));
    world.sh("mergeseal install --project .");
    assert_eq!(world.read(GITHUB), reviewing);
    world.sh("mergeseal install --ci github");
    assert!(!world.read(GITHUB).contains("contents: write"));
}

#[test]
fn giteas_workflow_goes_where_it_turns_no_other_off() {
    for (theirs, ours) in [
        ("docs", ".gitea/workflows/mergeseal.yml"),
        (".github/workflows", ".github/workflows/mergeseal-gitea.yml"),
        (".github/workflows .gitea/workflows", ".gitea/workflows/mergeseal.yml"),
        (".gitea/workflows .forgejo/workflows", ".forgejo/workflows/mergeseal.yml"),
    ] {
        let world = World::new();
        world.sh(&format!(
            "mkdir -p {theirs}; mergeseal install --ci gitea; mergeseal install --ci gitea"
        ));
        assert_eq!(world.sh("git status --porcelain -uall"), format!("?? {ours}"));
    }
}

#[test]
fn gitlabs_job_joins_the_kind_of_pipeline_that_the_team_has_and_leaves_it_as_it_was() {
    let for_merge_requests = "test:\r\n  script: make\r\n  only: [merge_requests]\r\n";
    for (theirs, rule) in [
        ("test:\n  script: make\n", "$CI_COMMIT_BRANCH &&"),
        (for_merge_requests, "merge_request_event"),
    ] {
        let world = World::new();
        world.commit(".gitlab-ci.yml", theirs);
        world.run("mergeseal install --ci gitlab").ok().says("Pipelines must succeed");
        let pipeline = world.read(".gitlab-ci.yml");
        assert!(pipeline.starts_with(theirs) && pipeline.contains(GITLAB), "{pipeline}");
        let job = world.read(GITLAB);
        assert!(job.contains(rule) && job.contains("stage: .post"), "{job}");
        world.run("mergeseal install --ci gitlab").ok().says("nothing to change");
        assert_eq!(world.sh("mergeseal uninstall --project . >&2; git status --porcelain"), "");
    }
    let world = World::new();
    world.write(".gitlab-ci.yml", "include: theirs.yml\n");
    world.run("mergeseal install --ci gitlab").ok().says("or the job never runs");
    assert_eq!(world.read(".gitlab-ci.yml"), "include: theirs.yml\n");
}

/// Packs a stand-in for a release that runs the binary under test, and returns its variables.
fn release(world: &World) -> String {
    let binary = world.bin.join("mergeseal");
    world.write("../release/mergeseal", format!("#!/bin/sh\nexec '{}' \"$@\"\n", binary.display()));
    let sum = world
        .sh("cd ..; chmod +x release/*; tar -czf release.tgz release; shasum -a 256 release.tgz");
    format!(
        "export MERGESEAL_URL=file://{}/release.tgz MERGESEAL_SHA256='{sum}'",
        world.root.display()
    )
}

#[test]
fn gitlabs_script_judges_a_merge_request_a_train_and_a_branch() {
    let world = World::new();
    world.sh("mergeseal enroll | tail -n 3 > ../policy; git checkout -q main; mv ../policy .mergeseal.toml
        mergeseal install --ci gitlab --ci-review; git add .; git commit -qm Gate; git push -q; git checkout -q feature");
    let job = world.sh(&format!("git show main:{GITLAB}"));
    // A pipeline whose jobs are all in `.post` does not run.
    assert!(!job.contains("stage:"));
    let script = job.split_once("  script:\n").unwrap().1.replace("    - |\n", "");
    world.write("../job.sh", format!("set -eo pipefail\n{script}\n"));
    let project = format!(
        "CI_JOB_TOKEN=dummy CI_PROJECT_URL=git@github.com:acme/widgets CI_COMMIT_SHA={}",
        world.rev("feature")
    );
    let request = "CI_MERGE_REQUEST_IID=7 CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main";
    let train = format!("{request} CI_MERGE_REQUEST_EVENT_TYPE=merge_train");
    let release = release(&world);
    let run = |event| world.run(&format!("{release}; cd ..; {project} {event} bash job.sh"));
    world.reviewer_replies(BLOCK);
    run(request).exits(1).says("Pull request 7 is at").says("Divides by zero");
    world.sh("rm -r ~/.local/state");
    world.reviewer_replies(PASS);
    world.sh("mergeseal review; mergeseal publish");
    for event in [request, &train, ""] {
        run(event).ok().says("passed by");
    }
}

#[test]
fn a_release_is_taken_only_by_its_checksum_and_a_build_is_made_only_once() {
    let world = World::empty();
    let get = format!("TOOLS=$PWD/tools sh '{}'", source("hooks-templates/ci/get.sh").display());
    let release = release(&world);
    world.run(&format!("{release}; MERGESEAL_SHA256= {get}")).says("MERGESEAL_SHA256");
    world.run(&format!("{release}; MERGESEAL_SHA256=00 {get}")).exits(1).says("checksum is");
    assert_eq!(world.sh("ls tools/bin"), "");
    let as_github_shows_it = "MERGESEAL_SHA256=sha256:$(echo $MERGESEAL_SHA256 | tr a-f A-F)";
    world.sh(&format!(
        "{release}; {as_github_shows_it} {get}; tools/bin/mergeseal --version; rm -r tools"
    ));

    world.program("cargo", r#"echo "$*" >> ~/builds; cp ../release/mergeseal "$4/bin""#);
    world.run(&get).says("MERGESEAL_GIT_URL");
    world.sh(&format!("export MERGESEAL_GIT_URL=source MERGESEAL_GIT_REV=abc; {get}; {get}"));
    assert_eq!(world.sh("grep -c -e '--git source --rev abc' ~/builds"), "1");
}
