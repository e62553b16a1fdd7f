"""Commands that run the service, and admit clients to it."""

import typer

commands = typer.Typer(rich_help_panel="Service")
