"""Which facts still hold."""

import typer

commands = typer.Typer()
