//! `cargo install`, away from the checkout.

use std::path::Path;
use std::process::Command;

use super::SOURCE;
use crate::support::{Ran, World};

/// Runs cargo with the caller's toolchain and downloaded crates. All builds share one directory.
fn cargo(dir: &Path, args: &[&str]) {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(args).args(["--locked", "--offline"]).current_dir(dir);
    cargo.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("package"));
    Ran::of(cargo, b"").ok();
}

#[test]
fn the_packaged_crate_and_a_git_url_each_give_a_binary_that_needs_no_other_file() {
    let (build, version) = (World::empty(), env!("CARGO_PKG_VERSION"));
    let copy = format!("git -C '{SOURCE}' ls-files -z | tar -C '{SOURCE}' --null -T - -c | tar -x");
    build.sh(&format!("{copy}; git init -q; git add -A; git commit -qm Copy"));
    cargo(&build.repo, &["package", "--no-verify"]);
    let packed =
        format!("{}/package/package/mergeseal-{version}.crate", env!("CARGO_TARGET_TMPDIR"));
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
