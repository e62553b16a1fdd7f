"""Writes a call out in place, where it is sure which function runs."""

from tree_sitter import Node

from warehouse.verify.ir import code
from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.languages.script import syntax
from warehouse.verify.languages.script.context import Binding, Closure, Context, Frame
from warehouse.verify.languages.script.kinds import Cases
from warehouse.verify.languages.script.modules import Module

_DEEPEST = 5
_MOST_CALLS = 60


def standing_alone(module: Module, function: Node) -> Closure:
    return Closure(function, Frame(module, function, syntax.assigned_in(function)), ())


def inlined(
    cx: Context, callee: Closure, args: list[Cases], site: Node, this: Binding | None = None
) -> Cases | None:
    """None, with nothing written, unless all of it can be lowered."""
    node, around = callee.node, callee.frame
    is_too_much = len(cx.running) > _DEEPEST or cx.inlined >= _MOST_CALLS
    if is_too_much or node.id in cx.running or node.has_error or not syntax.is_plain(node):
        return None
    if node.type == "arrow_function":
        this = around.this
    path, end = (*cx.frame.path, site.id), cx.b.label()
    result = cx.slots("result", (path, "result"))
    frame = Frame(
        around.module,
        around.outermost,
        around.assigned,
        path,
        [*callee.scopes],
        this,
        (result, end),
    )
    before = cx.refusals, set(cx.covers), dict(cx.assumptions)
    cx.inlined += 1
    cx.running.append(node.id)
    try:
        with cx.within(frame):
            body = cx.b.written(lambda: cx.run_body(cx, callee, args))
    except UnsupportedError:
        cx.refusals += 1
    finally:
        cx.running.pop()
    if cx.refusals != before[0]:
        cx.refusals, cx.covers, cx.assumptions = before
        return None
    cx.b.emit(code.Block(end, body))
    return cx.read(result)
