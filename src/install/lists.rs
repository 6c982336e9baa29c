//! Our strings in the lists of another tool's settings, such as its allowed commands.

use std::path::Path;

use jsonc_parser::cst::{CstArray, CstInputValue, CstObject};
use serde_json::Value;

use super::document::Document;
use crate::model::{Host, Result};

pub struct Lists {
    host: Host,
    all: Vec<List>,
    /// The least that the host accepts in this file, if an empty object is not enough.
    pub required: Option<&'static str>,
}

pub struct List {
    /// The keys that lead to it from the top of the file.
    keys: &'static [&'static str],
    ours: Vec<String>,
    may_create: bool,
}

impl List {
    pub fn new(keys: &'static [&'static str], ours: Vec<String>) -> Self {
        Self { keys, ours, may_create: true }
    }

    pub fn only_if_present(self) -> Self {
        Self { may_create: false, ..self }
    }

    fn value_in<'a>(&self, file: &'a Value) -> &'a Value {
        self.keys.iter().fold(file, |value, key| &value[key])
    }

    fn holds(&self, file: &Value, string: &str) -> bool {
        self.value_in(file).as_array().is_some_and(|list| list.iter().any(|have| have == string))
    }

    fn applies_to(&self, file: &Value) -> bool {
        self.may_create || self.value_in(file).is_array()
    }

    fn open(&self, document: &Document) -> Result<CstArray> {
        let (last, parents) = self.keys.split_last().expect("a list has a key");
        let mut parent = document.top.clone();
        for key in parents {
            parent = document.object(&parent, key)?;
        }
        document.array(&parent, last)
    }
}

impl Lists {
    pub fn new(host: Host, lists: Vec<List>) -> Self {
        Self { host, all: lists, required: None }
    }

    pub fn are_all_in(&self, text: &str, path: &Path) -> bool {
        let Ok(document) = Document::parse(text, path, self.host) else { return false };
        let file = document.value();
        let mut lists = self.all.iter().filter(|list| list.applies_to(&file));
        lists.all(|list| list.ours.iter().all(|string| list.holds(&file, string)))
    }

    /// Returns `text` with each of our strings in it.
    pub fn added_to(&self, text: &str, path: &Path) -> Result<String> {
        let start = if text.trim().is_empty() { self.required.unwrap_or(text) } else { text };
        let document = Document::parse(start, path, self.host)?;
        let file = document.value();
        for list in self.all.iter().filter(|list| list.applies_to(&file)) {
            let array = list.open(&document)?;
            for string in list.ours.iter().filter(|string| !list.holds(&file, string)) {
                array.ensure_multiline();
                array.append(CstInputValue::String(string.clone()));
            }
        }
        Ok(document.to_string())
    }

    /// Returns `text` without our strings, except those that the user had themselves. `original`
    /// is the file as it was before our first install, if that is known.
    pub fn taken_from(&self, text: &str, path: &Path, original: Option<&str>) -> Result<String> {
        let original = match original {
            Some(original) => original,
            // Nobody writes the whole set by hand, but anyone may have approved one command.
            None if self.are_all_in(text, path) => "",
            None => return Ok(text.into()),
        };
        let theirs = Document::parse(original, path, self.host)?.value();
        let document = Document::parse(text, path, self.host)?;
        let file = document.value();
        let mut has_changed = false;
        for list in &self.all {
            let goes = |string: &&String| list.holds(&file, string) && !list.holds(&theirs, string);
            let going: Vec<_> = list.ours.iter().filter(goes).collect();
            if going.is_empty() {
                continue;
            }
            has_changed = true;
            for element in list.open(&document)?.elements() {
                if element.to_serde_value().is_some_and(|have| going.iter().any(|it| have == **it))
                {
                    element.remove();
                }
            }
            if self.required.is_none() && list.may_create {
                remove_emptied(&document.top, list.keys, &theirs);
            }
        }
        Ok(if has_changed { document.to_string() } else { text.into() })
    }
}

/// Removes the list at `keys` and each object above it, if it is empty and was not the user's.
fn remove_emptied(parent: &CstObject, keys: &[&str], theirs: &Value) {
    let Some((key, below)) = keys.split_first() else { return };
    let Some(property) = parent.get(key) else { return };
    if let Some(object) = property.object_value() {
        remove_emptied(&object, below, &theirs[key]);
    }
    let is_empty = property.object_value().is_some_and(|object| object.properties().is_empty())
        || property.array_value().is_some_and(|list| list.elements().is_empty());
    if is_empty && theirs[key].is_null() {
        property.remove();
    }
}
