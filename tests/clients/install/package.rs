//! `cargo install`, away from the checkout.

use std::path::Path;
use std::process::Command;

use super::SOURCE;
use crate::support::{Ran, World};

const WORK: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/package");

/// Copies the dependencies. `--offline` cannot serve instead, as it refuses even a local git URL.
fn vendor() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["vendor", "--frozen", "--respect-source-config"])
        .arg(format!("{WORK}/vendor"))
        .current_dir(SOURCE);
    Ran::of(cargo, b"").ok();
}

/// Runs cargo with a home of its own and the copied dependencies. All builds share one directory.
fn cargo(dir: &Path, args: &[&str]) {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(args).arg("--locked").current_dir(dir);
    cargo.args(["--config", "source.crates-io.replace-with='copy'", "--config"]);
    cargo.arg(format!("source.copy.directory='{WORK}/vendor'"));
    cargo.env("CARGO_TARGET_DIR", WORK).env("CARGO_HOME", format!("{WORK}/home"));
    Ran::of(cargo, b"").ok();
}

#[test]
fn the_packaged_crate_and_a_git_url_each_give_a_binary_that_needs_no_other_file() {
    let (build, version) = (World::empty(), env!("CARGO_PKG_VERSION"));
    let copy = format!("git -C '{SOURCE}' ls-files -z | tar -C '{SOURCE}' --null -T - -c | tar -x");
    build.sh(&format!("{copy}; git init -q; git add -A; git commit -qm Copy"));
    vendor();
    cargo(&build.repo, &["package", "--no-verify"]);
    let packed = format!("{WORK}/package/mergeseal-{version}.crate");
    build.sh(&format!("tar -C .. -xzf '{packed}'"));
    cargo(
        &build.root,
        &["install", "--debug", "--root", "from-crate", "--path", &format!("mergeseal-{version}")],
    );
    let url = format!("file://{}", build.repo.display());
    cargo(&build.root, &["install", "--debug", "--root", "from-git", "--git", &url]);
    build.sh("rm -rf ../mergeseal-* ./*");

    for root in ["from-crate", "from-git"] {
        let world = World::new();
        world.link("mergeseal", build.root.join(root).join("bin/mergeseal"));
        world.run("mergeseal install --project . --mcp --ci github").ok().says("The gate is on");
        world.ask("gh pr merge 7").denies("has no review");
        world.sh("mergeseal review");
        world.ask("gh pr merge 7").passes();
    }
}
