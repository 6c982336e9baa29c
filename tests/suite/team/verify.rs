use super::{SHARE, Team};
use crate::support::{BLOCK, PASS, World};

#[test]
fn a_shallow_clone_with_no_key_verifies_a_published_review_and_refuses_a_later_commit() {
    let team = Team::new();
    team.world.sh("mergeseal review");
    team.in_ci("feature", "mergeseal verify")
        .exits(1)
        .says("Next: mergeseal review && mergeseal publish");
    team.world.sh("mergeseal publish");
    team.in_ci("feature", "mergeseal verify; test ! -e ~/.config/mergeseal/secret")
        .ok()
        .says("passed by");
    team.in_ci("main", "mergeseal verify --pr 7").ok();
    team.world.commit("late.txt", "late");
    team.world.sh("git push -q");
    team.in_ci("feature", "mergeseal verify --target main").exits(1).says("has no review");
    team.in_ci("main", "mergeseal verify --pr 7").exits(1);
}

#[test]
fn an_unlisted_signer_is_refused_even_if_the_change_lists_them() {
    let team = Team::new();
    team.run_as("stranger", SHARE).ok();
    team.in_ci("feature", "mergeseal verify").exits(1).says("not signed by any of the signers");
    let list_self = "echo \"signers = ['$(cat ~/key.pub)']\" > .mergeseal.toml; git add .; git commit -qm 'Trust me'; git push -q";
    team.run_as("stranger", &format!("{list_self}; {SHARE}")).ok();
    team.in_ci("feature", "mergeseal verify").exits(1).says("not signed by any of the signers");
}

#[test]
fn a_change_cannot_bring_the_first_policy_with_it() {
    let team = Team::new();
    team.world.sh("git push -qf origin main~1:main");
    team.world.commit(
        ".mergeseal.toml",
        &format!("mode = 'warn'\n{}", team.world.read(".mergeseal.toml")),
    );
    team.world.sh(&format!("git push -q; {SHARE}"));
    team.in_ci("feature", "mergeseal verify").exits(1);
    team.in_ci("feature", "mergeseal verify --review").exits(2).says("own policy");
}

#[test]
fn a_published_file_that_was_edited_or_moved_counts_for_nothing() {
    let team = Team::new();
    team.world.reviewer_replies(BLOCK);
    team.world.sh("mergeseal review || mergeseal publish");
    let tamper = |how: &str| {
        let open = "git fetch -q origin refs/mergeseal/receipts; git checkout -q FETCH_HEAD";
        team.run_as("stranger", &format!("{open}; {how}; git add .; git commit -qm x; git push -q origin HEAD:refs/mergeseal/receipts")).ok();
    };
    tamper(&format!("cp -r {} {}", team.world.rev("feature"), team.world.rev("docs")));
    team.in_ci("docs", "mergeseal verify").exits(1).says("has no review");
    tamper("perl -pi -e s/NEEDS_WORK/SHIP/ */*.json");
    team.in_ci("feature", "mergeseal verify").exits(1).says("Ignored 1 published record");
}

#[test]
fn a_merge_queue_is_carried_by_replay_but_not_past_an_extra_edit() {
    let team = Team::new();
    team.world.sh(&format!("{SHARE}; git checkout -qb other main"));
    team.world.commit("other.txt", "other");
    team.world.sh(&format!("git push -q origin other; {SHARE}"));
    team.move_main();
    let queue = |steps: &str| {
        team.world.sh(&format!("git checkout -qB queue main; {steps}; git push -qf origin queue"));
        team.in_ci("queue", "mergeseal verify --target main")
    };
    let squash = "git merge -q --squash feature; git commit -qm Squashed";
    queue(squash).ok().says("carried from");
    queue("git merge -q --no-edit feature; git merge -q --no-edit other").ok().says("2 parts");
    queue(&format!("{squash}; git merge -q --no-edit other; git merge -q --no-edit docs")).exits(1);
    queue(&format!("{squash}; echo '  ' >> src/calc.py; git commit -qa --amend --no-edit"))
        .exits(1);
}

