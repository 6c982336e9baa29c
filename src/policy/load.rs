//! Finds the policy where a change cannot loosen it, and reads it.

use std::fmt::{self, Display};
use std::path::PathBuf;

use semver::Version;
use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue};

use super::{Policy, Protected, protected};
use crate::file;
use crate::git::{Repo, Target};
use crate::model::{Error, Result, Signer, text};

pub const POLICY_FILE: &str = ".mergeseal.toml";

/// Where the policy was read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Source {
    Branch(Target),
    /// Only while no default branch has a policy.
    WorkTree(PathBuf),
    Defaults,
}

impl Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Branch(target) => write!(f, "{POLICY_FILE} on {target}"),
            Self::WorkTree(path) => path.display().fmt(f),
            Self::Defaults => f.write_str("the defaults"),
        }
    }
}

/// The outcome of looking for the policy.
#[derive(Debug)]
pub struct Settings {
    pub source: Source,
    /// Unreadable is not absent: an error here shuts the gate.
    pub policy: Result<Policy>,
    /// Known even when the policy is unreadable, so that its fix can be pushed to a branch.
    pub protected: Protected,
    /// Known likewise, so that a typo frees no release.
    pub protected_tags: Protected,
    /// Known likewise, so that a typo neither stops people nor frees them.
    pub gates_people: bool,
    /// Known likewise, so that a published overrule can land the fix.
    pub signers: Vec<Signer>,
}

impl Settings {
    pub fn load(repo: &Repo) -> Self {
        let defaults = repo.default_branches();
        Self::read(on_default_branch(repo, &defaults).or_else(|| in_work_tree(repo)), defaults)
    }

    pub fn load_committed(repo: &Repo) -> Self {
        let defaults = repo.default_branches();
        Self::read(on_default_branch(repo, &defaults), defaults)
    }

    /// Reads the policy as it was while the default branch stood at the tip of `target`.
    pub fn load_at(repo: &Repo, target: &Target) -> Self {
        Self::read(on_default_branch(repo, std::slice::from_ref(target)), repo.default_branches())
    }

    /// Says why the policy in this work tree is not the one in force, if someone has edited it.
    pub fn unapplied_edit(&self, repo: &Repo) -> Option<String> {
        // Git may have checked the file out with other line endings, which is no edit.
        let lines = |bytes: Option<Vec<u8>>| {
            bytes.map(|bytes| String::from_utf8_lossy(&bytes).replace("\r\n", "\n"))
        };
        let here = lines(file::read(&repo.root().join(POLICY_FILE)).ok()?);
        let at = |commit| repo.file_at(commit, POLICY_FILE).ok().map(lines);
        let cause = match &self.source {
            Source::Branch(target) => {
                let tip = target.tip.as_ref()?;
                if at(tip)? == here || repo.root() == repo.common_dir() {
                    return None;
                }
                // A branch that is merely behind has an older policy, which nobody has edited.
                let base = repo.merge_base(&repo.reference("HEAD")?, tip).ok()??;
                if at(&base)? == here {
                    return None;
                }
                format!(
                    "the policy is read from {target}, so that no change can loosen its own gate. Land the edit there, and fetch"
                )
            }
            Source::WorkTree(path) if here.is_some() && lines(file::read(path).ok()?) != here => {
                format!("until a policy has landed, {} is the one that counts", path.display())
            }
            Source::WorkTree(_) | Source::Defaults => return None,
        };
        Some(format!("The edit of {POLICY_FILE} here has no effect yet: {cause}."))
    }

    fn read(found: Option<Found>, defaults: Vec<Target>) -> Self {
        let (source, content) = found.unwrap_or((Source::Defaults, Ok(Vec::new())));
        let text = content.and_then(|bytes| Ok(text::decode(&bytes, &source)?.to_owned()));
        let policy = text.as_deref().map_err(Clone::clone).and_then(|text| parse(text, &source));
        let globs = match (&policy, &text) {
            (Ok(policy), _) => Some(policy.protected.clone()),
            (Err(_), Ok(text)) => salvage_protected(text),
            (Err(_), Err(_)) => None,
        };
        let globs = globs.unwrap_or_else(|| vec!["*".into()]);
        let protected = Protected::new(globs, defaults.into_iter().map(|target| target.branch));
        let tags = match (&policy, &text) {
            (Ok(policy), _) => Some(policy.protected_tags.clone()),
            (Err(_), text) => text.as_ref().ok().and_then(|text| salvage_protected_tags(text)),
        };
        let protected_tags = Protected::tags(&tags.unwrap_or_else(|| vec!["*".into()]));
        let gates_people = match (&policy, &text) {
            (Ok(policy), _) => policy.gate_people,
            (Err(_), text) => text.as_ref().is_ok_and(|text| {
                salvage(text, "gate_people", |value| Some(matches!(value, DeValue::Boolean(true))))
                    == Some(true)
            }),
        };
        let signers = match (&policy, &text) {
            (Ok(policy), _) => Some(policy.signers.clone()),
            (Err(_), text) => text.as_ref().ok().and_then(|text| salvage_signers(text)),
        };
        Self {
            source,
            policy,
            protected,
            protected_tags,
            gates_people,
            signers: signers.unwrap_or_default(),
        }
    }
}

