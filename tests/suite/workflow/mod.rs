//! Workflows, roles, markers and queues.
