"""Which HTTP routes there are, and what handles one."""

import re
from typing import TYPE_CHECKING

from warehouse.answers.answer import Answer
from warehouse.answers.exact.kind import Asked, Kind
from warehouse.answers.exact.reply import Reply, code, series
from warehouse.graph.queries.graph import Graph
from warehouse.text.wording import counted

if TYPE_CHECKING:
    from warehouse.graph.queries.routes import Route

_MOST_ROUTES = 10
_METHODS = ("get", "post", "put", "patch", "delete")
_ROUTES = "(routes|endpoints|urls|apis)"
_ROUTE = "(route|endpoint|url|handler|view|controller)"
_PARAMETER = r"<[^>]*>|\{[^}]*\}|:\w+|\[[^\]]*\]"


def _routes(graph: Graph, asked: Asked) -> Answer | None:
    from warehouse.graph.queries.routes import routes

    found = [x for x in routes(graph).routes if (x.repo, x.path) not in graph.test_files]
    about = ""
    if asked.names:
        [name] = asked.names
        if "/" not in name.text and not re.search(rf"{_ROUTES}|{_ROUTE}", " ".join(asked.words)):
            return None
        found = _matching(found, name.text, exactly=not re.search(_ROUTES, " ".join(asked.words)))
        about = "" if name.is_recalled else f" for {code(name.text)}"
    if methods := {word.upper() for word in asked.words if word in _METHODS}:
        found = [each for each in found if each.method in (*methods, "ANY")]
    if not found:
        return None
    reply = Reply(graph)
    if len(found) == 1:
        reply.say(_line(reply, found[0], "is handled by") + ".")
    else:
        reply.say(f"I found {counted(len(found), 'route')}{about}:")
        reply.items([_line(reply, each, "→") for each in found[:_MOST_ROUTES]], len(found))
    handlers = {each.handler_id for each in found}
    return reply.finish(handlers.pop() if len(handlers) == 1 else None)


def _matching(routes: "list[Route]", text: str, *, exactly: bool) -> "list[Route]":
    path = text.rpartition(" ")[2].strip("/")
    served = [x for x in routes if text in (x.handler, x.handler_id, x.repo)]
    spelled = [x for x in routes if x.pattern.strip("/") == path]
    fitting = [x for x in routes if "/" in text and _fits(x.pattern, path)]
    containing = [x for x in routes if path.lower() in x.pattern.lower()]
    return served or (spelled or fitting or containing if exactly else containing or fitting)


def _fits(pattern: str, path: str) -> bool:
    literal_parts = re.split(_PARAMETER, pattern.strip("/"))
    return bool(re.fullmatch("[^/]+".join(map(re.escape, literal_parts)), path))


def _line(reply: Reply, route: "Route", verb: str) -> str:
    handler = code(route.handler) if route.handler else "an unnamed handler"
    guards = f", behind {series([code(each) for each in route.guards])}" if route.guards else ""
    place = reply.place(route.repo, route.path, route.line)
    cited = reply.cite(route.repo, route.path, route.line, name=route.handler or "")
    return f"{code(f'{route.method} {route.pattern}')} {verb} {handler}{guards}, at {place}{cited}"


ROUTES = Kind(
    _routes,
    f"^(?!where ).*{_ROUTES}",
    f"{_ROUTES} … X",
    f"X (s )?{_ROUTES}",
    f"{_ROUTE} … X",
    f"X (s )?{_ROUTE}",
    "(handles|handle|handling|serves|serve|serving|answers|behind) … X",
    "X … (handled|served|routed)",
    "where (does|do) … X go",
    words="http rest api expose exposes exposed exist available registered defined offer provide"
    " app service server request requests start starting matching contain containing implemented"
    " post put patch delete",
)
