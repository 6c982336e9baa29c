//! Decides the tests that guard a step, where their words are known.

use super::word::FAILED;
use super::{UNKNOWN, Word, pattern};

/// Returns the outcome of `test ARGS`, if it can be told.
pub fn test(args: &[Word]) -> Option<bool> {
    match args {
        _ if args.iter().any(Word::may_split) => None,
        [] => Some(false),
        [only] => unary("-n", only),
        [not, rest @ ..] if not == "!" && rest.len() <= 3 => test(rest).map(|holds| !holds),
        [operator, operand] => unary(operator.as_str(), operand),
        [left, operator, right] => binary(left, operator.as_str(), right),
        _ => None,
    }
}

/// Tests of files are left open, since any earlier step may have made or removed one.
pub fn unary(operator: &str, operand: &Word) -> Option<bool> {
    let is_empty = (!operand.is_opaque()).then(|| operand == "");
    match operator {
        "-z" => is_empty,
        "-n" => is_empty.map(|is_empty| !is_empty),
        _ => None,
    }
}

pub fn binary(left: &Word, operator: &str, right: &Word) -> Option<bool> {
    let order = || Some(left.as_str().parse::<i64>().ok()?.cmp(&right.as_str().parse().ok()?));
    match operator {
        _ if left == FAILED => of_failure(left, operator, right),
        "=" | "==" if !left.may_be(right.as_str()) => Some(false),
        "=" | "==" => (left == right && !left.as_str().contains(UNKNOWN)).then_some(true),
        "!=" => binary(left, "=", right).map(|same| !same),
        "=~" => Some(pattern::regex(right.known()?, true, false)?.is_match(left.known()?)),
        "-eq" => Some(order()?.is_eq()),
        "-ne" => Some(order()?.is_ne()),
        "-lt" => Some(order()?.is_lt()),
        "-le" => Some(order()?.is_le()),
        "-gt" => Some(order()?.is_gt()),
        "-ge" => Some(order()?.is_ge()),
        _ => None,
    }
}

/// Compares the status of a failed step with zero. Returns `None` for any other comparison.
pub fn of_failure(left: &Word, operator: &str, right: &Word) -> Option<bool> {
    match operator {
        _ if left != FAILED || right != "0" => None,
        "=" | "==" | "-eq" => Some(false),
        "!=" | "-ne" | "-gt" => Some(true),
        _ => None,
    }
}
