//! Works out the arguments that words stand for.

use std::mem;
use std::path::PathBuf;

use super::state::{Scope, State};
use super::syntax::{Node, Parameter, Part, PartKind, Text};
use super::walk::{PathState, Walker};
use super::word::FAILED;
use super::{ExitStatus, Programs, UNKNOWN, Word, limits, pattern, syntax};

/// The longest value that is trimmed by a pattern, which takes quadratic time.
const LONGEST_TRIMMED: usize = 1024;

/// The arguments that one word has given so far.
#[derive(Default)]
struct Fields {
    done: Vec<Word>,
    current: Option<String>,
    /// Whether `current` holds an unquoted expansion.
    is_loose: bool,
}

impl Fields {
    fn push(&mut self, text: &str) {
        let current = self.current.get_or_insert_default();
        if current.len() + text.len() <= limits::TEXT {
            current.push_str(text);
        } else {
            current.push(UNKNOWN);
        }
    }

    fn push_split(&mut self, text: &str, separators: &str) {
        for (index, piece) in text.split(|c| separators.contains(c)).enumerate() {
            if index > 0 {
                self.end();
            }
            if !piece.is_empty() {
                self.push(piece);
                self.is_loose = true;
            }
        }
    }

    fn end(&mut self) {
        let is_loose = mem::take(&mut self.is_loose);
        let word = self.current.take().map(Word::from);
        let may_split = |word: &Word| is_loose && word.is_opaque() && word != FAILED;
        self.done
            .extend(word.map(|word| if may_split(&word) { Word::unknown_many() } else { word }));
    }
}

