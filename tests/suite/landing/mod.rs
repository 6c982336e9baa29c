//! Which calls are landings, and of which commit.

mod bad_input;
mod corpus;
mod doors;
mod faults;
mod forges;
mod place;
mod pushes;
mod random_pushes;
mod repositories;
mod second_door;
mod spellings;

use crate::support::World;

/// Returns a world whose local `main` has the unreviewed commit of `feature`, with `branch` checked out.
fn ahead_on(branch: &str) -> World {
    World::after(&format!("git branch -f main feature; git checkout -q {branch}"))
}
