//! Finds, among a tool's words, those that order a merge.

use super::{
    AUTO_MERGE, NAMES_IT, STACK_TOOLS, assigned, follows_an_option, is_number, is_on, value,
};
use crate::command::among;
use crate::command::merge::Extent;
use crate::command::name::{MERGES, Name, PULL_REQUEST, READ_VERBS};
use crate::forge::Kind;
use crate::shell::{Options, Word};

/// The words that give the order.
pub struct Order {
    /// Where it starts among the arguments, and where what follows it does.
    pub at: usize,
    pub rest: usize,
    pub extent: Extent,
    pub is_automatic: bool,
    /// Whether the words fit other work just as well, as `./sort merge 1000` and `mypy land` do.
    pub is_a_guess: bool,
}

impl Order {
    fn new(at: usize, rest: usize, extent: Extent) -> Self {
        Self { at, rest, extent, is_automatic: false, is_a_guess: false }
    }

    pub fn find(program: &Name, args: &[Word]) -> Option<Self> {
        if program.orders_a_merge() {
            return Some(Self::new(0, 0, Extent::One));
        }
        let by_noun = (0..args.len()).find_map(|at| Self::around_noun(args, at));
        by_noun.or_else(|| Self::by_verb_alone(program, args))
    }

    /// Reads `pr merge`, `pr 7 merge`, `merge pr`, `merge-pr 7` and `pr update --status completed`.
    fn around_noun(args: &[Word], at: usize) -> Option<Self> {
        let name = plain(&args[at])?;
        if name.orders_a_merge() {
            // Alone, such a word is as often the name of a file, a job or a test.
            let is_of_one = names_one(&args[at + 1..]);
            return is_of_one.then(|| Self::new(at, at + 1, Extent::One));
        }
        let is_stack = name.is("stack stacks downstack");
        if !is_stack && !name.ends_in_pull_request() {
            return None;
        }
        let extent = || if is_stack { Extent::Unclear } else { Extent::One };
        let verbs = if is_stack { "merge land ship" } else { MERGES };
        let is_verb = |word: &Word| plain(word).is_some_and(|name| name.is(verbs));
        // `queue`, `complete` and the like come before a noun in other senses.
        let before = at.checked_sub(1).filter(|before| among(&args[*before], "merge land"));
        if let Some(before) = before.filter(|before| !follows_an_option(args, *before)) {
            return Some(Self::new(before, at + 1, extent()));
        }
        // `az devops invoke` writes a pull request's state from a file.
        if value(args, "--http-method").is_some_and(|it| it.as_str().eq_ignore_ascii_case("patch"))
        {
            return Some(Self::new(at, args.len(), Extent::Unclear));
        }
        let verb_at = (at + 1..args.len()).find(|next| {
            let word = &args[*next];
            let is_aside = word.as_str().starts_with('-')
                || is_number(word)
                || (follows_an_option(args, *next)
                    && !(is_verb(word) && names_one(&args[*next + 1..])));
            !is_aside
        })?;
        let verb = &args[verb_at];
        // Tools with `pr merge` often take its first letter for it.
        if is_verb(verb) || (verb == "m" && !is_stack) {
            // `queue` and `auto-merge` may have commands of their own.
            let goes_on = args.get(verb_at + 1).and_then(plain).filter(|_| verb != "merge");
            if goes_on.is_some_and(|next| next.has(READ_VERBS) || next.has("disable cancel remove"))
            {
                return None;
            }
            let mut order = Self::new(at, verb_at + 1, extent());
            order.is_automatic = verb.as_str().starts_with("auto");
            return Some(order);
        }
        let is_completed = value(args, "--status --state").is_some_and(|state| {
            state.known().is_none_or(|it| among(it.to_lowercase(), "completed merged"))
        });
        if among(verb, "update edit set") && (is_completed || is_on(args, AUTO_MERGE)) {
            return Some(Self::new(at, verb_at + 1, extent()));
        }
        if among(verb, "create new submit") && is_on(args, AUTO_MERGE) {
            let new =
                Extent::New { base: value(args, "--target-branch --target --destination --base") };
            return Some(Self::new(at, verb_at + 1, if is_stack { Extent::Unclear } else { new }));
        }
        None
    }

