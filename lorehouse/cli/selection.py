"""The command that selects tests."""

import typer

commands = typer.Typer(rich_help_panel="Builds and tests")
