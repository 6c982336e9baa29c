use super::*;
use crate::command::words;

/// Returns the extent and the selector, with `*` for one that is unknown.
fn read(line: &str) -> Option<String> {
    let Merge { extent, selector, is_automatic, .. } = OtherTool::read(&words(line))?.merge;
    let extent = match extent {
        Extent::One => "one",
        Extent::New { .. } => "new",
        _ => "unclear",
    };
    let selector = selector.map(|word| format!(" {}", word.pattern())).unwrap_or_default();
    Some(format!("{extent}{selector}{}", if is_automatic { " auto" } else { "" }))
}

#[test]
fn a_merge_of_a_pull_request_is_known_in_any_tools_words() {
    for (line, expected) in [
        ("tea pr merge 7", "one 7"),
        ("tea pulls m --style squash 7", "one 7"),
        ("tea pr --login work merge -r a/b 7", "one 7"),
        ("tea --login test pr merge 7 -m -here", "one 7"),
        ("az repos pr update --id 7 --status \u{fdd0}", "one 7"),
        ("az devops invoke --resource pullRequests --http-method PATCH", "unclear"),
        ("ssh review gerrit review --submit 7,1", "unclear auto"),
        ("gh queue train merge 7", "unclear 7"),
        ("origin pr merge", "one"),
        ("origin pr merge my-branch --auto", "one my-branch auto"),
        ("origin pr merge --squash 7", "one 7"),
        ("origin pr merge --squash my-branch", "one *"),
        ("origin pr merge my-branch --retries 7", "one *"),
        ("bb pullrequest merge 7 8", "one *"),
        ("bb pr merge --all", "one *"),
        ("tool pr 7 merge", "one 7"),
        ("tool merge pr #7", "one #7"),
        ("tool pull-request land 7", "one 7"),
        ("tool merge-request accept !7", "one !7"),
        ("gitlab project-merge-request merge --iid 7", "one 7"),
        ("tool PR complete --id=7", "one 7"),
        ("tool pr auto-merge 7", "one 7 auto"),
        ("npx -y gh-axi pr merge 7", "one 7"),
        ("az repos pr update --id 7 --status completed", "one 7"),
        ("az repos pr update --status=Completed --squash true --id 7", "one 7"),
        ("az repos pr update --id 7 --auto-complete true", "one 7 auto"),
        ("az repos pr create --auto-complete --source-branch x", "new x auto"),
        ("aws codecommit merge-pull-request-by-squash --pull-request-id 7", "one 7"),
        ("make merge-pr PR=7", "one 7"),
        ("npm run pr:merge -- 7", "one 7"),
        ("python3 dev/merge_pr.py 7", "one 7"),
        ("git pr merge 7", "one 7"),
        ("hub merge https://github.com/a/b/pull/7", "one https://github.com/a/b/pull/7"),
        ("gt merge", "unclear"),
        ("gt --cwd . merge --no-interactive", "unclear"),
        ("gt --no-interactive merge", "unclear"),
        ("gt downstack merge", "unclear"),
        ("gt submit --stack --merge-when-ready", "unclear auto"),
        ("gt ss -m", "unclear auto"),
        ("npx @withgraphite/graphite-cli merge", "unclear"),
        ("git -C . spr merge", "unclear"),
        ("git town ship", "unclear"),
        ("gs branch merge", "unclear"),
        ("tool stack land", "unclear"),
        ("arc land", "unclear"),
        ("gh train merge", "unclear"),
        ("gh squash-merge 7", "unclear 7"),
        ("gh extension exec train merge", "unclear"),
        ("just merge 7", "unclear 7"),
    ] {
        assert_eq!(read(line).as_deref(), Some(expected), "{line}");
    }
}

#[test]
fn other_meanings_of_the_words_are_free() {
    for line in [
        "alembic merge",
        "alembic merge heads -m join",
        "alembic merge 1234 5678",
        "samtools merge -@ 4 out.bam a.bam",
        "svn merge -c 7 trunk",
        "hg merge 7",
        "pdftk merge a.pdf b.pdf",
        "lcov-result-merger a.info b.info",
        "hub merge origin/main",
        "git merge pr",
        "git checkout -b merge-pr 7",
        "git log pr merge",
        "man gh pr merge",
        "echo gh pr merge 7",
        "grep -r pr merge",
        "ugrep -r pr merge",
        "gitlab project-merge-request list --state merged",
        "cargo test pr merge",
        "docker build -t pr-merge .",
        "vim merge_pr.py",
        "python3 -m pytest tests/merge_pr.py",
        "tea pr merge --help",
        "tea help pr merge",
        "tea pr list --labels merge",
        "tea pr create --title merge",
        "tool merge-request list",
        "tool merge request view 7",
        "az repos pr list --status completed",
        "az repos pr update --id 7 --auto-complete false",
        "az repos pr update --id 7 --status abandoned",
        "az repos pr create --merge-commit-message x",
        "aws codecommit get-merge-options --pull-request-id 7",
        "origin pr merge 7 --disable-auto",
        "gt merge --dry-run",
        "gt submit --stack",
        "gt merge a.gff3 b.gff3",
        "gh merge-status 7",
        "av pr queue list",
        "gt create -m merge",
        "gt checkout merge",
        "gt modify -m landing",
        "npm run build land",
        "renovate --automerge",
        "task complete 7",
    ] {
        assert_eq!(read(line), None, "{line}");
    }
}

#[test]
fn text_that_cannot_be_parsed_is_searched_for_such_calls() {
    for (text, holds_one) in [
        (r#"{"command":"cd x && gt merge"#, true),
        ("if (( ; then\n  tea pr merge 7", true),
        ("echo 'we land soon'; alembic merge heads", false),
    ] {
        assert_eq!(OtherTool::is_in(text), holds_one, "{text}");
    }
}
