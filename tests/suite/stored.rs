//! What an earlier release left on disk still counts. The samples must never be edited.

use serde_json::json;

use crate::support::{World, fixture};

/// Makes the commits that the samples are about, which fixed dates make the same every time.
fn history() -> World {
    let world = World::dated();
    world.policy(&world.read(fixture("stored/1/policy.toml")));
    world.sh("git checkout -q main; git add .; git commit -qm Policy; git push -q");
    for branch in ["blocked", "overruled", "published", "refactored"] {
        world.sh(&format!("git checkout -qb {branch} main; echo '# {branch}' > src/calc.py; git commit -qam {branch}"));
    }
    world
}

fn with_samples() -> World {
    let world = history();
    world.sh(&format!(
        "from='{}'; mkdir -p ~/.config ~/.local/state
        cp -R \"$from/review\" .review; cp -R \"$from/ledger\" .git/mergeseal; echo '*' > .review/.gitignore
        cp -R \"$from/config\" ~/.config/mergeseal; cp -R \"$from/state\" ~/.local/state/mergeseal
        chmod 600 ~/.config/mergeseal/secret",
        fixture("stored/1").display()
    ));
    world
}

#[test]
fn stored_receipts_markers_and_demands_still_decide() {
    let world = with_samples();
    world.ask("git push origin overruled:main").passes();
    world.ask("git push origin published:main").passes();
    world.ask("git push origin refactored:main").passes();
    world.sh("rm -r .review/session .review/receipts");
    world.ask("git push origin refactored:main").denies("coder");
    world.ask("git push origin blocked:main").denies("Divides by zero");
}

#[test]
fn a_stored_block_is_shown_to_the_next_review() {
    let world = with_samples();
    world.sh("git checkout -q blocked");
    world.commit("src/calc.py", "# mended\n");
    assert_eq!(world.run("mergeseal review --json").ok().json()["round"], 2);
    assert!(world.reviewer_calls()[0].prompt.contains("Divides by zero"));
}

#[test]
fn a_stored_block_is_shown_and_counted_once() {
    let account = with_samples().run("mergeseal show blocked --json").json();
    // The other samples delete the same lines, and so are listed as versions of this work.
    let reviews = account["reviews"].as_array().unwrap();
    assert_eq!(reviews.iter().filter(|review| review["commit"] == account["commit"]).count(), 1);
    assert_eq!(account["cost"]["calls"], reviews.len());
}

#[test]
fn stored_logs_queues_and_runs_are_still_shown() {
    let world = with_samples();
    world.run("mergeseal log").ok().says("an outage");
    assert_eq!(world.run("mergeseal advance-fix-queue").ok().json()["p1_remaining"], 1);
    world.run("mergeseal cursor sessions list --all").ok().says("run-");
    world.run("mergeseal inbox --all").ok().says("proposal-").says("approval-");
}

#[test]
fn a_stored_signature_still_verifies() {
    let world = history();
    world.sh(&format!(
        "git init -q ../shelf; cd ../shelf; cp -R '{}'/. .; git add .; git commit -qm Publish
        git push -q ../remote.git HEAD:refs/mergeseal/receipts",
        fixture("stored/1/published").display()
    ));
    world.run("mergeseal verify published").ok();
    world.run("mergeseal verify blocked").exits(1);
}

/// The samples' `blocked` branch has a finding that was disputed and one that was overruled.
#[test]
fn stored_records_still_decide() {
    let world = history();
    world.sh(&format!(
        "mkdir -p ~/.config; cp -R '{}' ~/.config/mergeseal; chmod 600 ~/.config/mergeseal/secret
        cp -R '{}' .git/mergeseal",
        fixture("stored/1/config").display(),
        fixture("stored/2/private").display()
    ));
    world.ask("git push origin refactored:main").passes();
    world.ask("git push origin overruled:main").passes();
    world.ask("git push origin published:main").denies("has no review");
    world.sh("git checkout -q blocked");
    world
        .run("mergeseal review")
        .exits(1)
        .says("One (disputed and upheld)")
        .says("Two (overruled)");
    assert!(world.reviewer_calls().is_empty());
}

#[test]
fn a_stored_verdict_is_carried_and_a_stored_block_can_be_answered() {
    let world = with_samples();
    world.sh("git checkout -q published; git commit -q --amend -m Reworded");
    world.run("mergeseal review").ok().says("Carried over");
    world.sh("git checkout -q blocked; git commit -q --amend -m Reworded");
    world.ask("git push origin HEAD:main").denies("Divides by zero");
    world.at_terminal("mergeseal overrule --finding f1 --reason fine").ok();
    world.ask("git push origin HEAD:main").passes();
}

#[test]
fn a_record_from_a_later_release_shuts_the_gate_and_says_to_upgrade() {
    for place in
        [".git/mergeseal/records/9-COMMIT-commit-0.json", ".review/receipts/COMMIT/impl-x.json"]
    {
        let world = World::passed();
        let record = world.seal(json!({"schema_version": 99}));
        world.write(place.replace("COMMIT", &world.rev("HEAD")), record);
        world.ask("git push origin HEAD:main").denies("from a later mergeseal").denies("upgrade");
        world.run("mergeseal review").exits(4).says("upgrade");
    }
}
