"""Commands for setting up Slack."""

import typer

commands = typer.Typer(rich_help_panel="Service")
