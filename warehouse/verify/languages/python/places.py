"""Reads and writes of globals and attributes, and closures over locals."""

import ast
import math
import sys
from dataclasses import replace

from warehouse.verify.ir import code
from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.ir.code import Value
from warehouse.verify.ir.types import ANY, Nullable, Type
from warehouse.verify.languages.python.frames import Frame
from warehouse.verify.languages.python.guesses import Guess
from warehouse.verify.languages.python.items import (
    NONE,
    OBJECT,
    UNBOUND,
    Item,
    Single,
    constant,
    has_type,
    options_of,
    text,
)
from warehouse.verify.languages.python.scopes import Comprehension, free_names, own_nodes

_STANDARD_CONSTANTS = {f"math.{x}": getattr(math, x) for x in ("pi", "e", "tau", "inf", "nan")}
_LOOPS = (ast.For, ast.AsyncFor, ast.While, Comprehension)


def literal(node: ast.expr | None) -> Single | None:
    if not isinstance(node, ast.Constant | ast.UnaryOp | ast.Tuple):
        return None
    try:
        return constant(ast.literal_eval(node))
    except (ValueError, TypeError):
        return None


def is_standard(full_name: str) -> bool:
    return full_name.partition(".")[0] in sys.stdlib_module_names


def read_name(frame: Frame, node: ast.Name) -> Item:
    name = node.id
    if name in frame.places:
        return frame.local(name)
    if name == "__class__":
        raise UnsupportedError("`__class__`")
    full_name = frame.fixed_name(node)
    if full_name is None:
        return _read_field(frame, None, name)
    if folded := literal(getattr(frame.module.definition(name), "value", None)):
        frame.version.covers.add(name)
        frame.v.assume(f"no other file assigns `{name}`")
        return folded
    if full_name in _STANDARD_CONSTANTS:
        return constant(_STANDARD_CONSTANTS[full_name]) or NONE
    frame.version.relies_on.add(name)
    is_bound = name in frame.module.bindings or frame.module.has_star_import
    if not (is_bound or frame.builtin(node) or name.startswith("__")):
        return frame.v.outside(f"read {full_name}")  # Very likely a NameError.
    return frame.b.pure("python.name", text(full_name), to=ANY)


def write_name(frame: Frame, name: str, item: Item) -> None:
    if name in frame.places:
        frame.put(frame.places[name], item)
    else:
        _write_field(frame, None, name, item)


def read_attribute(frame: Frame, node: ast.Attribute) -> Item:
    full_name = frame.fixed_name(node)
    if full_name in _STANDARD_CONSTANTS:
        return constant(_STANDARD_CONSTANTS[full_name]) or NONE
    return attribute_of(frame, frame.value(node.value), node.attr)


def attribute_of(frame: Frame, owner: Item, name: str) -> Item:
    def read(single: Single) -> Item:
        if has_type(single, OBJECT) and _is_plain(frame, name):
            return _read_field(frame, single, name)
        return frame.v.outside(f"get .{frame.mangled(name)}", single)

    return frame.v.each(receiver(frame, owner, name), read)


def write_attribute(frame: Frame, owner: Item, name: str, item: Item) -> None:
    def write(single: Single) -> Item:
        if has_type(single, OBJECT) and _is_plain(frame, name):
            _write_field(frame, single, name, item)
        else:
            frame.v.outside(f"set .{frame.mangled(name)}", single, item)
        return NONE

    frame.v.each(receiver(frame, owner, name), write)


def receiver(frame: Frame, owner: Item, name: str) -> Item:
    return owner if name.startswith("__") else frame.v.present(owner, AttributeError)


def closure(frame: Frame, node: ast.expr | ast.stmt, *, is_used_at_once: bool = False) -> Item:
    """Outside code, named by its text and given the locals that it uses."""
    for each in ast.walk(node):
        if isinstance(each, ast.Nonlocal | ast.Global | ast.ClassDef | ast.NamedExpr | ast.Await):
            raise UnsupportedError("an inner function or class that may assign outer variables")
    names = sorted(free_names(node))
    if "super" in names or "__class__" in names:
        raise UnsupportedError("`super` in an inner function")
    captured = []
    for name in (each for each in names if each in frame.places):
        captured.append(frame.get(frame.places[name]))
        if UNBOUND in options_of(captured[-1]) or not (is_used_at_once or _is_final(frame, name)):
            raise UnsupportedError(f"an inner function that uses `{name}`, which is assigned again")
    frame.version.relies_on.update(each for each in names if each not in frame.places)
    frame.version.relies_on.update(x.attr for x in ast.walk(node) if isinstance(x, ast.Attribute))
    scope = [(x, x in frame.places or frame.fixed_name(ast.Name(x))) for x in names]
    where = frame.qualified(frame.mangled("__owner") if "'__" in ast.dump(node) else "")
    return frame.v.outside(f"make {ast.dump(node)} {where} {scope}", *captured)


def _is_final(frame: Frame, name: str) -> bool:
    bindings = frame.bindings.get(name, [])
    if len(bindings) != 1 or isinstance(bindings[0], ast.ExceptHandler):
        return False
    loops = [each for each in own_nodes(frame.function.body) if isinstance(each, _LOOPS)]
    return not any(
        node is bindings[0]
        or (isinstance(node, ast.comprehension) and name in free_names(node.target))
        for loop in loops
        for node in ast.walk(loop)
    )


def _is_plain(frame: Frame, name: str) -> bool:
    modules = (frame.module, frame.version.other_module)
    return not name.endswith("__") and not any(
        name in each.special_attributes or each.hooks_attributes for each in modules
    )


def _field(frame: Frame, owner: Value | None, name: str) -> tuple[str, Type]:
    key = frame.mangled(name) if owner else frame.qualified(name)
    guess = frame.version.reading.of_place(("field" if owner else "global", name))
    if (bool(owner), key) in frame.v.lessons.given_up:
        guess = Guess(ANY, may_be_none=True)
    kind = guess.type
    if owner:
        holding = "" if kind in (ANY, OBJECT) and guess.may_be_none else f" that holds {guess}"
        frame.v.assume(f"`.{name}` is a plain field{holding}")
    else:
        frame.v.assume(f"`{name}` is set" if kind == ANY else f"`{name}` is {guess}")
    frame.v.note_input(kind)
    return key, replace(kind, may_be_null=guess.may_be_none) if isinstance(kind, Nullable) else kind


def _read_field(frame: Frame, owner: Value | None, name: str) -> Item:
    key, kind = _field(frame, owner, name)
    target = frame.b.variable(kind)
    frame.b.emit(code.GetField(target, owner, key))
    return frame.v.admitted(target)


def _write_field(frame: Frame, owner: Value | None, name: str, item: Item) -> None:
    key, kind = _field(frame, owner, name)
    if fit := frame.v.fitted(item, kind):
        frame.b.emit(code.SetField(owner, key, fit))
    else:
        frame.v.lessons.give_up((bool(owner), key))
