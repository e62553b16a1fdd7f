"""Reads and writes variables, whether the function's own or those around it."""

import math
from collections.abc import Callable

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.ir import code
from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.ir.code import Value
from warehouse.verify.ir.types import ANY, BOOL, Type
from warehouse.verify.languages.script import kinds, syntax
from warehouse.verify.languages.script.context import Binding, Context, Frame
from warehouse.verify.languages.script.kinds import UNKNOWN, Cases, Kind, one
from warehouse.verify.languages.script.modules import Declared
from warehouse.verify.languages.script.standard import GLOBALS
from warehouse.verify.languages.script.values import TYPE_ERROR, Values

_DEAD_ZONE = code.Raise(("ReferenceError",))
CONSTANTS = {
    "undefined": kinds.NOTHING,
    "NaN": kinds.number(math.nan),
    "Infinity": kinds.number(math.inf),
}


def declare(
    cx: Context, name: str, at: Node, *, is_constant: bool = False, varies: bool = False
) -> Binding:
    binding = cx.frame.scopes[-1][name] = Binding(is_constant)
    if varies or (name in cx.frame.assigned and not is_constant):
        binding.slots = cx.slots(name, (cx.frame.path, at.id, name))
    return binding


def initialise(cx: Context, name: str, value: Cases) -> None:
    binding = cx.local(name)
    assert binding
    binding.is_set = True
    if binding.slots:
        cx.write(binding.slots, value)
    else:
        binding.value = value


def value_of(cx: Context, binding: Binding) -> Cases:
    if binding.trouble:
        raise UnsupportedError(binding.trouble)
    if not binding.is_set:
        return cx.fail(_DEAD_ZONE)
    return cx.read(binding.slots) if binding.slots else binding.value or ()


def this(cx: Context) -> Cases:
    if not cx.frame.this:
        raise UnsupportedError("`this` in a function that is called without one")
    return value_of(cx, cx.frame.this)


def declared(cx: Context, name: str) -> Declared | None:
    return cx.frame.module.declared(name, cx.frame.outermost)


def is_global(cx: Context, node: Node) -> bool:
    name = text_of(node)
    is_bound = cx.local(name) or declared(cx, name) or name in cx.frame.module.assigned
    return node.type in ("identifier", "undefined") and not is_bound


def is_steady(cx: Context, name: str) -> bool:
    """Whether a name from around the function is one that no code of its file assigns."""
    found = declared(cx, name)
    if cx.local(name) or name in ("arguments", "eval"):
        return False
    if found and found.is_constant:
        return True
    return name not in cx.frame.module.assigned and (not found or found.is_alone)


def place_of(cx: Context, name: str) -> str:
    """One name for one variable, from whichever function it is seen."""
    found = declared(cx, name)
    cx.relies_on.add(name)
    if found and cx.frame.module is not cx.home:
        return f"{cx.frame.module.path}:{name}:{found.depth}"
    return f"{name} (scope {found.depth})" if found and found.depth else name


def read(cx: Context, name: str) -> Cases:
    if binding := cx.local(name):
        return value_of(cx, binding)
    module, found = cx.frame.module, declared(cx, name)
    if not found and name in CONSTANTS:
        return CONSTANTS[name]
    if constant := module.constant(name, cx.frame.outermost):
        cx.covers.add(name)
        with cx.within(Frame(module, constant, set())):
            return cx.value(constant)
    place = place_of(cx, name)
    if not is_steady(cx, name):
        return field(cx, None, place) if found else cx.outside(f"the global {place}")
    if not found and name not in GLOBALS:
        return cx.query(f"the global {place}")  # It throws if there is none.
    is_fixed = (
        not found or found.is_constant or found.node.type in (*syntax.FUNCTIONS, *syntax.CLASSES)
    )
    value = cx.b.pure(f"script.value of {place}", *([] if is_fixed else [cx.moment()]), to=ANY)
    cx.named.add(value)
    return one(UNKNOWN, value)


def write(cx: Context, name: str, value: Cases) -> None:
    binding, found = cx.local(name), declared(cx, name)
    if binding and (binding.trouble or not binding.is_set):
        value_of(cx, binding)
    elif binding and binding.slots:
        cx.write(binding.slots, value)
    elif binding or (found and found.is_constant):
        cx.fail(TYPE_ERROR)
    elif found and found.node.type != "function_expression" and cx.frame.module is cx.home:
        set_field(cx, None, place_of(cx, name), value)
    else:
        raise UnsupportedError(f"assigning to `{name}`, which is not declared here")


def field(cx: Context, owner: Value | None, name: str) -> Cases:
    def fetch(part: str, kind: Type) -> Value:
        cx.b.emit(code.GetField(target := cx.b.variable(kind), owner, part))
        return target

    return given(cx, name, _kinds_of(cx, owner, name), fetch)


def set_field(cx: Context, owner: Value | None, name: str, value: Cases) -> None:
    guessed = cx.guesses.of_field(name, is_variable=owner is None)
    cx.note_held((owner is None, name), (*value, *(kinds.Case(x, kinds.blank(x)) for x in guessed)))
    (kind,) = _kinds_of(cx, owner, name)
    cx.b.emit(code.SetField(owner, name, cx.stored_as(kind, value)))


def given(
    v: Values, name: str, choices: tuple[Kind, ...], fetch: Callable[[str, Type], Value]
) -> Cases:
    """An input of one of several kinds is several inputs: flags that choose, and the values."""
    main, *others = choices
    v.array_kinds.update(x for x in choices if x.element)
    if len(v.array_kinds) > 1:
        v.assume("arrays of two types are two arrays")
    if not others:
        return one(main, fetch(name, main.type))
    other = others.pop()
    rest = given(v, name, (main, *others), fetch)
    is_other = fetch(f"{name} is {other.name}", BOOL)
    value = (
        kinds.blank(other)
        if other in kinds.NULLISH
        else fetch(f"{name} as {other.name}", other.type)
    )
    return v.choose(is_other, lambda: one(other, value), lambda: rest)


def _kinds_of(cx: Context, owner: Value | None, name: str) -> tuple[Kind, ...]:
    place = (owner is None, name)
    choices = cx.guesses.of_field(name, is_variable=owner is None)
    if cx.reading.layouts.of(place):
        choices = (cx.held_in(place),)
    if UNKNOWN not in choices:
        cx.assume(f"`{'.' * (owner is not None)}{name}` is {' or '.join(x.name for x in choices)}")
    return choices
