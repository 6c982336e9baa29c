//! The commands that move a branch. Where to is not worked out: that is for git's hook to judge, or
//! for a later command.

use super::Git;
use crate::landing::advice;
use crate::landing::changes::{Changes, Head, Tip};
use crate::landing::simulated_repo::SimulatedRepo;
use crate::shell::{self, Options, Prediction, UNKNOWN, Word};

const VALUED: &str = "-m --message -F --file -s --strategy -X --strategy-option --onto -x --exec --depth --deepen -j --jobs --filter";

pub fn apply(git: &Git, mut simulated: SimulatedRepo) -> Option<Prediction<Changes>> {
    let verb = git.verb.as_str();
    let options = Options::parse(&git.args, VALUED);
    let moved = advice::moved_by(&format!("git {verb}"));
    match verb {
        _ if options.has("--dry-run --help") => return None,
        "cherry-pick" | "revert" if options.has("-n --no-commit") => return None,
        "merge" if options.has("--squash --abort --quit") => return None,
        "reset" if only_unstages(git, &options) => return None,
        "remote" if options.operand(0) == Some("update") => {
            fetch(&Options::default(), &mut simulated);
        }
        "fetch" => fetch(&options, &mut simulated),
        "pull" => {
            fetch(&options, &mut simulated);
            simulated.move_head(Tip::Unknown(moved));
        }
        "rebase" => {
            // One that is under way ends on the branch that it began on.
            let is_under_way =
                options.has("--continue --abort --skip") && simulated.branch().is_none();
            if let Some(branch) =
                options.operands.get(1).cloned().or(is_under_way.then(Word::unknown))
            {
                simulated.check_out(Head::Branch(branch));
            }
            simulated.move_head(Tip::Unknown(moved));
            return Some(Prediction::tries(simulated.changes));
        }
        "commit" | "am" | "merge" | "reset" | "cherry-pick" | "revert" => {
            simulated.changes.has_committed |= verb == "commit" || options.has("--no-ff");
            simulated.move_head(Tip::Unknown(moved));
        }
        "filter-branch" | "filter-repo" | "update-ref" | "subtree" => {
            simulated.forget_branches(moved);
        }
        _ => return None,
    }
    Some(Prediction::leaves(simulated.changes))
}

fn only_unstages(git: &Git, options: &Options) -> bool {
    let [revision] = &options.operands[..] else { return true };
    let is_path = shell::resolve(git.dir.as_deref(), revision).is_some_and(|path| path.exists());
    revision == "HEAD"
        || options.before_dashes == Some(0)
        || (is_path && !options.has("--hard --soft"))
}

fn fetch(options: &Options, simulated: &mut SimulatedRepo) {
    let fetched = Tip::Unknown(advice::moved_by("git fetch"));
    simulated.set_ref(&format!("refs/remotes/{UNKNOWN}"), fetched.clone());
    for refspec in options.after_first_operand() {
        if let Some((_, destination)) = refspec.as_str().split_once(':') {
            let kind = if destination.starts_with("refs/") { "" } else { "refs/heads/" };
            let name = format!("{kind}{destination}").replace('*', &UNKNOWN.to_string());
            simulated.set_ref(&name, fetched.clone());
        }
    }
}
