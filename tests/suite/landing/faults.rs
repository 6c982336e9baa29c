//! Faults that other gates have had in reading a command and finding its target.

use super::ahead_on;
use crate::support::World;

#[test]
fn text_that_only_mentions_a_landing_is_none() {
    let world = ahead_on("main");
    world.sh("git tag v2.0 origin/main");
    world.each_passes(&[
        // https://github.com/Dicklesworthstone/destructive_command_guard/issues/124
        "git commit -m \"notes\n\nnever git push origin main\"",
        // https://github.com/Dicklesworthstone/destructive_command_guard/issues/393
        "git commit -F - <<EOF\npush to main later\nEOF",
        // https://github.com/affaan-m/ECC/issues/3152
        "cat > howto.md <<'EOF'\ngh pr merge 7\nEOF",
        // https://github.com/arbiterForge/codeArbiter/pull/169
        "git commit -m \"$(cat <<'EOF'\ntidy; git push origin main next\nEOF\n)\"",
        // https://github.com/jswest/bartleby/issues/283
        "git push -u origin feature",
        // https://github.com/oeftimie/vv-claude-harness/pull/162
        "git push origin v2.0 && git log origin/main",
        // https://github.com/2anki/2anki.net/pull/4245
        "gh api repos/acme/widgets/pulls/7/merge",
    ]);
}

#[test]
fn spellings_that_slipped_past_other_gates_are_refused() {
    let world = ahead_on("feature");
    world.each_is_denied(&[
        // https://github.com/me2resh/apexyard/pull/1075
        "cat <<'A.B'\nx\nA.B\ngit push origin main",
        // https://github.com/arbiterForge/codeArbiter/pull/169
        "bash -c \"$(cat <<'EOF'\ntidy; git push origin main next\nEOF\n)\"",
        // https://github.com/assafkip/kipi-system/pull/155
        "command gh pr merge 7",
        "env gh pr merge 7",
        "bash -c 'gh pr merge 7'",
        // https://github.com/zxkane/autonomous-dev-team/issues/64
        "git push origin HEAD:refs/heads/main",
        // https://github.com/zxkane/autonomous-dev-team/pull/9
        "git push --all",
        "git push --mirror",
        // https://github.com/me2resh/apexyard/issues/47
        "gh api -X PUT repos/acme/widgets/pulls/7/merge",
        // https://github.com/2anki/2anki.net/pull/4245
        "gh api graphql -f query='mutation { mergePullRequest(input: {pullRequestId: \"PR_7\"}) { clientMutationId } }'",
    ], "no review");
}

// https://github.com/me2resh/apexyard/pull/767
#[test]
fn a_later_commands_flag_is_not_the_repository() {
    let world = ahead_on("feature");
    world.ask("gh pr merge 7 -R acme/widgets && grep -R todo .").denies("no review");
    let calls = world.read("../home/gh-calls");
    assert!(calls.contains("--repo=acme/widgets") && !calls.contains("todo"), "{calls}");
}

// https://github.com/laurigates/claude-plugins/issues/1389
// https://github.com/gaia-react/gaia/issues/2014
#[test]
fn the_branch_is_that_of_the_directory_where_git_runs() {
    let world = ahead_on("main");
    world.sh("git worktree add -q ../wt docs");
    world.ask("git -C ../wt push -u origin HEAD").passes();
    world.ask("cd ../wt && ls && cd ../repo && git push").denies("origin/main");
}

// https://github.com/me2resh/apexyard/issues/55
#[test]
fn a_merge_is_judged_by_the_pull_requests_head() {
    let world = World::passed();
    world.sh("git checkout -q main");
    world.ask("gh pr merge 7").passes();
}

// https://github.com/me2resh/apexyard/issues/687
#[test]
fn a_number_is_looked_up_where_gh_runs() {
    let world = World::passed();
    world.sh("git init -q ../other; git -C ../other config mergeseal.enabled true");
    world.program("gh", "echo \"none in ${PWD##*/}\" >&2; exit 1");
    world.ask("cd ../other && gh pr merge 7").denies("none in other");
}

// https://github.com/yulonglin/dotfiles/pull/50
#[test]
fn a_commit_before_the_push_must_be_a_separate_command() {
    let answer = World::passed().ask("git commit -am more && git push origin HEAD:main");
    answer.denies("`git commit` runs earlier").denies("Next: Split the command");
}

// https://github.com/bazelbuild/continuous-integration/pull/2653
#[test]
fn a_pinned_merge_is_judged_by_the_only_commit_that_it_can_land() {
    let world = World::passed();
    let pinned = |revision| format!("gh pr merge 7 --match-head-commit {}", world.rev(revision));
    world.ask(&pinned("docs")).denies("no review");
    world.ask(&format!("git push origin docs:feature; {}", pinned("feature"))).passes();
}

// https://github.com/CarlosCaPe/octorato/pull/244
#[test]
fn an_agent_cannot_waive_the_review() {
    let world = ahead_on("main");
    world.ask("mergeseal overrule --reason urgent && git push").denies("a person's decision");
    world.ask("MERGESEAL_SKIP=1 SKIP_REVIEW=1 git push --no-verify").denies("no review");
}
