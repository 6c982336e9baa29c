//! The hook and the gate.
