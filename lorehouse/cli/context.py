"""What a task needs, a repository in brief, and a team's rules."""

import typer

commands = typer.Typer()
