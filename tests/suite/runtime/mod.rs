//! Cursor as a runtime, the inbox and the MCP server.
