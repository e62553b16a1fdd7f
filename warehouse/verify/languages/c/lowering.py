"""Lowers two versions of a C or C++ function, and checks that they are called alike."""

from collections.abc import Iterator
from dataclasses import replace

from warehouse.verify.ir import code
from warehouse.verify.ir import types as ir
from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.ir.code import Program, Var
from warehouse.verify.languages.c import places as p
from warehouse.verify.languages.c import syntax, types
from warehouse.verify.languages.c.declarators import Declared
from warehouse.verify.languages.c.dialects import DIALECTS
from warehouse.verify.languages.c.effects import Effect
from warehouse.verify.languages.c.frames import Routine, Version
from warehouse.verify.languages.c.memory import ZERO, indices
from warehouse.verify.languages.c.overloads import Callee
from warehouse.verify.languages.c.places import Place
from warehouse.verify.languages.c.scopes import Entry, Scope, Unit
from warehouse.verify.languages.c.statements import Statements
from warehouse.verify.languages.c.types import ArrayOf, CType, Pointer, Reference, Struct, Vector
from warehouse.verify.sources import Subject

_PLATFORM = "gcc on x86-64: 32-bit int, 64-bit long, signed char, and a signed `<<` that wraps"
_HEADERS = "headers that were not read do not redefine the names used here"


def readings(old: Subject, new: Subject) -> Iterator[tuple[Program, Program]]:
    units = [_unit(each) for each in (old, new)]
    unchanged = set.intersection(*map(_definitions, units))
    retyped: set[str] = set()
    while True:
        before, was = _lowered(old, units[0], unchanged, retyped)
        after, now = _lowered(new, units[1], unchanged, retyped)
        shared = {name for name, _ in was.labels} & {name for name, _ in now.labels}
        if (found := {name for name, _ in was.labels ^ now.labels} & shared) <= retyped:
            break
        retyped |= found
    if was.statics.keys() != now.statics.keys():
        raise UnsupportedError("static locals that only one version has")
    for what in was.shapes | now.shapes:
        if len(was.shapes.get(what, set()) | now.shapes.get(what, set())) > 1:
            raise UnsupportedError(f"a change to {what}")
    assumptions = tuple(dict.fromkeys(_assumptions(was, now)))
    yield replace(before, assumptions=assumptions), replace(after, assumptions=assumptions)


def _assumptions(old: Version, new: Version) -> Iterator[str]:
    yield _PLATFORM
    for what in old.assumptions | new.assumptions:
        names = sorted({name for each in (old, new) for name in each.assumptions.get(what, ())})
        yield f"{what}: {', '.join(f'`{name}`' for name in names)}" if names else what
    for version in (old, new):
        yield from version.accesses.assumptions()
        if any(unit.macros.skips_headers for unit in version.units.values()):
            yield _HEADERS


def _unit(subject: Subject) -> Unit:
    focus = syntax.child(subject.node, "body").start_byte
    return Unit(subject.sources, subject.path, DIALECTS[subject.grammar], focus)


def _definitions(unit: Unit) -> set[str]:
    return {syntax.text(x.node) for x in unit.entries if x.node.type == "function_definition"}


def _lowered(
    subject: Subject, unit: Unit, unchanged: set[str], retyped: set[str]
) -> tuple[Program, Version]:
    expected: dict[str, set[Effect]] = {}
    while True:  # Until what recursive calls were taken to do is all that they do.
        version = Version(subject.sources, {unit.path: unit}, unchanged, expected, retyped)
        function = _Entry(version, unit).function(unit.focused())
        found = {key: version.effects[key] | expected.get(key, set()) for key in version.recursive}
        if all(effects == expected.get(key, set()) for key, effects in found.items()):
            break
        expected = expected | found
    version.accesses.require_apart()
    program = Program(
        function,
        version.functions,
        covers=frozenset(
            version.covers.union(*(each.macros.expanded for each in version.units.values()))
        ),
        relies_on=frozenset(version.relies_on),
    )
    return program, version


