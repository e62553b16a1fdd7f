"""One version of a file, as definitions made of statements, for comparing with another."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from typing import NamedTuple

from tree_sitter import Node

from warehouse.graph.extraction import extract
from warehouse.graph.facts import Definition
from warehouse.graph.fingerprints import fingerprint_of
from warehouse.graph.languages import language_of
from warehouse.graph.syntax import parser_for, text_of

_BLOCKS = {
    *("module", "program", "source_file", "block", "statement_block", "statement_list"),
    *("class_body", "constructor_body", "body_statement", "compound_statement", "statements"),
}
_LOOPS = ("for_", "while_", "do_statement", "enhanced_for", "loop_expression")
_ANNOTATIONS = {"type", "type_annotation"}  # Those that do not run.
_PUNCTUATION = {*"(){},;:\"'", "->", "string_start", "string_end", "line_continuation"}
_BINDERS = {
    **dict.fromkeys(("assignment", "augmented_assignment", "assignment_expression"), "left"),
    **dict.fromkeys(("for_statement", "for_in_clause", "for_in_statement"), "left"),
    **dict.fromkeys(("short_var_declaration", "assignment_statement", "range_clause"), "left"),
    **dict.fromkeys(("variable_declarator", "named_expression", "enhanced_for_statement"), "name"),
    "as_pattern": "alias",
}


class Statement(NamedTuple):
    """A compound statement holds only its head. Each one inside it follows, one deeper."""

    first: int
    last: int  # With all that is inside it.
    depth: int
    is_loop: bool
    tokens: tuple[str, ...]
    shape: tuple[tuple[str, int], ...]  # What brackets and commas make of them.
    names: frozenset[str]  # The variables among the tokens.
    bound: frozenset[str]  # Those that it assigns to.
    stored: frozenset[str]  # What it assigns into, as `a` and `b` of `a.b[i] = 1`.


class Outline:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.text, self._source = path, text, text.encode()
        self._language = language_of(path)
        self._statements: dict[str, list[Statement]] = {}

    @cached_property
    def definitions(self) -> dict[str, Definition]:
        found = extract(self._language, self.text).definitions if self._language else []
        return {each.key: each for each in found if "hidden" not in each.flags}

    def has(self, key: str) -> bool:
        """The key "" is the code at the top of the file."""
        return not key or key in self.definitions

    def source(self, key: str) -> bytes:
        start, end = self._span(key)
        return self._source[start:end]

    def fingerprint(self, key: str) -> str:
        return fingerprint_of(self._source, self._nodes(key))

    def statements(self, key: str) -> list[Statement]:
        """Its own, without those of the definitions inside it."""
        if key not in self._statements:
            inner = {
                (each.start_byte, each.end_byte)
                for each in self.definitions.values()
                if each.parent == key and each.key != key
            }
            self._statements[key] = list(_statements(self._nodes(key), inner, 0))
        return self._statements[key]

    def tokens(self, key: str) -> list[str]:
        return [token for each in self.statements(key) for token in each.tokens]

    def _span(self, key: str) -> tuple[int, int]:
        found = self.definitions.get(key)
        return (found.start_byte, found.end_byte) if found else (0, len(self._source))

    def _nodes(self, key: str) -> list[Node]:
        if not self._root:
            return []
        start, end = self._span(key)
        node = (self._root.descendant_for_byte_range(start, end) if key else None) or self._root
        if not key or (node.start_byte >= start and node.end_byte <= end):
            return [node]
        return [each for each in node.children if each.end_byte > start and each.start_byte < end]

    @cached_property
    def _root(self) -> Node | None:
        language = self._language
        return parser_for(language.grammar).parse(self._source).root_node if language else None


@lru_cache(maxsize=32)
def outline_of(path: str, text: str) -> Outline:
    """One commit's file is the next one's earlier version, so each is asked for twice."""
    return Outline(path, text)


def statement_at(statements: list[Statement], line: int) -> int | None:
    """The position of the innermost one."""
    around = [n for n, each in enumerate(statements) if each.first <= line <= each.last]
    return around[-1] if around else None


def counterparts(these: list[Statement], those: list[Statement]) -> list[int]:
    """For each of `these`, the position in `those` of the same statement or of what replaced it."""
    found: list[int] = []
    matcher = SequenceMatcher(None, _shapes(these), _shapes(those), autojunk=False)
    for tag, start, end, first, stop in matcher.get_opcodes():
        for position in range(start, end):
            if tag == "equal":
                found.append(first + position - start)
            else:
                tokens = these[position].tokens
                nearest = max(0, min(first, len(those) - 1))
                ranked = ((likeness(tokens, those[n].tokens), -n) for n in range(first, stop)[:20])
                found.append(-max(ranked, default=(0, -nearest))[1])
    return found


def likeness(one: tuple[str, ...], other: tuple[str, ...]) -> float:
    return SequenceMatcher(None, one, other, autojunk=False).ratio()


def _shapes(statements: list[Statement]) -> list[tuple[str, ...]]:
    local = {name for each in statements for name in each.bound}
    return [tuple("" if token in local else token for token in x.tokens) for x in statements]


def _statements(
    nodes: list[Node], left_out: set[tuple[int, int]], depth: int
) -> Iterator[Statement]:
    tokens: list[str] = []
    names: set[str] = set()
    bound: set[str] = set()
    stored: set[str] = set()
    blocks, shape = [], []
    pending = nodes[::-1]
    while pending:
        node = pending.pop()
        kind = node.type
        if kind in _BLOCKS:
            blocks.append(node)
        elif _says_nothing(node) or node.byte_range in left_out:
            continue
        elif node.child_count == 0 or kind == "string_content":
            tokens.append(text_of(node))
            if kind == "identifier" and tokens[-2:-1] != ["."]:
                names.add(tokens[-1])
        else:
            if kind in _BINDERS and (target := node.child_by_field_name(_BINDERS[kind])):
                _note_targets(target, bound, stored)
            if "parameter" not in kind and "parenthesized" not in kind:
                shape.append((kind, len(tokens)))
            pending += reversed(node.children)
    if tokens:
        lines = nodes[0].start_point[0] + 1, nodes[-1].end_point[0] + 1
        sets = frozenset(names), frozenset(bound), frozenset(stored)
        is_loop = nodes[0].type.startswith(_LOOPS)
        yield Statement(*lines, depth, is_loop, tuple(tokens), tuple(shape), *sets)
    for block in blocks:
        for child in block.named_children:
            if not _is_docstring(child):
                yield from _statements([child], left_out, depth + 1)


def _says_nothing(node: Node) -> bool:
    kind = node.type
    return kind in _PUNCTUATION or "comment" in kind or (kind in _ANNOTATIONS and node.is_named)


def _note_targets(node: Node, bound: set[str], stored: set[str]) -> None:
    if node.type in ("identifier", "shorthand_property_identifier_pattern"):
        bound.add(text_of(node))
    elif "pattern" in node.type or node.type.endswith(("_list", "tuple")):
        for child in node.named_children:
            _note_targets(child, bound, stored)
    else:
        stored.update(text_of(node).partition("[")[0].split("."))


def _is_docstring(node: Node) -> bool:
    is_wrapper = node.type == "expression_statement" and node.named_child_count == 1
    return (node.named_children[0] if is_wrapper else node).type == "string"
