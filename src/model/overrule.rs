//! A person's decision to let a landing through.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Oid, Subject, Time};

/// Opens the gate for one commit and one branch of one remote, whatever else stands in the way.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Overrule {
    pub schema_version: u32,
    /// The commit that may land; with `delete`, the tip at which the target may be deleted.
    pub commit: Oid,
    pub target: String,
    /// The address of the remote that has the target. Release 0.1 named none, and meant any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remote: Option<String>,
    pub delete: bool,
    pub reason: String,
    /// Who decided, as git knows them.
    pub by: String,
    pub timestamp: Time,
    /// What the commit changes. Only a published overrule has it, so that CI knows the commit again
    /// once a merge queue has squashed or rebased it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<Box<Subject>>,
}
