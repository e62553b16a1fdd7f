"""The walk over a marked tree, and the scopes that it passes through."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import ClassVar

from tree_sitter import Node, Parser, Range

from warehouse.graph.expressions import NOTHING, UNKNOWN, Expr, Text, Tuple
from warehouse.graph.facts import Definition, Facts
from warehouse.graph.languages.tagged import names
from warehouse.graph.languages.tagged.captures import MOST_DEPTH, Mark, language_for, marks_in
from warehouse.graph.lowering import TOO_DEEP, Lowering
from warehouse.graph.syntax import parser_for, text_of

MOST_NESTED_EXPANSIONS = 12  # Each parses its contents again.


@dataclass(frozen=True, slots=True)
class Dialect:
    queries: tuple[str, ...]
    constructor: str = ""  # Its name, where that is not the class's.
    members_in_scope: bool = False  # Whether a bare name can mean a member of the class around it.
    nested_functions_capture: bool = False
    nested_namespaces: bool = False  # Whether code in `a.b` sees the names in `a`.
    absolute_imports: bool = False
    capitals_are_constants: bool = False  # Then a pattern compares with them instead of binding.
    noise: re.Pattern[bytes] | None = None  # Its last group is blanked out before parsing.


@dataclass(slots=True)
class Frame:
    """A scope whose names the linker looks up: a file, namespace, type or function."""

    key: str
    prefix: str  # Of the keys of what is defined here.
    holder: Expr = NOTHING  # The namespace or type whose members are in scope.
    this: Expr = UNKNOWN
    type_name: str = ""  # If what is defined here is a member.
    definition: Definition | None = None
    extends: Expr | None = None  # The type that gains what is defined here.
    is_code: bool = False
    flags: tuple[str, ...] = ()  # For all that is defined here.
    also_in: "Frame | None" = None  # Where a plain enum's members are seen too.


class ScopedLowering(Lowering):
    """Has an `as_<role>` method for each role, which returns the node's value if it has one."""

    dialect: ClassVar[Dialect]

    def __init__(self, grammar: str, source: bytes) -> None:
        super().__init__(grammar, source)
        self.marks: dict[int, Mark] = {}
        self.taken: set[int] = set()  # Nodes that were dealt with as a part of another.
        self.lists: dict[str, list[Expr]] = defaultdict(list)  # Bindings that grow.
        self.locals: set[str] = set()
        self.top = self.frame = self.recorded(Frame("", "", names.namespace("")), "")
        self._parsed = source
        self._roots: list[Node] = []  # Ids are unique only while their trees live.
        self._depth = self._expansions = 0

    def parse(self) -> Node:
        if self.dialect.noise:
            self._parsed = self.dialect.noise.sub(_blanked, self.source)
        if not self._parsed.endswith(b"\n"):  # C's grammar wants one after a directive.
            self._parsed += b"\n"
        return parser_for(self.grammar).parse(self._parsed).root_node

    def lower(self, root: Node) -> Facts:
        self._mark(root)
        return super().lower(root)

    def reset(self) -> None:
        super().reset()
        self.frame, self.locals = self.top, set()
        self._depth = self._expansions = 0

    def end(self) -> None:
        self.bindings |= {key: Tuple(tuple(dict.fromkeys(x))) for key, x in self.lists.items()}

    def visit(self, node: Node | None) -> Expr:
        if node is None or node.id in self.taken:
            return UNKNOWN
        if self._depth >= MOST_DEPTH - 1:
            self.problem = TOO_DEEP
            return UNKNOWN
        self._depth += 1
        value = None
        if mark := self.marks.get(node.id):
            handler: Callable[[Node, Mark], Expr | None]
            handler = getattr(self, f"as_{mark.role.partition('.')[0]}")
            value = handler(node, mark)
        else:
            self.visit_children(node)
        self._depth -= 1
        return value or UNKNOWN

    def visit_children(self, node: Node) -> None:
        for child in node.named_children:
            self.visit(child)

    def take(self, node: Node | None) -> Expr:
        """Visit a part ahead of its turn."""
        value = self.visit(node)
        if node:
            self.taken.add(node.id)
        return value

    def take_text(self, node: Node) -> str:
        self.taken.add(node.id)
        return text_of(node).strip("`")

    def role_of(self, node: Node) -> str:
        mark = self.marks.get(node.id)
        return mark.role if mark else ""

    def unwrap(self, node: Node) -> tuple[Node, Node | None]:
        """The name inside a declarator or generic type, and its parameters if it is a function."""
        parameters = None
        while self.role_of(node) in ("wrapper", "pointer"):
            mark = self.marks[node.id]
            parameters = None if mark.role == "pointer" else mark.one("parameters") or parameters
            node = mark.parts["inner"][0]
        return node, parameters

    def recorded(self, frame: Frame, outer: str) -> Frame:
        self.bindings[names.frame_key(frame.key)] = Tuple((Text(outer), frame.holder, frame.this))
        return frame

    @contextmanager
    def inside(self, frame: Frame, sees_locals: bool = True) -> Iterator[None]:
        outer, owner, outer_locals = self.frame, self.owner, self.locals
        self.frame = frame if frame.key == outer.key else self.recorded(frame, outer.key)
        self.owner = frame.definition.key if frame.definition else owner
        self.locals = set(outer_locals) if sees_locals else set()
        yield
        self.frame, self.owner, self.locals = outer, owner, outer_locals

    def bind_locals(self, pattern: Node) -> None:
        pending = [pattern]
        while pending:
            node = self.unwrap(pending.pop())[0]
            role = self.role_of(node)
            if not role or (node == pattern and role == "binding"):
                pending += node.named_children
            elif role in ("read", "send") and not self._is_constant(node):
                self.locals.add(self.take_text(node))

    def _is_constant(self, name: Node) -> bool:
        return self.dialect.capitals_are_constants and text_of(name)[:1].isupper()

    def as_binding(self, node: Node, mark: Mark) -> None:
        self.take(mark.one("value"))  # It still sees what the pattern is about to shadow.
        for pattern in mark.all("pattern"):
            self.bind_locals(pattern)
        self.visit_children(node)

    def as_parameter(self, node: Node, mark: Mark) -> None:
        if not node.named_child_count:
            self.locals.add(text_of(node))
        self.as_binding(node, mark)

    def as_block(self, node: Node, mark: Mark) -> None:
        outer, self.locals = self.locals, set(self.locals)
        self.as_binding(node, mark)
        self.locals = outer

    def as_type_parameter(self, node: Node, mark: Mark) -> None:
        self.locals.add(names.wanted(names.TYPE, text_of(node)))

    def as_skip(self, node: Node, mark: Mark) -> None:
        pass

    def as_expansion(self, node: Node, mark: Mark) -> None:
        if self._expansions >= MOST_NESTED_EXPANSIONS:
            self.problem = TOO_DEEP
            return
        span = Range(node.start_point, node.end_point, node.start_byte, node.end_byte)
        parser = Parser(language_for(self.grammar), included_ranges=[span])
        root = parser.parse(self._parsed).root_node
        code = root.named_child(0) if root.named_child_count == 1 else None
        if code and code.is_error and code.named_child_count == 1:
            code = code.named_child(0)  # An expression that lacks only its semicolon.
        if code and not code.is_error and not any(x.has_error for x in code.named_children):
            self._mark(root)
            self._expansions += 1
            self.visit(code)
            self._expansions -= 1

    def _mark(self, root: Node) -> None:
        self._roots.append(root)
        self.marks |= marks_in(root, self.grammar, self.dialect.queries)


def _blanked(match: re.Match[bytes]) -> bytes:
    start, end = (at - match.start() for at in match.span(match.lastindex or 0))
    return match[0][:start] + re.sub(rb"\S", b" ", match[0][start:end]) + match[0][end:]
