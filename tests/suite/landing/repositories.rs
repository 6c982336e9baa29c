//! Every shape of repository: refused before the review, and let through after it.

use crate::support::World;

const CLONE: &str = "cd ..; rm -rf repo; git -C remote.git config uploadpack.allowFilter true
    git -C remote.git config uploadpack.allowAnySHA1InWant true; git clone -q";
const URL: &str = "git@github.com:acme/widgets.git";

/// Checks `push` around a review that is run by `review`.
#[track_caller]
fn is_gated(world: &World, push: &str, review: &str) {
    world.ask(push).denies("no review");
    world.sh(review);
    world.ask(push).passes();
}

#[test]
fn a_linked_worktree_shares_its_reviews() {
    let world = World::new();
    world.sh("git worktree add -q ../wt docs");
    is_gated(&world, "git -C ../wt push origin HEAD:main", "cd ../wt; mergeseal review");
    world.ask("git push origin docs:main").passes();
}

#[test]
fn a_submodule_is_judged_as_a_repository_of_its_own() {
    let world = World::new();
    world.sh(&format!(
        "git submodule -q add {URL} lib; cd lib; echo x > x; git add x; git commit -qm x"
    ));
    world.ask("git submodule foreach 'git push'").denies("no review");
    is_gated(&world, "git -C lib push", "cd lib; mergeseal review");
}

#[test]
fn a_detached_head_is_judged_by_its_commit() {
    let world = World::new();
    world.sh("git checkout -q --detach");
    world.ask("git push").passes();
    is_gated(&world, "git push origin HEAD:main", "mergeseal review");
}

#[test]
fn shallow_and_blobless_clones_are_gated() {
    for option in ["--depth=1", "--filter=blob:none"] {
        let world = World::new();
        world.sh(&format!("{CLONE} {option} {URL} repo"));
        world.commit("new.txt", "new");
        is_gated(&world, "git push", "mergeseal review");
    }
}

#[test]
fn a_shallow_clone_without_the_merge_base_is_refused() {
    let world = World::new();
    world.sh(&format!("{CLONE} --depth=1 --no-single-branch {URL} repo"));
    world.ask("git push origin origin/docs:main").denies("too shallow");
}

#[test]
fn with_no_remote_the_target_is_the_local_branch() {
    let world = World::new();
    world.sh("git remote remove origin");
    is_gated(&world, "git push . feature:main", "mergeseal review");
}

#[test]
fn a_first_push_needs_a_review_of_everything() {
    let world = World::empty();
    world.sh(&format!("git init -q; git remote add origin {URL}"));
    world.ask("git add -A && git commit -m first && git push -u origin main").denies("Split");
    world.commit("a.txt", "first");
    is_gated(&world, "git push -u origin main", "mergeseal review");
}

#[test]
fn a_default_branch_of_any_name_is_protected() {
    let world = World::new();
    world.sh("git push -q origin main:stable; git remote set-head origin stable");
    is_gated(&world, "git push origin HEAD:stable", "mergeseal review");
}

#[test]
#[expect(clippy::print_stderr, reason = "a skipped test says so")]
fn reftable_and_sha256_repositories_are_gated() {
    for (variable, value) in
        [("GIT_DEFAULT_REF_FORMAT", "reftable"), ("GIT_DEFAULT_HASH", "sha256")]
    {
        let mut world = World::empty();
        world.env.insert(variable.into(), value.into());
        world.make_history();
        if !world.read(".git/config").contains(value) {
            eprintln!("skipped: this git cannot make a {value} repository");
            continue;
        }
        world.ask("git push").passes();
        world.ask("gh pr merge 7").denies("no review");
        is_gated(&world, "git push origin HEAD:main", "mergeseal review");
    }
}

#[test]
fn a_fork_may_be_given_what_its_upstream_has() {
    let world = World::new();
    world.sh("git remote rename origin upstream; git init -q --bare ../fork.git; git remote add origin ../fork.git
        git push -q origin main; git push -q upstream feature:main");
    world.ask("git push origin feature:main").passes();
    let sync = "git checkout -q main && git pull -q upstream main && git push -q origin main";
    world.sh("mergeseal install --project . --gate-only");
    world.ask(sync).passes();
    world.sh(&format!("export CLAUDECODE=1; {sync}"));
    world.ask("git push origin docs:main").denies("no review");
    world.sh("git push -q origin docs:main");
    world.ask("git push -f origin feature:main").denies("person");
}

#[test]
fn another_repository_is_gated_only_if_it_opts_in_or_pushes_to_ours() {
    let world = World::new();
    world.sh("git init -q --bare ../notes.git; git init -q ../notes; cd ../notes
        git remote add origin ../notes.git; echo a > a; git add a; git commit -qm a");
    world.ask("git -C ../notes push origin main").passes();
    world.ask(&format!("git -C ../notes push -f {URL} main")).denies("mergeseal refused");
    world.sh("git -C ../notes config mergeseal.enabled true");
    world.ask("git -C ../notes push origin main").denies("no review");
}
