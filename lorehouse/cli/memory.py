"""Puts `lorehouse memory` together."""

import typer

from lorehouse.cli import memory_review, memory_sharing, memory_status

_memory = typer.Typer(no_args_is_help=True, help="Review, check and share what is remembered.")
for _module in (memory_review, memory_status, memory_sharing):
    _memory.add_typer(_module.commands)

commands = typer.Typer()
commands.add_typer(_memory, name="memory")
