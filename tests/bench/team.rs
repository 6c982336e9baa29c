//! `verify` in a fresh clone, as the published records grow.

use std::fmt::Write;
use std::path::Path;
use std::time::Instant;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ring::signature::{Ed25519KeyPair, KeyPair};
use serde_json::{Value, json};
use sha2::{Digest, Sha256, Sha512};

use crate::support::World;

const SIZES: [usize; 3] = [1000, 10_000, 100_000];
const SIGNERS: u8 = 50;
const ROUNDS: usize = 5;

/// One in ten of the records touches the same path as the change, and has a line in common with it.
const SAME_PATH_EVERY: usize = 10;

/// The branches that CI is asked about, and what it must say.
const CASES: [(&str, &str); 3] =
    [("feature", "passed by"), ("queue", "carried from"), ("docs", "has no review")];

pub fn verify_as_the_records_grow(binary: &Path) {
    let keys: Vec<_> = (0..SIGNERS)
        .map(|seed| Ed25519KeyPair::from_seed_unchecked(&[seed; 32]).unwrap())
        .collect();
    let world = team(binary, &keys);
    let path = world.sh("git -C ../remote.git ls-tree -r --name-only refs/mergeseal/receipts");
    let model =
        world.run(&format!("git -C ../remote.git show refs/mergeseal/receipts:{path}")).json();
    // Each size is a remote of its own, so that they can be measured in turn.
    let mut published = 1;
    let mut indexing = Vec::new();
    for size in SIZES {
        add_records(&world, &keys, (&path, &model), published..size);
        published = size;
        let start = Instant::now();
        world.sh("mergeseal publish");
        indexing.push(format!("{:.1} s", start.elapsed().as_secs_f64()));
        world.sh(&format!("git clone -q --mirror ../remote.git ../{size}.git"));
    }

    let mut runs = SIZES.map(|_| CASES.map(|_| Vec::new()));
    for _ in 0..ROUNDS {
        for (size, runs) in SIZES.iter().zip(&mut runs) {
            for (case, runs) in CASES.iter().zip(runs) {
                runs.push(verify(&world, *size, *case));
            }
        }
    }
    let medians = runs.map(|cases| {
        cases.map(|mut runs: Vec<(f64, u64)>| {
            runs.sort_by(|one, other| one.0.total_cmp(&other.0));
            runs[ROUNDS / 2]
        })
    });
    println!(
        "\n`verify` of a reviewed commit among {} records: {:.0} ms\n",
        SIZES[0],
        medians[0][0].0 * 1e3
    );
    println!(
        "| Records, from {SIGNERS} signers | Reviewed | Squashed by a queue | Not reviewed |\n|---|---|---|---|"
    );
    for (size, cases) in SIZES.iter().zip(&medians) {
        let cells = cases.iter().zip(&medians[0]).map(|((time, bytes), (first, _))| {
            format!("{:.2}×, {} kB", time / first, bytes / 1000)
        });
        println!("| {size} | {} |", cells.collect::<Vec<_>>().join(" | "));
    }
    println!("\nThe `publish` that fetched and indexed each batch: {}", indexing.join(", "));
    let time = |script| {
        let start = Instant::now();
        let said = world.sh(script);
        (start.elapsed().as_secs_f64(), said)
    };
    // This clone's copy is now one record behind, as after a teammate has published.
    world.sh("mergeseal review docs; cp -R .git/mergeseal/published.git ../copy");
    let publish = time("mergeseal publish docs").0;
    world.sh("rm -rf .git/mergeseal/published.git; mv ../copy .git/mergeseal/published.git");
    let after = time("mergeseal status 2>&1");
    assert!(!after.1.contains("Warning"), "{}", after.1);
    println!(
        "Among {published}, one more `publish`: {publish:.1} s; `status` after it, in another copy: {:.1} s",
        after.0
    );
    let (took, stats) = time("mergeseal log --stats --team --json");
    let stats: Value = serde_json::from_str(&stats).unwrap();
    assert_eq!([&stats["reviews"], &stats["ignored"]], [published + 1, 0]);
    println!("`log --stats --team`, which checks every signature: {took:.1} s");
}