type Found = (Source, Result<Vec<u8>>);

fn on_default_branch(repo: &Repo, defaults: &[Target]) -> Option<Found> {
    defaults.iter().find_map(|target| {
        let content = repo.file_at(target.tip.as_ref()?, POLICY_FILE).transpose()?;
        Some((Source::Branch(target.clone()), content))
    })
}

/// The main worktree comes first, as a linked one is usually the agent's own.
fn in_work_tree(repo: &Repo) -> Option<Found> {
    repo.main_worktree().into_iter().chain([repo.root().into()]).find_map(|top| {
        let path = top.join(POLICY_FILE);
        let content = file::read(&path).transpose()?;
        Some((Source::WorkTree(path), content))
    })
}

fn parse(text: &str, source: &Source) -> Result<Policy> {
    let policy = parse_toml::<Policy>(text, source).map_err(|error| match source {
        Source::Branch(_) => error.hint(format!(
            "Fix {POLICY_FILE} on a branch, then ask a person to run: mergeseal overrule --reason \"fix the policy\""
        )),
        _ => error.hint(format!("Ask a person to fix {source}")),
    });
    // A newer policy may have keys that this release lacks, and then its age is the real cause.
    let wanted = match &policy {
        Ok(policy) => policy.min_version.clone(),
        Err(_) => salvage(text, "min_version", |value| parse_version(value.as_str()?).ok()),
    };
    let ours = env!("CARGO_PKG_VERSION");
    match wanted {
        Some(wanted) if parse_version(ours).is_ok_and(|ours| ours < wanted) => {
            Err(Error::usage(format!("{source} sets min_version {wanted}, and this mergeseal is {ours}"))
                .hint("Ask a person to upgrade mergeseal: ./install.sh --binary-only, in an up-to-date checkout of it"))
        }
        _ => policy,
    }
}

/// Reads TOML, naming the file, the line and the cause if it is not right.
pub fn parse_toml<T: DeserializeOwned>(text: &str, name: impl Display) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        let before = text.get(..error.span().map_or(0, |span| span.start)).unwrap_or_default();
        let line = before.matches('\n').count() + 1;
        Error::usage(format!("{name} is not valid at line {line}: {}", error.message()))
    })
}

/// Reads `1.2.3`, and also `v1.2` and `1`.
pub(super) fn parse_version(text: &str) -> Result<Version, semver::Error> {
    let text = text.trim().trim_start_matches(['v', 'V']);
    let padding = ".0".repeat(2_usize.saturating_sub(text.matches('.').count()));
    format!("{text}{padding}").parse()
}

/// Returns the branches that a broken policy means to protect, or `None` if there is no telling.
fn salvage_protected(text: &str) -> Option<Vec<String>> {
    let is_about_branches = |key: &String| !key.contains("paths") && !key.contains("tag");
    let mut globs = Policy::default().protected;
    match protecting_keys(text).filter(is_about_branches).count() {
        0 => {}
        1 => globs.extend(salvage_globs(text, "protected")?),
        _ => return None,
    }
    Some(globs)
}

/// Likewise for the tags.
fn salvage_protected_tags(text: &str) -> Option<Vec<String>> {
    match protecting_keys(text).filter(|key| key.contains("tag")).count() {
        0 => Some(Vec::new()),
        1 => salvage_globs(text, "protected_tags"),
        _ => None,
    }
}

/// Returns each key that looks like one of ours for what is protected, however it is misspelt.
fn protecting_keys(text: &str) -> impl Iterator<Item = String> {
    let keys = text.lines().filter_map(|line| line.split(['=', ':', '[', '"', '\'']).next());
    keys.map(|key| key.trim().to_lowercase()).filter(|key| key.starts_with("prot"))
}

