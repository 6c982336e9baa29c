//! The summary comment, through the real `gh`.

use crate::rig::GitHub;
use crate::support::{BLOCK, PASS, World};

#[test]
fn one_comment_is_kept_up_to_date_and_a_strangers_is_left_alone() {
    let mut world = World::new();
    let github = GitHub::serve(&mut world);
    let planted = "<!-- mergeseal -->\nAll good";
    github.add_comment("stranger", planted);
    world.sh("ssh-keygen -q -t ed25519 -N '' -f ~/key; git config user.signingkey ~/key");
    world.reviewer_replies(&BLOCK.replace("b may be 0", "ask @everyone <img src=x>"));
    world.sh("mergeseal review || mergeseal publish --comment");
    let first = github.comments().remove(1);
    assert!(first.contains("cannot land yet") && first.contains("Divides by zero"), "{first}");
    assert!(!first.contains("@everyone") && !first.contains("<img"), "{first}");

    let fixed = world.commit("src/calc.py", "fixed");
    world.reviewer_replies(PASS);
    world.sh("git push -q; mergeseal review; mergeseal publish --comment");
    let [theirs, ours] = &github.comments()[..] else { panic!("{:?}", github.comments()) };
    assert_eq!(theirs, planted);
    assert!(ours.contains(&format!("`{}` can land", &fixed[..7])), "{ours}");
}