    /// Reads `gt merge`, `arc land`, `git-pr merge`, `gh some-extension merge` and `tool merge URL`.
    fn by_verb_alone(program: &Name, args: &[Word]) -> Option<Self> {
        let submits_to_merge = is_on(args, "--merge-when-ready")
            || (program.has(STACK_TOOLS) && is_on(args, "--queue"))
            || (is_on(args, "--submit")
                && (program.is("gerrit") || args.contains(&"gerrit".into())))
            || (program.is("gt")
                && args.first().is_some_and(|verb| among(verb, "submit s ss"))
                && Options::parse(args, "-r -t").has("-m"));
        if submits_to_merge {
            return Some(Self { is_automatic: true, ..Self::new(0, args.len(), Extent::Unclear) });
        }
        let extension = args.first().and_then(plain).filter(|_| program.is("gh"));
        if extension.is_some_and(|name| name.has("merge automerge land") && !name.has(READ_VERBS)) {
            return Some(Self::new(0, 1, Extent::Unclear));
        }
        let at = args.iter().position(|word| among(word, "merge land ship"))?;
        let (verb, rest) = (&args[at], &args[at + 1..]);
        // The words that lead up to the verb. In `gt checkout merge` they make it a branch's name.
        let is_tool = |word: &Word| Name::of(word.program()).has(STACK_TOOLS);
        let leading = (0..at).filter(|before| {
            let word = &args[*before];
            !word.as_str().starts_with('-') && (!follows_an_option(args, *before) || is_tool(word))
        });
        let leading: Vec<_> = leading.map(|before| &args[before]).collect();
        let is_for_stacks = match leading[..] {
            [] => program.has(STACK_TOOLS),
            [group] if among(group, "branch b ds") => program.has(STACK_TOOLS),
            // A launcher such as `npx` comes before the tool.
            [.., tool] => is_tool(tool) && !among(tool, "trunk town"),
        };
        let has_url = rest.iter().any(|word| Kind::of_pull_request(word.as_str()).is_some());
        let is_for_pull_requests = program.has(PULL_REQUEST) && leading.is_empty();
        // Other programs have the same short names, and merge files.
        let names_a_file = (0..rest.len()).any(|at| {
            let word = rest[at].as_str();
            word.contains('.') && !word.starts_with('-') && !follows_an_option(rest, at)
        });
        let extent = if is_for_stacks && (has_url || !names_a_file) {
            Extent::Unclear
        } else if verb == "merge" && (has_url || is_for_pull_requests) {
            Extent::One
        } else if (verb == "land" && (at == 0 || has_url))
            || (verb != "ship" && leading.len() < 2 && (program.has("gh") || is_just_one(rest)))
            || (verb == "merge" && program.has("gh") && is_just_one(rest))
        {
            Extent::Unclear
        } else {
            return None;
        };
        let is_a_guess = !(is_for_stacks || has_url || is_for_pull_requests || program.has("gh"));
        Some(Self { is_a_guess, ..Self::new(at, at + 1, extent) })
    }
}

/// Returns the parts of a word that could be a command's name, and so is no path, option or sentence.
fn plain(word: &Word) -> Option<Name> {
    let text = word.as_str();
    let is_plain = text.starts_with(char::is_alphabetic)
        && text.chars().all(|c| c.is_ascii_alphabetic() || "-_:".contains(c));
    is_plain.then(|| Name::of(text))
}

/// Returns whether the words go on to name a pull request: `7`, `PR=7` or `--id 7`.
fn names_one(rest: &[Word]) -> bool {
    let next = rest.iter().find(|word| *word != "--");
    value(rest, NAMES_IT).is_some()
        || next.is_some_and(|word| is_number(word) || assigned(word).is_some())
}

/// Returns whether a pull request is all that the words name, as in `merge 7 --squash`.
fn is_just_one(rest: &[Word]) -> bool {
    let mut operands = rest.iter().filter(|word| !word.as_str().starts_with('-'));
    let is_lone_number = rest.first().is_some_and(is_number) && operands.nth(1).is_none();
    is_lone_number
        || value(rest, "--pr --mr --pull-request").is_some()
        || rest.iter().any(|word| assigned(word).is_some())
}
