"""Worktrees that are paired with a memory branch."""

import typer

commands = typer.Typer()
