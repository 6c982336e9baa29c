//! What the path of a REST request says: which repository, and whether it merges a pull request.

use super::name::{MERGES, Name};
use super::request::decode;
use super::{Extent, Merge, Request, Via, among};
use crate::forge::Kind;
use crate::shell::{UNKNOWN, Word};

/// The first segments of the routes that matter, beside those of pull requests.
const RESOURCES: &str = "merges merge-upstream git contents branches repository merge_trains";

impl Request {
    /// Splits the path into the repository that it names and the route within that.
    pub fn route(&self) -> Option<(Word, Vec<&str>)> {
        let segments: Vec<_> = self.path.split('/').collect();
        if let [.., "a", "changes", _, "submit"] = segments[..] {
            return Some((Word::unknown(), segments[segments.len() - 3..].to_vec()));
        }
        let start = segments.iter().position(|it| among(it, "repos projects repositories"));
        let (name, route) = match start {
            Some(at) if segments[at] == "repos" && !segments.get(at + 1)?.contains(UNKNOWN) => {
                segments[at + 1..].split_at_checked(2)?
            }
            // One unknown may stand for owner and name, or for all that comes before the route.
            _ if self.path.contains(UNKNOWN) || start.is_some() => {
                let rest = &segments[start.map_or(0, |at| at + 1)..];
                let is_resource =
                    |it: &&str| among(it, RESOURCES) || Name::of(it).is_pull_request();
                rest.split_at(rest.iter().position(is_resource)?)
            }
            _ => return None,
        };
        // Bitbucket Data Center has `projects/OWNER/repos/NAME`.
        let name = decode(&name.join("/")).replace("/repos/", "/");
        let is_placeholder = !name.contains('/') || name.contains([':', '{']);
        Some((if is_placeholder { Word::unknown() } else { name.into() }, route.to_vec()))
    }

    /// Returns the merge that the request asks for. Every forge has it at `NOUN/NUMBER/VERB`, or
    /// as a write of the pull request's state.
    pub fn merge(&self, route: &[&str]) -> Option<Merge> {
        if !(self.is("PUT") || self.is("POST") || self.is("PATCH")) {
            return None;
        }
        let is_on = |names: &str| {
            let mut values = names.split(' ').filter_map(|name| self.field(name));
            values.any(|value| value != *"false")
        };
        let is_noun = |noun: &str| Name::of(noun).is_pull_request();
        let has_line = |start: &str| {
            let body = self.fields.get("body").and_then(|body| body.as_str());
            body.is_some_and(|body| body.lines().any(|line| line.trim() == start))
        };
        let (noun, number, mut is_automatic) = match *route {
            [noun, number, verb] if is_noun(noun) && Name::of(verb).is(MERGES) => {
                (noun, number, verb.starts_with("auto"))
            }
            ["merge_trains", noun, number] => (noun, number, true),
            [noun @ "merge_requests", number, "notes"] if has_line("/merge") => {
                (noun, number, true)
            }
            [noun, number] if is_noun(noun) && noun != "pulls" && self.is("PATCH") => {
                let is_automatic = self.fields.contains_key("autoCompleteSetBy");
                let is_completed =
                    |it: Word| it.may_be("completed") || it == *"Completed" || it == *"3";
                if !is_automatic && !self.field("status").is_some_and(is_completed) {
                    return None;
                }
                (noun, number, is_automatic)
            }
            [noun @ "changes", number, "submit"] => (noun, number, false),
            _ => return None,
        };
        let kind = self.forge(noun);
        // GitHub merges on nothing but a PUT.
        if kind == Kind::GitHub && !self.is("PUT") {
            return None;
        }
        is_automatic |= kind != Kind::GitHub
            && is_on("auto_merge merge_when_pipeline_succeeds merge_when_checks_succeed");
        // A field pins the commit only on the forge that reads it. Gitea drops it if it has to wait.
        let pinned = match kind {
            Kind::GitLab if route.last() == Some(&"notes") => None,
            Kind::GitHub | Kind::GitLab => self.field("sha"),
            Kind::Gitea if !is_automatic => self.field("head_commit_id"),
            Kind::Gitea | Kind::Other => None,
        };
        let is_stacked = route.last() == Some(&"merge-async");
        Some(Merge {
            via: self.via_for(noun),
            selector: Some(number.into()),
            pinned,
            may_ignore_pin: false,
            is_automatic,
            extent: if is_stacked { Extent::WithThoseBelow } else { Extent::One },
        })
    }

    /// Returns where the request goes, given its word for pull requests.
    pub fn via_for(&self, noun: &str) -> Via {
        Via { kind: Some(self.forge(noun)), host: self.via.host.clone() }
    }

    /// Tells the forge by the shape of its API.
    fn forge(&self, noun: &str) -> Kind {
        let is_under = |prefix: &str| self.path.contains(prefix);
        match noun {
            "merge_requests" => Kind::GitLab,
            "pulls" if is_under("api/v1/") || self.via.kind == Some(Kind::Gitea) => Kind::Gitea,
            "pulls" if self.path.starts_with("repos") || is_under("api/v3/") => Kind::GitHub,
            // The start of the address is not known, and only the method tells the two apart.
            "pulls" if is_under(&UNKNOWN.to_string()) => {
                if self.method == *"POST" {
                    Kind::Gitea
                } else {
                    Kind::GitHub
                }
            }
            _ => Kind::Other,
        }
    }
}
