//! The job for a required check, as each forge wants it written.
//!
//! In a template, the lines from `#if NAME` to `#else` or `#end` are kept only if that choice is
//! made, and a line that is `@get.sh@` or `@check.sh@` stands for that script.

pub mod gitlab;

use std::path::Path;

use crate::file;
use crate::project::Project;
use crate::team::CI_KEY_VARIABLE;

const SCRIPTS: [(&str, &str); 2] = [
    ("@get.sh@", include_str!("../../../hooks-templates/ci/get.sh")),
    ("@check.sh@", include_str!("../../../hooks-templates/ci/check.sh")),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Forge {
    Github,
    Gitlab,
    #[value(alias = "forgejo")]
    Gitea,
}

impl Forge {
    pub const ALL: [Self; 3] = [Self::Github, Self::Gitlab, Self::Gitea];

    /// Returns where the job goes in the repository at `root`.
    pub fn path(self, root: &Path) -> &'static str {
        let has = |dir: &str| root.join(dir).join("workflows").is_dir();
        match self {
            Self::Github => ".github/workflows/mergeseal.yml",
            Self::Gitlab => gitlab::JOB,
            // They read only the first of these that exists. To make an earlier one would turn
            // the team's own workflows off.
            Self::Gitea if has(".forgejo") => ".forgejo/workflows/mergeseal.yml",
            Self::Gitea if has(".github") && !has(".gitea") => {
                ".github/workflows/mergeseal-gitea.yml"
            }
            Self::Gitea => ".gitea/workflows/mergeseal.yml",
        }
    }

    /// With `reviews`, the job has whatever lacks a verdict reviewed.
    pub fn job(self, project: &Project, reviews: bool) -> String {
        let mut choices = Vec::from_iter(reviews.then_some("review"));
        let template = match self {
            Self::Github => include_str!("../../../hooks-templates/ci/github.yml"),
            Self::Gitea => include_str!("../../../hooks-templates/ci/gitea.yml"),
            Self::Gitlab => {
                choices.extend(gitlab::Pipeline::of(project.repo.root()).choices());
                include_str!("../../../hooks-templates/ci/gitlab.yml")
            }
        };
        let list = |names: Vec<String>| {
            serde_json::Value::from(names).to_string().replace("\",\"", "\", \"")
        };
        let protected = project.protected().globs().iter().map(|glob| as_filter(glob)).collect();
        render(template, &choices)
            .replace("@protected@", &list(protected))
            .replace("@default@", &list(vec![as_filter(&project.repo.default_target().branch)]))
    }

    /// Returns what a person must still do, most of it in the forge's settings.
    pub fn steps_left(self, root: &Path, reviews: bool) -> Vec<String> {
        let mut steps = vec![
            "set the CI variables MERGESEAL_URL and MERGESEAL_SHA256 to a release archive for Linux; or, to build it, MERGESEAL_GIT_URL and MERGESEAL_GIT_REV".into(),
            "have each teammate run `mergeseal enroll`, and land their lines under `signers` in .mergeseal.toml".into(),
        ];
        match self {
            Self::Github => steps.extend([
                "in a public repository, allow the event pull_request_target for this workflow, or it never runs: Settings > Actions > Policies".into(),
                "make `mergeseal` a required check: Settings > Rules > Rulesets".into(),
            ]),
            Self::Gitlab => steps.extend(gitlab::Pipeline::of(root).steps_left()),
            Self::Gitea => steps.push("require the status `mergeseal / mergeseal (*)`: Settings > Branches".into()),
        }
        if reviews {
            steps.push(match self {
                Self::Github => "make an environment `mergeseal` that only the default branch may use, so that no pull request can read its secrets: Settings > Environments",
                Self::Gitlab => "set MERGESEAL_PUSH_TOKEN to an access token with write_repository. Whoever can push a branch can read these variables",
                Self::Gitea => "whoever can push a branch can read the job's secrets",
            }.into());
            steps.push(format!(
                "give the job ANTHROPIC_API_KEY or CODEX_API_KEY for its reviewer, and {CI_KEY_VARIABLE} from `mergeseal enroll --ci`"
            ));
        }
        steps
    }
}

/// Returns whether the job at `path` was written to review.
pub fn reviews(path: &Path) -> bool {
    file::read_text(path).ok().flatten().is_some_and(|job| job.contains("--review"))
}

/// Returns a protected glob for whose branches `job` does not run, if it is a workflow that we wrote.
pub fn unguarded<'a>(project: &'a Project, job: &str) -> Option<&'a str> {
    let filters = job.lines().find(|line| line.trim_start().starts_with("branches:"));
    let filters = filters.filter(|_| job.starts_with("# Written by `mergeseal install"))?;
    let mut globs = project.protected().globs().iter();
    globs.find(|glob| !filters.contains(&format!("\"{}\"", as_filter(glob)))).map(|glob| &**glob)
}

/// Returns a filter of Actions that takes in every branch that our `glob` does.
fn as_filter(glob: &str) -> String {
    // These mean something else there.
    let plain = glob.split(['*', '?', '[', '{', '+', '!', '\\']).next().unwrap_or_default();
    if plain == glob { glob.into() } else { format!("{plain}**") }
}

fn render(template: &str, choices: &[&str]) -> String {
    let mut text = String::new();
    let mut is_kept = true;
    for line in template.lines() {
        let words = line.trim_start();
        let script = SCRIPTS.iter().find(|(name, _)| *name == words);
        match (words, words.strip_prefix("#if "), script) {
            (_, Some(choice), _) => is_kept = choices.contains(&choice),
            ("#else", ..) => is_kept = !is_kept,
            ("#end", ..) => is_kept = true,
            _ if !is_kept => {}
            (.., Some((_, script))) => {
                let indent = &line[..line.len() - words.len()];
                // Its heading, up to the first empty line, is for whoever reads it here.
                let body = script.split_once("\n\n").unwrap_or_default().1;
                for line in render(body, choices).lines() {
                    text.extend([if line.is_empty() { "" } else { indent }, line, "\n"]);
                }
            }
            _ => text.extend([line, "\n"]),
        }
    }
    text
}
