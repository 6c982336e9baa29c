//! Published receipts and the gate in CI.
