//! Branches whose pull request will merge by itself.
