//! Adds our job to the `include` of a team's pipeline and takes it out again, with no other change.

use yaml_rust2::Yaml;

use super::{ENTRY, JOB, PIPELINE};
use crate::model::{Error, Result, text};

/// What GitLab reads in a pipeline's file. We edit the text, to keep its comments and its layout,
/// and take an edit only if this shows that it did nothing else.
#[derive(PartialEq)]
pub(super) struct Meaning {
    /// Those that hold anything beside `include`, which is taken out.
    pub documents: Vec<Yaml>,
    /// All but ours.
    pub includes: Vec<Yaml>,
    has_our_job: bool,
}

impl Meaning {
    pub fn of(text: &str) -> Option<Self> {
        let mut documents = text::yaml(text).ok()?;
        documents.retain(Yaml::is_hash);
        let last = documents.last_mut().and_then(Yaml::as_mut_hash);
        let own = last.and_then(|fields| fields.remove(&Yaml::String("include".into())));
        let inherited = || documents.last().map(|it| it["<<"]["include"].clone());
        let all = match own.or_else(inherited) {
            Some(Yaml::Array(items)) => items,
            None | Some(Yaml::Null | Yaml::BadValue) => Vec::new(),
            Some(one) => vec![one],
        };
        let is_ours = |item: &Yaml| {
            let path = item.as_str().or(item["local"].as_str());
            path.is_some_and(|path| path.trim_start_matches('/') == JOB)
        };
        let (ours, includes): (Vec<_>, Vec<_>) = all.into_iter().partition(is_ours);
        documents.retain(|document| document.as_hash().is_some_and(|fields| !fields.is_empty()));
        Some(Self { documents, includes, has_our_job: !ours.is_empty() })
    }

    pub fn is_empty(&self) -> bool {
        self.documents.is_empty() && self.includes.is_empty()
    }
}

/// Returns the pipeline with our job included; `None` if that takes a person.
pub fn with_include(text: &str) -> Option<String> {
    let before = Meaning::of(text)?;
    if before.has_our_job {
        return Some(text.into());
    }
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let edited = if let Some(at) = find_include(&lines) {
        let first = first_item(&lines[at + 1..])?;
        let indent = &first[..indent_of(first)];
        format!("{}{indent}{ENTRY}{newline}{}", lines[..=at].concat(), lines[at + 1..].concat())
    } else {
        let gap = match text {
            "" => String::new(),
            _ if text.ends_with('\n') => newline.into(),
            _ => newline.repeat(2),
        };
        format!("{text}{gap}include:{newline}  {ENTRY}{newline}")
    };
    let count = |text: &str| {
        text::yaml(text).map_or(0, |all| all.iter().filter(|it| it.is_hash()).count().max(1))
    };
    let is_faithful = Meaning::of(&edited)? == Meaning { has_our_job: true, ..before }
        && count(&edited) == count(text);
    is_faithful.then_some(edited)
}

/// Returns the pipeline without our job; `None` if that was all of it.
pub fn without_include(text: &str) -> Result<Option<String>> {
    let by_hand = || {
        Error::usage(format!("{PIPELINE} includes {JOB} in a way that we cannot undo"))
            .hint("Take it out of `include` by hand, and run this again")
    };
    let before = match Meaning::of(text) {
        Some(before) if before.has_our_job => before,
        None if text.contains(JOB) => return Err(by_hand()),
        _ => return Ok(Some(text.into())),
    };
    let mut lines: Vec<_> = text.split_inclusive('\n').collect();
    let list = find_include(&lines).map_or(lines.len(), |at| at + 1);
    if let Some(start) =
        (list..lines.len()).find(|at| !is_blank(lines[*at]) && lines[*at].contains(JOB))
    {
        // The team may have given our entry rules of its own.
        let below = lines[start + 1..].iter().take_while(|line| {
            indent_of(line) > indent_of(lines[start]) && !line.trim().is_empty()
        });
        let end = start + below.count();
        lines.drain(start..=end);
        if first_item(&lines[list..]).is_none() {
            lines.remove(list - 1);
        }
    }
    let rest = lines.concat();
    if Meaning::of(&rest) != Some(Meaning { has_our_job: false, ..before }) {
        return Err(by_hand());
    }
    Ok(Some(rest).filter(|rest| !rest.trim().is_empty()))
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// Returns the number of the line that has the key.
fn find_include(lines: &[&str]) -> Option<usize> {
    lines.iter().position(|line| {
        let key = line.trim_start_matches('\u{feff}').split(':').next().unwrap_or_default();
        key.trim_end().trim_matches(['"', '\'']) == "include"
    })
}

fn first_item<'a>(lines: &[&'a str]) -> Option<&'a str> {
    let first = lines.iter().copied().find(|line| !is_blank(line));
    first.filter(|line| line.split_whitespace().next() == Some("-"))
}

fn is_blank(line: &str) -> bool {
    line.trim().is_empty() || line.trim_start().starts_with('#')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_job_joins_a_list_of_includes_or_starts_one_and_leaves_it_again() {
        for (before, after) in [
            ("a: 1\n", "a: 1\n\ninclude:\n  ENTRY\n"),
            (
                "a: 1\r\nb:\r\n  include: x",
                "a: 1\r\nb:\r\n  include: x\r\n\r\ninclude:\r\n  ENTRY\r\n",
            ),
            ("include: # all\n\n- a.yml\n", "include: # all\nENTRY\n\n- a.yml\n"),
            (
                "\u{feff}\"include\":\n    - a.yml\n",
                "\u{feff}\"include\":\n    ENTRY\n    - a.yml\n",
            ),
        ] {
            let after = after.replace("ENTRY", ENTRY);
            assert_eq!(with_include(before).as_ref(), Some(&after));
            assert_eq!(with_include(&after).as_ref(), Some(&after));
            assert_eq!(without_include(&after).unwrap().unwrap().trim_end(), before.trim_end());
        }
        assert_eq!(without_include(&with_include("").unwrap()).unwrap(), None);
    }

    #[test]
    fn a_file_that_the_edit_would_break_or_change_is_left_alone() {
        for text in [
            "include: a.yml\n",
            "include: [a.yml]\n",
            "include:\n  local: a.yml\n",
            "a: 1\n...\n",
            "a: 1\n---\n",
            "  a: 1\n",
            "{\"a\": 1}\n",
            ".d: &d\n  include: [a.yml]\n<<: *d\n",
            "a: [\n",
        ] {
            assert_eq!(with_include(text), None, "{text}");
            assert_eq!(without_include(text).unwrap().as_deref(), Some(text));
        }
    }

    #[test]
    fn a_mention_of_the_job_is_no_include() {
        let text = format!("lint:\n  script:\n    - yamllint {JOB}\n    - !reference [.a, b]\n");
        let included = with_include(&text).unwrap();
        assert!(included.ends_with(&format!("{ENTRY}\n")));
        assert_eq!(without_include(&included).unwrap().unwrap().trim_end(), text.trim_end());
    }

    #[test]
    fn our_entry_is_taken_out_as_the_team_has_left_it() {
        for entry in [format!("{ENTRY}\n    rules:\n      - if: $A"), format!("- '{JOB}'")] {
            let text = format!("include:\n  {entry}\n  - a.yml\n");
            assert_eq!(without_include(&text).unwrap().unwrap(), "include:\n  - a.yml\n");
        }
        assert!(without_include(&format!("include: [a.yml, {JOB}]\n")).is_err());
    }
}
