"""Functions whose result can outlive the test that first calls them."""

import re

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.selection.code import Code, Defined
from warehouse.selection.languages.python.classes import Classes
from warehouse.selection.languages.python.syntax import (
    decorator_name,
    decorators,
    descendants,
    field,
    node_of,
)
from warehouse.selection.languages.rules import RanAtLoad

_CACHING = re.compile(r"cache|memo|once|singleton|lazy|reify", re.IGNORECASE)
_FILLING = ("setdefault", "append", "add", "update", "set", "put", "extend", "insert")


def keeps_result(code: Code, function: Defined, ran_at_load: RanAtLoad) -> bool:
    node = node_of(code, function)
    if not node:
        return False
    parent = code.parent(function)
    # An instance outlives a test if one was made outside any test.
    siblings = code.kept(Classes).members(parent) if parent and parent.is_class else ()
    is_lasting = any(ran_at_load(each) for each in siblings if each.name == "__init__")
    for name in filter(_CACHING.search, map(decorator_name, decorators(node))):
        if is_lasting or "property" not in name or "class" in name:
            return True
    text = text_of(node)
    if re.search(r"^\s*(global|nonlocal) ", text, re.MULTILINE):
        return True
    if not re.search(r"\b(if|try)\b|setdefault", text):
        return False
    own = _locals(node)
    for target in _stores(node):
        root, *rest = re.findall(r"\w+", target) or [""]
        if root == "self" and "__class__" not in rest:
            is_shared = bool(parent and rest and _is_class_attribute(code, parent, rest[0]))
            is_guarded = bool(rest) and len(re.findall(rf"\b{rest[0]}\b", text)) > 1
            if is_guarded and (is_lasting or (is_shared and len(rest) > 1)):
                return True
        elif root in ("cls", "self") or root not in own:
            return True
    return False


def _stores(function: Node) -> list[str]:
    """What it puts something into, such as `cache[key]` or `cls._instance`."""
    found = []
    for node in descendants(function, into_definitions=False):
        left = node.child_by_field_name("left") if node.type == "assignment" else None
        if left and left.type in ("attribute", "subscript"):
            found.append(text_of(left))
        elif node.type == "call" and field(node, "function") == "setattr":
            found.append(field(node, "arguments"))
        elif node.type == "call" and field(node, "function").rpartition(".")[2] in _FILLING:
            found += [field(node, "function")] if "." in field(node, "function") else []
    return found


def _locals(function: Node) -> set[str]:
    """Not a parameter with a default such as `{}`, which all calls share."""
    parameters = re.sub(r"\w+\s*=\s*(\{\}|\[\])", "", field(function, "parameters"))
    names = set(re.findall(r"\w+", parameters))
    for node in descendants(function, into_definitions=False):
        target = node.child_by_field_name("alias" if node.type == "as_pattern" else "left")
        is_binding = node.type in ("assignment", "for_statement", "as_pattern", "for_in_clause")
        if is_binding and target and target.type not in ("attribute", "subscript"):
            names.update(re.findall(r"\w+", text_of(target)))
    return names


def _is_class_attribute(code: Code, of: Defined, name: str) -> bool:
    members = [each for each in code.kept(Classes).members(of) if each.name == name]
    return any(code.owner(each.path, each.line) == each for each in members)
