"""Tasks, from request to close."""

import typer

commands = typer.Typer()
