//! Commands behind programs that we do not know, and in the forms of zsh.

use super::ahead_on;

#[test]
fn any_program_whose_arguments_spell_a_landing_is_a_wrapper() {
    let world = ahead_on("feature");
    world.each_is_denied(
        &[
            "devenv shell gh pr merge 7",
            "nix-portable nix develop .#ci --impure -c gh pr merge 7",
            "with-env --file .env -- with-retries 3 /usr/bin/gh pr merge 7",
            "python3 tools/retry.py git -C . push origin HEAD:main",
            "$SUDO git push origin HEAD:main",
            "sg docker -c 'git fetch && gh pr merge 7'",
            "hatch run bash -lc 'git push origin HEAD:main'",
            "ssh localhost 'gh pr merge 7 --squash'",
            "with-token curl -X PUT https://api.github.com/repos/acme/widgets/pulls/7/merge",
            "GH pr merge 7",
            "ENV /usr/bin/Git push origin HEAD:main",
        ],
        "mergeseal refused",
    );
    world.each_passes(&[
        "brew install git gh jq",
        "brew help git push",
        "docker push acme/git",
        "pkgx git push origin feature",
        "notify-send 'gh pr merge 7'",
        "track add 'gh pr merge 7 hangs' --note 'git push origin main'",
        "python3 test_hook.py 'gh pr merge 7'",
        "python3 -c 'print(\"gh pr merge 7\")'",
        "shellcheck -s bash ship.sh",
    ]);
}

#[test]
fn a_commit_behind_a_wrapper_is_not_merged_unseen() {
    let world = ahead_on("feature");
    world.sh("mergeseal review");
    world.ask("pkgx git commit -am more && git push && gh pr merge 7").denies("Split");
}

#[test]
fn a_script_in_shared_memory_is_a_file_like_any_other() {
    let world = ahead_on("feature");
    let script = |path| format!("echo 'gh pr merge 7' > {path}; sh {path}");
    world.ask(&script("/dev/shm/ship.sh")).denies("no review");
    world.ask(&script("/dev/null")).passes();
}

#[test]
fn the_common_forms_of_zsh_are_read() {
    let world = ahead_on("feature");
    let forms = [
        "ls *.py(N) **/*(.om[1]); LAND",
        "for x (a b) LAND",
        "for x in a b; LAND",
        "for x (a b) { LAND }",
        "foreach x (a b)\nLAND\nend",
        "repeat 3 LAND",
        "repeat 3; do LAND; done",
        "if [[ -n $x ]] { echo a } else { LAND }",
        "{ make } always { LAND }",
        "() { LAND }",
        "nocorrect noglob LAND",
        "LAND &!",
        "=LAND",
        "c='LAND'; ${=c}",
        "c=(LAND); $c",
        "print -l ${(f)\"$(ls)\"} ${x:h}; LAND",
    ];
    let around = |command| forms.map(|form| form.replace("LAND", command));
    for landing in ["gh pr merge 7", "git push origin HEAD:main"] {
        world.each_is_denied(&around(landing), "no review");
    }
    world.each_passes(&around("git push origin feature"));
    world.ask("a=(main feature); git push origin ${a[1]}").denies("cannot be known");
    world.ask("b=feature; echo main | read b; git push origin $b").denies("cannot be known");
}
