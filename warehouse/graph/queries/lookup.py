"""From the ways in which people write a symbol to the definitions they may mean."""

import posixpath
import re

from warehouse.errors import InputError
from warehouse.graph.queries.graph import Graph, Symbol
from warehouse.store.snapshot import literals

_IN_FILE = re.compile(r"(?P<path>.+?\.\w+)(?:::|[:#])(?P<rest>.+)")
_STANDS_FOR_FOLDER = ("__init__", "index", "mod", "lib")


class UnknownSymbolError(InputError):
    pass


def find_symbols(graph: Graph, text: str) -> list[Symbol]:
    """Takes `name`, `Class.name`, `pkg.module.name`, `path:name`, `path:LINE` or an id."""
    text = text.strip().strip("`")
    repo, _, rest = text.partition(":")
    repos = graph.repos
    if repo in graph.snapshot.manifests and rest and not rest.startswith(":"):
        repos, text = [repo], rest
    scope = f"source in ({literals(repos)})"
    found = _in_file(graph, scope, text) or _by_name(graph, repos, text)
    if not found:
        raise UnknownSymbolError(_not_found(graph, scope, text, repos))
    classes = {(each.repo, each.path, each.key) for each in found}
    return [each for each in found if (each.repo, each.path, each.parent) not in classes]


def is_ambiguous(found: list[Symbol]) -> bool:
    """Overloads of one name in one place are not."""
    return len({(each.repo, each.path, each.qualified_name) for each in found}) > 1


def _in_file(graph: Graph, scope: str, text: str) -> list[Symbol]:
    if not (match := _IN_FILE.fullmatch(text)):
        return []
    path, rest = match["path"].removeprefix("./"), match["rest"]
    suffix = literals([f"/{path}"])
    inside = graph.symbols_where(f"{scope} and ends_with('/' || path, {suffix})")
    inside = [each for each in inside if each.path == path] or inside
    if rest.isdecimal():
        around = [each for each in inside if each.start_line <= int(rest) <= each.end_line]
        around = [each for each in around if each.kind != "field" or len(around) < 3] or around
        return list({each.path: each for each in around}.values())  # The innermost.
    dotted = rest.replace("::", ".")
    return (
        [each for each in inside if rest == each.key != each.qualified_name]
        or [each for each in inside if each.qualified_name == dotted]
        or [each for each in inside if each.qualified_name.endswith(f".{dotted}")]
    )


def _by_name(graph: Graph, repos: list[str], text: str) -> list[Symbol]:
    dotted = re.sub(r"::|->|[#/\\:]", ".", text.removesuffix("()"))
    return [
        each
        for each in graph.symbols_named(repos, [dotted.rpartition(".")[2], text])
        if each.name == text or any(full.endswith(f".{dotted}") for full in _full_names(each))
    ]


def _full_names(symbol: Symbol) -> list[str]:
    """Under its module and under its folder, since languages differ in which is the namespace."""
    folder, name = posixpath.split(posixpath.splitext(symbol.path)[0])
    places = [folder] if name in _STANDS_FOR_FOLDER else [folder, posixpath.join(folder, name)]
    prefixes = (f".{symbol.repo}.{place.replace('/', '.')}".rstrip(".") for place in places)
    return [f"{prefix}.{symbol.qualified_name}" for prefix in prefixes]


def _not_found(graph: Graph, scope: str, text: str, repos: list[str]) -> str:
    last = literals([re.split(r"[.:#]", text)[-1].lower()])
    similar = graph.snapshot.rows(
        f"""select qualified_name, max(jaro_winkler_similarity(lower(name), {last})) as likeness
            from stored_symbols where {scope} group by qualified_name having likeness > 0.88
            order by likeness desc, length(qualified_name), qualified_name limit 3"""
    )
    hint = f"; did you mean {', '.join(name for name, _ in similar)}?" if similar else ""
    return f"no symbol {text!r} in {', '.join(repos)}{hint}"
