"""Calls of functions whose bodies we do not lower: the standard library's, and unseen ones."""

from functools import partial
from typing import NamedTuple

from tree_sitter import Node

from warehouse.verify.ir import code
from warehouse.verify.ir import types as ir
from warehouse.verify.ir.builder import TRUE, UnsupportedError
from warehouse.verify.ir.code import Const, Value, Var
from warehouse.verify.languages.c import places as p
from warehouse.verify.languages.c import standard_names as known
from warehouse.verify.languages.c import syntax, types
from warehouse.verify.languages.c.containers import Containers
from warehouse.verify.languages.c.effects import Effect
from warehouse.verify.languages.c.memory import ONE, ZERO, operand_of, values_of, zero
from warehouse.verify.languages.c.numbers import promoted
from warehouse.verify.languages.c.operators import integer
from warehouse.verify.languages.c.places import Operand, Place, Scalar
from warehouse.verify.languages.c.syntax import child, text
from warehouse.verify.languages.c.types import DOUBLE, FLOAT, CType, Number, Pointer, Unseen

NO_DESTRUCTOR = "what these return has no destructor that matters"


class _Passed(NamedTuple):
    description: str
    values: tuple[Value, ...]
    lent: tuple[p.Slot, ...] = ()  # Variables that the callee may set.
    marks: Value | None = None


