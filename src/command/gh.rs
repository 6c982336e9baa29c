//! The arguments of gh, and of glab, which has the same form.

use super::{Extent, Merge, Via, among};
use crate::shell::{Invocation, Options, Word};

/// Commands that gh has, which therefore are no aliases.
const GROUPS: &str = "alias api attestation auth browse cache codespace completion config extension gist \
    gpg-key help issue label org pr project release repo ruleset run search secret ssh-key status variable version workflow";
const PR_VERBS: &str = "checkout checks close comment create diff edit list lock merge new ready reopen revert review status unlock update-branch view";
const GLAB_VALUED: &str = "-R --repo -m --message --squash-message --sha";
const GLAB_CREATE_VALUED: &str = "-R --repo -s --source-branch -b --target-branch -t --title -d --description -a --assignee -l --label -m --milestone -H --head -i --related-issue --reviewer";
const API_VALUED: &str = "-X --method -f --raw-field -F --field -H --header --input -q --jq -t --template -p --preview --hostname --cache -R --repo -d --data --form";

/// One command, such as `gh pr merge 7`.
pub struct GhCall {
    /// The first word that is no option, such as `pr`; empty if there is none.
    pub group: Word,
    /// The second, such as `merge`; empty if there is none.
    pub verb: Word,
    /// All the other words.
    pub args: Vec<Word>,
    /// Set for `gh api`, which has an address where the others have a verb.
    pub api: Option<ApiCall>,
}

/// One `gh api`.
pub struct ApiCall {
    pub options: Options,
    /// In upper case.
    pub method: Word,
}

impl GhCall {
    /// Reads all that follows the program's name.
    pub fn read(words: &[Word]) -> Self {
        let mut call =
            Self { group: Word::default(), verb: Word::default(), args: Vec::new(), api: None };
        let mut names_seen = 0;
        for (at, word) in words.iter().enumerate() {
            let is_value = call.args.last().is_some_and(|last| among(last, "-R --repo"));
            if names_seen == 2 || is_value || word.as_str().starts_with('-') {
                call.args.push(word.clone());
                continue;
            }
            names_seen += 1;
            if names_seen == 2 {
                call.verb = word.clone();
                continue;
            }
            call.group = word.clone();
            if word == "api" {
                call.api = Some(ApiCall::read(&words[at + 1..]));
                break;
            }
        }
        call
    }

    /// Takes `gh pr "$verb"` for a merge. In a glance any argument of a function is unknown, and a
    /// call that spells a merge is read apart.
    #[must_use]
    pub fn at_its_worst(mut self, call: &Invocation) -> Self {
        let is_hinted = self.group == *"pr" || self.verb == *"merge";
        if is_hinted && !call.is_glanced && self.group.may_be("pr") && self.verb.may_be("merge") {
            // An unknown that splits may hold the number too.
            if self.verb.may_split() && self.args.iter().all(|arg| arg.as_str().starts_with('-')) {
                self.args.push(Word::unknown());
            }
            (self.group, self.verb) = ("pr".into(), "merge".into());
        }
        self
    }

    /// Returns whether gh lacks this command, so that it is an alias or an extension.
    pub fn may_be_alias(&self) -> bool {
        let Self { group, verb, .. } = self;
        group != ""
            && (!among(group, GROUPS)
                || verb == "exec"
                || (group == "pr" && verb != "" && !among(verb, PR_VERBS)))
    }

    pub fn options(&self) -> Options {
        Options::parse(&self.args, valued(self.group.as_str(), self.verb.as_str()))
    }

    /// Returns the words that an alias stands for. Its arguments fill `$1` and so on, and those left
    /// over are added to the end.
    pub fn expand_alias(text: &str, arguments: &[Word]) -> Option<Vec<Word>> {
        let (mut text, mut extra) = (text.to_owned(), Vec::new());
        for (index, argument) in arguments.iter().enumerate() {
            if text.contains('$') {
                text = text.replace(&format!("${}", index + 1), argument.as_str());
            } else {
                extra.push(argument.clone());
            }
        }
        Some(shlex::split(&text)?.into_iter().map(Word::from).chain(extra).collect())
    }