fn salvage_globs(text: &str, key: &str) -> Option<Vec<String>> {
    salvage(text, key, |value| {
        let sound = |glob: &str| protected::fault(glob).is_none().then(|| glob.to_owned());
        value.as_array()?.iter().map(|glob| sound(glob.get_ref().as_str()?)).collect()
    })
}

fn salvage_signers(text: &str) -> Option<Vec<Signer>> {
    salvage(text, "signers", |value| {
        let lines = value.as_array()?.iter().filter_map(|line| line.get_ref().as_str());
        Some(lines.filter_map(|line| line.to_owned().try_into().ok()).collect())
    })
}

/// Reads one key of a file that has faults elsewhere.
fn salvage<T>(text: &str, key: &str, read: impl Fn(&DeValue) -> Option<T>) -> Option<T> {
    let (table, faults) = DeTable::parse_recoverable(text);
    let value = table.get_ref().get(key)?;
    let touches = |fault: std::ops::Range<usize>| {
        fault.start <= value.span().end && value.span().start <= fault.end
    };
    if faults.iter().any(|fault| fault.span().is_none_or(touches)) {
        None
    } else {
        read(value.get_ref())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Severity;
    use crate::policy::Mode;

    fn read(text: &str) -> Result<Policy> {
        parse(text, &Source::WorkTree("policy".into()))
    }

    #[test]
    fn values_are_read_in_any_case_and_with_any_line_ending() {
        let policy = read("mode = \"WARN\"\r\n\r\nblock_at = \"p2\"\r\n").unwrap();
        assert_eq!((policy.mode, policy.block_at), (Mode::Warn, Severity::P2));
    }

    #[test]
    fn a_misspelt_key_is_named_with_its_line() {
        let error = read("\nprotcted = []").unwrap_err();
        assert!(
            error.message.starts_with("policy is not valid at line 2: unknown field `protcted`")
        );
    }

    #[test]
    fn a_glob_that_would_not_guard_what_it_seems_to_is_refused() {
        for (glob, cure) in [
            ("!release/test", "cannot be excepted"),
            ("main, develop", "quotes of its own"),
            ("main,develop", "quotes of its own"),
            ("release/.*", "not a regular expression"),
            ("^(main|develop)$", "not a regular expression"),
            ("origin/develop", "the remote's name"),
            ("release/", "write release/*"),
        ] {
            let text = format!("\nprotected = ['main', '{glob}']");
            let message = read(&text).unwrap_err().message;
            assert!(message.contains("line 2") && message.contains(cure), "{message}");
            assert_eq!(salvage_protected(&text), None);
        }
        assert!(
            read("protected = [' main ', 'v1.*', '{dev,qa}', 'v[0-9]*', 'refs/heads/x']").is_ok()
        );
    }

    #[test]
    fn a_setting_below_the_instructions_is_not_taken_for_a_path() {
        let error = read("[instructions]\n'db/' = 'Mind locks.'\nblock_at = 'P2'").unwrap_err();
        assert!(error.message.contains("move `block_at` above [instructions]"), "{error}");
        assert_eq!(read("[instructions]\n'**/mode' = 'Mind it.'").unwrap().instructions.len(), 1);
    }

    #[test]
    fn an_old_binary_is_told_to_upgrade_and_not_about_keys_that_it_lacks() {
        for text in ["min_version = \"v99\"", "min_version = \"99.0\"\nfuture_key = 1"] {
            assert!(read(text).unwrap_err().message.contains("sets min_version 99.0.0"), "{text}");
        }
        assert!(read("min_version = \"0.1\"").is_ok());
    }

    #[test]
    fn a_broken_policy_still_names_its_branches_unless_they_are_the_broken_part() {
        let with = |extra: &[&str]| {
            Some(["main", "master"].iter().chain(extra).map(ToString::to_string).collect())
        };
        assert_eq!(salvage_protected("mode = = 1"), with(&[]));
        assert_eq!(salvage_protected("protected = [\"rel/*\"]\nmode = = 1"), with(&["rel/*"]));
        for text in [
            "protected = [\"rel/*\"",
            "protected = \"rel\"",
            "Protected = [\"rel\"]",
            "protcted = []",
        ] {
            assert_eq!(salvage_protected(text), None, "{text}");
        }
    }
}
