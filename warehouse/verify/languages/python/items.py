"""What an expression gives while it is being lowered, and the types that it may have."""

from dataclasses import dataclass
from typing import TypeGuard

from warehouse.verify.ir.code import Const, Raise, Value, Var
from warehouse.verify.ir.types import (
    ANY,
    BOOL,
    FLOAT64,
    INTEGER,
    Array,
    Opaque,
    Record,
    Text,
    Type,
)

STR = Text(21)
OBJECT = Record("object")  # Unknown but for its plain fields. Any two may be the same one.
SCALARS: dict[Type, type] = {BOOL: bool, INTEGER: int, FLOAT64: float, STR: str}

# These three are told apart by identity.
NONE = Const(None, ANY)
UNBOUND = Const(None, ANY)
NEVER = Const(None, ANY)  # What an expression gives that has surely raised.


@dataclass(frozen=True, slots=True)
class Tuple:
    items: tuple["Item", ...]


@dataclass(frozen=True, slots=True)
class Mixed:
    """One of several types: the option whose number `tag` holds."""

    tag: Value
    options: tuple[tuple[int, "Single"], ...]


Single = Value | Tuple
Item = Single | Mixed
Form = Type | str | tuple["Forms", ...]  # A string is "None" or "unbound".
Forms = frozenset[Form]


def constant(value: object) -> Single | None:
    if value is None:
        return NONE
    if isinstance(value, bool | int | float | str):
        return Const(value, next(kind for kind, own in SCALARS.items() if own is type(value)))
    if isinstance(value, tuple):
        items = [constant(each) for each in value]
        return None if None in items else Tuple(tuple(each for each in items if each))
    return None


def integer(number: int) -> Const:
    return Const(number, INTEGER)


def text(content: str) -> Const:
    return Const(content, STR)


def zero(kind: Type) -> Const:
    return Const(SCALARS[kind]() if kind in SCALARS else None, kind)


def error(kind: type[BaseException], *args: Value) -> Raise:
    return Raise(tuple(each.__name__ for each in kind.__mro__[:-1]), args)


def has_type(item: Item, *kinds: Type) -> TypeGuard[Value]:
    return isinstance(item, Var | Const) and item.type in kinds


def is_whole(item: Item) -> TypeGuard[Value]:
    return has_type(item, INTEGER, BOOL)


def is_number(item: Item) -> TypeGuard[Value]:
    return has_type(item, INTEGER, BOOL, FLOAT64)


def is_list(item: Item) -> TypeGuard[Value]:
    return isinstance(item, Var | Const) and isinstance(item.type, Array)


def element_of(array: Value) -> Type:
    assert isinstance(array.type, Array)
    return array.type.element


def options_of(item: Item) -> list[Single]:
    return [option for _, option in item.options] if isinstance(item, Mixed) else [item]


def is_unknown(item: Item) -> bool:
    """Whether it may be an object whose operators we do not know."""
    return any(
        isinstance(each, Var) and isinstance(each.type, Opaque | Record)
        for each in options_of(item)
    )


def form_of(single: Single) -> Form:
    if isinstance(single, Tuple):
        return tuple(forms_of(each) for each in single.items)
    return "None" if single is NONE else "unbound" if single is UNBOUND else single.type


def forms_of(item: Item) -> Forms:
    return frozenset(form_of(each) for each in options_of(item) if each is not NEVER)


def name_of(form: Form) -> str:
    if isinstance(form, str):
        return form
    if isinstance(form, tuple):
        return f"({','.join('|'.join(sorted(map(name_of, each))) for each in form)})"
    if isinstance(form, Array):
        return f"list[{name_of(form.element)}]"
    if isinstance(form, Record):
        return form.name
    return SCALARS[form].__name__ if form in SCALARS else "any"
