//! Works out the arithmetic with which scripts count rounds, pick from arrays and test a status.

use super::state::Scope;
use super::{Word, condition, quoting};

/// An expression that is longer than this counts nothing.
const LONGEST: usize = 200;

/// From the loosest to the tightest. Any operator that is not here makes the value unknown.
const LEVELS: [&[&str]; 4] =
    [&["==", "!="], &["<=", ">=", "<", ">"], &["+", "-"], &["*", "/", "%"]];

/// Returns the value of `expression`, and makes its assignments. If it cannot be worked out, all
/// that it may assign becomes unknown.
pub fn evaluate(expression: &str, scope: &mut Scope) -> Word {
    let text: String = expression.split_whitespace().collect();
    if let Some(value) = (text.len() <= LONGEST).then(|| statement(&text, scope)).flatten() {
        return value.to_string().into();
    }
    if ["=", "++", "--"].iter().any(|mark| text.replace("==", "").contains(mark)) {
        let names = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        for name in names.filter(|name| quoting::is_name(name)) {
            scope.assign(name, vec![Word::unknown()]);
        }
    }
    Word::unknown()
}

fn statement(text: &str, scope: &mut Scope) -> Option<i64> {
    for (mark, step) in [("++", 1), ("--", -1)] {
        let name = text.strip_suffix(mark).or_else(|| text.strip_prefix(mark));
        if let Some(name) = name.filter(|name| quoting::is_name(name)) {
            let old = value(name, scope)?;
            let new = old.checked_add(step)?;
            scope.assign(name, vec![new.to_string().into()]);
            return Some(if text.ends_with(mark) { old } else { new });
        }
    }
    let assignment = text.split_once('=').filter(|(_, right)| !right.starts_with('='));
    let (name, new) = match assignment {
        Some((name, right)) if quoting::is_name(name) => (name, value(right, scope)?),
        Some((left, right)) if let Some(name) = left.strip_suffix(['+', '-', '*']) => {
            let right = value(right, scope).filter(|_| quoting::is_name(name))?;
            (name, apply(value(name, scope)?, &left[name.len()..], right)?)
        }
        _ => return value(text, scope),
    };
    scope.assign(name, vec![new.to_string().into()]);
    Some(new)
}

fn value(text: &str, scope: &Scope) -> Option<i64> {
    // A sign would be taken for an operator.
    if ["++", "--", "+-", "-+", "*-", "/-", "%-"].iter().any(|pair| text.contains(pair)) {
        return None;
    }
    for operators in LEVELS {
        let last = (1..text.len()).rev().find_map(|at| {
            let operator = operators.iter().find(|it| text.get(at..at + it.len()) == Some(it))?;
            Some((&text[..at], *operator, &text[at + operator.len()..]))
        });
        if let Some((left, operator, right)) = last {
            let known = || apply(value(left, scope)?, operator, value(right, scope)?);
            let failed = || {
                condition::of_failure(&operand(left, scope), operator, &right.into()).map(i64::from)
            };
            return known().or_else(failed);
        }
    }
    // With a leading zero a number is octal.
    let operand = operand(text, scope);
    operand
        .as_str()
        .parse()
        .ok()
        .filter(|number| *number == 0 || !operand.as_str().starts_with('0'))
}

fn operand(text: &str, scope: &Scope) -> Word {
    if quoting::is_name(text) { scope.value(text) } else { text.into() }
}

fn apply(left: i64, operator: &str, right: i64) -> Option<i64> {
    match operator {
        "+" => left.checked_add(right),
        "-" => left.checked_sub(right),
        "*" => left.checked_mul(right),
        "/" => left.checked_div(right),
        "%" => left.checked_rem(right),
        "==" => Some((left == right).into()),
        "!=" => Some((left != right).into()),
        "<=" => Some((left <= right).into()),
        ">=" => Some((left >= right).into()),
        "<" => Some((left < right).into()),
        ">" => Some((left > right).into()),
        _ => None,
    }
}
