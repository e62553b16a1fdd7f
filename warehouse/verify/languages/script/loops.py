"""The five kinds of loop. Each is given what writes its body, and its label."""

from collections.abc import Callable

from tree_sitter import Node

from warehouse.graph.syntax import line_of
from warehouse.verify.ir import code
from warehouse.verify.ir.builder import FALSE, TRUE, UnsupportedError, Writer
from warehouse.verify.ir.code import Value
from warehouse.verify.ir.types import ANY
from warehouse.verify.languages.script import assignments, builtins, kinds, names, scopes, syntax
from warehouse.verify.languages.script.context import Context
from warehouse.verify.languages.script.expressions import test
from warehouse.verify.languages.script.kinds import BOOLEAN, UNKNOWN, Case, Cases
from warehouse.verify.languages.script.syntax import child, has, parts
from warehouse.verify.languages.script.values import TYPE_ERROR


def _while(cx: Context, node: Node, body: Writer, name: str | None) -> None:
    condition, tests_last = child(node, "condition"), node.type == "do_statement"
    cx.b.loop(line_of(node), lambda: test(cx, condition), body, name=name, tests_last=tests_last)


def _for(cx: Context, node: Node, body: Writer, name: str | None) -> None:
    start, condition, step = (_clause(node, x) for x in ("initializer", "condition", "increment"))
    with cx.scope():
        if start and start.type.endswith("_declaration"):
            scopes.open_block(cx, [start])
            scopes.declaration(cx, start)
        elif start:
            cx.value(start)
        cx.b.loop(
            line_of(node),
            condition and (lambda: test(cx, condition)),
            body,
            step and (lambda: cx.value(step)),
            name=name,
        )


def _clause(loop: Node, field: str) -> Node | None:
    node = loop.child_by_field_name(field)
    if not node or node.type in ("empty_statement", ";"):
        return None
    return parts(node)[0] if node.type == "expression_statement" else node


def _for_each(cx: Context, node: Node, body: Writer, name: str | None) -> None:
    if has(node, "await") or node.child_by_field_name("value"):
        raise UnsupportedError("`for await`" if has(node, "await") else "a value before `in`")
    pattern, is_lexical = child(node, "left"), has(node, "let", "const")

    def declare() -> None:
        for each in syntax.bound_by(pattern) if is_lexical else ():
            names.declare(cx, each, node, is_constant=has(node, "const"))

    def visit(item: Cases, index: Cases = ()) -> None:
        with cx.scope():
            declare()
            assignments.bind(cx, pattern, item, names.initialise if is_lexical else names.write)
            body()

    def over(case: Case) -> Cases:
        if case.kind in kinds.NULLISH:
            return cx.fail(TYPE_ERROR)
        if case.kind.element:
            builtins.each_element(cx, case, visit, name=name)
        else:
            cx.require_present((case,))
            _iterate(cx, cx.outside("iterate", (case,)), visit, name)
        return kinds.NOTHING

    with cx.scope():
        declare()
        source = cx.value(child(node, "right"))
    if has(node, "in"):
        _pull(cx, cx.outside("enumerate", source), visit, name)
    else:
        cx.each(source, over)


def _pull(
    cx: Context,
    iterator: Cases,
    visit: Callable[[Cases], None],
    name: str | None,
    step: Writer | None = None,
) -> None:
    pulled: list[Cases] = []

    def has_next() -> Value:
        pulled.extend(cx.outside_giving([BOOLEAN, UNKNOWN], "next", [iterator]))
        return pulled[0][0].value

    cx.b.loop(cx.line, has_next, lambda: visit(pulled[1]), step, name=name)


def _iterate(
    cx: Context, iterator: Cases, visit: Callable[[Cases], None], name: str | None
) -> None:
    """Leaving early closes the iterator. After a throw, a failure to close is dropped."""
    b = cx.b
    is_open, caught = b.let("copy", FALSE), b.variable(ANY)

    def opened(item: Cases) -> None:
        b.assign(is_open, TRUE)
        visit(item)

    def close() -> None:
        was_open = b.let("copy", is_open)
        b.assign(is_open, FALSE)
        b.when(was_open, lambda: cx.outside_giving([], "close", [iterator]))

    loop = b.written(lambda: _pull(cx, iterator, opened, name, lambda: b.assign(is_open, FALSE)))
    quietly = code.Try(b.written(close), (code.Handler((), b.variable(ANY), ()),))
    handler = code.Handler((), caught, (quietly, code.Rethrow(caught)))
    b.emit(code.Try(loop, (handler,), b.written(close)))


BY_TYPE: dict[str, Callable[[Context, Node, Writer, str | None], None]] = {
    "while_statement": _while,
    "do_statement": _while,
    "for_statement": _for,
    "for_in_statement": _for_each,
}
