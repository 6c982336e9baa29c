//! A person's decision to let a landing through.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Oid, Time};

/// Opens the gate for one commit and one target, whatever else stands in the way.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Overrule {
    pub schema_version: u32,
    /// The commit that may land; with `delete`, the tip at which the target may be deleted.
    pub commit: Oid,
    pub target: String,
    pub delete: bool,
    pub reason: String,
    /// Who decided, as git knows them.
    pub by: String,
    pub timestamp: Time,
}
