"""Commands that question the code graph."""

from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lorehouse.cli.output import AsJson, print_json, print_notes, say
from lorehouse.cli.scope import Everywhere, Repos, Scope, choose_scope
from warehouse.errors import InputError, LorehouseError

if TYPE_CHECKING:
    from warehouse.graph.queries.graph import Graph


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    MERMAID = "mermaid"


_SPELLINGS = "name, Class.name, package.module.name, path:name or path:LINE"
Symbol = Annotated[str, typer.Argument(help=f"As {_SPELLINGS}.")]
At = Annotated[str | None, typer.Option(metavar="REV", help="Answer for this commit.")]
Worktree = Annotated[
    bool | None,
    typer.Option(
        "--worktree/--indexed",
        help="Answer for the files on disk, uncommitted edits too. Default: in a paired worktree.",
    ),
]
Limit = Annotated[int, typer.Option(min=1, help="The most resolved, and possible, entries.")]
Formatted = Annotated[Format, typer.Option("--format", help="How to print the answer.")]

commands = typer.Typer(rich_help_panel="Code graph")


@commands.command()
def symbol(
    name: Symbol,
    repos: Repos = None,
    everywhere: Everywhere = False,
    at: At = None,
    worktree: Worktree = None,
    style: Formatted = Format.TEXT,
    as_json: AsJson = False,
) -> None:
    """Show a definition, with its relatives, uses, routes and owners."""
    from warehouse.graph.queries.details import details

    asking = _Asking(repos, everywhere, at, worktree, style, as_json)
    asking.answer(lambda graph: details(graph, name), "details")


@commands.command()
def callers(
    name: Symbol,
    limit: Limit = 100,
    repos: Repos = None,
    everywhere: Everywhere = False,
    at: At = None,
    worktree: Worktree = None,
    style: Formatted = Format.TEXT,
    as_json: AsJson = False,
) -> None:
    """List what calls a function, or reads a constant or attribute, in every repository."""
    from warehouse.graph.queries.neighbours import callers

    asking = _Asking(repos, everywhere, at, worktree, style, as_json)
    asking.answer(lambda graph: callers(graph, name, limit=limit), "callers")


@commands.command()
def callees(
    name: Symbol,
    limit: Limit = 100,
    repos: Repos = None,
    everywhere: Everywhere = False,
    at: At = None,
    worktree: Worktree = None,
    style: Formatted = Format.TEXT,
    as_json: AsJson = False,
) -> None:
    """List what a function calls and reads."""
    from warehouse.graph.queries.neighbours import callees

    asking = _Asking(repos, everywhere, at, worktree, style, as_json)
    asking.answer(lambda graph: callees(graph, name, limit=limit), "callees")


@commands.command()
def routes(
    text: Annotated[str, typer.Argument(help="Only those whose path or handler has this.")] = "",
    repos: Repos = None,
    everywhere: Everywhere = False,
    at: At = None,
    worktree: Worktree = None,
    style: Formatted = Format.TEXT,
    as_json: AsJson = False,
) -> None:
    """List HTTP routes with their handlers and guards."""
    from warehouse.graph.queries.routes import routes

    asking = _Asking(repos, everywhere, at, worktree, style, as_json)
    asking.answer(lambda graph: routes(graph, text), "routes")


@commands.command("tests-for")
def tests_for(
    subject: Annotated[str, typer.Argument(metavar="SYMBOL|FILE", help="What should be tested.")],
    limit: Limit = 50,
    repos: Repos = None,
    everywhere: Everywhere = False,
    at: At = None,
    worktree: Worktree = None,
    style: Formatted = Format.TEXT,
    as_json: AsJson = False,
) -> None:
    """List the tests that reach a symbol or file, nearest first."""
    from warehouse.graph.queries.impact import tests_for

    asking = _Asking(repos, everywhere, at, worktree, style, as_json)
    asking.answer(lambda graph: tests_for(graph, asking.from_root(subject), limit=limit), "tests")


