"""What can be read off the tree: literals, erased syntax, and the names that code binds."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.ir.builder import UnsupportedError

CALLBACKS = {"arrow_function", "function_expression"}
DECLARED_FUNCTIONS = {"function_declaration", "generator_function_declaration"}
FUNCTIONS = {*CALLBACKS, *DECLARED_FUNCTIONS, "generator_function", "method_definition"}
CLASSES = {"class", "class_declaration", "abstract_class_declaration"}
NAMES = {"identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern"}
LINKS = {"member_expression", "subscript_expression", "call_expression"}
ERASED = {"as_expression", "satisfies_expression", "non_null_expression", "type_assertion"}

_PREFIXED = {"unary_expression", "await_expression"}
_OPERATIONS = {
    *_PREFIXED,
    *("binary_expression", "ternary_expression", "arrow_function", "update_expression"),
    *("assignment_expression", "augmented_assignment_expression"),
}
_ASSIGNS = {
    "assignment_expression": "left",
    "augmented_assignment_expression": "left",
    "update_expression": "argument",
}
_ESCAPE = re.compile(r"\\(u\{\w+\}|u\w{4}|x\w{2}|\d+|\r\n|.)|\r\n?", re.DOTALL)
_ESCAPED = dict(zip("bfnrtv0", "\b\f\n\r\t\v\0", strict=True))
_ESCAPED |= dict.fromkeys(("\n", "\r", "\r\n", "\u2028", "\u2029"), "")


def parts(node: Node) -> list[Node]:
    return [x for x in node.named_children if x.type != "comment"]


def child(node: Node, field: str) -> Node:
    if found := node.child_by_field_name(field):
        return found
    raise refusal(node)


def refusal(node: Node) -> UnsupportedError:
    return UnsupportedError(f"this {node.type.replace('_', ' ')}")


def has(node: Node, *tokens: str) -> bool:
    return any(x.type in tokens for x in node.children)


def walk(node: Node, stop_at: set[str] | frozenset[str] = frozenset()) -> Iterator[Node]:
    """In the order of the text. A node that it stops at is given, but not its children."""
    waiting = node.named_children[::-1]
    yield node
    while waiting:
        yield (each := waiting.pop())
        if each.type not in stop_at:
            waiting += each.named_children[::-1]


def around(node: Node) -> Iterator[Node]:
    while node.parent:
        yield (node := node.parent)


def bare(node: Node) -> Node:
    """Without parentheses and TypeScript's casts."""
    while node.type in ERASED or node.type == "parenthesized_expression":
        node = parts(node)[-1 if node.type == "type_assertion" else 0]
    return node


def is_misparsed(node: Node) -> bool:
    """The grammar reads `a + b! * c` as `(a + b)! * c`, and `!f<T>(x)` as `(!f)<T>(x)`."""
    if node.type in LINKS:
        first = parts(node)[0]
        return first.type in _OPERATIONS or (first.type in ERASED and is_misparsed(first))
    if node.type == "binary_expression":  # And `a < b < c` as `a < (b < c)`.
        right = child(node, "right")
        is_chained = right.type == "binary_expression" and has(right, "<")
        return is_chained and has(node, "<", "<=", ">", ">=", "in", "instanceof")
    inner, outer = node, node.parent
    while inner.type in ERASED:
        inner = parts(inner)[-1 if inner.type == "type_assertion" else 0]
    if inner != node and inner.type == "new_expression":  # And `new a!.b()` as `(new a)!.b()`.
        return not inner.child_by_field_name("arguments")
    if inner == node or inner.type not in _OPERATIONS or not outer:
        return False
    if node.type == "type_assertion" and inner.type not in _PREFIXED:
        return True
    return parts(outer)[0] == node and _binds_tighter(outer, inner)


def _binds_tighter(outer: Node, inner: Node) -> bool:
    """Whether `outer` might take only the last operand of `inner`, which is written before it."""
    if outer.type not in (*LINKS, *_OPERATIONS - _PREFIXED):
        return False
    if outer.type not in ("binary_expression", "ternary_expression"):
        return True
    if inner.type != "binary_expression":
        return inner.type not in _PREFIXED
    first, second = child(inner, "operator").type, outer.child_by_field_name("operator")
    return bool(second and (second.type == "**" or second.type not in (first, "||", "??")))


