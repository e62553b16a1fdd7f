"""Chains of properties and calls, such as `a?.b(c)[d]`, and `new`."""

import re
from collections.abc import Callable

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.languages.script import (
    builtins,
    inlining,
    iterating,
    kinds,
    names,
    properties,
    standard,
    syntax,
)
from warehouse.verify.languages.script.context import Closure, Context
from warehouse.verify.languages.script.kinds import NULLISH, OBJECT, UNKNOWN, Case, Cases, one
from warehouse.verify.languages.script.properties import Key
from warehouse.verify.languages.script.syntax import bare, child, is_optional, parts
from warehouse.verify.languages.script.values import TYPE_ERROR

Then = Callable[[Cases], Cases]

_LOOKUP = "looking up a method has no effect, and a call's arguments do not replace it"


def chain(cx: Context, node: Node, then: Then = lambda value: value) -> Cases:
    """`then` is the rest of the chain, all of which a `?.` may skip."""
    if syntax.is_misparsed(node):
        raise UnsupportedError("a cast or type argument among operators")
    if node.type == "non_null_expression":
        return chain(cx, parts(node)[0], then)
    if node.type == "call_expression":
        return _call(cx, node, then)
    if node.type not in syntax.LINKS:
        return then(cx.value(node))
    if (constant := _constant(cx, node)) is not None:
        return then(constant)
    return _of_owner(cx, node, lambda x: then(properties.get(cx, x, properties.key_in(cx, node))))


def construct(cx: Context, node: Node) -> Cases:
    callee, name = (
        bare(child(node, "constructor")),
        _steady_name(cx, bare(child(node, "constructor"))),
    )
    maker = [] if name and callee.type == "identifier" else [cx.value(callee)]
    listed = node.child_by_field_name("arguments")
    args, shape = properties.listed(cx, listed) if listed else ([], "")
    if maker or not name:
        return cx.outside(f"new{shape}", *maker, *args)
    return cx.outside(f"new {name}{shape}", *args, is_real=_is_real(cx, callee) and not shape)


def _unless_missing(cx: Context, node: Node, value: Cases, then: Then) -> Cases:
    if not is_optional(node):
        return then(value)
    return cx.choose(cx.is_kind(value, *NULLISH), lambda: kinds.NOTHING, lambda: then(value))


def _of_owner(cx: Context, link: Node, then: Then) -> Cases:
    return chain(cx, child(link, "object"), lambda x: _unless_missing(cx, link, x, then))


def _constant(cx: Context, node: Node) -> Cases | None:
    owner = child(node, "object")
    if node.type != "member_expression" or owner.type != "identifier" or cx.local(text_of(owner)):
        return None
    name, member = text_of(owner), text_of(child(node, "property"))
    if names.is_global(cx, owner) and f"{name}.{member}" in builtins.CONSTANTS:
        return kinds.number(builtins.CONSTANTS[f"{name}.{member}"])
    value = cx.frame.module.enum_member(name, member, cx.frame.outermost)
    if value is None:
        return None
    cx.covers.update((name, member))
    return kinds.string(value) if isinstance(value, str) else kinds.number(value)


def _steady_name(cx: Context, callee: Node) -> str | None:
    """Such as `send` or `console.log`, whose first name always means one thing."""
    if callee.type == "identifier":
        return names.place_of(cx, text_of(callee)) if names.is_steady(cx, text_of(callee)) else None
    if callee.type != "member_expression":
        return None
    owner, member = child(callee, "object"), text_of(child(callee, "property"))
    if owner.type != "identifier" or cx.frame.module.constant(text_of(owner), cx.frame.outermost):
        return None
    if start := _steady_name(cx, owner):
        cx.relies_on.add(member)
    return start and f"{start}.{member}"


