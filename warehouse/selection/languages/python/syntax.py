"""Small readings of Python's syntax tree."""

from collections.abc import Iterator
from functools import lru_cache

from tree_sitter import Node

from warehouse.graph.syntax import parser_for, text_of
from warehouse.selection.code import Code, Defined

DEFINITIONS = ("function_definition", "class_definition")
IMPORTS = ("import_statement", "import_from_statement")
# These neither register what they decorate nor read its docstring.
_PLAIN_DECORATORS = {
    *("property", "setter", "getter", "deleter", "staticmethod", "classmethod", "abstractmethod"),
    *("cached_property", "cache", "lru_cache", "wraps", "contextmanager", "asynccontextmanager"),
    *("overload", "override", "final", "dataclass", "total_ordering", "fixture", "patch"),
}


@lru_cache(maxsize=256)
def parse(text: str) -> Node:
    return parser_for("python").parse(text.encode()).root_node


def lines_of(node: Node) -> tuple[int, int]:
    return node.start_point[0] + 1, node.end_point[0] + 1


def bare(statement: Node) -> Node:
    """Without its decorators, or the wrapper of a lone expression."""
    if statement.type == "expression_statement" and statement.named_child_count == 1:
        return statement.named_children[0]
    return statement.child_by_field_name("definition") or statement


def statements(block: Node | None) -> list[Node]:
    """Those that do something: no comments and no docstrings."""
    children = block.named_children if block else ()
    return [each for each in children if not each.is_extra and not _is_docstring(each)]


def docstring(block: Node | None) -> str:
    first = next((x for x in (block.named_children if block else ()) if not x.is_extra), None)
    return text_of(first) if first and _is_docstring(first) else ""


def _is_docstring(statement: Node) -> bool:
    node = bare(statement)
    return node.type == "string" and all(x.type != "interpolation" for x in node.children)


def field(node: Node, name: str) -> str:
    child = node.child_by_field_name(name)
    return text_of(child) if child else ""


def descendants(node: Node, *, into_definitions: bool = True) -> Iterator[Node]:
    pending = list(reversed(node.named_children))
    while pending:
        each = pending.pop()
        yield each
        if into_definitions or each.type not in DEFINITIONS:
            pending += reversed(each.named_children)


def decorators(definition: Node) -> list[str]:
    siblings = definition.parent.named_children if definition.parent else ()
    return [text_of(each)[1:].strip() for each in siblings if each.type == "decorator"]


def decorator_name(decorator: str) -> str:
    return decorator.partition("(")[0].rpartition(".")[2].strip()


def is_plain(decorator: str) -> bool:
    return decorator_name(decorator) in _PLAIN_DECORATORS or "mark." in decorator.partition("(")[0]


def node_of(code: Code, defined: Defined) -> Node | None:
    """The `def` or `class` statement."""
    return _node_of(code.text(defined.path), defined)


@lru_cache(maxsize=4096)
def _node_of(text: str, defined: Defined) -> Node | None:
    row, node = defined.line - 1, parse(text)
    while not (node.type in DEFINITIONS and field(node, "name") == defined.name and _at(node, row)):
        inner = [x for x in node.named_children if x.start_point[0] <= row <= x.end_point[0]]
        if not inner:
            return None
        node = inner[0]
    return node


def _at(definition: Node, row: int) -> bool:
    name = definition.child_by_field_name("name")
    return name is not None and name.start_point[0] == row


def decorators_of(code: Code, defined: Defined) -> list[str]:
    is_decorated = defined.start_line < defined.line and (defined.is_function or defined.is_class)
    node = node_of(code, defined) if is_decorated else None
    return decorators(node) if node else []


def imported(statement: Node) -> dict[str, tuple[str, str]]:
    """Each name that an import binds, with the module and, after `from`, the name there."""
    module = "".join(field(statement, "module_name").split())
    found = {}
    for each in statement.children_by_field_name("name"):
        name, alias = field(each, "name") or text_of(each), field(each, "alias")
        found[alias or name] = (module, name) if module else (name, "")
    return found


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")
