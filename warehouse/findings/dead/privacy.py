"""The private symbols into which no resolved edge leads, and that nothing marks as registered."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node

from warehouse.findings.dead.conventions import Conventions, Reach, conventions_of
from warehouse.findings.parsed import OWN_CODE, ParsedFile, parsed_files
from warehouse.graph.queries.graph import Graph, Symbol
from warehouse.graph.syntax import text_of
from warehouse.store.snapshot import literals

_KEPT_ON_PURPOSE = re.compile(
    r"(?i)noqa|nolint|lint:ignore|eslint-disable|biome-ignore|@ts-(ignore|expect-error)"
    r"|noinspection|pylint: ?disable|pyright: ?ignore|lorehouse: ?keep"
)
_RUNS_CODE = re.compile(
    r"call|new_expression|await|assignment_expression|named_expression|static_b"
)
_ABOVE = re.compile("comment|attribute_item|decorator|annotation")


class Suspect(NamedTuple):
    symbol: Symbol
    conventions: Conventions
    span: range  # Its bytes, with the comments above it.

    @property
    def is_member(self) -> bool:
        return self.symbol.kind in ("method", "property")

    @property
    def reach(self) -> Reach:
        return (self.is_member and self.conventions.member_reach) or self.conventions.reach

    @property
    def spellings(self) -> set[str]:
        name, owner = self.symbol.name.lstrip("#"), self.symbol.parent.rpartition(".")[2]
        is_mangled = self.conventions.mangles and self.is_member and name.startswith("__")
        return {name, f"_{owner.lstrip('_')}{name}"} if is_mangled else {name}


def suspects_in(graph: Graph, repo: str) -> list[Suspect]:
    by_path: dict[str, dict[tuple[int, str], Symbol]] = defaultdict(dict)
    for symbol in graph.symbols_where(_unreferenced(repo)):
        if (conventions := conventions_of(symbol.path)) and _may_be_reported(symbol, conventions):
            by_path[symbol.path][symbol.line, symbol.name] = symbol
    files = parsed_files(graph.snapshot, repo, by_path)
    return [each for file in files for each in _private_ones(file, by_path[file.path])]


def _unreferenced(repo: str) -> str:
    """A symbol's uses of itself do not count. Either side of an override is taken to be used.

    So is a member of a class inside a function, which mostly stands in for another class.
    """
    name = literals([repo])
    return f"""source = {name} and not is_test and kind not in ('field', 'constructor')
        and path in (select path from {OWN_CODE} where source = {name})
        and reachable_by_name and path || '#' || parent not in (
            select path || '#' || key from stored_symbols
            where source = {name} and not reachable_by_name)
        and path || '#' || key not in (
            select target_path || '#' || target_key from direct_edges
            where target_repo = {name} and not (repo = target_repo and path = target_path
                and starts_with(owner || '.', target_key || '.'))
              and not (kind = 'write' and owner = '' and path = target_path)
            union all
            select method_path || '#' || method_key from stored_overrides where source = {name}
            union all
            select base_path || '#' || base_key from stored_overrides
            where source = {name} and base_key is not null)"""


def _may_be_reported(symbol: Symbol, conventions: Conventions) -> bool:
    return bool(
        re.fullmatch(conventions.names, symbol.name)
        and re.fullmatch(r"#?\w+", symbol.name, re.ASCII)  # Or no search for the word would do.
        and not re.search(conventions.hooks, symbol.signature)
        and not re.search(conventions.declaration_files, symbol.path)
    )


def _private_ones(file: ParsedFile, symbols: dict[tuple[int, str], Symbol]) -> Iterator[Suspect]:
    conventions = conventions_of(file.path)
    if not conventions or re.search(conventions.open_files, file.text):
        return
    for captures in file.matches(Path(__file__).parent, conventions.queries):
        (name,), (definition,) = captures["name"], captures["definition"]
        symbol = symbols.pop((name.start_point.row + 1, text_of(name)), None)
        if not symbol or _acts_when_defined(definition, "constant" in captures):
            continue
        start = _first_above(definition).start_byte
        before = file.source[start : name.start_byte].decode()
        rest_of_line = file.source[name.start_byte :].partition(b"\n")[0].decode()
        marked = "\n".join(filter(None, (_without_prose(before), _attributes_around(definition))))
        if not (
            re.search(conventions.marks, marked) or _KEPT_ON_PURPOSE.search(before + rest_of_line)
        ):
            yield Suspect(symbol, conventions, range(start, definition.end_byte))


def _first_above(definition: Node) -> Node:
    """The first of the comments and attributes that belong to a definition."""
    first = definition
    while (above := first.prev_named_sibling) and _ABOVE.search(above.type):
        if "comment" in above.type and above.end_point.row < first.start_point.row - 1:
            break
        first = above
    return first


def _without_prose(text: str) -> str:
    """Of the comments, only directives and capitalised annotations are left."""
    return re.sub(
        r"(?s)/\*.*?\*/|//(?!go:|export )[^\n]*",
        lambda comment: " ".join(re.findall(r"@[A-Z]\w*", comment[0])),
        text,
    )


def _attributes_around(definition: Node) -> str:
    """One on a Rust `impl` or `mod` may register, or excuse, all that is inside."""
    found, outer = [], definition.parent
    while outer:
        above = outer.prev_named_sibling
        while above and above.type == "attribute_item":
            found.append(text_of(above))
            above = above.prev_named_sibling
        outer = outer.parent
    return "\n".join(found)


def _acts_when_defined(definition: Node, is_constant: bool) -> bool:
    """Then deleting it could change something, though nothing names it."""
    if not is_constant and "class" not in definition.type:
        return False
    pending = [definition]
    while pending:
        node = pending.pop()
        if _RUNS_CODE.search(node.type) or node.type in ("decorator", "marker_annotation"):
            return True
        if not re.search("function|method|constructor|lambda", node.type):
            pending += node.named_children
    return False