@commands.command()
def trace(
    origin: Annotated[str | None, typer.Argument(metavar="A", help="Where paths start.")] = None,
    target: Annotated[str | None, typer.Argument(metavar="B", help="Where they end.")] = None,
    to: Annotated[
        str | None, typer.Option(metavar="X", help="Start from every route and entry point.")
    ] = None,
    without: Annotated[
        str | None, typer.Option(metavar="Y", help="With --to: only paths that never pass this.")
    ] = None,
    limit: Limit = 50,
    repos: Repos = None,
    everywhere: Everywhere = False,
    at: At = None,
    worktree: Worktree = None,
    style: Formatted = Format.TEXT,
    as_json: AsJson = False,
) -> None:
    """Show how A reaches B, or which routes and entry points reach X without passing Y."""
    from warehouse.graph.queries.trace import trace, trace_entries

    asking = _Asking(repos, everywhere, at, worktree, style, as_json)
    if origin and target and not to and not without:
        asking.answer(lambda graph: trace(graph, origin, target, limit=limit), "trace")
    elif to and not origin:
        asking.answer(lambda graph: trace_entries(graph, to, without=without, limit=limit), "trace")
    else:
        raise InputError("give either `trace A B` or `trace --to X [--without Y]`")


@commands.command()
def impact(
    subject: Annotated[
        str | None, typer.Argument(metavar="SYMBOL|FILE", help="What would change.")
    ] = None,
    diff: Annotated[
        bool, typer.Option("--diff", help="Take what the working tree, or --at, has changed.")
    ] = False,
    base: Annotated[
        str | None,
        typer.Option(metavar="REV", help="With --diff: since parting from this. Default: HEAD."),
    ] = None,
    limit: Limit = 50,
    repos: Repos = None,
    everywhere: Everywhere = False,
    at: At = None,
    worktree: Worktree = None,
    style: Formatted = Format.TEXT,
    as_json: AsJson = False,
) -> None:
    """Show what a change can affect: code, routes, tests, and the riskiest files."""
    from lorehouse.graphs import diff_impact
    from warehouse.graph.queries.impact import impact

    if bool(subject) == diff or (base and not diff):
        raise InputError("give either `impact SYMBOL|FILE` or `impact --diff [--base REV]`")
    if diff and not at:
        if worktree is False:
            raise InputError("--diff takes the working tree or --at, not --indexed")
        worktree = True
    asking = _Asking(repos, everywhere, at, worktree, style, as_json)
    if subject:
        asking.answer(lambda graph: impact(graph, asking.from_root(subject), limit=limit), "impact")
    else:
        since = base or (f"{at}^" if at else "HEAD")
        asking.show(diff_impact(asking.scope.workspace, asking.version, since, limit), "impact")


class _Asking:
    """What the options that all these commands share come to."""

    def __init__(
        self,
        repos: list[str] | None,
        everywhere: bool,
        at: str | None,
        worktree: bool | None,
        style: Format,
        as_json: bool,
    ) -> None:
        from lorehouse.graphs import Version

        if at and worktree is not None:
            raise InputError(f"give --at or --{'worktree' if worktree else 'indexed'}, not both")
        self.style = Format.JSON if as_json else style
        self.scope: Scope = choose_scope(
            repos, everywhere, as_indexed=not (at or worktree), follow_pairing=worktree is None
        )
        on_disk = worktree or self.scope.is_paired
        self.version: Version = Version(self.scope.sources, at, on_disk, self.scope.checkout)

    def from_root(self, subject: str) -> str:
        """A file named from the current folder, as the repository names it."""
        checkout, file = self.scope.checkout, Path(subject).resolve()
        inside = checkout and file.is_file() and file.is_relative_to(checkout.root)
        return file.relative_to(checkout.root).as_posix() if checkout and inside else subject

    def answer(self, question: "Callable[[Graph], Any]", layout: str) -> None:
        from lorehouse.graphs import query_graph
        from warehouse.graph.queries.lookup import UnknownSymbolError

        try:
            self.show(query_graph(self.scope.workspace, self.version, question), layout)
        except UnknownSymbolError as error:
            if not self._is_answered_on_disk(question):
                raise
            missing = str(error).partition("; did you mean ")[0]
            hint = "as indexed, but your working tree has it: add --worktree"
            raise UnknownSymbolError(f"{missing} {hint}") from None

    def _is_answered_on_disk(self, question: "Callable[[Graph], Any]") -> bool:
        from lorehouse.graphs import query_graph

        if not self.version.checkout or self.version.revision or self.version.working_tree:
            return False
        try:
            query_graph(self.scope.workspace, replace(self.version, working_tree=True), question)
        except LorehouseError:
            return False
        return True

    def show(self, answer: Any, layout: str) -> None:
        answer.notes[:0] = self.scope.notes
        if self.style is Format.JSON:
            print_json(answer)
        elif self.style is Format.MERMAID:
            from warehouse.graph.queries.mermaid import flowchart

            say(flowchart(answer))
        else:
            from lorehouse.cli.graph_text import GraphText

            GraphText(self.scope.sources).print(answer, layout)
        print_notes(answer.notes)
