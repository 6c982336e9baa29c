//! The user's aliases for gh, read from its config so that no program need be started.

use std::path::PathBuf;

use crate::{env, file};

/// Returns each alias and its expansion, which starts with `!` if it is for a shell.
pub fn aliases() -> Vec<(String, String)> {
    let text = config_dir().and_then(|dir| file::read_text(&dir.join("config.yml")).ok()?);
    parse(&text.unwrap_or_default())
}

pub(super) fn config_dir() -> Option<PathBuf> {
    env::path("GH_CONFIG_DIR")
        .or_else(|| Some(env::path("XDG_CONFIG_HOME")?.join("gh")))
        .or_else(|| Some(env::path("AppData")?.join("GitHub CLI")))
        .or_else(|| Some(env::home().ok()?.join(".config/gh")))
}

/// Reads the one map, in the forms of YAML that gh writes and that its manual shows.
fn parse(config: &str) -> Vec<(String, String)> {
    let lines = config.lines().skip_while(|line| !line.starts_with("aliases:")).skip(1);
    let lines = lines.filter(|line| !line.trim().is_empty() && !line.trim().starts_with('#'));
    let mut entries: Vec<(&str, &str, Vec<&str>)> = Vec::new();
    let mut depth = None;
    for line in lines.take_while(|line| line.starts_with([' ', '\t'])) {
        let indent = line.len() - line.trim_start().len();
        match entries.last_mut() {
            Some((_, _, more)) if indent > *depth.get_or_insert(indent) => more.push(line.trim()),
            _ => {
                depth = Some(indent);
                entries.extend(
                    line.split_once(':')
                        .map(|(name, first)| (name.trim(), first.trim(), Vec::new())),
                );
            }
        }
    }
    let value = |first: &str, more: &[&str]| match first.chars().next() {
        Some('|') => more.join("\n"),
        Some('>') => more.join(" "),
        _ => unquote([&[first], more].concat().join(" ").trim()),
    };
    entries.into_iter().map(|(name, first, more)| (unquote(name), value(first, &more))).collect()
}

fn unquote(scalar: &str) -> String {
    match scalar.strip_prefix('\'').and_then(|rest| rest.rsplit_once('\'')) {
        Some((inner, _)) => inner.replace("''", "'"),
        None => serde_json::from_str(scalar).unwrap_or_else(|_| scalar.into()),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn plain_quoted_and_block_values_are_read() {
        let config = "editor: vi\r\naliases:\r\n    co: pr checkout\r\n\r\n    # mine\r\n    pr land: '!echo ''a: b'''\n    \
                      q: \"pr merge \\\"$1\\\"\"\n    go: |-\n        !git push\n        gh pr merge\npager: less\n";
        let expected = [
            ("co", "pr checkout"),
            ("pr land", "!echo 'a: b'"),
            ("q", "pr merge \"$1\""),
            ("go", "!git push\ngh pr merge"),
        ];
        assert_eq!(super::parse(config), expected.map(|(name, text)| (name.into(), text.into())));
    }
}
