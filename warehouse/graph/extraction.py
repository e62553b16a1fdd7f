"""From a file's text to its facts, within limits."""

from collections import Counter
from functools import cache
from pathlib import Path

from tree_sitter import Node, Query, QueryCursor

from warehouse.graph.facts import Definition, Facts
from warehouse.graph.languages import Language
from warehouse.graph.syntax import (
    comment_above,
    first_error_line,
    parser_for,
    signature_of,
    text_of,
)

MOST_PARSED_BYTES = 1 << 20
MINIFIED_LINE_BYTES = 1000
MOST_DEPTH = 400
_TYPES = {"class", "interface", "struct", "enum", "trait", "extension"}


def extract(language: Language, text: str) -> Facts:
    source = text.encode()
    if len(source) > MOST_PARSED_BYTES:
        return Facts(problem="over 1 MiB: searchable as text only")
    if len(source) > 10 * MINIFIED_LINE_BYTES and len(source) > MINIFIED_LINE_BYTES * (
        source.count(b"\n") + 1
    ):
        return Facts(problem="minified: searchable as text only")
    root = parser_for(language.grammar).parse(source).root_node
    problem = f"syntax error at line {first_error_line(root)}" if root.has_error else None
    if _is_too_deep(root):
        problem = f"nested over {MOST_DEPTH} levels deep: the inner levels were left out"
    return Facts(_definitions(language, source, root), problem)


def _is_too_deep(root: Node) -> bool:
    level = [root]
    for remaining in range(MOST_DEPTH, 0, -1):
        level = [kid for node in level for kid in node.children if kid.descendant_count > remaining]
    return bool(level)


@cache
def _query(language: Language) -> Query:
    folder = Path(__file__).with_name("queries")
    patterns = "".join((folder / f"{name}.scm").read_text() for name in language.queries)
    grammar = parser_for(language.grammar).language
    assert grammar
    return Query(grammar, patterns)


def _definitions(language: Language, source: bytes, root: Node) -> list[Definition]:
    cursor = QueryCursor(_query(language))
    cursor.set_max_start_depth(MOST_DEPTH)
    found = {}
    for _, captures in sorted(cursor.matches(root), key=lambda match: -match[0]):
        name, owner = captures.pop("name")[0], captures.pop("owner", None)
        ((kind, (node,)),) = captures.items()
        found[name.start_byte] = (node, name, kind, owner)  # The earliest pattern wins.
    definitions = []
    repeats: Counter[str] = Counter()
    enclosing: list[tuple[int, str, str]] = []
    for _, (node, name, kind, owner) in sorted(found.items()):
        while enclosing and enclosing[-1][0] <= node.start_byte:
            enclosing.pop()
        _, prefix, outer_kind = enclosing[-1] if enclosing else (0, "", "")
        qualified = ".".join(
            filter(None, [prefix, text_of(owner[0]) if owner else "", text_of(name)])
        )
        enclosing.append((node.end_byte, qualified, kind))
        if kind == "extension":
            continue
        repeats[qualified] += 1
        whole = node.parent if node.parent and "decorated" in node.parent.type else node
        definitions.append(
            Definition(
                key=qualified if repeats[qualified] == 1 else f"{qualified}~{repeats[qualified]}",
                name=text_of(name),
                qualified_name=qualified,
                kind="method" if kind == "function" and outer_kind in _TYPES else kind,
                line=name.start_point[0] + 1,
                start_line=whole.start_point[0] + 1,
                end_line=node.end_point[0] + 1,
                signature=signature_of(source, node),
                doc=comment_above(whole),
            )
        )
    return definitions
