"""A function that is passed on is an outside value: its text, applied to what it captures."""

from hashlib import sha256

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.languages.script import names, syntax
from warehouse.verify.languages.script.context import Binding, Context
from warehouse.verify.languages.script.kinds import Cases

_IGNORED = {"comment", "type_annotation", "type_arguments", "type_parameters", ";"}
_VERBATIM = {"string", "regex"}


def as_value(cx: Context, function: Node) -> Cases:
    own = [name for x in syntax.parameters_of(function) for name in syntax.bound_by(x)]
    if function.type != "method_definition" and (itself := function.child_by_field_name("name")):
        own.append(text_of(itself))
    renamed = {name: f"%{at}" for at, name in enumerate(dict.fromkeys(own))}
    captured = []
    if function.type == "arrow_function" and syntax.uses_this(function):
        captured.append(_captured(cx, "this", cx.frame.this))
    for each in syntax.walk(function):
        if each.type.startswith("jsx"):
            raise UnsupportedError("JSX")
        if each.type in syntax.NAMES and (name := text_of(each)) not in renamed:
            if binding := cx.local(name):
                renamed[name] = f"%{len(renamed)}"
                captured.append(_captured(cx, name, binding))
            else:
                renamed[name] = names.place_of(cx, name)
        elif each.type.endswith("property_identifier"):
            cx.relies_on.add(text_of(each))
    cx.assume("nothing reads the name or the text of a function that it makes")
    mode = cx.frame.module.is_strict(function)
    digest = sha256(repr((mode, _normalised(function, renamed))).encode()).hexdigest()
    return cx.outside(f"function {digest[:32]}", *captured)


def _captured(cx: Context, name: str, binding: Binding | None) -> Cases:
    if not binding or binding.slots or not binding.is_set:
        raise UnsupportedError(f"a callback that captures `{name}`, which changes")
    return names.value_of(cx, binding)


def _normalised(node: Node, renamed: dict[str, str]) -> object:
    """Each name is replaced wherever it is written, which leaves inner scopes as they were."""
    if node.type in syntax.NAMES:
        name = text_of(node)
        return renamed[name] if node.type == "identifier" else (name, renamed[name])
    if node.type in _VERBATIM or not node.child_count:
        return node.type, text_of(node)
    ignored = _IGNORED - {";"} if node.type == "for_statement" else _IGNORED
    return node.type, [_normalised(x, renamed) for x in node.children if x.type not in ignored]
