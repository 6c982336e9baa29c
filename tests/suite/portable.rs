//! What lets `cargo test` run on a Mac, checked wherever it runs.

use std::fs;

use regex_lite::Regex;

use crate::layout::{root, rust_files};
use crate::support::World;

/// What macOS lacks or reads another way: a pattern, an example, and what to write instead.
const GNU_ONLY: &[(&str, &str, &str)] = &[
    (r"\bsed( -\w+)* (-\w*i|--in-place)\s", "sed -E -i s/a/b/ f", "perl -pi -e"),
    (r"\bstat +-", "stat -c %a f", "ls -l, or find -perm"),
    (r"\bsetsid +[\w-]", "setsid sleep 1", "perl -MPOSIX -e 'setsid; exec @ARGV'"),
    (r"(^|[^\w-])timeout +(-\w|\d+\w? +[a-z./$])", "x; timeout 5 sleep 9", "wait_until"),
    (r"(^|[^\w.])/bin/(true|false|grep|sed|env)\b", "cp /bin/true f", "$(type -P true)"),
    (r"\btruncate +-", "truncate -s 5 f", "perl -e 'truncate shift, 5'"),
    (r"\b(touch|date) +(-\w+ +)*(-d|--date)\b", "touch -d 2001-01-01 f", "touch -t"),
    (r"\bgrep +-\w*P", "grep -oP x", "grep -E"),
    (r"\bhead +-[cn] *-\d", "head -n -1", "sed '$d'"),
    (r"\bfind .* -printf\b", "find . -printf %p", "find -exec"),
    (r"\b(cp|mv|ln) +-\w*T", "mv -T a b", "rm, then mv"),
    (r"\b(tac|nproc|flock|sha256sum|md5sum|unshare)( +[\w$~.<|/-]|\))", "ls | tac | x", "perl"),
    (r"\b(mapfile|readarray|declare -A|globstar)\b|&>>", "mapfile a", "what bash 3.2 has"),
    (r"(^|[^\w.])/proc/", "cat /proc/1/stat", "ps"),
];

/// Their commands are only put to the hook, and never run.
const ONLY_JUDGED: &[&str] = &["gate/protection.rs", "workflow/roles.rs", "suite/portable.rs"];

#[test]
fn no_test_runs_a_command_that_only_gnu_has() {
    let mut files = rust_files(&root().join("tests/suite"));
    files.extend(rust_files(&root().join("tests/support")));
    files.retain(|file| !ONLY_JUDGED.iter().any(|name| file.ends_with(name)));
    for entry in fs::read_dir(root().join("tests/fixtures")).unwrap() {
        let path = entry.unwrap().path();
        if fs::read(&path).is_ok_and(|content| content.starts_with(b"#!")) {
            files.push(path);
        }
    }
    let texts: Vec<_> = files.iter().map(|file| fs::read_to_string(file).unwrap()).collect();

    let mut found = Vec::new();
    for (pattern, example, instead) in GNU_ONLY {
        let pattern = Regex::new(pattern).unwrap();
        assert!(pattern.is_match(example), "{pattern} misses {example}");
        for (file, text) in files.iter().zip(&texts) {
            for (index, line) in text.lines().enumerate() {
                if pattern.is_match(line) {
                    found.push(format!("{}:{}: use {instead}", file.display(), index + 1));
                }
            }
        }
    }
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn no_test_can_reach_the_keychain() {
    let world = World::new();
    world.run("mergeseal cursor key status").exits(2).says("MERGESEAL_NO_KEYCHAIN is set");
    world.run("echo secret | mergeseal cursor key set").exits(3).says("MERGESEAL_NO_KEYCHAIN");
    // A test that loses the switch still has a scratch home, and a bus that is not there.
    world
        .run("echo secret | env -u MERGESEAL_NO_KEYCHAIN mergeseal cursor key set")
        .exits(3)
        .says("keychain cannot be used");
}

#[test]
fn a_checkout_that_prefers_crlf_leaves_templates_and_scripts_as_they_are() {
    let world = World::new();
    world.write(".gitattributes", include_str!("../../.gitattributes"));
    let files = [("hooks-templates/rule.md", "a\n"), ("tests/fixtures/saved", "a\r\n")];
    for (path, content) in files {
        world.write(path, content);
    }
    world.sh("git add .; git commit -qm Add; git clone -q -c core.autocrlf=true . ../clone");
    for (path, content) in files {
        assert_eq!(world.read(format!("../clone/{path}")), content);
    }
}
