//! The `release` commands of the forges' tools, with which a forge makes or deletes a tag.

use super::among;
use crate::shell::{Invocation, Options, Word};

/// One tool's words for it.
struct Spelling {
    program: &'static str,
    /// The options that name where a new tag goes.
    source: &'static str,
    /// The flags with which deleting a release deletes its tag.
    with_tag: &'static str,
    repository: &'static str,
    repository_variable: Option<&'static str>,
    /// The other options that take a value.
    valued: &'static str,
}

const SPELLINGS: [Spelling; 3] = [
    Spelling {
        program: "gh",
        source: "--target",
        with_tag: "--cleanup-tag",
        repository: "-R --repo",
        repository_variable: Some("GH_REPO"),
        valued: "--tag -t --title -n --notes -F --notes-file --notes-start-tag --discussion-category",
    },
    Spelling {
        program: "glab",
        source: "-r --ref",
        with_tag: "-t --with-tag",
        repository: "-R --repo",
        repository_variable: Some("GITLAB_REPO"),
        valued: "-a --assets-links -m --milestone -n --name -N --notes -F --notes-file --package-name -D --released-at -T --tag-message",
    },
    Spelling {
        program: "tea",
        source: "--target",
        with_tag: "--delete-tag",
        repository: "-r --repo",
        repository_variable: None,
        valued: "--tag -t --title -n --note -f --note-file -a --asset -R --remote -l --login -o --output",
    },
];

pub struct TagOrder {
    pub tags: Vec<Word>,
    /// The branch or the commit that they are to name. `None` deletes them.
    pub source: Option<Word>,
    pub repository: Option<Word>,
}

impl TagOrder {
    /// Returns `None` for any other call. That includes a release with no source, whose tag is
    /// made on the default branch.
    pub fn read(call: &Invocation) -> Option<Self> {
        let program = super::program(call.words, |name| spelling_of(name).is_some());
        let Spelling { source, with_tag, repository, repository_variable, valued, .. } =
            spelling_of(&program)?;
        let options = Options::parse(&call.words[1..], &format!("{source} {repository} {valued}"));
        let [group, _verb, operands @ ..] = &options.operands[..] else { return None };
        if !among(group, "release releases r") || options.has("-h --help") {
            return None;
        }
        let source = options.value(source).cloned();
        let tags = if source.is_some() {
            // The operands after the tag are files to attach.
            let tag = options.value("--tag").or(operands.first());
            vec![tag.cloned().unwrap_or_else(Word::unknown)]
        } else if options.has(with_tag) {
            operands.to_vec()
        } else {
            return None;
        };
        let named = options.value(repository).or_else(|| call.variable((*repository_variable)?));
        Some(Self { tags, source, repository: named.cloned() })
    }
}

fn spelling_of(program: &str) -> Option<&'static Spelling> {
    SPELLINGS.iter().find(|spelling| spelling.program == program)
}
