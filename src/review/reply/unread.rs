//! Notices a reviewer's admission that it never saw the change.
//!
//! The prompt dictates the sentence, and tells the reviewer to give no tag with it. Other prose is
//! not interpreted: a reviewer who has read it all also "cannot see" or "could not find" things.

/// The sentence that `prompt/reply.md` dictates, and the one rewording that reviewers are known to
/// send with a passing tag. Both are in lower case.
const SENTENCES: [&str; 2] = ["i could not read the change", "i could not open the diff"];

/// Returns the line, or the wrapped paragraph, in which the reviewer says that it could not read
/// the change.
pub fn admission(prose: &str) -> Option<&str> {
    prose.lines().chain(prose.split("\n\n")).map(str::trim).find(|line| admits(line))
}

fn admits(line: &str) -> bool {
    let line = line.split_whitespace().collect::<Vec<_>>().join(" ");
    let line = line.to_lowercase().replace('\u{2019}', "'").replace("couldn't", "could not");
    for sentence in SENTENCES {
        let Some((before, after)) = line.split_once(sentence) else { continue };
        // In the middle of a line, quotation marks show that the sentence is only spoken of.
        let is_quoted = before.ends_with(['"', '\u{201c}']) && before.contains(char::is_alphabetic);
        let is_inside_a_word = before.ends_with(char::is_alphanumeric)
            || after.trim_start_matches('s').starts_with(char::is_alphanumeric);
        // "The change to logo.png" is one file, which the prompt may have said was not shown.
        let is_about_a_part = after.trim_start_matches('s').starts_with(" to ");
        if !is_quoted && !is_inside_a_word && !is_about_a_part {
            return true;
        }
    }
    false
}

#[test]
fn the_sentence_is_the_one_that_the_prompt_dictates() {
    assert!(include_str!("../prompt/reply.md").to_lowercase().contains(SENTENCES[0]));
}

#[test]
fn the_sentence_counts_wherever_its_line_is_wrapped() {
    for prose in ["Sorry.\n\nI could not read the\nchange.", "So I could\r\n  not read the change"]
    {
        assert!(admission(prose).is_some(), "{prose}");
    }
}
