"""`add` for a Drive folder."""

import typer

commands = typer.Typer()
