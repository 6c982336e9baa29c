//! The arguments of gh, and of glab, which has the same form.

use super::among;
use crate::shell::{Options, Word};

const API_VALUED: &str = "-X --method -f --raw-field -F --field -H --header --input -q --jq -t --template -p --preview --hostname --cache -R --repo";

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

impl ApiCall {
    fn read(args: &[Word]) -> Self {
        let options = Options::parse(args, API_VALUED);
        let method = match options.value("-X --method") {
            Some(method) => method.as_str().to_uppercase().into(),
            None if options.value("-f --raw-field -F --field --input").is_some() => "POST".into(),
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
