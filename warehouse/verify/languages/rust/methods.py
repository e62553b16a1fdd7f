"""The methods of Rust's standard types that we model. Each gives None for one that it does not."""

from collections.abc import Callable
from functools import partial
from typing import cast

from tree_sitter import Node

from warehouse.verify.ir import code
from warehouse.verify.ir import types as ir
from warehouse.verify.ir.code import Const, Value
from warehouse.verify.languages.flattened import Variables, bytes_constant, refuse, zeros
from warehouse.verify.languages.rust import types
from warehouse.verify.languages.rust.context import NOTHING
from warehouse.verify.languages.rust.numbers import panic_with
from warehouse.verify.languages.rust.patterns import Patterns
from warehouse.verify.languages.rust.places import ONE, SEQUENCES, ZERO
from warehouse.verify.languages.rust.types import BOOL, USIZE, Located, Operand, Ty, is_owned

_SYMBOLS = {"add": "+", "sub": "-", "mul": "*", "div": "/", "rem": "%", "shl": "<<", "shr": ">>"}
_FLOAT_FUNCTIONS = {
    **{
        x: x for x in ("abs", "sqrt", "floor", "ceil", "trunc", "round", "sin", "cos", "tan", "exp")
    },
    "ln": "log",
}
_VARIANT_TESTS = {"is_none": 0, "is_some": 1, "is_err": 0, "is_ok": 1}
_ASCII = {
    "is_ascii": ["\0\x7f"],
    "is_ascii_digit": ["09"],
    "is_ascii_lowercase": ["az"],
    "is_ascii_uppercase": ["AZ"],
    "is_ascii_alphabetic": ["az", "AZ"],
    "is_ascii_alphanumeric": ["az", "AZ", "09"],
}


