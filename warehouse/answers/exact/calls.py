"""Who calls X, and what X calls."""

from collections import defaultdict
from collections.abc import Sequence

from warehouse.answers.answer import Answer
from warehouse.answers.exact.kind import Asked, Kind, Name
from warehouse.answers.exact.reply import MOST_DOUBTFUL, MOST_LISTED, Reply, code, series
from warehouse.answers.exact.subjects import DATA_KINDS, Subject, Unsettled, nodes_of, subject_of
from warehouse.graph.queries.edges import Edge, Node
from warehouse.graph.queries.graph import ALL_KINDS, USE_KINDS, Graph
from warehouse.graph.queries.sites import is_certain, sites_of
from warehouse.store.snapshot import literals
from warehouse.text.wording import counted

_CALLS = (
    "(call|calls|calling|invoke|invokes|invoking|use|uses|using|reference|references|referencing"
    "|hit|hits|hitting|triggering|running|reading|needing|trigger|triggers|run|runs|execute|executes|import|imports|importing|instantiate"
    "|instantiates|construct|constructs|creates|read|reads|write|writes|access|accesses|refer"
    "|refers|consume|consumes|rely|relies|depend|depends|delegate|delegates)"
)
_CALLED = (
    "(called|invoked|used|referenced|triggered|executed|imported|instantiated|constructed|read"
    "|written|accessed|consumed|referred)"
)
_USES = "(caller|callers|callsite|callsites|sites|usage|usages|user|users|consumers|refs|importers)"
_HOW = {
    "read": "reads it",
    "write": "writes it",
    "import": "imports it",
    "inherit": "extends it",
    "type": "as a type",
    "decorator": "as a decorator",
    "http": "over HTTP",
}


def _callers(graph: Graph, asked: Asked) -> Answer | None:
    try:
        subject = subject_of(graph, asked.names[0])
    except Unsettled:
        if answer := _users_of_outside_name(graph, asked.names[0]):
            return answer
        raise
    first = subject.symbols[0] if subject.symbols else None
    is_about_calls = any(word.startswith(("call", "invo")) for word in asked.words)
    is_called = bool(first and first.kind not in DATA_KINDS and is_about_calls)
    edges = graph.edges.into(nodes_of(graph, subject), USE_KINDS if is_called else ALL_KINDS)
    if first and not any(word.startswith("import") for word in asked.words):
        edges = [edge for edge in edges if edge.kind != "import"] or edges
    if not first:
        edges = [edge for edge in edges if edge.origin[:2] != subject[:2]]
    homes = {edge.origin[:2] for edge in edges if is_certain(edge)} | {subject[:2]}
    edges.sort(key=lambda e: (e.origin[:2] in graph.test_files, e.origin[:2] not in homes))
    sure, unsure = _grouped(edges, by_origin=True, calls=is_called)
    reply, verb = Reply(graph), "called" if is_called else "used"
    title = subject.title + subject.cite(reply)
    if sure:
        sites = [edge for group in sure for edge in group]
        tests = sum(edge.origin[:2] in graph.test_files for edge in sites)
        files = counted(len({edge.origin[:2] for edge in sites}), "file")
        share = f", {tests:,} of them in tests" if tests else ""
        share = ", all in tests" if tests == len(sites) else share
        where = "one place" if len(sites) == 1 else f"{len(sites):,} places in {files}{share}"
        reply.say(f"{title} is {verb} from {where}:")
        reply.items(_lines(graph, reply, sure[:MOST_LISTED], by_origin=True), len(sure))
    else:
        reply.say(
            f"I found no place where {title} is certainly {verb}.", _other_ways(graph, subject)
        )
    if unsure:
        places = counted(sum(map(len, unsure)), "place")
        reply.say(f"That is a lower bound. It may also be {verb} from {places}:")
        reply.items(_lines(graph, reply, unsure[:MOST_DOUBTFUL], by_origin=True), len(unsure))
    return reply.finish(subject.id)


def _other_ways(graph: Graph, subject: Subject) -> str:
    handlers = literals([subject.id])
    rows = graph.snapshot.rows(f"select method, pattern from routes where handler_id = {handlers}")
    if rows:
        return f"It handles {series([code(' '.join(row)) for row in sorted(rows)])}."
    return "A framework, reflection or code that is not indexed may still reach it."


def _callees(graph: Graph, asked: Asked) -> Answer | None:
    subject = subject_of(graph, asked.names[0])
    nodes = nodes_of(graph, subject, members=True)
    edges = [
        edge
        for edge in graph.edges.out_of(nodes, USE_KINDS)
        if edge.target not in nodes or edge.target == edge.origin
        if edge.kind not in ("read", "write") or not edge.doubt
    ]
    data = [edge for edge in edges if edge.kind in ("read", "write")]
    calls = [edge for edge in edges if edge.kind not in ("read", "write")]
    vague = {x for x in calls if x.doubt == "name" and graph.has_common_name(x.target)}
    sure, unsure = _grouped([x for x in calls if x not in vague], by_origin=False, calls=True)
    reply = Reply(graph)
    title = subject.title + subject.cite(reply)
    if sure:
        reply.say(f"{title} calls {counted(len(sure), 'definition')} in the indexed code:")
        reply.items(_lines(graph, reply, sure[:MOST_LISTED], by_origin=False), len(sure))
    else:
        reply.say(f"I found no certain call from {title} to the indexed code.")
    if unsure:
        reply.say(f"That is a lower bound. It may also call {len(unsure):,} more:")
        reply.items(_lines(graph, reply, unsure[:MOST_DOUBTFUL], by_origin=False), len(unsure))
    symbols = graph.symbols(edge.target for edge in data)
    lines = {symbols[edge.target].qualified_name: edge.line for edge in reversed(data)}
    untyped = {x.target.key.rpartition(".")[2].partition("~")[0]: x.line for x in sorted(vague)}
    for lead, used in (
        ("On objects of unknown type, it calls", untyped),
        ("From outside, it calls", _outside(graph, nodes)),
        ("It reads or writes", lines),
    ):
        ordered = sorted(used, key=used.__getitem__)
        cited = [code(name) + reply.cite(*subject[:2], used[name]) for name in ordered]
        reply.say(f"{lead} {series(cited, most=4)}." if cited else "")
    return reply.finish(subject.id)


