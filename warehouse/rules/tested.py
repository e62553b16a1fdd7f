"""The rule that a test reaches each of some functions."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property

from warehouse.graph.facts import FUNCTION_KINDS
from warehouse.graph.queries.edges import Node
from warehouse.graph.queries.graph import USE_KINDS
from warehouse.rules.inquiry import ONLY_POSSIBLE, Codebase, Inquiry
from warehouse.rules.kinds import MustBeTested


def check_tested(inquiry: Inquiry, rule: MustBeTested) -> None:
    functions = inquiry.functions(rule.code)
    inquiry.checked = len(functions)
    surely, maybe = reached_by_tests(inquiry.codebase, {each.node for each in functions})
    for each in functions:
        if each.node not in surely:
            doubt = ONLY_POSSIBLE if each.node in maybe else None
            inquiry.report(
                each.node, each.line, "", f"no test reaches {each.qualified_name}", doubt
            )


def reached_by_tests(
    codebase: Codebase, goals: set[Node], perhaps: Collection[Node] = ()
) -> tuple[set[Node], set[Node]]:
    """The goals that a test surely reaches, and those that it may; others may be among them.

    `perhaps` may be run by a test, though no edge says so.
    """
    graph, walk = codebase.graph, _Walk(codebase)
    graph.edges.prepare()
    tests = graph.tests_among(codebase.kinds)
    surely = walk.reached(goals, tests, possibly=False)
    # No edge leads to a fixture or a set-up method, and yet the runner calls it.
    in_tests = {node for node in codebase.kinds if node[:2] in graph.test_files}
    starts = surely.union(in_tests, perhaps)
    return surely, walk.reached(goals, starts, possibly=True) if tests else set()


class _Walk:
    def __init__(self, codebase: Codebase) -> None:
        self._codebase, self._graph = codebase, codebase.graph

    def reached(self, goals: set[Node], starts: set[Node], *, possibly: bool) -> set[Node]:
        """Those of `goals` that `starts` lead to, among others.

        It walks back from the goals, and never past a node that is known to be reached.
        """
        found, seen = set(starts), set(goals)
        onward: dict[Node, set[Node]] = defaultdict(set)
        frontier = goals - found
        while frontier and not goals <= found:
            steps = set(self._steps_into(frontier, possibly))
            for origin, target in steps:
                onward[origin].add(target)
            new = {target for origin, target in steps if origin in found} - found
            while new:
                found |= new
                new = {target for origin in new for target in onward[origin]} - found
            frontier = {origin for origin, target in steps if target not in found} - seen - found
            seen |= frontier
        return found

    def _steps_into(self, nodes: set[Node], possibly: bool) -> Iterator[tuple[Node, Node]]:
        edges = self._graph.edges
        yield from (
            x[:2] for x in edges.into_by_target(nodes, USE_KINDS) if possibly or not x.doubt
        )
        for guard in nodes & self._guarded.keys():
            requests = edges.into_by_target(self._guarded[guard], ["http"])
            yield from ((each.origin, guard) for each in requests)
        if possibly:
            yield from (each[:2] for each in edges.into_by_name(nodes, USE_KINDS))
            yield from (each[:2] for each in edges.into_by_target(nodes, ["inherit"]))
            yield from ((outer, x) for x in nodes if (outer := self._unwritten_caller(x)))

    def _unwritten_caller(self, node: Node) -> Node | None:
        """Of a closure, a method like `__eq__`, or a hook that a library's base class may call."""
        key, _, name = node.key.rpartition(".")
        outer = node._replace(key=key)
        is_closure = self._codebase.kinds.get(outer) in FUNCTION_KINDS
        is_hook = name[:2] == "__" == name[-2:] or outer in self._heirs_of_libraries
        return outer if key and (is_closure or is_hook) else None

    @cached_property
    def _guarded(self) -> dict[Node, set[Node]]:
        """The handlers behind each guard."""
        handlers: dict[Node, set[Node]] = defaultdict(set)
        for *_, (*guards, handler) in self._graph.served_routes:
            for guard in guards:
                handlers[guard].add(handler)
        return handlers

    @cached_property
    def _heirs_of_libraries(self) -> set[Node]:
        rows = self._graph.snapshot.rows(
            f"""select source, path, owner from stored_refs
                where {self._codebase.scope} and kind = 'inherit' and target_path is null"""
        )
        found = new = {Node(*row) for row in rows}
        while new:
            new = {x.origin for x in self._graph.edges.into_by_target(new, ["inherit"])} - found
            found = found | new
        return found
