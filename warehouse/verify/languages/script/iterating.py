"""An array's methods that take a callback, as loops with the callback written out in them."""

from tree_sitter import Node

from warehouse.verify.ir.builder import FALSE, TRUE, UnsupportedError
from warehouse.verify.languages.script import builtins, inlining, kinds, operators, properties
from warehouse.verify.languages.script.context import Context
from warehouse.verify.languages.script.kinds import BOOLEAN, Case, Cases, one

# What a search gives if it finds nothing.
_SEARCHES = {
    "some": one(BOOLEAN, FALSE),
    "every": one(BOOLEAN, TRUE),
    "find": kinds.NOTHING,
    "findIndex": kinds.number(-1.0),
}
ARGUMENT_COUNTS = {**dict.fromkeys((*_SEARCHES, "forEach", "map", "filter"), 1), "reduce": 2}


def looped(cx: Context, array: Case, name: str, callback: Node, start: Cases) -> Cases:
    """`start` is the first value of a `reduce`."""
    size = properties.length(cx, array.value)[0].value
    made = properties.new_array(cx, []) if name in ("map", "filter") else kinds.NOTHING
    result = cx.slots(name, (cx.frame.path, callback.id))
    cx.write(result, start if name == "reduce" else _SEARCHES.get(name, made))

    resizing = (cx.frame.path, callback.id, "resizing")
    may_resize = bool(cx.facts.of(resizing))

    def stop(found: Cases) -> None:
        cx.write(result, found)
        cx.b.break_()

    def visit(item: Cases, index: Cases) -> None:
        args = [cx.read(result)] * (name == "reduce") + [item, index, (array,)]
        before = cx.effects, cx.resizes
        answer = inlining.inlined(cx, cx.closure(callback), args, callback)
        if (cx.effects, cx.resizes) != before:
            cx.facts.note(resizing, [(BOOLEAN, (0, 0))])
        if answer is None:
            raise UnsupportedError(f"the callback of `{name}`")
        if may_resize and name in ("map", "find", "findIndex"):  # These would meet holes.
            has_shrunk = cx.b.let("lt", properties.length(cx, array.value)[0].value, size)
            cx.b.when(has_shrunk, lambda: cx.give_up(f"an array that shrinks during `{name}`"))
        if name == "reduce":
            cx.write(result, answer)
        elif name == "map":
            properties.push(cx, made[0], answer)
        elif name == "filter":
            cx.b.when(operators.truth(cx, answer), lambda: properties.push(cx, made[0], item))
        elif name == "every":
            cx.b.when(operators.truth(cx, answer), lambda: None, lambda: stop(one(BOOLEAN, FALSE)))
        elif name != "forEach":
            found = {"some": one(BOOLEAN, TRUE), "find": item, "findIndex": index}[name]
            cx.b.when(operators.truth(cx, answer), lambda: stop(found))

    cx.assume("no array has holes")
    builtins.each_element(cx, array, visit, limit=size if may_resize else None)
    return cx.read(result)
