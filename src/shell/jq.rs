//! `jq -n`, with which agents build the body of a request.

use serde_json::Value;

use super::cursor::Cursor;
use super::{UNKNOWN, Word};

/// Returns the JSON of an object that is made only of constants and arguments.
pub fn construct(args: &[Word]) -> Option<String> {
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
                json += &variables.iter().find(|(known, _)| *known == name)?.1.to_string();
            }
            None if name.is_empty() && cursor.eat("\"") => {
                json.extend(["\"", cursor.until_unescaped('"'), "\""]);
            }
            None if name.is_empty() => json.extend(cursor.next()),
            None if rest.trim_start().starts_with(':') => json.extend(["\"", name, "\""]),
            None => json += name,
        }
        if json.len() > super::limits::TEXT {
            return None;
        }
    }
    serde_json::from_str::<Value>(&json)
        .ok()
        .filter(Value::is_object)
        .map(|object| object.to_string())
}
