//! Sealed reports of test runs.
