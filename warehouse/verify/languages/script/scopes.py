"""Declarations: what a block binds before it runs, and what each declaration then does."""

from collections import defaultdict

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.languages.script import assignments, callbacks, kinds, names, syntax
from warehouse.verify.languages.script.context import Binding, Context
from warehouse.verify.languages.script.syntax import bare, child, has, parts


def hoist_vars(cx: Context, body: Node, parameters: dict[str, Binding]) -> None:
    declarers = defaultdict(list)
    for name, declarer in syntax.hoisted_in(body):
        declarers[name].append(declarer)
    functions = {
        text_of(child(x, "name")) for x in parts(body) if x.type in syntax.DECLARED_FUNCTIONS
    }
    for name, nodes in declarers.items():
        if name in functions:
            raise UnsupportedError(f"the function `{name}`, which is bound twice")
        if name in parameters:
            continue
        is_set_first = _is_set_before_use(name, nodes[0], body)
        is_once = len(nodes) == 1 and nodes[0].parent is not None and nodes[0].parent.parent == body
        binding = names.declare(cx, name, body, varies=not (is_set_first and is_once))
        if not is_set_first:
            names.initialise(cx, name, kinds.NOTHING)
        binding.is_set = binding.is_set or bool(binding.slots)


def _is_set_before_use(name: str, declarator: Node, body: Node) -> bool:
    """Whether no code can see the `undefined` that a `var` starts as."""
    if declarator.type != "variable_declarator" or not declarator.child_by_field_name("value"):
        return False
    block = declarator.parent and declarator.parent.parent
    if block and block.type == "for_statement" and child(block, "initializer") == declarator.parent:
        block = block.parent
    if not block or block.type != "statement_block" or text_of(child(declarator, "name")) != name:
        return False
    uses = [x for x in syntax.walk(body) if x.type in syntax.NAMES and text_of(x) == name]
    hoisted = [range(*x.byte_range) for x in parts(body) if x.type in syntax.DECLARED_FUNCTIONS]
    return uses[0] == child(declarator, "name") and all(
        declarator.end_byte <= x.start_byte < block.end_byte
        and not any(x.start_byte in each for each in hoisted)
        for x in uses[1:]
    )


def open_block(cx: Context, statements: list[Node]) -> None:
    for each in statements:
        if each.type == "lexical_declaration":
            for name in (x for y in parts(each) for x in syntax.bound_by(child(y, "name"))):
                names.declare(cx, name, each, is_constant=has(each, "const"))
        elif each.type in (*syntax.CLASSES, "enum_declaration"):
            names.declare(cx, text_of(child(each, "name")), each).trouble = "a local class or enum"
    for each in (x for x in statements if x.type in syntax.DECLARED_FUNCTIONS):
        name = text_of(child(each, "name"))
        if name in cx.frame.scopes[-1] or name in cx.frame.assigned:
            raise UnsupportedError(f"the function `{name}`, which is bound twice")
        binding = names.declare(cx, name, each)
        binding.function, binding.trouble = (
            cx.closure(each),
            f"`{name}` used before its declaration",
        )


def declaration(cx: Context, node: Node) -> None:
    for each in parts(node):
        pattern, value = child(each, "name"), each.child_by_field_name("value")
        binding = cx.local(text_of(pattern))
        if not value:
            if node.type == "lexical_declaration":
                assignments.bind(cx, pattern, kinds.NOTHING, names.initialise)
        elif binding and not binding.slots and _is_anonymous(bare(value)):
            binding.function = cx.closure(bare(value))
            _give_function(cx, text_of(pattern), binding, bare(value))
        elif not assignments.bind_in_parallel(cx, pattern, value, names.initialise):
            assignments.bind(cx, pattern, cx.value(value), names.initialise)


def function_declaration(cx: Context, node: Node) -> None:
    name = text_of(child(node, "name"))
    _give_function(cx, name, cx.frame.scopes[-1][name], node)


def _is_anonymous(node: Node) -> bool:
    return node.type in syntax.CALLBACKS and not node.child_by_field_name("name")


def _give_function(cx: Context, name: str, binding: Binding, function: Node) -> None:
    """One that is only ever called is written out at each call, and needs no value."""
    binding.trouble = f"the local function `{name}`"
    holder = next(x for x in syntax.around(function) if x.type in syntax.FUNCTIONS)
    uses = [x for x in syntax.walk(holder) if x.type in syntax.NAMES and text_of(x) == name]
    direct = {
        x.children[0].id
        for x in syntax.walk(holder, syntax.FUNCTIONS)
        if x.type == "call_expression"
    }
    if sum(x.id not in direct for x in uses) > 1 or not syntax.is_plain(function):
        try:
            binding.value, binding.trouble = callbacks.as_value(cx, function), ""
        except UnsupportedError as error:
            binding.trouble = str(error)
    binding.is_set = True
