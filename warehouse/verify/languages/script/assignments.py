"""Assignments and updates, and the patterns that they share with declarations."""

from collections.abc import Callable
from typing import NamedTuple

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.languages.script import kinds, names, numbers, operators, properties, syntax
from warehouse.verify.languages.script.context import Context
from warehouse.verify.languages.script.kinds import UNKNOWN, WHOLE, Cases
from warehouse.verify.languages.script.syntax import bare, child, parts

Bind = Callable[[Context, str, Cases], None]


class _Place(NamedTuple):
    """With its owner and key already evaluated."""

    read: Callable[[], Cases]
    write: Callable[[Cases], None]
    is_local: bool = False


def _place(cx: Context, node: Node, bind: Bind = names.write) -> _Place:
    node = bare(node)
    if node.type in syntax.NAMES:
        name = text_of(node)
        return _Place(
            lambda: names.read(cx, name), lambda x: bind(cx, name, x), bool(cx.local(name))
        )
    if node.type not in ("member_expression", "subscript_expression") or syntax.is_misparsed(node):
        raise syntax.refusal(node)
    owner, key = cx.value(child(node, "object")), properties.key_in(cx, node)
    return _Place(
        lambda: properties.get(cx, owner, key), lambda x: properties.put(cx, owner, key, x)
    )


def assignment(cx: Context, node: Node) -> Cases:
    left, right = bare(child(node, "left")), bare(child(node, "right"))
    if left.type in ("array_pattern", "object_pattern"):
        is_unused = node.parent and node.parent.type == "expression_statement"
        if not (is_unused and bind_in_parallel(cx, left, right, names.write)):
            bind(cx, left, value := cx.value(child(node, "right")), names.write)
            return value
        return kinds.NOTHING
    place = _place(cx, left)
    is_sum = right.type == "binary_expression" and child(right, "operator").type in ("+", "-")
    if place.is_local and is_sum and text_of(child(right, "left")) == text_of(left):
        return _combined(cx, place, child(right, "operator").type, child(right, "right"))
    place.write(value := cx.value(child(node, "right")))
    return value


def augmented(cx: Context, node: Node) -> Cases:
    place, sign = _place(cx, child(node, "left")), child(node, "operator").type[:-1]
    if sign not in operators.LOGICAL:
        return _combined(cx, place, sign, child(node, "right"))

    def assign() -> Cases:
        place.write(value := cx.value(child(node, "right")))
        return value

    return operators.logical(cx, sign, place.read(), assign)


def _combined(cx: Context, place: _Place, sign: str, operand: Node) -> Cases:
    before, right = place.read(), cx.value(operand)
    least, greatest = right[0].span if [x.kind for x in right] == [WHOLE] else (0, 0)
    is_step = sign in ("+", "-") and 0 < least == greatest <= numbers.GREATEST_STEP
    if place.is_local and is_step and [x.kind for x in before] == [WHOLE]:
        after = numbers.counted(cx, before[0], least if sign == "+" else -least)
    else:
        after = operators.binary(cx, sign, before, right)
    place.write(after)
    return after


def update(cx: Context, node: Node) -> Cases:
    place, operator = _place(cx, child(node, "argument")), child(node, "operator")
    step, is_prefix = 1 if operator.type == "++" else -1, operator == node.children[0]

    def of(case: kinds.Case) -> Cases:
        if place.is_local and case.kind == WHOLE:
            before: Cases = (case,)
            after = numbers.counted(cx, case, step)
        else:
            before, after = operators.stepped(cx, case, step)
        place.write(after)
        return after if is_prefix else before

    return cx.each(place.read(), of)


def bind(cx: Context, pattern: Node, value: Cases, how: Bind) -> None:
    _target(cx, pattern, how)(value)


def bind_in_parallel(cx: Context, pattern: Node, right: Node, how: Bind) -> bool:
    """`[a, b] = [b, a]`, which needs no array."""
    if (pattern.type, right.type) != ("array_pattern", "array"):
        return False
    is_even = len(parts(pattern)) == len(parts(right)) and not syntax.has(pattern, "rest_pattern")
    if (
        not is_even
        or syntax.has(right, "spread_element")
        or any(map(properties.has_holes, (pattern, right)))
    ):
        return False
    for target, value in zip(parts(pattern), properties.listed(cx, right)[0], strict=True):
        bind(cx, target, value, how)
    return True


def _target(cx: Context, node: Node, how: Bind) -> Callable[[Cases], None]:
    """A property that is assigned to is evaluated before the value that it gets."""
    pattern, default = syntax.pattern_and_default(node)
    takes_apart = {"object_pattern": _bind_object, "array_pattern": _bind_array}.get(pattern.type)
    write = (
        (lambda x: takes_apart(cx, pattern, x, how))
        if takes_apart
        else _place(cx, pattern, how).write
    )

    def with_default(value: Cases) -> None:
        assert default
        is_missing = cx.is_kind(value, kinds.UNDEFINED)
        write(
            cx.choose(
                is_missing, lambda: cx.value(default), lambda: kinds.without(value, kinds.UNDEFINED)
            )
        )

    return with_default if default else write


def _bind_object(cx: Context, pattern: Node, value: Cases, how: Bind) -> None:
    cx.require_present(value)
    taken: list[Cases] = []
    for each in parts(pattern):
        if each.type == "rest_pattern":
            _target(cx, parts(each)[0], how)(cx.outside("the rest of an object", value, *taken))
            continue
        is_pair = each.type == "pair_pattern"
        name = child(each, "key") if is_pair else syntax.pattern_and_default(each)[0]
        key = properties.key_named(cx, name)
        taken.append(kinds.string(key) if isinstance(key, str) else key)
        _target(cx, child(each, "value") if is_pair else each, how)(properties.get(cx, value, key))


def _bind_array(cx: Context, pattern: Node, value: Cases, how: Bind) -> None:
    targets = [parts(x)[0] if x.type == "rest_pattern" else x for x in parts(pattern)]
    if any(x.type != "identifier" for x in targets):
        raise UnsupportedError("an array pattern of more than names")
    is_full = not properties.has_holes(pattern) and not syntax.has(pattern, "rest_pattern")
    if is_full and all(x.kind.element for x in value):
        items = [properties.get(cx, value, kinds.number(float(at))) for at in range(len(targets))]
    else:
        if how is names.write and len(targets) > 1:  # It could throw with only some assigned.
            raise UnsupportedError("assigning an iterable's items to several names")
        tokens = (x.type for x in pattern.children if x.type != "comment")
        items = cx.outside_giving([UNKNOWN] * len(targets), " ".join(tokens), [value])
    for target, item in zip(targets, items, strict=True):
        bind(cx, target, item, how)
