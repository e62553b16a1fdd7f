"""Recalling facts."""

from typing import Annotated

import typer

from lorehouse.cli.output import AsJson, print_json, print_notes, say
from lorehouse.cli.places import Paths, Repo, Symbols, choose_place, from_root

commands = typer.Typer()


@commands.command()
def recall(
    question: Annotated[
        list[str] | None, typer.Argument(help="What you want to know, or are about to do.")
    ] = None,
    paths: Paths = None,
    symbols: Symbols = None,
    budget: Annotated[int, typer.Option(metavar="TOKENS", help="The most to print.")] = 1500,
    repo: Repo = None,
    as_json: AsJson = False,
) -> None:
    """Show what is remembered about some code, nearest in the graph first."""
    from lorehouse.memory import recalling
    from warehouse.memory.recall import recall_text

    place = choose_place(repo)
    found = recalling.recall(
        [place],
        " ".join(question or ()),
        paths=[from_root(place, each) for each in paths or ()],
        symbols=symbols or (),
        budget=budget,
    )
    if as_json:
        print_json(found)
    else:
        say(recall_text(found))
    print_notes(found.notes)
