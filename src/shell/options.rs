//! Reads a program's arguments as getopt, git and gh do.
//!
//! Each list of option names here is one string, such as `"-b --branch"`.

use super::Word;

#[derive(Debug, Default)]
pub struct Options {
    found: Vec<(String, Option<Word>)>,
    pub operands: Vec<Word>,
    /// How many operands came before `--`, if that was given.
    pub before_dashes: Option<usize>,
}

impl Options {
    /// Reads options wherever they stand. Those in `valued` take a value.
    pub fn parse(args: &[Word], valued: &str) -> Self {
        Self::read(args, valued, None, false)
    }

    /// Reads options up to the first operand, as a program that runs another must.
    pub fn leading(args: &[Word], valued: &str) -> Self {
        Self::read(args, valued, None, true)
    }

    /// Like [`Self::parse`], where the start of a name in `valued` or `flags` stands for all of it.
    pub fn abbreviated(args: &[Word], valued: &str, flags: &str) -> Self {
        Self::read(args, valued, Some(flags), false)
    }

    fn read(args: &[Word], valued: &str, flags: Option<&str>, leading: bool) -> Self {
        let mut options = Self::default();
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            let text = arg.as_str();
            if text == "--" {
                options.before_dashes = Some(options.operands.len());
                break;
            } else if text.starts_with("--") || is_long_with_one_dash(text, valued) {
                let (name, value) =
                    text.split_once('=').map_or((text, None), |(n, v)| (n, Some(v)));
                let name = flags.map_or(name.into(), |flags| complete(name, valued, flags));
                let next = || listed(valued, &name).then(|| args.next().cloned()).flatten();
                let value = value.map(Word::from).or_else(next);
                options.found.push((name, value));
            } else if text.len() > 1 && text.starts_with('-') {
                for (at, letter) in text.char_indices().skip(1) {
                    let (name, rest) = (format!("-{letter}"), &text[at + letter.len_utf8()..]);
                    if listed(valued, &name) || rest.starts_with('=') {
                        let joined = Some(rest).filter(|rest| !rest.is_empty());
                        let joined =
                            joined.map(|rest| rest.strip_prefix('=').unwrap_or(rest).into());
                        options.found.push((name, joined.or_else(|| args.next().cloned())));
                        break;
                    }
                    options.found.push((name, None));
                }
            } else {
                options.operands.push(arg.clone());
                if leading {
                    break;
                }
            }
        }
        options.operands.extend(args.cloned());
        options
    }

    /// Returns whether one of `names` is on: given, and not undone by `--no-NAME` or `=false`.
    pub fn has(&self, names: &str) -> bool {
        let undoes = |given: &str| {
            given.strip_prefix("--no-").is_some_and(|rest| listed(names, &format!("--{rest}")))
        };
        let last = self.found.iter().rfind(|(name, _)| listed(names, name) || undoes(name));
        last.is_some_and(|(name, value)| {
            listed(names, name) && value.as_ref().is_none_or(|value| value != "false")
        })
    }

    /// Returns whether no option was given other than `names`.
    pub fn only(&self, names: &str) -> bool {
        self.found.iter().all(|(name, _)| listed(names, name))
    }

    pub fn value<'a>(&'a self, names: &'a str) -> Option<&'a Word> {
        self.values(names).next_back()
    }

    pub fn values<'a>(&'a self, names: &'a str) -> impl DoubleEndedIterator<Item = &'a Word> {
        let given = self.found.iter().filter(move |(name, _)| listed(names, name));
        given.filter_map(|(_, value)| value.as_ref())
    }

    /// Returns the name of each option that was given.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.found.iter().map(|(name, _)| name.as_str())
    }

    /// Returns every operand, and the value of every option.
    pub fn all_words(&self) -> impl Iterator<Item = &Word> {
        self.operands.iter().chain(self.found.iter().filter_map(|(_, value)| value.as_ref()))
    }

    pub fn after_first_operand(&self) -> &[Word] {
        self.operands.get(1..).unwrap_or_default()
    }

    pub fn operand(&self, index: usize) -> Option<&str> {
        self.operands.get(index).map(Word::as_str)
    }
}

fn listed(names: &str, name: &str) -> bool {
    names.split_ascii_whitespace().any(|listed| listed == name)
}

/// Tells an option such as Go's `-coverprofile` from a cluster of letters.
fn is_long_with_one_dash(arg: &str, valued: &str) -> bool {
    let name = arg.split_once('=').map_or(arg, |(name, _)| name);
    name.len() > 2 && name.starts_with('-') && listed(valued, name)
}

fn complete(name: &str, valued: &str, flags: &str) -> String {
    let all = || valued.split_ascii_whitespace().chain(flags.split_ascii_whitespace());
    let find = |start: &str| {
        all().find(|full| *full == start).or_else(|| all().find(|full| full.starts_with(start)))
    };
    let negated = || Some(format!("--no-{}", &find(&name.replacen("--no-", "--", 1))?[2..]));
    find(name).map(str::to_owned).or_else(negated).unwrap_or_else(|| name.into())
}
