//! A scratch repository in which to ask the registered command about a landing, as a host would.
//!
//! The user's own repository will not do: it may hold nothing unreviewed, and a made-up event
//! must not reach its log or count as a sign of life from a host.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{HOOK_COMMAND, Launcher};
use crate::model::{Error, Exit, Result, text};
use crate::policy::POLICY_FILE;
use crate::process::{self, Command};
use crate::{file, git, platform};

/// The landing: it merges `feature` into `main` on the remote, and needs no forge.
const MERGE: &str = "git push origin feature:main";

pub struct SelfTest {
    scratch: TempDir,
}

impl SelfTest {
    /// Returns a repository whose `feature` is one unreviewed commit ahead of `origin/main`.
    pub fn new() -> Result<Self> {
        let self_test = Self { scratch: tempfile::Builder::new().prefix("mergeseal-").tempdir()? };
        file::write(&self_test.repo().join(POLICY_FILE), "")?;
        self_test.git(["init", "--template=", "--initial-branch=feature"]).run()?;
        self_test.git(["remote", "add", "origin", "."]).run()?;
        let base = commit("refs/heads/main", None, "Hello.")
            + "reset refs/remotes/origin/main\nfrom refs/heads/main\n";
        let change = commit("refs/heads/feature", Some("refs/heads/main"), "Hello, world.");
        self_test.import(base + &change)?;
        Ok(self_test)
    }

    /// Sends the merge to the registered command. Returns the refusal, or `None` if it passed.
    pub fn ask(&self, launcher: Launcher) -> Result<Option<String>> {
        let event = json!({
            "hook_event_name": "beforeShellExecution", "cursor_version": "0", "conversation_id": "",
            "workspace_roots": [self.repo()], "cwd": "", "command": MERGE,
        });
        let hook = self.contain(launcher.hook(&event.to_string()));
        let printed = hook.timeout(Duration::from_mins(1)).run()?.text();
        // A profile may print before the hook does.
        let values = printed.match_indices('{').filter_map(|(at, _)| {
            serde_json::Deserializer::from_str(&printed[at..]).into_iter::<Value>().next()?.ok()
        });
        match values.into_iter().find(|reply| reply["permission"].is_string()) {
            Some(reply) if reply["permission"] == "deny" => {
                Ok(Some(reply["user_message"].as_str().unwrap_or_default().into()))
            }
            Some(_) => Ok(None),
            None => Err(Error::failed(format!("`{HOOK_COMMAND}` gave no answer"))),
        }
    }

    /// Sees the merge refused, then let through by a sealed review, then refused for a new commit.
    pub fn round_trip(&self, launcher: Launcher) -> Result<()> {
        let expect = |refused: bool, fault: &str| match self.ask(launcher)? {
            answer if answer.is_some() == refused => Ok(()),
            answer => Err(Error::failed(format!("{fault} {}", answer.unwrap_or_default()))),
        };
        expect(true, "An unreviewed commit was let through.")?;

        let config = self.scratch.path().join("config");
        let [shell, flag] = platform::SHELL;
        let stand_in =
            format!("[commands.rehearsal]\ncommand = ['{shell}', '{flag}', 'echo VERDICT=SHIP']");
        file::write(&config.join("mergeseal/config.toml"), stand_in)?;
        self.review("rehearsal")?
            .env("XDG_CONFIG_HOME", config)
            .env("XDG_CACHE_HOME", self.scratch.path().join("cache"))
            .run()?;
        expect(false, "A reviewed commit was refused:")?;

        let late = commit("refs/heads/feature", Some("refs/heads/feature^0"), "Hello again.");
        self.import(late)?;
        expect(true, "A commit made after the review was let through.")
    }

    /// Has a real reviewer read `feature`, and returns its verdict. Any verdict shows that it works.
    pub fn review_live(&self, reviewer: &str) -> Result<String> {
        let output = self.review(reviewer)?.timeout(Duration::from_hours(1)).output()?;
        let said = format!("{}\n{}", output.stderr, output.text());
        let verdict = said.lines().rev().find_map(|line| line.strip_prefix("VERDICT="));
        let did_run =
            ![Exit::Usage, Exit::DidNotRun].map(|exit| Some(exit as i32)).contains(&output.code);
        verdict.filter(|_| did_run).map(Into::into).ok_or_else(|| {
            let error = Error::failed(text::clip(said.trim(), 1000));
            let cure = said
                .lines()
                .find_map(|line| line.strip_prefix("Next: ").or(line.strip_prefix("Hint: ")));
            cure.into_iter().fold(error, Error::hint)
        })
    }

    fn review(&self, reviewer: &str) -> Result<Command> {
        let review = Command::new(process::own_program()?).args(["review", "--reviewer", reviewer]);
        Ok(self.contain(review))
    }

    fn repo(&self) -> PathBuf {
        self.scratch.path().join("repo")
    }

    /// Without the setting, git would start another program to unpack so few objects.
    fn import(&self, commits: String) -> Result<()> {
        self.git(["-c", "fastimport.unpackLimit=0", "fast-import"]).input(commits).run().map(drop)
    }

    fn git<'a>(&self, args: impl IntoIterator<Item = &'a str>) -> Command {
        git::command(&self.repo(), args)
    }

    /// Keeps what `command` stores, and the key that it seals with, inside the scratch directory.
    fn contain(&self, command: Command) -> Command {
        let scratch = self.scratch.path();
        command
            .dir(self.repo())
            .env("XDG_STATE_HOME", scratch.join("state"))
            .env("MERGESEAL_SECRET_FILE", scratch.join("secret"))
    }
}

/// Returns a commit in the language of `git fast-import`, which needs no identity and runs no hook.
fn commit(reference: &str, parent: Option<&str>, greeting: &str) -> String {
    let from = parent.map(|parent| format!("from {parent}\n")).unwrap_or_default();
    format!(
        "commit {reference}\ncommitter mergeseal <> 0 +0000\ndata <<END\nSay \"{greeting}\"\nEND\n{from}\
         M 644 inline greet.sh\ndata <<END\necho '{greeting}'\nEND\n"
    )
}
