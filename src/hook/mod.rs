//! Which rules each event meets.

pub mod adapt;
