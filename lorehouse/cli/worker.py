"""The command that makes a machine part of a cluster."""

from typing import Annotated

import typer

from lorehouse.cli.output import say
from warehouse.workspace import Workspace

commands = typer.Typer(rich_help_panel="Service")


@commands.command()
def worker(
    runs: Annotated[int, typer.Option(min=1, max=64, help="How many it takes at once.")] = 2,
) -> None:
    """Carry out the runs that `serve` queues in a cluster, until stopped."""
    from lorehouse.service.cluster import work

    def announce(name: str) -> None:
        say(f"Worker {name} is ready, and takes up to {runs} at once.")

    work(Workspace.from_environment(), runs, announce)