class _Entry(Statements):
    """The function that is compared, whose parameters are inputs."""

    def __init__(self, version: Version, unit: Unit) -> None:
        super().__init__(version, unit)
        self._params: list[Var] = []
        self._offsets: list[Var] = []

    def function(self, entry: Entry) -> code.Function:
        around = entry.node.parent
        if around and around.type == "template_declaration":
            raise UnsupportedError("a template")
        if not entry.node.child_by_field_name("type") and entry.scope.record:
            raise UnsupportedError("a constructor or destructor")
        self.scope = Scope(entry.scope)
        signature = self.signature(entry)
        if signature.is_variadic or isinstance(signature.result, Reference):
            raise UnsupportedError("a function that takes `...` or returns a reference")
        self._note_how_it_is_called(entry, signature.result, signature.params)
        key = Callee(entry, signature, self.scope, self.unit).key
        self.routine = Routine(key, signature.result, is_entry=True)

        def lower() -> None:
            is_static = any(syntax.is_static(x.node) for x in entry.scope.entries[entry.name])
            if entry.scope.record and not is_static:
                owner = Reference(Struct(entry.scope.name, entry.scope))
                self.routine.this = self._input("this", owner)
            for param in signature.params:
                self.scope.bound[param.name] = self._input(param.name or "_", param.type)
            self.run_body(entry)

        body = self.b.written(lower)
        return code.Function(entry.name, (*self._params, *self._offsets), body)

    def _note_how_it_is_called(self, entry: Entry, result: CType, params: list[Declared]) -> None:
        function = syntax.function_declarator(entry.declarator)
        assert function
        qualifiers = [syntax.text(each) for each in function.named_children[2:]]
        qualifiers += (
            x
            for x in map(syntax.text, entry.node.children)
            if x in ("virtual", "static") and entry.scope.record
        )
        defaults = [each.initial and syntax.words(each.initial) for each in params]
        for each in params:
            names = syntax.below(each.initial) if each.initial else ()
            self.version.relies_on |= {syntax.text(x) for x in names if x.type in syntax.NAMES}
        shape = str(result), [str(each.type) for each in params], defaults, qualifiers
        self.version.note_shape("its signature", shape)

    def _input(self, name: str, kind: CType) -> Place:
        match kind:
            case Struct():
                return p.Group(
                    kind,
                    {x.name: self._input(f"{name}.{x.name}", x.type) for x in self.fields(kind)},
                )
            case ArrayOf(element):
                return p.Group(
                    kind, {x: self._input(f"{name}[{x}]", element) for x in indices(kind)}
                )
            case Reference(Struct(record) as struct):
                return p.Field(struct, self._param(name, ir.Record(record)), "")
            case Reference(Vector() as vector):
                return p.Slot(vector, (self._param(name, types.held_as(vector)[0]),))
            case Reference(to) if types.is_span(Pointer(to)):
                array = self._param(name, ir.Array(types.held_as(to)[0]))
                offset = self._offset(name, array, may_be_end=False)
                return p.Element(to, p.Span(Pointer(to), array, offset))
            case Reference(types.Unseen() as unseen):
                pointer = Pointer(unseen, kind.is_const)
                return self.follow(p.Scalar(pointer, self._param(name, ir.Opaque(str(pointer)))))
        place = self.blank(kind, name, is_set=True)
        held = self._param(name, types.held_as(kind)[0])
        if isinstance(kind, Pointer) and types.is_span(kind):
            self.store(place, p.Span(kind, held, self._offset(name, held, may_be_end=True)))
        else:
            self.store(place, p.Scalar(kind, held))
        return place

    def _param(self, name: str, kind: ir.Type) -> Var:
        is_taken = any(each.name == name for each in self._params)
        self._params.append(Var(f"{name}{len(self._params)}" if is_taken else name, kind))
        return self._params[-1]

    def _offset(self, name: str, array: Var, may_be_end: bool) -> Var:
        """A pointer may point anywhere in its array, so that two may overlap."""
        b, offset = self.b, Var(f"index of {array.name} in its array", ir.INT64)
        self._offsets.append(offset)
        end = b.choose(b.let("is_null", array), lambda: ZERO, lambda: self.length(array))
        self.undefined_if(
            self.is_outside(offset, end, may_be_end=may_be_end),
            f"`{name}` points outside its array",
        )
        return offset
