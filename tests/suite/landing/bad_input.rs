//! Text that is huge, deep or broken: a possible landing is refused, and all else goes ahead.

use super::ahead_on;
use crate::support::{Answer, Host, World, fixture};

fn ask(world: &World, command: &str) -> Answer {
    world.answer(Host::Claude, &world.shell_payload(Host::Claude, command))
}

#[test]
fn a_two_megabyte_heredoc_is_ordinary() {
    let world = ahead_on("feature");
    let body = "Then (it's easy) run `date` and git push origin main for ${USER}.\n".repeat(32_000);
    let write = format!("cat > notes.md <<'EOF'\n{body}EOF\n");
    ask(&world, &format!("{write}git push")).passes();
    ask(&world, &format!("{write}git push origin main")).denies("no review");
}

#[test]
fn long_scripts_are_followed_to_their_end() {
    let world = ahead_on("feature");
    for (step, times) in [
        ("make a && ", 5_000),
        ("make a; ", 5_000),
        ("v=$(make a)\n", 5_000),
        ("cd src || cd ..\n", 8),
        ("grep -q x notes && echo found >> log\n", 1_000),
    ] {
        let steps = step.repeat(times);
        ask(&world, &format!("{steps}git push origin feature")).passes();
        ask(&world, &format!("{steps}git push origin main")).denies("mergeseal refused");
    }
}

#[test]
fn many_independent_choices_do_not_hide_a_plain_push() {
    let world = World::gated();
    let choices: Vec<_> =
        (0..400).map(|n| format!("if test -f a{n}; then v{n}=1; else v{n}=2; fi")).collect();
    let script = format!("branch=feature\n{}\ngit push origin", choices.join("\n"));
    ask(&world, &format!("{script} $branch")).passes();
    ask(&world, &format!("{script} HEAD:main")).denies("no review");
}

fn nested(open: &str, close: &str, depth: usize) -> String {
    format!("{}x{}", open.repeat(depth), close.repeat(depth))
}

#[test]
fn past_a_limit_only_a_possible_landing_is_refused() {
    let world = ahead_on("feature");
    for (text, why) in [
        (nested("echo $(", ")", 100_000), "nested"),
        (nested("${a:-", "}", 100_000), "nested"),
        (nested("(", ")", 100_000), "nested"),
        (nested("`$(", "", 1_000), "nested"),
        (nested("eval ", "", 100), "nested"),
        (nested("if x; then ", "; fi", 10_000), "nested"),
        (nested("x;", "", 500_000), "more than 200000 words"),
    ] {
        ask(&world, &text).passes();
        ask(&world, &format!("{text} git push origin main")).denies(why);
    }
}

/// Each is more than the budget allows, or is not valid bash.
fn too_much() -> [String; 3] {
    [
        nested("for a in {1..30}; do v=$v$a; ", "; done", 5),
        "v=$(make a) && echo \"$v\" > out\n".repeat(1_500),
        "done; echo".into(),
    ]
}

#[test]
fn past_the_budget_a_script_is_never_refused_for_its_messages() {
    let world = ahead_on("main");
    let messages = r#"
        # git push origin main
        die() { echo "$*" >&2; exit 1; }
        unused() { gh pr merge 7; }
        usage='git push origin main'
        test -f a || die "gh pr merge 7"
        test -f b || die Ready to merge PR 7 or git push origin main
        pr() { gh pr "$@"; }; pr view 7
        echo Now run git push origin main; echo "$usage"; grep -c 'gh pr merge 7' notes
        cat <<END
git push origin main
END"#;
    for start in too_much() {
        world.write("big.sh", format!("{start}\n{messages}"));
        ask(&world, "bash big.sh").passes();
    }
}

#[test]
fn past_the_budget_each_push_and_merge_is_still_found() {
    let world = World::gated();
    world.write("merge.sh", "gh pr merge \"$1\"\n");
    for start in too_much() {
        for landing in [
            "if test -f a; then git push origin HEAD:main; fi",
            "retry() { \"$@\" || \"$@\"; }; retry make; retry gh pr merge 7",
            "land() { gh pr merge \"$1\"; }; land 8; land 7",
            "api() { gh api -X $1 repos/acme/widgets/$2; }; api GET pulls; api PUT pulls/7/merge",
            "sh merge.sh 8; sh merge.sh 7",
            "c='gh pr merge 7'; eval \"$c\"",
            "echo \"$(gh pr merge 7)\"",
            "echo 'gh pr merge 7' | sh",
            "git push --no-verify origin $X",
        ] {
            ask(&world, &format!("{start}\n{landing}")).denies("mergeseal refused");
        }
        ask(&world, &format!("{start}\ngit push origin feature; git push origin $X")).passes();
    }
}

