//! After a pass, a large change is reviewed by what differs from it.

use serde_json::Value;

use super::{Reviews, each};
use crate::support::{BLOCK, PASS, World};

fn lines(name: &str, count: usize) -> String {
    (0..count)
        .map(|n| format!("{name}_{n} = 'the value of this line'\n"))
        .collect::<Vec<_>>()
        .concat()
}

/// Returns a world in which a change of some 140 kB has passed.
fn passed() -> World {
    World::copy_of("a large pass", || {
        let world = World::new();
        world.write("big.py", lines("big", 4000));
        world.write("guard.py", "check_the_password()\n");
        world.sh("git add -A; git commit -qm Large");
        world.review_with("The loops are sound.\n<verdict>SHIP</verdict>", "").ok();
        world.reviewer_replies(PASS);
        world
    })
}

fn links(world: &World) -> usize {
    world.receipts("HEAD").pop().unwrap()["builds_on"].as_array().map_or(0, Vec::len)
}

fn read_it_all(world: &World) -> bool {
    world.last_prompt().contains("+big_2000 ")
}

#[test]
fn one_more_line_costs_under_an_eighth_and_opens_the_gate() {
    let world = passed();
    let (whole, first) = (world.last_prompt().len(), world.rev("HEAD"));
    world.edit();
    world.gate().denies("no review");
    world.review("").ok().says("reads only what differs");
    let call = world.reviewer_calls().pop().unwrap();
    assert!(call.prompt.len() * 8 < whole, "{} of {whole}", call.prompt.len());
    assert!(call.prompt.contains("+step = ") && call.prompt.contains("The loops are sound."));
    assert!(call.option("--resume").is_none() && call.dir.join("big.py").exists());
    assert_eq!(each(&world.receipts("HEAD")[0]["builds_on"], "commit"), Value::from([first]));
    world.gate().passes();
    world.run("mergeseal show").ok().says("It read what differs from");
}

#[test]
fn a_small_change_or_one_that_is_mostly_new_is_read_whole() {
    let world = World::passed();
    world.edit();
    world.review("").ok();
    assert!(world.last_prompt().contains("+def div") && links(&world) == 0);

    let world = passed();
    world.commit("more.py", &lines("more", 5000));
    world.review("").ok();
    assert!(read_it_all(&world) && links(&world) == 0);
}

#[test]
fn full_reads_it_all_again_once_and_can_block() {
    let world = passed();
    world.edit();
    world.review("--full").ok();
    assert!(read_it_all(&world) && links(&world) == 0);
    world.review("--full").ok().says("passed already");

    world.edit();
    world.review("").ok();
    world.review_with(BLOCK, "--full").exits(1);
    assert!(read_it_all(&world));
    world.gate().denies("Divides by zero");
}

#[test]
fn what_is_taken_out_of_a_passed_change_is_shown() {
    let world = passed();
    world.sh("git rm -q guard.py; perl -ni -e 'print unless /^big_7 /' big.py; git commit -qa --amend --no-edit");
    world.review("").ok();
    let prompt = world.last_prompt();
    assert!(prompt.contains("-check_the_password()") && prompt.contains("-big_7 "));
    assert!(!read_it_all(&world));
}

#[test]
fn after_a_rebase_or_a_merge_the_resolution_is_shown_and_the_targets_lines_are_not() {
    for take_in in ["git rebase -q -X theirs main", "git merge -q -X ours main -m Merge"] {
        let world = passed();
        world.main_gains("theirs.py", "someone_elses = 1\n");
        world.main_gains("src/calc.py", "def add(a, b):\n    return a + b\nlimit = 1\n");
        world.sh(take_in);
        world.review("").ok();
        let prompt = world.last_prompt();
        // The author has settled the conflict by dropping the target's line.
        assert!(prompt.contains("-limit = 1") && prompt.contains("+def div"), "{prompt}");
        assert!(!prompt.contains("someone_elses") && !read_it_all(&world));
        world.gate().passes();
    }
}

