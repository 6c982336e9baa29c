//! The values that every layer speaks in. Nothing here touches a file or a process.

mod denial;
mod error;
mod finding;
mod host;
mod next;
mod oid;
mod overrule;
mod pause;
mod receipt;
mod record;
mod redact;
mod reviewer;
mod role;
mod signer;
mod standing;
pub mod text;
mod tier;
mod time;
mod workflow;

pub use denial::{Denial, Reason};
pub use error::{Error, Exit, Result};
pub use finding::*;
pub use host::Host;
pub use next::{Disputable, FixIn, Next};
pub use oid::Oid;
pub use overrule::Overrule;
pub use pause::Pause;
pub use receipt::*;
pub use record::*;
pub use redact::redact;
pub use reviewer::*;
pub use role::*;
pub use signer::Signer;
pub use standing::{Standing, StandingName};
pub use tier::Tier;
pub use time::Time;
pub use workflow::*;

/// The version of every format that this release stores.
pub const SCHEMA_VERSION: u32 = 1;
