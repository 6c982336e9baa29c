//! The benchmark. It asserts that the answers are right, and only reports how long they take.
#![expect(clippy::print_stdout, reason = "the report is the product")]

#[path = "../support/mod.rs"]
mod support;

mod scripts;
mod team;
mod worlds;

use std::fs::File;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use support::{Answer, Host, World};

const ROUNDS: usize = 1000;

/// One call of the hook, or with no payload, of `/bin/true`.
struct Case<'a> {
    world: &'a World,
    payload: Option<Value>,
    times: Vec<Duration>,
}

impl<'a> Case<'a> {
    fn new(world: &'a World, payload: Option<Value>) -> Self {
        Self { world, payload, times: Vec::new() }
    }

    fn words(&self) -> Vec<PathBuf> {
        match self.payload {
            Some(_) => vec![self.world.bin.join("mergeseal"), "hook".into()],
            None => vec!["/bin/true".into()],
        }
    }

    /// Each call has an id of its own, so that each decision is logged as a real one would be.
    fn prepare(&self, mut command: Command) -> Command {
        let mut payload = self.payload.clone().unwrap_or_default();
        payload["tool_use_id"] = fastrand::u64(..).to_string().into();
        self.world.write("../payload", payload.to_string());
        command.stdin(File::open(self.world.root.join("payload")).unwrap()).stdout(Stdio::null());
        command
    }

    fn run(&mut self) {
        let words = self.words();
        let mut command = self.prepare(self.world.command(&words[0]));
        command.args(&words[1..]);
        let start = Instant::now();
        assert!(command.status().unwrap().success());
        self.times.push(start.elapsed());
    }

    fn median(&self) -> f64 {
        let mut times = self.times.clone();
        times.sort();
        times[times.len() / 2].as_secs_f64()
    }

    fn peak_megabytes(&self) -> f64 {
        let output = self
            .prepare(self.world.command("time"))
            .args(["-f", "%M"])
            .args(self.words())
            .output()
            .unwrap();
        String::from_utf8_lossy(&output.stderr).trim().parse::<f64>().unwrap() * 1024.0 / 1e6
    }
}

fn interleave(cases: &mut [&mut Case], rounds: usize) {
    for _ in 0..rounds {
        fastrand::shuffle(cases);
        for case in &mut *cases {
            case.run();
        }
    }
}

/// Returns the hook's everyday calls, having checked that each gets the right answer.
fn everyday_calls(world: &World) -> Vec<(&'static str, Case<'_>)> {
    let shell = |host, command| (host, world.shell_payload(host, command));
    let edit =
        json!({"file_path": world.repo.join("src/calc.py"), "old_string": "a", "new_string": "b"});
    let calls = [
        ("`ls -la`, Claude Code", shell(Host::Claude, "ls -la"), true),
        (
            "`cargo test 2>&1 \\| tail`, Cursor",
            shell(Host::Cursor, "cargo test --workspace 2>&1 | tail -20"),
            true,
        ),
        ("an edit", (Host::Claude, world.tool_payload(Host::Claude, "Edit", &edit)), true),
        ("a push to a feature branch", shell(Host::Claude, "git push -u origin feature"), true),
        ("a push to main, reviewed", shell(Host::Claude, "git push origin HEAD:main"), true),
        ("a push to main, refused", shell(Host::Claude, "git push origin docs:main"), false),
    ];
    let case = |(name, (host, payload), passes)| {
        assert_eq!(world.answer(host, &payload) == Answer::Pass, passes, "{name}");
        (name, Case::new(world, Some(payload)))
    };
    calls.into_iter().map(case).collect()
}

fn hook_calls(small: &World, large: &World) {
    let (mut base, mut in_small, mut in_large) =
        (Case::new(small, None), everyday_calls(small), everyday_calls(large));
    let cases = in_small.iter_mut().chain(&mut in_large).map(|(_, case)| case);
    interleave(&mut cases.chain([&mut base]).collect::<Vec<_>>(), ROUNDS);
    println!(
        "/bin/true: {:.2} ms, {:.1} MB (median of {ROUNDS} interleaved runs)\n",
        base.median() * 1e3,
        base.peak_megabytes()
    );
    println!(
        "| Call | Time, small | Time, large | Large / small | Peak MB, small | Peak MB, large |"
    );
    println!("|---|---|---|---|---|---|");
    for ((name, small), (_, large)) in in_small.iter().zip(&in_large) {
        let times = [
            small.median() / base.median(),
            large.median() / base.median(),
            large.median() / small.median(),
        ];
        let times = times.map(|ratio| format!("{ratio:.2}×")).join(" | ");
        println!(
            "| {name} | {times} | {:.1} | {:.1} |",
            small.peak_megabytes(),
            large.peak_megabytes()
        );
    }
}

