"""Commands for deciding on findings."""

import typer

commands = typer.Typer()
