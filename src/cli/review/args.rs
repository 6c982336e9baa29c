//! The arguments of each kind of review, which `review` and the backends' commands share.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use crate::cli::ui::Format;
use crate::file;
use crate::model::{DeepPass, Error, Finding, Result, ReviewerSpec};
use crate::review::{self, Kind, Request};

// What every kind of review takes.
#[derive(clap::Args)]
pub struct Common {
    /// Review this pull request against its own base, checked out or not
    #[arg(long, value_name = "N", conflicts_with = "target")]
    pub pr: Option<u64>,
    /// The branch that the change is meant for [default: the remote's default branch]
    #[arg(long, value_name = "BRANCH")]
    target: Option<String>,
    /// Measure the change from here. Only the merge base with the target opens the gate
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Who reviews, as backend[:model[:effort]]
    #[arg(long, visible_alias = "spec", value_name = "SPEC")]
    reviewer: Option<ReviewerSpec>,
    /// How long one model call may take [default: 1800]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<NonZeroU32>,
    /// Also write the sealed receipt here
    #[arg(long, value_name = "PATH")]
    pub receipt: Option<PathBuf>,
    #[command(flatten)]
    pub format: Format,
}

impl Common {
    pub fn request(&self, kind: Kind) -> Request {
        Request {
            kind,
            pr: self.pr,
            target: self.target.clone(),
            base: self.base.clone(),
            reviewer: self.reviewer.clone(),
            timeout: self.timeout,
            fetch: true,
            ..Request::default()
        }
    }
}

/// The arguments of one kind of review.
pub trait Asks {
    fn common(&self) -> &Common;
    fn request(&self) -> Result<Request>;
    fn restarts(&self) -> bool {
        false
    }
}

#[derive(clap::Args)]
pub struct Implementation {
    /// The id or path of the task or spec that the change is for
    task: Option<String>,
    /// What the reviewer should look at hardest
    #[arg(long, value_name = "TEXT")]
    focus: Option<String>,
    #[command(flatten)]
    common: Common,
}

impl Asks for Implementation {
    fn common(&self) -> &Common {
        &self.common
    }

    fn request(&self) -> Result<Request> {
        let (task, focus) = (self.task.clone(), self.focus.clone());
        Ok(Request { task, focus, ..self.common.request(Kind::Implementation) })
    }
}

// What the reviews of a spec take.
#[derive(clap::Args)]
pub struct OfSpec {
    /// The spec's path, or its id under .specs/ or .flow/
    #[arg(value_name = "SPEC_FILE")]
    name: String,
    /// Start the count of rounds again. Only a person may
    #[arg(long)]
    restart: bool,
    #[command(flatten)]
    common: Common,
}

/// By themselves, they ask for a completion review.
impl Asks for OfSpec {
    fn common(&self) -> &Common {
        &self.common
    }

    fn request(&self) -> Result<Request> {
        Ok(Request { task: Some(self.name.clone()), ..self.common.request(Kind::Completion) })
    }

    fn restarts(&self) -> bool {
        self.restart
    }
}

#[derive(clap::Args)]
pub struct Plan {
    /// The files that the plan concerns, separated by commas
    #[arg(long, value_name = "PATHS", value_delimiter = ',')]
    files: Vec<String>,
    #[command(flatten)]
    spec: OfSpec,
}

impl Asks for Plan {
    fn common(&self) -> &Common {
        &self.spec.common
    }

    fn request(&self) -> Result<Request> {
        let files = self.files.iter().map(|path| path.trim()).filter(|path| !path.is_empty());
        Ok(Request {
            kind: Kind::Plan,
            files: files.map(PathBuf::from).collect(),
            ..self.spec.request()?
        })
    }

    fn restarts(&self) -> bool {
        self.spec.restart
    }
}

#[derive(clap::Args)]
pub struct Validate {
    /// The findings to judge again, one JSON object on each line
    #[arg(long, value_name = "PATH")]
    findings_file: PathBuf,
    #[command(flatten)]
    common: Common,
}

impl Asks for Validate {
    fn common(&self) -> &Common {
        &self.common
    }

    fn request(&self) -> Result<Request> {
        Ok(self.common.request(Kind::Validate { findings: findings(&self.findings_file)? }))
    }
}

#[derive(clap::Args)]
pub struct Deep {
    /// The kind of fault to look for
    #[arg(long)]
    pass: DeepPass,
    /// More findings of the first review than its receipt has, one JSON object on each line
    #[arg(long, value_name = "PATH")]
    primary_findings: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

impl Asks for Deep {
    fn common(&self) -> &Common {
        &self.common
    }

    fn request(&self) -> Result<Request> {
        let primary = self.primary_findings.as_deref().map(findings).transpose()?;
        Ok(self
            .common
            .request(Kind::DeepPass { pass: self.pass, primary: primary.unwrap_or_default() }))
    }
}

fn findings(path: &Path) -> Result<Vec<Finding>> {
    review::refuse_outside_if_confined(path)?;
    let missing = || Error::usage(format!("The findings file {} was not found", path.display()));
    review::findings_in_lines(&file::read_text(path)?.ok_or_else(missing)?, path.display())
}
