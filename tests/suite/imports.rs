//! Which module of `src/` uses which, as far as the text shows.

use std::collections::{BTreeMap, BTreeSet};

/// A path from the crate's root, such as `["workflow", "queue"]`.
pub type Module = Vec<String>;

pub struct Imports(BTreeMap<Module, String>);

impl Imports {
    pub fn of(sources: impl IntoIterator<Item = (Module, String)>) -> Self {
        let code = |text: &str| {
            let before_tests = text.split("\nmod tests {").next().unwrap();
            let lines = before_tests.split_inclusive('\n');
            lines.filter(|line| !line.trim_start().starts_with("//")).collect::<String>()
        };
        Self(sources.into_iter().map(|(module, text)| (module, code(&text))).collect())
    }

    /// Returns each use of one module by its sibling that is part of a circle. A module counts
    /// with all that is inside it. What it uses of its own parent is no use of a sibling.
    pub fn circles(&self) -> Vec<(Module, Module)> {
        let mut uses = BTreeSet::new();
        for from in self.0.keys() {
            for to in self.used_by(from) {
                if let Some(fork) = from.iter().zip(&to).position(|(one, other)| one != other) {
                    uses.insert((from[..=fork].to_vec(), to[..=fork].to_vec()));
                }
            }
        }
        let leads_back = |(from, to): &&(Module, Module)| {
            let mut reached = BTreeSet::from([to]);
            let mut unvisited = vec![to];
            while let Some(next) = unvisited.pop() {
                for (_, onward) in uses.iter().filter(|(user, _)| user == next) {
                    if reached.insert(onward) {
                        unvisited.push(onward);
                    }
                }
            }
            reached.contains(from)
        };
        uses.iter().filter(leads_back).cloned().collect()
    }

    fn used_by(&self, module: &Module) -> Vec<Module> {
        let imported = self.imported_by(module);
        let mut paths = imported.clone();
        for written in self.0[module].split(|c: char| !c.is_alphanumeric() && !"_:".contains(c)) {
            let Some((first, rest)) = written.split_once("::") else { continue };
            match imported.iter().find(|path| path.last().is_some_and(|last| last == first)) {
                Some(start) => paths.push(extended(start.clone(), rest)),
                None => paths.extend(self.absolute(module, written)),
            }
        }
        paths.iter().map(|path| self.home_of(path)).collect()
    }

    /// Returns all that the `use` lines of `module` bring in from this crate.
    fn imported_by(&self, module: &Module) -> Vec<Module> {
        let statements = self.0[module].split("use ").skip(1);
        let trees = statements.filter_map(|rest| Some(rest.split_once(';')?.0));
        trees.flat_map(leaves).filter_map(|path| self.absolute(module, &path)).collect()
    }

    fn absolute(&self, module: &Module, path: &str) -> Option<Module> {
        let first = path.split("::").next()?;
        let is_ours = ["crate", "super"].contains(&first)
            || self.0.contains_key(&extended(module.clone(), first));
        is_ours.then(|| extended(module.clone(), path))
    }

    /// Returns the module that defines what `path` names, looking through re-exports.
    fn home_of(&self, path: &Module) -> Module {
        let length = (0..=path.len()).rfind(|length| self.0.contains_key(&path[..*length]));
        let module = path[..length.unwrap_or(0)].to_vec();
        if let Some(item) = path.get(module.len())
            && self.0.contains_key(&module)
            && let Some(source) =
                self.imported_by(&module).iter().find(|source| source.last() == Some(item))
            && source != path
        {
            return self.home_of(source);
        }
        module
    }
}

fn extended(mut module: Module, path: &str) -> Module {
    for segment in path.split("::") {
        match segment {
            "crate" => module.clear(),
            "super" => drop(module.pop()),
            "self" | "" => {}
            name => module.push(name.into()),
        }
    }
    module
}

/// Returns `a::b` and `a::c::d` for `a::{b, c::{d as e}}`.
fn leaves(tree: &str) -> Vec<String> {
    let mut prefixes = vec![String::new()];
    let mut found = Vec::new();
    for piece in format!("{tree},").split_inclusive(['{', '}', ',']) {
        let (text, mark) = piece.split_at(piece.len() - 1);
        let name = text.split_whitespace().next().unwrap_or_default();
        let path = format!("{}{name}", prefixes.last().map_or("", String::as_str));
        if mark == "{" {
            prefixes.push(path);
        } else if !name.is_empty() {
            found.push(path);
        }
        if mark == "}" {
            prefixes.pop();
        }
    }
    found
}

#[test]
fn a_circle_is_found_through_re_exports_and_imported_names() {
    let circles = |last: &str| {
        let sources = [
            ("a", "mod x; mod y; mod z; pub use x::{Other, Thing};"),
            ("a::x", "use crate::a; fn f() { a::y::g() }"),
            ("a::y", "fn g() { super::z::h() }"),
            ("a::z", last),
        ];
        Imports::of(sources.map(|(name, text)| (extended(Vec::new(), name), text.into()))).circles()
    };
    assert_eq!(circles("use super::{Thing};").len(), 3);
    assert_eq!(circles("use super::OwnItem;").len(), 0);
}
