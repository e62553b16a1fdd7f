"""How control gets from X to Y, or from outside to X."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from warehouse.answers.answer import Answer
from warehouse.answers.exact.kind import Asked, Kind
from warehouse.answers.exact.reply import MOST_DOUBTFUL, MOST_LISTED, Reply, code
from warehouse.answers.exact.subjects import Subject, nodes_of, subject_of
from warehouse.graph.queries.edges import Edge, Node
from warehouse.graph.queries.graph import CALL_KINDS, Graph
from warehouse.graph.queries.sites import is_certain, sites_of
from warehouse.text.wording import counted

if TYPE_CHECKING:
    from warehouse.graph.queries.reach import Reach

_MOST_CERTAIN = 1000
_MOST_POSSIBLE = 300
_LONGEST_WHOLE_CHAIN = 3
_REACH = (
    "(reach|reaches|reaching|call|calls|calling|invoke|invokes|trigger|triggers|hit|hits|use|uses)"
)
_LEAD = "(get|gets|go|goes|lead|leads|flow|flows|connect|connects|connected|end|ends)"
_WAY = "(path|paths|chain|trace|flow|stack|route|way|connection|link)"
_HIDDEN = "Reflection, a callback or code that is not indexed could hide a path."


def _paths(graph: Graph, asked: Asked) -> Answer | None:
    ends = [subject_of(graph, name) for name in asked.names]
    if len(ends) == 1:
        return _entries(graph, ends[0])
    is_passive = {"reached", "reachable", "called", "invoked", "triggered", "used"} & asked.words
    origin, target = reversed(ends) if is_passive else ends
    origins = nodes_of(graph, origin, members=True) - nodes_of(graph, target)
    found, reply = _ways_to(graph, target, origins), Reply(graph)
    start, end = (each.title + each.cite(reply) for each in (origin, target))
    if not (first := next((node for node in found.first_step if node in origins), None)):
        reply.say(f"I found no path of calls from {start} to {end}.", _caveat(found))
        return reply.finish(target.id)
    steps = sites_of(graph, found.path(first))
    verb = "reaches" if first in found.certain else "may reach"
    reply.say(f"{start} {verb} {end} in {counted(len(steps), 'step')}:")
    reply.items(
        [
            f"{code(x.caller)} {'may call' if x.reason else 'calls'} {code(x.target)} at "
            + reply.place(x.repo, x.path, x.line)
            + (f" ({x.reason})" if x.reason else "")
            + reply.cite(x.repo, x.path, x.line, name=x.caller)
            for x in steps
        ]
    )
    return reply.finish(target.id)


def _entries(graph: Graph, target: Subject) -> Answer:
    from warehouse.graph.queries.routes import routes_where

    found, reply = _ways_to(graph, target, ()), Reply(graph)
    title = target.title + target.cite(reply)
    entries = [
        (node, code(f"{x.method} {x.pattern}") + reply.cite(x.repo, x.path, x.line) + " → ")
        for x in routes_where(graph, "handler_id is not null")
        if (node := Node.of(x.handler_id or "")) in found.first_step
    ]
    handlers = {node for node, _ in entries}
    entries += [
        (node, "")
        for node, edges in found.incoming.items()
        if found.first_step[node] and node not in handlers
        if not any(x.origin in found.first_step and x.origin != node for x in edges)
    ]
    sure = [each for each in entries if each[0] in found.certain]
    unsure = [each for each in entries if each[0] not in found.certain]
    if sure:
        reply.say(f"{title} is reached from at least {counted(len(sure), 'entry point')}:")
        reply.items([_chain(graph, reply, found, *each) for each in sure[:MOST_LISTED]], len(sure))
    else:
        reply.say(f"I found no certain path from a route or entry point to {title}.")
    if unsure:
        reply.say(f"It may be reached from {len(unsure):,} more, by calls that are not certain:")
        lines = [_chain(graph, reply, found, *each) for each in unsure[:MOST_DOUBTFUL]]
        reply.items(lines, len(unsure))
    reply.say(_caveat(found))
    return reply.finish(target.id)


def _ways_to(graph: Graph, target: Subject, origins: Collection[Node]) -> Reach:
    """Like the `trace` command, but with a nearer limit."""
    from warehouse.graph.queries.reach import Limits, reach

    with_tests = any(each[:2] in graph.test_files for each in (target, *origins))

    def follow(edge: Edge, onward: Edge | None) -> bool:
        if edge.origin[:2] in graph.test_files and not with_tests:
            return False
        if edge.kind == "read":
            return not edge.doubt and (not onward or _is_property(graph, edge.target))
        return True

    return reach(
        graph,
        sorted(nodes_of(graph, target)),
        (*CALL_KINDS, "read"),
        follow=follow,
        is_certain=is_certain,
        goal=origins,
        limits=Limits(_MOST_CERTAIN, _MOST_POSSIBLE, common_names=False),
    )


def _is_property(graph: Graph, node: Node) -> bool:
    return graph.symbols([node])[node].kind not in ("variable", "constant", "field")


def _caveat(found: Reach) -> str:
    stopped = "I stopped at the nearest callers, so there may be more: `lorehouse trace` goes on."
    return stopped if found.truncated else _HIDDEN


def _chain(graph: Graph, reply: Reply, found: Reach, start: Node, route: str) -> str:
    steps = [
        code(x.target) + reply.cite(x.repo, x.path, x.line, name=x.caller)
        for x in sites_of(graph, found.path(start))
    ]
    steps = steps if len(steps) <= _LONGEST_WHOLE_CHAIN else [steps[0], "…", steps[-1]]
    return route + " → ".join([code(graph.symbols([start])[start].qualified_name), *steps])


PATHS = Kind(
    _paths,
    f"(how (does|do|can|is|would) )?X (end |ends |eventually |indirectly )?{_REACH} (into )?Y",
    f"(how (does|do|can|is|would) )?X {_LEAD} (down )?(to|in|into|at) Y",
    f"how X ({_REACH}|{_LEAD} (to|in)) Y",
    f"{_WAY} … X (to|and|down to|into|through to) Y",
    f"(how … )?{_LEAD} from X to Y",
    "(how (is|does) )?X … (reached|reachable|called|invoked|triggered|used) (from|by|in) Y",
    "how (are|is) X and Y (connected|related|linked)",
    f"(routes|route|endpoints|endpoint|entry|entrypoints|urls) … ({_REACH}|lead|leads|end|for) … X",
    "how (is|does|do|can) X (be |get )?(reached|triggered|invoked|called)$",
    "how (do|does|can) (we|request|requests|execution|control) (reach|get to) X",
    words="points http api execution control there",
)
