//! One standing for each change: what lands is what was reviewed, no block is lost, and the
//! commands agree.

use serde_json::json;

use super::{Reviews, blocking, finding, reply};
use crate::support::{Answer, BLOCK, PASS, World, wait_until};

const URL: &str = "git@github.com:acme/widgets.git";
const AGENTS_PUSH: &str = "CLAUDECODE=1 git push -q origin HEAD:main";

/// Has a teammate push a file to `main`, of which this clone hears nothing.
fn teammate_pushes(world: &World, name: &str) {
    world.sh(&format!(
        "rm -rf ../mate; git clone -q ../remote.git ../mate; cd ../mate
        echo {name} > {name}; git add .; git commit -qm Theirs; git push -q"
    ));
}

/// Returns the exit code and the standing, on which `status` and `review` must agree.
#[track_caller]
fn agreed(world: &World) -> (i32, String) {
    let [status, review] = ["status", "review"].map(|command| {
        let ran = world.run(&format!("mergeseal {command} --json"));
        (ran.code.unwrap(), ran.json()["standing"].as_str().unwrap().to_owned())
    });
    assert_eq!(status, review);
    status
}

/// `mine` is stacked on `feature`, and deletes a file that `feature` adds.
fn stacked() -> World {
    World::copy_of("stacked on auth", || {
        let world = World::new();
        world.commit("auth.py", "require_login()\n");
        world.sh("git push -q; git checkout -qb mine; git rm -q auth.py; echo Usage >> README.md
        git commit -qam Mine; git push -qu origin mine; echo '9 mine main' >> ~/pulls");
        world
    })
}

#[test]
fn a_merge_is_judged_against_the_tip_that_the_remote_has_now() {
    let world = stacked();
    world.review("").ok();
    assert!(!world.last_prompt().contains("require_login"));
    world.sh("git -C ../remote.git update-ref refs/heads/main feature");
    world.ask("gh pr merge 9 --squash").denies("Next: mergeseal review --pr 9");
    world.review("--pr 9").ok();
    assert!(world.last_prompt().contains("-require_login()"));
    world.ask("gh pr merge 9 --squash").passes();
}

#[test]
fn a_review_is_against_the_tip_that_the_remote_has_now() {
    let world = stacked();
    world.sh("git -C ../remote.git update-ref refs/heads/main feature");
    world.review("").ok();
    assert!(world.last_prompt().contains("-require_login()"));
}

#[test]
fn a_target_that_keeps_moving_costs_no_review() {
    let world = World::passed();
    for name in ["one", "two"] {
        teammate_pushes(&world, name);
        world.ask("gh pr merge 7").passes();
    }
    assert_eq!(world.calls(), 1);
}

#[test]
fn without_git_the_forge_tells_the_tip_and_without_either_a_merge_waits() {
    let world = World::passed();
    world.sh("git config core.sshCommand false");
    world.ask("gh pr merge 7").denies("could not be fetched").denies("Next: git fetch origin main");
    let gh = crate::support::fixture("gh");
    let tip = r#"printf '{"object":{"sha":"%s"}}' "$(git -C ~/../remote.git rev-parse main)""#;
    let api = format!(
        "[ \"$*\" = 'api repos/acme/widgets/git/ref/heads/main --hostname=github.com' ] && {tip} && exit"
    );
    world.program("gh", &format!("{api}\nexec '{}' \"$@\"", gh.display()));
    world.ask("gh pr merge 7").passes();
    teammate_pushes(&world, "one");
    world.ask("gh pr merge 7").denies("has moved on");
}

#[test]
fn a_merge_whose_base_is_not_known_must_be_fit_for_every_protected_branch() {
    let world = World::new();
    world.policy("protected = ['release']");
    world.sh("git push -q origin main:release");
    world.main_gains("later.py", "x = 1\n");
    world.sh("git rebase -q main; mergeseal review");
    world.program("gh", "exit 1");
    let merge = format!("gh pr merge 7 --match-head-commit {}", world.rev("HEAD"));
    world.ask(&merge).denies("Next: mergeseal review --target release");
    world.review("--target release").ok();
    world.ask(&merge).passes();
}

/// `feature` is stacked on two branches, which have both landed with merge commits.
fn with_two_merge_bases(second_file: &str) -> World {
    let world = World::new();
    world.sh(&format!(
        "git checkout -qb auth main; echo 'require_login()' > auth.py; git add .; git commit -qm Auth
        git checkout -qb limit main; echo 'rate_limit()' > {second_file}; git add .; git commit -qm Limit
        git checkout -qB feature auth; git merge -q --no-edit -X ours limit
        git checkout -q main; git merge -q --no-ff --no-edit auth; git merge -q --no-ff --no-edit -X theirs limit
        git push -q; git checkout -q feature"
    ));
    assert_eq!(world.sh("git merge-base --all main feature").lines().count(), 2);
    world
}

#[test]
fn with_two_merge_bases_the_reviewer_is_shown_what_the_merge_does() {
    let world = with_two_merge_bases("limit.py");
    world.sh("git rm -q auth.py limit.py; git commit -qm Tidy; git push -qf origin feature");
    world.ask("gh pr merge 7").denies("has no review");
    world.review("--pr 7").ok();
    let prompt = world.last_prompt();
    assert!(prompt.contains("-require_login()") && prompt.contains("-rate_limit()"));
    world.sh("git gc -q --prune=now");
    world.ask("gh pr merge 7").passes();
}

#[test]
fn merge_bases_that_conflict_are_refused_with_the_way_out() {
    let world = with_two_merge_bases("auth.py");
    world.sh("git push -qf origin feature");
    world.ask("gh pr merge 7").denies("several merge bases").denies("Next: git merge origin/main");
    world.review("").exits(2).says("git merge origin/main");
    world.sh("git merge -q --no-edit -X ours origin/main; mergeseal review");
}

/// The diff takes three calls. The first answers with `first`, and the second meets a rate limit.
fn interrupted(first: &str) -> World {
    let world = World::new();
    world.sh("seq -f 'value = %0140g' 7000 > data.py; git add .; git commit -qm Data");
    let limit = "echo '429 rate limit' >&2; exit 1";
    world.reviewer_runs(&format!(
        "[ -e ~/cursor/calls/101 ] && {{ {limit}; }}\n{}",
        World::printing(first)
    ));
    world
}

#[test]
fn a_block_of_one_part_stands_and_a_retry_pays_only_for_the_rest() {
    let world = interrupted(BLOCK);
    world.review("").exits(1).says("BLOCKS f1").says("has not been read yet");
    world.gate().denies("Divides by zero");
    world.sh("git commit -q --amend -m Reworded");
    let report = world.review_with(PASS, "--json").exits(1).json();
    assert_eq!(
        json!([report["calls"], report["findings"][0]["id"], world.calls()]),
        json!([3, "f1", 4])
    );
    world.review("").exits(1).says("blocked already");
    assert_eq!(world.calls(), 4);
}

#[test]
fn parts_that_passed_are_kept_but_open_nothing() {
    let world = interrupted(PASS);
    world.review("").exits(3);
    world.gate().denies("has no review");
    world.review_with(PASS, "").ok();
    assert_eq!(world.calls(), 4);
}

#[test]
fn refuting_the_block_of_one_part_does_not_pass_the_unread_rest() {
    let world = interrupted(BLOCK);
    world.review("").exits(1);
    world.review_with(PASS, "--dispute f1 why").ok().says("the gate stays shut");
    world.gate().denies("has no review");
    world.review("").ok().says("(refuted)");
    world.gate().passes();
}

#[test]
fn overruling_the_block_of_one_part_pays_only_for_the_unread_rest() {
    let world = interrupted(BLOCK);
    world.review("").exits(1);
    world.person_overrules("--finding f1").ok();
    world.gate().denies("has no review");
    world.review_with(PASS, "").ok().says("(overruled)");
    assert_eq!(world.calls(), 4);
    world.gate().passes();
}

#[test]
fn a_verdict_reaches_the_users_other_clones() {
    for (answer, code) in [(BLOCK, 1), (PASS, 0)] {
        let world = World::new();
        world.sh("git commit -q --amend -m 'Never pushed'");
        world.review_with(answer, "").exits(code);
        teammate_pushes(&world, "one");
        world.reviewer_replies(PASS);
        let clone = format!(
            "git clone -q -b feature {URL} ../again; cd ../again; git rebase -q origin/main"
        );
        world.run(&format!("{clone}; mergeseal review")).exits(code).says("Carried over");
        assert_eq!(world.calls(), 1);
    }
}

#[test]
fn a_verdict_outlasts_the_collection_of_its_commit() {
    for (answer, code) in [(BLOCK, 1), (PASS, 0)] {
        let world = World::new();
        world.sh("git commit -q --amend -m 'Never pushed'");
        let reviewed = world.rev("HEAD");
        world.review_with(answer, "").exits(code);
        world.main_gains("src/calc.py", "import math\n\n\ndef add(a, b):\n    return a + b\n");
        world.sh("git rebase -q main; rm .git/ORIG_HEAD; git reflog expire --expire=now --all; git gc -q --prune=now");
        world.run(&format!("git cat-file -e {reviewed}")).exits(1);
        world.review_with(PASS, "").exits(code);
        assert_eq!(world.calls(), 1);
    }
}

#[test]
fn a_collected_pass_is_not_carried_to_a_change_that_also_undoes_what_the_target_gained() {
    let world = World::new();
    world.sh("git commit -q --amend -m 'Never pushed'; mergeseal review");
    world.sh("git checkout -q main; git mv README.md NOTES.md; git commit -qm Move; git push -q
        git checkout -q feature; git rebase -q main; git mv NOTES.md README.md; git commit -q --amend --no-edit
        rm .git/ORIG_HEAD; git reflog expire --expire=now --all; git gc -q --prune=now");
    world.gate().denies("has no review");
}

#[test]
fn moving_the_blocked_file_sheds_neither_its_findings_nor_its_rounds() {
    let world = World::new();
    world.policy("max_rounds = 2");
    world.sh("git checkout -qb work main");
    world.commit("div.py", "def div(a, b): return a / b\n");
    let block =
        json!({"findings": [finding("Divides by zero", &json!({"file": "div.py", "line": 1}))]});
    world.review_with(&reply(&block, "NEEDS_WORK"), "").exits(1);
    world.sh("git mv div.py division.py; git commit -q --amend -m Moved; git branch -m renamed");
    world.review("").exits(4);
    assert!(world.last_prompt().contains("f1 P1 div.py:1 Divides by zero"));
    world.sh("git mv division.py quotient.py; git commit -q --amend -m Again");
    assert_eq!(agreed(&world), (4, "needs_person".into()));
}

#[test]
fn neither_work_that_has_landed_nor_work_that_was_thrown_away_haunts_the_next() {
    for lands in [true, false] {
        let world = World::new();
        world.sh(
            "git checkout -q main; echo 'x = 1 / n' >> src/calc.py; git commit -qam 'Task one'",
        );
        for (round, title) in ["Old fault A", "Old fault B"].into_iter().enumerate() {
            world.review_with(&blocking(&[title]), "").exits(1);
            world.sh(&format!(
                "echo '# try {round}' >> src/calc.py; git commit -qa --amend --no-edit"
            ));
        }
        world.reviewer_replies(PASS);
        world.sh(if lands {
            "mergeseal review; git push -q"
        } else {
            "git reset -q --hard origin/main"
        });
        world.sh("echo 'y = 2' >> src/calc.py; git commit -qam 'Task two'");
        assert_eq!(world.review_with(BLOCK, "--json").exits(1).json()["round"], 1);
        assert!(!world.last_prompt().contains("Old fault"));
    }
}

#[test]
fn when_a_teammate_has_pushed_first_the_next_step_is_to_fetch() {
    let world = World::new();
    world.sh("mergeseal install --project . --gate-only; mergeseal review");
    teammate_pushes(&world, "one");
    world.run(AGENTS_PUSH).exits(1).says("has moved on").says("Next: git fetch origin main\n");
    world.sh(&format!("git fetch -q origin main; git rebase -q origin/main; {AGENTS_PUSH}"));
    assert_eq!(world.calls(), 1);
}

#[test]
fn an_empty_change_costs_no_call() {
    let world = World::new();
    world.policy("reviewers = ['cursor']\n[tiers]\napply = 'always'\nhotfix = 2");
    world.sh("git checkout -qb rerun main; git commit -q --allow-empty -m 'Rerun CI'");
    world.review("").ok().says("change no file");
    world.gate().passes();
    assert_eq!(world.calls(), 0);
    world.edit();
    world.gate().denies("has no review");
}

#[test]
fn a_clone_of_one_branch_is_reviewed_against_the_remotes_default_branch() {
    let world = World::new();
    world.sh(&format!("git clone -q --depth 1 -b feature {URL} ../clone"));
    let receipt = world.run("cd ../clone; mergeseal review --json").ok().json();
    assert_eq!(json!([receipt["target"], receipt["base"]]), json!(["main", world.rev("main")]));
    world.ask("git -C ../clone push origin HEAD:main").passes();
}

#[test]
fn installing_in_a_clone_of_one_branch_fetches_the_branch_to_protect() {
    let world = World::new();
    world.sh(&format!("git clone -q --depth 1 -b feature {URL} ../clone"));
    world.run("cd ../clone; mergeseal install --project . --gate-only").ok().says("The gate is on");
}

#[test]
fn a_workflows_verdict_does_not_say_that_an_overruled_commit_passed() {
    let world = World::new();
    world.sh("mergeseal flow start multi-agent-pr; mergeseal flow advance coding");
    world.person_overrules("").ok();
    let written = world.read_json(".review/verdict.json");
    let said = ["standing", "verdict", "can_land"].map(|key| &written[key]);
    assert_eq!(json!(said), json!(["overruled", null, true]));
}

#[test]
fn status_and_review_agree_on_each_standing() {
    let world = World::new();
    world.policy("max_rounds = 2");
    assert_eq!(world.run("mergeseal status --json").json()["standing"], "unreviewed");
    world.review_with(BLOCK, "").exits(1);
    assert_eq!(agreed(&world), (1, "blocked".into()));
    world.edit();
    world.review("").exits(4);
    world.edit();
    assert_eq!(agreed(&world), (4, "needs_person".into()));
    world.gate().denies("Next: ask a person");
    world.person_overrules("").ok();
    assert_eq!(agreed(&world), (0, "overruled".into()));
    world.edit();
    world.review_with(PASS, "").ok();
    world.sh("git commit -q --amend -m Reworded");
    assert_eq!(agreed(&world), (0, "passed".into()));
}

#[test]
fn status_says_that_a_review_is_running() {
    let world = World::new();
    let wait = "touch ~/begun; until [ -e ~/go ] || [ ! -e ~/begun ]; do sleep 0.05; done";
    world.reviewer_runs(&format!("{wait}\n{}", World::printing(PASS)));
    let status = std::thread::scope(|scope| {
        scope.spawn(|| world.sh("mergeseal review"));
        wait_until("the review has begun", || world.home.join("begun").exists());
        world.run("mergeseal status --json; touch ~/go")
    });
    assert_eq!(status.json()["standing"], "reviewing");
}

#[test]
fn status_moves_no_workflow_on_and_starts_no_review() {
    let world = World::new();
    world.sh("mergeseal flow start multi-agent-pr; mergeseal flow advance coding
        perl -pi -e s/coding/review-pending/ .review/progress.json");
    let files = "find .review .git/mergeseal -name '*.json' -exec cksum {} + | sort";
    let before = world.sh(files);
    world.run("mergeseal status").exits(1).says("[review-pending]");
    // A review's `job.json` is written before the command that starts it returns.
    assert_eq!(world.sh(files), before);
}

#[test]
fn an_overrule_is_for_one_remote_whatever_it_is_called() {
    let world = World::new();
    world.sh("git remote add prod git@prod.example.com:acme/widgets.git; git fetch -q prod");
    world.person_overrules("--target origin/main").ok();
    world.gate().passes();
    world.ask("git push prod HEAD:main").denies("has no review");
    world.ask("git push prod :main").denies("overrule --delete --target prod/main");
    world.sh("git remote rename origin staging; git remote rename prod origin");
    world.gate().denies("has no review");
    world.ask("git push staging HEAD:main").passes();
}

#[test]
fn an_overrule_does_not_follow_pushes_that_are_sent_elsewhere() {
    for (decision, has_later_pass) in [("", false), ("--finding f1", false), ("--finding f1", true)]
    {
        let world = World::blocked();
        world.person_overrules(decision).ok();
        if has_later_pass {
            world.edit();
            world.sh("git push -q");
            world.review_with(PASS, "").ok();
        }
        world.sh("git config remote.origin.pushurl ssh://git@github.com:22/acme/widgets");
        world.gate().passes();
        for setting in [
            "url.git@prod.example.com:.pushInsteadOf git@github.com:",
            "url.git@prod.example.com:.insteadOf git@github.com:",
            "remote.origin.pushurl git@prod.example.com:acme/widgets.git",
        ] {
            world.sh(&format!("git remote remove origin; git remote add origin {URL}; git fetch -q; git config {setting}"));
            assert!(world.sh("git remote get-url --push origin").contains("prod.example.com"));
            world
                .gate()
                .denies("but not for prod.example.com/acme/widgets")
                .denies("Next: ask a person");
            world.ask("gh pr merge 7").passes();
            world.sh("git config --remove-section url.git@prod.example.com: || true");
        }
        world.person_overrules("").ok();
        world.gate().passes();
    }
}

#[test]
fn the_refusal_of_a_push_that_is_sent_elsewhere_gives_the_other_reasons_too() {
    let world = World::blocked();
    world.person_overrules("--finding f1").ok();
    world.policy("checks = ['true']");
    world.sh("git config remote.origin.pushurl git@prod.example.com:acme/widgets.git");
    world.gate().denies("but not for prod.example.com").denies("`true`");
}

#[test]
fn an_overrule_holds_where_pushes_went_when_it_was_given() {
    for decision in ["", "--finding f1"] {
        let world = World::new();
        world.sh("git config url.git@github-work:.pushInsteadOf git@github.com:");
        world.review_with(BLOCK, "").exits(1);
        world.person_overrules(decision).ok();
        world.gate().passes();
    }
}

#[test]
fn an_overrule_is_still_shown_once_the_remote_has_another_address() {
    let world = World::blocked();
    world.person_overrules("--finding f1").ok();
    world.sh(
        "git push -q origin HEAD:main; git remote set-url origin git@github.com:acme/gadgets.git",
    );
    let shown = world.run("mergeseal show");
    shown.says("overruled it for the remote at github.com/acme/widgets");
    assert!(!shown.all().contains("in a pause"), "{}", shown.all());
}

#[test]
fn an_overruled_finding_is_open_on_another_remote_until_a_reviewer_or_a_person_sees_it_there() {
    const TO_PROD: &str = "git push prod HEAD:main";
    let world = World::new();
    world.sh("git remote add prod git@prod.example.com:acme/widgets.git; git fetch -q prod");
    world.review_with(BLOCK, "").exits(1);
    world.person_overrules("--finding f1").ok();
    world.gate().passes();
    world.ask(TO_PROD).denies("Divides by zero").denies("--target prod/main");

    world.commit("notes.py", "x = 1\n");
    world.review_with(PASS, "").ok();
    assert!(world.last_prompt().contains("must not raise again"));
    world.gate().passes();
    assert_eq!(world.ask(TO_PROD).next(), "mergeseal review --target prod/main");
    world.review_with(BLOCK, "--target prod/main").exits(1);
    assert!(!world.last_prompt().contains("must not raise again"));
    assert_eq!(world.reviewer_calls().pop().unwrap().option("--resume"), None);
    world.gate().passes();
    world.person_overrules("--finding f1 --target prod/main").ok();
    world.ask(TO_PROD).passes();
}

#[test]
fn a_person_says_which_remote_they_mean_if_the_work_was_reviewed_for_another() {
    for decision in ["", "--finding f1", "feature --finding f1", "feature"] {
        let world = World::new();
        world.policy("max_rounds = 1");
        world.sh("git remote add prod git@prod.example.com:acme/widgets.git; git fetch -q prod");
        world.review_with(BLOCK, "--target prod/main").exits(4).says("--target prod/main --reason");
        world.review("").exits(4).says("--target origin/main --reason");
        world.run("mergeseal show feature").says("overrule --target prod/main --finding f1");
        world
            .person_overrules(decision)
            .exits(2)
            .says("--target prod/main, or --target origin/main");
        world.person_overrules(&format!("{decision} --target prod/main")).ok().says(" prod");
        world.ask("git push prod HEAD:main").passes();
        world.gate().denies("Divides by zero").denies("is for the remote at prod.example.com/");
    }
}

#[test]
fn a_pull_request_of_the_fork_is_not_taken_for_one_of_upstream() {
    let world = World::new();
    world.sh("git remote add upstream git@github.com:real/widgets.git; git fetch -q upstream");
    let hint = "give --target origin/main";
    world.person_overrules("--pr 7").exits(2).says("found pull request 7 in origin").says(hint);
    for command in ["review", "status", "show", "publish"] {
        world.run(&format!("mergeseal {command} --pr 7")).exits(2).says(hint);
    }
    world.ask("git push upstream HEAD:main").denies("has no review");
}

#[test]
fn git_clean_erases_no_pass_no_decision_and_no_log() {
    let world = World::passed();
    world.person_overrules("docs").ok();
    world.remove_users_records();
    world.sh("git clean -qxdf");
    world.gate().passes();
    assert_eq!(world.ask("git push origin docs:main"), Answer::Pass);
    world.run("mergeseal log").says("accepted");
}

#[test]
fn no_record_is_ever_written_again() {
    let world = World::new();
    let files = || world.sh("cksum .git/mergeseal/records/*");
    world.review_with(&blocking(&["One", "Two"]), "").exits(1);
    let mut before = files();
    for step in [
        "mergeseal review --dispute f1 why",
        "mergeseal review deep-pass --pass security",
        "git commit -q --amend -m Reworded; mergeseal review; mergeseal overrule --finding f2 --reason x",
    ] {
        let _ = world.at_terminal(step);
        let after = files();
        assert!(after.starts_with(&before), "{step}");
        assert_eq!(after.lines().count(), before.lines().count() + 1, "{step}");
        before = after;
    }
}

#[test]
fn a_push_that_skips_gits_hook_is_judged_against_the_tip_that_the_remote_has_now() {
    for push in [
        "git push -f --no-verify origin HEAD:main",
        "git -c core.hooksPath=/dev/null push -f origin HEAD:main",
        "env -u CLAUDECODE git push -f origin HEAD:main",
    ] {
        let world = World::passed();
        world.ask(push).passes();
        teammate_pushes(&world, "theirs.txt");
        world.ask(push).denies("would rewrite");
    }
}

#[test]
fn a_block_follows_the_file_that_it_blames_however_little_else_is_kept() {
    for kept in [
        "git checkout -qb part main; git checkout -q feature -- src/calc.py; git commit -qm Part",
        "git rm -q big.py; git mv src/calc.py src/sums.py; git reset -q --soft main; git commit -qm Part",
    ] {
        let world = World::new();
        world.sh("seq -f 'line = %g' 300 > big.py; git add big.py; git commit -qm Big");
        world.review_with(BLOCK, "").exits(1);
        world.sh(kept);
        world.review_with(PASS, "").ok();
        assert!(world.last_prompt().contains("b may be 0"), "{kept}");
    }
}

#[test]
fn a_file_that_no_finding_blames_can_be_split_off_without_the_block() {
    let world = World::new();
    world.policy("max_rounds = 1");
    world.commit("small.py", "x = 1\n");
    world.review_with(BLOCK, "").exits(4);
    world
        .sh("git checkout -qb part main; git checkout -q feature -- small.py; git commit -qm Part");
    world.review_with(PASS, "").ok();
}

#[test]
fn a_block_ends_with_its_lines_though_its_commit_is_still_in_the_history() {
    let dropped = "git checkout -q main -- src/calc.py; git commit -qm Drop";
    let squashed = "git checkout -q main; git merge -q --squash feature; git commit -qm Squash
        git push -q; git checkout -q feature; git merge -q --no-edit main";
    for (gone, next) in [(dropped, "other.py"), (squashed, "other.py"), (squashed, "src/calc.py")] {
        let world = World::new();
        world.policy("max_rounds = 1");
        world.review_with(BLOCK, "").exits(4);
        world.sh(&format!("{gone}; echo 'x = 1' >> {next}; git add {next}; git commit -qm Next"));
        world.review_with(PASS, "").ok();
        assert!(!world.last_prompt().contains("b may be 0"), "{gone}");
    }
}

#[test]
fn next_leads_to_a_review_that_counts_at_a_mirror_that_is_behind() {
    let world = World::new();
    world.sh("mergeseal install --project . --gate-only; git clone -q --bare ../remote.git ../mirror.git");
    teammate_pushes(&world, "theirs.txt");
    world.sh("git pull -q --rebase origin main; git config remote.origin.pushurl ../mirror.git");
    world.review("").ok();
    let refused = world.run(AGENTS_PUSH);
    let next = refused.exits(1).stderr.lines().find_map(|it| it.strip_prefix("Next: ")).unwrap();
    world.run(next).ok();
    assert!(world.last_prompt().contains("theirs.txt"));
    world.sh(AGENTS_PUSH);
}

#[test]
fn with_a_silent_forge_a_merge_must_suit_a_protected_branch_that_was_never_fetched() {
    let world = World::new();
    world.policy("protected = ['release/*']");
    teammate_pushes(&world, "unreleased.py");
    world.sh("git pull -q --rebase origin main; git push -qf; : > ~/pulls");
    world.review("").ok();
    let merge = format!("gh pr merge 7 --squash --match-head-commit {}", world.rev("HEAD"));
    world.ask(&merge).passes();
    world.sh("git -C ../remote.git branch release/1 main~1");
    world.run(world.ask(&merge).denies("origin/release/1").next()).ok();
    assert!(world.last_prompt().contains("unreleased.py"));
    world.ask(&merge).passes();
}

#[test]
fn next_leads_to_a_review_that_counts_for_a_pull_request_on_another_remote() {
    let world = World::new();
    world.sh("git clone -q --bare ../remote.git ../prod.git; git remote add prod https://github.com/acme/prod
        git config url.\"$PWD/../prod.git\".insteadOf https://github.com/acme/prod; git fetch -q prod");
    world.program("gh", &world.sh("cat \"$(command -v gh)\"").replace("acme/widgets", "acme/prod"));
    teammate_pushes(&world, "theirs.txt");
    world.sh("git pull -q --rebase origin main; git push -qf");
    world.review("").ok();
    let merge = "gh pr merge 7 -R acme/prod";
    world.run(world.ask(merge).denies("--target prod/main").next()).ok();
    world.ask(merge).passes();
}
