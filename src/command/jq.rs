//! The plain uses of jq: building the body of a request, and picking fields out of an answer.

use serde_json::Value;

use crate::shell::{Cursor, Invocation, Options, UNKNOWN, Word, resolve};

/// More than this is neither the body of a request nor a short answer.
const LONGEST: usize = 32 << 10;

/// Returns what a call of jq prints, if something in the command will read that.
pub fn run(call: &Invocation) -> Option<String> {
    let args = (call.is_captured && !call.is_glanced && call.words[0].program() == "jq")
        .then(|| &call.words[1..])?;
    let options = Options::parse(args, "");
    match &options.operands[..] {
        [filter, file @ ..] if file.len() < 2 && options.only("-r --raw-output -e") => {
            let file = file.first().cloned().unwrap_or_else(|| "-".into());
            let on_disk = resolve(call.dir, &file).and_then(|path| path.metadata().ok());
            if on_disk.is_some_and(|found| found.len() > LONGEST as u64) {
                return None;
            }
            let input = call.read(file.as_str());
            let printed = select(filter.as_str(), &serde_json::from_str(input.as_str()).ok()?)?;
            let is_number = printed.trim_end().parse::<u64>().is_ok();
            (is_number || options.has("-r --raw-output")).then_some(printed)
        }
        _ => Some(construct(args)? + "\n"),
    }
}

/// Returns the lines that `jq -r` prints for paths such as `.[0].number`, alone or within a string.
pub fn select(filter: &str, value: &Value) -> Option<String> {
    let filter = filter.trim();
    let Some(template) = filter.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else {
        return filter.split(',').map(|path| Some(scalar(path, value)? + "\n")).collect();
    };
    let mut pieces = template.split("\\(");
    let mut line = pieces.next()?.to_owned();
    for piece in pieces {
        let (path, plain) = piece.split_once(')')?;
        line.extend([&scalar(path, value)?, plain]);
    }
    (!line.contains(['\\', '"'])).then(|| line + "\n")
}

/// Follows a path to a string or a number. `[]` is followed only into a list of one.
fn scalar(path: &str, mut value: &Value) -> Option<String> {
    let path = path.trim().trim_end_matches(" // empty").replace(" | .", ".");
    for key in path.strip_prefix('.')?.split(['.', '[']).filter(|key| !key.is_empty()) {
        value = match (key, value) {
            ("0]", Value::Array(items)) => items.first()?,
            ("]", Value::Array(items)) if items.len() == 1 => &items[0],
            _ => value.get(key)?,
        };
    }
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// Returns the JSON of an object that is made only of constants and arguments.
fn construct(args: &[Word]) -> Option<String> {
    let (mut variables, mut filter, mut reads_nothing) = (Vec::new(), None, false);
    let mut args = args.iter().map(Word::as_str);
    while let Some(arg) = args.next() {
        match arg {
            "--arg" => variables.push((args.next()?, Value::from(args.next()?))),
            "--argjson" | "--rawfile" | "--slurpfile" => {
                variables.push((args.next()?, args.next().map(|_| UNKNOWN.to_string())?.into()));
            }
            _ if arg.starts_with('-') => reads_nothing |= arg.contains('n'),
            _ => filter = Some(arg),
        }
    }
    let mut cursor = Cursor::new(filter.filter(|_| reads_nothing)?);
    let mut json = String::new();
    while !cursor.rest.is_empty() {
        let length = cursor.rest.find(|c: char| !c.is_alphanumeric() && !"_$".contains(c));
        let (name, rest) = cursor.rest.split_at(length.unwrap_or(cursor.rest.len()));
        cursor.rest = rest;
        match name.strip_prefix('$') {
            Some(name) => {
                // `{$branch}` is short for `{branch: $branch}`.
                if json.trim_end().ends_with(['{', ',']) {
                    json.extend(["\"", name, "\":"]);
                }
                json += &variables.iter().find(|(known, _)| *known == name)?.1.to_string();
            }
            None if name.is_empty() && cursor.eat("\"") => {
                let text = cursor.until_unescaped('"');
                let plain = text.split_once("\\(").map(|(start, _)| format!("{start}{UNKNOWN}"));
                json.extend(["\"", plain.as_deref().unwrap_or(text), "\""]);
            }
            None if name.is_empty() => json.extend(cursor.next()),
            None if rest.trim_start().starts_with(':') => json.extend(["\"", name, "\""]),
            None => json += name,
        }
        if json.len() > LONGEST {
            return None;
        }
    }
    serde_json::from_str::<Value>(&json)
        .ok()
        .filter(Value::is_object)
        .map(|object| object.to_string())
}

#[test]
fn a_path_is_followed_within_a_string() {
    let value = serde_json::json!({"a": [{"b": 7}]});
    assert_eq!(select(r#""n\(.a[0].b)""#, &value).as_deref(), Some("n7\n"));
}
