"""The command that selects tests."""

from typing import Annotated

import typer

from lorehouse.cli.output import AsJson, print_json, print_notes, say
from lorehouse.cli.scope import Scope, choose_scope
from warehouse.errors import InputError

commands = typer.Typer(rich_help_panel="Builds and tests")


@commands.command()
def select(
    base: Annotated[str, typer.Option(metavar="REV", help="Compare with the merge base of this.")],
    head: Annotated[
        str | None, typer.Option(metavar="REV", help="The change. Default: the working tree.")
    ] = None,
    repo: Annotated[
        str | None, typer.Option(metavar="NAME", help="The source. Default: this checkout's.")
    ] = None,
    coverage: Annotated[bool, typer.Option(help="Use recorded coverage, if there is any.")] = True,
    as_json: AsJson = False,
) -> None:
    """List the tests that a change can affect, likeliest failure first."""
    from lorehouse.selecting import select_tests

    name, scope = _find_repo(repo)
    selection = select_tests(
        scope.workspace, name, base=base, head=head, checkout=scope.checkout, coverage=coverage
    )
    if as_json:
        print_json(selection)
    elif selection.all:
        say(f"Run every test: {selection.reason}")
    else:
        for test in selection.tests:
            say(f"{test.id}  {test.reason}")
    print_notes(selection.notes)


def _find_repo(named: str | None) -> tuple[str, Scope]:
    """A checkout that is not indexed yet is indexed first."""
    from warehouse.store.source import SourceStore

    scope = choose_scope([named] if named else None, False, as_indexed=False)
    is_indexed = scope.sources and SourceStore(scope.workspace, scope.sources[0]).published()
    if not named and not is_indexed:  # Asked first, since adopting loads the search index.
        scope = choose_scope(None, False, adopt=True, as_indexed=False)
    names = scope.sources or list(scope.workspace.settings().repos)
    if len(names) != 1:
        raise InputError("run this inside a checkout, or name a repository with --repo")
    return names[0], scope
