//! What an agent, or a role, may touch.
