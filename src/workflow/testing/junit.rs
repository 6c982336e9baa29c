//! Finds the JUnit XML that a command wrote, and reads which tests failed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::file;

/// Large, and never where a test runner writes.
const SKIPPED_DIRS: [&str; 4] = [".git", "node_modules", ".venv", "worktrees"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FailedTest {
    class: String,
    file: String,
    name: String,
}

impl FailedTest {
    pub fn id(&self) -> String {
        if self.class.is_empty() {
            self.name.clone()
        } else {
            format!("{}.{}", self.class, self.name)
        }
    }

    /// Accepts the test's name alone, or after its class or file as the usual runners print it.
    pub fn is_called(&self, id: &str) -> bool {
        let Some(scope) = id.trim().strip_suffix(&self.name) else { return false };
        let mut scopes =
            ["::", ".", "#", " > ", " "].into_iter().filter_map(|joint| scope.strip_suffix(joint));
        // pytest names a test `tests/test_a.py::Case::test_b`, and reports the class `tests.test_a.Case`.
        let dotted =
            |scope: &str| scope.replacen(".py", "", 1).replace("::", ".").replace('/', ".");
        scope.is_empty()
            || scopes.any(|scope| {
                !scope.is_empty()
                    && (scope == self.class || scope == self.file || dotted(scope) == self.class)
            })
    }
}

/// The XML files that a command might write, as they are at one moment.
pub struct XmlFiles(BTreeMap<PathBuf, SystemTime>);

impl XmlFiles {
    /// Looks under `dir`, and at any path that `command` spells out.
    pub fn now(dir: &Path, command: &str) -> Self {
        let words = command.split(|c: char| c.is_whitespace() || "=>;&|'\"".contains(c));
        let mut paths: Vec<_> = words.map(|word| dir.join(word)).collect();
        let mut dirs = vec![dir.to_owned()];
        while let Some(dir) = dirs.pop() {
            for entry in std::fs::read_dir(dir).into_iter().flatten().flatten() {
                if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    paths.push(entry.path());
                } else if !SKIPPED_DIRS.iter().any(|name| entry.file_name() == *name) {
                    dirs.push(entry.path());
                }
            }
        }
        let xml = paths.into_iter().filter(|path| is_xml(path));
        Self(
            xml.filter_map(|path| Some((path.metadata().ok()?.modified().ok()?, path)))
                .map(|(time, path)| (path, time))
                .collect(),
        )
    }

    /// Returns the failures in the files written since `before`, or `None` if one is cut short.
    pub fn failures_since(&self, before: &Self) -> Option<Vec<FailedTest>> {
        let written = self.0.iter().filter(|(path, time)| before.0.get(*path) != Some(time));
        let reports = written.filter_map(|(path, _)| report_text(path));
        Some(reports.map(|report| failures(&report)).collect::<Option<Vec<_>>>()?.concat())
    }
}

/// Returns whether `path` holds JUnit XML.
pub fn is_report(path: &Path) -> bool {
    is_xml(path) && report_text(path).is_some()
}

fn is_xml(path: &Path) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case("xml"))
}

fn report_text(path: &Path) -> Option<String> {
    let text = String::from_utf8_lossy(&file::read(path).ok()??).into_owned();
    (text.contains("<testsuite") || text.contains("<testcase")).then_some(text)
}

fn failures(xml: &str) -> Option<Vec<FailedTest>> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let (mut failed, mut case, mut depth) = (Vec::new(), None, 0);
    loop {
        match reader.read_event().ok()? {
            Event::Start(tag) => {
                depth += 1;
                match tag.local_name().as_ref() {
                    "testcase" => case = Some(test_of(&tag)),
                    // Outside any test, as when a suite cannot be loaded, it has no name to excuse.
                    "failure" | "error" => failed.push(case.clone()?),
                    _ => {}
                }
            }
            Event::End(tag) => {
                depth -= 1;
                case.take_if(|_| tag.local_name().as_ref() == "testcase");
            }
            Event::Eof => {
                failed.dedup();
                return (depth == 0).then_some(failed);
            }
            _ => {}
        }
    }
}

fn test_of(tag: &BytesStart) -> FailedTest {
    let attribute = |name: &str| {
        let value = tag.try_get_attribute(name).ok()??;
        Some(value.normalized_value(XmlVersion::Implicit1_0).ok()?.into_owned())
    };
    let [class, file, name] =
        ["classname", "file", "name"].map(|name| attribute(name).unwrap_or_default());
    FailedTest { class, file, name }
}

#[cfg(test)]
mod tests {
    use super::*;

    const REPORT: &str = r#"<?xml version="1.0"?><testsuites><testsuite>
        <testcase classname="tests.test_a.Case" name="test_ok"/>
        <testcase classname="tests.test_a.Case" name="test_b[x&lt;1]"><failure>no</failure></testcase>
        <testcase name="skips"><skipped/></testcase></testsuite></testsuites>"#;

    #[test]
    fn a_failure_answers_to_the_names_that_runners_print_and_to_no_part_of_one() {
        let [failed] = &failures(REPORT).unwrap()[..] else { panic!() };
        for id in
            ["test_b[x<1]", "tests.test_a.Case.test_b[x<1]", "tests/test_a.py::Case::test_b[x<1]"]
        {
            assert!(failed.is_called(id), "{id}");
        }
        for id in ["test_b", "other.test_b[x<1]", "my_test_b[x<1]", "tests.test_a.Case", ""] {
            assert!(!failed.is_called(id), "{id}");
        }
    }

    #[test]
    fn a_report_that_is_cut_short_excuses_nothing() {
        assert_eq!(failures(&REPORT[..REPORT.find("<testcase name").unwrap()]), None);
    }
}
