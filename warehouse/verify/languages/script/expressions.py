"""Expressions, by the type of their node. One that is not listed is refused."""

from collections.abc import Callable

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.ir.builder import FALSE, TRUE, UnsupportedError
from warehouse.verify.ir.code import Const, Value
from warehouse.verify.ir.types import INTEGER
from warehouse.verify.languages.script import (
    assignments,
    callbacks,
    calls,
    kinds,
    names,
    operators,
    properties,
    syntax,
)
from warehouse.verify.languages.script.context import Context
from warehouse.verify.languages.script.kinds import BOOLEAN, STRING, TEXT, Cases, one
from warehouse.verify.languages.script.syntax import bare, child, parts


def evaluate(cx: Context, node: Node) -> Cases:
    if syntax.is_misparsed(node):
        raise UnsupportedError("a cast or type argument among operators")
    if node.type.startswith("jsx"):
        raise UnsupportedError("JSX")
    if node.type not in _BY_TYPE:
        raise syntax.refusal(node)
    return _BY_TYPE[node.type](cx, node)


def test(cx: Context, node: Node) -> Value:
    """Whether it is truthy, without making the value of an `&&` or `||`."""
    while node.type == "parenthesized_expression":
        node = parts(node)[0]
    sign = (
        child(node, "operator").type
        if node.type.endswith("ary_expression") and node.type != "ternary_expression"
        else ""
    )
    if sign == "!":
        return cx.b.let("not", test(cx, child(node, "argument")))
    if sign not in ("&&", "||"):
        return operators.truth(cx, cx.value(node))
    join = cx.b.both if sign == "&&" else cx.b.either
    return join(test(cx, child(node, "left")), lambda: test(cx, child(node, "right")))


def _number(cx: Context, node: Node) -> Cases:
    value = syntax.number_of(node)
    return (
        kinds.number(value)
        if isinstance(value, float)
        else one(kinds.BIGINT, Const(value, INTEGER))
    )


def _template(cx: Context, node: Node) -> Cases:
    source, start = node.text or b"", 1
    pieces: list[Value] = []

    def add_text(end: int) -> None:
        if units := syntax.units_of(source[start:end].decode()):
            pieces.append(Const(units, TEXT))

    for each in (x for x in parts(node) if x.type == "template_substitution"):
        add_text(each.start_byte - node.start_byte)
        pieces.append(operators.to_text(cx, cx.value(parts(each)[0])))
        start = each.end_byte - node.start_byte
    add_text(-1)
    text = pieces[0] if pieces else Const("", TEXT)
    for piece in pieces[1:]:
        text = cx.b.let("concat", text, piece)
    return one(STRING, text)


def _unary(cx: Context, node: Node) -> Cases:
    sign, operand = child(node, "operator").type, child(node, "argument")
    if sign == "!":
        return one(BOOLEAN, test(cx, node))
    if sign == "delete":
        return _delete(cx, bare(operand))
    name = text_of(bare(operand))
    if sign == "typeof" and names.is_global(cx, bare(operand)) and name not in names.CONSTANTS:
        return cx.query(f"typeof {names.place_of(cx, name)}", to=STRING)  # It need not exist.
    return operators.unary(cx, sign, cx.value(operand))


def _delete(cx: Context, link: Node) -> Cases:
    is_property = link.type in ("member_expression", "subscript_expression")
    if not is_property or syntax.may_stop_short(link):
        raise UnsupportedError("this `delete`")
    owner, key = cx.value(child(link, "object")), properties.key_in(cx, link)
    if any(x.kind.element or x.kind == kinds.OBJECT for x in owner):
        raise UnsupportedError("`delete` from an array or a plain object")
    cx.require_present(owner)
    mode = "strictly " * cx.frame.module.is_strict(link)
    return cx.outside(
        f"{mode}delete", owner, kinds.string(key) if isinstance(key, str) else key, to=BOOLEAN
    )


def _binary(cx: Context, node: Node) -> Cases:
    sign, left, right = child(node, "operator").type, child(node, "left"), child(node, "right")
    if sign in operators.LOGICAL:
        return operators.logical(cx, sign, cx.value(left), lambda: cx.value(right))
    if (
        sign in ("==", "===", "!=", "!==")
        and text_of(right)[1:-1] == "undefined"
        and right.type == "string"
    ):
        is_typeof = left.type == "unary_expression" and child(left, "operator").type == "typeof"
        if is_typeof and not names.is_global(cx, bare(child(left, "argument"))):
            strict = "===" if sign[0] == "=" else "!=="
            return operators.binary(cx, strict, cx.value(child(left, "argument")), kinds.NOTHING)
    return operators.binary(cx, sign, cx.value(left), cx.value(right))


def _ternary(cx: Context, node: Node) -> Cases:
    return cx.choose(
        test(cx, child(node, "condition")),
        lambda: cx.value(child(node, "consequence")),
        lambda: cx.value(child(node, "alternative")),
    )


_BY_TYPE: dict[str, Callable[[Context, Node], Cases]] = {
    **dict.fromkeys(("identifier", "undefined"), lambda cx, x: names.read(cx, text_of(x))),
    **dict.fromkeys(syntax.LINKS, calls.chain),
    **dict.fromkeys((*syntax.CALLBACKS, "generator_function"), callbacks.as_value),
    **dict.fromkeys(
        ("parenthesized_expression", *syntax.ERASED - {"type_assertion"}),
        lambda cx, x: cx.value(parts(x)[0]),
    ),
    "type_assertion": lambda cx, x: cx.value(parts(x)[-1]),
    "this": lambda cx, x: names.this(cx),
    "null": lambda cx, x: one(kinds.NULL, FALSE),
    "true": lambda cx, x: one(BOOLEAN, TRUE),
    "false": lambda cx, x: one(BOOLEAN, FALSE),
    "number": _number,
    "string": lambda cx, x: kinds.string(syntax.units_of(text_of(x)[1:-1])),
    "template_string": _template,
    "regex": lambda cx, x: cx.outside(text_of(x)),
    "array": properties.array_literal,
    "object": properties.object_literal,
    "unary_expression": _unary,
    "binary_expression": _binary,
    "ternary_expression": _ternary,
    "sequence_expression": lambda cx, x: [cx.value(each) for each in parts(x)][-1],
    "assignment_expression": assignments.assignment,
    "augmented_assignment_expression": assignments.augmented,
    "update_expression": assignments.update,
    "new_expression": calls.construct,
    "await_expression": lambda cx, x: cx.outside("await", cx.value(parts(x)[0])),
}