def _is_real(cx: Context, callee: Node) -> bool:
    """Whether calling it is behaviour in itself, and not code that we could have looked into."""
    is_member = callee.type == "member_expression"
    start = child(callee, "object") if is_member else callee
    if is_member and text_of(child(callee, "property")) in standard.METHODS:
        return False
    if found := names.declared(cx, text_of(start)):
        written = text_of(found.node)
        if found.node.type == "import_statement":  # Under another name, it may be the same.
            return not re.search(rf"\w\s+as\s+{re.escape(text_of(start))}\b", written)
        if found.node.type == "variable_declarator":
            return "require(" in written
        return found.node.type.endswith(("parameter", "identifier"))
    return text_of(start) not in standard.GLOBALS | standard.HOST_HELPERS


def _arguments(cx: Context, call: Node) -> tuple[list[Cases], str]:
    if child(call, "arguments").type != "arguments":
        raise UnsupportedError("a tagged template")
    effects, listed = cx.effects, properties.listed(cx, child(call, "arguments"))
    if cx.effects != effects and bare(child(call, "function")).type in syntax.LINKS:
        cx.assume(_LOOKUP)
    return listed


def _call(cx: Context, call: Node, then: Then) -> Cases:
    written = child(call, "function")
    callee = bare(written)
    if callee != written and syntax.may_stop_short(callee):
        raise UnsupportedError("a call of an optional chain in parentheses or a cast")
    if not is_optional(call) and (result := _call_known(cx, call, callee)) is not None:
        return then(result)
    if callee.type in ("member_expression", "subscript_expression"):
        return _of_owner(cx, callee, lambda owner: _call_member(cx, call, callee, owner, then))

    def called(function: Cases) -> Cases:
        return then(_call_value(cx, function, *_arguments(cx, call)))

    return chain(cx, callee, lambda function: _unless_missing(cx, call, function, called))


def _call_value(cx: Context, function: Cases, args: list[Cases], shape: str) -> Cases:
    def of(case: Case) -> Cases:
        if case.kind in kinds.PRIMITIVE:
            return cx.fail(TYPE_ERROR)
        cx.require_present((case,))
        is_real = not shape and case.value not in cx.named
        return cx.outside(f"call{shape}", (case,), *args, is_real=is_real)

    return cx.each(function, of)


def _call_known(cx: Context, call: Node, callee: Node) -> Cases | None:
    """A call whose target is known without evaluating anything."""
    if callee.type in ("super", "import") or (parts(callee) and parts(callee)[0].type == "super"):
        return _call_super(cx, call, callee)
    closure, name = _closure_of(cx, callee), text_of(callee)
    if not closure and (is_optional(callee) or not _is_steady(cx, callee)):
        return None
    args, shape = _arguments(cx, call)
    if closure and not shape and (result := inlining.inlined(cx, closure, args, call)) is not None:
        cx.covers.update([name] if not closure.scopes else [])
        return result
    if not _is_steady(cx, callee):
        return _call_value(cx, cx.value(callee), args, shape)
    return _call_steady(cx, callee, args, shape)


def _call_steady(cx: Context, callee: Node, args: list[Cases], shape: str) -> Cases:
    place = _steady_name(cx, callee) or ""
    is_replaced = place.rpartition(".")[2] in cx.frame.module.written_properties
    is_global = names.is_global(cx, parts(callee)[0] if parts(callee) else callee)
    if is_global and not is_replaced and not shape:
        if (result := builtins.function(cx, place, args)) is not None:
            return result
        if place in standard.QUESTIONS:
            return cx.query(place, *args, to=kinds.BOOLEAN)
    is_real = not shape and _is_real(cx, callee) and not _closure_of(cx, callee)
    return cx.outside(place + shape, *args, is_real=is_real)


def _is_steady(cx: Context, callee: Node) -> bool:
    relied_on = set(cx.relies_on)
    is_steady = _steady_name(cx, callee) is not None
    cx.relies_on = relied_on  # It may yet be inlined.
    return is_steady


def _closure_of(cx: Context, callee: Node) -> Closure | None:
    module, name = cx.frame.module, text_of(callee)
    if callee.type == "arrow_function":
        return cx.closure(callee)
    if callee.type != "identifier":
        return None
    if binding := cx.local(name):
        return binding.function
    if function := module.function(name, cx.frame.outermost):
        return inlining.standing_alone(module, function)
    found = names.declared(cx, name)
    imported = found and found.node.type == "import_statement" and module.imported_function(callee)
    return inlining.standing_alone(*imported) if imported else None


