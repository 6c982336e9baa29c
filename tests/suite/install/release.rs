//! `install.sh --from`, with archives that the release workflow's own steps make.

use std::fs;

use super::{pack_quickly, source};
use crate::support::{Ran, Response, Server, World};

const ARCHIVE: &str = "mergeseal-v1-test.tar.gz";
const INSTALLED: &str = "../home/.local/bin/mergeseal";

/// Returns a world that has no Rust, and a release of its `mergeseal` in `../dist`.
fn released(world: World) -> World {
    let package = source(".github/package.sh");
    let package = package.display();
    world.sh(&format!(
        "'{package}' archive ../dist ../bin/mergeseal v1 test; '{package}' finish ../dist"
    ));
    world.unlink("mergeseal");
    for tool in ["cargo", "rustc", "cc"] {
        world.program(tool, "echo 'nothing may be built' >&2; exit 1");
    }
    world
}

/// The same with a script for a binary, which is quick to pack, and an older one installed.
fn with_small_release(script: &str) -> World {
    let world = World::new();
    world.program("mergeseal", script);
    let world = released(world);
    world.write(INSTALLED, "old");
    world
}

/// Serves `../dist`. Under `/cut/` an archive breaks off, and under `/short/` it just ends early.
fn serve(world: &World) -> Server {
    let dist = world.root.join("dist");
    Server::start(move |request| {
        let (way, name) = request.path.rsplit_once('/').unwrap();
        let Ok(whole) = fs::read(dist.join(name)) else {
            return Response::new(404, "text/plain", "Not found");
        };
        let file = |bytes: &[u8]| Response::new(200, "application/octet-stream", bytes);
        let half = &whole[..whole.len() / 2];
        match (way, name) {
            ("/moved", _) => {
                Response::new(302, "text/plain", "").header("Location", &format!("/{name}"))
            }
            ("/cut", ARCHIVE) => file(half).header("Content-Length", &whole.len().to_string()),
            ("/short", ARCHIVE) => file(half),
            _ => file(&whole),
        }
    })
}

/// Runs the release's own copy of the script, which has no checkout around it.
fn install(world: &World, args: &str) -> Ran {
    world.run(&format!("sh ../dist/install.sh {args}"))
}

fn all_files(world: &World) -> String {
    world.sh("cd ..; find home repo tmp -type f -exec cksum {} + -o -print | sort")
}

#[test]
fn a_download_gets_to_a_refused_merge_with_no_rust_and_no_checkout() {
    let world = World::new();
    pack_quickly(&world);
    let mut world = released(world);
    let path = format!("{}/.local/bin:{}", world.home.display(), world.env["PATH"]);
    world.env.insert("PATH".into(), path);
    let url = serve(&world).url;
    world
        .run(&format!(
            "curl -s {url}/install.sh | sh -s -- --from {url}/moved/{ARCHIVE} --project ."
        ))
        .ok()
        .says("mergeseal refused");
    world.sh(&format!("cmp {INSTALLED} '{}'", env!("CARGO_BIN_EXE_mergeseal")));
    assert_eq!(world.sh("ls -A ../tmp"), "");
}

#[test]
fn a_bad_checksum_or_a_cut_download_changes_nothing() {
    let world = with_small_release("echo new");
    let url = serve(&world).url;
    world.sh(&format!(
        "cd ..; cp -R dist changed; echo >> changed/{ARCHIVE}; mkdir alone; cp dist/{ARCHIVE} alone
        cp dist/{ARCHIVE} dist/renamed.tar.gz"
    ));
    let before = all_files(&world);
    for (from, cause) in [
        (format!("{url}/cut/{ARCHIVE}"), "could not be read whole"),
        (format!("{url}/short/{ARCHIVE}"), "The SHA-256 of"),
        (format!("{url}/missing.tar.gz"), "could not be read whole"),
        (format!("{url}/{ARCHIVE} --sha256 {}", "0".repeat(64)), "The SHA-256 of"),
        (format!("{url}/renamed.tar.gz"), "does not list renamed.tar.gz"),
        (format!("{url}/install.sh"), "is not a .tar.gz release"),
        (format!("../changed/{ARCHIVE}"), "The SHA-256 of"),
        (format!("../alone/{ARCHIVE}"), "cannot be checked"),
        ("../nowhere.tar.gz".into(), "could not be read whole"),
    ] {
        install(&world, &format!("--project . --from {from}")).exits(3).says(cause);
        assert_eq!(all_files(&world), before, "{from}");
    }
    install(&world, &format!("--dry-run --from {url}/{ARCHIVE}")).ok().says("Would install");
    install(&world, "").exits(2).says("no source to build").says("--from");
    assert_eq!(all_files(&world), before);
}

#[test]
fn a_binary_that_does_not_run_here_replaces_nothing() {
    let world = with_small_release("test \"$1\" != --version");
    install(&world, &format!("--from ../dist/{ARCHIVE}")).exits(3).says("does not run here");
    assert_eq!(world.read(INSTALLED), "old");
}

#[test]
fn a_checksum_may_be_given_or_listed_as_windows_saves_it() {
    let world = with_small_release("echo new");
    let sum = world.sh(&format!("grep {ARCHIVE} ../dist/SHA256SUMS | cut -c 1-64")).to_uppercase();
    world.write("../it's here/SHA256SUMS", format!("\u{feff}{sum} *{ARCHIVE}\r\n\r\n"));
    world.sh(&format!("cp ../dist/{ARCHIVE} \"../it's here\"; cp ../dist/{ARCHIVE} renamed"));
    for from in
        [format!("\"../it's here/{ARCHIVE}\""), format!("file://$PWD/renamed --sha256={sum}")]
    {
        world.write(INSTALLED, "old");
        install(&world, &format!("--binary-only --from {from}")).ok();
        assert_eq!(world.sh(INSTALLED), "new");
    }
}

#[test]
fn a_list_that_came_unencrypted_from_another_machine_is_not_believed() {
    let world = with_small_release("echo new");
    world.program("curl", "touch ~/fetched; exit 1");
    for host in ["example.invalid", "localhost.example.invalid", "localhost:1@example.invalid"] {
        install(&world, &format!("--from http://{host}/{ARCHIVE}")).exits(2).says("--sha256");
    }
    assert!(!world.home.join("fetched").exists());
}
