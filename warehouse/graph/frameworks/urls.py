"""One normal form for routes' patterns and calls' URLs, so that SQL can join them.

A route's shape is a LIKE pattern. Between paths of equal depth its `%` cannot cross a slash.
"""

import re
from functools import lru_cache
from typing import NamedTuple

UNKNOWN_PART = "{}"
_ANY_TEXT, _ANY_PATH = "\0", "\1"
_REST = re.compile(
    r"<path:\w+>|\{\w+:path\}|\{\w+\.\.\.\}|\{\*\w+\}|\[+\.\.\.\w+\]+|\((?:\?P<\w+>)?\.[*+]\??\)"
    r"|\.[*+]|:\w+[*+]|(?<=/)\*\*?\w*$"
)
_PARAMETER = re.compile(
    r"(?::\w+)?\((?:[^()]|\([^()]*\))*\)[?*+]?|<[^>]*>|\{(?:[^{}]|\{[^{}]*\})*\}|\[[^\]]*\][*+]?"
    r"|(?<![\w>}]):\w+\??|\\[dw][*+]?|\*"
)
_REGEX_MARKS = re.compile(r"\{\$\}|\\Z|\\|\?|\$")
_ORIGIN = re.compile(r"(?:[a-z]+:|\{\}:)?//(?:[^/@]*@)?(\[[^\]]*\]|[^/:]*)[^/]*|(?:\{\})+")
_PRIVATE_HOST = re.compile(
    r"[^.]*|(?:127|10|0|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.[\d.]+(?:\{\})?|.*\{\}"
    r"|.*\.(?:local|localhost|internal|svc|test|lan|corp|consul)"
)
_NO_WILDCARDS = str.maketrans({"_": "\2", "%": "\3", _ANY_TEXT: "%", _ANY_PATH: "%"})


class RouteShape(NamedTuple):
    head: str  # The join key: the first segment, or "%" if that has a parameter.
    shape: str
    depth: int
    open_ended: bool
    precision: str  # A digit a segment: 2 literal, 1 parameter, 0 the rest. The greatest wins.


class CallShape(NamedTuple):
    head: str | None  # None for a call that no route of ours can serve.
    shape: str | None
    depth: int


@lru_cache(maxsize=4096)
def route_shape(pattern: str) -> RouteShape:
    marked = _PARAMETER.sub(_ANY_TEXT, _REST.sub(_ANY_PATH, pattern.replace("{$}", "")))
    parts = _REGEX_MARKS.sub("", marked).strip("/").split("/")
    precision = "".join("0" if _ANY_PATH in x else "1" if _ANY_TEXT in x else "2" for x in parts)
    shape = "/".join(parts).translate(_NO_WILDCARDS)
    head = shape.partition("/")[0] if precision[0] == "2" else "%"
    return RouteShape(head, shape, len(parts), _ANY_PATH in marked, precision)


def call_shape(url: str, *, any_host: bool) -> CallShape:
    origin = _ORIGIN.match(url)
    if origin and origin[1] and not (any_host or _PRIVATE_HOST.fullmatch(origin[1])):
        return CallShape(None, None, 0)
    shape = path_of(url).strip("/").translate(_NO_WILDCARDS)
    return CallShape(shape.partition("/")[0], shape, shape.count("/") + 1)


def path_of(url: str) -> str:
    """Without the base URL, the query and the fragment."""
    url = url.partition("?")[0].partition("#")[0]
    origin = _ORIGIN.match(url)
    return url[origin.end() :] if origin else url


def rooted(pattern: str) -> str:
    return pattern if pattern[:1] in ("", "/") else f"/{pattern}"