#[test]
fn a_kept_checkout_whose_fetches_were_cut_short_still_verifies() {
    let team = Team::with_a_published_pass();
    team.move_main();
    team.world.sh("git checkout -qb queue main; git merge -q --squash feature; git commit -qm Squashed; git push -q origin queue");
    team.in_ci("main", "git fetch -q --unshallow").ok();
    for revision in ["queue", "feature"] {
        team.world.half_fetch("../ci/work", revision);
    }
    let verify = format!("mergeseal verify --target main {}", team.world.rev("queue"));
    team.run_as("ci", &verify).ok().says("carried from");
}

#[test]
fn a_published_overrule_counts() {
    let team = Team::new();
    team.world
        .at_terminal("mergeseal overrule --reason 'the release is today' && mergeseal publish")
        .ok();
    team.in_ci("feature", "mergeseal verify").ok().says("the release is today");
}

#[test]
fn the_review_runs_in_ci_only_when_no_trusted_receipt_exists() {
    let team = Team::new();
    team.in_ci("feature", "mergeseal verify --review --json").ok().json();
    team.world.reviewer_replies(BLOCK);
    team.world.sh("mergeseal review || mergeseal publish");
    team.in_ci("feature", "mergeseal verify --review").exits(1).says("is blocked");
    assert_eq!(team.world.sh("cd ../ci/cursor/calls; ls ???"), "100");
    team.world.write("../ci/cursor/script", "echo 'Authentication required' >&2; exit 1");
    team.in_ci("docs", "mergeseal verify --review").exits(3).says("CURSOR_API_KEY");
}

#[test]
fn findings_become_a_summary_annotations_and_sarif_and_stay_text() {
    let team = Team::new();
    let hostile = BLOCK.replace("b may be 0", "@team 100%\\n::add-mask::x [link](0)");
    team.world.write("../ci/cursor/script", World::printing(&hostile));
    let actions = "export GITHUB_ACTIONS=true GITHUB_STEP_SUMMARY=~/summary.md";
    let ran =
        team.in_ci("feature", &format!("{actions}; mergeseal verify --review --sarif ~/out.sarif"));
    ran.exits(1).says(
        "::error file=src/calc.py,line=5,title=f1 P1::Divides by zero%0A@team 100%25%0A::add-mask",
    );
    assert!(!ran.stdout.lines().any(|line| line.trim().starts_with("::add-mask")));
    let summary = team.world.read("../ci/summary.md");
    assert!(
        summary.contains("BLOCKS f1 P1 src/calc.py:5") && !summary.contains("@team"),
        "{summary}"
    );
    let result = &team.world.read_json("../ci/out.sarif")["runs"][0]["results"][0];
    assert_eq!((result["level"].as_str(), result["ruleId"].as_str()), (Some("error"), Some("P1")));
    assert_eq!(
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "src/calc.py"
    );
}

#[test]
fn a_published_block_outlasts_a_reword_that_was_passed_elsewhere() {
    let team = Team::new();
    team.world.write("../mate/cursor/script", World::printing(BLOCK));
    team.run_as("mate", "mergeseal review").exits(1);
    team.world.sh(&format!("git commit -q --amend -m Reworded; git push -qf; {SHARE}"));
    team.run_as("mate", "mergeseal publish").ok();
    team.in_ci("feature", "mergeseal verify").exits(1).says("Divides by zero");
    team.world.run("mergeseal review").exits(1).says("BLOCKS f1");
}

#[test]
fn a_published_block_that_someone_else_has_had_refuted_stops_blocking() {
    let team = Team::with_mates_block();
    team.world.sh("mergeseal review --dispute f1 why; mergeseal publish");
    team.in_ci("feature", "mergeseal verify").ok();
    team.move_main();
    team.world.sh("git checkout -qb queue; git rebase -q origin/main; git push -q origin queue");
    team.in_ci("queue", "mergeseal verify").ok().says("carried from");
}

#[test]
fn an_overrule_survives_a_queue_that_adds_nothing_and_no_other_rewriting() {
    let team = Team::new();
    team.world.at_terminal("mergeseal overrule --reason today && mergeseal publish").ok();
    team.move_main();
    for (steps, code) in [
        ("git merge -q --no-edit feature", 0),
        ("git merge -q --no-edit feature; echo x >> NEWS; git commit -qa --amend --no-edit", 1),
        ("git merge -q --squash feature; git commit -qm Squashed", 0),
        ("git cherry-pick feature", 0),
        ("git merge -q --squash feature; echo x >> NEWS; git commit -qam Squashed", 1),
        ("git merge -q --squash feature; echo '  ' >> src/calc.py; git commit -qam Squashed", 1),
        ("git cherry-pick feature docs", 1),
    ] {
        team.world.sh(&format!("git checkout -qB queue main; {steps}; git push -qf origin queue"));
        team.in_ci("queue", "mergeseal verify").exits(code);
    }
    // The author's own rewriting is for the person to decide again.
    team.world.sh("git checkout -q feature; git rebase -q main; git push -qf");
    team.in_ci("main", "mergeseal verify --pr 7").exits(1);
    team.world.run("mergeseal status").exits(1);
}

