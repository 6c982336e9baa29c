//! The repositories that are measured.

use std::fmt::Write;
use std::path::Path;

use crate::support::World;

const COMMITTER: &str = "committer Dev <dev@example.com>";

/// Three commits, with `feature` reviewed and `docs` not.
pub fn small(binary: &Path) -> World {
    let world = World::new();
    install_and_review(&world, binary);
    world
}

/// The same on top of 100,000 commits, with 5,000 refs.
pub fn long_history(binary: &Path) -> World {
    let mut stream = String::new();
    for number in 0..100_000 {
        let time = 1_500_000_000 + number * 60;
        let change = format!("M 644 inline lib/{}.txt\ndata <<END\n{number}\nEND", number % 50);
        writeln!(stream, "commit refs/heads/main\n{COMMITTER} {time} +0000\ndata 1\nx\n{change}")
            .unwrap();
        if number % 20 == 0 {
            let kind = ["heads/old", "remotes/origin/old", "tags"][number / 20 % 3];
            writeln!(stream, "reset refs/{kind}/{number}\nfrom refs/heads/main\n").unwrap();
        }
    }
    let world = on_top_of(&stream);
    install_and_review(&world, binary);
    world
}

/// The small one after 500 other changes were reviewed, which is as many as pruning keeps.
pub fn full_store(binary: &Path) -> World {
    let world = small(binary);
    world.add_old_records(500);
    world
}

/// The same in a tree of 50,000 files, with nothing reviewed.
pub fn many_files(binary: &Path) -> World {
    let mut stream = format!("commit refs/heads/main\n{COMMITTER} 1500000000 +0000\ndata 1\nx\n");
    for number in 0..50_000 {
        writeln!(
            stream,
            "M 644 inline lib/{}/{number}.txt\ndata <<END\n{number}\nEND",
            number % 500
        )
        .unwrap();
    }
    let world = on_top_of(&stream);
    world.link("mergeseal", binary);
    world
}

fn on_top_of(fast_import_stream: &str) -> World {
    let world = World::empty();
    world.write("../stream", fast_import_stream);
    world.sh("git init -q; git fast-import --quiet < ../stream; git reset -q --hard; git pack-refs --all");
    world.make_history();
    world
}

fn install_and_review(world: &World, binary: &Path) {
    world.link("mergeseal", binary);
    world.sh("mergeseal install --project . --gate-only; git checkout -q main; git add .; git commit -qm Gate; git push -q");
    world.sh("git rebase -q main feature; git rebase -q feature docs; git checkout -q feature; mergeseal review");
}

/// Twenty clones, of a remote each, with fifty branches. Every branch has a pass on record.
pub fn many_repositories(binary: &Path) -> World {
    let world = World::empty();
    world.link("mergeseal", binary);
    let mut stream = format!("commit refs/heads/main\n{COMMITTER} 1500000000 +0000\ndata 1\nx\n");
    stream += "M 644 inline .mergeseal.toml\ndata 0\n";
    for number in 0..50 {
        let file = format!("M 644 inline lib/{number}.py\ndata <<END\nvalue = {number}\nEND");
        let commit = format!(
            "{COMMITTER} {} +0000\ndata 1\nx\nfrom refs/heads/main",
            1_500_000_001 + number
        );
        writeln!(stream, "commit refs/heads/work-{number}\n{commit}\n{file}").unwrap();
    }
    world.write("../stream", stream);
    // Only the first has real reviews. The others are copies, which each put on the user's list
    // with one more review.
    world.sh("git init -q; git fast-import --quiet < ../stream; git checkout -q work-0
        git init -q --bare ../remote.git; git remote add origin git@github.com:acme/widgets.git
        git push -q origin main
        for number in $(seq 1 49); do mergeseal review work-$number; done
        for number in $(seq 2 20); do
            cp -R . ../repo-$number; git -C ../repo-$number remote set-url origin git@github.com:acme/$number.git
        done
        for dir in ../repo*; do (cd $dir; mergeseal review); done
        git config --global core.sshCommand 'touch ~/reached; false'");
    world
}
