"""Keeps, tests and boxes values whose type may depend on the path taken.

A place has a slot for each type that it is given, and a tag that says which is in use. So paths
join without any code, and what is never read is pruned afterwards.
"""

from collections.abc import Callable
from itertools import count

from warehouse.verify.ir import code
from warehouse.verify.ir.builder import FALSE, TRUE, Builder
from warehouse.verify.ir.code import Const, Value, Var
from warehouse.verify.ir.types import ANY, BOOL, INTEGER, Array, Nullable, Opaque, Type
from warehouse.verify.languages.python.items import (
    NEVER,
    NONE,
    SCALARS,
    STR,
    UNBOUND,
    Form,
    Forms,
    Item,
    Mixed,
    Single,
    Tuple,
    element_of,
    error,
    form_of,
    forms_of,
    has_type,
    integer,
    is_list,
    is_unknown,
    name_of,
    options_of,
    zero,
)
from warehouse.verify.languages.python.lessons import Lessons, is_undecided

Giver = Callable[[], Item]
_LONGEST_FORM = 120  # In characters of its name. It ends the growth of `t = (t, 1)` in a loop.


class Values:
    def __init__(self, lessons: Lessons) -> None:
        self.b, self.lessons = Builder(), lessons
        self.assumptions: dict[str, None] = {}
        self.read_blindly: dict[Var, None] = {}  # Slots to be set at the start.
        self.outside_count = 0
        self._places = count()
        self._input_lists: set[Type] = set()

    def assume(self, assumption: str) -> None:
        self.assumptions[assumption] = None

    def note_input(self, kind: Type) -> None:
        while isinstance(kind, Array):
            self._input_lists.add(kind)
            kind = kind.element
        if len(self._input_lists) > 1:
            self.assume("lists of different types are different lists")

    def place(self) -> str:
        return f"${next(self._places)}"

    def store(self, place: str, item: Item) -> Forms:
        if item is NEVER:
            return frozenset()
        if any(len(name_of(form)) > _LONGEST_FORM for form in forms_of(item)):
            item = self.box(item)
        tag = item.tag if isinstance(item, Mixed) else integer(self._tag(form_of(item)))
        self.b.assign(Var(f"{place}?", INTEGER), tag)
        forms: set[Form] = set()
        for option in options_of(item):
            form = form_of(option)
            slot = f"{place}:{name_of(form)}"
            if isinstance(option, Tuple):
                for index, each in enumerate(option.items):
                    self.store(f"{slot}.{index}", each)
            elif not isinstance(form, str):
                self.b.assign(Var(slot, _slot_type(option.type)), option)
            forms.add(form)
        return frozenset(forms)

    def load(self, place: str, forms: Forms, is_blind: bool = False) -> Item:
        def copy(slot: Var) -> Var:
            if is_blind:
                self.read_blindly[slot] = None
            return self.b.let("copy", slot)

        def option(form: Form) -> Single:
            slot = f"{place}:{name_of(form)}"
            if isinstance(form, str):
                return NONE if form == "None" else UNBOUND
            if isinstance(form, tuple):
                return Tuple(
                    tuple(self.load(f"{slot}.{at}", x, is_blind) for at, x in enumerate(form))
                )
            return copy(Var(slot, _slot_type(form)))

        ordered = sorted(forms, key=name_of)
        if len(ordered) < 2:
            return option(ordered[0]) if ordered else NEVER
        is_blind = True
        elements = [form.element for form in ordered if isinstance(form, Array)]
        for undecided in filter(is_undecided, elements):
            for other in elements:
                self.lessons.decide(undecided, other)
        options = tuple((self._tag(form), option(form)) for form in ordered)
        return Mixed(copy(Var(f"{place}?", INTEGER)), options)

    def choose(self, condition: Value, then: Giver, otherwise: Giver) -> Item:
        if isinstance(condition, Const):
            return then() if condition.value else otherwise()
        place, forms = self.place(), set[Form]()
        self.b.when(
            condition,
            lambda: forms.update(self.store(place, then())),
            lambda: forms.update(self.store(place, otherwise())),
        )
        return self.load(place, frozenset(forms))

    def each(self, item: Item, give: Callable[[Single], Item]) -> Item:
        """What `give` makes of whichever option the item is."""
        if not isinstance(item, Mixed):
            return NEVER if item is NEVER else give(item)
        (number, first), *rest = item.options
        if not rest:
            return give(first)
        is_first = self.b.let("eq", item.tag, integer(number))
        others = Mixed(item.tag, tuple(rest))
        return self.choose(is_first, lambda: give(first), lambda: self.each(others, give))

    def each_pair(self, left: Item, right: Item, give: Callable[[Single, Single], Item]) -> Item:
        return self.each(left, lambda one: self.each(right, lambda other: give(one, other)))

    def typed(self, item: Item, kind: Type) -> Value:
        """Of an item that can have no other type."""
        if item is NEVER:
            return zero(kind)
        assert has_type(item, kind), item
        return item

    def without(self, item: Item, option: Const, failure: type[BaseException]) -> Item:
        if not isinstance(item, Mixed):
            return self.fail(failure) if item is option else item
        for number, each in item.options:
            if each is option:
                self.fail_if(self.b.let("eq", item.tag, integer(number)), failure)
        return self.narrowed(item, option)

    def narrowed(self, item: Item, option: Const) -> Item:
        """Of an item that is known not to be this option."""
        if not isinstance(item, Mixed):
            return item
        rest = tuple(each for each in item.options if each[1] is not option)
        return Mixed(item.tag, rest) if len(rest) > 1 else rest[0][1]

    def present(self, item: Item, failure: type[BaseException]) -> Item:
        """The item, which fails in this way if it is None."""

        def check(single: Single) -> Item:
            if has_type(single, ANY):
                self.fail_if(self.b.let("is_null", single), failure)
            return NONE

        item = self.without(item, NONE, failure)
        self.each(item, check)
        return item

    def fail(self, failure: type[BaseException]) -> Item:
        self.b.emit(error(failure))
        return NEVER

    def fail_if(self, condition: Value, failure: type[BaseException]) -> None:
        self.b.fail_if(condition, error(failure))

    def negated(self, condition: Value) -> Value:
        if isinstance(condition, Const):
            return FALSE if condition.value else TRUE
        return self.b.let("not", condition)

    def truth(self, item: Item) -> Value:
        return self.typed(self.each(item, self._truth), BOOL)

    def length(self, sequence: Value) -> Value:
        return self.b.let("length", sequence, to=INTEGER)

    def admitted(self, value: Value) -> Item:
        """A value from an input, a field or a list, whose type may allow None."""
        kind = value.type
        if is_undecided(kind):
            return NEVER
        if isinstance(kind, Opaque) or not isinstance(kind, Nullable) or not kind.may_be_null:
            return value
        return self.choose(self.b.let("is_null", value), lambda: NONE, lambda: value)

    def box(self, item: Item, *, is_only_read: bool = False) -> Value:
        """Unless it is only read, code that we do not see may put anything in a list."""
        return self.typed(self.each(item, lambda one: self._box(one, is_only_read)), ANY)

    def fitted(self, item: Item, kind: Type) -> Value | None:
        """The item as a list's element or a field's value of this type, if it can be one."""
        if isinstance(kind, Opaque):
            if any(isinstance(each, Tuple) for each in options_of(item)):
                self.lessons.give_up("returning a tuple's items")  # It may come back boxed.
            return self.box(item)
        takes_none = isinstance(kind, Nullable) and kind.may_be_null
        for option in options_of(item):
            if is_list(option) and is_undecided(element_of(option)) and isinstance(kind, Array):
                self.lessons.decide(element_of(option), kind.element)
            elif not (option is NEVER or has_type(option, kind) or (option is NONE and takes_none)):
                return None
        fit = self.each(item, lambda one: one if has_type(one, kind) else Const(None, kind))
        return self.typed(fit, kind)

    def outside(
        self, name: str, *args: Item, to: Type = ANY, is_real: bool = False, reads: bool = False
    ) -> Var:
        boxed = tuple(self.box(each, is_only_read=reads) for each in args)
        target = self.b.variable(to)
        self.b.emit(code.Outside((target,), name, boxed, is_unmodelled=not is_real))
        self.outside_count += 1
        return target

    def _truth(self, single: Single) -> Item:
        if isinstance(single, Tuple):
            return TRUE if single.items else FALSE
        if isinstance(single, Const):
            return TRUE if single.value else FALSE
        if is_unknown(single):
            boxed = self.box(single)
            is_set = self.negated(self.b.let("is_null", boxed))
            return self.b.both(is_set, lambda: self.outside("bool", boxed, to=BOOL))
        if single.type == BOOL:
            return single
        size = self.length(single) if is_list(single) or single.type == STR else single
        return self.negated(self.b.let("eq", size, zero(size.type)))

    def _box(self, single: Single, is_only_read: bool) -> Item:
        if isinstance(single, Tuple):
            items = [self.box(each, is_only_read=is_only_read) for each in single.items]
            may_hold_lists = any(map(is_unknown, single.items)) and (
                "tuples without lists" in self.lessons.given_up
            )
            if may_hold_lists or any(map(_holds_list, single.items)):
                return self.outside("tuple", *items)  # A pure function would hide what they hold.
            return self.b.pure(f"python.tuple{len(items)}", *items, to=ANY)
        if single is NONE:
            return self.b.let("copy", NONE)
        if isinstance(single.type, Opaque):
            return single
        kind: Type = single.type
        while isinstance(kind, Array):
            self.lessons.give_up("tuples without lists")
            kind = kind.element
            if is_undecided(kind) and not is_only_read:
                self.lessons.decide(kind, ANY)
            elif kind != ANY and not (is_only_read and (kind in SCALARS or is_undecided(kind))):
                self.lessons.give_up(kind)
        return self.b.let("convert", single, to=ANY)

    def _tag(self, form: Form) -> int:
        return self.lessons.tags.setdefault(name_of(form), len(self.lessons.tags))


def _slot_type(kind: Type) -> Type:
    return ANY if isinstance(kind, Opaque) else kind


def _holds_list(item: Item) -> bool:
    return any(
        any(map(_holds_list, each.items)) if isinstance(each, Tuple) else is_list(each)
        for each in options_of(item)
    )
