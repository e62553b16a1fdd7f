"""Lowers a Go function, with the callees that its package is seen to declare."""

from collections.abc import Iterator

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.ir import code
from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.ir.code import Program, Var
from warehouse.verify.languages.flattened import child, descendants, refuse, spelling, zeros
from warehouse.verify.languages.go.context import StartAgain, Unit
from warehouse.verify.languages.go.package import Package, type_parameters
from warehouse.verify.languages.go.statements import Statements, statements_of
from warehouse.verify.languages.go.types import GoType, Operand
from warehouse.verify.sources import Subject

_MOST_CALLEES = 24
_ACTS_FROM_AFAR = {
    "func_literal": "a closure",
    "go_statement": "a goroutine",
    "goto_statement": "`goto`",
    "type_declaration": "a local type",
}


def readings(old: Subject, new: Subject) -> Iterator[tuple[Program, Program]]:
    slice_uses: set[str] = set()  # Shared, so that both versions model elements or neither does.
    (before, old_type), (after, new_type) = (_program(x, slice_uses) for x in (old, new))
    if old_type != new_type:
        refuse("a change of signature")
    yield _program(old, slice_uses)[0] if len(slice_uses) == 2 else before, after


def _program(subject: Subject, slice_uses: set[str]) -> tuple[Program, object]:
    def length_of(node: Node) -> int | None:
        around: Node | None = node
        while around and around.type != "block":
            around = around.parent
        inside = descendants(subject.node if around else node)
        if around and node.type != "int_literal" and any(x.type == "const_spec" for x in inside):
            return None  # A local constant may hide the package's.
        return _Function(unit).whole_number(node)

    package, boxed = Package(subject, length_of), set[int]()
    while True:
        unit = Unit(package, boxed, slice_uses, assumptions=["`int` has 64 bits"])
        try:
            entry = _Function(unit).lowered(subject.node)
        except StartAgain:
            continue
        params, results, is_variadic = package.signature(subject.node)
        generics = spelling(subject.node.child_by_field_name("type_parameters"))
        shapes = [[(x.type.name, x.type.slots) for x in each] for each in (params, results)]
        assumptions = tuple(dict.fromkeys(unit.assumptions))
        names = frozenset(unit.covers), frozenset(unit.relies_on)
        program = Program(entry, unit.functions, assumptions, *names)
        return program, (shapes, is_variadic, generics, type_parameters(subject.node))


class _Function(Statements):
    def lowered(self, node: Node) -> code.Function:
        body = child(node, "body")
        for each in descendants(body):
            if each.type in _ACTS_FROM_AFAR:
                refuse(_ACTS_FROM_AFAR[each.type])
        signature, params = self.package.signature(node), list[Var]()

        def write() -> None:
            for at, (name, kind) in enumerate(signature.params):
                label = text_of(name) if name and text_of(name) != "_" else f"#{at + 1}"
                row = tuple(Var(label + x.path, x.type) for x in kind.slots)
                params.extend(row)
                self.declare(name, Operand(kind, row))
            self.results = [
                self.declare(name, self.blank(name, kind)) for name, kind in signature.results
            ]
            inner = self.b.written(lambda: self.run(statements_of(body), may_defer=True))
            self.b.emit(code.Block(self.end, inner))
            self.b.emit(code.Return(tuple(x for each in self.results for x in self.load(each).row)))

        written = self.b.written(write)
        return code.Function(text_of(child(node, "name")), tuple(params), written)

    def blank(self, name: Node | None, kind: GoType) -> Operand:
        """An unnamed result is always set before it is read."""
        return self.zero(kind) if name else Operand(kind, zeros(kind.slots))

    def lower_callee(self, key: str) -> bool:
        unit = self.unit
        if key in unit.functions:
            return True
        if key in unit.open or len(unit.functions) + len(unit.open) > _MOST_CALLEES:
            return False
        unit.open.add(key)
        callee = _Function(unit)
        try:
            function = callee.lowered(self.package.declared[key])
        except UnsupportedError:
            return False
        finally:
            unit.open.remove(key)
        if callee.is_whole:
            unit.functions[key] = function
        return callee.is_whole
