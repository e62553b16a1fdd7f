"""Sets coding agents up to use the MCP server."""
