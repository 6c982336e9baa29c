//! The builtins that change the shell itself.

use std::mem;
use std::path::Path;
use std::rc::Rc;

use super::expand::{forget_assigned, separators};
use super::files::path_word;
use super::state::{Environment, Jump, Scope, State, Variable};
use super::walk::{PathState, PathStates, Walker};
use super::{ExitStatus, Facts, Options, Programs, UNKNOWN, Word, condition, syntax};

impl<P: Programs> Walker<'_, P> {
    /// Returns `None`, and leaves `way` alone, if this is no such builtin.
    pub fn builtin(&mut self, words: &[Word], way: &mut PathState<P>) -> Option<PathStates<P>> {
        let (name, args) = (words[0].as_str(), &words[1..]);
        let count = || args.first().and_then(|count| count.as_str().parse().ok()).unwrap_or(1);
        let mut status = ExitStatus::Success;
        match name {
            ":" | "true" => {}
            "false" => status = ExitStatus::Failure,
            "test" => status = condition::test(args).into(),
            "[" => status = condition::test(args.split_last()?.1).into(),
            "cd" | "pushd" | "popd" => return Some(change_directory(name, args, mem::take(way))),
            "eval" => return Some(self.text(&Word::join(args, " "), mem::take(way))),
            "source" | "." => return Some(self.source(args, mem::take(way))),
            "export" | "local" | "declare" | "typeset" | "readonly" => {
                declare(name, args, &mut way.scope);
            }
            "unset" => unset(args, &mut way.scope),
            "let" => {
                for expression in args {
                    forget_assigned(expression.as_str(), &mut way.scope);
                }
                status = ExitStatus::Either;
            }
            "set" => set(args, &mut way.scope),
            "shift"
                if args.iter().any(Word::is_opaque)
                    || way.scope.arguments.iter().any(Word::may_split) =>
            {
                way.scope.arguments = [Word::unknown_many()].into();
            }
            "shift" => match way.scope.arguments.get(count()..) {
                Some(rest) => way.scope.arguments = rest.into(),
                None => status = ExitStatus::Failure,
            },
            "read" => status = read(args, way),
            "mapfile" | "readarray" => {
                let options = Options::parse(args, "-d -n -O -s -u -C -c");
                way.scope
                    .assign(options.operand(0).unwrap_or("MAPFILE"), vec![Word::unknown_many()]);
            }
            "getopts" => status = getopts(args, &mut way.scope),
            "alias" => {
                for (name, value) in args.iter().filter_map(|arg| arg.as_str().split_once('=')) {
                    way.scope.aliases.set(name.into(), value.into());
                }
            }
            "trap" => {
                let mut operands = Options::leading(args, "").operands.into_iter();
                let action = operands
                    .next()
                    .filter(|action| action != "-" && !way.scope.traps.contains(action));
                way.scope.traps.extend(action);
            }
            "break" => way.jump = Some(Jump::Break(count())),
            "continue" => way.jump = Some(Jump::Continue(count())),
            "exit" | "return" => {
                way.jump = Some(if name == "exit" { Jump::Exit } else { Jump::Return });
                status = args
                    .first()
                    .map_or(way.status, |code| code.known().map(|code| code == "0").into());
            }
            _ => return None,
        }
        Some(vec![mem::take(way).with_status(status)])
    }
}

fn change_directory<F: Facts>(name: &str, args: &[Word], mut way: State<F>) -> Vec<State<F>> {
    let failed = way.clone().with_status(ExitStatus::Failure);
    let scope = &mut way.scope;
    let target: Option<Rc<Path>> = match (name, Options::parse(args, "").operands.first()) {
        ("cd", None) => scope.path(&scope.value("HOME")).map(Into::into),
        ("cd", Some(back)) if back == "-" => scope.path(&scope.value("OLDPWD")).map(Into::into),
        ("popd", _) | (_, None) => scope.dir_stack.pop().flatten(),
        (_, Some(dir)) if dir.as_str().contains('*') => None,
        (_, Some(dir)) => scope.path(dir).map(Into::into),
    };
    let is_certain = target.as_ref().is_some_and(|dir| way.files.is_dir(dir));
    let old = mem::replace(&mut scope.dir, target);
    let values = vec![path_word(old.as_deref())];
    scope.variables.set("OLDPWD".into(), Variable { values, exported: false });
    if name == "pushd" {
        scope.dir_stack.push(old);
    }
    [way.with_status(ExitStatus::Success)]
        .into_iter()
        .chain((!is_certain).then_some(failed))
        .collect()
}

fn declare(builtin: &str, args: &[Word], scope: &mut Scope) {
    let options = Options::parse(args, "");
    if options.has("-f -F -p") {
        return;
    }
    for operand in &options.operands {
        // Values that were spelt out are assigned apart. This one came from an expansion.
        let (name, value) = operand
            .as_str()
            .split_once('=')
            .map_or((operand.as_str(), None), |(n, v)| (n, Some(v)));
        if !syntax::is_name(name) {
            continue;
        }
        let old = scope.variables.get(name).cloned();
        if !matches!(builtin, "export" | "readonly")
            && !options.has("-g")
            && !scope.hidden.contains_key(name)
        {
            scope.hidden.set(name.into(), old.clone());
            if old.is_none() && crate::env::var(name).is_none() {
                scope.assign(name, Vec::new());
            }
        }
        if let Some(value) = value {
            scope.assign(name, vec![value.into()]);
        }
        // With `+x` it is taken out of the environment, which is as much a change.
        if builtin == "export" || options.has("-x") || options.operand(0) == Some("+x") {
            scope.export(name, scope.values(name));
        }
    }
}

