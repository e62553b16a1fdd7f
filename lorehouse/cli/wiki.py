"""Commands for wiki."""

import typer

commands = typer.Typer()