    /// Reads the call as glab's. Returns the merge that it asks for, and the repository that it names.
    pub fn merge_on_gitlab(&self, call: &Invocation) -> Option<(Merge, Option<Word>)> {
        let creates = among(&self.verb, "create new");
        let options =
            Options::parse(&self.args, if creates { GLAB_CREATE_VALUED } else { GLAB_VALUED });
        if self.group != *"mr" || options.has("-h --help") {
            return None;
        }
        // GitLab runs such a line of a comment as a command.
        let says_merge = |text: &Word| text.as_str().lines().any(|line| line.trim() == "/merge");
        let selector = options.operands.first().cloned();
        let via = Via::of_call(call, None);
        // glab waits for the pipeline unless it is told not to.
        let mut merge = Merge { via, selector, is_automatic: true, ..Merge::default() };
        match self.verb.as_str() {
            "merge" | "accept" => {
                merge.pinned = options.value("--sha").cloned();
                merge.is_automatic =
                    options.value("--auto-merge").is_none_or(|is_on| is_on != "false");
            }
            "note" | "comment" if options.values("-m --message").any(says_merge) => {
                merge.selector = options.operands.iter().find(|word| *word != "create").cloned();
            }
            _ if creates && options.has("--auto-merge") => {
                merge.selector = options.value("-s --source-branch").cloned();
                merge.extent = Extent::New { base: options.value("-b --target-branch").cloned() };
            }
            _ => return None,
        }
        let url = merge.selector.as_ref().filter(|selector| selector.as_str().contains("://"));
        let named = url.or(options.value("-R --repo")).or_else(|| call.variable("GITLAB_REPO"));
        let named = named.cloned();
        Some((merge, named))
    }

    /// Returns whether it surely changes nothing, here or on the forge.
    pub fn only_reads(&self) -> bool {
        match &self.api {
            Some(api) => api.method == *"GET",
            None => {
                among(&self.group, "search help status version")
                    || self.verb == *""
                    || among(&self.verb, "view list diff checks status watch")
            }
        }
    }
}

/// Returns the options of a command that take a value.
fn valued(group: &str, verb: &str) -> &'static str {
    match (group, verb) {
        ("alias", _) => "",
        ("pr", "merge") => {
            "-R --repo -A --author-email -b --body -F --body-file -t --subject --match-head-commit"
        }
        ("issue", "develop") => "-R --repo -b --base -n --name --branch-repo",
        ("repo", "create" | "new") => {
            "-d --description -h --homepage -r --remote -s --source -t --team"
        }
        _ => {
            "-R --repo -B --base -H --head -b --body --branch -F --body-file -t --title -T --template -a --assignee -l --label \
              -m --milestone -p --project -r --reviewer --add-label --remove-label --add-reviewer --add-assignee -c --comment \
              --json -q --jq -s --source --state -L --limit"
        }
    }
}

impl ApiCall {
    /// Reads all that follows `api`.
    pub fn read(args: &[Word]) -> Self {
        let options = Options::parse(args, API_VALUED);
        let method = match options.value("-X --method") {
            Some(method) => method.as_str().to_uppercase().into(),
            None if options
                .value("-f --raw-field -F --field --input -d --data --form")
                .is_some() =>
            {
                "POST".into()
            }
            None => "GET".into(),
        };
        Self { options, method }
    }
}

#[test]
fn commands_that_read_are_told_from_those_that_may_write() {
    for (line, only_reads) in [
        ("pr view 7", true),
        ("-R a/b pr diff", true),
        ("search code merge", true),
        ("api repos/a/b/pulls", true),
        ("api -X get search/issues -f q=x", true),
        ("pr -R a/b merge 7", false),
        ("api repos/a/b/issues -f title=x", false),
        ("api --method=PUT repos/a/b/pulls/7/merge", false),
    ] {
        assert_eq!(GhCall::read(&super::words(line)).only_reads(), only_reads, "{line}");
    }
}
