"""Routes that skip an access check: one that their siblings pass through, or that they did."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile

from warehouse.errors import InputError
from warehouse.findings.model import Finding
from warehouse.graph.facts import FUNCTION_KINDS
from warehouse.graph.queries.edges import Node
from warehouse.graph.queries.graph import Graph
from warehouse.graph.queries.guards import Guard
from warehouse.graph.queries.routes import Route, routes
from warehouse.review.change import Change
from warehouse.review.remarks import listed, remark, seen_at
from warehouse.rules.patterns import route_fits
from warehouse.settings.review import ReviewSettings

_LEAST_SIBLINGS = 2
_LEAST_SHARE = 0.75
_READING = ("GET", "HEAD", "OPTIONS")

# Most middleware only logs, caches or opens a database, so a guard must be named like one.
_PRIVILEGE = r"admins?|staff|superuser|roles?|permissions?|perms?|scopes?|owner|acl|rbac"
_ACCESS = re.compile(
    rf"\b(?:{_PRIVILEGE}|o?auth(?:[nz2]|ed)?|authentic\w+|authori[sz]\w+|login required|logged in"
    r"|signed in|\w*jwt|csrf|bearer|api ?key|protect(?:ed)?|guard|secured|current (?:\w+ )?user"
    r"|user passes|(?:requires?|verify|check|validate|ensure) (?:login|token|session|user|access"
    r"|signature)|token required)\b"
)
_PRIVILEGED = re.compile(rf"\b(?:{_PRIVILEGE})\b")
_WAIVING = re.compile(r"\b(?:exempt|optional|public|anonymous|skip|no|not|without|permit all)\b")
# In a handler's body, `list_roles()` checks nothing.
_DEMANDING = re.compile(
    r"\b(?:requires?|required|check|verify|ensure|assert|must|authenticate|authori[sz]e)\b"
)
_OPEN_BY_NATURE = re.compile(
    r"(?:^|/)(?:(?:log|sign)[-_]?(?:in|out|up)|register|health[\w-]*|ping|readyz?|livez?|public|static"
    r"|(?:forgot|reset)[-_]?password|password[-_]?(?:reset|recovery)\w*|robots\.txt|favicon\.ico|\.well-known"
    r"|webhooks?|o?auth2?/(?:\w+/)?(?:callback|token))(?:/|$)",
    re.IGNORECASE,
)


class _Routes:
    """Those of one side of a change, and the access checks on their way."""

    def __init__(self, graph: Graph, known: Sequence[str]) -> None:
        self.graph, self._known = graph, {_bare(each) for each in known}
        self.all = [x for x in routes(graph).routes if (x.repo, x.path) not in graph.test_files]
        self._guards: dict[str, Guard | None] = {}
        handlers = {Node.of(each.handler_id) for each in self.all if each.handler_id}
        calls = [each for each in graph.edges.out_of(handlers, ["call"]) if not each.doubt]
        callees = graph.symbols({each.target for each in calls})
        self._called: dict[Node, set[str]] = defaultdict(set)
        for call in calls:
            name, is_function = (
                callees[call.target].name,
                callees[call.target].kind in FUNCTION_KINDS,
            )
            if is_function and (name in self._known or _DEMANDING.search(_words(name))):
                self._called[call.origin].add(name)

    def checks_of(self, route: Route) -> set[str]:
        called = self._called[Node.of(route.handler_id)] if route.handler_id else ()
        return {_bare(each) for each in (*route.guards, *called) if self._is_access_check(each)}

    def skips(self, route: Route, name: str, expected: set[str]) -> bool:
        """Surely, and with no other check in its place."""
        own = self.checks_of(route)
        others = _of_identity(own - expected)
        if _PRIVILEGED.search(_words(name)):  # Signing in is no substitute for a role.
            others = {each for each in others if _PRIVILEGED.search(_words(each))}
        if name in own or others or not route.handler_id:
            return False
        if not (guard := self._guard(name)):
            return True
        handler = Node.of(route.handler_id)
        passes = guard.covers_route(route) or guard.is_called_by(handler)
        return not passes and guard.possible_callers.isdisjoint(
            [handler, *map(Node.of, route.guard_ids)]
        )

    def _is_access_check(self, written: str) -> bool:
        name = _bare(written)
        words = _words(written.partition("(")[0] if name == "required" else name)  # auth.required
        return name in self._known or bool(_ACCESS.search(words) and not _WAIVING.search(words))

    def _guard(self, name: str) -> Guard | None:
        if name not in self._guards:
            try:
                self._guards[name] = Guard(self.graph, name, self.all)
            except InputError:  # Its last use is gone.
                self._guards[name] = None
        return self._guards[name]


def unguarded_routes(change: Change, settings: ReviewSettings) -> list[Finding]:
    after = _Routes(change.after, settings.guards)
    if not after.all:
        return []
    before = _Routes(change.before, settings.guards)
    earlier = _earlier_selves(before.all, after.all)
    renamed = {old.name: new.name for old, new in change.moved}
    settled = [each for n, each in enumerate(after.all) if n in earlier]
    lost: dict[tuple[str, str], list[Route]] = defaultdict(list)
    findings: list[Finding] = []
    for position, route in enumerate(after.all):
        if any(route_fits(x, route.method, route.pattern) for x in settings.public_routes):
            continue
        if position in earlier:
            had = {renamed.get(each, each) for each in before.checks_of(earlier[position])}
            for name in sorted(had):
                if after.skips(route, name, had):
                    lost[name, route.path].append(route)
        elif not _is_meant_to_be_open(route):
            findings += _skipped(change, after, route, settled)
    return findings + [_lost(change, name, each) for (name, _), each in lost.items()]


def _earlier_selves(old: list[Route], new: list[Route]) -> dict[int, Route]:
    """By position in `new`. A route stays itself if it keeps its address or its handler."""
    found: dict[int, Route] = {}
    left = dict(enumerate(old))
    for fields in (
        ("path", "pattern", "handler"),
        ("path", "pattern"),
        ("handler_id",),
        ("pattern",),
    ):
        waiting = defaultdict(list)
        for position, route in left.items():
            waiting[route.method, *(getattr(route, x) for x in fields)].append(position)
        for position, route in enumerate(new):
            key = (route.method, *(getattr(route, x) for x in fields))
            if position not in found and key[-1] is not None and waiting[key]:
                found[position] = left.pop(waiting[key].pop(0))
    return found


def _skipped(
    change: Change, side: _Routes, route: Route, settled: list[Route]
) -> Iterator[Finding]:
    siblings = _siblings(route, settled)
    counts = Counter(name for each in siblings for name in side.checks_of(each))
    expected = {name for name, count in counts.items() if count >= _LEAST_SHARE * len(siblings)}
    missing = [name for name in sorted(expected) if side.skips(route, name, expected)]
    # Among few routes, those for any user and those for an administrator lie side by side.
    is_thin = len(siblings) == _LEAST_SIBLINGS and not _PRIVILEGED.search(_words(route.pattern))
    if not missing or (is_thin and _of_identity(side.checks_of(route))):
        return
    passing = [each for each in siblings if missing[0] in side.checks_of(each)]
    share = "its" if len(passing) == len(siblings) else f"{len(passing)} of its"
    says = f"passes through {missing[0]}"
    yield remark(
        change,
        "unguarded-route",
        "high",
        f"The new route {_name(route)} skips {listed(missing)}, "
        f"which {share} {len(siblings)} siblings pass through",
        at=(route.path, route.line),
        identity=(route.path, _name(route)),
        evidence=(
            seen_at(change.after, x.repo, x.path, x.line, f"{_name(x)} {says}") for x in passing[:5]
        ),
        do="Put this route behind the same guard as its siblings, unless it is meant to be open.",
        symbol=change.symbol_at(route.path, route.line),
    )


def _siblings(route: Route, settled: list[Route]) -> list[Route]:
    """Those under the longest prefix that enough share, else those of its file.

    Where reading is open and writing is not, each is held to its own kind.
    """
    parts = _segments(route)
    akin = [x for x in settled if x.framework == route.framework and not _is_meant_to_be_open(x)]
    depths = [len([*takewhile(bool, map(str.__eq__, parts, _segments(each)))]) for each in akin]
    beside = [(x, depth) for x, depth in zip(akin, depths, strict=True) if x.path == route.path]
    circles = [
        [x for x, shared in among if shared >= depth]
        for among, least in ((beside, 0), (list(zip(akin, depths, strict=True)), 1))
        for depth in range(len(parts), least - 1, -1)
    ]
    for circle in circles:
        alike = [x for x in circle if (x.method in _READING) == (route.method in _READING)]
        for each in (alike, circle):
            if len({(x.path, x.line) for x in each}) >= _LEAST_SIBLINGS:
                return each
    return []


def _lost(change: Change, name: str, lost: list[Route]) -> Finding:
    first = min(lost, key=lambda each: each.line)
    verb = "passes" if len(lost) == 1 else "pass"
    says = f"passed through {name} before this change"
    return remark(
        change,
        "removed-guard",
        "high",
        f"{listed([_name(each) for each in lost])} no longer {verb} through {name}",
        at=(first.path, first.line),
        identity=(first.path, name),
        evidence=(
            seen_at(change.after, x.repo, x.path, x.line, f"{_name(x)} {says}") for x in lost
        ),
        do="Restore the guard, unless these routes are meant to be open now.",
        symbol=change.symbol_at(first.path, first.line),
    )


def _is_meant_to_be_open(route: Route) -> bool:
    names = (_words(each.partition("(")[0]) for each in route.guards)
    is_waived = any(
        re.search(r"\b(?:public|anonymous|permit all|allow any)\b", x)
        or (_WAIVING.search(x) and _ACCESS.search(x) and "csrf" not in x)
        for x in names
    )
    return is_waived or route.method == "OPTIONS" or bool(_OPEN_BY_NATURE.search(route.pattern))


def _of_identity(checks: set[str]) -> set[str]:
    """A check against forgery lets any stranger in."""
    return {each for each in checks if "csrf" not in _words(each)}


def _segments(route: Route) -> list[str]:
    return ["{}" if re.match(r"[{<:*(\[]", x) else x for x in route.pattern.split("/") if x]


def _name(route: Route) -> str:
    return f"{route.method} {route.pattern}"


def _bare(guard: str) -> str:
    return guard.partition("(")[0].rpartition(".")[2].removeprefix("@")


def _words(name: str) -> str:
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z\d]+", name)).lower()