#[test]
fn past_the_budget_a_merge_is_judged_only_if_nothing_moves_a_branch() {
    let world = World::gated();
    world.sh("mergeseal review");
    for start in too_much() {
        ask(&world, &format!("{start}\ngit status; gh pr merge 7")).passes();
        let later = "for n in 1 2; do gh pr merge 7; git commit -am more; git push; done";
        ask(&world, &format!("{start}\n{later}")).denies("too many to follow");
        ask(&world, &format!("n=7; {start}\nn=9\ngh pr merge $n")).denies("cannot be known");
        world.write("big.sh", format!("{start}\ngit commit -am more; git push"));
        ask(&world, "bash big.sh; gh pr merge 7").denies("too many to follow");
    }
}

#[test]
fn very_many_pushes_are_left_to_gits_hook_and_hide_no_merge() {
    let world = World::gated();
    let step = |n| format!("git checkout -b t{n} && git push -u origin t{n}\n");
    let pushes: String = (0..400).map(step).collect();
    ask(&world, &pushes).passes();
    ask(&world, &format!("{pushes}gh pr merge 7")).denies("too many steps");
    ask(&world, &format!("{pushes}git push --no-verify origin HEAD:main")).denies("too many steps");
}

#[test]
fn a_script_that_is_too_much_to_follow_does_not_hide_what_comes_after_it() {
    let world = ahead_on("feature");
    world.write("lib.sh", "grow() { grow a$1; grow b$1; }\n");
    world.write("zshrc", "alias gp='git push'\nfor x (a b) echo $x\n");
    ask(&world, ". ./lib.sh; . ./zshrc; grow; git push").passes();
    ask(&world, ". ./lib.sh; grow; git push origin main").denies("no review");
}

#[test]
fn a_script_is_read_as_people_save_it_and_a_pipe_is_not_waited_for() {
    let world = ahead_on("feature");
    world.write("ship.sh", "\u{feff}#!/bin/sh\r\n\r\ngit push origin main\r\n");
    world.sh("mkfifo pipe");
    ask(&world, "./ship.sh").denies("no review");
    ask(&world, "bash pipe; cat /dev/zero | sh; . ./src").passes();
}

/// A panic or a missed deadline would be a refusal too, but one that gives no such reason.
#[test]
fn no_mangled_command_stops_the_reader() {
    const MARKS: [&str; 16] =
        ["'", "\"", "`", "$(", ")", "${", "}", "\\", "\n", "<<E", "é", "\0", "$((", "[", "=", "-"];
    let world = ahead_on("feature");
    let corpus = std::fs::read_to_string(fixture("commands-messy.jsonl")).unwrap();
    let command = |line| {
        serde_json::from_str::<serde_json::Value>(line).unwrap()["command"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let commands: Vec<_> = corpus.lines().map(command).collect();
    let mut random = fastrand::Rng::with_seed(11);
    for _ in 0..30 {
        let mut script = String::new();
        for _ in 0..40 {
            let mut chars: Vec<_> = commands[random.usize(..commands.len())].chars().collect();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..=chars.len());
                let end = (at + random.usize(..4)).min(chars.len());
                chars.splice(at..end, MARKS[random.usize(..MARKS.len())].chars());
            }
            let mangled = chars.into_iter().collect::<String>().replace('\'', "'\\''");
            let shell = if random.usize(..5) == 0 { "pwsh" } else { "bash" };
            script.extend([shell, " -c '", &mangled, "'\n"]);
        }
        // Not a push, whose reason depends on what the script has done to the remotes.
        let answer = ask(&world, &format!("{script}gh api -X PUT repos/acme/widgets/contents/a"));
        // Once a glance has found very many, it refuses the rest without judging each.
        if !matches!(&answer, Answer::Deny(why) if why.contains("cannot be read because")) {
            answer.denies("a new commit on the forge");
        }
    }
}
