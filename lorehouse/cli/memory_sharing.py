"""Where memory is kept, its history, and sharing it."""

import typer

commands = typer.Typer()