#[test]
fn a_review_in_ci_runs_none_of_the_changes_code() {
    let team = Team::new();
    let policy = format!("checks = ['touch ~/ran']\n{}", team.world.read(".mergeseal.toml"));
    team.world.sh("git checkout -q main");
    team.world.commit(".mergeseal.toml", &policy);
    team.world.sh("git push -q");
    team.in_ci("feature", "mergeseal verify --review; test ! -e ~/ran").ok();
}

#[test]
fn a_review_in_ci_that_needs_a_person_says_so() {
    let team = Team::new();
    team.in_ci("feature", "MERGESEAL_REVIEWER=none mergeseal verify --review")
        .exits(4)
        .says("only a person");
}

#[test]
fn the_merge_that_actions_checks_out_is_verified_even_without_its_files() {
    let team = Team::with_a_published_pass();
    team.world.sh("git checkout -q main");
    team.world.commit("src/calc.py", &format!("# Sums\n{}", team.world.read("src/calc.py")));
    team.world.sh("git push -q; git checkout -qb m; git merge -q --no-edit feature; git push -q origin m:refs/pull/7/merge");
    team.world
        .sh("git checkout -q main; echo >> .mergeseal.toml; git commit -qam Later; git push -q");
    team.world.sh("for key in allowFilter allowAnySHA1InWant; do git -C ../remote.git config uploadpack.$key true; done");
    for filter in ["", "--filter=blob:none", "--filter=tree:0"] {
        let fetch = format!(
            "rm -rf ../run; git init -q ../run; cd ../run; git remote add origin git@github.com:acme/widgets.git
             git fetch -q --depth 1 {filter} origin refs/pull/7/merge; git checkout -q FETCH_HEAD"
        );
        team.in_ci("main", &format!("{fetch}; mergeseal verify")).ok().says("carried from");
    }
}

#[test]
fn a_review_in_ci_passes_no_queue_that_holds_a_block() {
    let team = Team::with_mates_block();
    team.world
        .sh("git checkout -qb queue main; git merge -q --squash feature; git commit -qm Squashed");
    team.world.commit("other.txt", "other");
    team.world.sh("git push -q origin queue");
    team.in_ci("queue", "mergeseal verify --review").exits(1).says("Divides by zero");
    assert!(!team.world.root.join("ci/cursor/calls/100").exists());
    // A fix on the blocked branch itself is reviewed, with the finding in hand.
    team.in_ci(
        "docs",
        "mergeseal verify --review || true; grep -rq 'Divides by zero' ~/cursor/calls",
    )
    .ok();
}

#[test]
fn a_merge_is_carried_although_the_target_has_moved_its_file() {
    let team = Team::with_a_published_pass();
    team.world.sh(
        "git checkout -q main; git mv src/calc.py src/sums.py; git commit -qm Move; git push -q",
    );
    team.world
        .sh("git checkout -qb queue; git merge -q --no-edit feature; git push -q origin queue");
    team.in_ci("queue", "mergeseal verify").ok().says("carried from");
}

#[test]
fn earlier_reviews_of_the_same_files_are_not_fetched() {
    let team = Team::new();
    for round in 0..4 {
        team.world.sh(&format!("git checkout -qb bump{round} main"));
        team.world.commit("version.py", &format!("version = {round}\n"));
        team.world.sh(&format!("git push -q origin HEAD; {SHARE}; git checkout -q main; echo {round} > NEWS; git add NEWS; git commit -qm News; git push -q"));
    }
    team.world.sh("git checkout -qb queue; git merge -q --squash bump3; git commit -qm Bump; git push -q origin queue");
    team.in_ci("queue", "mergeseal verify").ok().says("carried from");
    let is_fetched = |round| {
        let commit = team.world.rev(&format!("bump{round}"));
        team.run_as("ci", &format!("git cat-file -e {commit}")).code == Some(0)
    };
    assert_eq!([0, 1, 2, 3].map(is_fetched), [false, false, false, true]);
}

