//! Fetches what a clone lacks.