#[test]
fn a_merge_that_brings_in_unlanded_lines_or_undoes_the_targets_shows_them() {
    let world = passed();
    world.main_gains("theirs.py", "someone_elses = 1\n");
    world.sh("git checkout -qb side origin/main; echo 'smuggled = 1' > side.py; git add .; git commit -qm Side
        git checkout -q feature; git merge -q side -m Merge; git rm -q theirs.py; git commit -q --amend --no-edit");
    world.review("").ok();
    let prompt = world.last_prompt();
    assert!(prompt.contains("+smuggled = 1") && prompt.contains("-someone_elses = 1"));
    assert!(!read_it_all(&world));
}

#[test]
fn a_fix_is_shown_with_all_that_has_not_passed() {
    let world = passed();
    world.commit("one.py", "one = 1\n");
    world.review_with(BLOCK, "").exits(1);
    world.commit("two.py", "two = 2\n");
    world.review_with(PASS, "").ok();
    let prompt = world.last_prompt();
    assert!(["+one = 1", "+two = 2", "Divides by zero"].iter().all(|it| prompt.contains(it)));
    assert!(!read_it_all(&world) && links(&world) == 1);
}

#[test]
fn the_chain_is_bounded() {
    let world = passed();
    let mut lengths = Vec::new();
    for _ in 0..10 {
        world.edit();
        world.review("").ok();
        lengths.push(links(&world));
    }
    assert_eq!(lengths, [1, 2, 3, 4, 5, 6, 7, 8, 0, 1]);
}

#[test]
fn a_reviewer_builds_only_on_a_pass_of_its_own() {
    let world = passed();
    world.edit();
    world.review("--reviewer cursor:grok-4.5").ok();
    assert!(read_it_all(&world));
}

#[test]
fn a_file_that_was_not_read_is_read_whole_once_it_counts() {
    let world = World::new();
    world.policy("generated = ['gen/']");
    world.commit("gen/table.py", "never_read = 1\n");
    world.commit("big.py", &lines("big", 4000));
    world.review("").ok();
    world.sh("git mv gen/table.py table.py; git commit -qm Move");
    world.review("").ok();
    assert!(world.last_prompt().contains("+never_read = 1"));
}

#[test]
fn a_chain_with_a_link_that_the_policy_does_not_count_opens_nothing() {
    let world = passed();
    world.edit();
    world.review("").ok();
    world.remove_users_records();
    let path = world.record_files("HEAD").pop().unwrap();
    // As when the vendor's default was another model at the time of the first pass.
    let mut record = world.read_json(&path);
    let link = &mut record["fact"]["review"]["receipt"]["builds_on"][0];
    link["model"] = "composer-2.5".into();
    link["spec"] = "cursor:composer-2.5".into();
    record.as_object_mut().unwrap().remove("seal");
    world.write(&path, world.seal(record));
    world.gate().passes();
    world.policy("reviewers = ['cursor:gpt-5.5-high']");
    world.gate().denies("mergeseal review");
    world.review("").ok();
    assert!(read_it_all(&world));
    world.gate().passes();
}

#[test]
fn lines_that_were_not_read_are_read_once_the_target_moves_their_file_into_view() {
    for more in ["true", "echo 'more = 1' >> big.py; git commit -qam More"] {
        let world = World::new();
        world.main_gains(".mergeseal.toml", "generated = ['gen/']");
        world.main_gains("gen/client.py", &lines("client", 20));
        world.sh("git rebase -q main; echo 'never_read = 1' >> gen/client.py");
        world.commit("big.py", &lines("big", 4000));
        world.sh("git commit -qa --amend --no-edit; mergeseal review
            git checkout -q main; git mv gen/client.py .; git commit -qm Move; git push -q; git rebase -q main feature");
        world.sh(more);
        world.gate().denies("mergeseal review");
        world.review("").ok();
        assert!(world.last_prompt().contains("+never_read = 1"));
        world.gate().passes();
    }
}

#[test]
fn a_new_question_is_asked_of_all_of_the_change() {
    let world = passed();
    world.edit();
    world.review("--focus locking").ok();
    assert!(read_it_all(&world));
}
