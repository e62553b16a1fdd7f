"""`add` for a Sentry project."""

import typer

commands = typer.Typer()
