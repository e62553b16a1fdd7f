"""Which facts still hold."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from lorehouse.cli.output import AsJson, print_json, say
from lorehouse.cli.places import Agent, Repo, choose_author, choose_place
from warehouse.errors import InputError

if TYPE_CHECKING:
    from lorehouse.memory.confirming import Confirmed

_SOURCE_HELP = "PATH, PATH:FIRST-LAST, PATH#SYMBOL or a symbol's name. Repeatable."
_COLOURS = {"stale": "yellow", "invalid": "red", "withheld": "yellow", "problem": "red"}

commands = typer.Typer()


@commands.command()
def status(
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="[PATH]...", help="Only these files and folders.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Exit with 1 if anything needs a person.")
    ] = False,
    everything: Annotated[bool, typer.Option("--all", help="List fresh notes too.")] = False,
    repo: Repo = None,
    as_json: AsJson = False,
) -> None:
    """Show which facts and overviews are fresh, stale or invalid, and why."""
    from lorehouse.memory.status import memory_status, status_text

    found = memory_status(choose_place(repo), paths or ())
    if as_json:
        print_json(found)
    else:
        for line in status_text(found, everything=everything).split("\n"):
            say(line, fg=_COLOURS.get(line.partition(" ")[0]))
    if check and not found.ok:
        raise typer.Exit(1)


@commands.command()
def confirm(
    targets: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ID|FOLDER]...", help="Facts' ids, or folders with an overview."),
    ] = None,
    all_fresh: Annotated[
        bool, typer.Option("--all-fresh", help="Re-anchor every note that is still fresh.")
    ] = False,
    sources: Annotated[
        list[str] | None,
        typer.Option(
            "--source", metavar="SOURCE", help=f"In place of its evidence: {_SOURCE_HELP}"
        ),
    ] = None,
    agent: Agent = None,
    repo: Repo = None,
    as_json: AsJson = False,
) -> None:
    """Say that notes hold for the code as it is now, and anchor them there."""
    from lorehouse.memory import confirming

    if all_fresh and (targets or sources):
        raise InputError("--all-fresh takes no ids, folders or sources")
    place, author = choose_place(repo), choose_author(agent)
    if all_fresh:
        _show(confirming.confirm_all_fresh(place, author), as_json)
    else:
        _show(confirming.confirm(place, author, targets or (), sources=sources or ()), as_json)


@commands.command()
def overview(
    folder: Annotated[str, typer.Argument(metavar="FOLDER", help="Use . for this one.")],
    text: Annotated[str, typer.Argument(metavar="TEXT", help="Markdown, or - to read stdin.")],
    hot_paths: Annotated[
        list[str] | None,
        typer.Option(
            "--hot", metavar="SOURCE", help=f"{_SOURCE_HELP} Default: its most called functions."
        ),
    ] = None,
    agent: Agent = None,
    repo: Repo = None,
    as_json: AsJson = False,
) -> None:
    """Write a folder's overview, which goes stale when its hot paths change or files move."""
    from lorehouse.memory.confirming import write_overview

    if text == "-":
        text = sys.stdin.buffer.read().decode(errors="replace")
    place, author = choose_place(repo), choose_author(agent)
    _show(write_overview(place, author, folder, text, hot_paths=hot_paths or ()), as_json)


def _show(confirmed: "Confirmed", as_json: bool) -> None:
    from lorehouse.memory.confirming import confirmed_text

    if as_json:
        print_json(confirmed)
    else:
        say(confirmed_text(confirmed))
