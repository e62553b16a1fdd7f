"""The code that bears on a failure, and how strongly: the stack, and what ran to feed it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from warehouse.graph.facts import FUNCTION_KINDS
from warehouse.graph.queries.edges import Edge, Node
from warehouse.graph.queries.graph import USE_KINDS, Graph
from warehouse.store.snapshot import literals
from warehouse.triage.outlines import Outline, Statement, statement_at
from warehouse.triage.placement import PlacedEvent

MOST_STEPS = 5
MOST_SYMBOLS = 600

# Of a statement, by its part in reaching the line of a frame.
ON_THE_LINE, FEEDS, DECIDES, EARLIER, LATER = 1.0, 0.85, 0.7, 0.45, 0.05
_NEXT_FRAME, _FARTHEST_FRAME, _OTHER_EXCEPTION = 0.85, 0.45, 0.6
_NEXT_STEP, _ONLY_POSSIBLE, _SHARES_STATE, _LEAST = 0.75, 0.7, 0.5, 0.04
_LEAVES = frozenset(("return", "raise", "throw", "continue", "break"))
_THE_OBJECT = frozenset(("self", "this", "cls"))


class Bearing(NamedTuple):
    weight: float
    name: str
    why: str  # Follows the name, as in "which raised the error".
    line: int | None = None  # The one that matters, if not all do.
    on_stack: bool = False


class Slice(NamedTuple):
    weights: list[float]  # Of each statement.
    needed: frozenset[str]  # The names whose values reach the line.


class Bearings:
    def __init__(self, graph: Graph, event: PlacedEvent) -> None:
        """`graph` is the one in which the event's frames were first placed."""
        self._graph, self._repo = graph, event.repo
        self._files: dict[str, Outline] = {}
        self._slices: dict[tuple[Node, int | None], Slice] = {}
        self.of: dict[Node, list[Bearing]] = {}
        for node, bearing in _on_the_stack(event):
            if all(each.line != bearing.line for each in self.of.setdefault(node, [])):
                self.of[node].append(bearing)
        self.stack = list(self.of)
        frontier = self.stack
        for _ in range(MOST_STEPS):
            frontier = self._take([*self._used_by(frontier), *self._setters_of(frontier)])

    def file(self, path: str) -> Outline:
        self._load([path])
        return self._files[path]

    def slice(self, node: Node, line: int | None) -> Slice:
        if (node, line) not in self._slices:
            file = self.file(node.path)
            statements = file.statements(node.key) if file.has(node.key) else []
            self._slices[node, line] = slice_to(statements, line)
        return self._slices[node, line]

    def _load(self, paths: Iterable[str]) -> None:
        if wanted := set(paths) - self._files.keys():
            sql = f"select path, text from files where source = ? and path in ({literals(wanted)})"
            texts = dict(self._graph.snapshot.rows(sql, [self._repo]))
            self._files |= {path: Outline(path, texts.get(path, "")) for path in wanted}

    def _take(self, offers: list[tuple[Node, Bearing]]) -> list[Node]:
        taken: dict[Node, None] = {}
        for node, offer in sorted(offers, key=lambda each: -each[1].weight):
            known = self.of.get(node, [])
            is_ours = node.repo == self._repo and node[:2] not in self._graph.test_files
            is_news = all(x.weight < offer.weight and not x.on_stack for x in known)
            has_room = known or len(self.of) < MOST_SYMBOLS
            if is_ours and is_news and has_room and offer.weight >= _LEAST:
                self.of[node], taken[node] = [*known, offer], None
        return list(taken)

    def _used_by(self, nodes: list[Node]) -> Iterator[tuple[Node, Bearing]]:
        edges = self._graph.edges.out_of(nodes, USE_KINDS) if nodes else []
        edges = [each for each in edges if each.kind != "write"]
        names = self._graph.symbols(each.target for each in edges)
        for edge in edges:
            weight, user = max((self._at(x, edge), x) for x in self.of[edge.origin])
            weight *= _NEXT_STEP * self._sureness(edge)
            verb = "read" if edge.kind == "read" else "used" if edge.kind == "value" else "called"
            how = f"which {'may be' if edge.doubt else 'is'} {verb} by `{user.name}`"
            why = f"{how} on line {edge.line}" if user.on_stack else f"{how}, {user.why}"
            yield edge.target, Bearing(weight, names[edge.target].qualified_name, why)

    def _setters_of(self, nodes: list[Node]) -> Iterator[tuple[Node, Bearing]]:
        """Whoever left a bad value in a field or variable returned long ago."""
        symbols = self._graph.symbols(nodes)
        held = [node for node in nodes if symbols[node].kind in ("field", "variable")]
        edges = self._graph.edges.into(held, ("write", "read")) if held else []
        for node in held:  # A field's first assignment is its definition, not an edge.
            around = self._graph.symbols_in(node.repo, node.path)
            line = symbols[node].line
            edges += (
                Edge(each.node, node, line, "write", None)
                for each in around
                if each.kind in FUNCTION_KINDS and each.start_line <= line <= each.end_line
            )
        names = self._graph.symbols(each.origin for each in edges)
        for edge in edges:
            if edge.kind == "write" or not edge.doubt:
                value = max(self.of[edge.target])
                verb, share = ("sets", 1.0) if edge.kind == "write" else ("uses", _SHARES_STATE)
                weight = value.weight * share * self._sureness(edge)
                why = f"which {verb} `{value.name}`, {value.why}"
                yield edge.origin, Bearing(weight, names[edge.origin].qualified_name, why)

    def _at(self, bearing: Bearing, edge: Edge) -> float:
        if bearing.line is None:
            return bearing.weight
        weights = self.slice(edge.origin, bearing.line).weights
        statements = self.file(edge.origin.path).statements(edge.origin.key) if weights else []
        position = statement_at(statements, edge.line)
        return bearing.weight * (EARLIER if position is None else weights[position])

    def _sureness(self, edge: Edge) -> float:
        is_vague = edge.doubt == "name" and self._graph.has_common_name(edge.target)
        return _ONLY_POSSIBLE ** (bool(edge.doubt) + is_vague)


