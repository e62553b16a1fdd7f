"""Reading the nodes of the C and C++ grammars."""

from collections.abc import Iterator
from functools import cache

from tree_sitter import Node, Query, QueryCursor

from warehouse.graph.syntax import parser_for
from warehouse.verify.ir.builder import UnsupportedError

NAMES = {
    *("identifier", "field_identifier", "type_identifier", "qualified_identifier"),
    *("primitive_type", "operator_name", "destructor_name", "operator_cast", "template_function"),
}


_CASTS = """
(cast_expression type: (type_descriptor) @cast)
(_ declarator: (identifier) @value)
(_ declarator: (type_identifier) @type)
"""


def parsed(grammar: str, source: bytes, focus: int) -> tuple[Node, int]:
    """The tree, and where the byte at `focus` is in it.

    The grammar may take `(a) * b` for a cast. Where `a` is no type, more brackets settle it.
    """
    root = parser_for(grammar).parse(source).root_node
    found = QueryCursor(_casts(grammar)).captures(root)
    values = {*map(text, found.get("value", ()))} - {*map(text, found.get("type", ()))}
    wrong = [x for x in found.get("cast", ()) if text(x).partition("(")[0].strip() in values]
    for node in sorted(wrong, key=lambda each: -each.start_byte):
        start, end = node.byte_range
        source = b"%s(%s)%s" % (source[:start], source[start:end], source[end:])
        focus += 2 * (start < focus)
    return parser_for(grammar).parse(source).root_node if wrong else root, focus


@cache
def _casts(grammar: str) -> Query:
    language = parser_for(grammar).language
    assert language
    return Query(language, _CASTS)


def text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def words(node: Node) -> str:
    """Its text, whatever the layout."""
    is_atom = not node.children or node.type in ("string_literal", "char_literal")
    return text(node) if is_atom else " ".join(map(words, node.children))


def refusal(node: Node) -> UnsupportedError:
    shown = " ".join(text(node).split())
    return UnsupportedError(f"`{shown}`" if len(shown) <= 30 else node.type.replace("_", " "))


def child(node: Node, name: str) -> Node:
    if found := node.child_by_field_name(name):
        return found
    raise refusal(node)


def only(node: Node) -> Node:
    if node.named_child_count != 1:
        raise refusal(node)
    return node.named_children[0]


def below(node: Node) -> Iterator[Node]:
    pending = [node]
    while pending:
        yield (each := pending.pop())
        pending += reversed(each.children)


def unwrapped(node: Node) -> Node:
    while node.type == "parenthesized_expression":
        node = only(node)
    return node


def path_of(name: Node) -> list[str]:
    """`a::b<T>` is [a, b], and `::b` is ["", b]."""
    inner = name.child_by_field_name("name")
    if name.type == "qualified_identifier" and inner:
        scope = name.child_by_field_name("scope")
        return [text(scope) if scope else "", *path_of(inner)]
    return [text(inner if inner and name.type.startswith("template_") else name)]


def template_arguments(name: Node) -> list[Node]:
    while name.type == "qualified_identifier":
        name = child(name, "name")
    return child(name, "arguments").named_children if name.type.startswith("template_") else []


def inner_declarator(node: Node) -> Node | None:
    if node.type.endswith(("reference_declarator", "parenthesized_declarator")):
        return node.named_children[-1] if node.named_children else None
    return node.child_by_field_name("declarator")


def declared_name(declarator: Node | None) -> Node | None:
    while declarator and declarator.type not in NAMES:
        declarator = inner_declarator(declarator)
    return declarator


def function_declarator(declarator: Node | None) -> Node | None:
    """Its parameters and qualifiers, if it declares a function and not a pointer to one."""
    name = declared_name(declarator)
    if name and name.type == "operator_cast":
        return name
    around = name.parent if name else None
    return around if around and around.type == "function_declarator" else None


def may_be_place(node: Node) -> bool:
    """Whether C++ may take it for a variable, where we have only its value."""
    node = unwrapped(node)
    if node.type == "call_expression":
        return path_of(child(node, "function"))[-1] in ("min", "max")
    return node.type.removesuffix("_expression") in ("conditional", "assignment", "update", "comma")


def is_static(declaration: Node) -> bool:
    return any(text(each) == "static" for each in declaration.children)