impl<P: Programs> Walker<'_, P> {
    /// Expands a command's words. Globs are left as they were written.
    pub fn fields(&mut self, words: &[Text], way: &mut PathState<P>) -> Vec<Word> {
        let mut fields = Fields::default();
        for word in words {
            for part in word {
                for (index, value) in self.part(part, way).iter().enumerate() {
                    if index > 0 {
                        fields.end();
                    }
                    if part.quoted || matches!(part.kind, PartKind::Literal(_)) {
                        fields.push(value.as_str());
                        fields.is_loose |= value.may_split();
                    } else {
                        fields.push_split(value.as_str(), separators(&way.scope).as_str());
                    }
                }
            }
            fields.end();
        }
        fields.done
    }

    /// Expands the list of a `for`, with its globs.
    pub fn items(&mut self, words: &[Text], way: &mut PathState<P>) -> Vec<Word> {
        let is_glob = |part: &Part| {
            !part.quoted
                && matches!(&part.kind, PartKind::Literal(text) if text.contains(['*', '?']))
        };
        let mut items = Vec::new();
        for word in words {
            for field in self.fields(std::slice::from_ref(word), way) {
                let is_listed = word.iter().any(is_glob) && !self.is_spent();
                let found = is_listed.then(|| matching_paths(&field, &way.scope)).flatten();
                self.spend_steps(found.as_ref().map_or(0, Vec::len) * 4);
                items.extend(found.unwrap_or_else(|| vec![field]));
            }
        }
        items
    }

    /// Expands text that is not split, such as the value of an assignment.
    pub fn string(&mut self, text: &Text, way: &mut PathState<P>) -> Word {
        let mut fields = Fields::default();
        for part in text {
            fields.push(Word::join(&self.part(part, way), " ").as_str());
        }
        fields.current.unwrap_or_default().into()
    }

    /// Expands a pattern, in which only what is unquoted is special.
    pub fn glob(&mut self, text: &Text, way: &mut PathState<P>) -> String {
        let mut glob = String::new();
        for part in text {
            for c in Word::join(&self.part(part, way), " ").as_str().chars() {
                glob.extend((part.quoted && "*?[]\\".contains(c)).then_some('\\'));
                // An extended glob is not worked out.
                glob.push(if !part.quoted && c == '(' { UNKNOWN } else { c });
            }
        }
        glob
    }

    /// Returns the expression, expanded. It is not worked out, so all that it assigns is unknown.
    pub fn arithmetic(&mut self, expression: &Text, way: &mut PathState<P>) -> Word {
        let expression = self.string(expression, way);
        forget_assigned(expression.as_str(), &mut way.scope);
        expression
    }

    fn part(&mut self, part: &Part, way: &mut PathState<P>) -> Vec<Word> {
        let values = match &part.kind {
            PartKind::Literal(text) => vec![text.as_str().into()],
            PartKind::Parameter(parameter) => self.parameter(parameter, way),
            PartKind::Command(node) => vec![self.capture(node, way)],
            PartKind::Arithmetic(expression) => {
                self.arithmetic(expression, way);
                vec![Word::unknown()]
            }
            PartKind::Process(node) => {
                let (content, name) = (self.capture(node, way), "/proc/self/fd/63");
                let lines = if content == *"" { content } else { format!("{content}\n").into() };
                way.files.write(name.into(), &lines, false);
                vec![name.into()]
            }
        };
        self.spend(values.iter().map(|value| 8 + value.as_str().len()).sum());
        values
    }

    /// Runs a substitution, and returns each way that it could end, with its value.
    pub fn outcomes(&mut self, node: &Node, way: &PathState<P>) -> Vec<(PathState<P>, Word)> {
        let mut inner = State { output: Some(String::new()), ..way.clone() };
        inner.scope.errexit = false;
        let outcome = |ended: PathState<P>| {
            let printed = ended.output.unwrap_or_default().trim_end_matches('\n').into();
            (
                State {
                    files: ended.files,
                    facts: ended.facts,
                    status: ended.status,
                    ..way.clone()
                },
                printed,
            )
        };
        self.subshell(node, inner).into_iter().map(outcome).collect()
    }

    /// Runs a substitution, and returns its value whichever way it goes.
    fn capture(&mut self, node: &Node, way: &mut PathState<P>) -> Word {
        let join = |(all, value): (PathState<P>, Word), (one, other): (PathState<P>, Word)| {
            (all.join(&one), if value == other { value } else { Word::unknown() })
        };
        let Some((ended, value)) = self.outcomes(node, way).into_iter().reduce(join) else {
            return Word::unknown();
        };
        *way = ended;
        value
    }

    fn parameter(&mut self, parameter: &Parameter, way: &mut PathState<P>) -> Vec<Word> {
        let Parameter { name, index, operator, argument } = parameter;
        let index = index.as_ref().map(|index| self.string(index, way));
        let selector = index.as_ref().map_or(name.as_str(), Word::as_str);
        let mut values = match (name.as_str(), way.status) {
            ("?", ExitStatus::Success) => vec!["0".into()],
            ("?", ExitStatus::Failure) => vec![FAILED.into()],
            _ => way.scope.values(name),
        };
        if index.is_some() || matches!(*operator, "other" | "/" | "//" | ":") {
            self.programs.is_made_from(&values);
        }
        if !matches!(selector, "@" | "*") {
            values = match index.as_ref().map(Word::as_str) {
                // Zsh takes the bare name of an array for all its items.
                None if values.len() > 1 && name != "BASH_SOURCE" => values,
                None | Some("0") => {
                    values.iter().take(1).map(|value| value.as_str().into()).collect()
                }
                // Bash counts items from 0, and zsh from 1.
                Some(_) => vec![Word::unknown()],
            };
        }
        let is_list = selector == "@";
        let values = match *operator {
            "" => values,
            "len" if matches!(selector, "@" | "*") && !values.iter().any(Word::is_opaque) => {
                return vec![values.len().to_string().into()];
            }
            ":-" | "-" | ":=" | "=" | ":+" | "+" | ":?" | "?" => {
                self.default(parameter, values, way)
            }
            ":" if is_list => {
                let start = self.string(argument, way).as_str().trim().parse::<usize>().ok();
                let skipped = start.map(|start| start.saturating_sub(usize::from(name == "@")));
                skipped.map_or_else(
                    || vec![Word::unknown_many()],
                    |count| values.into_iter().skip(count).collect(),
                )
            }
            _ => {
                let argument = self.glob(argument, way);
                if self.is_spent() {
                    return vec![Word::unknown()];
                }
                self.spend_steps(values.iter().map(|value| value.as_str().len() / 2).sum());
                let edit = |value: &Word| {
                    edit(value, operator, &argument).map_or_else(Word::unknown, Word::from)
                };
                values.iter().map(edit).collect()
            }
        };
        if is_list || values.len() == 1 { values } else { vec![Word::join(&values, " ")] }
    }

    fn default(
        &mut self,
        parameter: &Parameter,
        values: Vec<Word>,
        way: &mut PathState<P>,
    ) -> Vec<Word> {
        let Parameter { name, operator, argument, .. } = parameter;
        let is_missing = match &values[..] {
            [only] if only.is_opaque() => None,
            [only] => Some(operator.starts_with(':') && only == ""),
            all => Some(all.is_empty()),
        };
        let is_alternative = operator.ends_with('+');
        match is_missing.map(|is_missing| is_missing != is_alternative) {
            Some(false) if is_alternative => Vec::new(),
            Some(false) => values,
            Some(true) => {
                let value = self.string(argument, way);
                if operator.ends_with('=') {
                    way.scope.assign(name, vec![value.clone()]);
                }
                vec![value]
            }
            None => {
                let value = self.string(argument, way);
                // Of `${FORCE:+--force}`, the option is the worse case; of a dry run, its absence.
                match value.as_str() {
                    "-n" | "--dry-run" if is_alternative => Vec::new(),
                    option if is_alternative && option.starts_with('-') => vec![value],
                    _ => vec![Word::unknown()],
                }
            }
        }
    }
}

