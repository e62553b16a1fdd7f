"""Ways around the grammar's mistakes that can cost the rest of a file."""

import re

from tree_sitter import Node

from warehouse.graph.syntax import first_error_line, parser_for

_GENERIC_SIGNATURE = re.compile(rb"\s+<[A-Za-z]")
_VARIANCE = re.compile(
    rb"(?:^|(?<=[<,]))[ \t]*(?:in out|in|out) (?=[A-Z_$][\w$]*\s*(?:[,>=]|extends\b))",
    re.MULTILINE,
)
_COMMENT_STARTS = (b"//", b"/*", b"*")
_AWAITS_MORE = tuple(b"; , { ( = : ? | & =>".split())


def repaired(grammar: str, source: bytes, root: Node) -> Node:
    """The tree of a patched source, if that parses further. No patch moves anything."""
    for patch in (_without_variance, _with_semicolons):
        if root.has_error and (patched := patch(source)) != source:
            retried = parser_for(grammar).parse(patched).root_node
            if not retried.has_error or first_error_line(retried) > first_error_line(root):
                source, root = patched, retried
    return root


def _without_variance(source: bytes) -> bytes:
    """The grammar does not know `<in T, out U>`."""
    return _VARIANCE.sub(lambda match: b" " * len(match[0]), source)


def _with_semicolons(source: bytes) -> bytes:
    """Without one, a call signature `<T>(x: T): T` is read as part of the line above."""
    lines, previous = source.split(b"\n"), b"{"
    for number, line in enumerate(lines):
        if _GENERIC_SIGNATURE.match(line) and not previous.endswith(_AWAITS_MORE):
            lines[number] = b";" + line[1:]
        if (code := line.strip()) and not code.startswith(_COMMENT_STARTS):
            previous = code
    return b"\n".join(lines)
