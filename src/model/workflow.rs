//! The phases of each workflow.
