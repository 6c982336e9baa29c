//! What `install` writes, as the real clients and tools read it.

mod git_hook;
mod hosts;
mod package;

use crate::rig::clients_dir;
use crate::support::World;

const SOURCE: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn the_workflows_pass_actionlint() {
    let world = World::new();
    world.link("actionlint", clients_dir().join("gh/bin/actionlint"));
    world.sh(&format!("mkdir .github; cp -R '{SOURCE}/.github/workflows' .github"));
    for option in ["", "--ci-review"] {
        world.sh(&format!(
            "for forge in github gitea; do mergeseal install --ci $forge {option}; done"
        ));
        world.run("actionlint -verbose").ok().says("Linting 4 files");
    }
}

#[test]
fn cursors_matcher_is_a_javascript_regex_that_survives_comment_stripping() {
    let world = World::new();
    world.link("node", which::which("node").unwrap());
    world.policy("protected = ['release/*', '*/stable']");
    world.sh("mergeseal install --project .");
    world.write(
        "../match.js",
        r"
        const text = require('fs').readFileSync('.cursor/hooks.json', 'utf8');
        const file = JSON.parse(text.replace(/\/\/.*|\/\*[^]*?\*\//g, ''));
        const matcher = new RegExp(file.hooks.beforeShellExecution[1].matcher);
        console.log(process.argv.slice(2).map((command) => matcher.test(command)).join(' '));
    ",
    );
    let commands = "'gh pr merge 7' 'git push origin release/1' 'git push origin eu/stable' 'git push origin fix/main'";
    assert_eq!(world.sh(&format!("node ../match.js {commands}")), "true true true false");
}
