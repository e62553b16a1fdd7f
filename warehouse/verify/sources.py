"""One version of the code that is compared, as plain data that a worker can be sent."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from warehouse.graph.syntax import parser_for


class Site(NamedTuple):
    """Where a name is written."""

    path: str
    line: int
    name: str


@dataclass(frozen=True, slots=True)
class Sources:
    texts: Mapping[str, str]  # By path. With a graph, the files of callees too.
    callees: Mapping[Site, Site] = field(default_factory=dict)  # Calls that the graph resolved.
    # Names of methods that something overrides, or None without a graph.
    overridden: frozenset[str] | None = None
    _trees: dict[tuple[str, str], Node] = field(default_factory=dict, compare=False, repr=False)

    def root(self, path: str, grammar: str) -> Node:
        if (path, grammar) not in self._trees:
            tree = parser_for(grammar).parse(self.texts[path].encode())
            self._trees[path, grammar] = tree.root_node
        return self._trees[path, grammar]

    def __reduce__(self) -> tuple[object, ...]:
        return Sources, (self.texts, self.callees, self.overridden)


class Subject(NamedTuple):
    """One version of one function."""

    sources: Sources
    path: str
    grammar: str
    node: Node  # The function itself, without decorators or an `export` around it.
