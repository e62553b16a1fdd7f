"""The MCP server: one set of tools, over stdio and HTTP."""
