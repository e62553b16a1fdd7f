"""Steps through ranges, lists, strings and unknown iterables, for loops and comprehensions."""

import ast
from collections.abc import Callable

from warehouse.verify.ir import code
from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.ir.code import Const, Value
from warehouse.verify.ir.types import ANY, BOOL
from warehouse.verify.ir.walking import statements_in
from warehouse.verify.languages.python import sequences
from warehouse.verify.languages.python.frames import Exit, Frame
from warehouse.verify.languages.python.items import (
    UNBOUND,
    Item,
    Mixed,
    Tuple,
    integer,
    is_list,
    is_whole,
)
from warehouse.verify.languages.python.numbers import as_int
from warehouse.verify.languages.python.scopes import Comprehension, names_in

Cursor = Callable[[Exit], Item]  # Gives the next item, or leaves by the exit.
_ZERO, _ONE = integer(0), integer(1)


def cursor_for(frame: Frame, node: ast.expr) -> Cursor:
    return _opener(frame, node)()


def over_item(frame: Frame, site: str, item: Item) -> Cursor:
    v = frame.v
    item = v.present(item, TypeError)
    if isinstance(item, Tuple):
        item = sequences.new_list(v, site, item.items)
    if isinstance(item, Mixed | Tuple) or not sequences.is_sequence(item):
        return _outside(frame, v.outside("iter", item))
    sequence, index = item, v.b.let("copy", _ZERO)

    def advance(end: Exit) -> Item:
        frame.leave_unless(v.b.let("lt", index, v.length(sequence)), end)
        return sequences.at(v, sequence, _stepped(frame, index, _ONE))

    return advance


def for_each(
    frame: Frame, node: ast.expr, take: Callable[[Item], object], is_only_tested: bool = False
) -> None:
    """Of an iterable that is used up on the spot, so that a generator expression is a loop."""
    if not isinstance(node, ast.GeneratorExp):
        cursor = cursor_for(frame, node)
        frame.repeat(frame.site(node, "each"), node.lineno, lambda end: take(cursor(end)))
        return

    def give() -> None:
        take(
            frame.test(node.elt)
            if is_only_tested and frame.tests_once(node.elt)
            else frame.value(node.elt)
        )

    before, body = frame.v.outside_count, frame.b.written(lambda: comprehend(frame, node, give))
    for each in body:
        frame.b.emit(each)
    if any(isinstance(x, code.Raise) and "StopIteration" in x.kinds for x in statements_in(body)):
        raise UnsupportedError("StopIteration in a generator expression")
    if frame.v.outside_count > before:
        frame.v.assume("nothing in a generator expression raises StopIteration")


def comprehend(frame: Frame, node: Comprehension, give: Callable[[], object]) -> None:
    def level(depth: int, cursor: Cursor) -> None:
        clause = node.generators[depth]

        def one_round(end: Exit) -> None:
            frame.assign(clause.target, cursor(end))
            frame.block(filtered)

        def filtered(round_end: Exit) -> None:
            for condition in clause.ifs:
                frame.leave_unless(frame.test(condition), round_end)
            if clause is node.generators[-1]:
                give()
            else:
                level(depth + 1, cursor_for(frame, node.generators[depth + 1].iter))

        frame.repeat(frame.site(node, f"level {depth}"), node.lineno, one_round)

    if any(each.is_async for each in node.generators):
        raise UnsupportedError("`async for`")
    first, outer = cursor_for(frame, node.generators[0].iter), frame.places
    own = {
        x: f"{x}${frame.site(node)}" for x in sorted(names_in(x.target for x in node.generators))
    }
    frame.places = {**outer, **own}
    try:
        for place in own.values():
            frame.put(place, UNBOUND)
        level(0, first)
    finally:
        frame.places = outer


def _opener(frame: Frame, node: ast.expr) -> Callable[[], Cursor]:
    """Evaluates the iterable. Calling the result asks it for an iterator."""
    made = _standard_cursor(frame, node) if isinstance(node, ast.Call) else None
    if made:
        return lambda: made
    item = frame.value(node)
    return lambda: over_item(frame, frame.site(node, "items"), item)


