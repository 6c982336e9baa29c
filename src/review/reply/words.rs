//! What a reviewer wrote for a person to read.

use super::KEYS;

/// Returns a reply without its tag and its JSON block. The code that it quotes stays.
pub fn own_words(reply: &str) -> String {
    let is_fence = |line: &str| line.trim_start().starts_with("```");
    let is_tag = |line: &str| {
        let line = line.trim();
        line.starts_with("<verdict>") && line.ends_with("</verdict>")
    };
    let mut kept = Vec::new();
    let mut lines = reply.lines();
    while let Some(line) = lines.next() {
        if !is_fence(line) {
            kept.extend((!is_tag(line)).then_some(line));
            continue;
        }
        let mut block = vec![line];
        for line in lines.by_ref() {
            block.push(line);
            if is_fence(line) {
                break;
            }
        }
        let text = block.concat();
        if !KEYS.iter().any(|key| text.contains(&format!("\"{key}\""))) {
            kept.extend(block);
        }
    }
    kept.join("\n").trim().into()
}

#[test]
fn only_what_is_meant_for_us_is_left_out() {
    let prose = "This is wrong:\n```py\nx = 1\n```";
    let reply = format!("{prose}\n```json\n{{\"findings\": []}}\n```\n<verdict>SHIP</verdict>\n");
    assert_eq!(own_words(&reply), prose);
    assert_eq!(own_words("Cut off\n```\nin a block"), "Cut off\n```\nin a block");
}
