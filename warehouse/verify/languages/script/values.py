"""Writes code for values of several kinds: splitting them, joining them and boxing them."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import partial

from warehouse.verify.ir import code
from warehouse.verify.ir.builder import FALSE, TRUE, Builder, UnsupportedError
from warehouse.verify.ir.code import Const, Value, Var
from warehouse.verify.ir.types import ANY, BOOL, FLOAT64, Opaque, Text
from warehouse.verify.languages.script import kinds
from warehouse.verify.languages.script.kinds import (
    NULL,
    NUMBER,
    UNDEFINED,
    UNKNOWN,
    WHOLE,
    Case,
    Cases,
    Facts,
    Kind,
    Span,
    one,
)

TYPE_ERROR = code.Raise(("TypeError",))
# No script can make a Text of this width, so boxed, this is like no other value.
BOXED_UNDEFINED = Const("undefined", Text(7))
ELEMENTS = "elements"

_QUIET = "reading a property runs no getter, and no operator runs an object's code or throws"
_MOST_BRANCHES = 4000


@dataclass(slots=True)
class Reading:
    """What both versions share. A quiet one leaves every object opaque, and reorders reads."""

    is_quiet: bool = False
    layouts: Facts = field(default_factory=Facts)  # What fields and made arrays hold.


@dataclass(frozen=True, slots=True)
class Slots:
    """A variable: a value and a flag for each kind that it is ever given."""

    name: str
    place: Hashable


class Values:
    def __init__(self, reading: Reading, facts: Facts) -> None:
        self.b, self.reading, self.facts = Builder(), reading, facts
        self.assumptions: dict[str, None] = {}
        self.line = 0
        self.effects = self.resizes = 0  # Outside calls, and changes of length, so far.
        self.array_kinds: set[Kind] = set()  # Of its inputs.
        # What may hold something from around the function, which could also be called by its name.
        self.named: set[Value] = set()
        self._branches = 0

    def assume(self, assumption: str) -> None:
        self.assumptions[assumption] = None

    def fail(self, failure: code.Raise) -> Cases:
        self.b.emit(failure)
        return ()

    def give_up(self, construct: str) -> Cases:
        """For the inputs that get here, and no others."""
        self.b.emit(code.Unsupported(construct, self.line))
        return ()

    def choose(
        self, test: Value, then: Callable[[], Cases], otherwise: Callable[[], Cases]
    ) -> Cases:
        if isinstance(test, Const):
            return then() if test.value else otherwise()
        self._branches += 1
        if self._branches > _MOST_BRANCHES:
            raise UnsupportedError("so many combinations of types")
        results: list[Cases] = []
        bodies = [self.b.written(partial(_keep, results, each)) for each in (then, otherwise)]
        spans = kinds.joined((x.kind, x.span) for result in results for x in result)
        target = self._cases(self.b.variable(BOOL).name, spans)
        ends = [self.b.written(partial(self._fill, target, result)) for result in results]
        self.b.emit(code.If(test, bodies[0] + ends[0], bodies[1] + ends[1]))
        return target

    def each(self, value: Cases, use: Callable[[Case], Cases]) -> Cases:
        if len(value) <= 1:
            return use(value[0]._replace(holds=TRUE)) if value else ()
        first, rest = value[:1], value[1:]
        return self.choose(
            value[0].holds, lambda: self.each(first, use), lambda: self.each(rest, use)
        )

    def pairs(self, left: Cases, right: Cases, use: Callable[[Case, Case], Cases]) -> Cases:
        return self.each(left, lambda x: self.each(right, lambda y: use(x, y)))

    def single(self, value: Cases, kind: Kind, use: Callable[[Case], Value]) -> Value:
        result = self.each(value, lambda x: one(kind, use(x)))
        return result[0].value if result else kinds.blank(kind)

    def is_kind(self, value: Cases, *wanted: Kind) -> Value:
        """Whether it is null or undefined, as `wanted` says."""

        def test(case: Case) -> Value:
            if case.kind != UNKNOWN:
                return TRUE if case.kind in wanted else FALSE
            is_null = self.b.let("is_null", case.value) if NULL in wanted else FALSE
            if UNDEFINED not in wanted:
                return is_null
            return self.b.let("or", is_null, self.b.let("eq", case.value, self.box(kinds.NOTHING)))

        if not any(x.kind in (*wanted, UNKNOWN) for x in value):
            return FALSE
        return self.single(value, kinds.BOOLEAN, test)

    def require_present(self, value: Cases) -> None:
        if (is_missing := self.is_kind(value, *kinds.NULLISH)) is not FALSE:
            self.b.fail_if(is_missing, TYPE_ERROR)

    def double(self, case: Case) -> Value:
        if case.kind != WHOLE:
            return case.value
        if case.span[0] == case.span[1]:
            return Const(float(case.span[0]), FLOAT64)
        return self.b.let("convert", case.value, to=FLOAT64)

    def box(self, value: Cases, *, escapes: bool = True) -> Value:
        """What escapes may be changed by code that we do not see."""

        def boxed(case: Case) -> Value:
            if case.kind in (UNKNOWN, NULL):
                return case.value if case.kind == UNKNOWN else Const(None, ANY)
            if escapes and case.kind.keys is not None:
                self.reading.layouts.note(case.kind.keys, [(UNKNOWN, (0, 0))])
            if escapes and case.kind.element == self.held_in(ELEMENTS) != UNKNOWN:
                self.reading.layouts.note(ELEMENTS, [(UNKNOWN, (0, 0))])
            plain = BOXED_UNDEFINED if case.kind == UNDEFINED else self.double(case)
            return self.b.let("convert", plain, to=ANY)

        return self.single(value, UNKNOWN, boxed)

    def resize(self, array: Value, length: Value) -> None:
        self.b.emit(code.Resize(array, length))
        self.resizes += 1

    def held_in(self, place: Hashable) -> Kind:
        """A field or an element has one type in the IR, so several kinds are boxed."""
        held = [*self.reading.layouts.of(place)]
        return held[0] if len(held) == 1 and held[0] not in kinds.NULLISH else UNKNOWN

    def note_held(self, place: Hashable, value: Cases) -> None:
        held = (NUMBER if x.kind == WHOLE else x.kind for x in value)
        self.reading.layouts.note(place, [(kind, (0, 0)) for kind in held])

    def stored_as(self, kind: Kind, value: Cases) -> Value:
        def stored(case: Case) -> Cases:
            if case.kind == kind or (case.kind, kind) == (WHOLE, NUMBER):
                return one(kind, self.double(case))
            return self.give_up(f"storing {case.kind.name} in place of {kind.name}")

        if kind == UNKNOWN:
            return self.box(value)
        result = self.each(value, stored)
        return result[0].value if result else kinds.blank(kind)

    def outside(self, name: str, *args: Cases, to: Kind = UNKNOWN, is_real: bool = False) -> Cases:
        return self.outside_giving([to], name, args, is_real=is_real)[0]

    def outside_giving(
        self, results: Sequence[Kind], name: str, args: Sequence[Cases], *, is_real: bool = False
    ) -> list[Cases]:
        targets = tuple(self.b.variable(kind.type) for kind in results)
        self.b.emit(code.Outside(targets, name, tuple(map(self.box, args)), not is_real))
        self.effects += 1
        return [*map(one, results, targets)]

    def query(self, name: str, *args: Cases, to: Kind = UNKNOWN) -> Cases:
        """An operation that does nothing but answer, unless an object is set up to."""
        if self.reading.is_quiet:
            self.assume(_QUIET)
            operands = (self.moment(), *map(self.box, args))
            answer = one(to, self.b.pure(f"script.{name}", *operands, to=to.type))
        else:
            answer = self.outside(name, *args, to=to)
        if not args or any(x.value in self.named for x in args[0]):
            self.named.add(answer[0].value)
        return answer

    def moment(self) -> Value:
        """A global that we never write, so it is the same until outside code has run."""
        moment = self.b.variable(Opaque())
        self.b.emit(code.GetField(moment, None, "(outside state)"))
        return moment

    def slots(self, name: str, place: Hashable) -> Slots:
        return Slots(self.b.variable(BOOL, name).name, place)

    def read(self, slots: Slots) -> Cases:
        spans = self.facts.of(slots.place)
        copy = self._cases(self.b.variable(BOOL).name, spans)
        self._fill(copy, self._cases(slots.name, spans))
        return copy

    def write(self, slots: Slots, value: Cases) -> None:
        self.facts.note(slots.place, [(x.kind, x.span) for x in value])
        self._fill(self._cases(slots.name, self.facts.of(slots.place)), value)

    def _cases(self, name: str, spans: dict[Kind, Span]) -> Cases:
        return tuple(
            Case(
                kind,
                FALSE if kind in kinds.NULLISH else Var(f"{name}.{at}", kind.type),
                span,
                Var(f"{name}.is{at}", BOOL) if len(spans) > 1 else TRUE,
            )
            for at, (kind, span) in enumerate(spans.items())
        )

    def _fill(self, target: Cases, value: Cases) -> None:
        given = {x.kind: x for x in value}
        for slot in target:
            case = given.get(slot.kind) or (given.get(WHOLE) if slot.kind == NUMBER else None)
            if case and case.value in self.named:
                self.named.add(slot.value)
            if isinstance(slot.holds, Var):
                self.b.assign(slot.holds, case.holds if case else FALSE)
            if isinstance(slot.value, Var) and not case:
                self.b.assign(slot.value, kinds.blank(slot.kind))
            elif isinstance(slot.value, Var) and case:
                self.b.assign(slot.value, self.double(case) if slot.kind == NUMBER else case.value)


def _keep(results: list[Cases], evaluate: Callable[[], Cases]) -> None:
    results.append(evaluate())