def slice_to(statements: list[Statement], line: int | None) -> Slice:
    """Reads back from the line, for the statements that made its values or let control reach it."""
    position = statement_at(statements, line) if line else None
    if position is None or line is None:
        names = frozenset(name for each in statements for name in each.names)
        return Slice([DECIDES if line else ON_THE_LINE] * len(statements), names)
    loops = [each for each in statements[: position + 1] if each.is_loop and each.last >= line]
    last_run = max((each.last for each in loops), default=0)
    again = [n for n in range(position + 1, len(statements)) if statements[n].first <= last_run]
    weights = [LATER] * len(statements)
    weights[position] = ON_THE_LINE
    needed = _words(statements[position])
    for number in (*reversed(range(position)), *reversed(again)):
        each = statements[number]
        inside = [n for n in range(number + 1, len(statements)) if statements[n].first <= each.last]
        leaves = any(statements[n].tokens[0] in _LEAVES for n in inside)
        if (each.bound | each.stored | _receiver(each)) & needed:
            weights[number] = FEEDS
        elif leaves or any(weights[n] >= DECIDES for n in inside):
            weights[number] = DECIDES
        else:
            weights[number] = EARLIER
        if weights[number] == FEEDS or position in inside:
            needed |= _words(each) if each.depth else set()
    return Slice(weights, frozenset(needed))


def _words(statement: Statement) -> set[str]:
    pairs = zip(statement.tokens, statement.tokens[1:], strict=False)
    return {*statement.names, *(token for last, token in pairs if last == ".")} - _THE_OBJECT


def _receiver(statement: Statement) -> set[str]:
    """A statement like `items.pop()` is there for what it does to `items`."""
    tokens = statement.tokens[2:] if statement.tokens[0] in _THE_OBJECT else statement.tokens
    return {tokens[0]} if tokens[1:2] == (".",) else set()


def _on_the_stack(event: PlacedEvent) -> Iterator[tuple[Node, Bearing]]:
    for exception in dict.fromkeys(each.exception for each in event.frames):
        frames = [each for each in event.frames if each.exception == exception]
        is_root = exception == event.frames[0].exception
        for height, frame in enumerate(reversed(frames)):
            weight = max(_FARTHEST_FRAME, _NEXT_FRAME**height) * (
                1 if is_root else _OTHER_EXCEPTION
            )
            why = (
                "where the error was raised" if is_root and not height else "which is on the stack"
            )
            symbol = frame.then.symbol
            yield symbol.node, Bearing(weight, symbol.qualified_name, why, frame.then.line, True)
