"""Reads and writes properties and elements, and makes arrays and objects."""

from itertools import pairwise

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.ir import code
from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.ir.code import Const, Value
from warehouse.verify.ir.types import INT64
from warehouse.verify.languages.script import callbacks, kinds, names, numbers, syntax
from warehouse.verify.languages.script.context import Context
from warehouse.verify.languages.script.kinds import (
    NUMERIC,
    OBJECT,
    STRING,
    UNKNOWN,
    Case,
    Cases,
    one,
)
from warehouse.verify.languages.script.standard import INHERITED
from warehouse.verify.languages.script.syntax import child, parts
from warehouse.verify.languages.script.values import ELEMENTS, TYPE_ERROR, Values

Key = str | Cases

_ONE = Const(1, INT64)


def key_in(cx: Context, node: Node) -> Key:
    """Of a member or subscript expression."""
    if node.type == "member_expression":
        return text_of(child(node, "property"))
    return _key(cx, child(node, "index"))


def key_named(cx: Context, name: Node) -> Key:
    """In a literal or a pattern."""
    if name.type == "computed_property_name":
        return _key(cx, parts(name)[0])
    return syntax.key_of(name) or cx.value(name)


def _key(cx: Context, node: Node) -> Key:
    key = cx.value(node)
    text = key[0].value.value if len(key) == 1 and isinstance(key[0].value, Const) else None
    return text if isinstance(text, str) and text.isidentifier() else key


def length(v: Values, sequence: Value) -> Cases:
    return kinds.whole(v.b.let("length", sequence, to=INT64), 0, 2**32)


def element(v: Values, owner: Case, index: Value) -> Cases:
    if kind := owner.kind.element:
        return one(kind, v.b.let("at", owner.value, index, to=kind.type))
    return one(STRING, v.b.let("slice", owner.value, index, v.b.let("add", index, _ONE)))


def get(cx: Context, owner: Cases, key: Key) -> Cases:
    if isinstance(key, str):
        return cx.each(owner, lambda x: _get_named(cx, x, key))
    return cx.pairs(owner, key, lambda x, y: _get_computed(cx, x, y))


def put(cx: Context, owner: Cases, key: Key, value: Cases) -> None:
    if isinstance(key, str):
        cx.each(owner, lambda x: _put_named(cx, x, key, value))
    else:
        cx.pairs(owner, key, lambda x, y: _put_computed(cx, x, y, value))


def _is_sequence(case: Case) -> bool:
    return case.kind == STRING or case.kind.element is not None


def _is_field(cx: Context, owner: Case, name: str) -> bool:
    is_special = name in INHERITED or cx.home.is_method(name) or cx.frame.module.is_method(name)
    return owner.kind == OBJECT and not is_special


def _get_named(cx: Context, owner: Case, name: str) -> Cases:
    if owner.kind in kinds.NULLISH:
        return cx.fail(TYPE_ERROR)
    if name == "length" and _is_sequence(owner):
        return length(cx, owner.value)
    if _is_field(cx, owner, name):
        return names.field(cx, owner.value, name)
    if name in (owner.kind.keys or ()):
        kind = cx.held_in((owner.kind.keys, name))
        cx.b.emit(code.GetField(target := cx.b.variable(kind.type), owner.value, name))
        return one(kind, target)
    cx.relies_on.add(name)
    cx.require_present((owner,))
    return cx.query(f"read .{name}", (owner,))


def _get_computed(cx: Context, owner: Case, key: Case) -> Cases:
    if owner.kind in kinds.NULLISH:
        return cx.fail(TYPE_ERROR)
    if _is_sequence(owner) and key.kind in NUMERIC:
        is_within, index = numbers.index_within(cx, key, length(cx, owner.value)[0].value)
        return cx.choose(is_within, lambda: element(cx, owner, index()), lambda: kinds.NOTHING)
    cx.require_present((owner,))
    return cx.query("read []", (owner,), (key,))


def _put_named(cx: Context, owner: Case, name: str, value: Cases) -> Cases:
    if _is_field(cx, owner, name):
        names.set_field(cx, owner.value, name, value)
    elif owner.kind.keys and name in owner.kind.keys:
        cx.note_held((owner.kind.keys, name), value)
        stored = cx.stored_as(cx.held_in((owner.kind.keys, name)), value)
        cx.b.emit(code.SetField(owner.value, name, stored))
    elif (
        owner.kind.element
        and name == "length"
        and [x.span for x in value if x.kind == kinds.WHOLE] == [(0, 0)]
        and len(value) == 1
    ):
        cx.resize(owner.value, Const(0, INT64))
    elif owner.kind.element:
        cx.give_up(f"assigning to `{name}` of an array")
    else:
        cx.relies_on.add(name)
        _put_outside(cx, f".{name}", (owner,), value)
    return kinds.NOTHING


