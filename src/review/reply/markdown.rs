//! Tells a reviewer's own words from the code that it quotes.

use serde_json::Value;

/// How many braces back from the word `findings` to look for the object that it is a key of.
const MOST_BRACES: usize = 32;

#[derive(Debug, Default)]
pub struct Document {
    /// The lines outside fences, block quotes and indented code, without their code spans.
    pub prose: Vec<String>,
    pub json: Vec<Block>,
}

/// Text that starts with what may be JSON.
#[derive(Debug)]
pub struct Block {
    /// How many lines of prose come before it.
    pub line: usize,
    pub text: String,
}

impl Block {
    pub fn json(&self) -> Option<Value> {
        first_value(&self.text)
    }
}

fn first_value(text: &str) -> Option<Value> {
    serde_json::Deserializer::from_str(text).into_iter().next()?.ok()
}

pub fn split(text: &str) -> Document {
    let mut document = Document::default();
    let mut unfenced = String::new();
    let mut lines = text.lines();
    let mut may_be_code = false;
    while let Some(line) = lines.next() {
        if let Some((before, fence, language)) = opening(line) {
            document.prose.push(without_spans(before));
            let (text, after) = fenced(&mut lines, fence);
            let is_json = language.starts_with("json")
                || (language.is_empty() && text.trim_start().starts_with('{'));
            document.json.extend(is_json.then_some(Block { line: document.prose.len(), text }));
            document.prose.push(without_spans(after));
            may_be_code = false;
            continue;
        }
        let is_code = may_be_code && (line.starts_with("    ") || line.starts_with('\t'));
        may_be_code = is_code || line.trim().is_empty();
        unfenced.extend([line, "\n"]);
        if !is_code && !line.trim_start().starts_with('>') {
            document.prose.push(without_spans(line));
        }
    }
    // Findings must not be lost for want of a fence.
    if let Some(bare) = bare_findings(&unfenced) {
        document.json.insert(0, Block { line: 0, text: bare.into() });
    }
    document
}

/// Returns the text from the start of the last object that has `findings`.
fn bare_findings(text: &str) -> Option<&str> {
    const KEY: &str = "\"findings\"";
    let objects = text[..text.rfind(KEY)?].rmatch_indices('{').map(|(at, _)| &text[at..]);
    let starts_with_it = |object: &&str| object[1..].trim_start().starts_with(KEY);
    let has_it =
        |object: &&str| first_value(object).is_some_and(|json| json["findings"].is_array());
    objects.clone().find(starts_with_it).or_else(|| objects.take(MOST_BRACES).find(has_it))
}

/// Returns what is before an opening fence, the fence, and its language. Cursor joins its messages
/// with no break, so a fence that names a language may come in the middle of a line.
fn opening(line: &str) -> Option<(&str, &str, String)> {
    let start = line.find("```").or_else(|| line.find("~~~"))?;
    let (before, rest) = line.split_at(start);
    let language = rest.trim_start_matches(rest.chars().next()?);
    let fence = &rest[..rest.len() - language.len()];
    let language = language.trim();
    let is_word = !language.is_empty() && language.chars().all(char::is_alphanumeric);
    let opens = if before.trim().is_empty() { !language.contains('`') } else { is_word };
    opens.then(|| (before, fence, language.to_ascii_lowercase()))
}

/// Takes the lines up to the closing fence. Returns them, and what follows it on its line.
fn fenced<'a>(lines: &mut impl Iterator<Item = &'a str>, fence: &str) -> (String, &'a str) {
    let mut text = String::new();
    for line in lines {
        let after =
            line.trim().strip_prefix(fence).map(|rest| rest.trim_start_matches(['`', '~']).trim());
        if let Some(after) =
            after.filter(|after| after.is_empty() || after.starts_with("<verdict>"))
        {
            return (text, after);
        }
        text.extend([line, "\n"]);
        if line.trim_end().strip_suffix(fence).is_some_and(|json| json.ends_with('}')) {
            break;
        }
    }
    (text, "")
}

/// Removes each code span, but keeps one that is a single plain word, such as a finding's id.
fn without_spans(line: &str) -> String {
    let (mut kept, mut rest) = (String::new(), line);
    while let Some(start) = rest.find('`') {
        let inside = rest[start..].trim_start_matches('`');
        let ticks = &rest[start..rest.len() - inside.len()];
        let Some((span, after)) = inside.split_once(ticks) else { break };
        kept.extend([
            &rest[..start],
            if span.chars().all(char::is_alphanumeric) { span } else { "..." },
        ]);
        rest = after;
    }
    kept + rest
}
