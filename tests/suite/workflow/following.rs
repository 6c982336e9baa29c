//! Each skill, played to its end by an agent that does only what `Next:` says.

use std::cell::{Cell, RefCell};

use serde_json::json;

use crate::support::play::{PUSH, Play};
use crate::support::{Answer, BLOCK, HOSTS, Host, PASS, Ran, World, sized, wait_until};

/// It knows how to do each kind of task, and nothing of their order.
struct Follower {
    play: Play,
    host: Host,
    skill: String,
    /// What it has done, in short.
    done: RefCell<Vec<String>>,
    /// Whether the coder's next change will break the tests.
    slips: Cell<bool>,
}

/// Returns the one `Next:` of a command's output.
#[track_caller]
fn next_of(ran: &Ran) -> Option<String> {
    let all = ran.all();
    let steps: Vec<_> = all.lines().filter_map(|line| line.strip_prefix("Next: ")).collect();
    assert!(steps.len() <= 1, "{all}");
    steps.first().map(ToString::to_string)
}

impl Follower {
    /// It starts on `main`, with a reviewer that blocks until the division is guarded.
    fn new(host: Host, workflow: &str) -> Self {
        let play = Play(World::after("git checkout -q main; git merge -q feature; git push -q"));
        let (block, pass) = (World::printing(BLOCK), World::printing(PASS));
        // It answers only once the agent waits for it, so that each step is seen at rest.
        play.reviewer_runs(&format!(
            ": > ~/asked; for _ in $(seq 2400); do [ -f ~/go ] && break; sleep 0.05; done
            if grep -q guard src/calc.py; then\n{pass}else\n{block}fi\n"
        ));
        let skills =
            std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("hooks-templates/skills");
        let skill = std::fs::read_to_string(skills.join(workflow).join("SKILL.md")).unwrap();
        Self { play, host, skill, done: RefCell::default(), slips: Cell::new(false) }
    }

    /// Returns all that it did, from `start` until nothing was next.
    fn follow(&self, start: &str) -> String {
        let mut next = next_of(self.play.run(&format!("mergeseal flow start {start}")).ok());
        while let Some(step) = next.take() {
            assert!(self.done.borrow().len() < 50, "it goes round: {:#?}", self.done.borrow());
            self.assert_all_say(&step);
            // This user wants fixes, and takes none of the other choices.
            let wanted = step.split_once("If the user wants fixes now, first ");
            let usual = step.split(". If ").next().unwrap();
            let step = wanted.map_or(usual, |(_, fixes)| fixes);
            for part in step.split(", then ") {
                next = self.take(part);
            }
        }
        assert_eq!(self.play.state("config")["active"], false);
        self.done.borrow().join(" > ")
    }

    /// Every door gives the same step.
    fn assert_all_say(&self, step: &str) {
        if self.play.state("config")["active"] == false {
            return;
        }
        // A worker that has only just started does not yet say who reads, so two answers could differ.
        if self.play.phase() == "review-pending" {
            wait_until("the reviewer is asked", || self.play.home.join("asked").exists());
        }
        let status = self.play.run("mergeseal status");
        assert_eq!(next_of(&status).as_deref(), Some(step), "{}", status.all());
        assert!(!status.all().contains("Warning"), "{}", status.all());
        if let refusal @ Answer::Deny(_) = self.play.ask(PUSH) {
            assert_eq!(refusal.next(), step);
        }
        if let Some(follow_up) = self.play.stop(self.host, 0) {
            assert!(follow_up.ends_with(&format!("\nNext: {step}")), "{follow_up}");
        }
    }

    /// Does one part of a step, and returns what that says is next.
    fn take(&self, part: &str) -> Option<String> {
        let words: Vec<_> = part.split(' ').collect();
        let play = &self.play;
        match words[..] {
            ["mergeseal", ..] => return self.run(part.trim_end_matches(" (or --refuted)")),
            ["name", ..] => return self.run(part.split_once(": ").unwrap().1),
            ["git", "switch", ..] => drop(play.sh(part)),
            ["have", _, "fresh", agent, ..] | ["have", _, agent, ..] => {
                self.delegate(agent, part);
                self.done.borrow_mut().push(agent.to_uppercase());
                return None;
            }
            ["write", "learnings.md", ..] => {
                self.write(".review/knowledge/pr1/learnings.md", "It was slow. sources: the log");
                self.write(
                    ".review/knowledge/pr1/decisions.md",
                    "2026-01-02: guard it, as b may be 0",
                );
            }
            ["write", path, ..] => self.write_report(path.trim_end_matches(',')),
            ["save", ..] => {
                let finding = json!({"asset": "calc", "vuln_class": "dos", "severity": "high"});
                play.sh(&format!("echo '[{finding}]' > .review/reports/dos.json"));
            }
            ["push", ..] => {
                play.ask(PUSH).passes();
                // As the forge would: squashed, and unknown to the clone until it fetches.
                play.sh(
                    "git push -q origin HEAD; tree=$(git rev-parse 'HEAD^{tree}'); cd ../remote.git
                    git update-ref refs/heads/main $(git commit-tree -p main -m Squashed $tree)",
                );
            }
            // These take only thought.
            ["settle" | "list" | "set", ..] => {}
            _ => panic!("nobody could tell what to do from `{part}`"),
        }
        self.done.borrow_mut().push(words[0].to_uppercase());
        None
    }

