//! Cursor's Cloud Agents API.
