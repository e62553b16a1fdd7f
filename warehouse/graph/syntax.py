"""Small readings of a syntax tree that every language needs."""

import re
from functools import cache
from typing import Any, cast

from tree_sitter import Node, Parser
from tree_sitter_language_pack import get_parser

MOST_SIGNATURE_BYTES = 300
MOST_DOC_CHARACTERS = 600
_COMMENT_MARKS = re.compile(r"^\s*(?:/\*+!?|\*+/|\*|//+!?|#+) ?|\s*\*+/\s*$", re.MULTILINE)
_BEFORE_DEFINITION = {"attribute_item", "decorator"}


@cache
def parser_for(grammar: str) -> Parser:
    return get_parser(cast(Any, grammar))


def text_of(node: Node) -> str:
    return (node.text or b"").decode()


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def parts(node: Node | None) -> list[Node]:
    """A node's named children, without comments."""
    return [child for child in node.named_children if not child.is_extra] if node else []


def first_part(node: Node | None) -> Node | None:
    return next(iter(parts(node)), None)


def first_error_line(root: Node) -> int:
    node = root
    while not node.is_error:
        child = next((child for child in node.children if child.has_error), None)
        if child is None:
            break
        node = child
    return line_of(node)


def signature_of(source: bytes, node: Node) -> str:
    """A definition's text up to its body, or else the line that names it."""
    start = node.start_byte
    body = node.child_by_field_name("body")
    head = source[start : min((body or node).end_byte, start + MOST_SIGNATURE_BYTES)]
    while body and (before := body.prev_sibling) and "comment" in before.type:
        body = before  # Without braces, a body's first comments come before its node.
    head = head[: body.start_byte - start] if body else _first_line(head, node)
    return " ".join(head.decode(errors="ignore").split()).rstrip(":{; ")


def _first_line(head: bytes, node: Node) -> bytes:
    if head.startswith((b"@", b"[", b"#[")):  # Annotations may have lines of their own.
        name = node.child_by_field_name("name") or node.child_by_field_name("declarator")
        if name and (rows := name.start_point[0] - node.start_point[0]):
            return (node.text or b"").split(b"\n", rows + 1)[rows][:MOST_SIGNATURE_BYTES]
    return head.partition(b"\n")[0]


def comment_above(node: Node) -> str:
    """The comment that ends on the line before a definition."""
    row = node.start_point[0]
    while (parent := node.parent) and parent.parent and parent.start_point[0] == row:
        node = parent  # `export`, `const` and the like stand between a definition and its comment.
    lines: list[str] = []
    before = node.prev_named_sibling
    while before and before.end_point[0] >= row - 1:
        if "comment" in before.type:
            lines.append(text_of(before).rstrip())
        elif before.type not in _BEFORE_DEFINITION:
            break
        row, before = before.start_point[0], before.prev_named_sibling
    return summary(_COMMENT_MARKS.sub("", "\n".join(reversed(lines))))


def summary(doc: str) -> str:
    """The first paragraph, on one line."""
    paragraph = re.split(r"\n\s*\n", doc.strip(), maxsplit=1)[0]
    return " ".join(paragraph.split())[:MOST_DOC_CHARACTERS]
