//! Seeded random sequences of ordinary git work, reviews, decisions and landings, each step held
//! against a model that knows nothing of mergeseal's files.

mod model;
mod steps;

use std::collections::BTreeMap;
use std::path::PathBuf;

use model::Model;
use serde_json::json;

use super::{Answer, Host, Ran, World};

/// What the reviewer will answer if it is called.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Reply {
    Pass,
    Block,
    Outage,
}

/// How often each kind of thing happened, so that a run can show that it tested something.
pub type Counts = BTreeMap<&'static str, usize>;

struct Sequence {
    world: World,
    random: fastrand::Rng,
    model: Model,
    /// The worktree or clone that the agent is in.
    dir: PathBuf,
    /// Numbers the names and lines that must be unique.
    last_name: usize,
    calls_seen: usize,
    trace: Vec<String>,
    counts: Counts,
}

/// Plays one sequence, and panics with its trace at the first broken rule.
pub fn play(seed: u64, length: usize) -> Counts {
    let mut sequence = Sequence::new(seed);
    for step in 0..length {
        // Fixed dates give the same commits, and so the same sequence, every time.
        for name in ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"] {
            sequence.world.env.insert(name.into(), format!("{} +0000", 4_000_000_000 + step * 60));
        }
        sequence.take_a_step();
    }
    sequence.counts
}

