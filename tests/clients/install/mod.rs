//! Installed hooks and plugins in the real clients.
