"""Recalling facts."""

import typer

commands = typer.Typer()