def _standard_cursor(frame: Frame, node: ast.Call) -> Cursor | None:
    name, args = frame.builtin(node.func), node.args
    keywords = [each.arg for each in node.keywords]
    if name == "enumerate" and len(args) == 1 and keywords == ["start"]:
        args, keywords = [*args, node.keywords[0].value], []
    if keywords or any(isinstance(each, ast.Starred) for each in args):
        return None
    match name, args:
        case "range", [_] | [_, _] | [_, _, _]:
            return _range(frame, node, is_reversed=False)
        case "reversed", [ast.Call(args=[_] | [_, _], keywords=[]) as inner] if frame.builtin(
            inner.func
        ) == "range" and not any(isinstance(each, ast.Starred) for each in inner.args):
            return _range(frame, inner, is_reversed=True)
        case "reversed", [only]:
            return _reversed(frame, frame.value(only))
        case "zip", [_, *_]:
            cursors = [each() for each in [_opener(frame, arg) for arg in args]]
            return lambda end: Tuple(tuple(each(end) for each in cursors))
        case "enumerate", [_] | [_, _]:
            opener = _opener(frame, args[0])
            start = _index(frame, frame.value(args[1])) if args[1:] else _ZERO
            cursor, counter = opener(), frame.b.let("copy", start)

            def advance(end: Exit) -> Item:
                item = cursor(end)
                return Tuple((_stepped(frame, counter, _ONE), item))

            return advance
    return None


def _range(frame: Frame, node: ast.Call, is_reversed: bool) -> Cursor:
    b = frame.b
    bounds = [_index(frame, each) for each in [frame.value(arg) for arg in node.args]]
    start, stop, step = (*bounds, _ONE)[:3] if bounds[1:] else (_ZERO, bounds[0], _ONE)
    if is_reversed:
        start, stop, step = b.let("sub", stop, _ONE), b.let("sub", start, _ONE), integer(-1)
    fixed = step.value if isinstance(step, Const) else None
    if not fixed:
        frame.v.fail_if(b.let("eq", step, _ZERO), ValueError)
    index = b.let("copy", start)

    def advance(end: Exit) -> Item:
        rises = Const(fixed > 0, BOOL) if isinstance(fixed, int) else b.let("lt", _ZERO, step)
        goes_on = frame.v.choose(
            rises, lambda: b.let("lt", index, stop), lambda: b.let("lt", stop, index)
        )
        frame.leave_unless(frame.v.typed(goes_on, BOOL), end)
        return _stepped(frame, index, step)

    return advance


def _reversed(frame: Frame, item: Item) -> Cursor:
    v, b = frame.v, frame.b
    if isinstance(item, Mixed | Tuple) or not sequences.is_sequence(item):
        return _outside(frame, v.outside("iter", v.outside("reversed", item)))
    index = b.let("sub", v.length(item), _ONE)

    def advance(end: Exit) -> Item:
        frame.leave_unless(b.let("le", _ZERO, index), end)
        if is_list(item):
            frame.leave_unless(b.let("lt", index, v.length(item)), end)
        return sequences.at(v, item, _stepped(frame, index, integer(-1)))

    return advance


def _outside(frame: Frame, iterator: Value) -> Cursor:
    def advance(end: Exit) -> Item:
        has_more, item = frame.b.variable(BOOL), frame.b.variable(ANY)
        frame.b.emit(code.Outside((has_more, item), "advance", (iterator,), is_unmodelled=True))
        frame.leave_unless(has_more, end)
        return item

    return advance


def _index(frame: Frame, item: Item) -> Value:
    v = frame.v
    whole = v.each(
        item, lambda x: as_int(v, x) if is_whole(x) else v.outside("index", x, to=_ONE.type)
    )
    return v.typed(whole, _ONE.type)


def _stepped(frame: Frame, counter: code.Var, step: Value) -> Value:
    current = frame.b.let("copy", counter)
    frame.b.assign(counter, frame.b.let("add", counter, step))
    return current
