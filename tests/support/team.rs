//! People who share reviews through one remote, and a CI job that verifies them.

use super::{BLOCK, Ran, World};

pub const SHARE: &str = "mergeseal review; mergeseal publish";

/// A world whose policy lists the keys of `author` and `mate`, but not that of `stranger`.
///
/// Each of them has a home of their own, and `author`'s is the world's.
pub struct Team {
    pub world: World,
}

impl Team {
    pub fn new() -> Self {
        Self { world: World::copy_of("team", Self::set_up) }
    }

    /// Returns a copy of the team once `step` has been taken. `name` says what that does.
    fn after(name: &str, step: impl FnOnce(&Self)) -> Self {
        let set_up = || {
            let team = Self::new();
            step(&team);
            team.world
        };
        Self { world: World::copy_of(name, set_up) }
    }

    pub fn with_a_published_pass() -> Self {
        Self::after("a published pass", |team| drop(team.world.sh(SHARE)))
    }

    pub fn with_mates_pass() -> Self {
        Self::after("mate's pass", |team| {
            team.run_as("mate", SHARE).ok();
        })
    }

    pub fn with_mates_block() -> Self {
        Self::after("mate's block", Self::mate_publishes_a_block)
    }

    pub fn publishing_by_itself() -> Self {
        Self::after("publish = 'auto'", |team| team.add_to_policy("publish = 'auto'"))
    }

    fn set_up() -> World {
        let world = World::new();
        // Forges do, and so does any git that speaks version 2 of its protocol.
        world.sh("git -C ../remote.git config uploadpack.allowAnySHA1InWant true");
        world.sh("cp -r ~ ../mate; cp -r ~ ../stranger; cp -r ~ ../ci");
        for home in ["home", "mate", "stranger"] {
            world.sh(&format!(
                "export HOME=$PWD/../{home}; ssh-keygen -q -t ed25519 -N '' -C {home} -f ~/key; git config --global user.signingkey '~/key.pub'"
            ));
        }
        world.policy(&format!(
            "signers = [{:?}, {:?}]",
            world.read("../home/key.pub"),
            world.read("../mate/key.pub")
        ));
        world.sh("git checkout -q main; git add .; git commit -qm Policy; git push -q");
        world.sh("git rebase -q main feature; git rebase -q feature docs; git push -qf origin feature docs; git checkout -q feature");
        world
    }

    /// Runs `script` as `who`, in their own clone, which starts on `feature`.
    pub fn run_as(&self, who: &str, script: &str) -> Ran {
        let clone = "test -d work || git clone -q -b feature git@github.com:acme/widgets.git work";
        self.world
            .run(&format!("set -e; cd ../{who}; export HOME=$PWD; {clone}; cd work; {script}"))
    }

    /// Runs `script` as CI would: with no key, in a fresh clone of one commit of `branch`.
    pub fn in_ci(&self, branch: &str, script: &str) -> Ran {
        let clone = format!(
            "rm -rf work .config; git clone -q --depth 1 -b {branch} git@github.com:acme/widgets.git work"
        );
        self.world.run(&format!("set -e; cd ../ci; export HOME=$PWD; {clone}; cd work; git checkout -q --detach; {script}"))
    }

    /// Has `mate`'s reviewer block `feature`, and publishes that.
    pub fn mate_publishes_a_block(&self) {
        self.world.write("../mate/cursor/script", World::printing(BLOCK));
        self.run_as("mate", "mergeseal review || mergeseal publish").ok();
    }

    /// Lands `toml` as the policy on `origin/main`.
    pub fn land_policy(&self, toml: &str) {
        self.world.sh("git checkout -q main");
        self.world.commit(".mergeseal.toml", toml);
        self.world.sh("git push -q; git checkout -q feature");
    }

    /// Lands more settings beside the signers.
    pub fn add_to_policy(&self, toml: &str) {
        self.land_policy(&format!("{}\n{toml}\n", self.world.sh("git show main:.mergeseal.toml")));
    }

    /// Lands an unrelated commit on `origin/main`.
    pub fn move_main(&self) {
        self.world.sh("git checkout -q main");
        self.world.commit("NEWS", "news");
        self.world.sh("git push -q; git checkout -q feature");
    }
}

/// Has `count` people each publish a review at the same moment, and asserts that CI finds them all.
pub fn publish_at_once(count: usize) {
    let team = Team::new();
    let people: Vec<_> = (0..count).map(|number| format!("person{number}")).collect();
    for who in &people {
        team.world.sh(&format!("cp -r ../mate ../{who}"));
        let work = format!(
            "git checkout -qb {who} origin/main; echo {who} > {who}.py; git add .; git commit -qm {who}"
        );
        team.run_as(who, &format!("{work}; git push -q origin HEAD; mergeseal review")).ok();
    }
    std::thread::scope(|scope| {
        for who in &people {
            scope.spawn(|| {
                team.run_as(who, "mergeseal publish").ok();
            });
        }
    });
    let verify = format!(
        "git fetch -q origin '+refs/heads/*:refs/heads/*'; for who in {}; do mergeseal verify $who; done",
        people.join(" ")
    );
    // The index has them all, too, or a copy of every file would have been needed.
    team.in_ci("main", &format!("{verify}; test ! -e .git/mergeseal/published.git")).ok();
}
