"""Statements, by the type of their node. One that is not listed is refused."""

from collections.abc import Callable
from functools import partial

from tree_sitter import Node

from warehouse.graph.syntax import line_of, text_of
from warehouse.verify.ir import code
from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.ir.types import ANY
from warehouse.verify.languages.script import (
    assignments,
    kinds,
    loops,
    names,
    operators,
    properties,
    scopes,
    syntax,
)
from warehouse.verify.languages.script.context import Closure, Context
from warehouse.verify.languages.script.expressions import test
from warehouse.verify.languages.script.kinds import UNKNOWN, Cases, one
from warehouse.verify.languages.script.standard import ERRORS
from warehouse.verify.languages.script.syntax import bare, child, parts

_ERASED = (
    "empty_statement",
    "type_alias_declaration",
    "interface_declaration",
    "function_signature",
)


def run_body(cx: Context, function: Closure, args: list[Cases]) -> None:
    node, body = function.node, child(function.node, "body")
    _refuse_action_from_afar(node)
    with cx.scope() as parameters:
        _bind_parameters(cx, node, args)
        if body.type != "statement_block":
            cx.line = line_of(body)
            _guarded(cx, lambda: _give(cx, cx.value(body)))
            return
        with cx.scope():
            scopes.hoist_vars(cx, body, parameters)
            _run_all(cx, parts(body))
            _give(cx, kinds.NOTHING)


def _refuse_action_from_afar(function: Node) -> None:
    if "generator" in function.type or syntax.has(function, "*"):
        raise UnsupportedError("a generator")
    for each in syntax.walk(function):
        name = text_of(each) if "identifier" in each.type else ""
        if "\\" in name or (each.type in syntax.NAMES and name in ("arguments", "eval")):
            raise UnsupportedError(f"`{name}`")
        if each.type in ("with_statement", "using_declaration", "meta_property") or syntax.has(
            each, "using"
        ):
            raise syntax.refusal(each)
        holder = each.type in syntax.DECLARED_FUNCTIONS and each != function and each.parent
        if holder and (not holder.parent or holder.parent.type not in syntax.FUNCTIONS):
            raise UnsupportedError("a function declared in a block")


def _bind_parameters(cx: Context, function: Node, args: list[Cases]) -> None:
    listed, body = syntax.parameters_of(function), child(function, "body")
    bound = [name for each in listed for name in syntax.bound_by(each)]
    if len(set(bound)) < len(bound):
        raise UnsupportedError("two parameters of one name")
    redeclared = {name for name, _ in syntax.hoisted_in(body)}
    for name in bound:
        names.declare(cx, name, function, varies=name in redeclared)
    for at, each in enumerate(listed):
        pattern = syntax.pattern_and_default(each)[0]
        if pattern.type == "rest_pattern":
            rest = properties.new_array(cx, args[at:]) if cx.frame.path else args[at]
            assignments.bind(cx, parts(pattern)[0], rest, names.initialise)
        else:
            assignments.bind(
                cx, each, args[at] if at < len(args) else kinds.NOTHING, names.initialise
            )


def _guarded(cx: Context, write: Callable[[], object]) -> None:
    def counting() -> None:
        try:
            write()
        except UnsupportedError:
            cx.refusals += 1
            raise

    cx.b.statement(cx.line, counting)


def run(cx: Context, node: Node) -> None:
    def write() -> None:
        if node.type not in _BY_TYPE:
            raise syntax.refusal(node)
        _BY_TYPE[node.type](cx, node)

    if cx.frame.module is cx.home:
        cx.line = line_of(node)
    _guarded(cx, write)


def _run_all(cx: Context, statements: list[Node]) -> None:
    scopes.open_block(cx, statements)
    for each in statements:
        run(cx, each)


def _block(cx: Context, node: Node) -> None:
    with cx.scope():
        _run_all(cx, parts(node))


def _give(cx: Context, value: Cases) -> None:
    if not cx.frame.result:
        cx.b.emit(code.Return((cx.box(value, escapes=False),)))
    elif cx.frame.is_in_finally:  # It could be abandoned, having overwritten an earlier result.
        raise UnsupportedError("`return` in a callee's `finally`")
    else:
        cx.write(cx.frame.result[0], value)
        cx.b.emit(code.Leave(cx.frame.result[1]))


def _if(cx: Context, node: Node) -> None:
    otherwise = node.child_by_field_name("alternative")
    cx.b.when(
        test(cx, child(node, "condition")),
        lambda: run(cx, child(node, "consequence")),
        otherwise and (lambda: run(cx, parts(otherwise)[0])),
    )


def _labelled(cx: Context, node: Node) -> None:
    name, body = text_of(child(node, "label")), child(node, "body")
    if body.type in loops.BY_TYPE:
        loops.BY_TYPE[body.type](cx, body, lambda: run(cx, child(body, "body")), name)
    else:
        cx.b.breakable(lambda: run(cx, body), name=name, needs_name=True)


def _label_in(node: Node) -> str | None:
    return text_of(parts(node)[0]) if parts(node) else None


