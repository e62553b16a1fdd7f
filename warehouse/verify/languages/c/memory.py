"""Reads and writes places, with the checks that make a bad access undefined."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from warehouse.verify.ir import code
from warehouse.verify.ir import types as ir
from warehouse.verify.ir.builder import FALSE, TRUE, UnsupportedError
from warehouse.verify.ir.code import Const, Value
from warehouse.verify.languages.c import places as p
from warehouse.verify.languages.c import types
from warehouse.verify.languages.c.declarators import Declarators
from warehouse.verify.languages.c.effects import Effect
from warehouse.verify.languages.c.places import Operand, Place
from warehouse.verify.languages.c.types import ArrayOf, CType, Pointer, Struct, Unseen, Vector

ZERO, ONE = Const(0, ir.INT64), Const(1, ir.INT64)
MOST_SEPARATE_ELEMENTS = 256
_ZEROS = {ir.Bool: False, ir.Int: 0, ir.Float: 0.0, ir.Text: ""}


def zero(kind: ir.Type) -> Const:
    return Const(_ZEROS.get(type(kind)), kind)  # type: ignore[arg-type]


def operand_of(kind: CType, values: tuple[Value, ...]) -> Operand:
    if isinstance(kind, Pointer) and types.is_span(kind):
        return p.Span(kind, values[0], values[1])
    return p.Scalar(kind, values[0]) if values else p.Blank(kind)


def values_of(operand: Operand) -> tuple[Value, ...]:
    match operand:
        case p.Scalar(_, value):
            return (value,)
        case p.Span(_, array, offset, is_tracked=False):
            return array, offset
        case p.Blank(types.VOID):
            return ()
    raise UnsupportedError("keeping the address of a variable or a field")


class Memory(Declarators):
    def blank(self, kind: CType, name: str = "", *, is_set: bool = False) -> Place:
        """Fresh variables that hold zeros, which may be read only if `is_set`."""
        if isinstance(kind, Struct):
            fields = self.fields(kind)
            return p.Group(
                kind, {x.name: self.blank(x.type, x.name, is_set=is_set) for x in fields}
            )
        if isinstance(kind, ArrayOf):
            return p.Group(
                kind, {x: self.blank(kind.element, is_set=is_set) for x in indices(kind)}
            )
        if isinstance(kind, Unseen) and self.dialect.has_classes:
            raise UnsupportedError(f"a `{kind}`, whose constructors and destructor we cannot see")
        if isinstance(kind, Vector):
            element = zero(kind.element.held)
            return p.Slot(
                kind, (self.b.let("new_array", ZERO, element, to=types.held_as(kind)[0]),)
            )
        variables = tuple(self.b.variable(each, name) for each in types.held_as(kind))
        for each in variables:
            self.b.assign(each, zero(each.type))
        is_set |= kind == types.STRING
        return p.Slot(kind, variables, None if is_set else self.b.let("copy", FALSE))

    def parts(self, place: Place) -> list[Place]:
        if isinstance(place.type, Struct):
            return [self.member(place, each.name) for each in self.fields(place.type)]
        match place:
            case p.Group():
                return list(place.parts.values())
            case p.Field(ArrayOf(element) as kind, path=path):
                return [replace(place, type=element, path=f"{path}[{x}]") for x in indices(kind)]
            case p.Chosen(ArrayOf(element), index, options):
                rows = zip(*map(self.parts, options), strict=True)
                return [p.Chosen(element, index, each) for each in rows]
        raise UnsupportedError("such an array")

    def leaves(self, place: Place) -> Iterator[Place]:
        if not isinstance(place.type, Struct | ArrayOf):
            yield place
            return
        for each in self.parts(place):
            yield from self.leaves(each)

    def member(self, place: Place, name: str) -> Place:
        if not isinstance(place.type, Struct):
            raise UnsupportedError(f"a member of `{place.type}`")
        kind = self.field_of(place.type, name).type
        match place:
            case p.Group():
                return place.parts[name]
            case p.Chosen(_, index, options):
                return p.Chosen(kind, index, tuple(self.member(each, name) for each in options))
            case p.Field(outer, owner, path, root, within) if path:
                return p.Field(kind, owner, f"{path}.{name}", root, (*within, outer))
            case p.Field(outer, owner):
                return p.Field(kind, owner, name, outer)
        raise UnsupportedError(f"the member `{name}` here")

    def load(self, place: Place) -> Operand:
        kind, b = place.type, self.b
        if isinstance(kind, Struct):
            self.copy(made := self._blank_like(place), place)
            return p.Whole(kind, made)
        match place:
            case p.Fixed(_, value):
                return value
            case p.Buffer(_, start):
                return start
            case _ if isinstance(kind, ArrayOf):
                raise UnsupportedError("a pointer into a global array or into a struct")
            case p.Slot(_, variables, is_set):
                self._require_set(kind, is_set)
                self.effects.append(Effect("read", variables[0].name, is_local=True))
                return operand_of(kind, tuple(b.let("copy", each) for each in variables))
            case p.Cursor(_, start, offset):
                self.effects.append(Effect("read", offset.name, is_local=True))
                return replace(start, offset=b.let("copy", offset))
            case p.Element(_, at):
                self._touch_element(place, is_write=False)
                self._with_mark(at, lambda marks: self._require_set(kind, self._at(marks, at)))
                return p.Scalar(kind, self._at(at.array, at))
            case p.Letter(_, string, index):
                return p.Scalar(kind, self._letter(values_of(self.load(string))[0], index))
            case p.Field():
                return self._get_field(place)
            case p.Chosen():
                result = self.blank(kind, is_set=True)
                self._for_chosen(place, lambda each: self.store(result, self.load(each)))
                return self.load(result)
            case p.Remote(_, name, args):
                return self.unmodelled(name, args, kind)
        raise UnsupportedError(f"a `{kind}` here")

    def store(self, place: Place, value: Operand) -> None:
        """`value` is already of the place's type."""
        match place, value:
            case _, p.Whole(_, source):
                self.copy(place, source)
            case _, p.Scalar(Vector(), source) if not isinstance(place, p.Chosen):
                self._copy_vector(values_of(self.load(place))[0], source)
            case p.Slot(_, variables, is_set), _:
                self.effects.append(Effect("write", variables[0].name, is_local=True))
                for variable, each in zip(variables, values_of(value), strict=True):
                    self.b.assign(variable, each)
                if is_set:
                    self.b.assign(is_set, TRUE)
            case p.Cursor(_, start, offset), p.Span() if value.array is start.array:
                self.effects.append(Effect("write", offset.name, is_local=True))
                self.b.assign(offset, value.offset)
            case p.Element(_, at), p.Scalar(_, stored) if not at.is_read_only:
                self._touch_element(place, is_write=True)
                self.b.emit(code.Store(at.array, at.offset, stored))
                self._with_mark(at, lambda marks: self.b.emit(code.Store(marks, at.offset, TRUE)))
            case p.Letter(_, string, index), p.Scalar(_, stored):
                self._store_letter(string, index, stored)
            case p.Field(), _:
                self._set_field(place, values_of(value))
            case p.Chosen(), _:
                self._for_chosen(place, lambda each: self.store(each, value))
            case p.Remote(_, name, args), _:
                self.effects.append(Effect("write"))
                self.unmodelled(f"{name} = {value.type}", (*args, *values_of(value)), types.VOID)
            case _:
                raise UnsupportedError("a write to a constant, or of a pointer that we follow")

    def copy(self, target: Place, source: Place) -> None:
        """Of a struct, which may be copied before all its fields are set."""
        for to, each in zip(self.leaves(target), self.leaves(source), strict=True):
            if not isinstance(each, p.Slot) or not each.is_set:
                self.store(to, self.load(each))
                continue
            was_set = self.b.let("copy", each.is_set)
            self.store(to, self.load(replace(each, is_set=None)))
            if isinstance(to, p.Slot) and to.is_set:
                self.b.assign(to.is_set, was_set)
            else:
                self.unsupported_unless(was_set, "a struct that is partly set")

    def unmodelled(self, name: str, args: tuple[Value, ...], kind: CType) -> Operand:
        targets = tuple(self.b.variable(each) for each in types.held_as(kind))
        self.b.emit(code.Outside(targets, name, args, is_unmodelled=True))
        self.effects.append(Effect("read"))
        return operand_of(kind, targets)

    def length(self, sequence: Value) -> Value:
        return self.b.let("length", sequence, to=ir.INT64)

    def is_outside(self, index: Value, end: Value, *, may_be_end: bool = False) -> Value:
        beyond = self.b.let("lt" if may_be_end else "le", end, index)
        return self.b.let("or", self.b.let("lt", index, ZERO), beyond)

    def count_up(self, start: Value, end: Value, each: Callable[[Value], object]) -> None:
        b = self.b
        at = b.let("copy", start)
        b.loop(
            self.line,
            lambda: b.let("lt", at, end),
            lambda: each(b.let("copy", at)),
            lambda: b.assign(at, b.let("add", at, ONE)),
        )

    def touch_vector(self, array: Value, is_write: bool) -> None:
        self.effects.append(Effect("write" if is_write else "read", f"size of {array.type}"))
        if is_write:
            self.effects.append(Effect("write", str(_element_type(array))))

    def _copy_vector(self, target: Value, source: Value) -> None:
        b, length = self.b, self.length(source)
        self.touch_vector(target, is_write=True)
        b.emit(code.Resize(target, length))
        element = _element_type(source)
        self.count_up(
            ZERO,
            length,
            lambda x: b.emit(code.Store(target, x, b.let("at", source, x, to=element))),
        )

    def _blank_like(self, place: Place) -> Place:
        is_set = not any(isinstance(each, p.Slot) and each.is_set for each in self.leaves(place))
        return self.blank(place.type, is_set=is_set)

    def _require_set(self, kind: CType, is_set: Value | None) -> None:
        if is_set and isinstance(kind, Unseen):  # It may be an array, which needs no setting.
            self.unsupported_unless(is_set, f"a `{kind}` that is used before it is set")
        elif is_set:
            self.b.emit(code.If(is_set, (), (code.Undefined("a read of what was never set"),)))

    def _at(self, array: Value, at: p.Span) -> Value:
        return self.b.let("at", array, at.offset, to=_element_type(array))

    def _with_mark(self, at: p.Span, use: Callable[[Value], object]) -> None:
        if marks := at.marks:
            self.b.when(self.b.let("lt", at.offset, self.length(marks)), lambda: use(marks))

    def _touch_element(self, place: p.Element, is_write: bool) -> None:
        at = place.at
        if not at.is_tracked:
            self.undefined_if(self.b.let("is_null", at.array), "a null pointer is followed")
            self.version.accesses.note(place.type, str(_element_type(at.array)), is_write)
        length = self.length(at.array)
        if place.length:
            self.touch_vector(at.array, is_write=False)
            is_unmoved = self.b.let("eq", length, place.length)
            self.unsupported_unless(is_unmoved, "a reference into a vector that was resized")
        self.undefined_if(self.is_outside(at.offset, length), "an access out of bounds")
        key, is_own = str(_element_type(at.array)), at.is_tracked and not place.length
        self.effects.append(Effect("write" if is_write else "read", key, is_own=is_own))

    def _touch_field(self, place: p.Field, is_write: bool) -> tuple[str, str]:
        accesses = self.version.accesses
        for each in (place.type, *place.within):
            accesses.note(each, "named", is_write)
        if place.root:
            accesses.note(place.root, "pointer", is_write)
        if isinstance(place.type, Vector):
            accesses.vectors.add((str(place.type.element.held), (place.owner, place.path)))
        self.effects.append(Effect("write" if is_write else "read", place.path))
        return place.path, f"{place.path} (index)"

    def _for_chosen(self, place: p.Chosen, use: Callable[[Place], object]) -> None:
        def among(start: int, end: int) -> None:
            if end - start == 1:
                use(place.options[start])
                return
            middle = (start + end) // 2
            is_low = self.b.let("lt", place.index, Const(middle, ir.INT64))
            self.b.when(is_low, lambda: among(start, middle), lambda: among(middle, end))

        among(0, len(place.options))

    def _letter(self, string: Value, index: Value) -> Value:
        """One past the last is the terminator."""
        b = self.b
        inside = b.let("lt", index, self.length(string))
        unit = b.choose(
            inside, lambda: b.let("at", string, index, to=ir.UINT8), lambda: zero(ir.UINT8)
        )
        return b.let("convert", unit, to=ir.INT8)

    def _get_field(self, place: p.Field) -> Operand:
        targets = tuple(self.b.variable(each) for each in types.held_as(place.type))
        for target, name in zip(targets, self._touch_field(place, is_write=False), strict=False):
            self.b.emit(code.GetField(target, place.owner, name))
        return operand_of(place.type, targets)

    def _set_field(self, place: p.Field, values: tuple[Value, ...]) -> None:
        for value, name in zip(values, self._touch_field(place, is_write=True), strict=False):
            self.b.emit(code.SetField(place.owner, name, value))

    def _store_letter(self, string: Place, index: Value, letter: Value) -> None:
        b, whole = self.b, values_of(self.load(string))[0]
        length = self.length(whole)
        self.unsupported_unless(b.let("lt", index, length), "a write to the end of a string")
        start = b.let("concat", b.let("slice", whole, ZERO, index), self.text_of(letter))
        rest = b.let("slice", whole, b.let("add", index, ONE), length)
        self.store(string, p.Scalar(types.STRING, b.let("concat", start, rest)))

    def text_of(self, letter: Value) -> Value:
        if isinstance(letter, Const) and isinstance(letter.value, int):
            return Const(chr(letter.value % 256), types.TEXT)
        return self.b.pure("c.text_of", letter, to=types.TEXT)


def indices(kind: ArrayOf) -> range:
    if not kind.length or not 0 < kind.length <= MOST_SEPARATE_ELEMENTS:
        raise UnsupportedError("an array of such a size here")
    return range(kind.length)


def _element_type(array: Value) -> ir.Type:
    assert isinstance(array.type, ir.Array)
    return array.type.element
