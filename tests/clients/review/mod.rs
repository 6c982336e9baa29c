//! Real reviewer CLIs against a mock model.
