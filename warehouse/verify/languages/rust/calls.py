"""Rust's paths and calls."""

import math
import re
import sys
from abc import abstractmethod
from collections import ChainMap
from collections.abc import Callable, Sequence
from functools import partial

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.ir import code
from warehouse.verify.ir import types as ir
from warehouse.verify.ir.code import Const, Value
from warehouse.verify.ir.walking import assigned_by, statements_in
from warehouse.verify.languages.flattened import (
    Fields,
    Place,
    Variables,
    child,
    has_token,
    new_variables,
    parts,
    prefixed,
    refuse,
    spelling,
    zeros,
)
from warehouse.verify.languages.rust import types
from warehouse.verify.languages.rust.context import IS_DEBUG, NOTHING
from warehouse.verify.languages.rust.methods import Methods
from warehouse.verify.languages.rust.module import parameters_of
from warehouse.verify.languages.rust.operators import split_number
from warehouse.verify.languages.rust.places import ZERO, Unseen, range_ends
from warehouse.verify.languages.rust.signatures import is_in_record, signature_of
from warehouse.verify.languages.rust.types import PRIMITIVES, Located, Operand, Ty, is_owned

_FLOATS = {"NAN": math.nan, "INFINITY": math.inf, "NEG_INFINITY": -math.inf}
_DOUBLES = {"MAX": sys.float_info.max, "EPSILON": sys.float_info.epsilon, "consts::PI": math.pi}
_NO_TRAIT_HIDES = "no trait's method hides a standard or inherent one"


