"""Calls: modelled if standard, inlined if the callee is sure, and otherwise left outside."""

import ast
import re
from typing import NamedTuple

from warehouse.verify.ir import code
from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.ir.code import Const
from warehouse.verify.ir.types import ANY
from warehouse.verify.ir.walking import statements_in
from warehouse.verify.languages.python import standard, strings
from warehouse.verify.languages.python.frames import Frame
from warehouse.verify.languages.python.inlining import callee_of, inlined
from warehouse.verify.languages.python.items import (
    STR,
    Item,
    Single,
    has_type,
    is_list,
    is_unknown,
    text,
)
from warehouse.verify.languages.python.places import closure, is_standard, receiver
from warehouse.verify.languages.python.scopes import dotted, parameters_of

_SEEING_LOCALS = {"locals", "vars", "dir", "eval", "exec", "globals", "breakpoint"}
_SEEING_FRAMES = {"_getframe", "currentframe", "inspect.stack"}
# They have used up a generator or a key function by the time that they return.
_TAKING_A_KEY = {"sorted", "min", "max"}
_EAGER = {*_TAKING_A_KEY, "tuple", "list", "set", "frozenset", "dict", "sum", "next"}
_STANDARD_METHODS = {
    name
    for kind in (str, bytes, int, float, list, tuple, dict, set, re.Pattern, re.Match)
    for name in dir(kind)
}
# The parts of the standard library that act on the world. The rest is taken for helpers.
_ACTING = re.compile(
    r"builtins\.(print|open|input)$|os\.(?!path\.|environ|fs)|time\.sleep|sys\.(exit|std)"
    r"|(shutil|subprocess|logging|warnings|socket|signal|atexit|random)\."
)


class Arguments(NamedTuple):
    positional: list[Item]
    named: dict[str, Item]
    shape: list[str]  # For each value: "", a keyword and `=`, `*` or `**`.
    values: list[Item]

    @property
    def is_spread(self) -> bool:
        return any(each.startswith("*") for each in self.shape)


def call(frame: Frame, node: ast.Call, is_only_tested: bool = False) -> Item:
    name, function = frame.fixed_name(node.func), node.func
    last = (dotted(function) or [""])[-1]
    if frame.builtin(function) in _SEEING_LOCALS or {last, name} & _SEEING_FRAMES:
        raise UnsupportedError(f"`{last}`, which sees the function's own variables")
    if name == "builtins.super" and not node.args:
        return _super(frame)
    is_simple = not node.keywords and not any(isinstance(x, ast.Starred) for x in node.args)
    if name and is_simple and (known := standard.call_on_syntax(frame, name, node)):
        return known
    if name:
        return _call_fixed(frame, node, name, is_only_tested)
    if isinstance(function, ast.Attribute):
        return _call_method(frame, node, function, is_only_tested)
    callee, args = frame.value(function), _arguments(frame, node)
    return _outside(
        frame, "call", callee, args, is_real=last not in frame.version.called_differently
    )


def _call_fixed(frame: Frame, node: ast.Call, name: str, is_only_tested: bool) -> Item:
    version, parts = frame.version, dotted(node.func) or []
    args = _arguments(frame, node, is_looked_up=len(parts) > 1 and not is_standard(name))
    if not any(args.shape) and (
        known := standard.call_on_values(frame.v, frame.site(node), name, args.positional)
    ):
        return known
    callee = callee_of(frame, node)
    if (callee and not args.is_spread) and (
        result := inlined(frame, node, callee, args.positional, args.named, is_only_tested)
    ):
        return result
    version.relies_on.update(parts)
    definition = frame.module.definition(parts[0])
    is_ours = any(isinstance(x, ast.FunctionDef) for x in frame.module.bindings.get(parts[0], []))
    is_alias = len(parts) == 1 and not isinstance(definition, ast.ClassDef | ast.ImportFrom | None)
    is_real = (
        bool(_ACTING.match(name)) if is_standard(name) else not (is_ours or is_alias or callee)
    )
    is_real = is_real and _is_real_name(
        frame, parts[-1], is_method=len(parts) > 1 and not is_standard(name)
    )
    return _outside(
        frame, name.removeprefix("builtins.") if is_real else name, None, args, is_real=is_real
    )


def _call_method(frame: Frame, node: ast.Call, method: ast.Attribute, is_only_tested: bool) -> Item:
    v, name = frame.v, method.attr
    owner = frame.value(method.value)
    generator = node.args[0] if len(node.args) == 1 and not node.keywords else None
    if isinstance(generator, ast.GeneratorExp):
        if name == "join" and has_type(owner, STR):
            made = standard.collected(frame, generator)
            return _on_receiver(frame, node, owner, name, Arguments([made], {}, [""], [made]))
        if name == "extend" and is_list(owner):
            return standard.extended(frame, owner, generator)
    args = _arguments(frame, node, is_looked_up=not (is_list(owner) or has_type(owner, STR)))
    callee = callee_of(frame, node)
    if callee and not args.is_spread:
        given = args.positional if callee.is_static else [owner, *args.positional]
        if result := inlined(frame, node, callee, given, args.named, is_only_tested):
            return result
    frame.version.relies_on.add(name)
    return v.each(receiver(frame, owner, name), lambda x: _on_receiver(frame, node, x, name, args))


