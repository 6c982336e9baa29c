//! Reviews and reviewers.
