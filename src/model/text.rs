//! Keeps text from users, repositories and models as mere text, and words small quantities.

use std::borrow::Cow;
use std::fmt::{Display, Write};
use std::time::Duration;

use sha2::{Digest, Sha256};
use yaml_rust2::{ScanError, Yaml, YamlLoader};

use super::{Error, Result};

/// Returns the text of the file called `name`, without a byte-order mark.
pub fn decode(bytes: &[u8], name: impl Display) -> Result<&str> {
    let text = str::from_utf8(bytes)
        .map_err(|_| Error::usage(format!("{name} is not UTF-8 text")).hint("Save it as UTF-8"))?;
    Ok(text.trim_start_matches('\u{feff}'))
}

/// Parses JSON that a host or an agent wrote.
///
/// Where JavaScript cuts a string inside an emoji, it writes half of a surrogate pair. That is valid
/// JSON but no character, so it becomes U+FFFD.
pub fn json(bytes: &[u8]) -> serde_json::Result<serde_json::Value> {
    let mut json = String::from_utf8_lossy(bytes);
    let mut next_escape = 0;
    while let Some(at) =
        json.as_bytes().get(next_escape..).and_then(|rest| memchr::memchr(b'\\', rest))
    {
        let at = next_escape + at;
        let unit = |at| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
        next_escape = at + 2;
        match (unit(at), unit(at + 6)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => next_escape = at + 12,
            (Some(0xd800..=0xdfff), _) => json.to_mut().replace_range(at + 2..at + 6, "fffd"),
            _ => {}
        }
    }
    serde_json::from_str(json.trim_start_matches('\u{feff}'))
}

/// Reads each document of a YAML file.
pub fn yaml(text: &str) -> Result<Vec<Yaml>, ScanError> {
    YamlLoader::load_from_str(text.trim_start_matches('\u{feff}'))
}

/// Returns whether `c` could drive a terminal or reorder a line.
fn steers(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\t'))
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A CI runner obeys `##[error]` and its like anywhere in a line.
const RUNNER_COMMAND: &str = "##[";

/// Replaces what could drive a terminal or a CI runner, or reorder a line. Newlines and tabs stay.
pub fn plain(text: &str) -> String {
    text.replace("\r\n", "\n").replace(steers, "\u{fffd}").replace(RUNNER_COMMAND, "##\u{200b}[")
}

/// Like [`plain`] for JSON, which reads back as it was: each such character becomes an escape. In
/// JSON they can stand only inside a string.
pub fn plain_json(json: &str) -> String {
    let mut plain = String::with_capacity(json.len());
    for c in json.chars() {
        if steers(c) {
            let _ = write!(plain, "\\u{:04x}", u32::from(c));
        } else {
            plain.push(c);
        }
    }
    plain.replace(RUNNER_COMMAND, "##\\u005b")
}

/// Like [`plain`], on one line, so that the text cannot pose as another line of our output.
pub fn line(text: &str) -> String {
    plain(text.trim()).replace(['\n', '\t'], " ")
}

/// Cuts `text` to `most` characters, marking the cut.
pub fn clip(text: &str, most: usize) -> Cow<'_, str> {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}...", &text[..end]).into(),
        None => text.into(),
    }
}

/// Quotes `word` for a command that someone will paste into a shell.
pub fn shell_word(word: &str) -> String {
    let word = line(word);
    shlex::try_quote(&word).map_or_else(|_| word.clone(), Cow::into_owned)
}

/// Returns 16 hex digits that stand for `text`, for use where an opaque id must name a file.
pub fn digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..8])
}

/// Returns a name that is safe as one path component. Distinct texts can share one.
pub fn slug(text: &str) -> String {
    let kept = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-');
    let runs: Vec<_> = text.split(|c| !kept(c)).filter(|run| !run.is_empty()).collect();
    let mut slug = runs.join("_").trim_matches('_').to_owned();
    slug.truncate(120);
    if slug.bytes().all(|byte| byte == b'.') { "unknown".into() } else { slug }
}

/// Returns "1 file" or "7 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Returns "850 tokens", "116k tokens" or "2.4M tokens".
pub fn tokens(number: u64) -> String {
    match number {
        ..1000 => format!("{number} tokens"),
        1000..1_000_000 => format!("{}k tokens", number / 1000),
        _ => format!("{}.{}M tokens", number / 1_000_000, number / 100_000 % 10),
    }
}

/// Returns "41s", "2m41s", "3h05m" or "12d".
pub fn duration(duration: Duration) -> String {
    match duration.as_secs() {
        s @ ..60 => format!("{s}s"),
        s @ ..3600 => format!("{}m{:02}s", s / 60, s % 60),
        s @ ..172_800 => format!("{}h{:02}m", s / 3600, s / 60 % 60),
        s => format!("{}d", s / 86_400),
    }
}

/// Returns "41s", "2m", "3h" or "12d", for an age of which only the size matters.
pub fn age(duration: Duration) -> String {
    match duration.as_secs() {
        s @ ..60 => format!("{s}s"),
        s @ ..3600 => format!("{}m", s / 60),
        s @ ..172_800 => format!("{}h", s / 3600),
        s => format!("{}d", s / 86_400),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_line_breaks_become_inert() {
        assert_eq!(line("a\x1b[2J\r\nNext: b\u{202e}"), "a\u{fffd}[2J Next: b\u{fffd}");
    }

    #[test]
    fn plain_json_holds_the_same_value_and_nothing_that_steers() {
        let value = serde_json::json!({"a\u{7f}": ["\u{9b}2J \u{202e} \\\u{2066} ##[error] \x1b"]});
        let written = plain_json(&serde_json::to_string_pretty(&value).unwrap());
        assert_eq!(plain(&written), written);
        assert_eq!(json(written.as_bytes()).unwrap(), value);
    }

    #[test]
    fn only_half_a_surrogate_pair_is_replaced() {
        let cut = br#""a\ud83d \ud83d\ud83d\uDE00\ude00 \\ud83d \u00e9""#;
        assert_eq!(json(cut).unwrap(), "a\u{fffd} \u{fffd}\u{1f600}\u{fffd} \\ud83d \u{e9}");
        assert!(json("\"\\é\\".as_bytes()).is_err());
    }

    #[test]
    fn slugs_are_single_path_components() {
        let slugs = ["fix/#12 x", "feat/café", "..", "", "../x"].map(slug);
        assert_eq!(slugs, ["fix_12_x", "feat_caf", "unknown", "unknown", ".._x"]);
    }
}
