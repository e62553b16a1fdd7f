"""Operators, by the types of their operands. What is not known is left to outside code."""

from collections.abc import Sequence

from warehouse.verify.ir.builder import FALSE, TRUE
from warehouse.verify.ir.code import Const, Value
from warehouse.verify.ir.numbers import Numbers
from warehouse.verify.ir.types import BOOL, FLOAT64, INTEGER
from warehouse.verify.languages.python import numbers, sequences, strings
from warehouse.verify.languages.python.items import (
    NONE,
    SCALARS,
    STR,
    Item,
    Single,
    Tuple,
    element_of,
    has_type,
    integer,
    is_list,
    is_number,
    is_unknown,
    is_whole,
    options_of,
)
from warehouse.verify.languages.python.values import Values


def binary(v: Values, site: str, operator: str, left: Item, right: Item) -> Item:
    """An operator that ends in `=` works in place."""
    plain = operator.removesuffix("=")

    def apply(one: Single, other: Single) -> Item:
        if result := _known_binary(v, site, operator, one, other):
            return result
        is_immutable = isinstance(one, Tuple) or has_type(one, *SCALARS)
        return v.outside(plain if is_immutable else operator, one, other)

    return v.each_pair(left, right, apply)


def unary(v: Values, operator: str, item: Item) -> Item:
    def apply(single: Single) -> Item:
        if single is NONE:
            return v.fail(TypeError)
        known = numbers.signed(v, operator, single) if is_number(single) else None
        return known or v.outside(f"unary {operator}", single)

    return v.each(item, apply)


def compare(v: Values, operator: str, left: Item, right: Item) -> Item:
    if operator in ("is not", "not in"):
        opposite = compare(v, "is" if operator == "is not" else "in", left, right)
        return v.negated(v.typed(opposite, BOOL))
    if operator == "is":
        return v.each_pair(left, right, lambda one, other: _is(v, one, other))
    if operator == "in":
        return v.each_pair(left, right, lambda one, other: _is_in(v, one, other))
    return v.each_pair(
        left,
        right,
        lambda one, other: (
            _known_comparison(v, operator, one, other) or v.outside(operator, one, other)
        ),
    )


def _known_binary(v: Values, site: str, operator: str, left: Single, right: Single) -> Item | None:
    plain = operator.removesuffix("=")
    if is_number(left) and is_number(right):
        return numbers.arithmetic(v, plain, left, right)
    if plain == "%" and has_type(left, STR):
        template = left.value if isinstance(left, Const) else None
        return strings.percent_formatted(v, template, right) if isinstance(template, str) else None
    if (left is NONE or right is NONE) and not (is_unknown(left) or is_unknown(right)):
        return v.fail(TypeError)
    if plain == "*":
        content, times = (left, right) if is_whole(right) else (right, left)
        if has_type(content, STR) and is_whole(times):
            return v.b.pure("python.repeat", content, numbers.as_int(v, times))
    if plain != "+":
        return None
    if has_type(left, STR) and has_type(right, STR):
        return strings.joined(v, [left, right])
    if isinstance(left, Tuple) and isinstance(right, Tuple):
        return Tuple(left.items + right.items)
    if not (is_list(left) and is_list(right)):
        return None
    result = left if operator == "+=" else sequences.new_list(v, site)
    for source in (right,) if operator == "+=" else (left, right):
        sequences.extend(v, result, source)
    return result


def _known_comparison(v: Values, operator: str, left: Single, right: Single) -> Value | None:
    if is_number(left) and is_number(right):
        return numbers.compared(v, operator, left, right)
    if has_type(left, STR) and has_type(right, STR):
        return Numbers(v.b, numbers.RULES).binary(operator, left, right)
    if is_unknown(left) or is_unknown(right):
        return None
    if operator in ("==", "!="):
        equal = _equal(v, left, right)
        return v.negated(equal) if equal and operator == "!=" else equal
    return v.typed(v.fail(TypeError), BOOL) if left is NONE or right is NONE else None


def _equal(v: Values, left: Single, right: Single) -> Value | None:
    if isinstance(left, Tuple) and isinstance(right, Tuple):
        if not all(map(is_plain, left.items + right.items)):
            return None
        result: Value = TRUE if len(left.items) == len(right.items) else FALSE
        for one, other in zip(left.items, right.items, strict=False):
            result = v.b.let("and", result, v.truth(compare(v, "==", one, other)))
        return result
    if is_list(left) and is_list(right):
        return _equal_lists(v, left, right)
    return TRUE if left is NONE and right is NONE else FALSE


def _equal_lists(v: Values, left: Value, right: Value) -> Value | None:
    if not all(sequences.has_exact_equality(element_of(each)) for each in (left, right)):
        return None
    equal = v.b.let("eq", v.length(left), v.length(right))

    def check(index: Value) -> None:
        same = compare(v, "==", sequences.at(v, left, index), sequences.at(v, right, index))
        v.b.assign(equal, v.b.let("and", equal, v.truth(same)))

    v.b.when(
        v.b.let("copy", equal), lambda: sequences.count_up(v, integer(0), v.length(left), check)
    )
    return equal


def _is(v: Values, left: Single, right: Single) -> Item:
    if left is NONE or right is NONE:
        other = right if left is NONE else left
        if is_unknown(other):
            return v.b.let("is_null", v.box(other))
        return TRUE if other is NONE else FALSE
    if any(isinstance(x, Tuple) or has_type(x, INTEGER, FLOAT64, STR) for x in (left, right)):
        if has_type(left, BOOL) or has_type(right, BOOL):
            return FALSE
        return v.outside("is", left, right, to=BOOL)  # Equal values may or may not be one object.
    if not isinstance(left, Tuple) and has_type(right, left.type):
        return v.b.let("eq", left, right)
    return v.b.let("eq", v.box(left), v.box(right))


def _is_in(v: Values, item: Single, container: Single) -> Item:
    if container is NONE:
        return v.fail(TypeError)
    if has_type(item, STR) and has_type(container, STR):
        return v.b.pure("python.contains", container, item, to=BOOL)
    if isinstance(container, Tuple) and _can_search(item, container.items):
        found: Value = FALSE
        for each in container.items:
            found = v.b.let("or", found, v.truth(compare(v, "==", item, each)))
        return found
    is_scalar = item is NONE or has_type(item, *SCALARS)
    if is_list(container) and is_scalar and sequences.has_exact_equality(element_of(container)):
        return _search(v, item, container)
    return v.outside("in", item, container, to=BOOL)


def _search(v: Values, item: Single, array: Value) -> Value:
    found = v.b.let("copy", FALSE)

    def check(index: Value) -> None:
        matches = v.truth(compare(v, "==", item, sequences.at(v, array, index)))
        v.b.assign(found, matches)
        v.b.when(matches, v.b.break_)

    sequences.count_up(v, integer(0), v.length(array), check)
    return found


def _can_search(item: Single, choices: Sequence[Item]) -> bool:
    return (is_plain(item) or has_type(item, FLOAT64)) and all(map(is_plain, choices))


def is_plain(item: Item) -> bool:
    """Whether it is equal to whatever it is identical to, which a NaN is not."""
    return all(
        each is NONE
        or has_type(each, INTEGER, BOOL, STR)
        or (isinstance(each, Const) and each.value == each.value)
        for each in options_of(item)
    )
