//! The two plain uses of filters that can decide whether a push runs at all, or what a script says.
//!
//! What any other filter prints is unknown, and a push that rests on it is left to git's hook.

use super::{Options, Word, pattern};

/// More than this is neither a name nor a short script.
const LONGEST_INPUT: usize = 1 << 14;

/// Returns whether `grep -q PATTERN` finds it in `input`.
pub fn grep_finds(args: &[Word], input: &Word) -> Option<bool> {
    let options = Options::parse(args, "");
    let [source] = &options.operands[..] else { return None };
    if !options.has("-q") || !options.only("-q -x -E") {
        return None;
    }
    let regex = pattern::regex(source.known()?, options.has("-E"), options.has("-x"))?;
    let input = input.known().filter(|input| input.len() <= LONGEST_INPUT)?;
    Some(input.lines().any(|line| regex.is_match(line)))
}

/// Returns what `sed s/OLD/NEW/` makes of `input`, where NEW is plain text.
pub fn sed_replaces(script: &Word, input: &Word) -> Option<String> {
    let script = script.known()?.strip_prefix('s')?;
    let pieces: Vec<_> = script.split(script.chars().next()?).collect();
    let [_, old, new, flags @ ("" | "g")] = pieces[..] else { return None };
    if new.contains(['&', '\\', '$']) {
        return None;
    }
    let old = pattern::regex(old, false, false)?;
    let input = input.known().filter(|input| input.len() <= LONGEST_INPUT)?;
    let edit = |line| old.replacen(line, usize::from(flags.is_empty()), new) + "\n";
    Some(input.lines().map(edit).collect())
}
