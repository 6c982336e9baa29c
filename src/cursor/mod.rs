//! Cursor, as a program to hand work to. The gate needs none of it, unless Cursor is the reviewer.
//!
//! [`runtime`] keeps the record of a delegated run. It reaches Cursor through a [`transport`] or
//! the [`cloud`] API, and a review can use a transport too.

pub mod cli;
pub mod cloud;
pub mod runtime;
pub mod transport;
