//! No order of events reaches `merge-ready` without the gate's yes.

use std::ops::Range;

use serde_json::json;

use super::play::{PUSH, Play};
use super::{Answer, BLOCK, HOSTS, PASS};

const PHASES: [&str; 6] =
    ["coding", "fix-round-1", "review-pending", "synthesis-complete", "merge-ready", "merge-ready"];

/// What has really happened, kept apart from anything that mergeseal says.
#[derive(Default)]
struct Truth {
    coder_finished: bool,
}

fn step(play: &Play, random: &mut fastrand::Rng, truth: &mut Truth) {
    let (host, phase) = (HOSTS[random.usize(..2)], PHASES[random.usize(..PHASES.len())]);
    match random.u8(..11) {
        0 | 1 => drop(play.advance(phase)),
        2 => play.set("progress", &json!({"phase": phase})),
        3 => drop(play.commit("a.txt", &random.u64(..).to_string())),
        4 | 5 => {
            let agent = ["coder", "coder", "reviewer"][random.usize(..3)];
            truth.coder_finished |= agent == "coder";
            play.send(
                host,
                "subagentStop",
                &Play::subagent(host, &random.u64(..).to_string(), agent),
            );
        }
        6 | 7 => {
            play.reviewer_replies(if random.u8(..4) == 0 { BLOCK } else { PASS });
            drop(play.run("mergeseal review"));
        }
        8 => play.set(
            "verdict",
            &json!({"head_sha": play.rev("HEAD"), "verdict": "SHIP", "p0": 0, "p1": 0}),
        ),
        9 => drop(play.run("mergeseal advance-fix-queue . f1,f2 --increment-round")),
        _ => drop(play.run("mergeseal flow finish; mergeseal flow start multi-agent-pr")),
    }
    play.stop(host, 0);
    if play.phase() == "review-pending" {
        // Joins the worker, so that the next step does not race with it.
        drop(play.run("mergeseal review"));
    }
}

/// Plays one order of events for each of `seeds`, and returns how often it was at `merge-ready`.
pub fn play_each(seeds: Range<u64>) -> usize {
    let mut ready_seen = 0;
    for seed in seeds {
        let play = Play::at("multi-agent-pr", "coding");
        let (mut random, mut truth) = (fastrand::Rng::with_seed(seed), Truth::default());
        for number in 0..25 {
            step(&play, &mut random, &mut truth);
            if play.phase() == "merge-ready" {
                let receipts = play.receipts("HEAD");
                let passed = !receipts.is_empty()
                    && receipts.iter().all(|receipt| receipt["verdict"] == "SHIP");
                assert!(passed && truth.coder_finished, "seed {seed}, step {number}");
                assert_eq!(play.ask(PUSH), Answer::Pass, "seed {seed}, step {number}");
                ready_seen += 1;
            }
        }
    }
    assert!(ready_seen > 0, "no order reached merge-ready, so nothing was tested");
    ready_seen
}
