//! Clean checkouts for reviewers.
