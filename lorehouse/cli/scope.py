"""Which sources a reading command looks at: those named, else the checkout's, else all."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lorehouse.cli.output import say
from lorehouse.cli.progress import watching
from lorehouse.cli.sources import describe_outcome
from warehouse.errors import InputError, LorehouseError
from warehouse.workspace import Workspace

if TYPE_CHECKING:
    from connectors.git.repository import Checkout

Repos = Annotated[
    list[str] | None,
    typer.Option(
        "--repo", metavar="NAME", help="Look in this source. Repeatable. Default: this checkout's."
    ),
]
Everywhere = Annotated[bool, typer.Option("--all", help="Look in every source.")]


@dataclass(frozen=True, slots=True)
class Scope:
    workspace: Workspace
    sources: list[str] | None  # None is every source.
    notes: list[str]
    checkout: "Checkout | None"  # The current one, if it is of the only source in scope.
    around: list[str] | None  # `sources`, with the builds and documents that bear on them.
    is_paired: bool = False  # Then the answer should come from the checkout's files.


def choose_scope(
    repos: list[str] | None,
    everywhere: bool,
    *,
    adopt: bool = False,
    as_indexed: bool = True,
    follow_pairing: bool = False,
) -> Scope:
    """With `adopt`, a checkout that is not indexed yet is added and synced first."""
    from lorehouse.here import Here, drift_note, find_here
    from lorehouse.memory.pairings import pairing_of

    if repos and everywhere:
        raise InputError("give --repo or --all, not both")
    workspace = Workspace.from_environment()
    here = find_here(workspace, Path.cwd())
    sources, notes = repos or None, []
    if here and not repos and not everywhere:
        if adopt:
            here = Here(here.checkout, _adopt(workspace, here.checkout.root, here.source))
        if here.source:
            sources = [here.source]
        else:
            notes.append("this checkout is not a source: add it with `lorehouse add repo .`")
    around = sources and [*dict.fromkeys([*sources, *_services(workspace, sources, bool(repos))])]
    if not here or (sources and here.source not in sources):
        return Scope(workspace, sources, notes, None, around)
    checkout = here.checkout if sources == [here.source] else None
    if as_indexed and follow_pairing and pairing_of(workspace, checkout):
        return Scope(workspace, sources, notes, checkout, around, is_paired=True)
    if as_indexed and (note := drift_note(workspace, here)):
        notes.append(note)
    return Scope(workspace, sources, notes, checkout, around)


def choose_indexed_repo(repo: str | None) -> tuple[Workspace, str, "Checkout | None"]:
    """The one that a change is of. A checkout that is not indexed yet is indexed first."""
    from warehouse.store.source import SourceStore

    scope = choose_scope([repo] if repo else None, False, as_indexed=False)
    is_indexed = scope.sources and SourceStore(scope.workspace, scope.sources[0]).published()
    if not repo and not is_indexed:  # Asked first, since adopting loads the search index.
        scope = choose_scope(None, False, adopt=True, as_indexed=False)
    names = scope.sources or list(scope.workspace.settings().repos)
    if len(names) != 1:
        raise InputError("run this inside a checkout, or name a repository with --repo")
    return scope.workspace, names[0], scope.checkout


def _services(workspace: Workspace, sources: list[str], are_named: bool) -> list[str]:
    """Someone who names sources does not want the team's general documents as well."""
    return workspace.settings().services_about(sources if are_named else [*sources, None])


def _adopt(workspace: Workspace, root: Path, source: str | None) -> str:
    from warehouse.search.index import indexed_versions

    if source and source in indexed_versions(workspace):
        return source
    from lorehouse.sources import add_repo
    from lorehouse.syncing import sync

    source = source or add_repo(workspace, str(root))
    with watching() as watch:
        [outcome] = sync(workspace, [source], watch)
    if outcome.error:
        raise LorehouseError(f"{source}: {outcome.error}")
    say(describe_outcome(outcome), err=True)
    return source
