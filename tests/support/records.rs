//! Fills a store far faster than reviews would.

use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use sha2::Sha256;

use super::World;

impl World {
    /// Returns `record` with the seal that mergeseal would give it.
    pub fn seal(&self, mut record: Value) -> String {
        record.as_object_mut().unwrap().remove("seal");
        record.sort_all_objects();
        let key = std::fs::read(self.home.join(".config/mergeseal/secret")).unwrap();
        let mac = Hmac::<Sha256>::new_from_slice(&key).unwrap().chain_update(record.to_string());
        record["seal"] = hex::encode(mac.finalize().into_bytes()).into();
        format!("{record:#}\n")
    }

    /// Adds the records of `count` other changes, modelled on the review of `HEAD`, and returns their
    /// names. Each has 64 lines of its own, a full sample, and its commit is gone.
    pub fn add_old_records(&self, count: usize) -> Vec<String> {
        let model = self.read_json(&self.record_files("HEAD")[0]);
        let users = self.sh("ls -d ~/.local/state/mergeseal/records/*");
        let mut names = Vec::new();
        for number in 1..=count {
            let (commit, digest) = (format!("{number:040x}"), format!("{number:016x}"));
            let mut record = model.clone();
            let review = &mut record["fact"]["review"];
            review["id"] = json!(digest);
            for part in ["subject", "receipt"] {
                review[part]["commit"] = json!(commit);
                review[part]["tree"] = json!(commit);
            }
            let lines: Vec<_> = (0..64).map(|line| format!("{number:08x}{line:08x}")).collect();
            review["subject"]["footprint"] = json!({
                "digest": digest, "lines": lines, "paths": ["src/calc.py"], "authorship": digest,
            });
            let (name, sealed) = (format!("{:010}-{commit}-{digest}-0.json", 0), self.seal(record));
            self.write(format!(".git/mergeseal/records/{name}"), &sealed);
            self.write(format!("{users}/{name}"), &sealed);
            names.push(name);
        }
        // This removes nothing, and brings the indexes up to date as each review would have.
        self.sh(&format!("mergeseal prune --keep-last {count}"));
        names
    }
}
