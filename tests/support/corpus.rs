//! The labelled commands. Those in `commands-messy.jsonl` are model-labelled.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{World, fixture};

#[derive(Deserialize)]
pub struct Case {
    pub kind: String,
    pub state: String,
    pub setup: String,
    pub command: String,
    pub expect: String,
}

/// Returns the cases of one file, in groups that start from the same world.
pub fn groups(file: &str) -> Vec<Vec<Case>> {
    let mut groups: BTreeMap<_, Vec<Case>> = BTreeMap::new();
    for line in std::fs::read_to_string(fixture(file)).unwrap().lines() {
        let case: Case = serde_json::from_str(line).unwrap();
        groups.entry((case.state.clone(), case.setup.clone())).or_default().push(case);
    }
    assert!(groups.values().flatten().count() > 300);
    groups.into_values().collect()
}

impl Case {
    /// Returns the world in which the command is given. Only an installed one has git's hook.
    pub fn world(&self, is_installed: bool) -> World {
        let to_state = match self.state.as_str() {
            "feature" => "git branch -f main feature",
            "main" => "git branch -f main feature; git checkout -q main",
            "clean-main" => "git checkout -q main",
            "reviewed-feature" => "mergeseal review",
            "reviewed-main" => "git branch -f main feature; git checkout -q main; mergeseal review",
            other => panic!("no such state: {other}"),
        };
        let world = World::copy_of(&format!("{to_state}, installed: {is_installed}"), || {
            let world = if is_installed { World::gated() } else { World::new() };
            world.sh(to_state);
            world
        });
        if !self.setup.is_empty() {
            world.sh(&self.setup);
        }
        world
    }
}
