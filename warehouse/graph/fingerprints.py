"""The one notion of "this symbol changed": its syntax, apart from comments and formatting."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import Literal, NamedTuple

from tree_sitter import Node

from warehouse.graph.languages import Language
from warehouse.graph.syntax import parser_for

_CLOSERS = {")", "]", "}", ">"}
_ITEMS_BEFORE_A_NEEDED_COMMA = {
    "tuple": 1,
    "tuple_expression": 1,
    "expression_list": 1,
    "subscript": 2,
}
_QUOTES = {'"', "'", "string_start", "string_end"}
_STATEMENT_LISTS = {"block", "module"}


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
        whole = _digest([text.encode()])
        keys = ["", *(each.key for each in facts.definitions if "hidden" not in each.flags)]
        return dict.fromkeys(keys, Fingerprint(whole, whole))
    source = text.encode()
    tokens = list(_tokens(source, parser_for(language.grammar).parse(source).root_node))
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
            _digest([tokens[n][1] for n in span]),
            _digest([tokens[n][1] for n in span if n not in inside[key]]),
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
    return _digest([token for node in nodes for _, token in _tokens(source, node)])


def _digest(tokens: list[bytes]) -> str:
    return blake2b(b"\0".join(tokens), digest_size=12).hexdigest()


def _tokens(source: bytes, root: Node) -> Iterator[tuple[int, bytes]]:
    """Each token with its offset. Brackets and indentation count only as the shape they give."""
    pending: list[Node | tuple[int, bytes]] = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, tuple):
            yield node
        elif node.type in _QUOTES:
            yield node.start_byte, source[node.start_byte : node.end_byte].strip(b"'\"")
        elif node.child_count == 0 or node.type == "string_content":
            yield node.start_byte, source[node.start_byte : node.end_byte]
        else:
            pending += reversed(list(_parts(source, node)))


def _parts(source: bytes, node: Node) -> Iterator[Node | tuple[int, bytes]]:
    children = [child for child in node.children if not _is_prose(child, node)]
    if node.type == "parenthesized_expression":
        yield from (child for child in children if child.is_named)
        return
    # A wrapper such as `export` or a lone statement adds no shape of its own.
    shaped = children and node.parent and (len(children) > 1 or node.type in _STATEMENT_LISTS)
    if shaped:
        yield children[0].start_byte, b"("
    is_text = "string" in node.type and "concatenated" not in node.type
    end = node.start_byte
    for position, child in enumerate(children):
        if is_text and child.start_byte > end:  # Some grammars give a string's text no node.
            yield end, source[end : child.start_byte]
        end = child.end_byte
        if child.type not in (",", ";") or not _is_optional(node, children, position):
            yield child
    if shaped:
        yield children[-1].end_byte - 1, b")"


def _is_prose(node: Node, parent: Node) -> bool:
    is_docstring = node.type == "string" and parent.type in _STATEMENT_LISTS
    return is_docstring or "comment" in node.type or node.type == "line_continuation"


def _is_optional(node: Node, children: list[Node], position: int) -> bool:
    """A last semicolon or comma is, unless the comma makes a tuple or leaves a hole."""
    following = children[position + 1 : position + 2]
    if children[position].type == ";":
        return not following
    is_last = not following or following[0].type in _CLOSERS
    makes_tuple = node.named_child_count == _ITEMS_BEFORE_A_NEEDED_COMMA.get(node.type)
    return is_last and children[position - 1].is_named and not makes_tuple
