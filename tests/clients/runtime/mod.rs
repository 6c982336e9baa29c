//! The real SDK bridge, an ACP agent and MCP clients.
