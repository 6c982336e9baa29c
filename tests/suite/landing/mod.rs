//! Which commands and calls are landings.