class Calls(Methods):
    @abstractmethod
    def lower_callee(self, key: str) -> bool:
        """Whether it is now among the unit's functions."""

    def operands(self, nodes: Sequence[Node], kinds: Sequence[Ty | None] = ()) -> list[Operand]:
        """Each is dropped if a later one leaves early."""
        held: list[Located | Operand] = []
        for node, kind in zip(nodes, [*kinds, *[None] * len(nodes)], strict=False):
            value = self.given(node, kind) if kind else self.value(node)
            is_at_risk = node != nodes[-1] and any(map(is_owned, value.type.slots))
            held.append(self.located(value) if is_at_risk else value)
        return [self.read(x) for x in held]

    def for_outside(self, nodes: list[Node]) -> list[Operand]:
        """A bare number is passed as it is spelled, since its type is the callee's to choose."""
        rest = iter(self.operands([x for x in nodes if not is_spelled(x)]))
        return [spelled(x) if is_spelled(x) else next(rest) for x in nodes]

    def with_receiver(self, on: Located, evaluate: Callable[[], list[Operand]]) -> list[Operand]:
        """Unseen code may copy its receiver before the arguments run, so that moment counts too."""
        args: list[Operand] = []
        body = self.b.written(lambda: args.extend(evaluate()))
        if any(_may_change(on.place, x) for x in statements_in(body)):
            self.outside("receiver", [handle(on)], types.UNIT)
        for each in body:
            self.b.emit(each)
        return [handle(on), *args]

    def path_value(self, node: Node) -> Operand:
        path = self.own_path(node)
        owner, _, name = path.removeprefix("std::").partition("::")
        if owner not in self.module.names and (found := _limit(PRIMITIVES.get(owner), name)):
            return found
        item = self.module.declared.get(path)
        if item and item.type == "const_item" and path not in (*self.unit.open, *self.generics):
            return self._constant(path, item)
        if made := self.constructor(node):
            kind, position = made
            if not (kind if position is None else kind.args[position]).args:
                return Operand(kind) if position is None else self.variant(kind, position)
        self.unit.relies_on.add(path.rpartition("::")[2])
        return self.unseen(node, f"the name {path}", [])

    def own_path(self, node: Node) -> str:
        path, own = self.module.path(node), self.generics.get("Self")
        if path.partition("::")[0] in self.generics.keys() - {"Self"}:
            return f"parameter {path}"
        return (
            path.replace("Self", own.head, 1)
            if own and own.head and re.match(r"Self\b", path)
            else path
        )

    def constructor(self, node: Node) -> tuple[Ty, int | None] | None:
        """A struct, or an enum and one of its variants."""
        owner, _, name = self.module.path(node).rpartition("::")
        first, second = (self.types.hole((node.id, x)) for x in range(2))
        holes = {"std::option::Option": [first], "std::result::Result": [first, second]}
        if "<" in owner:
            return None
        kind = self.module.named(owner or name, holes.get(owner, []), self.generics)
        if owner:
            return (
                (kind, kind.labels.index(name))
                if kind.kind == "enum" and name in kind.labels
                else None
            )
        return (kind, None) if kind.kind == "struct" else None

    def call(self, node: Node) -> Operand:
        function, args = child(node, "function"), parts(child(node, "arguments"))
        given = ""
        if function.type == "generic_function":
            function, given = (
                child(function, "function"),
                spelling(child(function, "type_arguments")),
            )
        if function.type == "field_expression":
            return self._method(node, function, given, args)
        if (
            function.type not in ("identifier", "scoped_identifier")
            or text_of(function) in self.scope
        ):
            callee = self.followed(self.find(function))
            operands = self.with_receiver(callee, partial(self.for_outside, args))
            return self.unseen(node, "call", operands)
        path = self.own_path(function) + given
        if not given and (made := self.constructor(function)):
            kind, position = made
            items = self.operands(args, (kind if position is None else kind.args[position]).args)
            return self.built(kind, position, items)
        key = re.sub("<.*>::", "::", path) if text_of(function).startswith("Self") else path
        if found := self._standard(node, path, args) or self._declared(key, None, args):
            return found
        self.unit.relies_on.add(self.module.path(function).rpartition("::")[2])
        is_real = "::" not in path and not any(map(is_spelled, args))
        return self.unseen(node, path, self.for_outside(args), is_real=is_real)

    def built(self, kind: Ty, position: int | None, items: Sequence[Operand]) -> Operand:
        if kind.has_drop:
            refuse("a value whose type implements `Drop`")
        kind, row = self.types.resolved(kind), tuple(x for y in items for x in self.row_of(y))
        return Operand(kind, row) if position is None else self.variant(kind, position, row)

    def new_vector(self, element: Ty, length: Value, fill: Operand | None = None) -> Operand:
        kind = types.sequence("vec", self.types.resolved(element))
        if kind.kind != "vec" or (fill and not fill.row):
            refuse(f"a new Vec of {element.name}")
        self.assume("memory does not run out")
        first = fill.one if fill else zeros(kind.inner.slots)[0]
        return Operand(kind, (self.b.let("new_array", length, first, to=kind.slots[0].type),))

    def _constant(self, path: str, item: Node) -> Operand:
        outer = self.scope, self.generics
        self.scope, self.generics = ChainMap(), self.module.generics_of(item)
        self.unit.open.add(path)
        try:
            found = self.given(child(item, "value"), self.type(child(item, "type")))
        finally:
            self.scope, self.generics = outer
            self.unit.open.remove(path)
        self.unit.covers.add(path.rpartition("::")[2])
        return found

    def _standard(self, node: Node, path: str, args: list[Node]) -> Operand | None:
        owner, _, name = path.rpartition("::")
        if path == "std::vec::Vec::new":
            element = self.types.hole(node.id)
            return (
                self.new_vector(element, ZERO)
                if element.is_scalar or element.kind == "hole"
                else None
            )
        if path in ("std::cmp::min", "std::cmp::max"):
            left, right = self.operands(args)
            if not (isinstance(left.type.scalar, ir.Int) or isinstance(right.type.scalar, ir.Int)):
                return self.unseen(node, path, [left, right])
            return self.extreme(
                name, self.coerced(left, right.type), self.coerced(right, left.type)
            )
        if path in ("std::mem::swap", "std::mem::replace"):
            return self._exchange(node, path, *self.operands(args))
        if path == "std::mem::drop":
            value = self.value(args[0])
            self.full(lambda: value.target or self.located(value))
            return NOTHING
        if name == "from" and owner in PRIMITIVES and owner not in self.module.names:
            value, to = self.value(args[0]), PRIMITIVES[owner]
            is_exact = value.type.is_scalar and value.type.kind != "hole" and to.kind != "bool"
            is_exact = is_exact and (value.type.kind, to.kind) != ("bool", "float")
            return self.converted(value, to) if is_exact else self.outside(path, [value], to)
        return None

    def _exchange(self, node: Node, path: str, first: Operand, second: Operand) -> Operand:
        if not first.target or (path.endswith("swap") and not second.target):
            return self.unseen(node, path, [first, second])
        b, place = self.b, first.target.place
        old = Operand(first.target.type, self.valid(first.target.type, place.load(b)))
        if second.target and path.endswith("swap"):
            self.types.unify(first.type, second.type)
            place.store(b, second.target.place.load(b))
            second.target.place.store(b, old.row)
            return NOTHING
        place.store(b, self.row_of(self.coerced(second, old.type)))
        return old

    def _method(self, node: Node, function: Node, given: str, args: list[Node]) -> Operand:
        name, receiver = text_of(child(function, "field")), self.find(child(function, "value"))
        on, is_direct = self.followed(receiver), receiver.type.kind not in ("&", "&mut")
        # These take `self` by value, so on a reference they compare references.
        is_ambiguous = name in ("min", "max", "clamp") and not is_direct
        found = None if given or is_ambiguous else self.standard_method(on, name, args)
        is_unsure = given or self.is_unseen(on) or name in self.module.trait_methods
        if not (found or is_unsure) and on.type.kind in ("struct", "enum"):
            found = self._declared(f"{on.type.head.partition('<')[0]}::{name}", on, args)
        if found:
            self.assume(_NO_TRAIT_HIDES)
            return found
        self.unit.relies_on.add(name)
        label = f"{'' if is_direct else receiver.type.name} .{name}{given}".lstrip()
        return self.unseen(node, label, self.with_receiver(on, partial(self.for_outside, args)))

    def _declared(self, key: str, receiver: Located | None, nodes: list[Node]) -> Operand | None:
        item = self.module.declared.get(key)
        if not item or not _is_simple(item):
            return None
        generics = self.module.generics_of(item)
        own = receiver.type if receiver else self.generics.get("Self")
        if (len(generics) > 1 or receiver) and not (own and own.name == generics["Self"].name):
            return None
        params, result = signature_of(self.module, item)
        kinds = [kind for _, kind in params]
        if len(kinds) != len(nodes) + bool(receiver):
            return None
        args = []
        if receiver:
            if params[0][0].type != "self_parameter":
                return None
            is_borrowed = (first := kinds.pop(0)).kind in ("&", "&mut")
            args = [
                self.borrowed(receiver, is_mutable=first.kind == "&mut")
                if is_borrowed
                else self.take(receiver)
            ]
        args += self.operands(nodes, kinds)
        can_pass = all(is_in_record(x.type) == bool(x.target) for x in args)
        if not (can_pass and self.lower_callee(key)):
            self.unit.relies_on.add(key.rpartition("::")[2])
            return self.outside(key, args, result)
        self.unit.covers.add(key.rpartition("::")[2])
        return self._inlined(key, args, result)

    def _inlined(self, key: str, args: list[Operand], result: Ty) -> Operand:
        """Nothing else can see what is borrowed mutably, so it is copied in and back out."""
        b, row, copies = self.b, list[Value](), list[tuple[Fields, Located]]()
        for each in args:
            if (target := each.target) and not target.record:
                record = b.let("new_record", to=ir.Record(target.type.name))
                copies.append((Fields(record, prefixed("*", target.type.slots)), target))
                copies[-1][0].store(b, target.place.load(b))
                row.append(record)
            else:
                row += [target.record] if target and target.record else each.row
        found = new_variables(b, result.slots)
        call = code.Call(found, key, (*row, IS_DEBUG))

        def copy_back() -> None:
            for copy, to in copies:
                to.place.store(b, copy.load(b))

        back = b.written(copy_back)
        b.emit(code.Try((call,), cleanup=back) if back else call)
        return Operand(result, found)