class Outsiders(Containers):
    def operands(self, nodes: list[Node]) -> list[Operand]:
        return self.in_any_order(*(partial(self.value, each) for each in nodes))

    def standard_call(self, function: Node, nodes: list[Node]) -> Operand | None:
        full = self.standard(function)
        name, in_std = full.removeprefix("std::"), full.startswith("std::")
        plain = name if name in known.MATH else name.removesuffix("f")
        if in_std and name in ("min", "max") and len(nodes) == 2:
            return self._extreme(function, name, self.operands(nodes))
        if name.startswith("numeric_limits<") and in_std and not nodes:
            return self._limit(function)
        if syntax.template_arguments(function):
            return None
        if known.MATH.get(plain) == len(nodes):
            args = self.operands(nodes)
            kind = FLOAT if plain != name else self._math_type(args, in_std)
            return self._math(plain, [self.number(each, kind) for each in args], kind)
        if name in known.PRINTERS or name in known.EXITS or name in known.HELPERS:
            return self._declared_call(name, self.operands(nodes))
        match name, nodes:
            case "swap", [_, _] if in_std:
                one, other = self.in_any_order(*(partial(self.place, each) for each in nodes))
                return self._swap(one, other)
            case _, [node] if name in known.ABSOLUTES:
                return self._absolute(name, self.value(node), in_std)
            case "isnan", [node]:
                value = self.number(self.value(node), DOUBLE)
                return Scalar(types.BOOL, self.numbers.binary("!=", value, value))
            case "strlen", [node]:
                return self._string_length(self.convert(self.value(node), types.C_STRING))
            case "assert", [node]:
                self.assume("assertions are on")
                holds = self.without_changes(partial(self.condition, node), "an assertion")
                self.b.when(holds, lambda: None, lambda: self._declared_call("abort", []))
                return p.Blank(types.VOID)
        return None

    def unseen_call(self, function: Node, nodes: list[Node], owner: Place | None = None) -> Operand:
        name = syntax.words(function)
        if (
            name.isupper()
            or name.startswith(("va_", "__builtin", "alloca"))
            or name.endswith("jmp")
        ):
            raise UnsupportedError(f"`{name}`, which is probably a macro")
        self.version.relies_on.update(syntax.path_of(function))
        lowerings = [partial(self._unseen_argument, each) for each in nodes]
        if name in known.FUNCTIONS and not owner:
            items = self.in_any_order(*lowerings)
        else:
            self.assume("these are functions, or macros that act as one", text(function))
            items = [self.without_changes(each, f"an argument of `{name}`") for each in lowerings]
        if self.dialect.has_classes:
            self.assume(NO_DESTRUCTOR, text(function))
        if owner:
            name, items = f"{owner.type}.{name}", [owner, *items]
        return self.outside(name, items, Unseen(f"result of {name}"), is_typed=False)

    def outside(
        self,
        name: str,
        items: list[Place | Operand],
        result: CType,
        *,
        is_typed: bool = True,
        is_unmodelled: bool = False,
    ) -> Operand:
        """A place among `items` is passed by reference."""
        b, passed = self.b, [self._passed(each) for each in items]
        lent = [slot for each in passed for slot in each.lent]
        marks = [each.marks for each in passed if each.marks]
        if len(set(lent)) < len(lent):
            raise UnsupportedError(f"one variable passed twice to `{name}`")
        if lent or any(isinstance(each, p.Span) and each.is_tracked for each in items):
            self.assume("these keep no pointer to the locals that they are given", name)
        if isinstance(result, Pointer | Unseen):
            self._note_returnable(items)
        returned = tuple(b.variable(each) for each in types.held_as(result))
        changed = tuple(x for each in lent for x in (*each.variables, each.is_set) if x)
        received = tuple(b.variable(each.type) for each in changed)
        # Without a prototype, the types of the arguments may choose what runs.
        is_plain = is_typed and not lent and not marks
        label = name if is_plain else f"{name}({', '.join(each.description for each in passed)})"
        args = tuple(value for each in passed for value in each.values)
        self.version.labels.add((name, label))
        has_chars = any(isinstance(each, p.Span) and each.type.to == types.CHAR for each in items)
        may_be_literal = has_chars and self.version.accesses.has_literal_pointers
        is_unmodelled |= bool(lent or marks) or may_be_literal or name in self.version.retyped
        b.emit(code.Outside((*returned, *received), label, args, is_unmodelled))
        for variable, value in zip(changed, received, strict=True):
            b.assign(variable, value)
            self.effects.append(Effect("write", variable.name, is_local=True, is_finished=True))
        for slot in lent:
            if slot.is_set:
                b.assign(slot.is_set, TRUE)
        for each in marks:
            b.emit(code.Resize(each, ZERO))
        self.effects.append(Effect("write", is_finished=True))
        return operand_of(result, returned)

    def _note_returnable(self, items: list[Place | Operand]) -> None:
        """The result of the call may point to any local that it was lent."""
        accesses = self.version.accesses
        for item in items:
            if isinstance(item, p.Span) and item.is_tracked:
                accesses.note_recast([item.type.to])
            elif isinstance(
                place := item.place if isinstance(item, p.Address) else item, p.Slot | p.Group
            ):
                accesses.note_recast([place.type])
                for each in (place, *self.leaves(place)):
                    accesses.note(each.type, "named", is_write=True)

    def by_default(self, operand: Operand) -> Operand:
        """As it is passed to a `...`."""
        if not isinstance(operand.type, Number):
            return operand
        return self.convert(operand, DOUBLE if operand.type == FLOAT else promoted(operand.type))

    def _unseen_argument(self, node: Node) -> Place | Operand:
        item = self.evaluate(node)
        if not self.dialect.has_overloads:
            value = self.loaded(item)
            return self.convert(value, types.INT) if value.type == types.BOOL else value
        if isinstance(item, p.Buffer):
            return self.load(item)
        if not isinstance(item, Place) and syntax.may_be_place(node):
            raise UnsupportedError("an argument that may be taken by reference")
        return item

    def _passed(self, item: Place | Operand) -> _Passed:
        kind = str(item.type)
        match item:
            case p.Quoted(_, content):
                return _Passed(kind, (Const(content, types.TEXT),))
            case p.Span(_, array, offset, _, marks):
                return _Passed(kind, (array, offset, *filter(None, [marks])), marks=marks)
            case p.Blank(types.NULLPTR):
                return _Passed(kind, (zero(ir.ANY),))
            case p.Whole(_, place):
                parts = (self.load(each) for each in self.leaves(place))
                return _Passed(kind, tuple(x for each in parts for x in values_of(each)))
            case p.Address(_, place):
                return self._passed(place)._replace(description=f"&{place.type}")
            case p.Field(types.Struct(), Var() as owner, ""):
                return _Passed(f"{kind} &", (owner,))
            case p.Fixed(_, value):
                return self._passed(value)._replace(description=f"const {kind} &")
            case p.Remote(Unseen(), name, args):
                return _Passed(name, args)
            case p.Slot() | p.Group():
                slots = [each for each in self.leaves(item) if isinstance(each, p.Slot)]
                is_plain = all(not isinstance(each.type, types.Vector) for each in slots)
                if is_plain and len(slots) == len([*self.leaves(item)]):
                    values = (x for each in slots for x in (*each.variables, each.is_set or TRUE))
                    return _Passed(
                        f"{kind} &", tuple(self.b.let("copy", x) for x in values), (*slots,)
                    )
            case Scalar(_, value) if not isinstance(item.type, types.Vector):
                return _Passed(kind, (value,))
        raise UnsupportedError(f"such a `{kind}` as an argument of code that we do not see")

    def _declared_call(self, name: str, args: list[Operand]) -> Operand:
        items: list[Place | Operand] = [self.by_default(each) for each in args]
        if name in known.HELPERS:
            passed = [self._passed(each) for each in items]
            if any(each.lent for each in passed):
                raise UnsupportedError(f"the address of a variable as an argument of `{name}`")
            label = f"{name}({', '.join(each.description for each in passed)})"
            return self.unmodelled(
                label, tuple(x for y in passed for x in y.values), known.HELPERS[name]
            )
        result = self.outside(name, items, types.VOID if name in known.EXITS else types.INT)
        if name in known.EXITS:
            self.throw(code.Raise((name,)))
        return result

    def _math_type(self, args: list[Operand], in_std: bool) -> Number:
        if any(isinstance(each.type, Unseen) for each in args) and self.dialect.has_overloads:
            raise UnsupportedError("an overloaded function of a value of unseen type")
        if any(each.type != FLOAT for each in args) or not self.dialect.has_overloads:
            return DOUBLE
        if not in_std:
            raise UnsupportedError("a function of floats whose overload depends on the headers")
        return FLOAT

    def _math(self, name: str, values: list[Value], kind: Number) -> Operand:
        self.assume("`errno` and floating-point flags are not looked at")
        b = self.b
        if name == "copysign":
            self.unsupported_unless(b.let("eq", values[1], values[1]), "the sign of a NaN")
        if name not in ("fmin", "fmax"):
            return Scalar(kind, b.pure("abs" if name == "fabs" else name, *values))
        x, y = values
        is_second = b.let(
            "or",
            b.let("not", b.let("eq", x, x)),
            b.let("lt", *((y, x) if name == "fmin" else (x, y))),
        )
        are_zeros = b.let("and", b.let("eq", x, y), b.let("eq", x, zero(x.type)))
        either = partial(b.pure, f"c.{name}_of_zeros", x, y)  # C leaves the sign open.
        return Scalar(
            kind, b.choose(are_zeros, either, lambda: b.choose(is_second, lambda: y, lambda: x))
        )

    def _absolute(self, name: str, operand: Operand, in_std: bool) -> Operand:
        kind = known.ABSOLUTES[name]
        if name == "abs" and self.dialect.has_overloads:
            own = promoted(operand.type) if isinstance(operand.type, Number) else None
            if not own or own.name.startswith("unsigned") or (own != kind and not in_std):
                raise UnsupportedError(f"`abs` of a `{operand.type}`")
            kind = own
        value = self.number(operand, kind)
        if isinstance(kind.held, ir.Float):
            return Scalar(kind, self.b.pure("abs", value))
        is_negative = self.b.let("lt", value, zero(kind.held))
        return Scalar(
            kind, self.b.choose(is_negative, lambda: self.numbers.negate(value), lambda: value)
        )

    def _extreme(self, function: Node, name: str, args: list[Operand]) -> Operand:
        written = syntax.template_arguments(function)
        kind = self.described(written[0]) if written else args[0].type
        if not isinstance(kind, Number) or (not written and args[1].type != kind):
            raise UnsupportedError(f"`std::{name}` of such values")
        x, y = (self.convert(each, kind) for each in args)
        is_second = self.truth(self.binary("<", *((y, x) if name == "min" else (x, y))))
        return Scalar(
            kind, self.b.choose(is_second, lambda: values_of(y)[0], lambda: values_of(x)[0])
        )

    def _limit(self, function: Node) -> Operand | None:
        name = child(function, "name") if text(child(function, "scope")) == "std" else function
        kind = self.described(syntax.template_arguments(child(name, "scope"))[0])
        end = text(child(name, "name"))
        if isinstance(kind, Number) and isinstance(kind.held, ir.Int) and not kind.base:
            ends = {"max": kind.held.greatest, "min": kind.held.least, "lowest": kind.held.least}
            return integer(ends[end], kind) if end in ends else None
        return None

    def _swap(self, one: Place, other: Place) -> Operand:
        if one.type != other.type or not isinstance(one.type, Number | Pointer | types.Builtin):
            raise UnsupportedError(f"`std::swap` of a `{one.type}`")
        x, y = self.load(one), self.load(other)
        self.store(one, y)
        self.store(other, x)
        return p.Blank(types.VOID)

    def _string_length(self, string: Operand) -> Operand:
        b = self.b
        count = b.let("copy", ZERO)
        b.loop(
            self.line,
            lambda: self.truth(self.load(self.element(string, count))),
            lambda: b.assign(count, b.let("add", count, ONE)),
        )
        return self.convert(Scalar(types.LONG, count), types.SIZE)
