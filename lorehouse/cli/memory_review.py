"""Listing facts, and deciding on suggestions."""

import typer

commands = typer.Typer()
