//! Keeps credentials out of logs and reports.

use std::borrow::Cow;

/// Removes what looks like a credential: a password in a URL, a known token shape, or the value
/// that follows a name such as `token`, `password` or `Bearer`.
pub fn redact(text: &str) -> String {
    let mut redacted = String::with_capacity(text.len());
    let mut value_expected = false;
    let mut end = 0;
    for piece in text.split_inclusive(ends_word) {
        let word = piece.trim_end_matches(ends_word);
        end += piece.len();
        let separator = &piece[word.len()..];
        let lower = word.to_ascii_lowercase();
        let is_scheme = matches!(lower.as_str(), "bearer" | "basic" | "token");
        if word.is_empty() || word == ":" || (value_expected && is_scheme) {
            redacted.push_str(piece);
            continue;
        }
        if value_expected || is_token(word) || is_user_and_password(word, &redacted) {
            redacted.push_str("***");
        } else {
            redacted.push_str(&without_inline_secret(word));
        }
        redacted.push_str(separator);
        let introduces = separator == "=" || word.starts_with("--") || word.ends_with(':');
        let is_json_key = separator == "\"" && text[end..].starts_with(':');
        value_expected = !value_expected
            && (lower == "bearer" || ((introduces || is_json_key) && names_a_secret(&lower)));
    }
    redacted
}

fn names_a_secret(lower: &str) -> bool {
    let name = lower.trim_end_matches(':');
    ["token", "secret", "password", "passwd", "key", "authorization", "credentials", "_pat"]
        .iter()
        .any(|ending| name.ends_with(ending))
}

fn is_token(word: &str) -> bool {
    let prefixes =
        ["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "sk-", "xoxb-"];
    let cursor_prefixes = ["key_", "crsr_"];
    word.len() >= 16
        && prefixes.iter().chain(&cursor_prefixes).any(|prefix| word.starts_with(prefix))
}

/// Recognises the value of curl's `-u`, but not the remote after `git push -u`.
fn is_user_and_password(word: &str, before: &str) -> bool {
    let before = before.trim_end_matches([' ', '"', '\'', '=']);
    (before.ends_with(" -u") || before.ends_with(" --user"))
        && word.contains(':')
        && !word.contains('/')
}

/// Handles `scheme://user:password@host` and `Header-Token:value`.
fn without_inline_secret(word: &str) -> Cow<'_, str> {
    if let Some((scheme, rest)) = word.split_once("://") {
        let authority = rest.split('/').next().unwrap_or_default();
        return match authority.rfind('@') {
            Some(at) if &authority[..at] != "git" => {
                format!("{scheme}://***{}", &rest[at..]).into()
            }
            _ => word.into(),
        };
    }
    match word.split_once(':') {
        Some((name, value)) if !value.is_empty() && names_a_secret(&name.to_ascii_lowercase()) => {
            format!("{name}:***").into()
        }
        _ => word.into(),
    }
}

fn ends_word(c: char) -> bool {
    c.is_whitespace() || "\"'=&?,;".contains(c)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_removed() {
        for (text, expected) in [
            ("git push https://me:hunter2@host/r main", "git push https://***@host/r main"),
            ("GH_TOKEN=abc gh pr merge", "GH_TOKEN=*** gh pr merge"),
            ("GH_TOKEN='abc' gh", "GH_TOKEN='***' gh"),
            ("curl -H 'Authorization: Bearer abc' u", "curl -H 'Authorization: Bearer ***' u"),
            ("curl -H \"PRIVATE-TOKEN:abc\" u", "curl -H \"PRIVATE-TOKEN:***\" u"),
            ("curl -u me:abc u?access_token=abc&a=1", "curl -u *** u?access_token=***&a=1"),
            ("x --api-key abc y", "x --api-key *** y"),
            ("echo ghp_0123456789abcdefgh", "echo ***"),
            (r#"{"apiKey": "abc", "n": 1}"#, r#"{"apiKey": "***", "n": 1}"#),
        ] {
            assert_eq!(redact(text), expected);
        }
    }

    #[test]
    fn ordinary_commands_survive_redaction() {
        for text in
            ["git push -u origin HEAD:main", "git push ssh://git@host/r fix/token", "a key is lost"]
        {
            assert_eq!(redact(text), text);
        }
    }
}
