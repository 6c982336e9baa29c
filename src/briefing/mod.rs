//! What a person reads: all the work that waits, and the reviews of one piece of work in full.
//!
//! Nothing here calls a model or writes a record, and no decision of the gate rests on it.

pub mod account;
mod cache;
pub mod overview;
mod rows;
mod work;

#[cfg(test)]
pub use cache::Cached;
pub use rows::Row;
pub use work::Work;