    fn run(&self, command: &str) -> Option<String> {
        let words: Vec<_> = command.split(' ').collect();
        let length = if words[1] == "flow" { words.len().min(4) } else { 2 };
        let named = words[..length].join(" ");
        assert!(self.skill.contains(&named), "the skill does not have `{named}`");
        self.play.ask(command).passes();
        let ran = match command {
            "mergeseal review" => self.play.run("touch ~/go; mergeseal review; rm -f ~/go ~/asked"),
            _ => self.play.run(command),
        };
        assert!(matches!(ran.code, Some(0 | 1)) && !ran.all().contains("REFUSED"), "{}", ran.all());
        assert!(!ran.all().contains("knowledge/pr1"), "{}", ran.all());
        let short = words.iter().find(|word| !["mergeseal", "flow", "advance"].contains(word));
        self.done.borrow_mut().push(short.unwrap().to_string());
        next_of(&ran)
    }

    fn write(&self, path: &str, content: &str) {
        self.play.ask(&format!("echo x > {path}")).passes();
        self.play.write(path, content);
    }

    /// The first round of a debate leaves a P0, and two objections.
    fn write_report(&self, path: &str) {
        let play = &self.play;
        let mut report = json!({
            "session_id": play.state("config")["session_id"], "round": 2, "claims": [{"id": "c1"}],
        });
        if path.ends_with("round-1.json") {
            report["round"] = 1.into();
            report["unresolved"] = json!([{"severity": "P0", "desc": "Loses writes"}]);
            play.set("critic-queue", &json!({"pending_items": [{"id": "c1"}, {"id": "c2"}]}));
        }
        // With a shell, which would fail if the directory were not there.
        play.sh(&format!("echo '{report}' > {path}"));
    }

    fn delegate(&self, agent: &str, task: &str) {
        assert!(self.skill.contains(&format!("`{agent}`")), "the skill does not have `{agent}`");
        let play = &self.play;
        play.with_subagent(self.host, agent, |subagent| {
            let (path, line) = match agent {
                "architect" | "planner" => (".specs/div.md", "# Plan"),
                "tester-writer" => ("tests/test_div.py", "# test"),
                "poc-exploit" => (".review/poc/dos.py", "# proof"),
                "coder" if task.contains("fix what fails") => ("src/calc.py", "# mended"),
                "coder" if task.contains(" fix ") => ("src/calc.py", "# guard"),
                "coder" if self.slips.take() => ("src/calc.py", "# broken"),
                "coder" => ("src/calc.py", "# change"),
                _ => return subagent.runs("git log").passes(),
            };
            subagent.writes(path).passes();
            play.sh(&format!("mkdir -p $(dirname {path}); echo '{line}' >> {path}"));
            if matches!(agent, "coder" | "tester-writer") {
                play.sh(&format!("git add -A; git commit -qm '{line}' --cleanup=verbatim"));
            }
        });
    }
}

/// `cargo test` plays a skill under `one` host, and the fault run under both.
fn hosts(one: Host) -> Vec<Host> {
    sized(vec![one], HOSTS.into())
}

#[test]
fn multi_agent_pr() {
    for host in hosts(Host::Cursor) {
        let agent = Follower::new(host, "multi-agent-pr");
        assert_eq!(
            agent.follow("multi-agent-pr --tier hotfix"),
            "GIT > spec-writing > ARCHITECT > architect-review > ARCHITECT > adjudication > SETTLE > coding > CODER > \
             testing > TESTER-WRITER > review-pending > review > fix-round > CODER > review-pending > review > \
             PUSH > merged > cleanup > WRITE > finish"
        );
        assert_eq!(agent.play.reviewer_calls().len(), 2);
        assert!(agent.play.sh("git show origin/main:src/calc.py").contains("guard"));
    }
}

#[test]
fn multi_agent_pr_without_the_roles_that_the_user_skips() {
    assert_eq!(
        Follower::new(Host::Claude, "multi-agent-pr")
            .follow("multi-agent-pr --skip architect,tester"),
        "GIT > coding > CODER > review-pending > review > fix-round > CODER > review-pending > review > \
         PUSH > merged > cleanup > WRITE > finish"
    );
}

#[test]
fn map_refactor() {
    for host in hosts(Host::Claude) {
        let agent = Follower::new(host, "map-refactor");
        agent.slips.set(true);
        // One round is enough, since the failed regression run uses none.
        assert_eq!(
            agent.follow(
                "map-refactor --max-rounds 1 --test-command '! tail -1 src/calc.py | grep broken'"
            ),
            "GIT > analysis > ARCHITECT > baseline > implement > CODER > TESTER-WRITER > regression > CODER > \
             regression > review-pending > review > fix-round > CODER > regression > review-pending > review > \
             PUSH > merged > cleanup > finish"
        );
        assert_eq!(agent.play.reviewer_calls().len(), 2);
    }
}

#[test]
fn map_hyperplan() {
    for host in hosts(Host::Cursor) {
        let agent = Follower::new(host, "map-hyperplan");
        agent.play.sh("git checkout -q docs");
        assert_eq!(
            agent.follow("map-hyperplan"),
            "draft > PLANNER > critics > CRITIC > debate > WRITE > revise > PLANNER > advance-critic-queue > \
             PLANNER > WRITE > accepted > merge-back-to-plan > SET"
        );
        assert!(agent.play.reviewer_calls().is_empty());
    }
}

#[test]
fn map_security() {
    for host in hosts(Host::Claude) {
        let agent = Follower::new(host, "map-security");
        assert_eq!(
            agent.follow("map-security --scope src"),
            "GIT > scope > LIST > hunt > EXPLORER > triage > SAVE > poc > POC-EXPLOIT > findings > report > WRITE > \
             status > CODER > review > CODER > review > PUSH > finish"
        );
        assert_eq!(agent.play.reviewer_calls().len(), 2);
    }
}
