//! What to do next, and the one place where that is put into words.

use std::fmt;
use std::path::PathBuf;

use serde::{Serialize, Serializer};

use super::{Oid, text};

const MOST_IDS_LISTED: usize = 20;

/// One step. Each `commit` and `target` is `None` where the command would assume it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Next {
    Review {
        commit: Option<Oid>,
        target: Option<String>,
    },
    ReviewPullRequest(u64),
    /// Run a review's own command again, as it was typed.
    Repeat {
        command: String,
        reviewer: Option<String>,
    },
    Fix {
        findings: Vec<String>,
        place: FixIn,
        then: Box<Self>,
        dispute: Option<Disputable>,
    },
    Fetch {
        remote: String,
        branch: String,
    },
    /// Ask a person to let a commit land.
    Overrule {
        commit: Option<Oid>,
        target: Option<String>,
    },
    /// Ask a person to let a branch be deleted.
    OverruleDeletion {
        target: String,
    },
    /// Ask a person to read the reviews, and then to overrule findings or grant more rounds.
    Decide {
        commit: Option<Oid>,
        target: Option<String>,
    },
    /// Ask a person to grant more rounds to the review that `command` runs.
    Restart {
        command: String,
    },
    Publish {
        commit: Option<Oid>,
        target: Option<String>,
    },
    /// Take a step, and publish the record that it makes.
    ThenPublish(Box<Self>),
    /// Take a step in another worktree than the one that the reader is in.
    In {
        dir: PathBuf,
        step: Box<Self>,
    },
    /// Meet a demand that no review can.
    Demand(String),
    /// Advice that no other code acts on.
    Other(String),
}

/// Where a fix must be before it can be reviewed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FixIn {
    Spec,
    WorkTree,
    Commit,
    PullRequest,
}

/// A finding that has not been disputed yet.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Disputable {
    pub finding: String,
    pub commit: Option<Oid>,
}

impl Next {
    /// Returns whether the step ends in a review or an overrule.
    pub fn makes_a_record(&self) -> bool {
        !matches!(
            self,
            Self::Fetch { .. }
                | Self::Publish { .. }
                | Self::ThenPublish(_)
                | Self::Demand(_)
                | Self::Other(_)
        )
    }

    /// Returns the arguments that name the work which the step makes a record of.
    fn work(&self) -> String {
        match self {
            Self::Review { commit, target } | Self::Overrule { commit, target } => {
                arguments(commit.as_ref(), target.as_deref())
            }
            Self::ReviewPullRequest(number) => format!(" --pr {number}"),
            Self::Fix { then, .. } => then.work(),
            _ => String::new(),
        }
    }

    pub fn is_review(&self) -> bool {
        matches!(self, Self::Review { .. } | Self::ReviewPullRequest(_))
    }

    /// Returns whether it is a step in the work itself, which a workflow puts in its own order. A
    /// fetch, a broken file or a person's decision comes first in any.
    pub fn is_part_of_the_work(&self) -> bool {
        self.is_review() || matches!(self, Self::Fix { .. } | Self::Demand(_))
    }
}

impl fmt::Display for Next {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.words(""))
    }
}

impl Next {
    /// `place` is empty, or ` -C DIR`. It follows the subcommand, since a host's permission entry
    /// goes by the first two words.
    fn words(&self, place: &str) -> String {
        const ASK: &str = "ask a person to run:";
        const WHY: &str = "--reason \"why\"";
        match self {
            Self::Review { commit, target } => {
                format!("mergeseal review{place}{}", arguments(commit.as_ref(), target.as_deref()))
            }
            Self::ReviewPullRequest(number) => format!("mergeseal review{place} --pr {number}"),
            Self::Repeat { command, reviewer: None } => format!("{command}{place}"),
            Self::Repeat { command, reviewer: Some(reviewer) } => {
                format!("{command}{place} --reviewer {}", text::shell_word(reviewer))
            }
            Self::Fix { findings, place: fix_in, then, dispute } => {
                let what = match findings.as_slice() {
                    [] => "what the review found".into(),
                    ids if ids.len() > MOST_IDS_LISTED => format!("all {} findings", ids.len()),
                    ids => ids.join(", "),
                };
                let how = match fix_in {
                    FixIn::Spec => " in the spec,",
                    FixIn::WorkTree => ",",
                    FixIn::Commit => ", commit,",
                    FixIn::PullRequest => ", commit, push,",
                };
                let then = then.words(place);
                let fix = format!("fix {what}{how} and run {then}");
                let Some(Disputable { finding, commit }) = dispute else { return fix };
                let commit = arguments(commit.as_ref(), None);
                format!("{fix}. If {finding} is wrong: {then}{commit} --dispute {finding} \"why\"")
            }
            Self::Fetch { remote, branch } => {
                format!(
                    "git{place} fetch {} {}",
                    text::shell_word(remote),
                    text::shell_word(branch)
                )
            }
            Self::Overrule { commit, target } => {
                let arguments = arguments(commit.as_ref(), target.as_deref());
                format!("{ASK} mergeseal overrule{place}{arguments} {WHY}")
            }
            Self::OverruleDeletion { target } => {
                format!(
                    "{ASK} mergeseal overrule{place} --delete{} {WHY}",
                    arguments(None, Some(target))
                )
            }
            Self::Decide { commit, target } => {
                let work = format!("{place}{}", arguments(commit.as_ref(), target.as_deref()));
                format!(
                    "ask a person, and stop. They can run mergeseal review{work} --restart or mergeseal overrule{work} {WHY}, after reading: mergeseal show{work}"
                )
            }
            Self::Restart { command } => format!("stop, and {ASK} {command}{place} --restart"),
            Self::Publish { commit, target } => {
                format!("mergeseal publish{place}{}", arguments(commit.as_ref(), target.as_deref()))
            }
            Self::ThenPublish(step) => {
                format!("{} && mergeseal publish{place}{}", step.words(place), step.work())
            }
            Self::In { dir, step } => {
                step.words(&format!(" -C {}", text::shell_word(&dir.to_string_lossy())))
            }
            // Advice that is itself one of our commands, or git's, can be given the place too.
            Self::Demand(advice) | Self::Other(advice) => match advice.split_once(' ') {
                Some(("git", rest)) => format!("git{place} {rest}"),
                Some(("mergeseal", rest)) => {
                    let (verb, rest) =
                        rest.split_at(rest.find([' ', ',', ';']).unwrap_or(rest.len()));
                    format!("mergeseal {verb}{place}{rest}")
                }
                _ => advice.clone(),
            },
        }
    }
}

/// Returns how a command names them, with a space in front of each.
fn arguments(commit: Option<&Oid>, target: Option<&str>) -> String {
    let mut arguments = String::new();
    if let Some(commit) = commit {
        arguments.extend([" ", commit.short()]);
    }
    if let Some(target) = target {
        arguments.extend([" --target ", &text::shell_word(target)]);
    }
    arguments
}

impl Serialize for Next {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl From<String> for Next {
    fn from(advice: String) -> Self {
        Self::Other(advice)
    }
}

impl From<&str> for Next {
    fn from(advice: &str) -> Self {
        Self::Other(advice.into())
    }
}
