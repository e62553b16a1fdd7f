"""Commands for pull requests on GitHub."""

import typer

commands = typer.Typer()
