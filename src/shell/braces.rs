//! Brace expansion, which bash does to a word's text before it looks at anything else.

use super::{UNKNOWN, limits};

/// Longer words are data, and expanding them again and again would not take linear time.
const LONGEST: usize = 1024;

/// Returns what the first `{a,b}` or `{1..3}` in `raw` turns it into, if there is one.
pub fn expand_first(raw: &str) -> Option<Vec<String>> {
    // Quotes inside a substitution would confuse the search, so it ends at the first one.
    let end = [raw.find("$("), raw.find('`')].into_iter().flatten().min().unwrap_or(raw.len());
    if raw.len() > LONGEST {
        return None;
    }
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
    if first > last || last - first >= limits::ROUNDS {
        return Some(vec![UNKNOWN.into()]);
    }
    Some((first..=last).map(|number| number.to_string()).collect())
}
