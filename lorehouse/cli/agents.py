"""The MCP server, and setting agents up to use it."""

import typer

commands = typer.Typer()