fn unset(args: &[Word], scope: &mut Scope) {
    let options = Options::parse(args, "");
    for name in options.operands.iter().map(Word::as_str) {
        if options.has("-f") {
            scope.functions.edit().remove(name);
        } else if syntax::is_name(name) {
            scope.export(name, Vec::new());
        } else if name.starts_with(UNKNOWN) {
            scope.environment = scope.environment.max(Environment::Doubtful);
        }
    }
}

/// Applies the options that start `args`, and returns the rest with all the letters turned on.
pub fn set_options<'a>(mut args: &'a [Word], scope: &mut Scope) -> (&'a [Word], String) {
    let mut letters = String::new();
    while let [first, rest @ ..] = args
        && let Some(cluster) = first.as_str().strip_prefix(['-', '+'])
    {
        args = rest;
        let on = first.as_str().starts_with('-');
        match cluster {
            "" | "-" => break,
            "-rcfile" | "-init-file" => args = args.get(1..).unwrap_or_default(),
            _ if cluster.starts_with('-') => {}
            _ => {
                for letter in cluster.chars() {
                    let mut name = "";
                    if let ('o' | 'O', [long, rest @ ..]) = (letter, args) {
                        (name, args) = (long.as_str(), rest);
                    }
                    match (letter, name) {
                        ('e', _) | (_, "errexit") => scope.errexit = on,
                        ('a', _) | (_, "allexport") => scope.allexport = on,
                        (_, "pipefail") => scope.pipefail = on,
                        _ => letters.extend(on.then_some(letter)),
                    }
                }
            }
        }
    }
    (args, letters)
}

fn set(args: &[Word], scope: &mut Scope) {
    let (rest, _) = set_options(args, scope);
    if !rest.is_empty() || args.last().is_some_and(|last| last == "--") {
        scope.arguments = rest.into();
    }
}

fn read<F: Facts>(args: &[Word], way: &mut State<F>) -> ExitStatus {
    let options = Options::parse(args, "-a -d -i -n -N -p -t -u");
    let mut names: Vec<_> =
        options.operands.iter().map(Word::as_str).filter(|name| syntax::is_name(name)).collect();
    if names.is_empty() {
        names.push("REPLY");
    }
    let input = way.input.clone().filter(|_| options.only("-r -p -s -d"));
    let whole = options.value("-d").is_some();
    let Some(input) = input.as_ref().and_then(Word::known).filter(|input| input.len() < 1 << 16)
    else {
        for name in names.into_iter().chain(options.value("-a").map(Word::as_str)) {
            way.scope.assign(name, vec![Word::unknown_many()]);
        }
        way.input.take_if(|input| input.is_opaque());
        return ExitStatus::Either;
    };
    let split = input.split_once('\n').filter(|_| !whole);
    let (line, rest) = split.unwrap_or((input, ""));
    way.input = Some(rest.into());
    let separators = separators(&way.scope);
    let separates = |c| separators.as_str().contains(c);
    let is_blank = |c: char| c.is_whitespace() && separates(c);
    let mut line = line.trim_matches(is_blank);
    for (index, name) in names.iter().enumerate() {
        let (field, rest) =
            line.split_once(separates).filter(|_| index + 1 < names.len()).unwrap_or((line, ""));
        way.scope.assign(name, vec![field.into()]);
        line = rest.trim_start_matches(is_blank);
    }
    if whole { ExitStatus::Either } else { Some(split.is_some()).into() }
}

fn getopts(args: &[Word], scope: &mut Scope) -> ExitStatus {
    let name = args.get(1).map(Word::as_str).filter(|name| syntax::is_name(name));
    if let Some(status) = name.and_then(|name| next_option(args, name, scope)) {
        return status;
    }
    for name in ["OPTARG", "OPTIND"].into_iter().chain(name) {
        scope.assign(name, vec![Word::unknown()]);
    }
    ExitStatus::Either
}

/// Takes one option as `getopts` does. Returns `None` for a cluster, a mistake or an unknown word.
fn next_option(args: &[Word], name: &str, scope: &mut Scope) -> Option<ExitStatus> {
    let letters = args[0].known().filter(|_| args.len() == 2)?;
    let index = scope.variables.get("OPTIND").and_then(|index| index.values.first());
    let mut index: usize = index.map_or(Some(1), |index| index.as_str().parse().ok())?;
    let arguments = Rc::clone(&scope.arguments);
    let word = arguments.get(index.checked_sub(1)?).cloned().unwrap_or_default();
    let is_option = word.may_be(&format!("-{UNKNOWN}")) && word != *"-" && word != *"--";
    index += usize::from(is_option || word == *"--");
    if is_option {
        let (letter, joined) = word.as_str().strip_prefix('-')?.split_at_checked(1)?;
        let value = match (letters.split_once(letter)?.1.starts_with(':'), joined) {
            (true, "") => {
                index += 1;
                arguments.get(index - 2).filter(|value| !value.may_split())?.clone()
            }
            (true, _) | (false, "") => joined.into(),
            (false, _) => return None,
        };
        scope.assign(name, vec![letter.into()]);
        scope.assign("OPTARG", vec![value]);
    }
    scope.assign("OPTIND", vec![index.to_string().into()]);
    Some(Some(is_option).into())
}
