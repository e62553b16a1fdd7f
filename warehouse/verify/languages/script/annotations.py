"""The kinds that a TypeScript annotation or a JSDoc comment declares."""

import re

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.languages.script import kinds, syntax
from warehouse.verify.languages.script.kinds import (
    BOOLEAN,
    NULL,
    NUMBER,
    STRING,
    UNDEFINED,
    UNKNOWN,
    Kind,
)

_PATTERNS = {
    r"number|-?\d[\d._]*": NUMBER,
    r"string|'[^']*'|\"[^\"]*\"": STRING,
    "boolean|true|false": BOOLEAN,
    "bigint": kinds.BIGINT,
    "undefined|void": UNDEFINED,
    "null": NULL,
}
_ARRAY = re.compile(r"(?:readonly )?(\w+)\[\]|(?:Readonly)?Array\.?<(\w+)>")


def of_parameter(function: Node, parameter: Node) -> tuple[Kind, ...]:
    """None at all if it is not declared in terms that we model."""
    pattern, default = syntax.pattern_and_default(parameter)
    if parameter.child_by_field_name("type"):
        declared = of_member(parameter)
    else:
        declared = _in_comment(function, text_of(pattern))
    return (*declared, UNDEFINED) if declared and default else declared


def of_member(node: Node) -> tuple[Kind, ...]:
    annotation = node.child_by_field_name("type")
    declared = _parsed(text_of(annotation).removeprefix(":")) if annotation else ()
    return (*declared, UNDEFINED) if declared and syntax.has(node, "?") else declared


def _in_comment(function: Node, name: str) -> tuple[Kind, ...]:
    holder = function
    while (
        holder.parent
        and holder.parent.start_point[0] == holder.start_point[0]
        and holder.parent.type
        not in ("program", "class_body", "statement_block", "object", "arguments")
    ):
        holder = holder.parent
    comment = holder.prev_sibling
    tag = rf"@param\s+\{{([^{{}}]+)\}}\s+(\[)?{re.escape(name)}(?![\w$.])"
    found = comment and comment.type == "comment" and re.search(tag, text_of(comment))
    if not found:
        return ()
    written = re.sub(r"\b(String|Number|Boolean)\b", lambda x: x[0].lower(), found[1])
    declared = _parsed(written.strip("?=") + "|null" * written.startswith("?"))
    return (*declared, UNDEFINED) if declared and (found[2] or written.endswith("=")) else declared


def _parsed(written: str) -> tuple[Kind, ...]:
    found = [_kind(each.strip()) for each in written.split("|") if each.strip()]
    is_modelled = UNKNOWN not in found and any(x not in kinds.NULLISH for x in found)
    return tuple(found) if is_modelled else ()


def _kind(written: str) -> Kind:
    if array := _ARRAY.fullmatch(written):
        element = _kind(array[1] or array[2])
        return UNKNOWN if element in (UNKNOWN, *kinds.NULLISH) else kinds.array_of(element)
    return next((y for x, y in _PATTERNS.items() if re.fullmatch(x, written)), UNKNOWN)