/// Each review leaves a record, and a push to a protected branch has to look through them.
fn pushes_with_a_full_store(world: &World) {
    let mut base = Case::new(world, None);
    let mut calls = everyday_calls(world);
    calls.retain(|(name, _)| name.contains("to main"));
    let cases = calls.iter_mut().map(|(_, case)| case);
    interleave(&mut cases.chain([&mut base]).collect::<Vec<_>>(), 200);
    println!("\n| With 500 changes on record | Time | Peak MB |\n|---|---|---|");
    for (name, case) in &calls {
        println!(
            "| {name} | {:.1}× | {:.1} |",
            case.median() / base.median(),
            case.peak_megabytes()
        );
    }
}

/// The hook works on one thread and waits for nothing here, so its time is CPU time.
fn growth(world: &World) {
    println!("\n| Script | 10 kB | 100 kB | 100 kB, ms | Growth |\n|---|---|---|---|---|");
    for ((name, small), (_, large)) in
        scripts::of_size(10_000).into_iter().zip(scripts::of_size(100_000))
    {
        let [mut small, mut large] = [small, large].map(|command| {
            world.ask(&command).passes();
            Case::new(world, Some(world.shell_payload(Host::Claude, &command)))
        });
        let mut base = Case::new(world, None);
        interleave(&mut [&mut base, &mut small, &mut large], 20);
        let (base, small, large) = (base.median(), small.median(), large.median());
        let (ms, growth) = (large * 1e3, large / small);
        println!(
            "| {name} | {:.0}× | {:.0}× | {ms:.0} | {growth:.1}× |",
            small / base,
            large / base
        );
    }
}

fn second_review(world: &World) {
    let time = |script| {
        let start = Instant::now();
        world.sh(script);
        start.elapsed().as_secs_f64()
    };
    let first = time("mergeseal review");
    world.commit("src/calc.py", "changed");
    let (second, status) = (time("mergeseal review"), time("git status --short"));
    assert_eq!(world.reviewer_calls().len(), 2);
    println!(
        "\nReviews in 50,000 files, with an instant reviewer: the first {first:.1} s, the second {second:.2} s"
    );
    println!("({:.1}× the {status:.2} s of `git status` there)", second / status);
}

/// The first look judges every branch. Later ones judge only the repositories that have changed.
fn status_of_everything(world: &World) {
    let time = |arguments: &[&str]| {
        let mut command = world.command(world.bin.join("mergeseal"));
        command.args(arguments).stdout(Stdio::null());
        let start = Instant::now();
        assert!(command.status().unwrap().success());
        start.elapsed().as_secs_f64()
    };
    let forget = |files: &str| world.sh(&format!("cd ~/.cache/mergeseal/overview; rm {files}"));
    let listed = world.run("mergeseal status --all --json").json();
    let work = listed["work"].as_array().unwrap();
    assert_eq!(work.iter().filter(|work| work["standing"] == "passed").count(), 1000);
    let mut times = [const { Vec::new() }; 4];
    for _ in 0..15 {
        times[0].push(time(&["status"]));
        times[1].push(time(&["status", "--all"]));
        forget("$(ls | head -n 1)");
        times[2].push(time(&["status", "--all"]));
        forget("*");
        times[3].push(time(&["status", "--all"]));
    }
    assert!(!world.home.join("reached").exists(), "a remote was asked");
    let [one, all @ ..] = times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    });
    println!("\nOne `status`: {:.1} ms\n", one * 1e3);
    println!(
        "| `status --all`, 20 repositories of 50 reviewed branches | Beside one `status` |\n|---|---|"
    );
    let names = ["nothing has changed", "one repository has changed", "the first look"];
    for (name, time) in names.iter().zip(all) {
        println!("| {name} | {:.1}× |", time / one);
    }
}

fn main() {
    let binary = PathBuf::from(
        std::env::args_os().nth(1).expect("the binary to measure: use tests/bench/run.sh"),
    );
    let only = std::env::args().nth(2);
    if only.as_deref() == Some("verify") {
        return team::verify_as_the_records_grow(&binary);
    }
    status_of_everything(&worlds::many_repositories(&binary));
    // That case takes seconds and the rest minutes, so it can be asked for alone.
    if only.as_deref() == Some("status") {
        return;
    }
    let small = worlds::small(&binary);
    hook_calls(&small, &worlds::long_history(&binary));
    growth(&small);
    second_review(&worlds::many_files(&binary));
    pushes_with_a_full_store(&worlds::full_store(&binary));
    team::verify_as_the_records_grow(&binary);
}