def _put_computed(cx: Context, owner: Case, key: Case, value: Cases) -> Cases:
    if not owner.kind.element:
        _put_outside(cx, "[]", (owner,), (key,), value)
        return kinds.NOTHING
    if key.kind not in NUMERIC:
        return cx.give_up("an array's index that is no number")
    size, stored = _length_with_room(cx, owner), _as_element(cx, owner, value)
    is_near, index = numbers.index_within(cx, key, longer := cx.b.let("add", size, _ONE))
    cx.b.when(is_near, lambda: None, lambda: cx.give_up("a write that leaves a hole in an array"))
    cx.b.when(cx.b.let("eq", at := index(), size), lambda: cx.resize(owner.value, longer))
    cx.b.emit(code.Store(owner.value, at, stored))
    return kinds.NOTHING


def _put_outside(cx: Context, what: str, owner: Cases, *args: Cases) -> None:
    cx.require_present(owner)
    mode = "strictly " * cx.frame.module.is_strict(cx.frame.outermost)
    cx.outside_giving([], f"{mode}write {what}", [owner, *args])


def _length_with_room(v: Values, array: Case) -> Value:
    size = length(v, array.value)[0].value
    v.assume("no array reaches 2^32 elements")
    v.b.fail_if(v.b.let("le", Const(2**32 - 1, INT64), size), code.Undefined("an array is full"))
    return size


def _as_element(v: Values, array: Case, value: Cases) -> Value:
    assert array.kind.element
    if array.kind.element == v.held_in(ELEMENTS):
        v.note_held(ELEMENTS, value)
    return v.stored_as(array.kind.element, value)


def push(v: Values, array: Case, value: Cases) -> None:
    size, stored = _length_with_room(v, array), _as_element(v, array, value)
    v.resize(array.value, v.b.let("add", size, _ONE))
    v.b.emit(code.Store(array.value, size, stored))


def new_array(v: Values, items: list[Cases]) -> Cases:
    if v.reading.is_quiet:
        return v.outside(f"[{', ' * len(items)}]", *items)
    for item in items:
        v.note_held(ELEMENTS, item)
    held = v.held_in(ELEMENTS)
    kind = kinds.array_of(held)
    array = v.b.let("new_array", Const(len(items), INT64), kinds.blank(held), to=kind.type)
    for at, item in enumerate(items):
        v.b.emit(code.Store(array, Const(at, INT64), v.stored_as(held, item)))
    return one(kind, array)


def has_holes(node: Node) -> bool:
    tokens = [x.type for x in node.children if x.type != "comment"]
    return any(x in ("[", ",") and y == "," for x, y in pairwise(tokens))


def listed(cx: Context, node: Node) -> tuple[list[Cases], str]:
    """Elements or arguments, and if any is spread, which. A spread one is copied in its turn."""
    items = [
        cx.outside("...", cx.value(parts(x)[0])) if x.type == "spread_element" else cx.value(x)
        for x in parts(node)
    ]
    shape = ", ".join("..." if x.type == "spread_element" else "_" for x in parts(node))
    return items, f"({shape})" if "..." in shape else ""


def array_literal(cx: Context, node: Node) -> Cases:
    if has_holes(node):
        raise UnsupportedError("an array with holes")
    items, shape = listed(cx, node)
    return cx.outside(f"[{shape}]", *items) if shape else new_array(cx, items)


def object_literal(cx: Context, node: Node) -> Cases:
    keys, values = [], []
    for each in parts(node):
        key, value = _member(cx, each)
        keys.append(key)
        values += value
    layout = tuple(keys)
    is_plain = len({x for x in keys if x.isidentifier()} - INHERITED) == len(keys)
    if cx.reading.is_quiet or not is_plain:
        return cx.outside("{" + ", ".join(keys) + "}", *values)
    kind, has_escaped = kinds.literal_with(layout), bool(cx.reading.layouts.of(layout))
    record = cx.b.let("new_record", to=kind.type)
    for name, held in zip(keys, values, strict=True):
        cx.note_held((layout, name), (*held, *one(UNKNOWN, record)[:has_escaped]))
        cx.b.emit(code.SetField(record, name, cx.stored_as(cx.held_in((layout, name)), held)))
    return one(UNKNOWN, cx.box(one(kind, record))) if has_escaped else one(kind, record)


def _member(cx: Context, node: Node) -> tuple[str, list[Cases]]:
    if node.type == "shorthand_property_identifier":
        name = text_of(node)
        return f"own {name}" if name == "__proto__" else name, [names.read(cx, name)]
    if node.type == "spread_element":
        return "...", [cx.outside("{...}", cx.value(parts(node)[0]))]
    if node.type == "method_definition" and syntax.key_of(child(node, "name")):
        return f"{text_of(child(node, 'name'))}()", [callbacks.as_value(cx, node)]
    if node.type != "pair":
        raise syntax.refusal(node)
    key = key_named(cx, child(node, "key"))
    if not isinstance(key, str):
        is_primitive = all(x.kind in kinds.PRIMITIVE for x in key)
        return "[]", [
            key if is_primitive else cx.query("as a key", key),
            cx.value(child(node, "value")),
        ]
    is_own = key == "__proto__" and child(node, "key").type == "computed_property_name"
    return f"own {key}" if is_own else key, [cx.value(child(node, "value"))]
