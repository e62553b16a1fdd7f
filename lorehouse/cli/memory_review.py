"""Listing facts, and deciding on suggestions."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lorehouse.cli.learning import Sources, Subject, Value, WrittenKind
from lorehouse.cli.output import AsJson, print_json, print_notes, say
from lorehouse.cli.places import Agent, Repo, choose_author, choose_place, from_root
from warehouse.errors import InputError
from warehouse.text.wording import counted

if TYPE_CHECKING:
    from lorehouse.memory.reviewing import Reviewed

_MOST_NOTE_BYTES = 1_000_000

commands = typer.Typer()


class AnyKind(StrEnum):
    decision = "decision"
    convention = "convention"
    gotcha = "gotcha"
    finding = "finding"
    change = "change"
    review = "review"
    verdict = "verdict"


class AnyStatus(StrEnum):
    suggested = "suggested"
    kept = "kept"
    rejected = "rejected"


Id = Annotated[str, typer.Argument(metavar="ID", help="A fact's id, or its start.")]
Ids = Annotated[list[str], typer.Argument(metavar="ID...", help="Facts' ids, or their starts.")]


@commands.command("list")
def list_(
    words: Annotated[list[str] | None, typer.Argument(help="Only facts with these words.")] = None,
    waiting: Annotated[
        bool, typer.Option("--waiting", help="The review queue: suggestions and disagreements.")
    ] = False,
    disputed: Annotated[bool, typer.Option("--disputed", help="Only disagreements.")] = False,
    statuses: Annotated[
        list[AnyStatus] | None,
        typer.Option("--status", help="Repeatable. Default: suggested and kept."),
    ] = None,
    kinds: Annotated[
        list[AnyKind] | None, typer.Option("--kind", help="Only this kind. Repeatable.")
    ] = None,
    author: Annotated[str | None, typer.Option(metavar="NAME", help="Only by this author.")] = None,
    paths: Annotated[
        list[str] | None,
        typer.Option("--path", metavar="PATH", help="Only on this file or folder. Repeatable."),
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help="The most to show. Default: 50, or all with --json.")
    ] = None,
    repo: Repo = None,
    as_json: AsJson = False,
) -> None:
    """List facts, newest first."""
    from lorehouse.memory.listing import list_facts, list_text

    place = choose_place(repo)
    found = list_facts(
        place,
        statuses=[each.value for each in statuses or ()],
        kinds=[each.value for each in kinds or ()],
        author=author,
        paths=[from_root(place, path) for path in paths or ()],
        words=" ".join(words or ()),
        waiting=waiting,
        disputed=disputed,
        limit=limit or (None if as_json else 50),
    )
    if as_json:
        print_json(found)
    else:
        say(list_text(found) or ("Nothing waits for review." if waiting else "No facts match."))
        if more := found.total - len(found.facts):
            say(f"…and {counted(more, 'more fact')}: raise --limit to see them.", err=True)
    print_notes(found.notes)


@commands.command()
def show(fact_id: Id, repo: Repo = None, as_json: AsJson = False) -> None:
    """Show a fact, the state of its evidence, and what it disagrees with."""
    from lorehouse.memory.listing import show_fact, shown_text

    shown = show_fact(choose_place(repo), fact_id)
    if as_json:
        print_json(shown)
    else:
        say(shown_text(shown))


@commands.command()
def keep(ids: Ids, agent: Agent = None, repo: Repo = None, as_json: AsJson = False) -> None:
    """Accept suggestions, or take back a rejection. For people only."""
    from lorehouse.memory import reviewing

    _report(reviewing.keep(choose_place(repo), choose_author(agent), ids), as_json)


@commands.command()
def edit(
    ids: Ids,
    text: Annotated[str | None, typer.Option(help="Its new text.")] = None,
    kind: Annotated[WrittenKind | None, typer.Option(help="Its new kind.")] = None,
    subject: Subject = None,
    value: Value = None,
    confidence: Annotated[float | None, typer.Option(min=0, max=1, help="How sure it is.")] = None,
    sources: Sources = None,
    agent: Agent = None,
    repo: Repo = None,
    as_json: AsJson = False,
) -> None:
    """Change facts and keep them. With no option, open the text in $EDITOR. For people only."""
    from lorehouse.memory import reviewing
    from lorehouse.memory.storage import notebook_of
    from warehouse.memory.checking import require_person

    place, author, seen = choose_place(repo), choose_author(agent), None
    change = reviewing.FactEdit(
        text=text,
        kind=kind.value if kind else None,
        subject=subject,
        value=value,
        confidence=confidence,
        sources=sources or None,
    )
    if change == reviewing.FactEdit() and len(ids) == 1 and sys.stdin.isatty():
        require_person(author, "edit a fact")
        fact = notebook_of(place).fact(ids[0])
        change, seen = reviewing.FactEdit(text=_in_editor(fact.text)), reviewing.stamp_of([fact])
    _report(reviewing.edit(place, author, ids, change, seen=seen), as_json)


@commands.command()
def reject(ids: Ids, agent: Agent = None, repo: Repo = None, as_json: AsJson = False) -> None:
    """Turn facts down, so that no agent can suggest them again. For people only."""
    from lorehouse.memory import reviewing

    _report(reviewing.reject(choose_place(repo), choose_author(agent), ids), as_json)


@commands.command()
def decide(
    fact_id: Id,
    both: Annotated[bool, typer.Option("--both", help="Both hold, so keep the other too.")] = False,
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Only against this one. Default: all that disagree."),
    ] = None,
    agent: Agent = None,
    repo: Repo = None,
    as_json: AsJson = False,
) -> None:
    """Settle a disagreement: keep this fact, and reject the other. For people only."""
    from lorehouse.memory import reviewing

    place, author = choose_place(repo), choose_author(agent)
    _report(reviewing.decide(place, author, fact_id, against=against or (), both=both), as_json)


@commands.command()
def distil(
    file: Annotated[str, typer.Argument(help="Raw notes, or - for standard input.")] = "-",
    repo: Repo = None,
    as_json: AsJson = False,
) -> None:
    """Have the configured model turn raw notes into suggestions."""
    from lorehouse.memory import distilling

    place = choose_place(repo)
    distilling.model_of(place)  # Before anyone types their notes.
    distilled = distilling.distil(place, _read_notes(file))
    if as_json:
        print_json(distilled)
    else:
        say(distilling.distilled_text(distilled))


def _report(reviewed: "Reviewed", as_json: bool) -> None:
    from lorehouse.memory.reviewing import reviewed_text

    if as_json:
        print_json(reviewed)
    else:
        say(reviewed_text(reviewed))
    if reviewed.withheld:
        print_notes(["`lorehouse memory decide ID` settles a disagreement"])


def _in_editor(text: str) -> str:
    import os
    import shlex
    import subprocess
    import tempfile

    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "fact.md")
        file.write_text(f"{text}\n", encoding="utf-8")
        if subprocess.run(f"{editor} {shlex.quote(str(file))}", shell=True, check=False).returncode:
            raise InputError(f"{editor} failed, so nothing was changed")
        edited = file.read_text(encoding="utf-8", errors="replace")
    if edited.strip() == text:
        raise InputError("the text was not changed: `lorehouse memory keep` keeps it as it is")
    return edited


def _read_notes(file: str) -> str:
    try:
        with sys.stdin.buffer if file == "-" else Path(file).open("rb") as stream:
            notes = stream.read(_MOST_NOTE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}") from None
    if len(notes) > _MOST_NOTE_BYTES or b"\0" in notes:
        raise InputError("notes are UTF-8 text of at most 1 MB")
    return notes.decode("utf-8-sig", errors="replace")
