//! Shell patterns, in which `*` also matches a slash, and the regular expressions of sed and grep.

use regex_lite::{Regex, RegexBuilder};

use super::UNKNOWN;

pub fn matches(glob: &str, text: &str) -> bool {
    // The library matches paths. Hide the slashes, and the two forms that a shell's patterns lack.
    let plain = |text: &str| {
        let hidden = text.replace('/', "\u{1}").replace('{', "\u{2}").replace('}', "\u{3}");
        hidden.strip_prefix('!').map_or_else(|| hidden.clone(), |rest| format!("\u{4}{rest}"))
    };
    fast_glob::glob_match(plain(glob), plain(text))
}

/// Returns text with unknown parts that covers all that `glob` matches.
pub fn loosen(glob: &str) -> String {
    let special = ['*', '?', '[', ']', '{', '}', '(', ')', '\\'];
    match glob.find(special).zip(glob.rfind(special)) {
        Some((first, last)) => format!("{}{UNKNOWN}{}", &glob[..first], &glob[last + 1..]),
        None => glob.into(),
    }
}

/// Returns whether some text fits both, each of which may have unknown parts.
pub fn overlap(one: &str, other: &str) -> bool {
    match (ends(one), ends(other)) {
        (None, None) => one == other,
        (Some(_), None) => covers(one, other),
        (None, Some(_)) => covers(other, one),
        (Some((start, end)), Some((other_start, other_end))) => {
            (start.starts_with(other_start) || other_start.starts_with(start))
                && (end.ends_with(other_end) || other_end.ends_with(end))
        }
    }
}

fn ends(text: &str) -> Option<(&str, &str)> {
    Some((text.split_once(UNKNOWN)?.0, text.rsplit_once(UNKNOWN)?.1))
}

fn covers(partial: &str, text: &str) -> bool {
    let mut pieces = partial.split(UNKNOWN);
    let (start, end) = (pieces.next().unwrap_or_default(), pieces.next_back().unwrap_or_default());
    let middle = text.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
    middle
        .and_then(|middle| pieces.try_fold(middle, |rest, piece| Some(rest.split_once(piece)?.1)))
        .is_some()
}

/// Compiles a POSIX expression. In a basic one it is the backslash that makes `(|)+?{}` special.
pub fn regex(source: &str, extended: bool, is_whole: bool) -> Option<Regex> {
    let mut translated = String::new();
    let mut chars = source.chars();
    while let Some(c) = chars.next() {
        let escaped = c == '\\';
        let c = if escaped { chars.next()? } else { c };
        if escaped != (!extended && "(|)+?{}".contains(c)) {
            translated.push('\\');
        }
        translated.push(c);
    }
    if is_whole {
        translated = format!("^(?:{translated})$");
    }
    RegexBuilder::new(&translated).size_limit(1 << 16).build().ok()
}
