"""Built-in functions, `math`, and the methods of lists. Each gives None for what it leaves out."""

import ast
import builtins
from collections.abc import Sequence

from warehouse.verify.ir.builder import FALSE, TRUE
from warehouse.verify.ir.code import Const, Value
from warehouse.verify.ir.types import BOOL, FLOAT64, INTEGER
from warehouse.verify.languages.python import numbers, operators, sequences, strings
from warehouse.verify.languages.python.frames import Exit, Frame
from warehouse.verify.languages.python.items import (
    NONE,
    SCALARS,
    STR,
    UNBOUND,
    Item,
    Single,
    Tuple,
    has_type,
    integer,
    is_list,
    is_number,
    is_unknown,
    is_whole,
)
from warehouse.verify.languages.python.iteration import for_each
from warehouse.verify.languages.python.values import Values
from warehouse.verify.library.python import MATH

_ROUNDINGS = {"builtins.int": "trunc", "builtins.round": "round"} | {
    f"math.{each}": each for each in ("trunc", "floor", "ceil")
}
_EXACT_CLASSES = ("bool", "int", "float", "str", "list", "tuple", "dict", "set", "bytes", "object")
_SPECIAL_FLOATS = ("inf", "-inf", "+inf", "nan", "infinity", "-infinity")


def call_on_syntax(frame: Frame, name: str, node: ast.Call) -> Item | None:
    """Those that evaluate their own arguments, which are all positional."""
    match name.removeprefix("builtins.") if "." in name else "", node.args:
        case "any" | "all" as which, [iterable]:
            return _any_or_all(frame, iterable, wanted=which == "any")
        case "sum", [iterable] | [iterable, ast.Constant(value=int())]:
            return _sum(frame, iterable, frame.value(node.args[1]) if node.args[1:] else integer(0))
        case "min" | "max" as which, [iterable]:
            return _extreme_of(frame, which, iterable)
        case "list", []:
            return sequences.new_list(frame.v, frame.site(node))
        case "list", [iterable] if isinstance(iterable, ast.GeneratorExp | ast.Call):
            return collected(frame, iterable)
        case "isinstance", [tested, classes]:
            return is_instance(frame, frame.value(tested), classes)
        case "typing.cast", [
            ast.Name() | ast.Attribute() | ast.Constant() | ast.Subscript(),
            given,
        ]:
            return frame.value(given)
    return None


def collected(frame: Frame, iterable: ast.expr) -> Value:
    made = sequences.new_list(frame.v, frame.site(iterable, "collected"))
    extended(frame, made, iterable)
    return made


def extended(frame: Frame, array: Value, iterable: ast.expr) -> Item:
    for_each(frame, iterable, lambda item: sequences.append(frame.v, array, item))
    return NONE


def call_on_values(v: Values, site: str, name: str, args: Sequence[Item]) -> Item | None:
    if name in ("builtins.min", "builtins.max") and len(args) > 1:
        best = args[0]
        for each in args[1:]:
            best = _better(v, name.removeprefix("builtins."), best, each)
        return best
    if len(args) == 2 and is_number(args[0]) and is_number(args[1]):
        if name == "builtins.divmod":
            return Tuple(tuple(operators.binary(v, site, x, *args) for x in ("//", "%")))
        return operators.binary(v, site, "**", *args) if name == "builtins.pow" else None
    if len(args) != 1:
        return None
    if name == "builtins.bool":
        return v.truth(args[0])
    if name in ("builtins.str", "builtins.repr"):
        return strings.shown(v, name.removeprefix("builtins."), args[0])
    if name == "builtins.len":
        return v.each(v.present(args[0], TypeError), lambda one: _length(v, one))
    if name.startswith("math.") or name in (*_ROUNDINGS, "builtins.abs", "builtins.float"):
        return v.each(args[0], lambda one: _of_number(v, name, one) or v.outside(name, one))
    if name == "builtins.list" and is_list(args[0]):
        return method_of_list(v, site, args[0], "copy", [])
    return None


def method_of_list(
    v: Values, site: str, array: Value, name: str, args: Sequence[Item]
) -> Item | None:
    match name, args:
        case "append", [item]:
            sequences.append(v, array, item)
        case "extend", [source] if is_list(source):
            sequences.extend(v, array, source)
        case "extend", [Tuple(items)]:
            for each in items:
                sequences.append(v, array, each)
        case "pop", []:
            return sequences.pop(v, array, integer(-1))
        case "pop", [index] if is_whole(index):
            return sequences.pop(v, array, index)
        case "copy", []:
            return sequences.sliced(v, site, array, NONE, NONE)
        case _:
            return None
    return NONE