def _on_receiver(frame: Frame, node: ast.Call, owner: Single, name: str, args: Arguments) -> Item:
    known = None if args.is_spread else _known_method(frame, node, owner, name, args)
    is_real = is_unknown(owner) and _is_real_name(frame, name, is_method=True)
    return known or _outside(frame, f".{frame.mangled(name)}", owner, args, is_real=is_real)


def _known_method(
    frame: Frame, node: ast.Call, owner: Single, name: str, args: Arguments
) -> Item | None:
    if name == "format" and isinstance(owner, Const) and isinstance(owner.value, str):
        return strings.brace_formatted(frame.v, owner.value, args.positional, args.named)
    if has_type(owner, STR) and not args.named:
        return strings.method_of_str(frame.v, owner, name, args.positional)
    if is_list(owner) and not args.named:
        return standard.method_of_list(frame.v, frame.site(node), owner, name, args.positional)
    return None


def _is_real_name(frame: Frame, name: str, is_method: bool) -> bool:
    """Not if another spelling of the call may well do the same."""
    if name in frame.version.called_differently:
        return False
    return not is_method or not (name in _STANDARD_METHODS or name in frame.module.members)


def _arguments(frame: Frame, node: ast.Call, is_looked_up: bool = False) -> Arguments:
    """Python looks a method up before its arguments, and we do so with the call."""
    found: list[Arguments] = []
    steps = frame.b.written(lambda: found.append(_evaluated(frame, node)))
    for each in steps:
        frame.b.emit(each)
    if is_looked_up and any(
        isinstance(x, code.Outside | code.Raise | code.SetField) for x in statements_in(steps)
    ):
        frame.v.assume("looking up a method neither fails nor depends on its arguments' effects")
    return found[0]


def _evaluated(frame: Frame, node: ast.Call) -> Arguments:
    args = Arguments([], {}, [], [])
    labelled = [
        *(("*", x.value) if isinstance(x, ast.Starred) else ("", x) for x in node.args),
        *((f"{x.arg}=" if x.arg else "**", x.value) for x in node.keywords),
    ]
    for position, (label, each) in enumerate(labelled):
        is_used_up = _is_used_up(frame, node, each, label or position)
        item = closure(frame, each, is_used_at_once=True) if is_used_up else frame.value(each)
        if label.startswith("*") and position < len(labelled) - 1:
            item = frame.v.outside(f"spread {label}", item)  # Before later arguments are evaluated.
        args.shape.append(label)
        args.values.append(item)
        if not label:
            args.positional.append(item)
        elif label.endswith("="):
            args.named[label.removesuffix("=")] = item
    return args


def _is_used_up(frame: Frame, node: ast.Call, given: ast.expr, role: str | int) -> bool:
    """Whether it is a generator or a key function of which nothing outlives the call."""
    name = frame.builtin(node.func)
    is_key = isinstance(given, ast.Lambda) and role == "key=" and name in _TAKING_A_KEY
    if not (is_key or (isinstance(given, ast.GeneratorExp) and role == 0 and name in _EAGER)):
        return False
    inner = (x for x in ast.walk(given) if x is not given)
    return not any(isinstance(x, ast.Lambda | ast.GeneratorExp) for x in inner) and not any(
        isinstance(x, ast.NamedExpr) for x in ast.walk(node)
    )


def _outside(frame: Frame, name: str, first: Item | None, args: Arguments, is_real: bool) -> Item:
    reads = name in ("print", "builtins.print", "builtins.sorted", "builtins.tuple", "builtins.set")
    if any(args.shape):
        name += f"[{', '.join(each or '_' for each in args.shape)}]"
    if frame.version.handling:  # The callee can see the exception, as `logging.exception` does.
        name, is_real = f"{name} while handling {frame.version.handling}", False
    given = args.values if first is None else [first, *args.values]
    return frame.v.outside(name, *given, is_real=is_real and not args.is_spread, reads=reads)


def _super(frame: Frame) -> Item:
    parameters = parameters_of(frame.function)
    if not frame.owner or not parameters or frame.places.get(parameters[0].arg) is None:
        raise UnsupportedError("`super()` outside a method")
    owner = frame.b.pure("python.name", text(frame.qualified(frame.owner.name)), to=ANY)
    return frame.v.outside("builtins.super", owner, frame.local(parameters[0].arg))
