//! Diffs, as a reviewer reads them.
