"""Go's expressions, apart from calls."""

from collections.abc import Sequence
from functools import partial

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.ir import code
from warehouse.verify.ir import types as ir
from warehouse.verify.ir.code import Const, Value
from warehouse.verify.languages.flattened import (
    all_of,
    child,
    descendants,
    parts,
    refuse,
    refuse_node,
)
from warehouse.verify.languages.go import constants, types
from warehouse.verify.languages.go.context import ZERO, Located, Unit
from warehouse.verify.languages.go.numbers import OUT_OF_RANGE
from warehouse.verify.languages.go.operators import SHIFTS
from warehouse.verify.languages.go.ordering import Ordering
from warehouse.verify.languages.go.package import array_of, pointer_to
from warehouse.verify.languages.go.types import BOOL, INT, GoType, Operand

_PLACES = {"identifier", "true", "false", "nil", "iota", "selector_expression", "index_expression"}
_UNCLEAR_SHIFT = "a shifted constant whose type is not plain to see"


class Expressions(Ordering):
    def __init__(self, unit: Unit) -> None:
        super().__init__(unit)
        self._finished: dict[int, Operand] = {}  # Calls, which a second reading must not repeat.
        self._is_rereading = False

    def value(self, node: Node, hint: GoType | None = None) -> Operand:
        if self._is_rereading and node.id in self._finished:
            return self._finished[node.id]
        if node.type in constants.LITERALS:
            return constants.literal(node)
        if node.type in _PLACES or _operator(node) == "unary *":
            found = self.find(node)
            return self.load(found) if isinstance(found, Located) else found
        calls, result = self.calls, self._computed(node, hint)
        if _operator(node) in ("&&", "||") or (
            node.type == "call_expression" and self.calls > calls
        ):
            self._finished[node.id] = result
        return result

    def operands(self, nodes: Sequence[Node], hints: Sequence[GoType | None] = ()) -> list[Operand]:
        """Go does not say whether a read comes before or after a call that is written later."""
        pairs = list(zip(nodes, [*hints, *[None] * len(nodes)], strict=False))
        early = [self.drafted(partial(self.value, *pair)) for pair in pairs]
        is_open = [
            node.id not in self._finished and self.is_overtaken(each)
            for node, each in zip(nodes, early, strict=True)
        ]
        found = [
            self.read_early(each) if opened else self.emitted(each)
            for each, opened in zip(early, is_open, strict=True)
        ]
        return [
            self.either(value, self.reread(*pair)) if opened else value
            for value, pair, opened in zip(found, pairs, is_open, strict=True)
        ]

    def reread(self, node: Node, hint: GoType | None = None) -> Operand:
        was, self._is_rereading = self._is_rereading, True
        try:
            return self.value(node, hint)
        finally:
            self._is_rereading = was

    def composite(self, kind: GoType, body: Node) -> Operand:
        if kind.kind == "pointer":
            inner = self.composite(self.package.completed(kind.value), body)
            return self.pointer(self.allocate(inner))
        keys = [parts(parts(x)[0])[0] if x.type == "keyed_element" else None for x in parts(body)]
        nodes = [parts(parts(x)[-1] if x.type == "keyed_element" else x)[0] for x in parts(body)]
        if kind.kind == "struct":
            names = [text_of(k) if k else x for k, x in zip(keys, kind.members, strict=False)]
            kinds = [kind.members.get(x) or refuse(f"the field `{x}`") for x in names]
            given = dict(zip(names, self._items(nodes, kinds), strict=True))
            rows = ((given.get(k) or self.zero(v)).row for k, v in kind.members.items())
            return Operand(kind, tuple(x for row in rows for x in row))
        if kind.kind in ("array", "slice") and not any(keys):
            return self.sequence(kind, self._items(nodes, [kind.value] * len(nodes)))
        if kind.kind == "map":
            pairs = [x for pair in zip(keys, nodes, strict=True) for x in pair if x]
            items = self._items(pairs, [*kind.members.values()] * len(nodes))
            return self.outside(f"new {kind.name}", items, [kind])[0]
        if any(x and (x.type != "identifier" or text_of(x) in self.scope) for x in keys):
            self._check_field_names(kind, keys)
        label = f"new {kind.name}{{{','.join(text_of(x) if x else '' for x in keys)}}}"
        return self.outside(label, self.operands(nodes), [kind])[0]

    def sequence(self, kind: GoType, items: list[Operand]) -> Operand:
        if kind.kind == "array":
            items += [self.zero(kind.value) for _ in range(kind.count - len(items))]
            return Operand(kind, tuple(x for each in items for x in each.row))
        if not isinstance(kind.scalar, ir.Array):
            return self.outside(f"new {kind.name}", items, [kind])[0]
        fill = self.zero(kind.value).one
        array = self.b.let("new_array", Const(len(items), ir.INT64), fill, to=kind.scalar)
        for at, each in enumerate(items):
            self.b.emit(code.Store(array, Const(at, ir.INT64), each.one))
        return Operand(kind, (array,))

    def _check_field_names(self, kind: GoType, keys: list[Node | None]) -> None:
        if any(x and x.type != "identifier" for x in keys):
            refuse(f"a keyed literal of {kind.name}")
        self.assume(f"{kind.name} is a struct")

    def _items(self, nodes: list[Node], kinds: list[GoType]) -> list[Operand]:
        if any(x.type == "literal_value" for x in nodes):
            calls = self.calls
            found = [
                self.composite(kind, x) if x.type == "literal_value" else self.value(x, kind)
                for x, kind in zip(nodes, kinds, strict=True)
            ]
            if self.calls > calls:
                refuse("a call in a nested literal")
        else:
            found = self.operands(nodes, kinds)
        return [self.assigned(*pair) for pair in zip(found, kinds, strict=True)]

    def _computed(self, node: Node, hint: GoType | None) -> Operand:
        match node.type:
            case "parenthesized_expression":
                return self.value(parts(node)[0], hint)
            case "binary_expression":
                return self._binary(node, hint)
            case "unary_expression":
                return self._unary(node, hint)
            case "call_expression":
                return self.call(node, 1)[0]
            case "type_conversion_expression":
                if child(node, "type").type == "generic_type":
                    refuse("a call with type arguments")
                kind = self.package.type(child(node, "type"))
                return self.converted(self.value(child(node, "operand"), kind), kind)
            case "type_assertion_expression":
                kind = self.package.type(child(node, "type"))
                return self.outside(
                    f".({kind.name})", [self.value(child(node, "operand"))], [kind]
                )[0]
            case "composite_literal":
                return self.composite(self._literal_type(node), child(node, "body"))
            case "slice_expression":
                return self._slice(node)
        return refuse_node(node)

    def _literal_type(self, node: Node) -> GoType:
        kind = child(node, "type")
        if kind.type != "implicit_length_array_type":
            return self.package.type(kind)
        return array_of(self.package.type(child(kind, "element")), len(parts(child(node, "body"))))

    def _binary(self, node: Node, hint: GoType | None) -> Operand:
        symbol, sides = _operator(node), [child(node, "left"), child(node, "right")]
        if symbol in ("&&", "||"):
            choose = self.b.both if symbol == "&&" else self.b.either
            return Operand(BOOL, (choose(self.test(sides[0]), partial(self.test, sides[1])),))
        if symbol in SHIFTS:
            left, right = self.operands(sides, [hint, types.BASIC["uint"]])
            if left.type.kind == "untyped" and right.constant is None:
                is_unclear = right.type.may_be_constant or _may_be_rune(left, hint)
                if not hint or hint.kind != "int" or is_unclear:
                    refuse(_UNCLEAR_SHIFT)
                left = self.assigned(left, hint)
            return self.binary(symbol, left, right)
        if not any(symbol in text_of(x) for x in sides for symbol in SHIFTS):
            return self.binary(symbol, *self.operands(sides, [hint, hint]))
        typed = next(filter(None, map(self._type_of, sides)), None)
        hint = typed or (None if symbol in constants.COMPARISONS else hint)
        found = self.operands(sides, [hint, hint])
        is_constant = all(x.constant is not None for x in found)
        if not (typed or is_constant) and any(_may_be_rune(x, hint) for x in found):
            refuse(_UNCLEAR_SHIFT)
        return self.binary(symbol, *found)

    def constant_length(self, node: Node) -> Operand | None:
        """That of an array, which `len` and `range` do not evaluate unless it holds a call."""
        if any(x.type == "call_expression" for x in descendants(node)):
            return None
        kind = self._type_of(node)
        kind = kind.value if kind and kind.kind == "pointer" else kind
        return constants.typed(kind.count, INT) if kind and kind.count else None

    def _type_of(self, node: Node) -> GoType | None:
        """None if it takes its type from around it. What is written on the way is thrown away."""
        symbol = _operator(node)
        if node.type == "parenthesized_expression" or symbol in ("unary -", "unary +", "unary ^"):
            return self._type_of(parts(node)[0])
        if node.type == "binary_expression" and symbol not in (*constants.COMPARISONS, "&&", "||"):
            return next(
                filter(None, map(self._type_of, parts(node)[: 2 - (symbol in SHIFTS)])), None
            )
        found, counts = list[Operand](), (self.reads, self.calls)
        self.b.written(lambda: found.append(self.value(node)))
        self.reads, self.calls = counts
        return None if found[0].type.kind == "untyped" else found[0].type

    def _unary(self, node: Node, hint: GoType | None) -> Operand:
        symbol, operand = text_of(child(node, "operator")), child(node, "operand")
        if symbol == "<-":
            refuse("a channel operation")
        if symbol != "&":
            return self.unary(symbol, self.value(operand, hint))
        if operand.type != "composite_literal":
            found = self.located(operand)
            if operand.type != "identifier":
                refuse("a pointer to a field or an element")
            return self.pointer(found)
        value = self.value(operand)
        if value.type.kind == "unknown":
            return self.outside("&", [value], [pointer_to(value.type)])[0]
        return self.pointer(self.allocate(value))

    def _slice(self, node: Node) -> Operand:
        given = {k: x for k in ("start", "end", "capacity") if (x := node.child_by_field_name(k))}
        whole, *found = self.operands(
            [child(node, "operand"), *given.values()], [None, INT, INT, INT]
        )
        whole = self.settled(whole)
        limits: dict[str, Value] = dict(zip(given, map(self.as_index, found), strict=True))
        start = limits.pop("start", ZERO)
        if whole.type.kind == "string":
            length = self.length(whole)
            end = limits.get("end", length)
            steps = ((ZERO, start), (start, end), (end, length))
            is_within = all_of(self.b, [self.b.let("le", *x) for x in steps])
            self.b.fail_if(self.b.let("not", is_within), OUT_OF_RANGE)
            return Operand(whole.type, (self.b.let("slice", whole.one, start, end),))
        if whole.type.kind != "slice":
            refuse("slicing what may be an array")
        self.use_slices("shared")
        args = [Operand(INT, (x,)) for x in (start, *(limits.values() or [self.length(whole)]))]
        return self.outside("slice", [whole, *args], [whole.type])[0]


def _may_be_rune(value: Operand, hint: GoType | None) -> bool:
    """The hint of `:=` is `int`, though a rune constant makes the variable a rune."""
    return hint == INT and value.type == types.UNTYPED[types.RUNE]


def _operator(node: Node) -> str:
    symbol = node.child_by_field_name("operator")
    return ("unary " if node.type == "unary_expression" else "") + text_of(symbol) if symbol else ""
