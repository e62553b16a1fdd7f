"""Commands for review."""

import typer

commands = typer.Typer()
