"""Rules that some code must not do a thing: import, call, or read the environment."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from warehouse.errors import InputError
from warehouse.graph.queries.edges import Edge, Node, ordered
from warehouse.graph.queries.graph import ALL_KINDS
from warehouse.graph.queries.lookup import UnknownSymbolError, find_symbols
from warehouse.graph.queries.sites import sites_of
from warehouse.rules.inquiry import Inquiry, require_one
from warehouse.rules.kinds import Environment, NeverCalls, NeverImports, OnlyCallers
from warehouse.rules.patterns import CodeSet

_CALLS = ("call", "decorator", "implicit", "value")
_NAMING = tuple(kind for kind in ALL_KINDS if kind not in ("http", "implicit"))
_HANDED_ON = "named without a call, so it may be called later"


class _OutsideUse(NamedTuple):
    origin: Node
    line: int
    kind: str
    name: str


def check_never_imports(inquiry: Inquiry, rule: NeverImports) -> None:
    code, targets = _sides(inquiry, rule)
    # What is at the top of a file has to be named to be used, even where no import is needed.
    found = ordered(inquiry.graph.edges.into_by_target(targets, _NAMING))
    whole = {node for node in targets if "." not in node.key}
    edges = [
        edge
        for edge in found
        if edge.origin in code
        and edge.doubt != "override"
        and (edge.target in whole or edge.kind == "import")
    ]
    importing = {edge.origin.path for edge in edges if edge.kind == "import" and not edge.doubt}
    for edge, site in zip(edges, sites_of(inquiry.graph, edges), strict=True):
        if edge.kind == "import" or edge.origin.path not in importing:
            verb = "imports" if edge.kind == "import" else "uses"
            message = f"{verb} {_spelled(edge.target)}"
            doubt = site.reason if edge.doubt else None
            inquiry.report(edge.origin, edge.line, edge.target.path, message, doubt)
    uses = [use for use in _packages(inquiry, rule.packages) if use.origin in code]
    importing = {use.origin.path for use in uses if use.kind == "import"}
    for use in uses:
        if use.kind == "import" or use.origin.path not in importing:
            verb = "imports" if use.kind == "import" else "uses"
            inquiry.report(use.origin, use.line, use.name, f"{verb} {use.name}")


def check_never_calls(inquiry: Inquiry, rule: NeverCalls) -> None:
    code, targets = _sides(inquiry, rule)
    edges = inquiry.graph.edges.into(targets, _CALLS, one_namesake=True)
    _report_calls(inquiry, [edge for edge in edges if edge.origin in code])
    _report_outside_calls(
        inquiry, [x for x in _packages(inquiry, rule.packages) if x.origin in code]
    )


def check_only_callers(inquiry: Inquiry, rule: OnlyCallers) -> None:
    allowed = inquiry.matching(rule.code)
    inquiry.doubt_unread(_unread_outside(inquiry, rule.code))
    try:
        symbols = find_symbols(inquiry.graph, rule.symbol)
    except UnknownSymbolError:
        if not (uses := list(_outside_uses(inquiry, rule.symbol))):
            raise
        uses = [use for use in uses if use.kind in _CALLS and inquiry.binds(use.origin)]
        inquiry.checked = len(uses)
        _report_outside_calls(inquiry, [use for use in uses if use.origin not in allowed])
        return
    require_one(rule.symbol, symbols)
    inside = tuple(f"{each.key}." for each in symbols)
    home = inquiry.graph.symbols_in(symbols[0].repo, symbols[0].path)
    allowed |= {each.node for each in home if f"{each.key}.".startswith(inside)}
    edges = inquiry.graph.edges.into({each.node for each in symbols}, _CALLS)
    edges = [edge for edge in edges if inquiry.binds(edge.origin)]
    inquiry.checked = len(edges)
    _report_calls(inquiry, [edge for edge in edges if edge.origin not in allowed])


def check_environment(inquiry: Inquiry, rule: Environment) -> None:
    codebase = inquiry.codebase
    allowed = inquiry.matching(rule.code)
    inquiry.doubt_unread(_unread_outside(inquiry, rule.code))
    sql = f"select path, owner, line, name from stored_env_vars where {codebase.scope}"
    rows = inquiry.graph.snapshot.rows(sql)
    reads = [(Node(codebase.repo, path, owner), line, name) for path, owner, line, name in rows]
    for pattern in rule.variables:
        if not any(fnmatchcase(name, pattern) for *_, name in reads):
            inquiry.problems.append(f"nothing reads a variable that matches {pattern!r}")
    for reader, line, name in reads:
        is_named = any(fnmatchcase(name, pattern) for pattern in rule.variables)
        if inquiry.binds(reader) and (is_named or "{}" in name):
            inquiry.checked += 1
            if reader not in allowed:
                doubt = None if is_named else "the name is known only at run time"
                inquiry.report(reader, line, name, f"reads {name}", doubt)


def _sides(inquiry: Inquiry, rule: NeverImports) -> tuple[set[Node], set[Node]]:
    """The code that is bound, and what it must leave alone. That may still use itself."""
    bound, targets = inquiry.bound(rule.code), inquiry.matching(rule.targets)
    if bound and not (bound := bound - targets):
        raise InputError("all of `code` is among its `targets`")
    inquiry.checked = len({node.path for node in bound})
    return bound, targets


def _unread_outside(inquiry: Inquiry, patterns: Sequence[str]) -> list[str]:
    allowed = CodeSet(patterns)
    return [path for path in inquiry.codebase.unread if not allowed.has(path, "")]


def _report_calls(inquiry: Inquiry, edges: Sequence[Edge]) -> None:
    made = {(edge.origin, edge.line, edge.target) for edge in edges if edge.kind == "call"}
    for edge, site in zip(edges, sites_of(inquiry.graph, edges), strict=True):
        owner = edge.target._replace(key=edge.target.key.rpartition(".")[0])
        if edge.kind != "implicit" or (edge.origin, edge.line, owner) not in made:
            target = _spelled(edge.target)
            inquiry.report(edge.origin, edge.line, target, f"calls {target}", site.reason)


def _report_outside_calls(inquiry: Inquiry, uses: Sequence[_OutsideUse]) -> None:
    for origin, line, kind, name in uses:
        if kind in _CALLS:
            doubt = _HANDED_ON if kind == "value" else None
            inquiry.report(origin, line, name, f"calls {name}", doubt)


def _packages(inquiry: Inquiry, names: Sequence[str]) -> Iterator[_OutsideUse]:
    """A package that nobody uses may be just what the rule wants, so that is only noted."""
    for name in names:
        uses = list(_outside_uses(inquiry, name))
        if not uses:
            if _is_ours(inquiry, name):
                inquiry.problems.append(
                    f"{name!r} is this repository's: list its path in `targets`"
                )
            else:
                inquiry.notes.append(f"nothing here uses {name!r}, so its spelling is unconfirmed")
        yield from uses


def _is_ours(inquiry: Inquiry, name: str) -> bool:
    folder = f"/{name.replace('.', '/')}"
    paths = (f"/{node.path}" for node in inquiry.codebase.kinds if not node.key)
    return any(f"{folder}/" in path or path.rpartition(".")[0].endswith(folder) for path in paths)


def _outside_uses(inquiry: Inquiry, name: str) -> Iterator[_OutsideUse]:
    """Of a package, or of anything in it."""
    rows = inquiry.graph.snapshot.rows(
        f"""select path, owner, line, kind, spelled from (
                select *, trim(replace(regexp_replace(external, '^node:', ''), '::', '.'), '.')
                          as spelled
                from stored_refs where {inquiry.codebase.scope} and external is not null)
            where spelled = $1 or starts_with(spelled, $1 || '.') or starts_with(spelled, $1 || '/')
            order by all""",
        [name.removeprefix("node:").removesuffix("()").replace("::", ".")],
    )
    return (_OutsideUse(Node(inquiry.codebase.repo, *row[:2]), *row[2:]) for row in rows)


def _spelled(node: Node) -> str:
    return f"{node.path}#{node.key}" if node.key else node.path
