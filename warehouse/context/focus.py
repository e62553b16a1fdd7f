"""The code that a task is about: what was named, and then what its words match."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from warehouse.context.reading import Reading
from warehouse.graph.facts import CLASS_KINDS, FUNCTION_KINDS
from warehouse.graph.queries.graph import Symbol
from warehouse.graph.queries.lookup import UnknownSymbolError, find_symbols
from warehouse.search.chunks import NAME_SEPARATOR
from warehouse.search.ranking import ROLE_WEIGHTS
from warehouse.search.retrieval import Passage
from warehouse.store.snapshot import literals

ASKED_FOR = 3.0
_IN_ASKED_FILE = 1.6
_NAMED_IN_TASK = 1.3
_BESIDE_ASKED = 0.6  # What mere matches are worth when the asker has said where to look.
_MOST_NAMESAKES = 3
_MOST_ASKED_NAMESAKES = 10
_MOST_PER_PATH = 4
_MOST_FILES_READ = 200
_LEAST_COVERAGE = 0.3
_LEAST_BEST_CODE = 0.4
_CODE_LIKE = re.compile(r"`([^`\s]+)`|([\w./-]*(?:\w[._/]\w|[a-z][A-Z]|\w\(\))[\w./-]*(?<!\.))")


class Spot(NamedTuple):
    path: str
    first: int
    last: int
    name: str
    worth: float
    symbol: Symbol | None = None


def spots_of(
    reading: Reading,
    task: str,
    passages: Sequence[Passage],
    paths: Sequence[str],
    names: Sequence[str],
    notes: list[str],
) -> list[Spot]:
    """In any kind of file, the best first. `passages` may be of an older version."""
    found = list(_asked(reading, names, paths, notes))
    matched = _matched(reading, passages)
    homes = {each.path for each in found}
    for path in filter(None, paths):
        if not (files := _files_at(reading, path)):
            notes.append(f"{path} is not a known file, so it was taken for a new one")
        elif path not in homes:
            found += _best_in(reading, files, matched, _IN_ASKED_FILE)
    share = _BESIDE_ASKED if found else 1
    found += (
        x._replace(worth=x.worth * share) for x in (*_named(reading, task, matched), *matched)
    )
    distinct: dict[object, Spot] = {}
    for spot in sorted(found, key=lambda each: -each.worth):
        is_function = spot.symbol and spot.symbol.kind in FUNCTION_KINDS
        distinct.setdefault(spot.symbol if is_function else spot[:2], spot)
    reading.load(each.path for each in distinct.values())
    return list(distinct.values())


def _whole(symbol: Symbol, worth: float) -> Spot:
    return Spot(
        symbol.path, symbol.start_line, symbol.end_line, symbol.qualified_name, worth, symbol
    )


def _asked(
    reading: Reading, names: Sequence[str], paths: Sequence[str], notes: list[str]
) -> Iterator[Spot]:
    for name in names:
        found = [each for each in find_symbols(reading.graph, name) if each.repo == reading.repo]
        if not found:
            raise UnknownSymbolError(f"no symbol {name!r} in {reading.repo}")
        found = [each for each in found if each.path in paths] or found
        found.sort(key=lambda each: (reading.roles[each.path] != "source", _negative_size(each)))
        if len({(each.path, each.qualified_name) for each in found}) > 1:
            notes.append(f"{name!r} names {len(found)} symbols: say which, as PATH#SYMBOL")
        yield from (_whole(each, ASKED_FOR) for each in found[:_MOST_ASKED_NAMESAKES])


def _negative_size(symbol: Symbol) -> int:
    return symbol.start_line - symbol.end_line


def _named(reading: Reading, task: str, matched: Sequence[Spot]) -> Iterator[Spot]:
    """What the task spells as code: `send_file`, Flask.run or app/views.py."""
    words = dict.fromkeys(quoted or bare for quoted, bare in _CODE_LIKE.findall(task[:2000]))
    for word in list(words)[:12]:
        files = [path for path in reading.roles if f"/{path}".endswith(f"/{word}")]
        if 0 < len(files) <= _MOST_NAMESAKES:
            yield from _best_in(reading, files, matched, _NAMED_IN_TASK)
            continue
        with suppress(UnknownSymbolError):
            found = [x for x in find_symbols(reading.graph, word) if x.repo == reading.repo]
            found = [each for each in found if reading.roles[each.path] == "source"] or found
            found = [each for each in found if each.kind != "field"] or found
            largest = {
                (x.path, x.qualified_name): x for x in sorted(found, key=_negative_size)[::-1]
            }
            if len(largest) <= _MOST_NAMESAKES:
                for each in largest.values():
                    # A class is mostly named to say where something goes.
                    yield _whole(each, 0.8 if each.kind in CLASS_KINDS else _NAMED_IN_TASK)


def _files_at(reading: Reading, path: str) -> list[str]:
    """A folder stands for its source code, if it has any."""
    files = [each for each in reading.roles if f"{each}/".startswith(f"{path}/")]
    return [each for each in files if reading.roles[each] == "source"] or files


def _best_in(
    reading: Reading, files: Collection[str], matched: Sequence[Spot], worth: float
) -> list[Spot]:
    found = [each for each in matched if each.path in files]
    if len(found) < _MOST_PER_PATH and len(files) <= _MOST_FILES_READ:
        rest = sorted(_scored_here(reading, files), key=lambda x: (-x.worth, not x.symbol))
        taken = {each[:2] for each in found}
        found += [each for each in rest if each[:2] not in taken]
    return [x._replace(worth=worth * 0.75**n) for n, x in enumerate(found[:_MOST_PER_PATH])]


def _matched(reading: Reading, passages: Sequence[Passage]) -> list[Spot]:
    """Files that differ from what search has indexed are scored here instead."""
    hits = [each.ranked for each in passages if each.ranked.file.source == reading.repo]
    edited = _edited(reading)
    reading.load(hit.file.path for hit in hits)
    sql = f"select path, blob from stored_files where {reading.scope}"
    blobs = dict(reading.graph.snapshot.rows(sql))
    top = max((hit.score for hit in hits), default=0) or 1
    found = []
    earlier: dict[tuple[str, str], float] = {}
    for hit in hits:
        path, chunk = hit.file.path, hit.chunk
        if blobs.get(path) == hit.file.blob:
            found.append(_spot(reading, path, *chunk[:2], chunk.name, hit.score / top))
        elif path in blobs:
            edited.append(path)
            earlier.setdefault((path, chunk.name), hit.score / top)
    fullest = max((hit.coverage for hit in hits), default=0) or 1
    for spot in _scored_here(reading, set(edited[-_MOST_FILES_READ:])):
        afresh = min(1, spot.worth / fullest) if spot.worth >= _LEAST_COVERAGE else 0
        if worth := max(earlier.pop((spot.path, spot.name), 0), afresh):
            found.append(spot._replace(worth=worth))
    return sorted(_with_code_first(reading, found), key=lambda each: -each.worth)


def _with_code_first(reading: Reading, spots: list[Spot]) -> Iterator[Spot]:
    """A task is worded like prose, so prose matches it best. Yet it is code that will change."""
    code = {each for each in spots if reading.roles[each.path] in ("source", "example")}
    best = max([_LEAST_BEST_CODE, *(each.worth for each in code)])
    return (x._replace(worth=x.worth / best) if x in code else x for x in spots)


def _edited(reading: Reading) -> list[str]:
    snapshot = reading.graph.snapshot
    indexed = snapshot.newest(snapshot.workspace, [reading.repo])
    if snapshot.manifests[reading.repo] == indexed.manifests[reading.repo]:
        return []
    sql = f"select path, blob from stored_files where {reading.scope}"
    return sorted(path for path, _ in set(snapshot.rows(sql)) - set(indexed.rows(sql)))


def _scored_here(reading: Reading, files: Collection[str]) -> Iterator[Spot]:
    if not files:
        return
    reading.load(files)
    for path, first, last, name in reading.graph.snapshot.rows(
        f"""select path, start_line, end_line, name from stored_chunks
            where {reading.scope} and path in ({literals(files)}) order by all"""
    ):
        text = "\n".join(reading.lines(path)[first - 1 : last])
        worth = 0.75 * reading.coverage(f"{path} {text}") + 0.25 * reading.coverage(name)
        yield _spot(reading, path, first, last, name, worth * ROLE_WEIGHTS[reading.roles[path]])


def _spot(reading: Reading, path: str, first: int, last: int, name: str, worth: float) -> Spot:
    names = name.split(NAME_SEPARATOR)
    named = [
        each
        for each in reading.symbols(path)
        if each.qualified_name in names and each.start_line <= last and first <= each.end_line
    ]
    symbol = max(named, key=lambda x: (reading.coverage(x.name), -_negative_size(x)), default=None)
    return Spot(path, first, last, name, worth, symbol)
