//! What the words in the name of a tool or a command say.

use super::among;

/// What the forges call a pull request, with the words run together.
pub const PULL_REQUEST: &str =
    "pr prs mr mrs pulls pullrequest pullrequests mergerequest mergerequests";
/// What they call merging one.
pub const MERGES: &str =
    "merge automerge mergeasync squashmerge land ship complete autocomplete accept enqueue queue";
pub const READ_VERBS: &str =
    "wait browse can check count describe diff download fetch find get grep inspect is list log lookup
    preview read retrieve search show snapshot status view";
const WRITE_VERBS: &str = "accept add append apply approve archive assign automerge cancel change checkout clear click close comment
    commit complete copy create delete deploy destroy disable dismiss drop edit editor enable enqueue eval evaluate exec execute fork format grant
    import insert install land launch mark merge mkdir modify move mutate patch post publish purge push put rebase reformat reject remove rename
    reopen replace reply request reset restore revert revoke run save send set ship start stash submit sync toggle transition trigger truncate update
    upload upsert write";

/// The words of a name, in lower case.
#[derive(Clone)]
pub struct Name(pub Vec<String>);

#[derive(PartialEq, Eq)]
pub enum Intent {
    Reads,
    Writes,
    /// The name has no verb that we know.
    Unclear,
}

impl Name {
    /// Splits `merge_pull_request`, `merge-pr` and `mergePullRequest` alike.
    pub fn of(name: &str) -> Self {
        let mut spaced = String::new();
        for c in name.chars() {
            if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
                spaced.push(' ');
            }
            spaced.push(if c.is_alphanumeric() { c } else { ' ' });
        }
        Self(spaced.split_whitespace().map(str::to_lowercase).collect())
    }

    /// Parts the words of `createpage`. Only verbs that begin few other words are looked for.
    pub fn unglued(&self) -> Self {
        let parted = |word: &String| {
            let mut verbs = ["create", "delete", "insert", "remove", "update", "write"].into_iter();
            let glued = verbs.find_map(|verb| Some((verb, word.strip_prefix(verb)?)));
            match glued {
                // Anything shorter is an ending, as in `updates` and `writers`.
                Some((verb, noun)) if noun.len() > 2 => vec![verb.into(), noun.into()],
                _ => vec![word.clone()],
            }
        };
        Self(self.0.iter().flat_map(parted).collect())
    }

    pub fn has(&self, words: &str) -> bool {
        self.0.iter().any(|word| among(word, words))
    }

    pub fn is_about_a_pull_request(&self) -> bool {
        self.has("pull pr prs pulls pullrequest pullrequests")
    }

    /// Returns whether the whole name, run together, is one of `words`.
    pub fn is(&self, words: &str) -> bool {
        among(self.0.concat(), words)
    }

    pub fn is_pull_request(&self) -> bool {
        self.is(PULL_REQUEST)
    }

    /// As [`Self::is_pull_request`], and also for one with an owner, as in `project-merge-request`.
    pub fn ends_in_pull_request(&self) -> bool {
        self.is_pull_request()
            || self.0.last_chunk::<2>().is_some_and(|last| among(last.concat(), PULL_REQUEST))
    }

    /// Returns whether the name is an order such as `merge-pr` or `merge-pull-request-by-squash`.
    pub fn orders_a_merge(&self) -> bool {
        let words = self.0.split(|word| word == "by").next().unwrap_or_default();
        let words = words.strip_prefix(&["gh".into()]).unwrap_or(words);
        let orders = |(verb, noun): (&String, &[String])| {
            among(verb, "merge land") && among(noun.concat(), PULL_REQUEST)
        };
        words.split_first().is_some_and(orders) || words.split_last().is_some_and(orders)
    }

    /// The verb comes first, as in `get_patch`, or last, as in `pull_request_read`.
    pub fn intent(&self) -> Intent {
        let words = &self.0;
        let is_verb = |word: &String| among(word, READ_VERBS) || among(word, WRITE_VERBS);
        let Some(first_verb) = words.iter().position(is_verb) else { return Intent::Unclear };
        let writes = if self.has("and or") {
            self.has(WRITE_VERBS)
        } else {
            let may_be_a_noun =
                first_verb > 0 || words.get(1).is_some_and(|next| among(next, "request requests"));
            let ends_in_a_read = words.last().is_some_and(|last| among(last, READ_VERBS));
            among(&words[first_verb], WRITE_VERBS) && !(may_be_a_noun && ends_in_a_read)
        };
        if writes { Intent::Writes } else { Intent::Reads }
    }
}
