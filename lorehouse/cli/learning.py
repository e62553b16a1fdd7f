"""Saving what was learned or decided."""

import typer

commands = typer.Typer()
