"""Seeded functions, their mutants and their inputs, in any dialect."""

import math
import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple

from tests.support.differential.dialects import Alias, filled
from warehouse.verify.interpreter.operations import fitting
from warehouse.verify.ir.types import INT64, Array, Bool, Float, Int, Text

_HOLE = re.compile(r"@\{([^}#]+)(?:#(\d+))?\}")
_FLOATS = (0.0, -0.0, 0.5, -1.5, 2.5, 0.1, 1e10, -1e19, 2.0**31, 2.0**53, 1e-40, 3e38)
_NOT_FINITE = (math.nan, math.inf, -math.inf)
_TEXTS = ("", "a", "b", "ab", "abc", "Ab 1", "ba")


class Scope(NamedTuple):
    result: str
    assignable: tuple  # (name, type)
    readable: tuple
    in_loop: bool = False


@dataclass(frozen=True)
class Node:
    hole: str  # What it fills.
    template: str
    children: dict
    scope: Scope
    alikes: tuple = ()

    def text(self):
        keys = iter(_keys(self.template))

        def fill(match):
            line = self.template[: match.start()].rpartition("\n")[2]
            indent = line[: len(line) - len(line.lstrip())]
            return self.children[next(keys)].text().replace("\n", "\n" + indent)

        return _HOLE.sub(fill, self.template)

    def walk(self, path=()):
        yield path, self
        for key in dict.fromkeys(_keys(self.template)):
            yield from self.children[key].walk((*path, key))

    def with_(self, path, node):
        if not path:
            return node
        child = self.children[path[0]].with_(path[1:], node)
        return replace(self, children=self.children | {path[0]: child})


def _keys(template):
    seen = Counter()
    for hole, number in _HOLE.findall(template):
        seen[hole] += not number
        yield hole, 1 if hole.split()[0] == "new" else int(number or seen[hole])


