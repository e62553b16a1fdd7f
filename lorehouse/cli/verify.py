"""The command that proves a change harmless, or shows an input where it is not."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lorehouse.cli.output import AsJson, print_json, print_notes, say
from lorehouse.cli.places import Repo
from lorehouse.cli.review import Base, Head
from warehouse.errors import InputError

if TYPE_CHECKING:
    from warehouse.verify.results import Verification

_COLOURS = {"proved": "green", "bounded": "cyan", "unknown": "yellow", "differs": "red"}

commands = typer.Typer(rich_help_panel="Findings and review")


@commands.command()
def verify(
    old: Annotated[
        Path | None, typer.Argument(metavar="[OLD_FILE]", help="In place of a change.")
    ] = None,
    new: Annotated[
        Path | None, typer.Argument(metavar="[NEW_FILE]", help="Its new version.")
    ] = None,
    base: Base = None,
    head: Head = None,
    function: Annotated[str | None, typer.Option(metavar="NAME", help="Only this one.")] = None,
    seconds: Annotated[float, typer.Option(help="The limit for each function.")] = 10,
    check: Annotated[
        bool, typer.Option("--check", help="Exit with 1 if any behaviour may have changed.")
    ] = False,
    remember: Annotated[bool, typer.Option(help="Keep a change's verdicts in memory.")] = True,
    repo: Repo = None,
    as_json: AsJson = False,
) -> None:
    """Prove that changed functions behave as before, or show an input where they do not."""
    if not 0 < seconds <= 3_600:
        raise InputError("--seconds must be above 0 and at most 3600")
    if old and new and (base or head or repo):
        raise InputError("give two files, or --base, --head and --repo, but not both")
    if old and new:
        from lorehouse.verifying.files import verify_two_files

        found = verify_two_files(old, new, function=function, seconds=seconds)
    elif old:
        raise InputError("give both OLD_FILE and NEW_FILE, or --base REV for a change")
    else:
        from lorehouse.cli.scope import choose_indexed_repo
        from lorehouse.memory.place import Place
        from lorehouse.review.reviewing import usual_base
        from lorehouse.verifying.changes import verify_change

        place = Place(*choose_indexed_repo(repo))
        base = usual_base(place) if base is None else base
        found = verify_change(
            place, base, head, function=function, seconds=seconds, remember=remember
        )
    if as_json:
        print_json(found)
    else:
        _show(found)
    print_notes(found.notes)
    if check and not found.is_proved:
        raise typer.Exit(1)


def _show(found: "Verification") -> None:
    from lorehouse.verifying import text

    for each in text.in_order(found):
        typer.echo(
            typer.style(f"{each.verdict:<9}", fg=_COLOURS[each.verdict], bold=True), nl=False
        )
        say(text.heading(each), bold=True)
        say("".join(f"{'':9}{line}\n" for line in text.details(each)))
    for line in text.caveats(found):
        say(line, dim=True)
    say(text.headline(found))
