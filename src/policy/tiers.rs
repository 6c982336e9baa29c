//! Which tier a change is in, and how many models must pass it.

use std::fmt;
use std::num::NonZeroUsize;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Policy, path_matches};
use crate::file::SPEC_DIRS;
use crate::git::FileChange;
use crate::model::{Tier, text};

/// The first glob matches whole words of a name, so `AUTHORS` and `tokenizer.rs` are not risky.
const RISKY: [&str; 9] = [
    "{,*[-_.]}{auth,authn,authz,authentication,authorization,oauth,oauth2,login,password,passwords,credential,credentials,secret,secrets,token,crypto,security,permission,permissions,payment,payments,billing}{,[-_.]*}",
    "{migrations,migrate}",
    ".github/{workflows,actions}",
    "{.gitlab-ci.yml,.circleci,.buildkite,jenkinsfile,azure-pipelines.yml}",
    "{dockerfile,*.tf}",
    "{.env,.env.*,*.pem,*.key}",
    "{codeowners,.mergeseal.toml}",
    ".cursor/{hooks,hooks.json}",
    ".claude/{hooks,settings.json}",
];

#[derive(Debug, Clone, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Tiers {
    #[serde(deserialize_with = "super::any_case")]
    pub apply: Apply,
    /// Distinct models that must pass a change of this tier, as for the next two.
    pub hotfix: NonZeroUsize,
    pub standard: NonZeroUsize,
    pub large: NonZeroUsize,
    /// The most files, and the most added and removed lines, of a change in each tier.
    pub hotfix_files: usize,
    pub hotfix_lines: usize,
    pub standard_files: usize,
    pub standard_lines: usize,
    /// Globs of paths that make any change large, in any letter case. They replace the defaults.
    pub risky_paths: Vec<String>,
}

impl Default for Tiers {
    fn default() -> Self {
        let three = const { NonZeroUsize::new(3).unwrap() };
        Self {
            apply: Apply::InWorkflows,
            hotfix: NonZeroUsize::MIN,
            standard: three,
            large: three,
            hotfix_files: 3,
            hotfix_lines: 100,
            standard_files: 10,
            standard_lines: 1000,
            risky_paths: RISKY.map(Into::into).into(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Apply {
    InWorkflows,
    Always,
}

/// A tier, and what puts the change in it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sizing {
    pub tier: Tier,
    pub cause: String,
    /// The tier that was declared, if that is a lower one.
    pub outgrown: Option<Tier>,
}

impl fmt::Display for Sizing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "tier {}: {}", self.tier, self.cause)
    }
}

impl Tiers {
    /// A higher tier never asks for fewer models than a lower one.
    pub fn models(&self, tier: Tier) -> usize {
        let most = match tier {
            Tier::Hotfix => self.hotfix,
            Tier::Standard => self.hotfix.max(self.standard),
            Tier::Large => self.hotfix.max(self.standard).max(self.large),
        };
        most.get()
    }

    fn is_risky(&self, path: &str) -> bool {
        let spellings = [path.to_lowercase(), words_apart(path)];
        let mut globs = self.risky_paths.iter().map(|glob| glob.to_lowercase());
        globs.any(|glob| spellings.iter().any(|path| path_matches(&glob, path)))
    }
}

impl Policy {
    /// Returns the least tier of a change, or the declared one if that is higher.
    pub fn size(&self, files: &[FileChange], declared: Option<Tier>) -> Sizing {
        let tiers = &self.tiers;
        // A workflow has a spec written for each change, and `.specs/auth.md` runs nowhere.
        let is_spec = |path: &str| SPEC_DIRS.iter().any(|dir| Path::new(path).starts_with(dir));
        let files: Vec<_> = files.iter().filter(|file| !is_spec(&file.path)).collect();
        let written = files
            .iter()
            .filter(|file| !self.generated.iter().any(|glob| path_matches(glob, &file.path)));
        let lines: usize = written.map(|file| file.lines).sum();
        let size = format!("{}, {}", text::count(files.len(), "file"), text::count(lines, "line"));
        let (tier, cause) = match files.iter().find(|file| tiers.is_risky(&file.path)) {
            Some(risky) => (Tier::Large, format!("{} is a risky path", risky.path)),
            None if files.len() > tiers.standard_files || lines > tiers.standard_lines => {
                (Tier::Large, size)
            }
            None if files.len() > tiers.hotfix_files || lines > tiers.hotfix_lines => {
                (Tier::Standard, size)
            }
            None => (Tier::Hotfix, size),
        };
        match declared {
            Some(declared) if declared > tier => {
                Sizing { tier: declared, cause: "declared".into(), outgrown: None }
            }
            _ => Sizing { tier, cause, outgrown: declared.filter(|declared| *declared < tier) },
        }
    }
}

/// Turns `AuthService.ts` into `auth_service.ts`.
fn words_apart(path: &str) -> String {
    let mut apart = String::new();
    for letter in path.chars() {
        if letter.is_uppercase() && apart.ends_with(char::is_lowercase) {
            apart.push('_');
        }
        apart.push(letter);
    }
    apart.to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files(count: usize, lines: usize) -> Vec<FileChange> {
        (0..count).map(|n| FileChange { path: format!("f{n}"), lines }).collect()
    }

    #[test]
    fn risky_paths_are_whole_words() {
        let tiers = Tiers::default();
        for path in [
            "src/login.rs",
            "crypto.rs",
            "src/auth/mod.rs",
            "web/AuthService.ts",
            "lib/user_token_store.py",
            "db/migrations/0001.sql",
            ".gitlab-ci.yml",
            ".github/workflows/ci.yml",
            "deploy/Dockerfile",
        ] {
            assert!(tiers.is_risky(path), "{path}");
        }
        for path in ["AUTHORS", "src/tokenizer.rs", "docs/emergency.md", "src/author.rs"] {
            assert!(!tiers.is_risky(path), "{path}");
        }
    }

    #[test]
    fn files_and_lines_both_count_and_a_declared_tier_only_raises() {
        for (count, lines, declared, tier) in [
            (3, 33, None, Tier::Hotfix),
            (4, 1, None, Tier::Standard),
            (1, 101, None, Tier::Standard),
            (10, 100, Some(Tier::Hotfix), Tier::Standard),
            (11, 1, None, Tier::Large),
            (1, 1001, None, Tier::Large),
            (1, 1, Some(Tier::Large), Tier::Large),
        ] {
            assert_eq!(Policy::default().size(&files(count, lines), declared).tier, tier);
        }
    }

    #[test]
    fn specs_count_neither_as_files_nor_as_lines_nor_as_risky_paths() {
        for (path, tier) in [
            (".specs/auth.md", Tier::Hotfix),
            (".flow/tasks/fn-1-login.1.md", Tier::Hotfix),
            (".flow/bin/flowctl.py", Tier::Large),
            (".specs.py", Tier::Large),
            ("src/.specs/a.py", Tier::Large),
        ] {
            let mut change = files(3, 1);
            change.push(FileChange { path: path.into(), lines: 5000 });
            assert_eq!(Policy::default().size(&change, None).tier, tier, "{path}");
        }
    }

    #[test]
    fn generated_lines_do_not_count() {
        let policy = Policy { generated: vec!["f0".into()], ..Policy::default() };
        assert_eq!(policy.size(&files(1, 5000), None).tier, Tier::Hotfix);
    }
}
