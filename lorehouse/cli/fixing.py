"""The command that starts a fix from an error."""

import typer

commands = typer.Typer(rich_help_panel="Errors")