class Generator:
    def __init__(self, dialect, random):
        self._dialect, self._random, self._names = dialect, random, count()

    def function(self):
        """Its text has NAME where its name goes."""
        dialect, random = self._dialect, self._random
        result = random.choice(dialect.results)
        params = tuple(dialect.params.items())
        scope = Scope(result, tuple(x for x in params if x[1] in dialect.results), params)
        lines = []
        for kind in (result, random.choice(dialect.results)):
            name = f"v{next(self._names)}"
            line = filled(dialect.declaration, name=name, type=kind, value=f"@{{{kind}}}")
            lines.append(self._node("declaration", line, scope, 2))
            local = ((name, kind),) * 3  # So that what is computed tends to reach the result.
            scope = Scope(result, scope.assignable + local, scope.readable + local)
        lines += [self._fill("statement", scope, 3) for _ in range(random.randint(1, 3))]
        body = {("block", 1): _lines("body", lines, scope)}
        return self._node(
            "function", filled(dialect.function, name="NAME", type=result), scope, 3, body
        )

    def mutant(self, function):
        for _ in range(100):
            nodes = list(function.walk())
            swappable = [each for each in nodes if len(each[1].alikes) > 1]
            path, node = self._random.choice(
                swappable if swappable and self._chance(0.6) else nodes
            )
            mutant = function.with_(path, self._mutated(node))
            if mutant.text() != function.text():
                return mutant
        raise AssertionError(f"nothing to change in {function.text()}")

    def inputs(self):
        row, is_tame = {}, self._chance(0.5)
        for name, kind in self._dialect.params.items():
            row[name] = self._value(kind, is_tame, _NOT_FINITE)
            earlier = [x for x in row if x != name and self._dialect.params[x] == kind]
            is_object = isinstance(row[name], list | dict)
            if earlier and is_object and self._dialect.may_alias and self._chance(0.25):
                row[name] = Alias(earlier[0])
        return row

    def _mutated(self, node):
        if len(node.alikes) > 1:
            template = self._random.choice([x for x in node.alikes if x != node.template])
            return self._node(node.hole, template, node.scope, 1, node.children, node.alikes)
        if node.hole in ("block", "loop"):
            lines = list(node.children.values())
            return _lines(node.hole, lines[::-1] if self._chance(0.5) else lines[:1], node.scope)
        if node.hole in ("function", "body", "declaration") or node.hole.split()[0] == "new":
            return node
        return self._fill(node.hole, node.scope, 1)

    def _node(self, hole, template, scope, depth, kept=None, alikes=()):
        children, inner = dict(kept or {}), scope
        for key in sorted(_keys(template), key=lambda key: key[0].split()[0] != "new"):
            word, _, kind = key[0].partition(" ")
            if word == "new":
                children.setdefault(key, Node(key[0], f"n{next(self._names)}", {}, scope))
                if kind:
                    name = children[key].template
                    inner = inner._replace(readable=(*inner.readable, (name, kind)))
            elif key not in children:
                around = inner if word in ("block", "loop") else scope
                children[key] = self._fill(key[0], around, depth - 1)
        return Node(hole, template, children, scope, alikes)

    def _fill(self, hole, scope, depth):
        dialect, random = self._dialect, self._random
        if hole in ("block", "loop"):
            scope = scope._replace(in_loop=scope.in_loop or hole == "loop")
            lines = [self._fill("statement", scope, depth) for _ in range(random.randint(1, 2))]
            return _lines(hole, lines, scope)
        if hole == "statement":
            choices = dialect.in_loops if scope.in_loop and self._chance(0.3) else ()
            choices = [_group(each) for each in choices or dialect.statements]
            flat = [x for x in choices if not re.search(r"@\{(block|loop)", "".join(x))]
            return self._pick(hole, flat if depth < 2 and flat else choices, scope, max(depth, 2))
        kind = hole.lstrip("=$'")
        kind = scope.result if kind == "result" else kind
        if (
            hole[0] not in "=$'"
            and depth > 0
            and dialect.expressions.get(kind)
            and self._chance(0.85)
        ):
            return self._pick(hole, [_group(x) for x in dialect.expressions[kind]], scope, depth)
        variables = scope.assignable if hole[0] == "=" else scope.readable
        names = [name for name, other in variables if other == kind]
        if hole[0] == "=" and not names:
            names = [name for name, other in dialect.params.items() if other == kind]
        is_plain = isinstance(dialect.types[kind], Bool | Int | Float | Text)
        if hole[0] in "=$" or (hole[0] != "'" and names and (not is_plain or self._chance(0.7))):
            assert names, f"no parameter is of the type that @{{{hole}}} needs"
            return Node(hole, random.choice(names), {}, scope)
        return Node(hole, dialect.literal(self._value(kind, self._chance(0.6)), kind), {}, scope)

    def _pick(self, hole, groups, scope, depth):
        [group] = self._random.choices(groups, [math.sqrt(len(each)) for each in groups])
        return self._node(hole, self._random.choice(group), scope, depth, alikes=group)

    def _value(self, kind, is_tame, more_floats=()):
        dialect = self._dialect
        if kind in dialect.records:
            fields = dialect.records[kind].items()
            return {name: self._value(each, is_tame, more_floats) for name, each in fields}
        return self._of_type(dialect.types[kind], is_tame, more_floats)

    def _of_type(self, kind, is_tame, more_floats):
        random = self._random
        is_tame = is_tame or self._chance(0.3)
        match kind:
            case Bool():
                return self._chance(0.5)
            case Text():
                return random.choice(_TEXTS)
            case Array(element):
                length = random.choice((0, 1, 2, 3, 4, 4, 4, 4, 5, 5))
                return [self._of_type(element, is_tame, more_floats) for _ in range(length)]
            case Float():
                wild = random.choice((*_FLOATS, *more_floats, random.uniform(-100, 100)))
                return fitting(kind)(random.randint(-8, 12) / 2 if is_tame else wild)
        if is_tame:
            return random.randint(-4 if kind.signed and self._chance(0.5) else 0, 5)
        bounded = kind if kind.bits else INT64
        edges = (bounded.least, bounded.greatest, -1, 31, 32, 64, 255, 1 << bounded.bits // 2)
        edge = random.choice((*edges, random.getrandbits(bounded.bits)))
        return kind.wrap(edge + random.choice((0, 0, 0, 1, -1)))

    def _chance(self, share):
        return self._random.random() < share


def _group(entry):
    return (entry,) if isinstance(entry, str) else tuple(entry)


def _lines(hole, lines, scope):
    children = {("line", n): line for n, line in enumerate(lines, 1)}
    return Node(hole, "\n".join(["@{line}"] * len(lines)), children, scope)
