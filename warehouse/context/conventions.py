"""How things are done here: as the team has written it, and as the graph counts it."""

import posixpath
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from warehouse.context.code import Core
from warehouse.context.items import Offer
from warehouse.context.own_block import own_lines
from warehouse.context.reading import Reading
from warehouse.graph.facts import FUNCTION_KINDS
from warehouse.graph.queries.edges import Node
from warehouse.graph.queries.graph import USE_KINDS
from warehouse.graph.queries.routes import Route
from warehouse.rules.checking import bears_on
from warehouse.rules.kinds import RULES_FILE, Rule
from warehouse.search.excerpts import excerpt_of
from warehouse.store.snapshot import literals
from warehouse.text.wording import short_line

_FOR_AGENTS = ("agents", "claude", "gemini", "copilot-instructions", "conventions")
_FOR_PEOPLE = ("contributing", "style", "styleguide", "hacking")
_LEAST_CASES = 3
_LEAST_SHARE = 0.6
_MOST_PASSAGES = 4
_MOST_FILES = 3


def rule_offers(
    reading: Reading, rules: Sequence[Rule], core: Core, paths: Sequence[str], routes: list[Route]
) -> Iterator[Offer]:
    if not rules:
        return
    nodes = {symbol.node for symbol in core}
    nodes |= {x.target for x in reading.graph.edges.out_of(nodes, USE_KINDS) if not x.doubt}
    names = {node.key.rpartition(".")[2] for node in nodes}
    lines = list(enumerate(reading.lines(RULES_FILE), 1))
    for rule in rules:
        if bears_on(rule, paths, routes, names):
            quoted = (f'"{rule.name}"', f"'{rule.name}'")
            line = next((n for n, text in lines if any(x in text for x in quoted)), 1)
            text = f"{rule.statement()}. {short_line(rule.reason, 300)} ({rule.source})"
            item = reading.remark("conventions", RULES_FILE, line, f"Rule {rule.name}", text)
            yield Offer(item, 0.97, item)


def guides_for(reading: Reading, paths: Collection[str]) -> list[str]:
    """Those of the whole repository, and those in a folder above any of `paths`."""
    return [
        path
        for path, role in reading.roles.items()
        if role in ("docs", "test", "example") and _stem(path) in (*_FOR_AGENTS, *_FOR_PEOPLE)
        for folder in [posixpath.dirname(path)]
        if folder in ("", ".github", "docs") or any(x.startswith(f"{folder}/") for x in paths)
    ]


def guide_offers(reading: Reading, guides: Sequence[str], paths: Sequence[str]) -> Iterator[Offer]:
    """What is written for agents always counts. The rest must have the task's words."""
    reading.load(guides)
    # An agent that asks for context has no need to be told to ask for it.
    own = {path: own_lines(reading.lines(path)) for path in guides}
    found = []
    for path, first, last, name in reading.graph.snapshot.rows(
        f"""select path, start_line, end_line, name from stored_chunks
            where {reading.scope} and path in ({literals(guides or [""])}) order by all"""
    ):
        if first in own[path]:
            first = own[path].stop
        elif last in own[path]:
            last = own[path].start - 1
        text = "\n".join(reading.lines(path)[first - 1 : last])
        fit = reading.coverage(text) + 0.3 * any(each in text for each in paths)
        if last > first and (_stem(path) in _FOR_AGENTS or fit >= 0.4):
            found.append((fit + 0.3 * (_stem(path) in _FOR_AGENTS), path, first, last, name, text))
    found.sort(key=lambda row: -row[0])
    for n, (fit, path, first, last, name, text) in enumerate(found[:_MOST_PASSAGES]):
        worth = min(0.9, 0.45 + fit / 2) * 0.85**n
        if part := excerpt_of(text, first, reading.terms, lines=8, characters=600):
            yield Offer((path, first), worth, reading.passage("conventions", path, *part[:2], name))
        yield Offer(
            (path, first), worth * 0.6, reading.passage("conventions", path, first, last, name)
        )


def counted_offers(
    reading: Reading, core: Core, paths: Sequence[str], routes: Sequence[Route]
) -> Iterator[Offer]:
    for path, line, text in (
        *_guards(reading, [each for each in routes if _is_at_hand(reading, each, paths)]),
        *_decorators(reading, core),
        *_homes_of_tests(reading, paths[:_MOST_FILES]),
    ):
        item = reading.remark("conventions", path, line, text)
        yield Offer(item, 0.8, item)


def _is_at_hand(reading: Reading, route: Route, paths: Sequence[str]) -> bool:
    """A route that merely leads to the code says little about how to write it."""
    homes = (route.path, Node.of(route.handler_id or "").path)
    return any(each in paths for each in homes) or reading.coverage(route.pattern) > 0


def _guards(reading: Reading, routes: Sequence[Route]) -> Iterator[tuple[str, int, str]]:
    for path in list(dict.fromkeys(route.path for route in routes))[:_MOST_FILES]:
        siblings = [each for each in reading.routes if each.path == path]
        counts = Counter(guard for each in siblings for guard in dict.fromkeys(each.guards))
        usual: dict[int, list[str]] = {}
        for guard, count in counts.items():
            if count >= max(_LEAST_CASES, _LEAST_SHARE * len(siblings)):
                usual.setdefault(count, []).append(guard)
        for count, guards in usual.items():
            line = next(each.line for each in siblings if guards[0] in each.guards)
            names = short_line(", ".join(guards), 200)
            yield path, line, f"{count} of {len(siblings)} routes in this file pass through {names}"


def _decorators(reading: Reading, core: Core) -> Iterator[tuple[str, int, str]]:
    for path, parent in dict.fromkeys((x.path, x.parent) for x in core if x.kind in FUNCTION_KINDS):
        if any(route.path == path for route in reading.routes):
            continue
        siblings = {
            each.key
            for each in reading.symbols(path)
            if each.parent == parent and each.kind in FUNCTION_KINDS and each.name[:1] != "_"
        }
        for name, count, line in reading.graph.snapshot.rows(
            f"""select name, count(distinct owner), min(line) from stored_refs
                where {reading.scope} and path = {literals([path])} and kind = 'decorator'
                  and owner in ({literals(siblings or [""])}) group by name order by all"""
        ):
            if count >= max(_LEAST_CASES, _LEAST_SHARE * len(siblings)):
                where = parent or "this file"
                yield (
                    path,
                    line,
                    f"{count} of {len(siblings)} public functions in {where} have @{name}",
                )


def _homes_of_tests(reading: Reading, paths: Sequence[str]) -> Iterator[tuple[str, int, str]]:
    """By the test files that use a folder's code."""
    for folder in list(dict.fromkeys(map(posixpath.dirname, paths)))[:1]:
        rows = reading.graph.snapshot.rows(
            f"""select path, count(*) filter (target_path in ({literals(paths)})) as near
                from stored_refs where {reading.scope} and resolved
                  and regexp_replace(target_path, '/?[^/]*$', '') = {literals([folder])}
                group by path order by near desc, path"""
        )
        users = [path for path, _ in rows if reading.roles[path] == "test"]
        for home, count in Counter(map(posixpath.dirname, users)).most_common(1):
            if count >= max(2, len(users) / 2):
                example = next(path for path in users if posixpath.dirname(path) == home)
                text = f"{count} of the {len(users)} test files that use {folder or '.'}/"
                where = "beside its code" if home == folder else f"in {home or '.'}/"
                yield example, 1, f"{text} are {where}, like this one"


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0].lower()
