//! Checks the notes that workflows leave for later ones. A fault is only ever a warning.

use crate::file;
use crate::project::Project;

const MOST_WARNINGS: usize = 10;

pub fn warnings(project: &Project) -> Vec<String> {
    let folders =
        std::fs::read_dir(project.store.local().join("knowledge")).into_iter().flatten().flatten();
    let mut warnings = Vec::new();
    for folder in folders {
        for (name, is_complete, lack) in RULES {
            let shown = format!(".review/knowledge/{}/{name}", folder.file_name().display());
            match file::read_text(&folder.path().join(name)) {
                Ok(Some(text)) if !is_complete(&text.to_lowercase()) => {
                    warnings.push(format!("{shown} {lack}."));
                }
                Ok(_) => {}
                Err(error) => warnings.push(format!("{error}.")),
            }
        }
    }
    warnings.sort();
    warnings.truncate(MOST_WARNINGS);
    warnings
}

type NoteRule = (&'static str, fn(&str) -> bool, &'static str);

const RULES: [NoteRule; 2] = [
    (
        "learnings.md",
        |text| text.contains("sources:") || text.contains("confidence:"),
        "gives neither `sources:` nor `confidence:`",
    ),
    (
        "decisions.md",
        // A reason can be given in any words, so a date is all that can be looked for.
        |text| has_a_year(text) || text.contains("rationale"),
        "does not give each decision with its date and its rationale",
    ),
];

fn has_a_year(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_digit()).any(|run| run.len() == 4 && run.starts_with("20"))
}
