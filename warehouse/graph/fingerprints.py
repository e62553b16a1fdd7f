"""The one notion of "this symbol changed": its syntax, apart from comments and formatting."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from typing import Literal, NamedTuple

from tree_sitter import Node

from warehouse.graph.languages import Language
from warehouse.graph.syntax import parser_for

OPEN, CLOSE = b"\1", b"\2"  # The tokens that stand for a tree's shape.
Token = tuple[int, bytes]  # With its offset.

_CLOSERS = {")", "]", "}", ">"}
_ITEMS_BEFORE_A_NEEDED_COMMA = {
    "tuple": 1,
    "tuple_expression": 1,
    "tuple_pattern": 1,
    "tuple_type": 1,
    "expression_list": 1,
    "pattern_list": 1,
    "subscript": 2,
}
_QUOTES = {'"', "'", "string_start", "string_end"}
_STATEMENT_LISTS = {"block", "module"}
_SEMICOLONS_ONLY_SEPARATE = {*_STATEMENT_LISTS, "class_body", "interface_body", "object_type"}
_BRACKETS_ONLY_GROUP = {
    *("parenthesized_expression", "generator_expression", "tuple", "tuple_pattern"),
    *("with_clause", "import_from_statement"),
}
_PLAIN_TEXT = {*_QUOTES, "string_content", "string_fragment", "escape_sequence"}
_ESCAPE = re.compile(rb"""\\(['"])|(\\.)""", re.DOTALL)
_IDLE = b" \t\r\n\f\\;"
_NUMBERS = {"integer", "float", "number"}


class Fingerprint(NamedTuple):
    whole: str
    own: str  # Without the definitions inside it, so that editing a method leaves its class alone.


class SymbolChange(NamedTuple):
    key: str  # "" for the code at the top of the file.
    change: Literal["added", "changed", "removed"]


def fingerprints(language: Language, text: str) -> dict[str, Fingerprint]:
    """By key; "" is the file itself."""
    from warehouse.graph.extraction import extract  # Comparing statements needs none of it.

    facts = extract(language, text)
    if facts.problem:  # What we cannot read in full, any edit may have changed.
        whole = digest([text.encode()])
        keys = ["", *(each.key for each in facts.definitions if "hidden" not in each.flags)]
        return dict.fromkeys(keys, Fingerprint(whole, whole))
    source = text.encode()
    tokens = list(tokens_of(source, parser_for(language.grammar).parse(source).root_node))
    starts = [start for start, _ in tokens]
    shown = [each for each in facts.definitions if "hidden" not in each.flags]
    spans = {"": range(len(tokens))} | {
        each.key: range(bisect_left(starts, each.start_byte), bisect_left(starts, each.end_byte))
        for each in shown
    }
    inside: dict[str, set[int]] = {key: set() for key in spans}
    for each in shown:
        for outer in {"", each.parent} & spans.keys():
            inside[outer].update(spans[each.key])
    return {
        key: Fingerprint(
            digest([tokens[n][1] for n in span]),
            digest([tokens[n][1] for n in span if n not in inside[key]]),
        )
        for key, span in spans.items()
    }


def changed_symbols(language: Language, old: str | None, new: str | None) -> list[SymbolChange]:
    """None stands for a file that does not exist."""
    before, after = ({} if text is None else fingerprints(language, text) for text in (old, new))
    return [
        *(SymbolChange(key, "removed") for key in before if key not in after),
        *(
            SymbolChange(key, "changed" if key in before else "added")
            for key, fingerprint in after.items()
            if key not in before or before[key].own != fingerprint.own
        ),
    ]


def fingerprint_of(source: bytes, nodes: Iterable[Node]) -> str:
    """Of any part of a file, such as one statement."""
    return digest([token for node in nodes for _, token in tokens_of(source, node)])


def digest(tokens: Sequence[bytes]) -> str:
    return blake2b(b"\0".join(tokens), digest_size=12).hexdigest()


def tokens_of(source: bytes, root: Node) -> Iterator[Token]:
    """Each token with its offset. Brackets and indentation count only as the shape they give."""
    pending: list[Node | Token] = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, tuple):
            yield node
            continue
        kind, start = node.type, node.start_byte
        if kind in _QUOTES:
            yield start, source[start : node.end_byte].strip(b"'\"").lower()
        elif kind in _NUMBERS:
            yield start, source[start : node.end_byte].lower()
        elif kind == "jsx_text":
            yield from ((start, word) for word in source[start : node.end_byte].split())
        elif node.child_count == 0 or kind in ("string_content", "char_literal"):
            yield start, source[start : node.end_byte]
        elif kind in ("string", "concatenated_string") and (text := _plain_text(source, node)):
            yield start, text
        elif kind in ("string", "concatenated_string") and (parts := _formatted(source, node)):
            pending += reversed(parts)
        else:
            pending += reversed(_parts(source, node))


def _plain_text(source: bytes, node: Node) -> bytes | None:
    """One token for a string, however it is quoted or split. None if it holds code."""
    children = node.children
    if node.type == "concatenated_string":
        strings = (child for child in children if not child.is_extra)
        texts = [_plain_text(source, x) if x.type == "string" else None for x in strings]
        parts = [text.partition(b'"') for text in texts if text]
        if None in texts or len({prefix for prefix, _, _ in parts}) != 1:
            return None
        return parts[0][0] + b'"' + b"".join(text for _, _, text in parts)
    kinds = {child.type for child in children}
    # Where the kind of quote decides what an escape means, the grammar names the parts otherwise.
    if not kinds <= _PLAIN_TEXT or ("string_content" in kinds and "string_start" not in kinds):
        return None
    prefix = source[node.start_byte : children[0].end_byte].strip(b"'\"").lower().lstrip(b"u")
    text = source[children[0].end_byte : children[-1].start_byte]
    if b"\\" in text and b"r" not in prefix:
        text = _unescaped(text)
    elif b"\\" not in text:
        prefix = prefix.replace(b"r", b"")
    return prefix + b'"' + text


def _formatted(source: bytes, node: Node) -> list[Node | Token] | None:
    """The text and code of an f-string, however it is quoted or split. None for other strings."""
    strings = [node] if node.type == "string" else [x for x in node.children if not x.is_extra]
    parts: list[Node | Token] = []
    start, text, prefix = node.start_byte, b"", b""
    for child in (child for each in strings for child in each.children):
        written = source[child.start_byte : child.end_byte]
        if child.type == "string_start":
            prefix = written.strip(b"'\"").lower()
        elif prefix not in (b"", b"f"):
            return None
        elif child.type == "string_content":
            text += written if prefix else written.replace(b"{", b"{{").replace(b"}", b"}}")
        elif child.type == "interpolation" and prefix:
            parts += (start, b'f"' + _unescaped(text)), child
            start, text = child.end_byte, b""
        elif child.type != "string_end":
            return None
    return [*parts, (start, b'f"' + _unescaped(text))] if parts else None


def _unescaped(text: bytes) -> bytes:
    return _ESCAPE.sub(lambda escape: escape[1] or escape[2], text)


def _parts(source: bytes, node: Node) -> list[Node | Token]:
    kind, everything = node.type, node.children
    children = [child for child in everything if not _is_prose(child, node)]
    dropped = ("(", ")") if _has_idle_brackets(node, children) else ()
    parts: list[Node | Token] = [
        child
        for position, child in enumerate(children)
        if (mark := child.type) not in dropped
        and (mark not in (",", ";") or not _is_optional(node, children, position))
    ]
    if kind == "class_definition":
        parts = [x for x in parts if isinstance(x, tuple) or not _is_empty_arguments(x)]
    if unnamed := _unnamed_text(source, node, everything):
        parts = sorted([*parts, *unnamed], key=_offset)
    # A wrapper such as `export` or a lone statement adds no shape of its own.
    is_shaped = len(parts) > 1 or (parts and kind in _STATEMENT_LISTS)
    if not is_shaped or not node.parent or kind == "parenthesized_expression":
        return parts
    return [(_offset(parts[0]), OPEN), *parts, (_end(parts[-1]) - 1, CLOSE)]


def _offset(part: Node | Token) -> int:
    return part[0] if isinstance(part, tuple) else part.start_byte


def _end(part: Node | Token) -> int:
    return part[0] + len(part[1]) if isinstance(part, tuple) else part.end_byte


def _unnamed_text(source: bytes, node: Node, children: list[Node]) -> list[Token]:
    """Some grammars give no node to a string's text, or to a format such as `{x:>10}`."""
    is_text = "string" in node.type and "concatenated" not in node.type
    is_text |= node.type == "format_specifier"
    found, end = [], node.start_byte
    for start, after in (*(child.byte_range for child in children), (node.end_byte, 0)):
        if start > end and (
            text := source[end:start] if is_text else source[end:start].strip(_IDLE)
        ):
            found.append((end, text))
        end = after
    return found


def _has_idle_brackets(node: Node, children: list[Node]) -> bool:
    if node.type == "formal_parameters":  # As in `(x) => x`.
        is_arrow = node.parent is not None and node.parent.type == "arrow_function"
        return is_arrow and node.named_child_count == 1
    if node.type == "argument_list":
        return len(children) == 3 and children[1].type == "generator_expression"
    return node.type in _BRACKETS_ONLY_GROUP and any(child.is_named for child in children)


def _is_empty_arguments(node: Node) -> bool:
    return node.type == "argument_list" and node.child_count == 2


def _is_prose(node: Node, parent: Node) -> bool:
    kind = node.type
    if kind == "string" and parent.type in _STATEMENT_LISTS:  # A docstring, unless it runs code.
        return all(child.type != "interpolation" for child in node.children)
    return "comment" in kind or kind == "line_continuation"


def _is_optional(node: Node, children: list[Node], position: int) -> bool:
    """A last semicolon or comma is, unless the comma makes a tuple or leaves a hole."""
    following = children[position + 1 : position + 2]
    if children[position].type == ";":
        return not following or node.type in _SEMICOLONS_ONLY_SEPARATE
    if node.type in ("interface_body", "object_type"):
        return True
    is_last = not following or following[0].type in _CLOSERS
    makes_tuple = sum(x.is_named for x in children) == _ITEMS_BEFORE_A_NEEDED_COMMA.get(node.type)
    return is_last and children[position - 1].is_named and not makes_tuple
