"""Next.js, where a file's place is its route."""

import re

from warehouse.graph import expressions as e
from warehouse.graph.frameworks.code import Code
from warehouse.graph.frameworks.handlers import handler_name, unwrap, wrapper_guards
from warehouse.graph.frameworks.parts import ANY_METHOD, HTTP_METHODS, Endpoint, Middleware, Place
from warehouse.graph.frameworks.scan import Scan
from warehouse.graph.languages.script.vocabulary import EXPORT, WHOLE_EXPORT
from warehouse.graph.linking.project import Project

_CANDIDATE = re.compile(r"(?:^|/)(?:pages/api/.+|route|middleware|proxy)\.[jt]sx?$")
_APP_ROUTE = re.compile(r"(?:src/)?app((?:/[^/_][^/]*)*)/route\.\w+")
_PAGES_ROUTE = re.compile(r"(?:src/)?pages(/api(?:/.+?)??)(?:/index)?\.\w+")
_MIDDLEWARE = re.compile(r"(?:src/)?(middleware|proxy)\.\w+")
_GROUP = re.compile(r"/(?:\([^/]*\)|@[^/]*)")  # Folders that are not part of the URL.
_MATCHER_PARAMETER = re.compile(r"/:\w+([*+?]?)")
_REPEATS = {"*": "(?:/.*)?", "+": "/.+", "?": "(?:/[^/]+)?"}


def find_routes(scan: Scan) -> None:
    path = scan.file.path
    if not _CANDIDATE.search(path) or (root := _root_of(scan, path)) is None:
        return
    router, path = f"{root}#next", path.removeprefix(root)
    if found := _APP_ROUTE.fullmatch(path):
        for method in HTTP_METHODS:
            _add_route(scan, router, method, _GROUP.sub("", found[1]), _export(scan, method))
    elif found := _PAGES_ROUTE.fullmatch(path):
        _add_route(scan, router, ANY_METHOD, found[1], _export(scan, "default"))
    elif found := _MIDDLEWARE.fullmatch(path):
        _add_middleware(scan, router, _export(scan, found[1]) or _export(scan, "default"))


def _root_of(scan: Scan, path: str) -> str | None:
    """The folder of the nearest package, if that uses Next.js."""
    project, folders = scan.linker.project, path.split("/")[:-1]
    for depth in range(len(folders), -1, -1):
        root = "".join(f"{folder}/" for folder in folders[:depth])
        if any(project.has_file(f"{root}next.config.{x}") for x in ("js", "mjs", "ts")):
            return root
        if project.has_file(f"{root}package.json"):
            return (
                root if project.memo.get(("next", root), False, _uses_next, project, root) else None
            )
    return None


def _uses_next(project: Project, root: str) -> bool:
    return bool(re.search(r'"next"\s*:', project.text(f"{root}package.json") or ""))


def _export(scan: Scan, name: str) -> Code | None:
    bindings = scan.file.facts.bindings
    expr = bindings.get(EXPORT + name) or (
        bindings.get(WHOLE_EXPORT) if name == "default" else None
    )
    return scan.code(expr) if expr else None


def _place(scan: Scan, exported: Code) -> Place:
    symbol = exported.symbol()
    line = symbol.definition.line if symbol and symbol.file is scan.file else 1
    return Place(scan.file.path, "", line, 0)


def _add_route(scan: Scan, router: str, method: str, pattern: str, exported: Code | None) -> None:
    if exported:
        inner, wrappers = unwrap(exported)
        place, handler, guards = (
            _place(scan, exported),
            handler_name(inner, ""),
            wrapper_guards(wrappers),
        )
        scan.parts.append(Endpoint(router, place, "nextjs", method, pattern, handler, guards))


def _add_middleware(scan: Scan, router: str, exported: Code | None) -> None:
    config = _export(scan, "config")
    matcher = config.entry("matcher") if config else None
    covered = [each for item in matcher.items() if (each := _regex_of(item))] if matcher else [""]
    if not exported or not covered:
        return
    inner, wrappers = unwrap(exported)
    made = inner.followed()
    guards = (*wrapper_guards(wrappers), (made if type(made.expr) is e.Call else inner).named())
    place, only = _place(scan, exported), "|".join(covered)
    scan.parts += (Middleware(router, place, each, False, True, only) for each in guards)


def _regex_of(matcher: Code) -> str | None:
    """None for a matcher that also depends on the request, or that could take long to match."""
    is_conditional = matcher.entry("has") or matcher.entry("missing")
    source = None if is_conditional else (matcher.entry("source") or matcher).text()
    if source is None or re.search(r"\)[*+{]", source):
        return None
    regex = _MATCHER_PARAMETER.sub(_parameter_regex, source.replace("\\\\", "\\"))
    try:
        return re.compile(f"(?:{regex})/?$").pattern
    except re.error:
        return None


def _parameter_regex(parameter: re.Match[str]) -> str:
    has_own_regex = parameter.string.startswith("(", parameter.end())
    return "/" if has_own_regex else _REPEATS.get(parameter[1], "/[^/]+")