def _outside(graph: Graph, nodes: set[Node]) -> dict[str, int]:
    repo, path, _ = next(iter(nodes))
    rows = graph.snapshot.rows(
        f"""select external, min(line) from stored_refs
            where kind = 'call' and external is not null and source = {literals([repo])}
            and path = {literals([path])} and owner in ({literals(each.key for each in nodes)})
            group by all order by all"""
    )
    return {name.replace("::", ".").strip("."): line for name, line in rows}


def _users_of_outside_name(graph: Graph, name: Name) -> Answer | None:
    """A library's function, or an environment variable."""
    if not name.is_code or name.is_recalled or name.within:
        return None
    text = name.text.removesuffix("()")
    rows = graph.snapshot.rows(
        f"""select source, path, owner, line from stored_env_vars where name = {literals([text])}
            union
            select source, path, owner, line from stored_refs
            where name = {literals([text.rpartition(".")[2]])} and target_path is null
              and kind <> 'import'
              and ends_with('.' || replace(external, '::', '.'), {literals([f".{text}"])})
            order by source, path, line"""
    )
    if not rows:
        return None
    rows.sort(key=lambda row: row[:2] in graph.test_files)
    edges = [Edge(Node(*row[:3]), Node(*row[:3]), row[3], "call", None) for row in rows]
    groups, _ = _grouped(edges, by_origin=True, calls=True)
    reply = Reply(graph)
    reply.say(f"{code(text)} comes from outside, and is used in {counted(len(rows), 'place')}:")
    reply.items(_lines(graph, reply, groups[:MOST_LISTED], by_origin=True), len(groups))
    return reply.finish(None)


def _grouped(
    edges: Sequence[Edge], *, by_origin: bool, calls: bool
) -> tuple[list[list[Edge]], list[list[Edge]]]:
    """The resolved edges and the possible, each by the definition at their far end."""
    sure: dict[Node, dict[int, Edge]] = defaultdict(dict)
    unsure: dict[Node, dict[int, Edge]] = defaultdict(dict)
    for edge in edges:
        groups = sure if is_certain(edge) or not (calls or edge.doubt) else unsure
        groups[edge.origin if by_origin else edge.target].setdefault(edge.line, edge)
    return [[*x.values()] for x in sure.values()], [[*x.values()] for x in unsure.values()]


def _lines(graph: Graph, reply: Reply, groups: list[list[Edge]], *, by_origin: bool) -> list[str]:
    lines = []
    for group, site in zip(groups, sites_of(graph, [each[0] for each in groups]), strict=True):
        place = reply.place(site.repo, site.path, site.line)
        if not by_origin:
            line = f"{code(site.target)} in {reply.place(*group[0].target[:2])}"
        elif site.caller == site.path:
            line = f"the top level of {place}"
        else:
            line = f"{code(site.caller)} at {place}"
        times = f"{len(group)} times" if len(group) > 1 else None
        remarks = "; ".join(filter(None, (_HOW.get(site.kind), times, site.reason)))
        cited = reply.cite(site.repo, site.path, site.line, name=site.caller)
        lines.append(f"{line} ({remarks}){cited}" if remarks else line + cited)
    return lines


CALLEES = Kind(
    _callees,
    f"(what|which|who|whom) … X (end |ends |make |makes )?{_CALLS}(?! (sites|from))",
    f"^(about )?X {_CALLS} … (what|which|who|whom)",
    f"(does|do) X {_CALLS} (anything|something)",
    f"{_CALLED} (by|from|in) X",
    f"^what (is|gets) {_CALLED} X$",  # "Inside" is filler.
    "(callee|callees|dependencies|deps|outgoing) … X",
    "X (s )?(callees|dependencies|deps|outgoing)",
    "calls (made |that are made )?(by|from|in) X",
    "(what|which) calls (does|do) X (make|do)",
    "^(that )?X (calls|invokes|uses)$",
    "everything (that )?X (calls|invokes|uses)",
    words="services internally hood turn downstream",
)
CALLERS = Kind(
    _callers,
    f"{_CALLS} (on |to |into |of |for |from |upon )?X",
    f"X … {_CALLED}",
    f"{_USES} … (of|for|to|on|into|does|do) X",
    f"X (s |have |has |got )?(call )?{_USES}",
    "X (s )?(references|uses)$",
    "(is|whether|if) X (is )?(dead|unused|in use|needed)",
    "(incoming|inbound) … X",
    words="make makes made end ends production upstream anymore instances instance longer",
)
