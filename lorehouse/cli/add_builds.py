"""`add` for the services that run builds."""

import typer

commands = typer.Typer()
