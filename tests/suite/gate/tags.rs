//! A protected tag may name only what has landed or passed.

use crate::support::World;

fn installed(more_policy: &str) -> World {
    World::copy_of(&format!("protected tags {more_policy}"), || {
        let world = World::new();
        world.policy(&format!("protected = ['release/*']\nprotected_tags = ['v*']\n{more_policy}"));
        world.sh("mergeseal install --project . --gate-only");
        world
    })
}

fn push(refs: &str) -> String {
    format!("CLAUDECODE=1 git push origin {refs}")
}

#[test]
fn it_may_name_what_has_landed_on_any_protected_branch_or_has_passed() {
    let world = installed("");
    world.sh(
        "git tag v0 main; git tag v1; git tag -am Two v2; git tag -am Three v3 docs; git tag wip",
    );
    world.sh(&push("v0 wip"));
    for refs in ["v1", "v2", "--tags", "--follow-tags feature", "HEAD:refs/tags/v9"] {
        world.run(&push(refs)).exits(1).says("which has no review").says("Next: mergeseal review");
    }
    world.run(&push("v1")).says("The protected tag v1 would name");
    world.sh(&format!("mergeseal review; {}", push("v1 v2")));
    world.run(&push("v3")).exits(1).says(&format!("mergeseal review {}", &world.rev("docs")[..7]));
    world.sh(&format!("git push origin docs:refs/heads/release/1; {}", push("v3")));
    world.run(&format!("git tag v4 HEAD:README.md; {}", push("v4"))).exits(1);
}

#[test]
fn moving_or_deleting_one_is_for_a_person_even_where_people_are_gated() {
    let world = installed("gate_people = true");
    world.sh("mergeseal review; git tag v1; git tag old; git push origin v1 old");
    for refs in ["+main:refs/tags/v1", ":v1"] {
        world.run(&push(refs)).exits(1).says("move or delete the protected tag v1");
    }
    world.sh(&push("+main:refs/tags/old"));
    world.run("git push origin +docs:refs/tags/v1").exits(1).says("has no review");
    world.sh("git push origin +main:refs/tags/v1; git push origin :v1");
}

#[test]
fn the_forge_makes_one_by_the_same_rule() {
    let world = installed("");
    let (main, head) = (world.rev("main"), world.rev("HEAD"));
    let api = "gh api repos/acme/widgets";
    let of_head = [
        "gh release create v1 --target feature --notes 'a b'".to_owned(),
        format!("gh release create -t Title \"v$(make version)\" --target {head}"),
        "gh release edit draft --tag v1 --target=feature".into(),
        "glab release create -N 'a b' v1 dist/a.zip -r feature".into(),
        format!("tea releases create --title One --tag v1 --target {head}"),
        format!("{api}/git/refs -f ref=refs/tags/v1 -f sha={head}"),
        format!("{api}/releases -f tag_name=v1 -f target_commitish=feature"),
    ];
    for command in &of_head {
        world.ask(command).denies("has no review");
    }
    world.each_passes(&[
        "gh release create v1 --generate-notes".to_owned(),
        "gh release create v1 --target main".into(),
        "gh release create nightly --target feature".into(),
        "gh release delete v1 --yes".into(),
        "gh release create v1 -t Title".into(),
        "glab release create v1 --ref main".into(),
        "glab release delete v1 -y".into(),
        "tea release create --tag v1 --target feature --help".into(),
        format!("{api}/git/refs -f ref=refs/tags/v1 -f sha={main}"),
        format!("{api}/releases -f tag_name=v1"),
    ]);
    world.sh("mergeseal review");
    for command in &of_head {
        world.ask(command).passes();
    }
    world.each_is_denied(
        &[
            "gh release delete v1 --cleanup-tag --yes".to_owned(),
            "glab release delete v1 -yt".into(),
            "tea release delete -y --delete-tag nightly v1".into(),
            format!("{api}/git/refs/tags/v1 -X DELETE"),
            format!("{api}/git/refs/tags/v1 -X PATCH -f sha={head}"),
        ],
        "move or delete the protected tag v1",
    );
}

#[test]
fn they_stay_protected_under_a_broken_policy_and_with_no_mergeseal() {
    let world = installed("");
    world.policy("protected_tags = ['refs/tags/v*']\nmode = = 1");
    world.sh(&format!("git tag v1; git tag wip; {}", push("wip HEAD:topic")));
    world.run(&push("v1")).exits(1).says("is not valid at line 2");
    world.unlink("mergeseal");
    world.run(&push("v1")).exits(1).says("missing or crashed");
}