def handle(found: Located) -> Operand:
    """For code that may borrow it in either way, or move it."""
    return Operand(found.type, target=found)


def _may_change(place: Place, step: code.Statement) -> bool:
    if isinstance(place, Variables):
        return any(x in place.row for x in assigned_by(step))
    if isinstance(step, code.Call | code.Outside) and not isinstance(place, Unseen):
        return any(isinstance(x.type, ir.Record | ir.Array) for x in step.args)
    return not isinstance(step, code.Let | code.Pure | code.GetField | code.If | code.Raise) or (
        isinstance(place, Unseen) and _may_change(place.base.place, step)
    )


def is_spelled(node: Node) -> bool:
    if node.type == "range_expression":
        return all(x is None or is_spelled(x) for x in range_ends(node))
    if node.type == "unary_expression" and has_token(node, "-"):
        return is_spelled(parts(node)[0])
    return node.type in ("integer_literal", "float_literal") and not split_number(node)[1]


def spelled(node: Node) -> Operand:
    return Operand(Ty("never", f"the literal {spelling(node)}"))


def _is_simple(item: Node) -> bool:
    """Whether it is a function whose signature gives the types of every call."""
    words = {x for each in item.children[:-1] for x in spelling(each).split()}
    is_function = item.type == "function_item"
    return is_function and not parameters_of(item) and not words & {"impl", "async"}


def _limit(kind: Ty | None, name: str) -> Operand | None:
    if kind and name == "BITS" and isinstance(kind.scalar, ir.Int):
        return Operand(types.U32, (Const(kind.scalar.bits, ir.UINT32),))
    known: dict[str, float] = {}
    if kind and kind.kind == "int" and isinstance(kind.scalar, ir.Int):
        known = {"MIN": kind.scalar.least, "MAX": kind.scalar.greatest}
    elif kind and kind.kind == "float":
        known = _FLOATS | (_DOUBLES if kind.head == "f64" else {})
    return Operand(kind, (Const(known[name], kind.scalar),)) if kind and name in known else None
