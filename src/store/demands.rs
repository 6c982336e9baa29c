//! What workflows demand of their commits.
