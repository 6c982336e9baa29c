//! Generates `schemas/` from the stored types.
