"""What a Python function, dataclass or named tuple takes, read from its syntax."""

import re

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.review.signatures.forms import Form, Parameter


def definition_in(node: Node) -> Node:
    while node.type in ("block", "module") and node.named_children:
        node = node.named_children[0]
    return node.child_by_field_name("definition") or node


def function_form(node: Node) -> Form | None:
    listed = definition_in(node).child_by_field_name("parameters")
    if listed is None:
        return None
    parameters: list[Parameter] = []
    by_position, more_positions, more_keywords = True, False, False
    for child in listed.named_children:
        spelled = text_of(child.children[0] if child.type.endswith("_parameter") else child)
        if spelled == "/":
            parameters = [each._replace(by_keyword=False) for each in parameters]
        elif spelled.startswith("**"):
            more_keywords = True
        elif spelled.startswith("*"):
            by_position, more_positions = False, spelled != "*"
        elif spelled.isidentifier():
            parameters.append(Parameter(spelled, "default" not in child.type, by_position, True))
    return Form(tuple(parameters), more_positions, more_keywords)


def options_of(call: Node | None) -> dict[str, str] | None:
    """A call's keywords. None if it may have others."""
    arguments = call.child_by_field_name("arguments") if call else None
    given = [x for x in arguments.named_children if x.type != "comment"] if arguments else []
    if any(each.type != "keyword_argument" for each in given):
        return None
    options = {text_of(each.children[0]): text_of(each.children[-1]) for each in given}
    is_plain = all(options.get(x, "True") in ("True", "False") for x in ("init", "kw_only"))
    return options if is_plain else None


def add_fields(node: Node, keyword_only: bool, fields: dict[str, Parameter]) -> bool:
    """Add a class's own fields to those that it inherits. False if they are not all plain."""
    body = definition_in(node).child_by_field_name("body")
    for statement in body.named_children if body else ():
        if statement.type in ("if_statement", "try_statement", "for_statement", "with_statement"):
            return False
        if statement.type == "expression_statement":
            statement = statement.named_children[0]
        annotation = statement.child_by_field_name("type")
        if statement.type != "assignment" or annotation is None:
            continue
        name, value = text_of(statement.children[0]), statement.child_by_field_name("right")
        if re.search(r"\bKW_ONLY\b", text_of(annotation)):
            keyword_only = True
            continue
        options: dict[str, str] | None = {"default": ""} if value else {}
        if value and re.match(r"(\w+\.)?field\(", text_of(value)):
            options = options_of(value)
        elif value and re.search(r"(?i)field\w*\(|kw_only|init\s*=", text_of(value)):
            options = None  # Perhaps a helper that makes a field.
        if options is None:
            return False
        if options.get("init") == "False" or re.search(r"\bClassVar\b", text_of(annotation)):
            fields.pop(name, None)
            continue
        has_default = bool(options.keys() & {"default", "default_factory"})
        required = not has_default and (name not in fields or fields[name].required)
        by_position = options.get("kw_only", str(keyword_only)) == "False"
        fields[name] = Parameter(name, required, by_position, True)
    return True
