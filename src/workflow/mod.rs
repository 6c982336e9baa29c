//! Multi-agent workflows: phases as data, roles, markers and queues.
