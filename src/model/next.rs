//! What to do next, and the one place where that is put into words.

use std::fmt;

use serde::{Serialize, Serializer};

use super::{Oid, text};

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
    /// Ask a person to set a finding aside.
    OverruleFinding {
        commit: Option<Oid>,
        target: Option<String>,
        finding: String,
    },
    /// Ask a person to grant more rounds to the review that `command` runs.
    Restart {
        command: String,
    },
    /// Take a step, and publish the record that it makes.
    ThenPublish(Box<Self>),
    /// Advice that no other code acts on.
    Other(String),
}

/// Where a fix must be before it can be reviewed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FixIn {
    Spec,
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
        !matches!(self, Self::Fetch { .. } | Self::ThenPublish(_) | Self::Other(_))
    }
}

impl fmt::Display for Next {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const ASK: &str = "ask a person to run:";
        const WHY: &str = "--reason \"why\"";
        match self {
            Self::Review { commit, target } => {
                write!(f, "mergeseal review{}", arguments(commit.as_ref(), target.as_deref()))
            }
            Self::ReviewPullRequest(number) => write!(f, "mergeseal review --pr {number}"),
            Self::Repeat { command, reviewer: None } => f.write_str(command),
            Self::Repeat { command, reviewer: Some(reviewer) } => {
                write!(f, "{command} --reviewer {}", text::shell_word(reviewer))
            }
            Self::Fix { findings, place, then, dispute } => {
                let what = match findings.as_slice() {
                    [] => "what the review found".into(),
                    ids => ids.join(", "),
                };
                let how = match place {
                    FixIn::Spec => " in the spec,",
                    FixIn::Commit => ", commit,",
                    FixIn::PullRequest => ", commit, push,",
                };
                write!(f, "fix {what}{how} and run {then}")?;
                if let Some(Disputable { finding, commit }) = dispute {
                    let commit = arguments(commit.as_ref(), None);
                    write!(
                        f,
                        ". If {finding} is wrong: {then}{commit} --dispute {finding} \"why\""
                    )?;
                }
                Ok(())
            }
            Self::Fetch { remote, branch } => {
                write!(f, "git fetch {} {}", text::shell_word(remote), text::shell_word(branch))
            }
            Self::Overrule { commit, target } => {
                let arguments = arguments(commit.as_ref(), target.as_deref());
                write!(f, "{ASK} mergeseal overrule{arguments} {WHY}")
            }
            Self::OverruleDeletion { target } => {
                write!(
                    f,
                    "{ASK} mergeseal overrule --delete{} {WHY}",
                    arguments(None, Some(target))
                )
            }
            Self::OverruleFinding { commit, target, finding } => write!(
                f,
                "stop, and {ASK} mergeseal overrule{} --finding {finding} {WHY} (without --finding, it lets this commit land as it is)",
                arguments(commit.as_ref(), target.as_deref())
            ),
            Self::Restart { command } => write!(f, "stop, and {ASK} {command} --restart"),
            Self::ThenPublish(step) => write!(f, "{step} && mergeseal publish"),
            Self::Other(advice) => f.write_str(advice),
        }
    }
}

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
