"""One file under inspection, and the rows found in it."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any

from tree_sitter import Node

from warehouse.graph.expressions import Call, Expr, Local
from warehouse.graph.facts import FUNCTION_KINDS, Definition, Reference
from warehouse.graph.frameworks.code import Code
from warehouse.graph.frameworks.parts import Part, Place
from warehouse.graph.languages import language_of
from warehouse.graph.linking.linker import Linker
from warehouse.graph.linking.project import File
from warehouse.graph.syntax import parser_for, text_of

_BRANCHES = {
    *("if_statement", "ternary_expression", "conditional_expression", "binary_expression"),
    *("boolean_operator", "switch_statement", "expression_switch_statement", "match_statement"),
    *("except_clause", "catch_clause"),
}


class Scan:
    def __init__(
        self, linker: Linker, file: File, references: list[Reference], names: Collection[str]
    ) -> None:
        self.linker = linker
        self.file = file
        self.references = references
        self.rows: dict[str, list[tuple[Any, ...]]] = defaultdict(list)
        self.parts: list[Part] = []
        # One pass serves every framework: most files have nothing for any of them.
        self._mentions = [each for each in references if each.name in names]
        self._mentioned = {each.name for each in self._mentions}

    def calls(self, names: Collection[str]) -> list[tuple[Reference, Code]]:
        """The calls and decorators of these names, in the order in which they run."""
        if self._mentioned.isdisjoint(names):
            return []
        named = (each for each in self._mentions if each.name in names)
        return [(each, self.code(each.expr)) for each in named if type(each.expr) is Call]

    def calls_on(self, line: int) -> list[Reference]:
        """Of any name. The outermost comes last."""
        return [each for each in self.references if each.line == line and each.kind == "call"]

    def mentions(self, *names: str) -> bool:
        return not self._mentioned.isdisjoint(names)

    def returned(self, function: Definition) -> Code | None:
        """The variable or call in a function's only return statement."""
        node = self.syntax.descendant_for_byte_range(function.start_byte, function.end_byte)
        while node and not node.child_by_field_name("body"):  # Past `export` and decorators.
            node = node.named_children[-1] if node.named_children else None
        returns = list(_returns_in(node)) if node else []
        if len(returns) != 1:
            return None
        variable = f"{function.key}:{text_of(returns[0]).removeprefix('return').strip(' ;')}"
        if variable in self.file.facts.bindings:
            return self.code(Local(variable))
        calls = self.calls_on(returns[0].start_point[0] + 1)
        return self.code(calls[-1].expr) if calls else None

    def code(self, expr: Expr) -> Code:
        return Code(self.linker, self.file, expr)

    def add_row(self, table: str, line: int, *columns: object) -> None:
        self.rows[table].append((self.file.path, line, *columns))

    def definition(self, key: str) -> Definition | None:
        symbol = self.file.symbol(key)
        return symbol.definition if symbol else None

    def place(self, reference: Reference) -> Place:
        owner = self.definition(reference.owner)
        if owner and reference.kind == "decorator":
            owner = self.definition(owner.parent)
        while owner and owner.kind not in FUNCTION_KINDS:
            owner = self.definition(owner.parent)
        order = self._positions[id(reference)]
        return Place(self.file.path, owner.key if owner else "", reference.line, order)

    def is_conditional(self, reference: Reference) -> bool:
        """Whether a call stands in a branch. Parses the file again, so it is for rare calls."""
        scope = self.definition(self.place(reference).scope)
        first_row = scope.start_line - 1 if scope else 0
        for node in self.nodes_on(reference.line):
            if node.type in _BRANCHES and node.start_point[0] >= first_row:
                return True
        return False

    def nodes_on(self, line: int) -> Iterator[Node]:
        """The statements and expressions that span a line."""
        pending = [self.syntax]
        while pending:
            node = pending.pop()
            yield node
            pending += (
                child
                for child in node.named_children
                if child.start_point[0] < line <= child.end_point[0] + 1
                # What merely stands inside the arguments decides nothing about the call.
                and not (child.start_point[0] == line - 1 and "argument" in child.type)
            )

    @cached_property
    def has_tests(self) -> bool:
        path, rules = self.file.path, self.file.rules
        definitions = self.file.facts.definitions
        return path.endswith("conftest.py") or any(rules.is_test(path, x) for x in definitions)

    @cached_property
    def syntax(self) -> Node:
        language = language_of(self.file.path)
        assert language
        source = (self.linker.project.text(self.file.path) or "").encode()
        return parser_for(language.grammar).parse(source).root_node

    @cached_property
    def _positions(self) -> dict[int, int]:
        return {id(reference): position for position, reference in enumerate(self.references)}


def _returns_in(node: Node) -> Iterator[Node]:
    for child in node.named_children:
        if child.type == "return_statement":
            yield child
        elif not child.child_by_field_name("parameters"):  # A nested function's are its own.
            yield from _returns_in(child)
