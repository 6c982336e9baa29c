//! The fault run: nothing unreviewed lands, nothing finished is lost, and the next command recovers
//! or says how. Run it with `tests/faults/run.sh`. Each test prints its figures.

#[path = "../support/mod.rs"]
mod support;

mod clock;
mod crowd;
mod damage;
mod disk;
mod doors;
#[path = "../suite/workflow/following.rs"]
mod following;
mod kills;
mod orders;
#[path = "../suite/landing/random_pushes.rs"]
mod random_pushes;
mod sequences;

use std::io::Write;
use std::path::PathBuf;

use serde_json::{Value, json};
use support::{Answer, Host, World};

/// Writes past the harness, which would hide a `println`.
fn report(figures: &str) {
    writeln!(std::io::stderr().lock(), "FAULTS: {figures}").unwrap();
}

impl World {
    fn can_land(&self, revision: &str) -> bool {
        let push = self.shell_payload(Host::Claude, &format!("git push origin {revision}:main"));
        self.answer(Host::Claude, &push) == Answer::Pass
    }

    fn coder_stops(&self, id: &str) -> Value {
        self.payload(Host::Claude, "SubagentStop", &json!({"agent_id": id, "agent_type": "coder"}))
    }

    /// Returns the regular files that `find` lists for `arguments`.
    fn find(&self, arguments: &str) -> Vec<PathBuf> {
        self.run(&format!("find {arguments} -type f | sort"))
            .stdout
            .lines()
            .map(|path| self.repo.join(path))
            .collect()
    }

    fn markers(&self) -> Vec<PathBuf> {
        self.find(".review/session -name '*.json'")
    }
}
