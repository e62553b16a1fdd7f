"""MCP for one agent on this machine, in its checkout."""

from pathlib import Path

import anyio
from mcp.server.stdio import stdio_server

from lorehouse.mcp.agent import Agent
from lorehouse.mcp.paging import Pages
from lorehouse.mcp.server import build_server
from warehouse.workspace import Workspace


def serve_stdio(workspace: Workspace, folder: Path) -> None:
    """Returns when stdin closes. Until then the SDK sends any stray output to stderr."""
    server = build_server(lambda name, _: Agent(workspace, name or "agent", folder), Pages())

    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(serve)