def _switch(cx: Context, node: Node) -> None:
    value, cases = cx.value(child(node, "value")), parts(child(node, "body"))
    labels = [cx.b.label() for _ in cases]

    def select() -> None:
        for case, label in zip(cases, labels, strict=True):
            if case.type == "switch_case":
                is_equal = operators.binary(cx, "===", value, cx.value(child(case, "value")))
                cx.b.emit(code.If(operators.truth(cx, is_equal), (code.Leave(label),)))
        default = [y for x, y in zip(cases, labels, strict=True) if x.type == "switch_default"]
        cx.b.emit(code.Leave(default[0])) if default else cx.b.break_()

    def run_case(case: Node) -> None:
        for each in _body_of(case):
            run(cx, each)
        for name, binding in scope.items():
            if binding.is_set:
                binding.trouble, binding.function = f"`{name}` shared between cases", None

    def write() -> None:
        body = cx.b.written(select)
        for case, label in zip(cases, labels, strict=True):
            body = (code.Block(label, body), *cx.b.written(partial(run_case, case)))
        for each in body:
            cx.b.emit(each)

    with cx.scope() as scope:
        scopes.open_block(cx, [x for case in cases for x in _body_of(case)])
        cx.b.breakable(write)


def _body_of(case: Node) -> list[Node]:
    return parts(case)[case.type == "switch_case" :]


def _throw(cx: Context, node: Node) -> None:
    thrown = bare(parts(node)[0])
    binding = cx.local(text_of(thrown))
    if binding and binding.caught and not binding.slots:
        cx.b.emit(code.Rethrow(binding.caught))
        return
    maker = (
        thrown.children[thrown.type == "new_expression"]
        if thrown.type in ("new_expression", "call_expression")
        else None
    )
    if maker and text_of(maker) in ERRORS and names.is_global(cx, maker):
        listed = thrown.child_by_field_name("arguments")
        given = parts(listed) if listed else []
        if len(given) <= 1 and (not listed or listed.type == "arguments"):
            message = cx.value(given[0]) if given else kinds.NOTHING
            cx.b.emit(code.Raise((text_of(maker),), (_as_message(cx, message),)))
            return
    cx.b.emit(code.Raise(("the value",), (cx.box(cx.value(parts(node)[0])),)))


def _as_message(cx: Context, value: Cases) -> code.Value:
    is_missing = cx.is_kind(value, kinds.UNDEFINED)
    text = cx.choose(
        is_missing,
        lambda: kinds.string(""),
        lambda: one(kinds.STRING, operators.to_text(cx, value)),
    )
    return text[0].value


def _try(cx: Context, node: Node) -> None:
    body = cx.b.written(lambda: run(cx, child(node, "body")))
    handler, finalizer = (node.child_by_field_name(x) for x in ("handler", "finalizer"))
    caught = cx.b.variable(ANY)
    handlers = (
        [code.Handler((), caught, cx.b.written(lambda: _catch(cx, handler, caught)))]
        if handler
        else []
    )
    was_in_finally, cx.frame.is_in_finally = cx.frame.is_in_finally, True
    cleanup = cx.b.written(finalizer and (lambda: run(cx, child(finalizer, "body"))))
    cx.frame.is_in_finally = was_in_finally
    cx.b.emit(code.Try(body, tuple(handlers), cleanup))


def _catch(cx: Context, clause: Node, caught: code.Var) -> None:
    pattern, body = clause.child_by_field_name("parameter"), child(clause, "body")
    bound = [*syntax.bound_by(pattern)] if pattern else []
    if any(name in bound for name, _ in syntax.hoisted_in(body)):
        raise UnsupportedError("a `var` named as the exception")
    with cx.scope():
        for name in bound:
            binding = names.declare(cx, name, clause)
            binding.caught = caught if pattern and pattern.type == "identifier" else None
        if pattern:
            # The IR does not say what a handler is given, so no difference may rest on it.
            thrown = cx.b.pure("script.thrown", caught)
            assignments.bind(cx, pattern, one(UNKNOWN, thrown), names.initialise)
        run(cx, body)


def _loop(cx: Context, node: Node) -> None:
    loops.BY_TYPE[node.type](cx, node, lambda: run(cx, child(node, "body")), None)


_BY_TYPE: dict[str, Callable[[Context, Node], object]] = {
    **dict.fromkeys(_ERASED, lambda cx, x: None),
    **dict.fromkeys(loops.BY_TYPE, _loop),
    **dict.fromkeys(("lexical_declaration", "variable_declaration"), scopes.declaration),
    **dict.fromkeys(syntax.DECLARED_FUNCTIONS, scopes.function_declaration),
    "expression_statement": lambda cx, x: cx.value(parts(x)[0]),
    "statement_block": _block,
    "return_statement": lambda cx, x: _give(
        cx, cx.value(parts(x)[0]) if parts(x) else kinds.NOTHING
    ),
    "if_statement": _if,
    "labeled_statement": _labelled,
    "break_statement": lambda cx, x: cx.b.break_(_label_in(x)),
    "continue_statement": lambda cx, x: cx.b.continue_(_label_in(x)),
    "switch_statement": _switch,
    "throw_statement": _throw,
    "try_statement": _try,
}
