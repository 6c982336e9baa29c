//! Decides the tests that guard a step, where their words are known.

use super::state::Scope;
use super::syntax::{Text, plain};
use super::walk::{PathState, Walker};
use super::word::FAILED;
use super::{Programs, UNKNOWN, Word, limits, pattern, syntax};

impl<P: Programs> Walker<'_, P> {
    /// Returns the outcome of `[[ WORDS ]]`, if it can be told.
    pub fn holds(&mut self, words: &[Text], way: &mut PathState<P>) -> Option<bool> {
        match words {
            [not, rest @ ..] if plain(not) == Some("!") => {
                self.holds(rest, way).map(|holds| !holds)
            }
            [left, operator, right]
                if let Some(operator @ ("=" | "==" | "!=")) = plain(operator) =>
            {
                let fits = self.string(left, way).fits(&self.glob(right, way))?;
                Some(fits != (operator == "!="))
            }
            _ => {
                let words: Vec<_> = words.iter().map(|word| self.string(word, way)).collect();
                self.spend_steps(limits::STEPS_FOR_A_PREDICTION / 4);
                if self.is_spent() { None } else { test(&words) }
            }
        }
    }
}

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
fn unary(operator: &str, operand: &Word) -> Option<bool> {
    let is_empty = (!operand.is_opaque()).then(|| operand == "");
    match operator {
        "-z" => is_empty,
        "-n" => is_empty.map(|is_empty| !is_empty),
        _ => None,
    }
}

fn binary(left: &Word, operator: &str, right: &Word) -> Option<bool> {
    let order = || Some(left.as_str().parse::<i64>().ok()?.cmp(&right.as_str().parse().ok()?));
    match operator {
        // The status of a step that has failed is only known not to be zero.
        "=" | "==" | "-eq" if left == FAILED && right == "0" => Some(false),
        "-ne" | "-gt" if left == FAILED && right == "0" => Some(true),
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

/// Returns the outcome of `(( A == B ))` or `(( A != B ))`, with which scripts test a status.
pub fn arithmetic(expression: &Word, scope: &Scope) -> Option<bool> {
    let value = |term: &str| if syntax::is_name(term) { scope.value(term) } else { term.into() };
    match expression.as_str().split_whitespace().collect::<Vec<_>>()[..] {
        [only] => binary(&value(only), "-ne", &"0".into()),
        [left, "==", right] => binary(&value(left), "-eq", &value(right)),
        [left, "!=", right] => binary(&value(left), "-ne", &value(right)),
        _ => None,
    }
}
