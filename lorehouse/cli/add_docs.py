"""`add` for a local folder of documents."""

import typer

commands = typer.Typer()