/// Returns a world in which `feature` has a published pass, and `queue` is its squash on a later `main`.
fn team(binary: &Path, keys: &[Ed25519KeyPair]) -> World {
    let world = World::new();
    world.link("mergeseal", binary);
    world.sh("cp -R ~ ../ci");
    let mut signers = vec![world.run("mergeseal enroll --json").json()["signer"].clone()];
    signers.extend(
        keys.iter().map(|key| json!(format!("ssh-ed25519 {}", STANDARD.encode(public(key))))),
    );
    world.policy(&format!("signers = {}", Value::from(signers)));
    world.sh("git checkout -q main; git add .; git commit -qm Policy; git push -q; git checkout -q feature
        mergeseal review; mergeseal publish
        git checkout -q main; echo news > NEWS; git add .; git commit -qm News; git push -q
        git checkout -qb queue main; git merge -q --squash feature; git commit -qm Squashed; git push -q origin queue
        git checkout -q feature");
    // What the remote sends is counted here, where it is packed.
    world.write("../ci/count", "#!/bin/sh\n\"$@\" | tee -a ~/sent\n");
    world.sh("chmod +x ../ci/count; git config -f ../ci/.gitconfig uploadpack.packObjectsHook $PWD/../ci/count");
    world
}

/// Publishes signed passes of other changes, each with a full sample of 64 lines, and no index.
fn add_records(
    world: &World,
    keys: &[Ed25519KeyPair],
    (path, model): (&str, &Value),
    numbers: std::ops::Range<usize>,
) {
    // `fast-import` searches a directory from its start for each name. So the files go into many
    // small ones, whose entries are then made into one.
    let mut stream =
        "commit refs/scratch\ncommitter A <a@example.com> 1 +0000\ndata 0\n".to_owned();
    let our_paths = &path.split_once('/').unwrap().1[..16];
    let our_line = model["record"]["receipt"]["footprint"]["lines"][0].as_str().unwrap();
    let mut random = fastrand::Rng::with_seed(numbers.start as u64);
    let mut record = model["record"].clone();
    record.sort_all_objects();
    for number in numbers {
        let id = hex::encode(Sha256::digest(number.to_string()));
        let is_alike = number % SAME_PATH_EVERY == 0;
        let mut lines: Vec<_> = (0..64).map(|_| random.u64(..)).collect();
        lines.sort_unstable();
        let mut lines: Vec<_> = lines.iter().map(|line| format!("{line:016x}")).collect();
        if is_alike {
            lines[0] = our_line.into();
        }
        let receipt = &mut record["receipt"];
        (receipt["commit"], receipt["tree"], receipt["review_id"]) =
            (id[..40].into(), id[24..].into(), id[..32].into());
        let paths = [if is_alike { "src/calc.py" } else { &id[..8] }];
        receipt["footprint"] =
            json!({"authorship": &id[..16], "digest": &id[16..32], "lines": lines, "paths": paths});
        let text = record.to_string();
        let signature = json!(sign(&keys[number % keys.len()], &text));
        let name = format!(
            "{}/{}-{}.json",
            &id[..40],
            if is_alike { our_paths } else { &id[32..48] },
            &id[48..]
        );
        let file = format!(r#"{{"schema_version":1,"record":{text},"signature":{signature}}}"#);
        write!(stream, "M 644 inline {}/{name}\ndata {}\n{file}\n", &id[..2], file.len()).unwrap();
    }
    world.write("../stream", stream);
    world.sh(r"cd ../remote.git; git fast-import --quiet --depth=0 < ../stream; receipts=refs/mergeseal/receipts
        tree=$({ git ls-tree $receipts; git ls-tree -rd refs/scratch | sed -n 's|\t../|\t|p'; } | git mktree)
        git update-ref $receipts $(git commit-tree -p $receipts -m More $tree); git update-ref -d refs/scratch");
}

/// Returns how long it took, and how many bytes the remote sent.
fn verify(world: &World, size: usize, (branch, answer): (&str, &str)) -> (f64, u64) {
    let as_ci = "cd ../ci; export HOME=$PWD";
    world.sh(&format!(
        "{as_ci}; rm -rf work; git clone -q -b {branch} file://$PWD/../{size}.git work; : > sent"
    ));
    let start = Instant::now();
    let ran = world.run(&format!("{as_ci}; cd work; mergeseal verify --target main"));
    let took = start.elapsed().as_secs_f64();
    ran.says(answer);
    (took, std::fs::metadata(world.root.join("ci/sent")).unwrap().len())
}

fn strings(strings: &[&[u8]]) -> Vec<u8> {
    let with_length =
        |string: &&[u8]| [&u32::try_from(string.len()).unwrap().to_be_bytes(), *string].concat();
    strings.iter().flat_map(with_length).collect()
}

fn public(key: &Ed25519KeyPair) -> Vec<u8> {
    strings(&[b"ssh-ed25519", key.public_key().as_ref()])
}

/// Signs as `ssh-keygen -Y sign` does, which would take minutes for so many.
fn sign(key: &Ed25519KeyPair, message: &str) -> String {
    let signed =
        [b"SSHSIG".to_vec(), strings(&[b"mergeseal", b"", b"sha512", &Sha512::digest(message)])];
    let proof = strings(&[b"ssh-ed25519", key.sign(&signed.concat()).as_ref()]);
    let fields = strings(&[&public(key), b"mergeseal", b"", b"sha512", &proof]);
    let armoured = STANDARD.encode([b"SSHSIG\0\0\0\x01".to_vec(), fields].concat());
    format!("-----BEGIN SSH SIGNATURE-----\n{armoured}\n-----END SSH SIGNATURE-----\n")
}
