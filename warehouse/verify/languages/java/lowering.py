"""Lowers a Java method or constructor, with the callees that are surely the ones that run."""

from collections.abc import Iterator, Mapping

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.ir import code
from warehouse.verify.ir import types as ir
from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.ir.code import Program, Var
from warehouse.verify.ir.walking import statements_in
from warehouse.verify.languages.flattened import child, parts, refuse, spelling
from warehouse.verify.languages.java.classes import DECLARATIONS, Method, modifiers_of
from warehouse.verify.languages.java.context import Unit
from warehouse.verify.languages.java.literals import zero
from warehouse.verify.languages.java.statements import Statements
from warehouse.verify.languages.java.types import VOID, Operand
from warehouse.verify.sources import Subject

_MOST_CALLEES = 24


class _StartAgain(Exception):
    """A callee that others may already call turned out not to lower whole."""


def readings(old: Subject, new: Subject) -> Iterator[tuple[Program, Program]]:
    was, now = map(_top_classes, (old, new))
    gone, come = was - now, now - was
    renamed = {come.pop(): gone.pop()} if len(gone) == len(come) == 1 else {}
    (before, old_shape), (after, new_shape) = _program(old, {}), _program(new, renamed)
    if old_shape != new_shape:
        refuse("a change of signature")
    yield before, after


def _top_classes(subject: Subject) -> set[str]:
    root = subject.sources.root(subject.path, subject.grammar)
    return {text_of(child(x, "name")) for x in parts(root) if x.type in DECLARATIONS}


def _program(subject: Subject, renamed: Mapping[str, str]) -> tuple[Program, object]:
    refused: set[str] = set()
    while True:
        unit = Unit(subject.sources, renamed, refused)
        method = Method(unit.file(subject.path).class_of(subject.node), subject.node)
        unit.home = method.owner.name
        try:
            entry = _Function(unit, method.owner).lowered(method, is_entry=True)
        except _StartAgain:
            continue
        if unit.widens_strings and unit.compares_objects:
            refuse("`==` on objects that may be strings")
        names = frozenset(unit.covers), frozenset(unit.relies_on)
        generics = spelling(subject.node.child_by_field_name("type_parameters"))
        is_locked = "synchronized" in modifiers_of(subject.node)
        kinds = [each.type for each in method.params], method.result, method.is_variadic
        shape = kinds, generics, method.is_static, is_locked
        return Program(entry, unit.functions, tuple(unit.assumptions), *names), shape


class _Function(Statements):
    def lowered(self, method: Method, *, is_entry: bool = False) -> code.Function:
        self.result = method.result
        params = [Var(name, kind.form) for name, kind in method.params]
        this = Var("this", ir.Record(self.owner.name))
        self.this = None if method.is_static else Operand(self.owner.as_type, this)
        is_constructor = method.node.type != "method_declaration"
        # An object that is being made is no input, so no argument can be it.
        self.made = (this,) if is_entry and is_constructor else ()
        receivers = [] if method.is_static or self.made else [this]

        def write() -> None:
            if self.made:
                self.b.emit(code.Let(this, "new_record", ()))
            for (name, kind), given in zip(method.params, params, strict=True):
                self.declare(name, Operand(kind, given))
            statements = parts(child(method.node, "body"))
            if is_constructor:
                statements = self._begin_construction(statements)
            self.run(statements)
            if self.made:
                self.b.emit(code.Return(self.made))

        return code.Function(method.name, (*receivers, *params), self.b.written(write))

    def _begin_construction(self, statements: list[Node]) -> list[Node]:
        """Gives what is left of a constructor once the superclass and the fields are set up."""
        owner, this = self.owner, self.this
        if not (this and owner.is_plain) or any(each.type == "block" for each in owner.members):
            refuse("this kind of constructor")
        fields = [each for each in owner.fields.values() if "static" not in each.modifiers]
        for each in fields:
            self.store(self.place_of(each, this), zero(each.type))
        calls = [each for each in statements if each.type == "explicit_constructor_invocation"]
        if calls and (calls != statements[:1] or len(parts(calls[0])) != 2):
            refuse("this call of a constructor")
        which = text_of(child(calls[0], "constructor")) if calls else "super"
        if which == "this" or owner.has_superclass:
            args = self.arguments(calls[0]) if calls else []
            self.unit.relies_on.add(owner.written_name)
            self.outside(which, [this, *args], VOID, is_real=True)
        params, self.scope = self.scope, type(self.scope)()
        for each in fields if which == "super" else ():
            if each.value:
                self.store(self.place_of(each, this), self.value_as(each.value, each.type))
        self.scope = params
        return statements[len(calls) :]

    def lower_callee(self, method: Method) -> bool:
        unit, key = self.unit, method.key
        if key in unit.begun or key in unit.refused or len(unit.begun) >= _MOST_CALLEES:
            return key in unit.begun
        unit.begun.add(key)
        try:
            function = _Function(unit, method.owner).lowered(method)
            is_whole = not any(
                isinstance(x, code.Unsupported) for x in statements_in(function.body)
            )
        except UnsupportedError:
            is_whole = False
        if not is_whole:
            unit.refused.add(key)
            raise _StartAgain
        unit.functions[key] = function
        return True
