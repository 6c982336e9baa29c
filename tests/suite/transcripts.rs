//! Whole transcripts of the gate's commands, so that no word, JSON key or exit code changes unseen.
//!
//! To accept a change: `INSTA_UPDATE=always cargo test transcripts`, then read the diff.

use std::fmt::Write;

use regex_lite::Regex;

use crate::support::{BLOCK, HOSTS, PASS, Ran, World};

const PUSH: &str = "git push origin HEAD:main";

/// What differs from run to run, and what stands for it.
const VARYING: [(&str, &str); 4] = [
    (r"\d{4}-\d\d-\d\dT[\d:.]+Z", "[time]"),
    (r#""duration_ms": \d+"#, r#""duration_ms": 0"#),
    (r"\b(\d+m)?\d+s\b", "[span]"),
    (r"SHA256:[\w+/]+", "[fingerprint]"),
];

struct Transcript {
    world: World,
    text: String,
}

impl Transcript {
    /// Fixed dates give the same commit ids every time.
    fn new() -> Self {
        let world = World::dated();
        Self { world, text: String::new() }
    }

    fn add(&mut self, heading: &str, ran: &Ran) {
        let Ran { code, stdout, stderr } = ran;
        writeln!(self.text, "{heading}\n{stderr}{stdout}[exit {}]\n", code.unwrap()).unwrap();
    }

    fn run(&mut self, command: &str) {
        self.add(&format!("$ {command}"), &self.world.run(command));
    }

    fn person(&mut self, command: &str) {
        self.add(&format!("person$ {command}"), &self.world.at_terminal(command));
    }

    fn hook(&mut self, command: &str) {
        for host in HOSTS {
            let ran = self.world.hook(self.world.shell_payload(host, command).to_string());
            self.add(&format!("{host:?} hook: {command}"), &ran);
        }
    }

    fn edit(&mut self) {
        self.run("echo more >> src/calc.py; git commit -qam Edit");
    }

    fn text(&self) -> String {
        let mut text = self.text.replace(self.world.root.to_str().unwrap(), "[root]");
        for (pattern, placeholder) in VARYING {
            text = Regex::new(pattern).unwrap().replace_all(&text, placeholder).into();
        }
        text
    }
}

#[test]
fn a_pass() {
    let mut it = Transcript::new();
    it.hook(PUSH);
    it.run("mergeseal status");
    it.run("mergeseal status --json");
    it.run("mergeseal review");
    it.run("mergeseal review --json");
    it.hook(PUSH);
    it.hook("gh pr merge 7");
    it.run("mergeseal status");
    it.run("git commit -q --amend -m Reworded");
    it.run("mergeseal status");
    it.run("mergeseal review");
    it.run("mergeseal status --json");
    it.edit();
    it.hook(PUSH);
    it.hook("git push origin :main");
    insta::assert_snapshot!(it.text());
}

#[test]
fn a_block_and_its_fix() {
    let mut it = Transcript::new();
    it.world.reviewer_replies(BLOCK);
    it.run("mergeseal review");
    it.run("mergeseal review --json");
    it.hook(PUSH);
    it.hook("gh pr merge 7");
    it.run("mergeseal status");
    it.run("mergeseal status --json");
    it.run("mergeseal review --dispute f1 'b is checked'");
    it.edit();
    it.run("mergeseal status");
    it.world.reviewer_replies("");
    it.run("mergeseal review");
    it.world.reviewer_replies(PASS);
    it.run("mergeseal review");
    it.run("mergeseal log --stats");
    insta::assert_snapshot!(it.text());
}

#[test]
fn a_persons_decisions() {
    let mut it = Transcript::new();
    it.world.policy("max_rounds = 1");
    it.world.reviewer_replies(BLOCK);
    it.run("mergeseal review");
    it.hook(PUSH);
    it.run("mergeseal overrule --reason fine");
    it.edit();
    it.run("mergeseal status");
    it.run("mergeseal review");
    it.person("mergeseal overrule --finding f9 --reason fine");
    it.person("mergeseal overrule --finding f1 --reason fine");
    it.run("mergeseal review");
    it.edit();
    it.person("mergeseal overrule --reason 'the release is today' --json");
    it.run("mergeseal status");
    it.run("mergeseal review");
    it.hook(PUSH);
    it.person("mergeseal overrule --delete --target main --reason gone");
    insta::assert_snapshot!(it.text());
}

#[test]
fn publishing_and_verifying() {
    let mut it = Transcript::new();
    // The key is new in every run, so `feature` stays below the commit that lists it.
    it.world.sh("ssh-keygen -q -t ed25519 -N '' -f ~/key; git config user.signingkey ~/key.pub
        git checkout -q main; echo \"signers = ['$(cat ~/key.pub)']\" > .mergeseal.toml
        git add .; git commit -qm Policy; git push -q; git checkout -q feature");
    it.run("mergeseal verify");
    it.run("mergeseal publish");
    it.run("mergeseal review && mergeseal publish");
    it.run("mergeseal verify");
    it.run("mergeseal verify --json");
    it.edit();
    it.world.reviewer_replies(BLOCK);
    it.run("mergeseal review; mergeseal publish --json");
    it.run("mergeseal verify");
    it.person("mergeseal overrule --reason accepted && mergeseal publish");
    it.run("mergeseal verify");
    insta::assert_snapshot!(it.text());
}
