//! Open findings and round counts.
