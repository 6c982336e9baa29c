//! The hook and the gate.

mod decisions;
mod payloads;
mod people;
mod policy;
mod protection;
mod receipts;
mod reports;
mod tags;