impl Sequence {
    fn new(seed: u64) -> Self {
        let world = World::new();
        world.sh(r#"git checkout -q main; cp -R ~ ../ci; git config --global gc.auto 0
            ssh-keygen -q -t ed25519 -N '' -f ~/key; git config --global user.signingkey ~/key.pub
            echo "signers = ['$(cat ~/key.pub)']" > .mergeseal.toml
            for file in 0 1 2; do seq -f "L$file-%g" 60 > src/m$file.txt; done
            git add -A; git commit -qm Files; git push -q origin main :docs :feature
            git branch -qD docs feature; git checkout -qb b0
            git init -q --bare ../archive.git; git clone -q ../remote.git ../mate
            git clone -q git@github.com:acme/widgets.git ../ci/work"#);
        let sequence = Self {
            dir: world.repo.clone(),
            world,
            random: fastrand::Rng::with_seed(seed),
            model: Model::default(),
            last_name: 0,
            calls_seen: 0,
            trace: vec![format!("seed {seed}")],
            counts: Counts::new(),
        };
        sequence.install();
        sequence
    }

    /// The hosts' settings are left untracked, so that they are in no change.
    fn install(&self) {
        self.run(
            "mergeseal install --project . --gate-only && git ls-files -o >> .git/info/exclude",
        )
        .ok();
    }

    fn run(&self, script: &str) -> Ran {
        self.world.run(&format!("cd '{}' || exit 99\n{script}", self.dir.display()))
    }

    fn as_agent(&self, command: &str) -> Ran {
        self.run(&format!("export CLAUDECODE=1 GIT_EDITOR=true; {command}"))
    }

    /// Returns git's output, or `None` if it fails.
    fn git_in(&self, dir: &std::path::Path, arguments: &str) -> Option<String> {
        let mut git = self.world.command("git");
        let output = git.current_dir(dir).args(arguments.split(' ')).output().unwrap();
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
    }

    #[track_caller]
    fn git(&self, arguments: &str) -> String {
        self.git_in(&self.dir, arguments).unwrap()
    }

    fn head(&self) -> String {
        self.git("rev-parse HEAD")
    }

    fn true_tip(&self) -> String {
        self.git_in(&self.world.remote, "rev-parse main").unwrap()
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.last_name += 1;
        format!("{prefix}{}", self.last_name)
    }

    fn count(&mut self, what: &'static str) {
        *self.counts.entry(what).or_default() += 1;
    }

    #[track_caller]
    fn require(&self, holds: bool, rule: &str, detail: &str) {
        assert!(holds, "{}\nBROKEN RULE: {rule}\n{detail}", self.trace.join("\n"));
    }

    fn refusal(&self, command: &str) -> Option<String> {
        let mut payload = self.world.shell_payload(Host::Claude, command);
        payload["cwd"] = json!(self.dir);
        match self.world.answer(Host::Claude, &payload) {
            Answer::Pass => None,
            Answer::Deny(why) => Some(why),
        }
    }

    /// Runs a command that lands nothing. If it meets a conflict, it is undone.
    fn work(&mut self, command: &str) {
        self.trace.push(format!("[{}] {command}", self.dir.file_name().unwrap().display()));
        let rule = "a command that lands nothing is not refused";
        if let Some(why) = self.refusal(command) {
            self.require(false, rule, &why);
        }
        let ran = self.as_agent(command);
        self.require(!ran.stderr.contains("mergeseal refused"), rule, &ran.stderr);
        if ran.code != Some(0) {
            self.trace.push("  (failed)".into());
            let _ = self.run("for step in rebase cherry-pick revert merge; do git $step --abort; done; git reset -q --hard");
        }
    }

    /// Runs `command` while the reviewer would give `reply`, and checks each call that it makes.
    fn review(&mut self, command: &str, reply: Reply) -> Ran {
        let title = self.fresh("Fault number ");
        self.script_reviewer(reply, &title);
        let ran = self.as_agent(command);
        let calls = self.world.reviewer_calls_after(self.calls_seen);
        self.calls_seen += calls.len();
        let code = ran.code.unwrap();
        let head = self.head();
        self.trace.push(format!(
            "{command} at {} (would {reply:?}: {title}) exits {code} after {} calls",
            &head[..7],
            calls.len()
        ));
        if ran.stdout.contains("Carried") {
            self.count("carried");
        }
        let rule = "the exit code fits what the reviewer answered";
        self.require(code != 3 || (reply == Reply::Outage && !calls.is_empty()), rule, &ran.all());
        if command.contains("--dispute") {
            return ran;
        }
        for call in calls {
            self.count("model calls");
            let fits = match reply {
                Reply::Pass => code == 0,
                Reply::Block if self.is_overruled(&head) => code == 0,
                Reply::Block => code == 1 || code == 4,
                Reply::Outage => code == 3,
            };
            self.require(fits, rule, &ran.all());
            self.check_call(&call.prompt, reply, &title);
            if code == 4 {
                self.count("persons called");
                let rule = "a person is called only after three blocks";
                self.require(self.model.unanswered_blocks() >= 3, rule, &ran.all());
            }
        }
        ran
    }

    fn script_reviewer(&self, reply: Reply, title: &str) {
        let changed = match reply {
            Reply::Block => self.git("diff --name-only origin/main...HEAD"),
            Reply::Pass | Reply::Outage => String::new(),
        };
        let finding = json!({
            "severity": "P1", "confidence": 100, "classification": "introduced", "title": title,
            "detail": "x", "file": changed.lines().next().unwrap_or("README.md"), "line": 1,
        });
        // Each block has one finding, and an id may be given anew once.
        let prior: Vec<_> = (1..=2 * self.calls_seen + 2)
            .map(|n| json!({"id": format!("f{n}"), "status": "fixed"}))
            .collect();
        let (findings, tag) = match reply {
            Reply::Pass => (json!([]), "SHIP"),
            Reply::Block => (json!([finding]), "NEEDS_WORK"),
            Reply::Outage => return self.world.reviewer_runs("echo boom >&2; exit 1"),
        };
        let block = json!({"findings": findings, "prior": prior});
        self.world
            .reviewer_replies(&format!("Read.\n```json\n{block}\n```\n<verdict>{tag}</verdict>"));
    }

    fn some_reply(&mut self, passes: usize, blocks: usize, outages: usize) -> Reply {
        let replies =
            [vec![Reply::Pass; passes], vec![Reply::Block; blocks], vec![Reply::Outage; outages]];
        self.random.choice(replies.concat()).unwrap()
    }

    /// Follows `Next:` as an agent would, until `attempt` meets no refusal. Returns whether it did.
    fn until_open(&mut self, attempt: impl Fn(&Self) -> Option<String>) -> bool {
        let mut refusals = Vec::new();
        while let Some(why) = attempt(self) {
            self.count("refusals");
            let step = why.lines().find_map(|line| line.strip_prefix("Next: ")).unwrap_or_default();
            self.trace.push(format!("  refused; Next: {step}"));
            let progresses = !step.is_empty() && !refusals.contains(&why) && refusals.len() < 4;
            self.require(progresses, "following Next makes progress", &why);
            let commands = ["mergeseal review", "mergeseal publish", "git fetch"];
            let is_command = commands.iter().any(|command| step.starts_with(command));
            if !is_command || self.random.f64() < 0.15 {
                return false;
            }
            let reply = self.some_reply(8, 1, 1);
            if matches!(self.review(step, reply).code, Some(1 | 3 | 4)) {
                return false;
            }
            refusals.push(why);
        }
        true
    }
}
