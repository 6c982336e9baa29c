//! Picks reviewers from a list of models that says nothing about their strength.
//!
//! The words below are only preferences. A list in which none of them occurs still gives a choice.

use std::cmp::Reverse;

use super::driver::AUTO;
use crate::model::{model_family, model_identity};

const PREFERRED_FAMILIES: [&str; 4] = ["gpt", "claude", "gemini", "grok"];
const SMALL_MODEL_WORDS: [&str; 6] = ["mini", "nano", "lite", "flash", "haiku", "luna"];
/// Cursor lists hundreds. Each that is tried in vain costs a start of the program.
const MOST_MODELS: usize = 8;

/// Returns one name for each of the best models: the newest of each family, then the second newest
/// of each, and so on. So the first few make a panel of different families.
pub fn best_models(offered: &[String]) -> Vec<String> {
    let mut names: Vec<&String> = offered.iter().filter(|name| *name != AUTO).collect();
    names.sort_by_key(|name| (is_small(name), Reverse(version(name)), variant_rank(name)));

    let mut picked: Vec<(usize, &String)> = Vec::new();
    for name in names {
        if picked.iter().any(|(_, other)| model_identity(other) == model_identity(name)) {
            continue;
        }
        let family = model_family(name);
        let place_in_family = picked.iter().filter(|(_, it)| model_family(it) == family).count();
        picked.push((place_in_family, name));
    }
    picked.sort_by_key(|(place_in_family, name)| (*place_in_family, family_rank(name)));
    picked.into_iter().take(MOST_MODELS).map(|(_, name)| name.clone()).collect()
}

fn is_small(name: &str) -> bool {
    model_identity(name).split('-').any(|word| SMALL_MODEL_WORDS.contains(&word))
}

fn version(name: &str) -> Vec<u32> {
    model_identity(name).split('-').filter_map(|word| word.parse().ok()).collect()
}

/// Cursor lists each effort and speed of a model under a name of its own. A review wants high
/// effort, and is in no hurry that would justify the price of `fast`.
fn variant_rank(name: &str) -> usize {
    if name.ends_with("-thinking-high") {
        0
    } else if name.ends_with("-high") && !name.ends_with("-extra-high") {
        1
    } else if name.ends_with("-fast") {
        3
    } else {
        2
    }
}

fn family_rank(name: &str) -> usize {
    let family = model_family(name);
    PREFERRED_FAMILIES.iter().position(|it| *it == family).unwrap_or(PREFERRED_FAMILIES.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_large_model_of_each_family_comes_first_in_one_spelling() {
        for (offered, best) in [
            ("auto", ""),
            ("novel-1 novel-2", "novel-2 novel-1"),
            ("gpt-7-low gpt-7-high-fast gpt-7-high gpt-7", "gpt-7-high"),
            ("gpt-8-mini gpt-6.9 gpt-6.10", "gpt-6.10 gpt-6.9 gpt-8-mini"),
            (
                "composer-3 cursor-grok-4.5-high grok-4.5 claude-opus-5 claude-opus-4-8 auto",
                "claude-opus-5 cursor-grok-4.5-high composer-3 claude-opus-4-8",
            ),
        ] {
            let names: Vec<String> = offered.split(' ').map(Into::into).collect();
            assert_eq!(best_models(&names).join(" "), best, "{offered}");
        }
    }
}