def is_instance(frame: Frame, item: Item, classes: ast.expr) -> Value:
    v = frame.v
    choices = classes.elts if isinstance(classes, ast.Tuple) else [classes]
    if not all(frame.fixed_name(each) for each in choices):
        return v.outside("isinstance", item, frame.value(classes), to=BOOL)

    def ask(single: Single, choice: ast.expr) -> Item:
        name = frame.builtin(choice)
        if name in _EXACT_CLASSES and not is_unknown(single):
            return Const(issubclass(_class_of(single), getattr(builtins, name)), BOOL)
        return v.outside(f"isinstance {frame.fixed_name(choice)}", single, to=BOOL, reads=True)

    def ask_from(at: int) -> Item:
        if at == len(choices):
            return FALSE
        answer = v.truth(v.each(item, lambda one: ask(one, choices[at])))
        return v.choose(answer, lambda: TRUE, lambda: ask_from(at + 1))

    return v.typed(ask_from(0), BOOL)


def _class_of(single: Single) -> type:
    if isinstance(single, Tuple):
        return tuple
    return list if is_list(single) else SCALARS.get(single.type, type(None))


def _length(v: Values, single: Single) -> Item:
    if isinstance(single, Tuple):
        return integer(len(single.items))
    if sequences.is_sequence(single):
        return v.length(single)
    return numbers.magnitude(v, v.outside("len", single, to=INTEGER))  # It is never negative.


def _of_number(v: Values, name: str, single: Single) -> Item | None:
    if has_type(single, STR) and name in ("builtins.int", "builtins.float"):
        spelt = single.value if isinstance(single, Const) else None
        if name == "builtins.float" and isinstance(spelt, str) and spelt.lower() in _SPECIAL_FLOATS:
            return Const(float(spelt), FLOAT64)
        parser = f"parse_{name.removeprefix('builtins.')}"
        numbers.checked(v, parser, single, failures=(ValueError,))
        return v.b.pure(f"python.{parser}", single, to=INTEGER if "int" in parser else FLOAT64)
    if not is_number(single):
        return None
    if name in _ROUNDINGS:
        return numbers.as_int(v, single, _ROUNDINGS[name])
    if name == "builtins.abs":
        return numbers.magnitude(v, single)
    function = name.removeprefix("math.")
    if function in MATH:
        given = single if function.startswith("log") else numbers.as_float(v, single)
        if given.type != FLOAT64:  # The logarithms take ints of any size.
            return None
        numbers.checked(v, function, given, failures=(ValueError, OverflowError))
        return v.b.pure(f"python.{function}", given)
    if function not in ("builtins.float", "fabs", "isnan", "isinf", "isfinite"):
        return None
    real = numbers.as_float(v, single)
    nan, infinite = numbers.is_nan(v, real), numbers.is_infinite(v, real)
    finite = v.negated(v.b.let("or", nan, infinite))
    answers = {"fabs": numbers.magnitude(v, real), "isnan": nan, "isinf": infinite}
    return {**answers, "isfinite": finite}.get(function, real)


def _any_or_all(frame: Frame, iterable: ast.expr, wanted: bool) -> Item:
    answer = frame.b.let("copy", Const(not wanted, BOOL))

    def search(end: Exit) -> None:
        def stop() -> None:
            frame.b.assign(answer, Const(wanted, BOOL))
            frame.leave(end)

        def take(item: Item) -> None:
            truth = frame.v.truth(item)
            frame.when(truth if wanted else frame.v.negated(truth), stop)

        for_each(frame, iterable, take, is_only_tested=True)

    frame.block(search)
    return answer


def _sum(frame: Frame, iterable: ast.expr, start: Item) -> Item:
    v, total = frame.v, f"total${frame.site(iterable)}"

    def add(one: Single, other: Single) -> Item:
        if is_whole(one) and is_whole(other):
            return operators.binary(v, total, "+", one, other)
        return v.outside("sum", one, other)  # From Python 3.12 it rounds floats less than `+`.

    frame.put(total, start)
    for_each(frame, iterable, lambda x: frame.put(total, v.each_pair(frame.get(total), x, add)))
    return frame.get(total)


def _extreme_of(frame: Frame, which: str, iterable: ast.expr) -> Item:
    v, best = frame.v, f"best${frame.site(iterable)}"

    def take(item: Item) -> None:
        kept = v.each(
            frame.get(best), lambda x: item if x is UNBOUND else _better(v, which, x, item)
        )
        frame.put(best, kept)

    frame.put(best, UNBOUND)
    for_each(frame, iterable, take)
    return v.without(frame.get(best), UNBOUND, ValueError)


def _better(v: Values, which: str, best: Item, rival: Item) -> Item:
    wins = v.truth(operators.compare(v, "<" if which == "min" else ">", rival, best))
    return v.choose(wins, lambda: rival, lambda: best)
