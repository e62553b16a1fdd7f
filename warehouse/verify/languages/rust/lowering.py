"""Lowers a Rust function, with the callees that its module declares."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.ir import code
from warehouse.verify.ir import types as ir
from warehouse.verify.ir.builder import TRUE, UnsupportedError
from warehouse.verify.ir.code import Program, Var
from warehouse.verify.ir.walking import statements_in
from warehouse.verify.languages.flattened import (
    Fields,
    child,
    has_token,
    prefixed,
    refuse,
    spelling,
)
from warehouse.verify.languages.rust.context import IS_DEBUG, Unit
from warehouse.verify.languages.rust.control import Control
from warehouse.verify.languages.rust.inference import Inference
from warehouse.verify.languages.rust.module import Module, attributes, is_plain
from warehouse.verify.languages.rust.signatures import is_in_record, signature_of
from warehouse.verify.languages.rust.types import Located, Operand, Ty
from warehouse.verify.sources import Subject

_MOST_CALLEES, _MOST_PASSES = 24, 30
_BOTH_BUILDS = "overflow panics in a debug build and wraps in a release build; both are checked"


def readings(old: Subject, new: Subject) -> Iterator[tuple[Program, Program]]:
    units = [_unit(x.node) for x in (old, new)]
    if _interface(units[0].module, old.node) != _interface(units[1].module, new.node):
        refuse("a change of signature")
    entries = [_lowered(unit, x.node) for unit, x in zip(units, (old, new), strict=True)]
    depends_on_build = any(x.depends_on_build for x in units)
    before, after = (_program(*x, depends_on_build) for x in zip(units, entries, strict=True))
    yield before, after


def _unit(function: Node) -> Unit:
    def length_of(node: Node) -> int | None:
        inference, found = Inference(), None
        for _ in range(2):  # The first pass finds the literal's type.
            lowering = _Function(unit, inference, {})
            found = lowering.full(partial(lowering.whole_number, node))
        return found

    unit = Unit(Module(function, length_of))
    return unit


def _interface(module: Module, function: Node) -> object:
    params, result = signature_of(module, function)
    block = function.parent and function.parent.parent
    bounds = [
        spelling(x)
        for each in (function, block)
        for x in (each.children if each else ())
        if x.type in ("type_parameters", "where_clause", "function_modifiers")
    ]
    conditions = [x for x in attributes(function) if x.startswith(("cfg", "track_caller"))]
    return [kind for _, kind in params], result, bounds, conditions


def _program(unit: Unit, entry: code.Function, depends_on_build: bool) -> Program:
    assumptions = ["`usize` has 64 bits, and where a value lies in memory does not matter"]
    if depends_on_build:
        assumptions.append(_BOTH_BUILDS)
    else:
        body = (code.Let(IS_DEBUG, "copy", (TRUE,)), *entry.body)
        entry = replace(entry, params=entry.params[:-1], body=body)
    if unit.module.has_glob:
        assumptions.append("a `use ...::*` hides no standard name")
    if unit.module.has_types:
        assumptions.append("no other file implements `Drop` for a type that is declared here")
    bodies = (x.body for x in (entry, *unit.functions.values()))
    if any(isinstance(x, code.Raise) for body in bodies for x in statements_in(body)):
        assumptions.append("what Rust itself puts in a panic's message does not matter")
    names = frozenset(unit.covers), frozenset(unit.relies_on)
    said = (*assumptions, *unit.assumptions)
    return Program(entry, unit.functions, said, *names, inputs_may_alias=False)


def _lowered(unit: Unit, node: Node) -> code.Function:
    modifiers = next((text_of(x) for x in node.children if x.type == "function_modifiers"), "const")
    if modifiers != "const":
        refuse(f"a function that is `{modifiers}`")
    if not is_plain(node, also="cfg"):
        refuse("an attribute that may rewrite the function")
    inference, generics = Inference(), unit.module.generics_of(node)
    for _ in range(_MOST_PASSES):
        known = len(inference.filled)
        inference.begin_pass()
        try:
            function = _Function(unit, inference, generics).lowered(node)
        except UnsupportedError:
            if len(inference.filled) == known:
                raise
        else:
            if len(inference.filled) == known and not inference.take_defaults():
                return function
    return refuse("types that take too long to infer")


class _Function(Control):
    def lowered(self, node: Node) -> code.Function:
        (declared, self.result), params = signature_of(self.module, node), list[Var]()

        def write() -> None:
            for at, (each, kind) in enumerate(declared):
                pattern = each.child_by_field_name("pattern")
                name = text_of(pattern) if pattern else "self"
                is_named = name.isidentifier() and name != "_"
                value = self._received(name if is_named else f"#{at + 1}", kind, params)
                if kind.kind not in ("&", "&mut") and "mut" in text_of(node):
                    value = self._hidden_from_caller(value)
                is_mutable = has_token(each, "mutable_specifier") and not has_token(each, "&")
                if pattern and not is_named:
                    self.bind(pattern, value if value.target else self.own(value, "locals"))
                else:
                    self.declare(name, value, is_mutable=is_mutable)
            # Parameters outlive the temporaries of the last expression.
            self.full(lambda: self.give_back(self.value(child(node, "body"))))

        body = self.b.written(lambda: self.nested(write))
        return code.Function(text_of(child(node, "name")), (*params, IS_DEBUG), body)

    def _received(self, name: str, kind: Ty, params: list[Var]) -> Operand:
        if not is_in_record(kind):
            row = tuple(Var(name + x.path, x.type) for x in kind.slots)
            params += row
            return Operand(kind, self.valid(kind, row))
        params.append(record := Var(name, ir.Record(kind.inner.name)))
        place = Fields(record, prefixed("*", kind.inner.slots))
        if any(" is " in x.path for x in place.slots):  # So that writing it back changes nothing.
            place.store(self.b, self.valid(kind.inner, place.load(self.b)))
        return Operand(kind, target=Located(kind.inner, place, record=record))

    def _hidden_from_caller(self, value: Operand) -> Operand:
        """A write to a Vec that was moved here is not a write to an argument."""
        has_vector = any(isinstance(x.type, ir.Array) for x in value.row)
        return self.outside("moved", [value], value.type) if has_vector else value

    def lower_callee(self, key: str) -> bool:
        unit = self.unit
        if key not in unit.open and len(unit.open) < _MOST_CALLEES:
            unit.open.add(key)
            with suppress(UnsupportedError):
                unit.functions[key] = _lowered(unit, self.module.declared[key])
        return key in unit.functions
