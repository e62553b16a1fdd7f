"""A way around the grammar's one mistake that can cost the rest of a file."""

import re

from tree_sitter import Node

from warehouse.graph.syntax import parser_for

_GENERIC_SIGNATURE = re.compile(rb"\s+<[A-Za-z]")
_COMMENT_STARTS = (b"//", b"/*", b"*")
_AWAITS_MORE = tuple(b"; , { ( = : ? | & =>".split())


def repaired(grammar: str, source: bytes, root: Node) -> Node:
    """Without semicolons, a call signature `<T>(x: T): T` is read as part of the line above.

    A semicolon takes the place of some indentation, so that nothing moves.
    """
    if not root.has_error:
        return root
    lines, previous = source.split(b"\n"), b"{"
    for number, line in enumerate(lines):
        if _GENERIC_SIGNATURE.match(line) and not previous.endswith(_AWAITS_MORE):
            lines[number] = b";" + line[1:]
        if (code := line.strip()) and not code.startswith(_COMMENT_STARTS):
            previous = code
    if (patched := b"\n".join(lines)) == source:
        return root
    second_try = parser_for(grammar).parse(patched).root_node
    return root if second_try.has_error else second_try
