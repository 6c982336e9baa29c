//! Brace expansion, which bash does to a word's text before it looks at anything else.

use crate::shell::UNKNOWN;

/// Longer words are data, and expanding them again and again would not take linear time.
const LONGEST: usize = 1024;

/// More words than this are unknown.
const MOST: usize = 32;

/// Returns the words that `raw` turns into, if it has a `{a,b}` or a `{1..3}`.
pub fn expand(raw: &str) -> Option<Vec<String>> {
    // Each word is parsed again, which nested substitutions would multiply.
    if raw.len() > LONGEST || !raw.contains('{') || raw.matches("$(").count() > 4 {
        return None;
    }
    let (mut done, mut waiting) = (Vec::new(), expand_first(raw)?);
    while let Some(next) = waiting.pop() {
        match expand_first(&next) {
            _ if done.len() + waiting.len() >= MOST => {
                return Some(vec![format!("{}{UNKNOWN}", &raw[..raw.find('{')?])]);
            }
            Some(choices) => waiting.extend(choices),
            None => done.push(next),
        }
    }
    done.reverse();
    Some(done)
}

fn expand_first(raw: &str) -> Option<Vec<String>> {
    // Quotes inside a substitution would confuse the search, so it ends at the first one.
    let end = [raw.find("$("), raw.find('`')].into_iter().flatten().min().unwrap_or(raw.len());
    // For each open brace: where it and its commas are, unless it belongs to a `${`.
    let mut open: Vec<Option<Vec<usize>>> = Vec::new();
    let mut quote = None;
    let mut chars = raw[..end].char_indices();
    while let Some((at, c)) = chars.next() {
        match (quote, c) {
            (None | Some('"'), '\\') => drop(chars.next()),
            (Some(end), _) => quote = quote.filter(|_| c != end),
            (None, '\'' | '"') => quote = Some(c),
            (None, '{') => open.push((!raw[..at].ends_with('$')).then(|| vec![at])),
            (None, ',') => open.last_mut().into_iter().flatten().for_each(|marks| marks.push(at)),
            (None, '}') => {
                let Some(mut marks) = open.pop().flatten() else { continue };
                marks.push(at);
                let pieces: Vec<_> =
                    marks.windows(2).map(|m| raw[m[0] + 1..m[1]].to_owned()).collect();
                let choices = if let [only] = &pieces[..] { range(only) } else { Some(pieces) };
                if let Some(choices) = choices {
                    let (before, after) = (&raw[..marks[0]], &raw[at + 1..]);
                    return Some(
                        choices.iter().map(|one| format!("{before}{one}{after}")).collect(),
                    );
                }
            }
            _ => {}
        }
    }
    None
}

fn range(text: &str) -> Option<Vec<String>> {
    let (first, last) = text.split_once("..")?;
    let (first, last): (usize, usize) = (first.parse().ok()?, last.parse().ok()?);
    if first > last || last - first >= MOST {
        return Some(vec![UNKNOWN.into()]);
    }
    Some((first..=last).map(|number| number.to_string()).collect())
}
