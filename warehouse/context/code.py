"""Offers of the code at a task's focus, and of what the graph puts around it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from warehouse.context.focus import ASKED_FOR, Spot
from warehouse.context.items import Item, Offer, Section
from warehouse.context.reading import Reading
from warehouse.graph.facts import CLASS_KINDS, FUNCTION_KINDS
from warehouse.graph.queries.edges import Edge, Node
from warehouse.graph.queries.graph import CALL_KINDS, USE_KINDS, Symbol
from warehouse.graph.queries.reach import Limits, affected_by
from warehouse.search.excerpts import excerpt_of
from warehouse.text.wording import short_line

Core = dict[Symbol, float]  # The few symbols that neighbours are sought for, with their worth.

_MOST_CORE = 4
_LEAST_CORE = 0.6  # Of the best spot's worth.
_MOST_BODY_LINES = 150
_EXCERPT_LINES = 16
_MOST_NEIGHBOURS = 10
_MOST_SIMILAR = 3
_MOST_SHARERS = 30  # What more functions than this use makes none of them alike.
_LEAST_LIKENESS = 0.3
_MOST_TESTS = 6
_FADING = 0.92  # For each better item of the same section.


def core_of(spots: Sequence[Spot]) -> Core:
    core: Core = {}
    for spot in spots:
        is_near_best = spot.worth >= _LEAST_CORE * min(1, spots[0].worth)
        if spot.symbol and is_near_best and (len(core) < _MOST_CORE or spot.worth == ASKED_FOR):
            core.setdefault(spot.symbol, min(1, spot.worth))
    return core


def spot_offers(reading: Reading, section: Section, spot: Spot, worth: float) -> Iterator[Offer]:
    """From a line to the whole. The further from the best match, the less a body is worth."""
    symbol, body = spot.symbol, worth * min(1, worth) * 0.95
    is_function = symbol is not None and symbol.kind in FUNCTION_KINDS
    key = symbol.node if symbol and (is_function or spot.first <= symbol.line) else spot[:2]
    if symbol:
        yield Offer(key, worth, reading.signature(section, symbol))
    lines = reading.lines(spot.path)[spot.first - 1 : spot.last]
    if len(lines) > _EXCERPT_LINES * 1.5:
        text = "\n".join(lines)
        part = excerpt_of(text, spot.first, reading.terms, lines=_EXCERPT_LINES, characters=1200)
        if part:
            title = f"{spot.name} (part)".strip()
            yield Offer(key, body, reading.passage(section, spot.path, *part[:2], title))
        body *= 0.85
    if len(lines) <= _MOST_BODY_LINES or spot.worth == ASKED_FOR:
        is_part = symbol and (symbol.start_line < spot.first or spot.last < symbol.end_line)
        title = spot.name + " (part)" * bool(is_part)
        yield Offer(key, body, reading.passage(section, spot.path, spot.first, spot.last, title))
        if symbol and is_function and is_part and _size(symbol) <= _MOST_BODY_LINES:
            yield Offer(key, body * 0.8, reading.body(section, symbol))


def outline_offer(reading: Reading, path: str, key: str, worth: float) -> Iterator[Offer]:
    """The names at the top of a file, or in a class."""
    inside = [each for each in reading.symbols(path) if each.parent == key]
    if names := dict.fromkeys(each.name for each in inside):
        title = f"{key or 'The file'} defines"
        item = reading.remark(
            "code", path, inside[0].line, title, short_line(", ".join(names), 600)
        )
        yield Offer((path, key, "outline"), worth, item)


def neighbour_offers(reading: Reading, core: Core, shown: set[Node]) -> Iterator[Offer]:
    graph, worths = reading.graph, {symbol.node: worth for symbol, worth in core.items()}
    uses = [x for x in graph.edges.out_of(worths, (*USE_KINDS, "inherit", "type")) if not x.doubt]
    ranks: dict[Node, float] = defaultdict(float)
    for origin, target, _, kind, _ in uses:
        if target.key and target not in shown and not target.key.startswith(f"{origin.key}."):
            weight = 1 if kind in ("call", "decorator", "inherit") else 0.6
            ranks[target] = max(ranks[target], worths[origin] * weight)
    used = {
        each: ranks[node] * (1 + reading.coverage(f"{each.name} {each.doc[:200]}"))
        for node, each in graph.symbols(ranks).items()
    }
    for n, each in enumerate(sorted(used, key=lambda x: -used[x])[:_MOST_NEIGHBOURS]):
        yield Offer(
            each.node, 0.6 * min(1, used[each]) * _FADING**n, reading.signature("related", each)
        )
    yield from _caller_offers(reading, worths)
    yield from _similar_offers(
        reading, core, [x for x in uses if x.kind != "implicit"], shown | ranks.keys()
    )


def _caller_offers(reading: Reading, worths: dict[Node, float]) -> Iterator[Offer]:
    graph = reading.graph
    edges = [
        edge
        for edge in graph.edges.into_by_target(worths, (*USE_KINDS, "inherit"))
        if edge.origin != edge.target and edge.origin[:2] not in graph.test_files
    ]
    edges.sort(key=lambda x: (bool(x.doubt), -worths[x.target], x.kind not in CALL_KINDS, x[:3]))
    totals = Counter(target for _, target in {edge[:2] for edge in edges})
    firsts: dict[Node, Edge] = {}
    taken: Counter[Node] = Counter()
    for edge in edges:
        if edge.origin not in firsts and taken[edge.target] < _MOST_NEIGHBOURS // min(
            2, len(totals)
        ):
            firsts[edge.origin] = edge
            taken[edge.target] += 1
    chosen = list(firsts.values())[:_MOST_NEIGHBOURS]
    reading.load(edge.origin.path for edge in chosen if edge.origin.repo == reading.repo)
    for n, (origin, target, line, kind, doubt) in enumerate(chosen):
        verb = {"call": "calls", "implicit": "calls", "inherit": "extends"}.get(kind, "uses")
        title = f"{origin.key or 'The file'} {'possibly ' * bool(doubt)}{verb} {target.key}"
        if (total := totals[target]) > taken[target] > 0:
            title, taken[target] = f"{title} (one of {total} users)", 0
        lines = reading.lines(origin.path)[line - 1 : line] if origin.repo == reading.repo else []
        item = Item(
            section="callers", source=origin.repo, path=origin.path, start_line=line, end_line=line,
            title=title, text="".join(f"`{short_line(x, 140)}`" for x in lines),
            url=graph.url(origin.repo, origin.path, line),
        )  # fmt: skip
        yield Offer((origin, "calls"), 0.68 * worths[target] * _FADING**n, item)


def _similar_offers(
    reading: Reading, core: Core, uses: Sequence[Edge], shown: set[Node]
) -> Iterator[Offer]:
    """Functions that use the same uncommon things as one of the core."""
    graph = reading.graph
    users: dict[Node, set[Node]] = defaultdict(set)
    for edge in graph.edges.into_by_target({each.target for each in uses}, USE_KINDS):
        if not edge.doubt and edge.origin.repo == reading.repo:
            users[edge.target] |= (
                {edge.origin} if reading.roles[edge.origin.path] != "test" else set()
            )
    alike: dict[Node, tuple[float, str]] = {}
    for symbol, worth in core.items():
        targets = {x.target for x in uses if x.origin == symbol.node and users.get(x.target)}
        weights = {x: 1 / math.log2(1 + len(users[x])) for x in sorted(targets)}
        shared: dict[Node, list[Node]] = defaultdict(list)
        for target in weights:
            for user in users[target] - shown if len(users[target]) <= _MOST_SHARERS else ():
                shared[user].append(target)
        for user, common in shared.items():
            likeness = sum(weights[x] for x in common) / sum(weights.values())
            if len(common) > 1 and likeness >= _LEAST_LIKENESS:
                names = ", ".join(each.key.rpartition(".")[2] for each in common[:3])
                found = (likeness * worth, f"like {symbol.name}, uses {names}")
                alike[user] = max(found, alike.get(user, found))
    functions = [x for x in graph.symbols(sorted(alike)).values() if x.kind in FUNCTION_KINDS]
    functions.sort(key=lambda each: -alike[each.node][0])
    reading.load(each.path for each in functions[:_MOST_SIMILAR])
    for n, each in enumerate(functions[:_MOST_SIMILAR]):
        remark = alike[each.node][1]
        yield Offer(each.node, 0.6 * 0.8**n, reading.signature("similar", each, remark))
        if _size(each) <= _MOST_BODY_LINES:
            yield Offer(each.node, 0.4 * 0.6**n, reading.body("similar", each, remark))


def tests_of(reading: Reading, core: Core) -> list[tuple[Symbol, str]]:
    """Those that surely reach the core, each with how. The nearest to the task come first."""
    graph, worths = reading.graph, {symbol.node: worth for symbol, worth in core.items()}
    found = affected_by(graph, worths, Limits(certain=300, possible=0, common_names=False))
    distances = found.distances()
    ranks, remarks = {}, {}
    for node in sorted(graph.tests_among(found.certain) - worths.keys()):
        if node.repo == reading.repo:
            end = found.path(node)[-1].target
            ranks[node] = (0.3 + reading.coverage(node.key)) * worths[end] ** 2 / distances[node]
            remarks[node] = f"{'uses' if distances[node] == 1 else 'reaches'} {end.key}"
    best = sorted(ranks, key=lambda node: -ranks[node])[:_MOST_TESTS]
    return [(symbol, remarks[node]) for node, symbol in graph.symbols(best).items()]


def offers_of_tests(reading: Reading, tests: Sequence[tuple[Symbol, str]]) -> Iterator[Offer]:
    reading.load(test.path for test, _ in tests[:2])
    for n, (test, remark) in enumerate(tests):
        item = reading.remark("tests", test.path, test.line, f"{test.qualified_name} ({remark})")
        yield Offer(test.node, 0.75 * 0.88**n, item)
        if n < 2 and _size(test) <= _MOST_BODY_LINES and test.kind not in CLASS_KINDS:
            yield Offer(test.node, 0.5 * 0.6**n, reading.body("tests", test, remark))


def _size(symbol: Symbol) -> int:
    return symbol.end_line - symbol.start_line + 1
