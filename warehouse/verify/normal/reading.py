"""Reads a syntax tree as terms, without what is only a matter of spelling."""

import re
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.normal.dialects.description import Dialect
from warehouse.verify.normal.terms import Term, verbatim, words_in

_TEXTS = {"string_content", "format_specifier", "jsx_text", "char_literal", "regex"}
# A line break in them ends the statement, even inside a comment.
_ONE_LINE = {"return_statement", "yield_expression", "break_statement", "continue_statement"}
_POSITIONS = {"__LINE__", "line", "column"}
_CONSTANT = re.compile(r"\s*([\w.]*\d[\w.]*|\(\s*-?[\d.]\w*\s*\)|\"[^\"]*\")\s*(//.*|/\*.*\*/\s*)?")
_NAMED_AS_MACRO = re.compile(r"[A-Z][A-Z\d_]+|assert")


@dataclass(frozen=True)
class Macros:
    bodies: Mapping[str, str]  # Of all that are defined, by name.

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(self.bodies).union(*map(words_in, self.bodies.values()))

    def is_text(self, name: str) -> bool:
        """Whether it may stand for something other than one value."""
        body = self.bodies.get(name)
        return body is not None and not (
            _CONSTANT.fullmatch(body) and body.strip()[0] in '("0123456789'
        )

    def expansion(self, name: str) -> str:
        seen, waiting = {name}, [name]
        while waiting:
            found = set(re.findall(r"\w+", self.bodies.get(waiting.pop(), ""))) - seen
            seen |= found
            waiting += found
        return " ".join(self.bodies.get(each, "") for each in seen)


@dataclass
class Reader:
    dialect: Dialect
    macros: Macros
    holes: Container[int] = ()  # The ids of nodes that are compared apart.
    left_out: Container[int] = ()
    erased: list[str] = field(default_factory=list)
    is_rigid: bool = False  # A macro may make its structure other than it looks.
    is_mirrored: bool = False  # A macro may name any of its variables.

    def read(self, node: Node) -> Term:
        term = self._term(node)
        for each in term.walk():
            for child in each.children:
                child.parent = each
        return term

    def _term(self, node: Node) -> Term:
        kind = node.type
        if node.id in self.holes:
            term = Term("hole")
        elif not node.child_count or "comment" in kind or (kind in _TEXTS and _is_text(node)):
            term = self._leaf(node)
        elif kind == "call_expression" and (call := self._macro_call(node)):
            term = call
        else:
            term = Term(kind, self._children(node), is_token=not node.is_named)
        term.start, term.end, term.line = node.start_byte, node.end_byte, node.start_point[0] + 1
        if (
            term.kind == kind
            and node.is_named
            and (respell := self.dialect.spelling.respellings.get(kind))
        ):
            term = respell(term, node)
            if not term.end:
                term.start, term.end = node.byte_range
        if kind == "macro_invocation" and self.macros.is_text(text_of(node.children[0])):
            return verbatim(text_of(node))
        return term

    def _leaf(self, node: Node) -> Term:
        text = text_of(node)
        if self.dialect.layout.reads_in_order and self.macros.is_text(text):
            self.is_rigid = True
            self.is_mirrored |= bool(re.search(r"##|[{}]", self.macros.expansion(text)))
        if text in _POSITIONS and (text.isupper() or _is_before_bang(node)):
            return verbatim(f"{text} {node.start_point}")
        return Term(node.type, text=text, is_token=not node.is_named)

    def _macro_call(self, node: Node) -> Term | None:
        """A macro may do anything with its arguments, as quote them or take them for fields."""
        name = text_of(node.children[0])
        is_macro = name in self.macros.bodies or _NAMED_AS_MACRO.fullmatch(name)
        if not self.dialect.layout.reads_in_order or not is_macro:
            return None
        self.is_rigid = True
        children = self._children(node)
        if "#" in self.macros.expansion(name):
            return verbatim(text_of(node))
        return Term("macro_call", [verbatim(x) for each in children for x in each.spelling()])

    def _children(self, node: Node) -> list[Term]:
        spelling, kind = self.dialect.spelling, node.type
        source, start = node.text or b"", node.start_byte
        children, done = [], 0
        for at, child in enumerate(node.children):
            children += _between(source[done : child.start_byte - start], kind)
            done = child.end_byte - start
            if child.id in self.left_out:
                continue
            if spelling.is_erased(child):
                self.erased.append(" ".join(text_of(child).split()))
            elif not self._is_idle(child, kind):
                term = self._term(child).playing(node.field_name_for_child(at) or "")
                if term.kind != "modifiers" or term.children:
                    children.append(term)
        children += _between(source[done:], kind)
        return (
            _without_last_comma(children, kind in spelling.lists)
            if kind != "token_tree"
            else children
        )

    def _is_idle(self, node: Node, around: str) -> bool:
        spelling, kind = self.dialect.spelling, node.type
        if kind.endswith("comment"):
            text = text_of(node)
            return not (spelling.directives.search(text) or (around in _ONE_LINE and "\n" in text))
        is_brace = around == self.dialect.flow.block and kind in ("{", "}")
        is_between_members = (
            bool(self.left_out)
            and kind in (",", ";")
            and around.endswith(("body", "list", "declarations"))
            and "argument" not in around
        )
        return (
            is_brace
            or is_between_members
            or kind in spelling.idle
            or f"{around}.{kind}" in spelling.idle
        )


def _is_text(node: Node) -> bool:
    return not any(x.type == "format_expression" for x in node.children)


def _is_before_bang(node: Node) -> bool:
    return bool(node.next_sibling and node.next_sibling.type == "!")


def _between(gap: bytes, around: str) -> list[Term]:
    """Text that the grammar gives no node."""
    if not gap:
        return []
    is_text = "string" in around or around in _TEXTS or around == "jsx_element"
    if not is_text or around == "concatenated_string":
        gap = re.sub(rb"\\\r?\n", b"", gap).strip()
    elif around == "jsx_element" and b"\n" in gap:
        gap = gap.strip()
    return [Term("text", text=gap.decode(errors="replace"), is_token=True)] if gap else []


def _without_last_comma(children: list[Term], is_list: bool) -> list[Term]:
    if len(children) < 3:
        return children
    at = len(children) - (2 if children[-1].kind in (")", "]", "}") else 1)
    is_last = children[at].kind == "," and not children[at - 1].is_token
    if is_last and (is_list or any(x.kind == "," for x in children[:at])):
        del children[at]
    return children
