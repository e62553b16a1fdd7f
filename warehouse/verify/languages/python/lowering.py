"""Both versions of a Python function, as programs, under each reading of its inputs."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from warehouse.verify.ir import code
from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.ir.code import Function, Program, Var
from warehouse.verify.ir.types import ANY, BOOL, Nullable, Opaque
from warehouse.verify.languages.python.frames import Frame, Version
from warehouse.verify.languages.python.guesses import Guess, Reading, readings_of
from warehouse.verify.languages.python.items import NONE, OBJECT, UNBOUND, Item, zero
from warehouse.verify.languages.python.lessons import Lessons
from warehouse.verify.languages.python.pruning import pruned
from warehouse.verify.languages.python.scopes import (
    Def,
    Module,
    defaults_of,
    is_generator,
    module_of,
    parameters_of,
)
from warehouse.verify.languages.python.statements import Statements
from warehouse.verify.languages.python.values import Values
from warehouse.verify.sources import Sources, Subject

_MOST_PASSES = 24
_BLIND_TO_ANNOTATIONS = {"staticmethod", "classmethod", "property", "contextmanager", "setter"}


class _Side(NamedTuple):
    sources: Sources
    module: Module
    function: Def
    owner: ast.ClassDef | None


def readings(old: Subject, new: Subject) -> Iterator[tuple[Program, Program]]:
    sides = _side(old), _side(new)
    _require_one_interface(sides[0].function, sides[1].function)
    seen = set()
    for reading in readings_of([each[1:] for each in sides]):
        programs = _lowered(sides, reading)
        if (outline := repr([each.entry for each in programs])) not in seen:
            seen.add(outline)
            yield programs


def _side(subject: Subject) -> _Side:
    module = module_of(subject.path, subject.sources.texts[subject.path])
    found = module.function_at(subject.node.start_point.row + 1)
    if not found or found[0].name.encode() not in (subject.node.text or b""):
        raise UnsupportedError("a function inside another")
    return _Side(subject.sources, module, *found)


def _require_one_interface(old: Def, new: Def) -> None:
    def parts(function: Def) -> dict[str, object]:
        args, decorators = function.args, [ast.unparse(x) for x in function.decorator_list]
        groups = (args.posonlyargs, args.args, args.kwonlyargs, [args.vararg], [args.kwarg])
        annotations = [*(each.annotation for each in parameters_of(function)), function.returns]
        are_read = any(x.rpartition(".")[2] not in _BLIND_TO_ANNOTATIONS for x in decorators)
        return {
            "parameters": [[each.arg for each in group if each] for group in groups],
            "default values": {name: ast.dump(x) for name, x in defaults_of(function).items()},
            "decorators": decorators,
            "being async or a generator": (type(function), is_generator(function)),
            "annotations that a decorator may read": are_read
            and [each and ast.dump(each) for each in annotations],
        }

    before, after = parts(old), parts(new)
    for name in before:
        if before[name] != after[name]:
            raise UnsupportedError(f"a change of {name}")


def _lowered(sides: tuple[_Side, _Side], reading: Reading) -> tuple[Program, Program]:
    lessons, (before, after) = Lessons(), (_call_shapes(each.function) for each in sides)
    shared = frozenset(before.keys() & after.keys())
    varied = frozenset(name for name in shared if before[name] != after[name])

    def lower(at: int) -> Program:
        side, other = sides[at], sides[1 - at]
        version = Version(
            Values(lessons), side.sources, side.module.path, reading, other.module, shared, varied
        )
        return _program(Statements(version, side.module, side.function, side.owner, str(at)))

    for _ in range(_MOST_PASSES):
        lessons.is_new = False
        programs = lower(0), lower(1)
        if not lessons.is_new:
            lessons.decide_the_rest()
        if not lessons.is_new:
            return programs
    raise UnsupportedError("variables whose types keep changing")


def _call_shapes(function: Def) -> dict[str, set[tuple[object, ...]]]:
    """How each callee is given its arguments, by the last part of its name."""
    shapes = defaultdict(set)
    for node in ast.walk(function):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name | ast.Attribute):
            name = node.func.id if isinstance(node.func, ast.Name) else node.func.attr
            shapes[name].add(tuple[object, ...]((len(node.args), *(x.arg for x in node.keywords))))
    return shapes


def _program(frame: Frame) -> Program:
    function, v, params = frame.function, frame.v, list[Var]()

    def write() -> None:
        given = {x.arg: _parameter(frame, x, params) for x in parameters_of(function)}
        for name, place in frame.places.items():
            frame.put(place, given.get(name, UNBOUND))
        frame.run([*function.body, ast.copy_location(ast.Return(None), function)])

    body = v.b.written(write)
    start = tuple(code.Let(slot, "copy", (zero(slot.type),)) for slot in v.read_blindly)
    return Program(
        Function(function.name, tuple(params), pruned(start + body)),
        {},
        assumptions=tuple(v.assumptions),
        covers=frozenset(frame.version.covers),
        relies_on=frozenset(frame.version.relies_on),
    )


def _parameter(frame: Frame, parameter: ast.arg, params: list[Var]) -> Item:
    v, name, function = frame.v, parameter.arg, frame.function
    guess = frame.version.reading.of_parameter(name)
    is_static = any(ast.unparse(each) == "staticmethod" for each in function.decorator_list)
    if parameter in (function.args.vararg, function.args.kwarg):
        guess = Guess(ANY, may_be_none=False)
    elif frame.owner and not is_static and parameter is parameters_of(function)[0]:
        guess = Guess(OBJECT if guess.type == OBJECT else ANY, may_be_none=False)
    elif not isinstance(guess.type, Opaque) and guess.type != OBJECT:
        v.assume(f"`{name}` is {guess}")
    elif not guess.may_be_none:
        v.assume(f"`{name}` is not None")
    kind = guess.type
    v.note_input(kind)
    if isinstance(kind, Nullable):
        params.append(Var(name, replace(kind, may_be_null=guess.may_be_none)))
        return v.admitted(params[-1])
    params.append(number := Var(name, kind))
    if not guess.may_be_none:
        return number
    params.append(Var(f"{name} is None", BOOL))
    return v.choose(params[-1], lambda: NONE, lambda: number)
