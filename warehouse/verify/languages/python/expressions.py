"""Expressions, evaluated in Python's order, for their value or only for their truth."""

import ast

from warehouse.verify.ir.builder import FALSE, TRUE, UnsupportedError
from warehouse.verify.ir.code import Value
from warehouse.verify.ir.types import ANY
from warehouse.verify.languages.python import operators, places, sequences, strings
from warehouse.verify.languages.python.calls import call
from warehouse.verify.languages.python.frames import Frame
from warehouse.verify.languages.python.items import (
    NONE,
    STR,
    Item,
    Tuple,
    constant,
    is_whole,
    text,
)
from warehouse.verify.languages.python.iteration import comprehend

SYMBOLS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.MatMult: "@",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
    ast.USub: "-",
    ast.UAdd: "+",
    ast.Invert: "~",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Is: "is",
    ast.IsNot: "is not",
    ast.In: "in",
    ast.NotIn: "not in",
}


def test(frame: Frame, node: ast.expr) -> Value:
    item: Item
    match node:
        case ast.UnaryOp(op=ast.Not()):
            return frame.v.negated(test(frame, node.operand))
        case ast.BoolOp(values=[first, *others]):
            rest = ast.BoolOp(node.op, others) if others[1:] else others[0]
            if isinstance(node.op, ast.And):
                item = frame.branch(test(frame, first), lambda: test(frame, rest), lambda: FALSE)
            else:
                item = frame.branch(test(frame, first), lambda: TRUE, lambda: test(frame, rest))
        case ast.IfExp():
            item = frame.branch(
                test(frame, node.test),
                lambda: test(frame, node.body),
                lambda: test(frame, node.orelse),
            )
        case ast.Compare():
            item = _chain(frame, frame.value(node.left), node, 0, is_only_tested=True)
        case ast.Call():
            item = call(frame, node, is_only_tested=True)
        case _:
            item = frame.value(node)
    return frame.v.truth(item)


def value(frame: Frame, node: ast.expr) -> Item:  # noqa: C901  One case for each kind of node.
    v = frame.v
    match node:
        case ast.Constant():
            return constant(node.value) or v.b.pure(
                "python.literal", text(repr(node.value)), to=ANY
            )
        case ast.Name():
            return places.read_name(frame, node)
        case ast.Attribute():
            return places.read_attribute(frame, node)
        case ast.UnaryOp(op=ast.Not()):
            return test(frame, node)
        case ast.UnaryOp():
            folded = places.literal(node)
            return folded or operators.unary(v, SYMBOLS[type(node.op)], frame.value(node.operand))
        case ast.BinOp():
            return _binary(frame, node)
        case ast.BoolOp():
            return _operand(frame, node.op, node.values)
        case ast.Compare():
            return _chain(frame, frame.value(node.left), node, 0, is_only_tested=False)
        case ast.IfExp():
            return frame.branch(
                test(frame, node.test),
                lambda: frame.value(node.body),
                lambda: frame.value(node.orelse),
            )
        case ast.NamedExpr():
            item = frame.value(node.value)
            frame.assign(node.target, item)
            return item
        case ast.Call():
            return call(frame, node)
        case ast.Subscript():
            return _subscript(frame, node)
        case ast.Slice():
            return v.outside("slice", *_bounds(frame, node))
        case ast.JoinedStr():
            return _interpolated(frame, node)
        case ast.Tuple() | ast.List() | ast.Set() | ast.Dict():
            return _display(frame, node)
        case ast.ListComp():
            made = sequences.new_list(v, frame.site(node))
            comprehend(frame, node, lambda: sequences.append(v, made, frame.value(node.elt)))
            return made
        case ast.SetComp():
            members = v.outside("builtins.set")
            comprehend(frame, node, lambda: v.outside(".add", members, frame.value(node.elt)))
            return members
        case ast.DictComp():
            table, pair = v.outside("builtins.dict"), (node.key, node.value)
            comprehend(frame, node, lambda: v.outside("[]=", table, *map(frame.value, pair)))
            return table
        case ast.Lambda() | ast.GeneratorExp():
            return places.closure(frame, node)
        case ast.Yield() | ast.YieldFrom() | ast.Await():
            # Until the function resumes, anything may run, and it may be sent a value or an error.
            given = frame.value(node.value) if node.value else NONE
            name = type(node).__name__.lower()
            return v.outside(name, given, is_real=isinstance(node, ast.Yield))
    raise UnsupportedError(f"`{ast.unparse(node)[:40]}`")