#[test]
fn a_published_overrule_lands_the_fix_of_an_unreadable_policy() {
    let team = Team::new();
    let sound = team.world.read(".mergeseal.toml");
    team.land_policy(&format!("{sound}\ntypo = 1\n"));
    team.world.sh("git checkout -qb mend main");
    team.world.commit(".mergeseal.toml", &sound);
    team.world.sh("git push -q origin mend");
    team.in_ci("mend", "mergeseal verify").exits(1).says("unknown field `typo`");
    team.world.at_terminal("mergeseal overrule --reason mend && mergeseal publish").ok();
    team.in_ci("mend", "mergeseal verify").ok();
}

#[test]
fn warn_mode_reports_and_passes_even_if_the_review_cannot_run() {
    let team = Team::new();
    team.land_policy("mode = 'warn'");
    team.world.write("../ci/cursor/script", "echo 'Authentication required' >&2; exit 1");
    let verify = "mergeseal verify --review --sarif ~/out.sarif; test -s ~/out.sarif";
    team.in_ci("feature", verify).ok().says("Authentication required").says("has no review");
}

#[test]
fn a_laptop_and_ci_agree_on_a_plain_merge_of_an_overruled_commit() {
    let team = Team::new();
    team.world.at_terminal("mergeseal overrule --reason today && mergeseal publish").ok();
    team.world.sh("git checkout -qb queue main; git merge -q --no-ff --no-edit feature; git push -q origin queue");
    let here = team.world.run("mergeseal status --json");
    let mates = team.run_as("mate", "git checkout -q queue; mergeseal status --json");
    for ran in [here, mates, team.in_ci("queue", "mergeseal verify --json")] {
        assert_eq!(ran.ok().json()["standing"], "overruled");
    }
}

#[test]
fn an_overrule_for_another_remote_is_not_published() {
    let team = Team::new();
    team.world.sh("git remote add prod git@prod.example.com:acme/widgets.git; git fetch -q prod");
    team.world.at_terminal("mergeseal overrule --target prod/main --reason today").ok();
    team.world.run("mergeseal publish").exits(2).says("no receipt");
}

#[test]
fn a_verdict_is_published_for_the_commit_that_it_was_carried_to() {
    let team = Team::new();
    team.world.sh("git commit -q --amend -m 'Never pushed'; mergeseal review");
    team.move_main();
    team.world.sh("git rebase -q main; git push -qf; mergeseal publish");
    let show = "cd ../remote.git; git show refs/mergeseal/receipts:$(git ls-tree -r --name-only refs/mergeseal/receipts)";
    let signed = team.world.run(show).json();
    // Release 0.1 finds a pass by these.
    let receipt = &signed["record"]["receipt"];
    assert_eq!(signed["schema_version"], 1);
    assert_eq!(receipt["verdict"], "SHIP");
    assert_eq!(
        [&receipt["commit"], &receipt["base"]],
        [&team.world.rev("HEAD"), &team.world.rev("main")]
    );
    team.in_ci("feature", "mergeseal verify").ok();
}

#[test]
fn a_trusted_record_from_a_later_release_shuts_the_gate() {
    let team = Team::with_a_published_pass();
    let publish = r#"commit=$(git rev-parse HEAD); git fetch -q origin refs/mergeseal/receipts; git checkout -q FETCH_HEAD
        printf '{"veto":{}}' > ~/record; ssh-keygen -q -Y sign -n mergeseal -f ~/key ~/record
        printf '{"schema_version":2,"record":{"veto":{}},"signature":"%s"}' "$(perl -pe 's/\n/\\n/' ~/record.sig)" > $commit/veto-$(basename ~).json
        git add .; git commit -qm Later; git push -q origin HEAD:refs/mergeseal/receipts"#;
    team.run_as("stranger", publish).ok();
    team.in_ci("feature", "mergeseal verify").ok();
    team.run_as("mate", publish).ok();
    team.in_ci("feature", "mergeseal verify").exits(4).says("upgrade");
    team.world.run("mergeseal status").exits(4).says("upgrade");
}