def _call_super(cx: Context, call: Node, callee: Node) -> Cases:
    if callee.type == "import":
        raise UnsupportedError("`import()`")
    if cx.frame.path or callee.type not in ("super", "member_expression") or not cx.frame.this:
        raise UnsupportedError("this use of `super`")
    if callee.type == "member_expression":
        this, member = names.this(cx), text_of(child(callee, "property"))
        args, shape = _arguments(cx, call)
        cx.relies_on.add(member)
        return cx.outside(f"super.{member}{shape}", this, *args)
    holder = call.parent and call.parent.parent and call.parent.parent.parent
    if holder != cx.frame.outermost or cx.frame.this.is_set:
        raise UnsupportedError("a `super()` that is not a constructor's own statement")
    args, shape = _arguments(cx, call)
    cx.frame.this.value = cx.outside(f"super{shape}", *args)
    cx.frame.this.is_set = True
    return cx.frame.this.value


def _call_member(cx: Context, call: Node, callee: Node, owner: Cases, then: Then) -> Cases:
    key = properties.key_in(cx, callee)
    if is_optional(call):
        cx.assume(_LOOKUP)
        is_missing = cx.is_kind(properties.get(cx, owner, key), *NULLISH)
        return cx.choose(
            is_missing, lambda: kinds.NOTHING, lambda: then(_method(cx, call, owner, key))
        )
    cx.require_present(owner)
    return then(_method(cx, call, owner, key))


def _method(cx: Context, call: Node, owner: Cases, key: Key) -> Cases:
    callee = bare(child(call, "function"))
    if _is_steady(cx, callee):  # With a `?.` that has let it through.
        return _call_steady(cx, callee, *_arguments(cx, call))
    if not isinstance(key, str):
        args, shape = _arguments(cx, call)
        return cx.outside(f"call []{shape}", owner, key, *args)
    present = [x for x in owner if x.kind not in NULLISH]
    if len(present) == 1 and (result := _looped(cx, call, present[0], key)) is not None:
        return result
    args, shape = _arguments(cx, call)
    if not shape and (result := _own_method(cx, call, key, args)) is not None:
        return result

    def of(case: Case) -> Cases:
        if case.kind in NULLISH:
            return cx.fail(TYPE_ERROR)
        if not shape and (result := builtins.method(cx, case, key, args)) is not None:
            return result
        cx.relies_on.add(key)
        is_known = key in standard.METHODS or key in cx.frame.module.members
        is_known = is_known or bool(shape) or case.value in cx.named
        is_real = case.kind in (OBJECT, UNKNOWN) and not is_known
        return cx.outside(f".{key}{shape}", (case,), *args, is_real=is_real)

    return cx.each(owner, of)


def _looped(cx: Context, call: Node, owner: Case, name: str) -> Cases | None:
    args = [bare(x) for x in parts(child(call, "arguments"))]
    if not owner.kind.element or len(args) != iterating.ARGUMENT_COUNTS.get(name):
        return None
    is_anonymous = args[0].type in syntax.CALLBACKS and not args[0].child_by_field_name("name")
    if not is_anonymous or not syntax.is_plain(args[0]):
        return None
    start = cx.value(args[1]) if args[1:] else kinds.NOTHING
    return iterating.looped(cx, one(owner.kind, owner.value)[0], name, args[0], start)


def _own_method(cx: Context, call: Node, name: str, args: list[Cases]) -> Cases | None:
    frame = cx.frame
    is_own = child(bare(child(call, "function")), "object").type == "this"
    method = is_own and frame.module.method(name, frame.outermost)
    if not method or frame.outermost.type != "method_definition":
        return None
    result = inlining.inlined(
        cx, inlining.standing_alone(frame.module, method), args, call, frame.this
    )
    if result is not None:
        cx.covers.add(name)
        if not name.startswith("#"):
            cx.assume(f"nothing overrides or replaces `{name}`")
    return result
