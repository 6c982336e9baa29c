//! The shape of the code base.

use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

use crate::imports::Imports;

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn rust_files(dir: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| if path.is_dir() { rust_files(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

/// Returns each source file's top-level module and text.
fn sources() -> Vec<(String, PathBuf, String)> {
    let src = root().join("src");
    let source = |path: PathBuf| {
        let top = path
            .strip_prefix(&src)
            .unwrap()
            .iter()
            .next()
            .unwrap()
            .to_str()
            .unwrap()
            .trim_end_matches(".rs");
        (top.to_owned(), path.clone(), fs::read_to_string(&path).unwrap())
    };
    rust_files(&src)
        .into_iter()
        .map(source)
        .filter(|(top, ..)| top != "main" && top != "lib")
        .collect()
}

#[test]
fn a_module_imports_only_from_the_rows_below_it_in_the_architecture_page() {
    let page = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let table = page.split_once("## Layers").unwrap().1.split("\n## ").next().unwrap();
    let rows: Vec<_> = table
        .lines()
        .filter(|line| line.starts_with("| `"))
        .map(|line| line.split('|').nth(1).unwrap())
        .collect();
    let row_of = |module: &str| {
        rows.iter()
            .position(|row| row.contains(&format!("`{module}`")))
            .unwrap_or_else(|| panic!("{module} has no row"))
    };
    let import = Regex::new(r"crate::(?:(\w+)|\{([^}]*)\})").unwrap();
    let mut upward = Vec::new();
    for (top, path, text) in sources() {
        for found in import.captures_iter(&text) {
            let names = found.get(1).or(found.get(2)).unwrap().as_str().split(',');
            let names = names
                .map(|name| name.trim().split("::").next().unwrap())
                .filter(|name| !name.is_empty());
            upward.extend(
                names
                    .filter(|name| *name != top && row_of(name) <= row_of(&top))
                    .map(|name| format!("{} -> {name}", path.display())),
            );
        }
    }
    assert!(upward.is_empty(), "{upward:#?}");
}

#[test]
fn the_modules_inside_a_layer_do_not_import_each_other_in_a_circle() {
    const HELD: &[&str] = &[
        "app",
        "backend",
        "briefing",
        "cli",
        "command",
        "cursor",
        "hook",
        "landing",
        "launch",
        "permissions",
        "evidence",
        "review",
        "team",
        "verdict",
        "workflow",
    ];
    let src = root().join("src");
    let modules = sources().into_iter().map(|(_, path, text)| {
        let path = path.strip_prefix(&src).unwrap().with_extension("");
        let names = path.iter().map(|name| name.to_str().unwrap().to_owned());
        (names.filter(|name| name != "mod").collect(), text)
    });
    let mut circles = Vec::new();
    for (from, to) in Imports::of(modules).circles() {
        if HELD.contains(&from[0].as_str()) {
            circles.push(format!("{} -> {}", from.join("::"), to.join("::")));
        }
    }
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn each_door_is_the_only_way_through() {
    let doors = [
        ("git2", &["git"][..]),
        ("Command::new(\"git\")", &["git"]),
        ("std::process::Command", &["process", "platform"]),
        ("cfg(unix)", &["platform"]),
        ("cfg(windows)", &["platform"]),
        ("unsafe_code", &["platform", "git"]),
    ];
    for (top, path, text) in sources() {
        for (mark, owners) in doors {
            assert!(
                owners.contains(&top.as_str()) || !text.contains(mark),
                "{} uses {mark}",
                path.display()
            );
        }
    }
}

#[test]
fn every_file_is_declared_as_a_module_so_that_no_test_is_silently_left_out() {
    for path in
        ["src", "tests/suite", "tests/clients"].iter().flat_map(|dir| rust_files(&root().join(dir)))
    {
        let module = if path.ends_with("mod.rs") { path.parent().unwrap() } else { &path };
        let name = module.file_stem().unwrap().to_str().unwrap();
        let dir = module.parent().unwrap();
        let parents = ["mod.rs", "main.rs", "lib.rs"].map(|parent| dir.join(parent));
        let declares = |parent| {
            fs::read_to_string(parent).is_ok_and(|text| text.contains(&format!("mod {name};")))
        };
        assert!(
            name == "main" || name == "lib" || parents.iter().any(declares),
            "{} is not declared",
            path.display()
        );
    }
}
