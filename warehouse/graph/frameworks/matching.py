"""Which of one repository's routes serve a call. `http_links` does the same across all of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile

from warehouse.graph.frameworks.composition import Route
from warehouse.graph.frameworks.parts import ANY_METHOD, Endpoint, Part
from warehouse.graph.frameworks.urls import RouteShape, route_shape
from warehouse.text.roles import role_of


class RouteIndex:
    def __init__(self, routes: Iterable[Route]) -> None:
        # By the literal segments that they start with.
        self._routes: dict[tuple[str, ...], list[tuple[RouteShape, Route]]] = defaultdict(list)
        self._served: dict[tuple[str, str], list[Route]] = {}
        for route in routes:
            form = route_shape(route.pattern)
            literal = takewhile(lambda segment: "%" not in segment, form.shape.split("/"))
            self._routes[tuple(literal)].append((form, route))

    def serving(self, method: str, shape: str) -> list[Route]:
        """The most precise of the routes that match."""
        if (method, shape) not in self._served:
            matches = list(self._matching(method, shape))
            best = max((precision for precision, _ in matches), default="")
            self._served[method, shape] = [route for each, route in matches if each == best]
        return self._served[method, shape]

    def _matching(self, method: str, shape: str) -> Iterator[tuple[str, Route]]:
        segments = tuple(shape.split("/"))
        depth = len(segments)
        for length in range(depth + 1):
            for form, route in self._routes.get(segments[:length], ()):
                fits = form.depth == depth or (form.open_ended and form.depth < depth)
                allows = method == ANY_METHOD or route.endpoint.method in (method, ANY_METHOD)
                if fits and allows and _is_like(shape, form.shape):
                    yield form.precision, route


class InProcessRoutes:
    """What a test client can reach. A test often adds routes to the application that it is given.

    Nothing says that such a parameter is an application, so those are not listed as routes.
    """

    def __init__(self, routes: list[Route], parts: Iterable[Part]) -> None:
        listed = {route.endpoint.at for route in routes}
        endpoints = (x for x in parts if isinstance(x, Endpoint) and x.at not in listed)
        self._listed = RouteIndex(routes)
        self._in_file: dict[str, list[Route]] = defaultdict(list)
        for route in (*routes, *(Route(each, each.pattern, ()) for each in endpoints)):
            self._in_file[route.endpoint.at.path].append(route)
        self._own: dict[tuple[str, str], RouteIndex] = {}

    def serving(self, method: str, shape: str, path: str, owner: str) -> list[Route]:
        """For a call that `owner` makes in the file `path`."""
        found = nearest(self._listed.serving(method, shape), path)
        if not (own := self._registered_by(path, owner).serving(method, shape)):
            return found
        # The test may have added to the real application, whose more precise route then wins.
        better = [x for x in found if _precision(x) > _precision(own[0]) and not _is_far(x, path)]
        return better or own

    def _registered_by(self, path: str, owner: str) -> RouteIndex:
        if (path, owner) not in self._own:
            self._own[path, owner] = RouteIndex(
                each
                for each in self._in_file.get(path, ())
                if (scope := each.endpoint.at.scope) and f"{owner}.".startswith(f"{scope}.")
            )
        return self._own[path, owner]


def _precision(route: Route) -> str:
    return route_shape(route.pattern).precision


def _is_far(route: Route, path: str) -> bool:
    """Whether it is another test's, or in an example that the test is no part of."""
    home = route.endpoint.at.path
    role = role_of(home, "")
    is_elsewhere = home.partition("/")[0] != path.partition("/")[0]
    return (role == "test" and bool(route.endpoint.at.scope)) or (
        role == "example" and is_elsewhere
    )


def nearest(routes: list[Route], path: str) -> list[Route]:
    """A repository may hold several applications, and a test is about the one beside it."""
    while len(routes) > 1 and path:
        if inside := [
            each for each in routes if f"{each.endpoint.at.path}/".startswith(f"{path}/")
        ]:
            return inside
        path = path.rpartition("/")[0]
    return routes


def _is_like(text: str, pattern: str) -> bool:
    """SQL's LIKE. Compiling a regular expression for every route would take far longer."""
    if "%" not in pattern:
        return text == pattern
    first, *middle, last = pattern.split("%")
    if not text.startswith(first):
        return False
    position = len(first)
    for piece in middle:
        if (found := text.find(piece, position)) < 0:
            return False
        position = found + len(piece)
    return text.endswith(last, position)
