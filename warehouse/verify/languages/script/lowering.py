"""Lowers both versions under each reading, from the one that assumes least."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.ir import code
from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.ir.code import Program, Value, Var
from warehouse.verify.ir.types import Opaque, Type
from warehouse.verify.languages.script import (
    annotations,
    expressions,
    inlining,
    kinds,
    names,
    statements,
    syntax,
)
from warehouse.verify.languages.script.context import Binding, Context
from warehouse.verify.languages.script.guesses import Guesses, ordered
from warehouse.verify.languages.script.kinds import OBJECT, UNKNOWN, Cases, Facts, Kind
from warehouse.verify.languages.script.modules import Module
from warehouse.verify.languages.script.syntax import child, has, parts
from warehouse.verify.languages.script.values import Reading
from warehouse.verify.sources import Subject

_MOST_PASSES = 40
_ARRAY_WRITE = re.compile(r"\.(push|pop)\b|(\]|\.length)\s*([^\w\s=!<>]*=(?!=)|\+\+|--)")
_MODIFIERS = ("async", "static", "get", "set", "*")
_MAKE_FIELDS = ("accessibility_modifier", "readonly", "override_modifier", "decorator")


class _Version(NamedTuple):
    module: Module
    node: Node


class _Input(NamedTuple):
    name: str
    choices: tuple[Kind, ...]
    is_present: bool = False  # Of an UNKNOWN: whether it is taken to be neither null nor undefined.


def readings(old: Subject, new: Subject) -> Iterator[tuple[Program, Program]]:
    versions = [_Version(Module(x.sources, x.path, x.grammar), x.node) for x in (old, new)]
    before, after = map(_convention, versions)
    if changed := [what for what in before if before[what] != after[what]]:
        raise UnsupportedError(f"a change to {changed[0]}")
    guesses = Guesses(versions)
    seen: set[object] = set()
    for is_quiet, is_guessing in ((False, False), (True, False), (False, True)):
        inputs = _inputs(versions, guesses, is_quiet=is_quiet, is_guessing=is_guessing)
        pair = _settled(versions, inputs, Reading(is_quiet), guesses if is_guessing else Guesses())
        outline = (pair[0].assumptions, pair[1].assumptions, pair[0].entry.params)
        if outline not in seen:
            seen.add(outline)
            yield pair


def _convention(version: _Version) -> dict[str, object]:
    """What decides how it is called, beyond its body."""
    node = version.node
    listed = syntax.parameters_of(node)
    decorators, before = (
        [x for x in node.children if x.type == "decorator"],
        node.prev_named_sibling,
    )
    while before and before.type in ("decorator", "comment"):
        decorators, before = (
            decorators + [before] * (before.type == "decorator"),
            before.prev_named_sibling,
        )
    return {
        "its modifiers": ([x for x in _MODIFIERS if has(node, x)], "generator" in node.type),
        "its decorators": [*map(text_of, decorators)],
        "its parameters": [syntax.pattern_and_default(x)[0].type == "rest_pattern" for x in listed],
        "its parameter properties": [
            (at, text_of(x)) for at, x in enumerate(listed) if has(x, *_MAKE_FIELDS)
        ],
        "the fields that its class sets first": _initialised_fields(node),
        "strict mode": version.module.is_strict(node),
        "what `this` means": node.type == "arrow_function" and syntax.uses_this(node),
    }


def _inputs(
    versions: list[_Version], guesses: Guesses, *, is_quiet: bool, is_guessing: bool
) -> list[_Input]:
    inputs = []
    if any(syntax.uses_this(x.node) for x in versions):
        is_method = all(x.node.type == "method_definition" for x in versions)
        inputs.append(_Input("this", (OBJECT if is_guessing else UNKNOWN,), is_method))
    for at, pair in enumerate(zip(*(syntax.parameters_of(x.node) for x in versions), strict=True)):
        pattern = syntax.pattern_and_default(pair[1])[0]
        is_rest = pattern.type == "rest_pattern"
        name = text_of(parts(pattern)[0] if is_rest else pattern)
        old, new = (
            annotations.of_parameter(x.node, y) for x, y in zip(versions, pair, strict=True)
        )
        is_typed = all(x.child_by_field_name("type") for x in pair)
        # A comment is a weaker promise than a type, so it only counts as a guess.
        choices = ordered((*old, *new)) if (old and new and is_typed) or is_guessing else ()
        if is_guessing and not choices:
            choices = guesses.of(str(at))
        is_sequence = any(x.element for x in choices)
        # The caller cannot see a write to a rest parameter, but would to an input array.
        is_private = is_rest and (
            len(choices) > 1 or not is_sequence or any(map(_may_write, versions))
        )
        if not choices or (is_quiet and is_sequence) or is_private:
            choices = (UNKNOWN,)
        is_required = is_typed and not any(has(x, "?", "=") or _may_be_missing(x) for x in pair)
        is_present = is_rest or (is_required and guesses.is_only_followed(str(at)))
        inputs.append(
            _Input(f"argument {at + 1}" if name[0] in "{[" else name, choices, is_present)
        )
    return inputs


def _may_write(version: _Version) -> bool:
    return bool(_ARRAY_WRITE.search(text_of(version.node)))


def _may_be_missing(parameter: Node) -> bool:
    words = {
        text_of(x) for x in syntax.walk(child(parameter, "type"), {"object_type", "type_arguments"})
    }
    return bool(words & {"any", "unknown", "null", "undefined", "void"})


def _settled(
    versions: list[_Version], inputs: list[_Input], reading: Reading, guesses: Guesses
) -> tuple[Program, Program]:
    facts = [Facts(), Facts()]
    for _ in range(_MOST_PASSES):
        for each in (*facts, reading.layouts):
            each.have_grown = False
        old, new = (
            _lowered(x, inputs, reading, y, guesses) for x, y in zip(versions, facts, strict=True)
        )
        if reading.layouts.have_grown:
            facts = [Facts(), Facts()]  # They hold kinds of arrays that are no longer made.
        elif not any(x.have_grown for x in facts):
            return old, new
    raise UnsupportedError("types that do not settle")


def _lowered(
    version: _Version, inputs: list[_Input], reading: Reading, facts: Facts, guesses: Guesses
) -> Program:
    function = inlining.standing_alone(*version)
    cx = Context(reading, facts, guesses, function.frame, expressions.evaluate, statements.run_body)
    params: list[Var] = []

    def write() -> None:
        args = [_receive(cx, each, params) for each in inputs]
        if inputs and inputs[0].name == "this":
            is_set = not _awaits_super(version.node)
            cx.frame.this = Binding(value=args.pop(0), is_set=is_set)
        statements.run_body(cx, function, args)

    body = cx.b.written(write)
    return Program(
        code.Function("entry", tuple(params), body),
        {},
        tuple(cx.assumptions),
        frozenset(cx.covers),
        frozenset(cx.relies_on),
    )


def _receive(cx: Context, given: _Input, params: list[Var]) -> Cases:
    is_present = given.is_present and given.choices == (UNKNOWN,)

    def fetch(name: str, kind: Type) -> Value:
        params.append(Var(name, Opaque() if is_present else kind))
        return params[-1]

    value = names.given(cx, given.name, given.choices, fetch)
    if is_present:
        cx.assume(f"`{given.name}` is neither null nor undefined")
        cx.b.fail_if(cx.is_kind(value, *kinds.NULLISH), code.Undefined(f"{given.name} is missing"))
    elif UNKNOWN not in given.choices:
        cx.assume(f"`{given.name}` is {' or '.join(x.name for x in given.choices)}")
    return value


def _is_constructor(function: Node) -> bool:
    name = function.child_by_field_name("name")
    is_named = name is not None and text_of(name).strip("'\"") == "constructor"
    return is_named and function.parent is not None and function.parent.type == "class_body"


def _initialised_fields(function: Node) -> list[list[str]]:
    members = parts(function.parent) if function.parent and _is_constructor(function) else []
    fields = (x for x in members if x.type.endswith("field_definition") and not has(x, "static"))
    return [
        [text_of(x.child_by_field_name("name") or child(x, "property")), *text_of(value).split()]
        for x in fields
        if (value := x.child_by_field_name("value"))
    ]


def _awaits_super(function: Node) -> bool:
    holder = function.parent and function.parent.parent
    heritage = [x for x in parts(holder) if x.type == "class_heritage"] if holder else []
    return _is_constructor(function) and any(has(x, "extends", "extends_clause") for x in heritage)
