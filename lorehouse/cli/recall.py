"""Recalling facts."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lorehouse.cli.output import AsJson, print_json, print_notes, say
from lorehouse.cli.places import Repo, choose_place

if TYPE_CHECKING:
    from lorehouse.memory.place import Place

commands = typer.Typer()


@commands.command()
def recall(
    question: Annotated[
        list[str] | None, typer.Argument(help="What you want to know, or are about to do.")
    ] = None,
    paths: Annotated[
        list[str] | None,
        typer.Option("--path", metavar="PATH", help="A file or folder to be edited. Repeatable."),
    ] = None,
    symbols: Annotated[
        list[str] | None,
        typer.Option("--symbol", metavar="NAME", help="A symbol to be edited. Repeatable."),
    ] = None,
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
        paths=[_from_here(place, each) for each in paths or ()],
        symbols=symbols or (),
        budget=budget,
    )
    if as_json:
        print_json(found)
    else:
        say(recall_text(found))
    print_notes(found.notes)


def _from_here(place: "Place", path: str) -> str:
    """A path is from the repository's root, unless it names something in the current folder."""
    is_here = place.checkout and path.isprintable() and path and Path(path).exists()
    return str(Path.cwd() / path) if is_here else path