def is_optional(link: Node) -> bool:
    return has(link, "optional_chain", "?.")


def may_stop_short(link: Node) -> bool:
    """Whether there is a `?.` anywhere along a chain."""
    return link.type in LINKS and (is_optional(link) or may_stop_short(bare(parts(link)[0])))


def units_of(source: str) -> str:
    """The UTF-16 units that the inside of a literal stands for."""
    data = _ESCAPE.sub(_unescaped, source).encode("utf-16-le", "surrogatepass")
    return "".join(chr(low | high << 8) for low, high in zip(data[::2], data[1::2], strict=True))


def _unescaped(match: re.Match[str]) -> str:
    escape = match[1]
    if escape is None:
        return "\n"
    if escape in _ESCAPED:
        return _ESCAPED[escape]
    if escape[0] not in "ux0123456789":
        return escape
    digits = escape[1:].strip("{}")
    if (
        escape[0].isdigit()
        or not re.fullmatch(r"[0-9a-fA-F]+", digits)
        or int(digits, 16) >= 0x110000
    ):
        raise UnsupportedError(f"the escape `\\{escape}`")
    return chr(int(digits, 16))


def number_of(node: Node) -> float | int:
    """An int is a BigInt."""
    text = text_of(node).replace("_", "").lower()
    if re.match(r"0\d", text) or len(text) > 200:
        raise UnsupportedError(f"the literal `{text[:20]}`")
    if text.endswith("n"):
        return int(text[:-1], 0)
    return float(int(text, 0)) if text[:2] in ("0x", "0o", "0b") else float(text)


def key_of(node: Node) -> str | None:
    """The name of a property, unless it is computed or numeric."""
    if node.type == "string":
        name = units_of(text_of(node)[1:-1])
        return name if name.isidentifier() else None
    return text_of(node) if "property_identifier" in node.type else None


def parameters_of(function: Node) -> list[Node]:
    if single := function.child_by_field_name("parameter"):
        return [single]
    listed = parts(child(function, "parameters"))
    return [x for x in listed if pattern_and_default(x)[0].type != "this"]


def pattern_and_default(node: Node) -> tuple[Node, Node | None]:
    if node.type in ("required_parameter", "optional_parameter"):
        return child(node, "pattern"), node.child_by_field_name("value")
    if node.type in ("assignment_pattern", "object_assignment_pattern"):
        return child(node, "left"), child(node, "right")
    return node, None


def bound_by(pattern: Node) -> Iterator[str]:
    pattern = bare(pattern_and_default(pattern)[0])
    if pattern.type in NAMES or pattern.type == "undefined":
        yield text_of(pattern)
    elif pattern.type == "pair_pattern":
        yield from bound_by(child(pattern, "value"))
    elif pattern.type in ("object_pattern", "array_pattern", "rest_pattern"):
        for each in parts(pattern):
            yield from bound_by(each)


def assigned_in(node: Node) -> set[str]:
    """Names given a value other than by a declaration, whichever variable each one means."""
    names: set[str] = set()
    for each in walk(node):
        if each.type in _ASSIGNS:
            names.update(bound_by(child(each, _ASSIGNS[each.type])))
        elif each.type == "for_in_statement" and not has(each, "let", "const"):
            names.update(bound_by(child(each, "left")))
    return names


def hoisted_in(body: Node) -> Iterator[tuple[str, Node]]:
    """Each `var`, with the declarator or loop that declares it."""
    for each in walk(body, FUNCTIONS | CLASSES):
        if each.type == "variable_declaration":
            for declarator in parts(each):
                yield from ((name, declarator) for name in bound_by(child(declarator, "name")))
        elif each.type == "for_in_statement" and has(each, "var"):
            yield from ((name, each) for name in bound_by(child(each, "left")))


def uses_this(function: Node) -> bool:
    inside = walk(function, FUNCTIONS - {"arrow_function"})
    return any(x.type in ("this", "super") for x in inside)


def is_plain(function: Node) -> bool:
    """Whether calling it runs its body at once, and gives what that returns."""
    return "generator" not in function.type and not has(function, "async", "*", "get", "set")