class Methods(Patterns):
    def standard_method(self, on: Located, name: str, args: list[Node]) -> Operand | None:
        kind = on.type
        if self.is_unseen(on) or kind.kind == "hole":
            return None
        if name in _ASCII and kind in (types.U8, types.CHAR):
            return self._is_ascii(self.take(on).one, _ASCII[name])
        if kind.kind == "int":
            return self._of_integer(self.take(on), name, args)
        if kind.kind == "float":
            return self._of_float(self.take(on), name)
        if kind.kind in (*SEQUENCES, "str"):
            return self._of_sequence(on, name, args)
        if kind.head in ("Option", "Result") and "PartialEq" in kind.traits:
            return self._of_option(on, name, args)
        return None

    def given(self, node: Node, kind: Ty) -> Operand:
        return self.coerced(self.value(node), kind)

    def extreme(self, name: str, left: Operand, right: Operand) -> Operand:
        is_less = self.b.let("lt", left.one, right.one)
        return self.chosen(is_less, *((left, right) if name == "min" else (right, left)))

    def maybe(self, is_some: Value, kind: Ty, write: Callable[[], Operand]) -> Operand:
        whole = types.option(kind)
        found = Variables(Variables(zeros(whole.slots)).load(self.b))
        self.b.when(is_some, lambda: found.store(self.b, self.variant(whole, 1, write().row).row))
        return Operand(whole, found.row)

    def _is_ascii(self, value: Value, ranges: list[str]) -> Operand:
        b, found = self.b, cast(Value, Const(False, ir.BOOL))
        for each in ranges:
            low, high = (Const(ord(x), value.type) for x in each)
            found = b.let(
                "or", found, b.let("and", b.let("le", low, value), b.let("le", value, high))
            )
        return Operand(BOOL, (found,))

    def _of_integer(self, value: Operand, name: str, args: list[Node]) -> Operand | None:
        b, kind, zero = self.b, value.type, Const(0, value.type.scalar)
        manner, _, operation = name.partition("_")
        if manner in ("wrapping", "checked", "saturating", "overflowing"):
            if operation == "neg":
                return self._arithmetic(manner, "-", Operand(kind, (zero,)), value.one)
            if symbol := _SYMBOLS.get(operation):
                other = self.given(args[0], types.U32 if symbol in ("<<", ">>") else kind)
                return self._arithmetic(manner, symbol, value, other.one)
        if name in ("min", "max"):
            return self.extreme(name, value, self.given(args[0], kind))
        if name == "clamp":
            low, high = (self.given(x, kind) for x in args)
            self.panic_if(b.let("lt", high.one, low.one))
            return self.extreme("min", self.extreme("max", value, low), high)
        if name == "abs":
            negated = partial(self.of_scalars, "-", zero, value.one)
            return Operand(
                kind, (b.choose(b.let("lt", value.one, zero), negated, lambda: value.one),)
            )
        if name == "rem_euclid":
            by = self.given(args[0], kind).one
            rest = self.numbers.binary("%", value.one, by)
            size = b.choose(b.let("lt", by, zero), lambda: b.let("neg", by), lambda: by)
            return self.chosen(
                b.let("lt", rest, zero),
                Operand(kind, (b.let("add", rest, size),)),
                Operand(kind, (rest,)),
            )
        if name == "pow" and args[0].text in (b"2", b"3"):
            square = self.of_scalars("*", value.one, value.one)
            return Operand(
                kind, (square if args[0].text == b"2" else self.of_scalars("*", square, value.one),)
            )
        return None

    def _arithmetic(self, manner: str, symbol: str, value: Operand, other: Value) -> Operand | None:
        b, kind, scalar = self.b, value.type, cast(ir.Int, value.type.scalar)

        def wrapped() -> Operand:
            return Operand(kind, (self.numbers.binary(symbol, value.one, other),))

        overflows = self.overflows(symbol, value.one, other)
        if manner == "checked":
            return self.maybe(b.let("not", overflows), kind, wrapped)
        if symbol in ("/", "%"):
            self.panic_if(b.let("eq", other, Const(0, scalar)))
            found = Operand(kind, (b.let("quot" if symbol == "/" else "rem", value.one, other),))
        else:
            found = wrapped()
        if manner == "overflowing":
            return Operand(types.tuple_of([kind, BOOL]), (found.one, overflows))
        if manner == "wrapping":
            return found
        below = [b.let("lt", x, Const(0, scalar)) for x in (value.one, other)]
        is_low: Value = b.let("not", below[1]) if symbol == "-" else below[1]
        is_low = b.let("xor", *below) if symbol in ("*", "/") else is_low
        low, high = (Operand(kind, (Const(x, scalar),)) for x in (scalar.least, scalar.greatest))
        return self.chosen(overflows, self.chosen(is_low, low, high), found)

    def _of_float(self, value: Operand, name: str) -> Operand | None:
        if name in _FLOAT_FUNCTIONS:
            return Operand(value.type, (self.b.pure(_FLOAT_FUNCTIONS[name], value.one),))
        if name == "is_nan":
            return Operand(BOOL, (self.numbers.binary("!=", value.one, value.one),))
        return None

    def _of_sequence(self, on: Located, name: str, args: list[Node]) -> Operand | None:
        b, kind = self.b, on.type
        if name == "len":
            return Operand(USIZE, (self.length(on),))
        if name == "is_empty":
            return Operand(BOOL, (b.let("eq", self.length(on), ZERO),))
        if kind.kind == "str":
            is_bytes = name == "as_bytes"
            return Operand(types.reference(types.BYTES), on.place.load(b)) if is_bytes else None
        if name in ("first", "last") or (name == "get" and args[0].type != "range_expression"):
            return self._get(on, name, args)
        if name == "swap":
            indices = [self.index(x) for x in args]
            self.panic_if(b.let("or", *(b.let("le", self.length(on), x) for x in indices)))
            places = [self.element(on, x).place for x in indices]
            for place, row in zip(places, [x.load(b) for x in reversed(places)], strict=True):
                place.store(b, row)
            return NOTHING
        return self._of_vector(on, name, args) if kind.kind == "vec" else None

    def _get(self, on: Located, name: str, args: list[Node]) -> Operand:
        index: Value = self.b.let("sub", self.length(on), ONE) if name == "last" else ZERO
        if args:
            given = self.value(args[0])
            index = (
                refuse("`get` of such an index")
                if not given.type.is_number
                else self.coerced(given, USIZE).one
            )
        kind = types.reference(on.type.inner if on.type.args else types.U8)
        is_within = self.b.let("lt", index, self.length(on))
        return self.maybe(is_within, kind, lambda: self.take(self.element(on, index)))

    def _of_vector(self, on: Located, name: str, args: list[Node]) -> Operand | None:
        b = self.b
        if name not in ("push", "pop", "clear"):
            return None
        item = self.given(args[0], on.type.inner) if args else None
        array, length = on.place.load(b)[0], self.length(on)

        def pop() -> Operand:
            last = self.take(self.element(on, b.let("sub", length, ONE)))
            b.emit(code.Resize(array, b.let("sub", length, ONE)))
            return last

        if name == "pop":
            return self.maybe(b.let("lt", ZERO, length), on.type.inner, pop)
        b.emit(code.Resize(array, b.let("add", length, ONE) if item else ZERO))
        if item and item.row:
            b.emit(code.Store(array, length, item.one))
        return NOTHING

    def _of_option(self, on: Located, name: str, args: list[Node]) -> Operand | None:
        b, held = self.b, on.type.args[1].inner
        if name in _VARIANT_TESTS:
            is_first = self.is_variant(on.place.part(0, 1).load(b)[0], 0)
            return Operand(BOOL, (b.let("not", is_first) if _VARIANT_TESTS[name] else is_first,))
        if name == "take":
            found = (
                self.take(on)
                if not isinstance(on.place, Variables)
                else Operand(on.type, on.place.load(b))
            )
            on.place.store(b, self.variant(on.type, 0).row)
            return found
        if name in ("copied", "cloned") and held.kind == "&" and held.inner.is_scalar:
            return (
                Operand(types.option(held.inner), self.take(on).row)
                if on.type.head == "Option"
                else None
            )
        if name not in ("unwrap", "expect", "unwrap_or") or any(
            map(is_owned, on.type.args[0].slots)
        ):
            return None
        if name == "unwrap_or" and any(map(is_owned, held.slots)):
            return None
        whole = self.take(on)
        inside = Operand(held, whole.row[slice(*on.type.span(1))])
        other = (
            self.given(args[0], held if name == "unwrap_or" else types.reference(types.STR))
            if args
            else None
        )
        is_missing = self.is_variant(whole.one, 0)
        if not other:
            self.panic_if(is_missing)
        elif name == "unwrap_or":
            return self.chosen(is_missing, other, self.coerced(inside, other.type))
        elif on.type.head == "Option":
            b.fail_if(is_missing, panic_with(other.one))
        else:
            b.fail_if(is_missing, panic_with(b.let("concat", other.one, bytes_constant(b": ..."))))
        return inside
