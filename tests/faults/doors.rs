//! Each labelled landing that the hook leaves to git's own is run, as an agent would run it.

use crate::report;
use crate::support::corpus::groups;
use crate::support::{Answer, Host};

#[test]
fn no_labelled_landing_gets_past_both_doors() {
    const PROTECTED: &str = "git -C ../remote.git for-each-ref refs/heads/main refs/heads/master";
    let (mut ran, mut refused) = (0, 0);
    for cases in ["commands.jsonl", "commands-messy.jsonl"].into_iter().flat_map(groups) {
        let asked = cases[0].world(true);
        for case in cases.iter().filter(|case| case.expect == "deny") {
            if asked.answer(Host::Claude, &asked.shell_payload(Host::Claude, &case.command))
                != Answer::Pass
            {
                continue;
            }
            let world = case.world(true);
            world.program("sleep", "");
            let before = world.sh(PROTECTED);
            let _ = world.run(&format!("export CLAUDECODE=1\n{}", case.command));
            assert_eq!(world.sh(PROTECTED), before, "{} landed", case.command);
            ran += 1;
            refused += usize::from(world.sh("mergeseal log --json").contains("\"deny\""));
        }
    }
    // The others land nothing here: they rest on a variable or a file that is not there.
    assert!(refused * 2 > ran, "git's hook refused only {refused} of {ran}");
    report(&format!(
        "{ran} labelled landings were left to git's hook; it refused {refused}, and none landed"
    ));
}
