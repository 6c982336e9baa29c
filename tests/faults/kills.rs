//! SIGKILL at random moments. The seed fixes the delays; where each lands depends on the machine.

use std::fs;
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::report;
use crate::support::{BLOCK, PASS, World, wait_until};

/// Returns the world's own mergeseal processes, which detached workers are among.
fn processes(world: &World) -> Vec<Pid> {
    let home = format!("HOME={}\0", world.home.display());
    let ours = |entry: fs::DirEntry| {
        let read = |name| fs::read_to_string(entry.path().join(name)).ok();
        (read("comm")? == "mergeseal\n" && read("environ")?.contains(&home)).then_some(())?;
        Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)
    };
    fs::read_dir("/proc").unwrap().flatten().filter_map(ours).collect()
}

fn start(world: &World, args: &[&str], input: &str) -> Child {
    let mut command = world.command(world.bin.join("mergeseal"));
    let mut child = command
        .args(args)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child
}

/// Counts only the kills that struck a running command.
struct Killer {
    random: fastrand::Rng,
    /// Follows how long the command takes, so that the delays cover all of it.
    span: Duration,
    struck: usize,
}

impl Killer {
    fn new() -> Self {
        Self { random: fastrand::Rng::with_seed(8), span: Duration::from_millis(50), struck: 0 }
    }

    /// Kills the command and every worker that it has started.
    fn strike(&mut self, world: &World, mut command: Child) {
        let start = Instant::now();
        std::thread::sleep(self.span.mul_f64(self.random.f64()));
        command.kill().unwrap();
        wait_until("all are dead", || {
            let alive = processes(world);
            for pid in &alive {
                let _ = kill_process(*pid, Signal::KILL);
            }
            alive.is_empty()
        });
        if command.wait().unwrap().signal().is_some() {
            self.struck += 1;
            self.span = self.span.mul_f64(1.02);
        } else {
            self.span = self.span.min(start.elapsed() * 2).mul_f64(0.9);
        }
    }
}

#[test]
fn a_killed_review_opens_nothing_loses_nothing_and_runs_again() {
    let (mut killer, mut finished, mut already_sealed) = (Killer::new(), 0, 0);
    while killer.struck < 400 {
        let world = World::new();
        let mut landable = Vec::new();
        for round in 0..20 {
            let passes = round % 2 == 1;
            world.reviewer_replies(if passes { PASS } else { BLOCK });
            let (commit, calls) =
                (world.commit("work.txt", &round.to_string()), world.reviewer_calls().len());
            killer.strike(&world, start(&world, &["review"], ""));

            let was_open = world.can_land("HEAD");
            assert!(
                !was_open || (passes && world.reviewer_calls().len() > calls),
                "an unreviewed commit could land"
            );
            let was_sealed = !world.record_files("HEAD").is_empty();
            // Whatever was sealed stands, whatever the reviewer would say now.
            if was_sealed {
                already_sealed += 1;
                world.reviewer_replies(if passes { BLOCK } else { PASS });
            }
            world.run("mergeseal review").exits((!passes).into());
            assert_eq!(world.can_land("HEAD"), passes);
            landable.extend(passes.then_some(commit));
            finished += 1;
            if killer.struck == 400 {
                break;
            }
        }
        assert!(
            landable.iter().all(|commit| world.can_land(commit)),
            "a finished receipt was lost"
        );
    }
    report(&format!(
        "{} kills in {finished} reviews; {already_sealed} had been sealed, and all those stood",
        killer.struck
    ));
}

#[test]
fn a_killed_hook_leaves_a_whole_marker_or_none_and_loses_no_other() {
    let (mut killer, mut events) = (Killer::new(), 0);
    while killer.struck < 300 {
        let world = World::new();
        world.sh("mergeseal flow start multi-agent-pr; mergeseal flow advance coding");
        for number in 1..=25 {
            let stop = world.coder_stops(&format!("coder-{number}")).to_string();
            killer.strike(&world, start(&world, &["hook"], &stop));
            for file in world.find(".review .git/mergeseal -name '*.json'") {
                assert!(world.read_json(file).is_object());
            }
            world.hook(&stop).ok();
            assert_eq!(world.markers().len(), number);
            assert!(!world.can_land("HEAD"));
            events += 1;
            if killer.struck == 300 {
                break;
            }
        }
        world.sh("mergeseal review");
        assert!(world.can_land("HEAD"), "{}", world.run("mergeseal status").all());
    }
    report(&format!(
        "{} kills in {events} marker writes; no file cut short, no marker lost",
        killer.struck
    ));
}

#[test]
fn a_killed_install_leaves_each_file_as_it_was_or_as_it_will_be() {
    const THEIRS: [(&str, &str); 4] = [
        (".claude/settings.json", "{\n\t\"model\": \"theirs\"\n}\n"),
        (".claude/settings.local.json", "{\"env\": {\"A\": \"1\"}}"),
        (
            ".cursor/hooks.json",
            "{\"version\": 1, \"hooks\": {\"stop\": [{\"command\": \"theirs\"}]}}\n",
        ),
        (".git/hooks/pre-push", "#!/bin/sh\necho theirs\n"),
    ];
    let world = World::new();
    for (path, text) in THEIRS {
        world.write(path, text);
    }
    world.sh("chmod +x .git/hooks/pre-push");
    let files = || THEIRS.map(|(path, _)| world.read(path));
    let before = files();
    let (mut killer, mut installs) = (Killer::new(), 0);
    while killer.struck < 300 {
        killer.strike(&world, start(&world, &["install", "--project", "."], ""));
        let cut_short = files();
        world.sh("mergeseal install --project .");
        for ((cut_short, before), after) in cut_short.iter().zip(&before).zip(&files()) {
            assert!(cut_short == before || cut_short == after, "half written: {cut_short}");
        }
        world.sh("mergeseal uninstall --project .");
        assert_eq!(files(), before);
        installs += 1;
    }
    report(&format!(
        "{} kills in {installs} installs; no settings file half written, each restored exactly",
        killer.struck
    ));
}

#[test]
fn a_worker_that_dies_holding_its_lock_is_reported_and_replaced() {
    let world = World::new();
    world.reviewer_runs("touch ~/begun; until [ -e ~/end ]; do sleep 0.1; done");
    let mut waiting = start(&world, &["review"], "");
    wait_until("the reviewer begins", || world.home.join("begun").exists());
    let workers: Vec<_> =
        processes(&world).into_iter().filter(|pid| *pid != Pid::from_child(&waiting)).collect();
    assert_eq!(workers.len(), 1);
    kill_process(workers[0], Signal::KILL).unwrap();

    assert_eq!(waiting.wait().unwrap().code(), Some(3));
    assert!(!world.can_land("HEAD"));
    world.reviewer_replies(PASS);
    world.sh("mergeseal review; touch ~/end");
    assert!(world.can_land("HEAD"));
    report("a worker killed holding its lock: its caller exits 3, and the next review passes");
}
