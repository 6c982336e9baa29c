//! The values that every layer speaks in. Nothing here touches a file or a process.

mod denial;
mod error;
mod finding;
mod host;
mod oid;
mod overrule;
mod receipt;
mod redact;
mod reviewer;
mod role;
mod signer;
pub mod text;
mod tier;
mod time;
mod workflow;

pub use denial::{Denial, Reason};
pub use error::{Error, Exit, Result};
pub use finding::*;
pub use host::Host;
pub use oid::Oid;
pub use overrule::Overrule;
pub use receipt::*;
pub use redact::redact;
pub use reviewer::*;
pub use role::*;
pub use signer::Signer;
pub use tier::Tier;
pub use time::Time;
pub use workflow::*;

/// The version of every format that this release stores.
pub const SCHEMA_VERSION: u32 = 1;
