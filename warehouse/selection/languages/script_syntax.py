"""What is left of a module once its types are erased, and what of that runs as it loads."""

import re

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.selection.languages.declarations import is_comment, name_of, within

_PRAGMA = re.compile(r"@(jest|vitest)-environment|@jsx|@vite-ignore|@flow|webpack[A-Z]\w+:")
_CHECKER_PRAGMA = re.compile(r"@ts-|^///\s*<reference")
_TYPES = {
    *("type_annotation", "type_arguments", "type_parameters", "implements_clause"),
    *("type_predicate_annotation", "asserts_annotation", "index_signature"),
    *("interface_declaration", "type_alias_declaration", "ambient_declaration"),
    *("function_signature", "method_signature", "abstract_method_signature"),
}
_CASTS = ("as_expression", "satisfies_expression")
_FUNCTIONS = {
    *("function_declaration", "generator_function_declaration", "function_expression"),
    *("generator_function", "arrow_function"),
}
_DECLARATIONS = {
    *("function_declaration", "generator_function_declaration", "enum_declaration"),
    *("class_declaration", "abstract_class_declaration", "internal_module"),
    *("lexical_declaration", "variable_declaration"),
}
_ACTS = {
    *("call_expression", "new_expression", "await_expression", "decorator", "class_static_block"),
    *("assignment_expression", "augmented_assignment_expression", "update_expression", "delete"),
    *("jsx_element", "jsx_self_closing_element", "spread_element", "throw_statement"),
}
_MAY_THROW = {"member_expression", "subscript_expression", "object_pattern", "array_pattern"}
_COLLECTIONS = re.compile(rb"(new (Weak)?(Map|Set)(<.*>)?|Symbol(\.for)?|Object\.freeze)\(")


def is_prose(node: Node) -> bool:
    return is_comment(node) and not (
        _PRAGMA.search(text_of(node)) or _CHECKER_PRAGMA.search(text_of(node))
    )


def is_erased(node: Node) -> bool:
    if is_comment(node):
        return not _PRAGMA.search(text_of(node))
    if node.type in ("import_statement", "export_statement"):
        inner = node.child_by_field_name("declaration")
        return node.children[1].type == "type" or (inner is not None and inner.type in _TYPES)
    parent = node.parent
    is_cast = parent is not None and parent.type in _CASTS and node != parent.children[0]
    return is_cast or node.type in _TYPES


def declared(statement: Node) -> Node | None:
    """The declaration that a statement is, or exports."""
    inner = statement.child_by_field_name("declaration") or statement
    if inner.type == "expression_statement" and inner.children[0].type == "internal_module":
        return inner.children[0]
    if inner.type == "export_statement":
        return inner.child_by_field_name("value")
    return inner if inner.type in _DECLARATIONS else None


def names_in(statement: Node) -> list[str]:
    inner = declared(statement)
    if inner is None:
        return []
    variables = [name_of(x) for x in inner.named_children if x.type == "variable_declarator"]
    return variables or [name_of(inner) or "default"]


def acts_at_load(statement: Node) -> bool:
    """Whether it runs any code but its own."""
    if is_erased(statement) or statement.type in ("import_statement", ";"):
        return False
    return declared(statement) is None or any(
        each.type in _ACTS and not _COLLECTIONS.match(each.text or b"")
        for each in within(statement, _is_put_off)
    )


def reads_at_load(statement: Node) -> list[bytes | None]:
    """What it evaluates that could throw, such as a variable that is not yet set."""
    return [
        each.text
        for each in within(statement, _is_put_off)
        if each.type in _MAY_THROW or each.type in ("identifier", "shorthand_property_identifier")
    ]


def _is_put_off(node: Node) -> bool:
    parent = node.parent
    if node.type in _FUNCTIONS or is_erased(node):
        return True
    if parent is None or node.type == "decorator":
        return False
    if parent.type == "method_definition":
        return node.type == "statement_block" or (
            node.type == "formal_parameters" and b"@" not in (node.text or b"")
        )
    is_field = parent.type in ("public_field_definition", "field_definition")
    return (
        is_field
        and node == parent.child_by_field_name("value")
        and all(each.type != "static" for each in parent.children)
    )
