"""Compares two versions of a file by declaration, in languages whose blocks have braces."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from tree_sitter import Node

from warehouse.graph.syntax import parser_for, text_of

Skip = Callable[[Node], bool]

_TEXT_HOLDERS = ("string", "string_literal", "text_block")


class Declaration(NamedTuple):
    name: str  # Pairs it with its other version.
    node: Node
    head: tuple[str, ...]  # Its tokens, apart from the body.
    body: tuple[str, ...] = ()

    @property
    def tokens(self) -> tuple[str, ...]:
        return self.head + self.body

    @property
    def lines(self) -> tuple[int, int]:
        return self.node.start_point[0] + 1, self.node.end_point[0] + 1


Difference = tuple[Declaration | None, Declaration | None]  # The old and the new.


def parse(grammar: str, text: str | None) -> Node:
    return parser_for(grammar).parse((text or "").encode()).root_node


def is_comment(node: Node) -> bool:
    return node.type.endswith("comment")


def name_of(node: Node) -> str:
    name = node.child_by_field_name("name")
    return text_of(name) if name else ""


def declaration(name: str, node: Node, skip: Skip, body: Node | None = None) -> Declaration:
    head = tokens(node, lambda each: each == body or skip(each))
    return Declaration(name, node, head, tokens(body, skip) if body else ())


def tokens(root: Node, skip: Skip) -> tuple[str, ...]:
    """With the tree's shape, since a line break can end a statement."""
    found: list[str] = []
    pending: list[Node | str] = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            found.append(node)
        elif skip(node):
            continue
        elif node.child_count == 0 or _is_plain_text(node):
            found.append(_spelling(node))
        else:
            parts = _without_spare_marks([each for each in node.children if not skip(each)])
            is_wrapper = len(parts) == 1 or node.type == "parenthesized_expression"
            shown = [x for x in parts if x.is_named or len(parts) == 1] if is_wrapper else parts
            pending += reversed(shown if is_wrapper else ["⟨", *shown, "⟩"])
    return tuple(found)


def _is_plain_text(node: Node) -> bool:
    return node.type.endswith(_TEXT_HOLDERS) and node.type != "template_string"


def _spelling(node: Node) -> str:
    return f'"{text_of(node)[1:-1]}"' if node.type == "string" else text_of(node)


def _without_spare_marks(parts: list[Node]) -> list[Node]:
    """A last semicolon or comma means nothing, unless the comma leaves a hole."""
    if len(parts) > 1 and parts[-1].type == ";" and parts[-2].type != ";":
        return parts[:-1]
    if len(parts) > 2 and parts[-2].type == "," and parts[-3].is_named and not parts[-1].is_named:
        return [*parts[:-2], parts[-1]]
    return parts


def differences(old: Sequence[Declaration], new: Sequence[Declaration]) -> Iterator[Difference]:
    """One that has only moved is paired with its equal, since order can matter."""
    before, after = ([each.tokens for each in version] for version in (old, new))
    matcher = SequenceMatcher(None, before, after, autojunk=False)
    edits = [each for each in matcher.get_opcodes() if each[0] != "equal"]
    added = defaultdict(list)
    for *_, start, end in edits:
        for each in new[start:end]:
            added[each.name].append(each)
    for _, start, end, *_ in edits:
        for each in old[start:end]:
            yield each, added[each.name].pop(0) if added[each.name] else None
    yield from ((None, each) for namesakes in added.values() for each in namesakes)


def first_changed_line(old: Node, new: Node, skip: Skip) -> int:
    """In the old text."""
    for before, after in zip(_leaves(old, skip), _leaves(new, skip), strict=False):
        if before.text != after.text:
            return before.start_point[0] + 1
    return old.start_point[0] + 1


def _leaves(root: Node, skip: Skip) -> Iterator[Node]:
    return (each for each in within(root, skip) if each.child_count == 0)


def within(root: Node, skip: Skip) -> Iterator[Node]:
    pending = [root]
    while pending:
        if not skip(node := pending.pop()):
            yield node
            pending += reversed(node.children)


def without_common_ends(old: Node, new: Node) -> tuple[list[Node], list[Node]]:
    """The children of each, less those that begin or end both to the letter."""
    before, after = deque(old.named_children), deque(new.named_children)
    for end in (0, -1):
        while before and after and before[end].text == after[end].text:
            del before[end], after[end]
    return list(before), list(after)


def at_line(nodes: Iterable[Node], line: int) -> list[Node]:
    return [each for each in nodes if each.start_point[0] < line <= each.end_point[0] + 1]
