"""The code that bears on a failure, and how strongly: the stack, and what ran to feed it."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from warehouse.graph.facts import CLASS_KINDS, FUNCTION_KINDS
from warehouse.graph.queries.edges import Edge, Node, ordered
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
_IN_THE_MESSAGE = 0.6
_LEAVES = frozenset(("return", "raise", "throw", "continue", "break"))
_THE_OBJECT = frozenset(("self", "this", "cls"))


class Bearing(NamedTuple):
    weight: float
    name: str
    why: str  # Follows the name, as in "which raised the error".
    line: int | None = None  # The one that matters, if not all do.
    on_stack: bool = False
    steps: int = 0  # From `root`.
    root: str = ""

    def passed_on(self, weight: float, name: str, how: str, line: int | None) -> "Bearing":
        """`how` ends where this one's name belongs. A long way is not spelt out."""
        root, why = self.root or self.name, f"{how} `{self.name}`"
        if self.on_stack:
            why += f" on line {line}" if line else f", {self.why}"
        else:
            why += f", {self.why}" if self.steps < 2 else f", {self.steps} steps from `{root}`"
        return Bearing(weight, name, why, steps=self.steps + 1, root=root)


class Slice(NamedTuple):
    weights: list[float]  # Of each statement.
    needed: frozenset[str]  # The names whose values reach the line.


class Bearings:
    def __init__(self, graph: Graph, event: PlacedEvent, named: Collection[str]) -> None:
        """The frames were first placed in `graph`. `named` are the names in the error's message."""
        self._graph, self._repo = graph, event.repo
        self._files: dict[str, Outline] = {}
        self._slices: dict[tuple[Node, int | None], Slice] = {}
        self._keepers: set[Node] = set()  # They leave their arguments behind for later.
        self.of: dict[Node, list[Bearing]] = {}
        for node, bearing in _on_the_stack(event):
            if all(each.line != bearing.line for each in self.of.setdefault(node, [])):
                self.of[node].append(bearing)
        self.stack = list(self.of)
        frontier = [*self.stack, *self._take(list(self._named(named)))]
        for _ in range(MOST_STEPS):
            ways = (self._used_by, self._setters_of, self._unwritten, self._suppliers_of)
            frontier = self._take([offer for way in ways for offer in way(frontier)])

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
            weight, user = max(((self._at(x, edge), x) for x in self.of[edge.origin]), key=_weight)
            weight *= _NEXT_STEP * self._sureness(edge)
            verb = "read" if edge.kind == "read" else "used" if edge.kind == "value" else "called"
            how = f"which {'may be' if edge.doubt else 'is'} {verb} by"
            name = names[edge.target].qualified_name
            yield edge.target, user.passed_on(weight, name, how, edge.line)

    def _named(self, names: Collection[str]) -> Iterator[tuple[Node, Bearing]]:
        for each in self._graph.symbols_named([self._repo], names) if names else ():
            weight = _IN_THE_MESSAGE * _ONLY_POSSIBLE ** (
                2 * self._graph.has_common_name(each.node)
            )
            yield each.node, Bearing(weight, each.qualified_name, "which the error's message names")

    def _unwritten(self, nodes: list[Node]) -> Iterator[tuple[Node, Bearing]]:
        """What runs with no call written: a closure's maker, and methods like `__eq__`."""
        for inner, outer in self._graph.with_parents(nodes):
            if outer.kind in FUNCTION_KINDS:
                known = max(self.of[inner.node], key=_weight)
                weight, name = known.weight * _NEXT_STEP * DECIDES, outer.qualified_name
                self._keepers.add(outer.node)
                yield outer.node, known.passed_on(weight, name, "which defines", None)
        for node, symbol in self._graph.symbols(nodes).items():
            known = max(self.of[node], key=_weight)
            members = self._graph.symbols_in(*node[:2]) if symbol.kind in CLASS_KINDS else []
            for each in members:
                if each.parent == node.key and each.name[:2] == "__" == each.name[-2:]:
                    weight, name = known.weight * _SHARES_STATE, each.qualified_name
                    yield (
                        each.node,
                        known.passed_on(weight, name, "which the language calls on", None),
                    )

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
                value = max(self.of[edge.target], key=_weight)
                verb, share = ("sets", 1.0) if edge.kind == "write" else ("uses", _SHARES_STATE)
                weight = value.weight * share * self._sureness(edge)
                name = names[edge.origin].qualified_name
                self._keepers |= {edge.origin} if edge.kind == "write" else set()
                yield edge.origin, value.passed_on(weight, name, f"which {verb}", None)

    def _suppliers_of(self, nodes: list[Node]) -> Iterator[tuple[Node, Bearing]]:
        """What a closure or an object holds was given by the caller of whatever made it."""
        keepers = self._keepers.intersection(nodes)
        edges = self._graph.edges.into_by_target(keepers, ("call", "implicit")) if keepers else []
        names = self._graph.symbols(each.origin for each in edges)
        for edge in ordered(each for each in edges if not each.doubt):
            known, name = max(self.of[edge.target], key=_weight), names[edge.origin].qualified_name
            self._keepers.add(edge.origin)
            yield (
                edge.origin,
                known.passed_on(known.weight * _SHARES_STATE, name, "which calls", None),
            )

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


def _weight(weighed: tuple[float, *tuple[object, ...]]) -> float:
    return weighed[0]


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
