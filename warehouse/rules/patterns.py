"""How a rule names code and routes."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from pathspec import GitIgnoreSpec

from warehouse.errors import InputError

HTTP_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE", "CONNECT")


class CodePattern:
    """PATHS, PATHS#NAMES or #NAMES. Paths are as in .gitignore, and a class brings its members."""

    def __init__(self, text: str) -> None:
        self.text = text
        paths, _, self.names = text.strip().partition("#")
        if paths.startswith("!"):
            raise InputError(f"{text!r} cannot be negated: list it under `except`")
        try:
            rooted = paths.removeprefix(".") if paths.startswith("./") else paths
            self._paths = GitIgnoreSpec.from_lines([rooted or "*"])
        except (ValueError, re.error):
            raise InputError(f"{text!r} is not a valid pattern") from None
        self._known: dict[str, bool] = {}

    def has_file(self, path: str) -> bool:
        if path not in self._known:
            self._known[path] = self._paths.match_file(path)
        return self._known[path]

    def has(self, path: str, key: str) -> bool:
        if not self.names or not self.has_file(path):
            return self.has_file(path)
        parts = [part.partition("~")[0] for part in key.split(".")] if key else []
        return any(
            fnmatchcase(".".join(parts[first:last]), self.names)
            for last in range(1, len(parts) + 1)
            for first in {0, last - 1}
        )


class CodeSet:
    def __init__(self, texts: Iterable[str]) -> None:
        self.patterns = [CodePattern(text) for text in texts]

    def has_file(self, path: str) -> bool:
        return any(each.has_file(path) for each in self.patterns)

    def has(self, path: str, key: str) -> bool:
        return any(each.has(path, key) for each in self.patterns)


def route_fits(text: str, method: str, pattern: str, *, wholly: bool = False) -> bool:
    """`text` is "PATH" or "METHOD PATH", where only `*` is special.

    A route of any method is in part a POST route, but not `wholly` one.
    """
    wanted, _, rest = text.strip().partition(" ")
    if wanted.upper() not in (*HTTP_METHODS, "ANY"):
        wanted, rest = method, text
    literal = rest.strip().replace("[", "[[]").replace("?", "[?]")
    fits = any(fnmatchcase(each, literal) for each in (pattern, f"/{pattern}"))
    return fits and (method == wanted.upper() or (method == "ANY" and not wholly))