pub fn forget_assigned(arithmetic: &str, scope: &mut Scope) {
    if ["=", "++", "--"].iter().any(|mark| arithmetic.replace("==", "").contains(mark)) {
        let names = arithmetic.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        names.filter(|name| syntax::is_name(name)).for_each(|name| scope.forget(name));
    }
}

pub fn separators(scope: &Scope) -> Word {
    let set = scope.variables.get("IFS").and_then(|variable| variable.values.first());
    set.filter(|value| value.known().is_some()).cloned().unwrap_or_else(|| " \t\n".into())
}

/// Applies an operator such as the `#` of `${ref#origin/}`.
fn edit(value: &Word, operator: &str, argument: &str) -> Option<String> {
    let is_plain = |text: &str| !text.is_empty() && !text.contains(['*', '?', '[', '\\', UNKNOWN]);
    if operator == "#" && is_plain(argument) && value.as_str().starts_with(argument) {
        return Some(value.as_str()[argument.len()..].into());
    }
    let text = value
        .known()
        .filter(|text| text.len() <= LONGEST_TRIMMED && !argument.contains(UNKNOWN))?;
    let mut cuts = (0..=text.len()).filter(|at| text.is_char_boundary(*at));
    let starts = |at: &usize| pattern::matches(argument, &text[..*at]);
    let ends = |at: &usize| pattern::matches(argument, &text[*at..]);
    Some(match operator {
        "#" => text[cuts.find(starts).unwrap_or(0)..].into(),
        "##" => text[cuts.rfind(starts).unwrap_or(0)..].into(),
        "%" => text[..cuts.rfind(ends).unwrap_or(text.len())].into(),
        "%%" => text[..cuts.find(ends).unwrap_or(text.len())].into(),
        _ => return None,
    })
}

/// Returns the paths that fit `glob` now, if there are any.
pub fn matching_paths(glob: &Word, scope: &Scope) -> Option<Vec<Word>> {
    let mut found = vec![String::new()];
    for component in glob.known()?.split_inclusive('/') {
        let name = component.trim_end_matches('/');
        let slash = &component[name.len()..];
        let within = |start: &String| -> Vec<String> {
            if !name.contains(['*', '?']) {
                return vec![format!("{start}{component}")];
            }
            let entries =
                scope.path(&start.as_str().into()).and_then(|dir: PathBuf| dir.read_dir().ok());
            let names = entries
                .into_iter()
                .flatten()
                .flatten()
                .filter_map(|entry| entry.file_name().into_string().ok());
            let shown = names.filter(|found| name.starts_with('.') || !found.starts_with('.'));
            shown
                .filter(|found| pattern::matches(name, found))
                .map(|found| format!("{start}{found}{slash}"))
                .collect()
        };
        found = found.iter().flat_map(within).take(limits::ROUNDS + 1).collect();
        if found.len() > limits::ROUNDS {
            return Some(vec![pattern::loosen(glob.as_str()).into()]);
        }
    }
    found.sort();
    let exists = |path: &Word| {
        scope
            .path(path)
            .is_some_and(|at| at.is_dir() || (at.exists() && !path.as_str().ends_with('/')))
    };
    Some(found.into_iter().map(Word::from).filter(exists).collect::<Vec<_>>())
        .filter(|paths| !paths.is_empty())
}
