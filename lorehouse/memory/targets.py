"""From the paths and symbols that someone is about to edit to the code near them."""

import posixpath
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from lorehouse.graphs import Version, query_graph
from lorehouse.memory.place import Place
from lorehouse.memory.trees import code_of
from warehouse.errors import InputError, NotIndexedError
from warehouse.graph.languages import language_of
from warehouse.graph.queries.graph import Graph, Symbol
from warehouse.graph.queries.lookup import UnknownSymbolError, find_symbols, is_ambiguous
from warehouse.memory.nearness import Nearness, nearness
from warehouse.store.snapshot import literals

_MOST_NAMESAKES = 20
_MOST_FILES_WALKED_FROM = 20


def near_targets(
    places: Sequence[Place],
    paths: Sequence[str],
    symbols: Sequence[str],
    visible: Sequence[str] | None,
) -> tuple[Nearness, list[str]]:
    """With notes. Edges lead only into `visible` repositories."""
    if not paths and not symbols:
        return Nearness(), []
    workspace, repos = places[0].workspace, [each.repo for each in places]
    paths = [_relative(places, each) for each in paths]
    here = next((each for each in places if each.checkout), None)

    def walk(graph: Graph) -> tuple[Nearness, list[str]]:
        return _walk(graph, places, paths, symbols)

    def walk_if_current(graph: Graph) -> tuple[Nearness, list[str]] | None:
        """A graph of the working tree is dear, so it waits until the edited code differs."""
        with suppress(UnknownSymbolError):
            near, notes = walk(graph)
            if here and not _differs(graph, here, near):
                return near, notes
        return None

    indexed = Version(repos, visible=visible)
    try:
        if here:
            if found := query_graph(workspace, indexed, walk_if_current):
                return found
            with suppress(UnknownSymbolError):  # It may have the name that it had when indexed.
                version = Version([here.repo], None, True, here.checkout, visible)
                return query_graph(workspace, version, walk)
        return query_graph(workspace, indexed, walk)
    except NotIndexedError as error:
        if symbols:
            raise
        files = [(repo, path) for repo in repos for path in paths]
        return nearness(None, [], files), [f"callers and callees were not followed: {error}"]


def _walk(
    graph: Graph, places: Sequence[Place], paths: Sequence[str], names: Sequence[str]
) -> tuple[Nearness, list[str]]:
    notes: list[str] = []
    symbols = [each for name in names for each in _symbols(graph, name, paths, notes)]
    homes = {each.path for each in symbols}
    files = [x for path in paths if path not in homes for x in _files(graph, places, path, notes)]
    near = nearness(graph, symbols, files if len(files) <= _MOST_FILES_WALKED_FROM else [])
    near.files = nearness(None, [], files).files | near.files
    return near, notes


def _differs(graph: Graph, place: Place, near: Nearness) -> bool:
    paths = [path for repo, path in near.files if repo == place.repo and language_of(path)]
    if not 0 < len(paths) <= _MOST_FILES_WALKED_FROM:
        return False
    sql = f"""select path, blob from stored_files
              where source = {literals([place.repo])} and path in ({literals(paths)})"""
    stored, code = dict(graph.snapshot.rows(sql)), code_of(place)
    return any(code.blob(path) != stored.get(path) for path in paths)


def _symbols(graph: Graph, name: str, paths: Sequence[str], notes: list[str]) -> list[Symbol]:
    found = find_symbols(graph, name)
    found = [each for each in found if each.path in paths] or found
    if len(found) > _MOST_NAMESAKES and is_ambiguous(found):
        raise InputError(f"{len(found)} symbols are named {name!r}: say which, as PATH#SYMBOL")
    if is_ambiguous(found):
        notes.append(f"{name!r} names {len(found)} symbols, and all were taken")
    return found


def _files(
    graph: Graph, places: Sequence[Place], path: str, notes: list[str]
) -> list[tuple[str, str]]:
    """A folder stands for all that is in it. A file need not exist yet."""
    below = literals([f"{path}/" if path else ""])
    found: list[tuple[str, str]] = graph.snapshot.rows(
        f"""select source, path from stored_files where source in ({literals(graph.repos)})
            and (path = {literals([path])} or starts_with(path, {below}))"""
    )
    if not found and not any(x.checkout and (x.checkout.root / path).is_file() for x in places):
        notes.append(f"{path} is not a known file, so it was taken for a new one")
    return found or [(each.repo, path) for each in places]


def _relative(places: Sequence[Place], given: str) -> str:
    if not given.strip() or not given.isprintable():
        raise InputError(f"{given!r} is not a path")
    path = posixpath.normpath(given)
    for root in (each.checkout.root for each in places if each.checkout):
        if posixpath.isabs(path) and (resolved := Path(path).resolve()).is_relative_to(root):
            path = resolved.relative_to(root).as_posix()
    if posixpath.isabs(path) or path.split("/")[0] == "..":
        raise InputError(f"{given} is outside the repository: give a path from its root")
    return "" if path == "." else path
