//! Replays a change on another base.
