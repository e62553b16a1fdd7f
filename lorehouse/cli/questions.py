"""Commands that look things up: ask, search and sql."""

import textwrap
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from lorehouse.cli.output import AsJson, print_json, print_notes, print_table, say
from lorehouse.cli.scope import Everywhere, Repos, choose_scope
from warehouse.text.wording import counted, shorten
from warehouse.workspace import Workspace

if TYPE_CHECKING:
    from warehouse.answers.answer import Answer

MOST_CELL_CHARACTERS = 100
MOST_FURTHER_LINES = 4  # Of each passage after the one that the answer quotes.

commands = typer.Typer()


@commands.command()
def ask(
    question: Annotated[list[str], typer.Argument(help="The question, in your own words.")],
    repos: Repos = None,
    everywhere: Everywhere = False,
    as_json: AsJson = False,
) -> None:
    """Answer a question with sources. In a new checkout, index that first."""
    from lorehouse import asking

    scope = choose_scope(repos, everywhere, adopt=True)
    for name in scope.sources or ():
        scope.workspace.settings().source(name)  # Here, the error may list the other sources.
    answer = asking.ask(scope.workspace, " ".join(question), scope=scope.around)
    answer = replace(answer, notes=[*scope.notes, *answer.notes])
    if as_json:
        print_json(answer)
    else:
        _print_answer(answer, scope.sources)
    print_notes(answer.notes)


@commands.command()
def search(
    text: Annotated[list[str], typer.Argument(help="Words, an identifier or a pasted message.")],
    limit: Annotated[int, typer.Option(min=1, max=1000, help="The most results to show.")] = 10,
    repos: Repos = None,
    everywhere: Everywhere = False,
    as_json: AsJson = False,
) -> None:
    """List the passages that match, best first."""
    from lorehouse import searching

    scope = choose_scope(repos, everywhere)
    found = searching.search(scope.workspace, " ".join(text), scope=scope.around, limit=limit)
    found = replace(found, notes=[*scope.notes, *found.notes])
    if as_json:
        print_json(found)
    elif not found.results:
        say(f"Nothing matches in {', '.join(scope.around or ['any source'])}.")
    else:
        for hit in found.results:
            place = _place(scope.sources, hit.source, hit.path, hit.start_line, hit.end_line)
            if hit.title is None:
                _print_passage(place, hit.name, hit.url, hit.snippet)
            else:
                _print_passage(
                    hit.name or hit.title, f"{hit.source}: {hit.path}", hit.url, hit.snippet
                )
    print_notes(found.notes)


@commands.command()
def sql(
    query: Annotated[str, typer.Argument(help="One SELECT statement. `show tables` lists views.")],
    as_json: AsJson = False,
) -> None:
    """Run read-only SQL over the views of every source."""
    from warehouse.sql import run_sql

    result = run_sql(Workspace.from_environment(), query)
    if as_json:
        print_json(result.as_objects())
    else:
        print_table(result.columns, [[_cell(value) for value in row] for row in result.rows])
        say(counted(len(result.rows), "row"), err=True, dim=True)
    print_notes(result.notes)


def _print_answer(answer: "Answer", scope: list[str] | None) -> None:
    from warehouse.documents.citing import heading_of

    say(answer.answer + "\n" * bool(answer.sources))
    passages = [n for n, cited in enumerate(answer.sources, 1) if cited.kind != "memory"]
    for number, cited in enumerate(answer.sources, 1):
        place = cited.place if scope == [cited.source] else f"{cited.source}: {cited.place}"
        name = cited.name
        if heading := heading_of(cited):
            place, name = heading, f"{cited.source}: {cited.path}"
        is_further_passage = answer.basis == "passages" and number in passages[1:]
        quote = _opening(cited.quote) if is_further_passage else ""
        if is_further_passage and number == passages[1]:
            say()
        _print_passage(f"[{number}] {place}", name, cited.url, quote)


def _opening(quote: str) -> str:
    lines = [line for line in quote.split("\n") if line.strip()]
    return "\n".join(lines[:MOST_FURTHER_LINES]) + " …" * (len(lines) > MOST_FURTHER_LINES)


def _place(scope: list[str] | None, source: str, path: str, first: int, last: int) -> str:
    lines = f"{first}-{last}" if last > first else str(first)
    return f"{path}:{lines}" if scope == [source] else f"{source}: {path}:{lines}"


def _print_passage(place: str, name: str | None, url: str | None, text: str) -> None:
    say(place, bold=True, nl=False)
    say(f"  {name}" if name else "", fg="cyan")
    if url:
        say(f"    {url}", dim=True)
    if text:
        say(textwrap.indent(textwrap.dedent(text), "    ") + "\n")


def _cell(value: object) -> str:
    text = "NULL" if value is None else str(value).replace("\n", "\\n")
    return shorten(text, MOST_CELL_CHARACTERS)
