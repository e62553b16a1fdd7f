"""The state of lowering one version, which the layers from `declarators` to `statements` share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

from tree_sitter import Node

from warehouse.verify.ir import code
from warehouse.verify.ir.builder import Builder, UnsupportedError
from warehouse.verify.ir.code import Value, Var
from warehouse.verify.ir.numbers import Numbers
from warehouse.verify.languages.c.aliasing import Accesses
from warehouse.verify.languages.c.effects import Effect, require_any_order
from warehouse.verify.languages.c.numbers import RULES
from warehouse.verify.languages.c.places import Operand, Place
from warehouse.verify.languages.c.scopes import Entry, Scope, Unit
from warehouse.verify.languages.c.types import VOID, CType
from warehouse.verify.sources import Sources

T = TypeVar("T")


@dataclass(slots=True)
class Version:
    sources: Sources
    units: dict[str, Unit]
    unchanged: set[str]  # The expanded text of each function that both versions have.
    # What each recursive function was found to do when the version was last lowered.
    expected: dict[str, set[Effect]]
    # Unseen functions that the versions pass different types, which may convert to one.
    retyped: set[str]
    labels: set[tuple[str, str]] = field(default_factory=set)  # Of outside calls, by function.
    functions: dict[str, code.Function] = field(default_factory=dict)
    effects: dict[str, set[Effect]] = field(default_factory=dict)
    partial: set[str] = field(default_factory=set)  # Functions that did not lower whole.
    started: set[str] = field(default_factory=set)
    recursive: set[str] = field(default_factory=set)
    assumptions: dict[str, set[str]] = field(default_factory=dict)  # With the names they concern.
    covers: set[str] = field(default_factory=set)
    relies_on: set[str] = field(default_factory=set)
    # Types of fields and globals, and how static locals start. The versions must agree on them.
    shapes: dict[str, set[str]] = field(default_factory=dict)
    statics: dict[str, Node] = field(default_factory=dict)
    accesses: Accesses = field(default_factory=Accesses)
    expansions: int = 0

    def note_shape(self, what: str, shape: object) -> None:
        self.shapes.setdefault(what, set()).add(str(shape))


@dataclass(slots=True)
class Routine:
    """The source's function whose statements are being lowered."""

    name: str = ""
    result: CType = VOID
    this: Place | None = None
    end: str | None = None  # If it is expanded in its caller, the block that `return` leaves.
    result_place: Place | None = None
    labels: dict[str, str] = field(default_factory=dict)  # That a `goto` can reach from here.
    caught: Var | None = None
    is_entry: bool = False


class Frame(ABC):
    """Writes one function of the IR."""

    def __init__(self, version: Version, unit: Unit) -> None:
        self.version, self.unit, self.dialect = version, unit, unit.dialect
        self.b = Builder()
        self.numbers = Numbers(self.b, RULES)
        self.scope, self.routine = unit.scope, Routine()
        self.effects: list[Effect] = []
        self.expanding: list[Entry] = []
        self.refusals = 0
        self.line = 0

    @abstractmethod
    def evaluate(self, node: Node) -> Place | Operand: ...

    @abstractmethod
    def value(self, node: Node) -> Operand: ...

    @abstractmethod
    def constant(self, node: Node) -> int: ...

    @abstractmethod
    def construct(self, kind: CType, arguments: list[Node]) -> Place: ...

    @abstractmethod
    def run_body(self, entry: Entry) -> None: ...

    @contextmanager
    def inside(
        self, scope: Scope, routine: Routine | None = None, unit: Unit | None = None
    ) -> Iterator[None]:
        outer = self.scope, self.routine, self.unit
        self.scope, self.routine, self.unit = scope, routine or self.routine, unit or self.unit
        try:
            yield
        finally:
            self.scope, self.routine, self.unit = outer

    def watched(self, lower: Callable[[], T]) -> tuple[T, set[Effect]]:
        start = len(self.effects)
        return lower(), set(self.effects[start:])

    def in_any_order(self, *operands: Callable[[], T]) -> list[T]:
        done = [self.watched(each) for each in operands]
        require_any_order(effects for _, effects in done)
        return [result for result, _ in done]

    def without_changes(self, lower: Callable[[], T], where: str) -> T:
        result, effects = self.watched(lower)
        if any(each.mode != "read" for each in effects):
            raise UnsupportedError(f"a side effect in {where}")
        return result

    def assume(self, what: str, *names: str) -> None:
        self.version.assumptions.setdefault(what, set()).update(names)

    def undefined_if(self, condition: Value, why: str) -> None:
        self.b.fail_if(condition, code.Undefined(why))

    def unsupported_unless(self, condition: Value, construct: str) -> None:
        self.b.emit(code.If(condition, (), (code.Unsupported(construct, self.line),)))

    def throw(self, failure: code.Raise | code.Rethrow) -> None:
        self.effects.append(Effect("throw"))
        self.b.emit(failure)
