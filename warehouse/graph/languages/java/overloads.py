"""Chooses among overloads as javac does, and says so when an unknown argument prevents that."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from warehouse.graph.languages.java import functional, inheritance
from warehouse.graph.languages.java.subtyping import (
    BOXES,
    UNBOXED,
    boxed,
    erasure,
    is_known,
    is_subtype,
    library_name,
    widens,
)
from warehouse.graph.linking import generics
from warehouse.graph.linking.calls import Arguments
from warehouse.graph.linking.linker import Linker
from warehouse.graph.linking.project import File, Symbol
from warehouse.graph.linking.values import (
    ANYTHING,
    Atom,
    Closure,
    External,
    Function,
    Object,
    Type,
    Value,
)


class Phase(IntEnum):
    """javac tries each in turn, and stops at the first in which some overload applies."""

    STRICT = 0
    BOXING = 1
    VARARGS = 2


class Fit(NamedTuple):
    """How an argument may be passed for a parameter."""

    parameter: Atom
    is_sure: bool
    boxes: bool = False


class Candidate(NamedTuple):
    function: Function
    phase: Phase
    fits: list[Fit]
    element: Atom | None = None  # The type of its variable arguments, in that phase.


def choose(options: Sequence[Function], arguments: Arguments) -> Sequence[Function]:
    """Several if the call is ambiguous; none if its target must be in an ancestor from outside."""
    return [
        functional.with_nested_calls(each, arguments)
        if each.symbol.definition.type_parameters
        else each
        for each in _applicable(options, arguments)
    ]


def may_apply(options: Sequence[Function], arguments: Arguments) -> bool:
    """False only if none can take these arguments."""
    counted = [x for x in options if arguments.fit_count(x.symbol.definition.signatures[0])]
    return bool(_Choice(arguments).among(counted))


def _applicable(options: Sequence[Function], arguments: Arguments) -> Sequence[Function]:
    is_open = any(inheritance.OPEN in each.env for each in options)
    counted = [x for x in options if arguments.fit_count(x.symbol.definition.signatures[0])]
    counted = [x for x in counted if _is_accessible(x.symbol, arguments.file)] or counted
    if len(counted) < 2 and not (is_open and counted and counted[0].symbol.file.path):
        return counted
    chosen = _Choice(arguments).among(counted)
    return chosen if chosen or is_open else counted


def _is_accessible(method: Symbol, caller: File) -> bool:
    flags = method.definition.flags
    if method.file is caller or not method.file.path or "public" in flags or "protected" in flags:
        return True
    return "private" not in flags and method.file.package == caller.package


class _Choice:
    def __init__(self, arguments: Arguments) -> None:
        self.linker: Linker = arguments.linker
        self.rules = arguments.file.rules
        self.given = arguments.values()

    def among(self, options: Sequence[Function]) -> list[Function]:
        candidates = [x for option in options for x in self._candidates(option)]
        best = [x for x in candidates if not any(self._beats(y, x) for y in candidates)]
        return list(dict.fromkeys(each.function for each in best or candidates))

    def _candidates(self, function: Function) -> list[Candidate]:
        types = [
            x[0] if x else ANYTHING for x in inheritance.parameter_types(self.linker, function)
        ]
        found = []
        if len(types) == len(self.given) and (fits := self._fits(types)) is not None:
            phase = Phase.BOXING if any(each.boxes for each in fits) else Phase.STRICT
            found.append(Candidate(function, phase, fits))
        declared = function.symbol.definition.signatures[0].parameters
        if declared and declared[-1].variadic and type(array := types.pop()) is Object:
            element = next(iter(array.arguments[0]), ANYTHING)
            fits = self._fits(types + [element] * (len(self.given) - len(types)))
            if fits is not None:
                found.append(Candidate(function, Phase.VARARGS, fits, element))
        return found

    def _fits(self, parameters: list[Atom]) -> list[Fit] | None:
        fits = []
        for given, parameter in zip(self.given, parameters, strict=False):
            answer, boxes = self._accepts(parameter, given)
            if answer is False:
                return None
            fits.append(Fit(parameter, bool(answer), boxes))
        return fits

    def _accepts(self, parameter: Atom, value: Value) -> tuple[bool | None, bool]:
        """Whether the argument may be passed, and whether that takes boxing or unboxing."""
        wanted = library_name(parameter)
        if not value:  # null
            return wanted not in BOXES, False
        # A type from outside is several if more than one wildcard import could have brought it.
        is_one_type = len(value) == 1 or all(type(each) is External for each in value)
        given = value[0] if is_one_type else ANYTHING
        if functional.is_function(given):
            return self._implements(given, parameter), False
        name = library_name(given)
        if wanted in BOXES:
            if not is_known(given):
                return None, False
            return widens(UNBOXED.get(name, name), wanted), name in UNBOXED
        reference = boxed(self.linker, self.rules, given)
        return is_subtype(self.linker, self.rules, reference, parameter), name in BOXES

    def _implements(self, function: Atom, parameter: Atom) -> bool | None:
        method = functional.abstract_method(self.linker, parameter)
        if method is None:
            line = inheritance.line_of(self.linker, self.rules, parameter)
            is_seen_whole = all(type(each) is Object for each in line)
            return False if is_seen_whole or erasure((parameter,)) == "Object" else None
        count = len(method.symbol.definition.signatures[0].parameters)
        if type(function) is Closure and not any(x.variadic for x in function.signature.parameters):
            if len(function.signature.parameters) != count:
                return False
        elif not self._may_take(function, count):
            return False
        if erasure(functional.return_type(self.linker, method)) == "void":
            return True
        return erasure(functional.result_of(self.linker, function)) != "void"

    def _may_take(self, reference: Atom, count: int) -> bool:
        """A method reference takes its receiver as well, or does not."""
        if type(reference) is Type or type(reference) is Closure:
            return True
        for each in inheritance.functions_in((reference,)):
            parameters = each.symbol.definition.signatures[0].parameters
            takes_receiver = "static" not in each.symbol.definition.flags
            if 0 <= count - len(parameters) <= takes_receiver or any(
                x.variadic for x in parameters
            ):
                return True
        return False

    def _beats(self, one: Candidate, other: Candidate) -> bool:
        """Whether `one` applies whenever `other` does, and is then preferred."""
        if one is other or one.phase > other.phase:
            return False
        for ours, theirs in zip(one.fits, other.fits, strict=False):
            if not ours.is_sure and erasure((ours.parameter,)) != erasure((theirs.parameter,)):
                return False
        if one.phase < other.phase:
            return True
        return self._is_as_specific(one, other) and not self._is_as_specific(other, one)

    def _is_as_specific(self, one: Candidate, other: Candidate) -> bool:
        pairs = zip(one.fits, other.fits, self.given, strict=False)
        if not all(self._is_narrower(a.parameter, b.parameter, given) for a, b, given in pairs):
            return False
        if one.element and other.element and not self.given:
            return self._is_narrower(one.element, other.element, ())
        return True

    def _is_narrower(self, one: Atom, other: Atom, given: Value) -> bool:
        names = library_name(one), library_name(other)
        if names[0] in BOXES or names[1] in BOXES:
            return widens(*names)
        if is_subtype(self.linker, self.rules, one, other):
            return True
        if given and functional.is_function(given[0]):
            return self._returns_better(one, other, given[0])
        is_exact = bool(given) and erasure(given) == erasure((one,))
        return is_exact and not any(generics.variables_in((one,)))

    def _returns_better(self, one: Atom, other: Atom, function: Atom) -> bool:
        """Of two functional interfaces, the one that suits what the function returns."""
        ours, theirs = (functional.abstract_method(self.linker, each) for each in (one, other))
        result = functional.result_of(self.linker, function)
        if not (ours and theirs and all(map(is_known, result))):
            return False
        wanted, rival = (erasure(functional.return_type(self.linker, x)) for x in (ours, theirs))
        if "void" in (wanted, rival):
            return rival == "void"
        return wanted == erasure(result) or (rival in BOXES and erasure(result) not in BOXES)
