"""Which of one repository's routes serve a call. `http_links` does the same across all of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile

from warehouse.graph.frameworks.composition import Route
from warehouse.graph.frameworks.parts import ANY_METHOD
from warehouse.graph.frameworks.urls import RouteShape, route_shape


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
