//! What someone asks for.

use std::num::NonZeroU32;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{DeepPass, Finding, ReceiptKind, ReviewerSpec};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Implementation,
    Plan,
    Completion,
    /// Has one finding judged again.
    Dispute {
        id: String,
        why: String,
    },
    /// Has several findings judged again.
    Validate {
        findings: Vec<Finding>,
    },
    DeepPass {
        pass: DeepPass,
        primary: Vec<Finding>,
    },
}

impl Kind {
    pub fn receipt_kind(&self) -> ReceiptKind {
        match self {
            Self::Plan => ReceiptKind::Plan,
            Self::Completion => ReceiptKind::Completion,
            Self::Implementation
            | Self::Dispute { .. }
            | Self::Validate { .. }
            | Self::DeepPass { .. } => ReceiptKind::Implementation,
        }
    }
}

/// The default asks for a review of `HEAD` against its usual target.
#[derive(Debug, Clone, Default)]
pub struct Request {
    pub kind: Kind,
    pub commit: Option<String>,
    pub pr: Option<u64>,
    /// Whether it is of the work tree, and not of a commit.
    pub uncommitted: bool,
    /// Whether to read all of the change, even where a delta would do.
    pub full: bool,
    pub target: Option<String>,
    /// Where to measure from, if not from the merge base with the target.
    pub base: Option<String>,
    pub reviewer: Option<ReviewerSpec>,
    /// The only backend that may be used.
    pub backend: Option<String>,
    /// The id or path of a task or spec.
    pub task: Option<String>,
    /// The files that a plan is about.
    pub files: Vec<PathBuf>,
    pub focus: Option<String>,
    pub timeout: Option<NonZeroU32>,
    /// Whether to fetch what the clone lacks. A hook cannot wait for that.
    pub fetch: bool,
}
