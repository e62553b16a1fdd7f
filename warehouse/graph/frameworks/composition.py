"""From every file's parts to whole routes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from warehouse.graph.frameworks.parts import (
    Endpoint,
    Entry,
    Guards,
    Middleware,
    Mount,
    Named,
    Needs,
    Part,
    Place,
    Router,
)

MOST_ROUTES_PER_ROUTER = 20_000  # Routers that mount each other twice double with every level.
MOST_NESTING = 30
_START = Place("", "", 0, 0)


class Route(NamedTuple):
    endpoint: Endpoint
    pattern: str
    guards: Guards


def compose(parts: Iterable[Part]) -> Iterator[Route]:
    return _Composition(parts).routes()


class _Composition:
    def __init__(self, parts: Iterable[Part]) -> None:
        self.routers: dict[str, Router] = {}
        self.contents: dict[str, list[Endpoint | Mount]] = defaultdict(list)
        self.middleware: dict[str, list[Middleware]] = defaultdict(list)
        self.entries: dict[str, list[Guards]] = defaultdict(list)
        self.needs: dict[str, list[Named]] = defaultdict(list)
        self.mounts: list[Mount] = []
        self._served: dict[str, list[Route]] = {}
        for part in parts:
            self._add(part)

    def _add(self, part: Part) -> None:
        match part:
            case Endpoint():
                self.contents[part.router].append(part)
            case Mount() if part.child != part.router:
                self.contents[part.router].append(part)
                self.mounts.append(part)
            case Router() if part.id not in self.routers or part != Router(part.id):
                # A file that only imports a router may know less about it than its own does.
                self.routers[part.id] = part
            case Middleware():
                self.middleware[part.router].append(part)
            case Entry():
                self.entries[part.router].append(part.guards)
            case Needs():
                self.needs[part.symbol] += part.guards

    def routes(self) -> Iterator[Route]:
        self._copy_bases()
        self._lift_middleware()
        guesses = {id_ for id_, router in self.routers.items() if router.is_guess}
        guesses -= {mount.router for mount in self.mounts}  # Mounting a real one settles it.
        mounted = {mount.child for mount in self.mounts}
        for root in sorted((self.contents.keys() - mounted - guesses) | self.entries.keys()):
            prefix = self.routers[root].prefix if root in self.routers else ""
            outermost = self._entry_guards(root) + self._global_guards(root)
            for endpoint, pattern, guards in self._served_by(root, 0):
                guards = outermost + guards
                if self.needs:
                    guards = self._with_needs(guards, endpoint.handler)
                yield Route(endpoint, _joined("/", _joined(prefix, pattern)), _distinct(guards))

    def _copy_bases(self) -> None:
        """A factory's result starts with all that the factory registered."""
        for router in self.routers.values():
            if router.base:
                self._add(Mount(router.id, _START, router.base, replaces_prefix=True))
                inherited = (x for x in self.middleware.get(router.base, ()) if x.is_setup)
                self.middleware[router.id][:0] = [replace(x, at=_START) for x in inherited]

    def _lift_middleware(self) -> None:
        """What a function adds to a router that it is passed, it adds at the place of the call."""
        for mount in self.mounts:
            if mount.is_argument:
                self.middleware[mount.router] += [
                    replace(each, at=mount.at, is_setup=False)
                    for each in self.middleware.get(mount.child, ())
                    if each.is_setup and not mount.is_conditional
                ]

    def _entry_guards(self, router: str) -> Guards:
        """Only those that every server has."""
        first, *others = self.entries.get(router, [()])
        return tuple(guard for guard in first if all(guard in other for other in others))

    def _global_guards(self, root: str) -> Guards:
        base = self.routers[root].base if root in self.routers else ""
        parts = (*self.contents.get(base, ()), *self.contents.get(root, ()))
        return tuple(
            each.guard
            for mount in parts
            if type(mount) is Mount and not mount.is_conditional
            for each in self.middleware.get(mount.child, ())
            if each.is_global and each.is_setup
        )

    def _served_by(self, router: str, depth: int) -> list[Route]:
        """With patterns that start after the router's own prefix."""
        if router in self._served or depth > MOST_NESTING:
            return self._served.get(router, [])
        self._served[router] = []  # For a router that is mounted below itself.
        shared = self.routers[router].guards if router in self.routers else ()
        routes: list[Route] = []
        for part in self.contents.get(router, ()):
            if isinstance(part, Endpoint):
                inner, own = [Route(part, part.pattern, part.guards)], shared
            else:
                inner, own = self._mounted(part, depth + 1), () if part.is_application else shared
            before = [x for x in self.middleware.get(router, ()) if _precedes(x, part.at)]
            if own or before:
                inner = [x._replace(guards=_matching(before, x) + own + x.guards) for x in inner]
            routes += inner[: MOST_ROUTES_PER_ROUTER - len(routes)]
        self._served[router] = routes
        return routes

    def _mounted(self, mount: Mount, depth: int) -> list[Route]:
        routes = self._served_by(mount.child, depth)
        if mount.otherwise and mount.child not in self.contents:
            return [Route(mount.otherwise, mount.otherwise.pattern, mount.otherwise.guards)]
        if not mount.strips_prefix:
            reached = (each for each in routes if each.pattern.startswith(mount.prefix))
            return [each._replace(guards=mount.guards + each.guards) for each in reached]
        child = self.routers.get(mount.child)
        prefix = _joined(mount.prefix, child.prefix if child and not mount.replaces_prefix else "")
        return [
            Route(endpoint, _joined(prefix, pattern), mount.guards + guards)
            for endpoint, pattern, guards in routes
        ]

    def _with_needs(self, guards: Guards, handler: Named) -> Guards:
        """Each guard after its own dependencies, and then the handler's."""
        ordered: list[Named] = []
        seen: set[Named] = set()

        def visit(guard: Named) -> None:
            if guard not in seen:
                seen.add(guard)
                for needed in self.needs.get(guard.symbol, ()):
                    visit(needed)
                ordered.append(guard)

        for guard in (*guards, *self.needs.get(handler.symbol, ())):
            visit(guard)
        return tuple(ordered)


def _precedes(middleware: Middleware, later: Place) -> bool:
    """Whether the middleware is surely in place for what is registered at `later`."""
    at = middleware.at
    if later is _START:
        return middleware.is_setup and not middleware.is_ordered
    if (at.path, at.scope) == (later.path, later.scope):
        return not middleware.is_ordered or at.order < later.order
    if middleware.is_ordered and at.path == later.path:
        return middleware.is_setup and at.line < later.line
    return middleware.is_setup


def _matching(middleware: list[Middleware], route: Route) -> Guards:
    return tuple(each.guard for each in middleware if re.match(each.only, route.pattern))


def _joined(prefix: str, pattern: str) -> str:
    return prefix + pattern.removeprefix("/") if prefix.endswith("/") else prefix + pattern


def _distinct(guards: Guards) -> Guards:
    return tuple(guard for guard in dict.fromkeys(guards) if guard.name) if guards else ()
