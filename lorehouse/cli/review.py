"""The command that reviews a change."""

from enum import StrEnum
from typing import Annotated

import typer

from lorehouse.cli.output import PRIORITY_COLOURS, AsJson, complain, print_json, print_notes, say
from lorehouse.cli.places import Repo
from warehouse.errors import InputError


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    SARIF = "sarif"


class Threshold(StrEnum):
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


Base = Annotated[
    str | None,
    typer.Option(metavar="REV", help="The branch to merge into. Default: CI's, or main."),
]
Head = Annotated[
    str | None, typer.Option(metavar="REV", help="The change. Default: the working tree.")
]


commands = typer.Typer(rich_help_panel="Findings and review")


@commands.command()
def review(
    base: Base = None,
    head: Head = None,
    style: Annotated[Format, typer.Option("--format", help="How to print it.")] = Format.TEXT,
    check: Annotated[
        bool, typer.Option("--check", help="Exit with 1 on an urgent finding or a failed check.")
    ] = False,
    fail_on: Annotated[
        Threshold | None,
        typer.Option(help="The least priority that fails --check. Default: high."),
    ] = None,
    model: Annotated[bool, typer.Option(help="Let the configured model read the diff.")] = True,
    repo: Repo = None,
    as_json: AsJson = False,
) -> None:
    """Review a change with the graph around it."""
    from lorehouse.cli.scope import choose_indexed_repo
    from lorehouse.memory.place import Place
    from lorehouse.review import text
    from lorehouse.review.reviewing import review_change, usual_base
    from lorehouse.review.sarif import as_sarif

    if as_json and style == Format.SARIF:
        raise InputError("give --json or --format sarif, not both")
    if fail_on and not check:
        raise InputError("--fail-on goes with --check")
    place = Place(*choose_indexed_repo(repo))
    found = review_change(place, usual_base(place) if base is None else base, head, model=model)
    if style == Format.SARIF:
        print_json(as_sarif(found))
    elif as_json or style == Format.JSON:
        print_json(found)
    else:
        for each in found.findings:
            priority = typer.style(
                f"{each.priority:<8}", fg=PRIORITY_COLOURS[each.priority], bold=True
            )
            typer.echo(priority, nl=False)
            say(text.heading(each), bold=True)
            say("".join(f"{'':8}{line}\n" for line in text.details(found, each)))
        if behaviour := list(text.behaviour(found)):
            say("\n".join(behaviour) + "\n")
        say(text.headline(found))
    print_notes(found.notes)
    for failure in text.failures(found):
        complain(failure)
    if check and found.fails(
        fail_on.value if fail_on else place.workspace.settings().review.fail_on
    ):
        raise typer.Exit(1)
