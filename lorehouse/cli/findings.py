"""Commands for findings."""

import typer

commands = typer.Typer()