#[test]
fn the_summary_names_the_files_that_were_not_read() {
    let team = Team::new();
    team.world.write("logo.png", [0, 1, 2, 0xff]);
    team.world.sh(&format!("git add .; git commit -qm Logo; git push -q; {SHARE}"));
    let note = "The content of 1 file was not read: logo.png";
    team.in_ci("feature", "GITHUB_STEP_SUMMARY=~/summary mergeseal verify").ok().says(note);
    assert!(team.world.read("../ci/summary").contains(note));
}

#[test]
fn a_branch_that_was_reviewed_in_pieces_has_the_tier_of_all_of_it_and_a_queue_has_not() {
    let team = Team::new();
    team.add_to_policy("[tiers]\napply = 'always'\nhotfix_files = 1");
    team.world
        .sh(&format!("git rebase -q main; git push -qf; {SHARE}; git checkout -qb other main"));
    team.world.commit("other.py", "other = 1\n");
    team.world.sh(&format!("git push -q origin other; {SHARE}; git checkout -qb pieces feature"));
    team.world.commit("piece.py", "piece = 1\n");
    team.world
        .sh("git push -q origin pieces; mergeseal review --target feature; mergeseal publish");
    team.in_ci("pieces", "mergeseal verify --target main").exits(1).says("tier standard");
    team.world
        .sh("git checkout -qb queue feature; git cherry-pick other; git push -q origin queue");
    team.in_ci("queue", "mergeseal verify --target main").ok().says("2 parts");
}

#[test]
fn a_job_with_a_key_keeps_its_verdicts_so_that_no_run_pays_again_or_rerolls_a_block() {
    let team = Team::new();
    let enrolment = team.world.run("mergeseal enroll --ci --json").ok().json();
    // As a form on the web saves it.
    let key = team.world.read(enrolment["key_file"].as_str().unwrap());
    team.world.write("../key", key.trim().replace('\n', "\r\n"));
    let run = |branch| {
        let key = "export MERGESEAL_SIGNING_KEY=\"$(cat ~/../key)\"";
        team.in_ci(branch, &format!("rm -rf ~/.local ~/.cache; {key}; mergeseal verify --review"))
    };
    run("feature").exits(2).says("is not among the signers");
    assert!(!team.world.root.join("ci/cursor/calls/100").exists());

    team.land_policy(&format!("signers = [{}]", enrolment["signer"]));
    team.world.write("../ci/cursor/script", World::printing(BLOCK));
    run("feature").exits(1).says("Divides by zero");
    team.world.write("../ci/cursor/script", World::printing(PASS));
    run("feature").exits(1).says("Divides by zero");
    run("docs").ok();
    run("docs").ok();
    assert_eq!(team.world.sh("cd ../ci/cursor/calls; ls ???"), "100\n101");
    assert!(team.world.read("../ci/cursor/calls/101.prompt").contains("Divides by zero"));
    assert!(!team.world.read("../ci/cursor/calls/101.env").contains("PRIVATE KEY"));
}

#[test]
fn no_more_is_annotated_than_github_shows_and_sarif_has_what_it_requires() {
    let team = Team::new();
    let finding = |number| {
        serde_json::json!({"severity": "P1", "confidence": 100, "classification": "introduced",
            "file": "src/calc.py", "line": 5, "title": format!("Fault {}", "abcdefghijkl".split_at(number).1.repeat(3)), "detail": "b"})
    };
    let findings = serde_json::json!({"findings": (0..12).map(finding).collect::<Vec<_>>()});
    let reply = format!("```json\n{findings}\n```\n<verdict>NEEDS_WORK</verdict>");
    team.world.write("../ci/cursor/script", World::printing(&reply));
    let ran =
        team.in_ci("feature", "GITHUB_ACTIONS=true mergeseal verify --review --sarif ~/sarif");
    ran.exits(1).says("::error title=mergeseal::4 more are in the job's summary.");
    assert_eq!(ran.stdout.lines().filter(|line| line.starts_with("::error")).count(), 10);
    let run = &team.world.read_json("../ci/sarif")["runs"][0];
    for text in ["shortDescription", "fullDescription", "help"] {
        assert!(run["tool"]["driver"]["rules"][1][text]["text"].is_string());
    }
    let results = run["results"].as_array().unwrap().iter();
    let marks =
        results.map(|it| it["partialFingerprints"]["primaryLocationLineHash"].as_str().unwrap());
    assert_eq!(marks.collect::<std::collections::HashSet<_>>().len(), 12);
}
