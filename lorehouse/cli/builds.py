"""Commands that take in build results."""

import typer

commands = typer.Typer(rich_help_panel="Builds and tests")
