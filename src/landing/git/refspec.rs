//! Works out which branches a push writes, by git's own rules.

use crate::landing::advice;
use crate::landing::changes::Tip;
use crate::landing::covered_remote::{Write, WriteKind};
use crate::landing::simulated_repo::SimulatedRepo;
use crate::shell::{Options, UNKNOWN, Word};

const HEADS: &str = "refs/heads/";

pub struct Push<'a> {
    pub simulated: &'a SimulatedRepo,
    pub options: &'a Options,
    pub remote: &'a Word,
    /// The globs of the branches that matter. A bulk push is only worked out for these.
    pub guarded: &'a [String],
}

impl Push<'_> {
    /// Returns what pushing `given`, which may be nothing, writes.
    pub fn writes(&self, given: &[Word]) -> Vec<Write> {
        let refspecs = self.refspecs(given);
        // Which of several patterns a ref goes by is not worked out.
        if refspecs.iter().filter(|refspec| is_bulk(refspec)).count() > 1
            || refspecs.iter().any(|refspec| refspec.starts_with('^'))
        {
            return vec![Write::unknown(Word::unknown(), advice::unknown_branch())];
        }
        let mut writes = Vec::new();
        for refspec in &refspecs {
            let plain = refspec.trim_start_matches('+');
            let forced = plain != refspec || self.is_forced();
            let found = match plain.rsplit_once(':') {
                Some(("", "")) => self.bulk("refs/heads/*", "refs/heads/*"),
                Some((source, destination)) if source.contains('*') => {
                    self.bulk(source, destination)
                }
                None if plain.contains('*') => self.bulk(plain, plain),
                Some((source, destination)) => {
                    self.single(source, destination).into_iter().collect()
                }
                None => self.namesake(plain).into_iter().collect(),
            };
            writes.extend(found.into_iter().map(|(branch, tip)| Write {
                branch,
                tip,
                kind: WriteKind::Push { forced },
            }));
        }
        if self.is_bulk(given) && (self.options.has("--prune") || self.is_mirror()) {
            // Only the remote knows which branches it has, and so which this deletes.
            writes.push(Write::unknown(Word::unknown(), advice::unknown_branch()));
        }
        writes
    }

    /// Returns the tags that pushing `given` names, and whether it may write others too.
    pub fn tags(&self, given: &[Word]) -> (Vec<(Word, Tip)>, bool) {
        let refspecs = self.refspecs(given);
        let named = refspecs.iter().filter_map(|refspec| {
            let plain = refspec.trim_start_matches('+').replace('*', &UNKNOWN.to_string());
            let (source, destination) = plain.rsplit_once(':').unwrap_or((&plain, &plain));
            // A short name becomes a ref of the source's kind. With no source, it may be a tag's.
            let full = self.simulated.full_name(source);
            let name = match destination.trim_start_matches("refs/").strip_prefix("tags/") {
                None if destination.starts_with("refs/") => return None,
                None if full.is_some_and(|full| !full.starts_with("refs/tags/"))
                    || source == "HEAD" =>
                {
                    return None;
                }
                name => name.unwrap_or(destination),
            };
            let tip = if source.is_empty() {
                Tip::Absent
            } else {
                self.simulated.resolve(&source.into())
            };
            Some((
                name.into(),
                if plain.len() < refspec.len() || self.is_forced() { Tip::Absent } else { tip },
            ))
        });
        let follows = self.options.has("--follow-tags") || self.simulated.is_on("push.followtags");
        (named.collect(), follows || self.options.has("--tags") || self.is_mirror())
    }

    pub fn is_forced(&self) -> bool {
        self.options.has("-f --force") || self.options.has("--force-with-lease") || self.is_mirror()
    }

    /// Returns whether branches beyond those in [`Self::writes`] may be written.
    pub fn is_bulk(&self, given: &[Word]) -> bool {
        self.refspecs(given).iter().any(|refspec| is_bulk(refspec))
    }

    fn is_mirror(&self) -> bool {
        self.options.has("--mirror")
            || self.simulated.is_on(&format!("remote.{}.mirror", self.remote))
    }

    fn configured(&self) -> Vec<Word> {
        self.simulated.settings(&format!("remote.{}.push", self.remote))
    }

    fn mode(&self) -> Word {
        self.simulated.setting("push.default").unwrap_or_else(|| "simple".into())
    }

    fn refspecs(&self, given: &[Word]) -> Vec<String> {
        let mut refspecs = Vec::new();
        let mut given = given.iter();
        while let Some(word) = given.next() {
            refspecs.push(match word.as_str() {
                "tag" if let Some(name) = given.next() => format!("refs/tags/{name}"),
                name if self.options.has("-d --delete") => format!(":{name}"),
                name => self.mapped(name).unwrap_or_else(|| name.into()),
            });
        }
        if !refspecs.is_empty() || self.options.has("--tags") {
            return refspecs;
        }
        let configured = self.configured();
        match (self.mode().as_str(), self.simulated.branch()) {
            _ if self.options.has("--all --branches") || self.is_mirror() => {
                vec![format!("{HEADS}*")]
            }
            _ if !configured.is_empty() => configured.iter().map(Word::to_string).collect(),
            (mode, _) if mode.contains(UNKNOWN) => vec![UNKNOWN.into()],
            ("matching", _) => vec![":".into()],
            ("nothing", _) | (_, None) => Vec::new(),
            ("upstream" | "tracking", Some(branch))
                if let Some(name) = self.simulated.upstream(&branch) =>
            {
                vec![format!("{HEADS}{branch}:{HEADS}{name}")]
            }
            // Where `simple` does not push to the same name, it pushes nothing.
            (_, Some(_)) => vec!["HEAD".into()],
        }
    }

    /// A name with no destination gets one from `remote.NAME.push`, or else from its upstream.
    fn mapped(&self, name: &str) -> Option<String> {
        let full =
            self.simulated.full_name(name).filter(|_| !name.contains(':') && name != "HEAD")?;
        let by_remote = self.configured().iter().find_map(|refspec| {
            let plain = refspec.as_str().trim_start_matches('+');
            let (source, destination) = plain.split_once(':')?;
            let force = &refspec.as_str()[..refspec.as_str().len() - plain.len()];
            Some(format!("{force}{full}:{}", translate(&full, source, destination)?))
        });
        by_remote.or_else(|| {
            let upstream = self.simulated.upstream(&full.strip_prefix(HEADS)?.into())?;
            matches!(self.mode().as_str(), "upstream" | "tracking")
                .then(|| format!("{full}:{HEADS}{upstream}"))
        })
    }

    fn namesake(&self, source: &str) -> Option<(Word, Tip)> {
        let full = match source {
            "HEAD" | "@" => format!("{HEADS}{}", self.simulated.branch()?),
            _ if source.contains(UNKNOWN) => {
                return Some((branch_of(source)?, self.simulated.resolve(&source.into())));
            }
            _ => self.simulated.full_name(source)?,
        };
        Some((full.strip_prefix(HEADS)?.into(), self.simulated.tip(&full)))
            .filter(|(_, tip)| *tip != Tip::Absent)
    }

    fn single(&self, source: &str, destination: &str) -> Option<(Word, Tip)> {
        let branch = branch_of(destination)?;
        if source.is_empty() {
            return Some((branch, Tip::Absent));
        }
        Some((branch, self.simulated.resolve(&source.into())))
    }

    fn bulk(&self, source: &str, destination: &str) -> Vec<(Word, Tip)> {
        if source.contains(UNKNOWN) || destination.contains(UNKNOWN) {
            let branch = branch_of(&destination.replace('*', &UNKNOWN.to_string()));
            return branch
                .map(|branch| (branch, Tip::Unknown(advice::unknown_branch())))
                .into_iter()
                .collect();
        }
        let mut branches: Vec<String> = self.guarded.to_vec();
        if branches.iter().any(|glob| glob.contains(['*', '?', '[', '{'])) {
            let local = self.simulated.refs_under(source.split('*').next().unwrap_or_default());
            let sent = local.iter().filter_map(|name| translate(name, source, destination));
            branches = sent.filter_map(|name| Some(name.strip_prefix(HEADS)?.to_owned())).collect();
        }
        let write = |branch: String| {
            let tip =
                self.simulated.tip(&translate(&format!("{HEADS}{branch}"), destination, source)?);
            (tip != Tip::Absent).then(|| (branch.into(), tip))
        };
        branches.into_iter().filter_map(write).collect()
    }
}

fn is_bulk(refspec: &str) -> bool {
    refspec.contains('*') || refspec.trim_start_matches('+') == ":"
}

/// Returns the branch that a destination names, if it could be one.
pub fn branch_of(destination: &str) -> Option<Word> {
    let word = Word::from(destination);
    match destination.strip_prefix(HEADS).or_else(|| destination.strip_prefix("heads/")) {
        Some(branch) => Some(branch.into()),
        None if destination.starts_with("refs/") => {
            word.may_be(&format!("{HEADS}{UNKNOWN}")).then(Word::unknown)
        }
        None => Some(word),
    }
}

/// Maps a ref's name through the two sides of a refspec.
fn translate(name: &str, from: &str, to: &str) -> Option<String> {
    match from.split_once('*') {
        Some((start, end)) => {
            Some(to.replacen('*', name.strip_prefix(start)?.strip_suffix(end)?, 1))
        }
        None => (name == from).then(|| to.into()),
    }
}
