//! What `chmod` and `chown` take from the user.

use super::{Access, Effects};
use crate::command::among;
use crate::env;
use crate::shell::{Options, Word};

/// A change of permissions, as far as it could matter to the gate.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ModeChange {
    /// The bits that the owner may lose.
    pub lost: u8,
    /// Whether others may come to read the file.
    pub shares: bool,
    pub is_recursive: bool,
}

impl ModeChange {
    pub const READ: u8 = 4;
    pub const WRITE: u8 = 2;
    pub const RUN: u8 = 1;
    const ALL: u8 = 7;

    /// Reads a mode as `chmod` does. One that cannot be read may do anything.
    fn of(mode: &str, is_recursive: bool) -> Self {
        let (lost, shares) = match u32::from_str_radix(mode, 8) {
            Ok(bits) if !mode.starts_with('+') => {
                (!(bits >> 6).to_le_bytes()[0] & Self::ALL, bits & 0o044 != 0)
            }
            _ => symbolic(mode).unwrap_or((Self::ALL, true)),
        };
        Self { lost, shares, is_recursive }
    }
}

fn symbolic(mode: &str) -> Option<(u8, bool)> {
    const SIGNS: [char; 3] = ['+', '-', '='];
    let (mut lost, mut shares) = (0, false);
    for clause in mode.split(',') {
        let (who, changes) = clause.split_at(clause.find(SIGNS)?);
        let is_for =
            |letters: &[char]| who.is_empty() || who.contains('a') || who.contains(letters);
        if !who.chars().all(|letter| "ugoa".contains(letter)) {
            return None;
        }
        for (sign, letters) in changes.matches(SIGNS).zip(changes.split(SIGNS).skip(1)) {
            let bit = |letter| match letter {
                'r' => Some(ModeChange::READ),
                'w' => Some(ModeChange::WRITE),
                // `X` keeps what could be run so, but does not give back what was just taken.
                'X' if sign == "+" => Some(0),
                'x' | 'X' => Some(ModeChange::RUN),
                's' | 't' => Some(0),
                _ => None,
            };
            let bits = letters.chars().try_fold(0, |bits, letter| Some(bits | bit(letter)?))?;
            shares |= sign != "-" && bits & ModeChange::READ != 0 && is_for(&['g', 'o']);
            match sign {
                _ if !is_for(&['u']) => {}
                "+" => lost &= !bits,
                "-" => lost |= bits,
                _ => lost = !bits & ModeChange::ALL,
            }
        }
    }
    Some((lost, shares))
}

pub fn effects(program: &str, args: &[Word], effects: &mut Effects) {
    // A mode such as `-x` looks like an option.
    let is_option = |arg: &&Word| {
        let letters = arg.as_str().strip_prefix('-');
        letters.is_some_and(|it| it.starts_with('-') || it.chars().all(|c| "RHLPcfhv".contains(c)))
    };
    let (options, operands): (Vec<_>, Vec<_>) = args.iter().partition(is_option);
    let options = Options::parse(&options.into_iter().cloned().collect::<Vec<_>>(), "");
    let is_recursive = options.has("-R --recursive");
    let (change, paths) = match operands.split_first() {
        Some((change, paths)) if !options.has("--reference") => (change.as_str(), paths),
        _ => ("?", &operands[..]),
    };
    let mode = match program {
        "chmod" => change,
        "chown" if !is_for_the_user(change) => "?",
        _ => "u+r",
    };
    effects.add(paths, &Access::Mode(ModeChange::of(mode, is_recursive)));
}

/// An owner that is not spelt out is nearly always `$USER` or `$(whoami)`.
fn is_for_the_user(owner: &str) -> bool {
    let user = owner.split(':').next().unwrap_or_default();
    let own_names = ["USER", "LOGNAME"].map(|name| env::var(name).unwrap_or_default()).join(" ");
    user.is_empty() || Word::from(user).is_opaque() || among(user, &own_names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mode_comes_to_what_the_owner_loses_and_whether_others_may_read() {
        for (mode, lost, shares) in [
            ("755", 0, true),
            ("0600", 1, false),
            ("2555", 2, true),
            ("ug+x", 0, false),
            ("go-rwx", 0, false),
            ("-x", 1, false),
            ("a-x,u+x", 0, false),
            ("u+x-x", 1, false),
            ("a-x+X", 1, false),
            ("u=rwX,go=r", 0, true),
            ("=", 7, false),
            ("u=g", 7, true),
        ] {
            let change = ModeChange::of(mode, false);
            assert_eq!((change.lost, change.shares), (lost, shares), "{mode}");
        }
    }
}
