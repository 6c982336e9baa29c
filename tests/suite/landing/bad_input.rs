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
    let world = ahead_on("feature");
    let choices: Vec<_> =
        (0..400).map(|n| format!("if test -f a{n}; then v{n}=1; else v{n}=2; fi")).collect();
    let script = format!("branch=feature\n{}\ngit push origin", choices.join("\n"));
    ask(&world, &format!("{script} $branch")).passes();
    ask(&world, &format!("{script} main")).denies("no review");
}

#[test]
fn past_a_limit_only_a_possible_landing_is_refused() {
    let world = ahead_on("feature");
    let nested =
        |open: &str, close: &str, depth| format!("{}x{}", open.repeat(depth), close.repeat(depth));
    let loops = nested("for a in {1..99}; do v=$v$a; ", "; done", 5);
    for (text, why) in [
        (nested("echo $(", ")", 100_000), "nested"),
        (nested("${a:-", "}", 100_000), "nested"),
        (nested("(", ")", 100_000), "nested"),
        (nested("`$(", "", 1_000), "nested"),
        (nested("! ", "", 500_000), "nested"),
        (nested("eval ", "", 100), "nested"),
        (nested("if x; then ", "; fi", 10_000), "not valid bash"),
        (nested("x;", "", 500_000), "too many steps"),
        (loops, "too many steps"),
        ("echo 'unclosed".into(), "not valid bash"),
    ] {
        ask(&world, &text).passes();
        ask(&world, &format!("{text} git push origin main").replace("done git", "done; git"))
            .denies(why);
    }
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
        ask(&world, &format!("{script}gh api -X PUT \"$X\"")).denies("The address that");
    }
}