def _binary(frame: Frame, node: ast.BinOp) -> Item:
    site = frame.site(node)
    if isinstance(node.op, ast.Mult) and isinstance(node.left, ast.List):
        elements = node.left.elts
        if len(elements) == 1 and not isinstance(elements[0], ast.Starred):
            item, times = frame.value(elements[0]), frame.value(node.right)
            if is_whole(times):
                return sequences.repeated(frame.v, site, item, times)
            return frame.v.outside("*", sequences.new_list(frame.v, site, [item]), times)
    left, right = frame.value(node.left), frame.value(node.right)
    return operators.binary(frame.v, site, SYMBOLS[type(node.op)], left, right)


def _operand(frame: Frame, operator: ast.boolop, nodes: list[ast.expr]) -> Item:
    first = frame.value(nodes[0])
    if len(nodes) == 1:
        return first
    if isinstance(nodes[0], ast.BoolOp) and frame.v.outside_count:
        frame.v.assume("testing an object's truth again changes nothing")  # Versions differ here.
    truth = frame.v.truth(first)
    if isinstance(operator, ast.And):
        return frame.branch(truth, lambda: _operand(frame, operator, nodes[1:]), lambda: first)
    kept = frame.v.narrowed(first, NONE)
    return frame.branch(truth, lambda: kept, lambda: _operand(frame, operator, nodes[1:]))


def _chain(frame: Frame, left: Item, node: ast.Compare, at: int, is_only_tested: bool) -> Item:
    operator, operand = SYMBOLS[type(node.ops[at])], node.comparators[at]
    is_last = at == len(node.ops) - 1
    if is_last and operator.endswith("in") and isinstance(operand, ast.List):
        operand = ast.copy_location(ast.Tuple(operand.elts, ast.Load()), operand)
    if is_last and operator.endswith("in") and isinstance(operand, ast.Set):
        listed = places.literal(ast.Tuple(operand.elts, ast.Load()))
        if listed and operators.is_plain(left):
            return operators.compare(frame.v, operator, left, listed)
    right = frame.value(operand)
    result = operators.compare(frame.v, operator, left, right)
    if is_last:
        return frame.v.truth(result) if is_only_tested else result
    return frame.branch(
        frame.v.truth(result),
        lambda: _chain(frame, right, node, at + 1, is_only_tested),
        lambda: FALSE if is_only_tested else result,
    )


def _subscript(frame: Frame, node: ast.Subscript) -> Item:
    v, owner = frame.v, frame.value(node.value)
    if not isinstance(node.slice, ast.Slice) or node.slice.step:
        index = frame.value(node.slice)
        return item_of(frame, owner, index)
    lower, upper, _ = _bounds(frame, node.slice)
    site = frame.site(node)
    return v.each(
        v.present(owner, TypeError),
        lambda one: v.each_pair(lower, upper, lambda a, b: sequences.sliced(v, site, one, a, b)),
    )


def item_of(frame: Frame, owner: Item, index: Item) -> Item:
    v = frame.v
    return v.each_pair(
        v.present(owner, TypeError), index, lambda x, at: sequences.item_of(v, x, at)
    )


def _bounds(frame: Frame, node: ast.Slice) -> list[Item]:
    return [frame.value(each) if each else NONE for each in (node.lower, node.upper, node.step)]


def _interpolated(frame: Frame, node: ast.JoinedStr) -> Value:
    def piece(part: ast.expr) -> Value:
        if not isinstance(part, ast.FormattedValue):
            return frame.v.typed(frame.value(part), STR)
        item = frame.value(part.value)
        conversion = chr(part.conversion) if part.conversion > 0 else None
        inner = part.format_spec
        if conversion and inner and any(isinstance(x, ast.FormattedValue) for x in ast.walk(inner)):
            raise UnsupportedError("a conversion with a computed format")
        specification = frame.v.typed(frame.value(inner), STR) if inner else None
        return strings.formatted(frame.v, item, conversion, specification)

    return strings.joined(frame.v, [piece(each) for each in node.values])


def _display(frame: Frame, node: ast.Tuple | ast.List | ast.Set | ast.Dict) -> Item:
    v, kind = frame.v, type(node).__name__.lower()
    if isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        parts = [x for key, given in pairs for x in ((key, given) if key else [ast.Starred(given)])]
    else:
        parts = node.elts
    shape = "".join("*" if isinstance(each, ast.Starred) else "_" for each in parts)
    items = [
        v.outside(f"spread in a {kind}", frame.value(x.value))
        if isinstance(x, ast.Starred)
        else frame.value(x)
        for x in parts
    ]
    if "*" in shape or isinstance(node, ast.Set | ast.Dict):
        return v.outside(f"{kind} of {shape}" if shape else f"builtins.{kind}", *items)
    if isinstance(node, ast.Tuple):
        return Tuple(tuple(items))
    return sequences.new_list(v, frame.site(node), items)
