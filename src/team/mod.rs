//! Receipts shared through the remote.
