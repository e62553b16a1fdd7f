"""The variables of one function as it is lowered, typed by the flow of control."""

import ast
import builtins
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from warehouse.verify.ir import code
from warehouse.verify.ir.builder import UnsupportedError, Writer
from warehouse.verify.ir.code import Const, Value, Var
from warehouse.verify.languages.python.guesses import Reading
from warehouse.verify.languages.python.items import UNBOUND, Form, Item
from warehouse.verify.languages.python.lessons import Flow
from warehouse.verify.languages.python.scopes import (
    Def,
    Module,
    bindings_in,
    dotted,
    own_nodes,
    parameters_of,
)
from warehouse.verify.languages.python.values import Giver, Values
from warehouse.verify.sources import Sources

_UNBOUND = frozenset[Form](["unbound"])


@dataclass(slots=True)
class Version:
    """What a function shares with the callees that are inlined into it."""

    values: Values
    sources: Sources
    path: str
    reading: Reading
    other_module: Module
    # Last names of callees: those that both versions call, and those given other keywords.
    called_by_both: frozenset[str]
    called_differently: frozenset[str]
    covers: set[str] = field(default_factory=set)
    relies_on: set[str] = field(default_factory=set)
    inlined: list[Def] = field(default_factory=list)
    catching: int = 0  # How many `try` and `with` statements could take what is raised here.
    handling: int = 0  # How many `except` and `finally` clauses this is in.


@dataclass(slots=True)
class Exit:
    """A label, and the types that variables have on the ways that lead to it."""

    label: str
    flow: Flow | None = None


@dataclass(slots=True)
class Result:
    """Where an inlined callee leaves what it returns."""

    label: str
    place: str
    is_only_tested: bool
    forms: set[Form] = field(default_factory=set)


def joined(*flows: Flow | None) -> Flow | None:
    """None is the flow of a point that nothing reaches."""
    live = [each for each in flows if each is not None]
    names = {name for each in live for name in each}
    merged = {x: frozenset().union(*(each.get(x, _UNBOUND) for each in live)) for x in names}
    return merged if live else None


class Frame(ABC):
    def __init__(
        self, version: Version, module: Module, function: Def, owner: ast.ClassDef | None, key: str
    ) -> None:
        self.version, self.module, self.function, self.owner = version, module, function, owner
        self.v, self.b, self.key = version.values, version.values.b, key
        self.callers: tuple[Def, ...] = ()
        self.result: Result | None = None
        self.flow: Flow | None = {}
        self.loops: list[tuple[Exit, Exit]] = []  # Where `break` and `continue` go.
        self.caught: list[tuple[Var, str | None]] = []
        self.bindings = bindings_in(function.body)
        for each in parameters_of(function):
            self.bindings.setdefault(each.arg, []).append(each)
        for node in own_nodes(function.body):
            for name in node.names if isinstance(node, ast.Global) else ():
                self.bindings.pop(name, None)
        self.places = {name: f"{name}${key}" for name in self.bindings}  # The same in each pass.
        self.own_places = self.places  # `places` also has the variables of a comprehension.
        self._watchers: list[list[Flow | None]] = []

    @abstractmethod
    def value(self, node: ast.expr) -> Item: ...

    @abstractmethod
    def test(self, node: ast.expr) -> Value: ...

    @abstractmethod
    def assign(self, target: ast.expr, item: Item) -> None: ...

    @abstractmethod
    def run(self, body: list[ast.stmt]) -> None: ...

    def site(self, node: ast.expr | ast.stmt, part: object = "") -> str:
        """The same in each pass."""
        span = f"{node.lineno}:{node.col_offset}-{node.end_lineno}:{node.end_col_offset}"
        return f"{self.key} {span}{part}"

    def put(self, place: str, item: Item) -> None:
        forms = self.v.store(place, item)
        if self.flow is not None:
            self.flow = {**self.flow, place: forms}
        for seen in self._watchers:
            seen[0] = joined(seen[0], self.flow)

    def get(self, place: str) -> Item:
        forms = frozenset() if self.flow is None else self.flow.get(place, _UNBOUND)
        return self.v.load(place, forms)

    def local(self, name: str) -> Item:
        return self.v.without(self.get(self.places[name]), UNBOUND, UnboundLocalError)

    def branch(self, condition: Value, then: Giver, otherwise: Giver) -> Item:
        before, after = self.flow, list[Flow | None]()

        def taking(give: Giver) -> Item:
            self.flow = before
            item = give()
            after.append(self.flow)
            return item

        item = self.v.choose(condition, lambda: taking(then), lambda: taking(otherwise))
        self.flow = joined(*after)
        return item

    def when(self, condition: Value, then: Writer, otherwise: Writer | None = None) -> None:
        def doing(write: Writer | None) -> Item:
            if write:
                write()
            return UNBOUND

        self.branch(condition, lambda: doing(then), lambda: doing(otherwise))

    def block(self, write: Callable[[Exit], object]) -> None:
        end = Exit(self.b.label())
        self.b.emit(code.Block(end.label, self.b.written(lambda: write(end))))
        self.flow = joined(self.flow, end.flow)

    def leave(self, way_out: Exit) -> None:
        way_out.flow = joined(way_out.flow, self.flow)
        self.end_with(code.Leave(way_out.label))

    def leave_unless(self, condition: Value, way_out: Exit) -> None:
        if not (isinstance(condition, Const) and condition.value):
            self.when(condition, lambda: None, lambda: self.leave(way_out))

    def end_with(self, statement: code.Statement) -> None:
        self.b.emit(statement)
        self.flow = None

    def repeat(self, site: str, line: int, one_round: Callable[[Exit], object]) -> None:
        lessons = self.v.lessons

        def write(end: Exit) -> None:
            head = self.flow = joined(self.flow, lessons.loop_heads.get(site))
            self.b.emit(code.Loop(self.b.written(lambda: one_round(end)), line))
            if (widened := joined(head, self.flow)) != head and widened:
                lessons.loop_heads[site], lessons.is_new = widened, True
            self.flow = None

        self.block(write)

    @contextmanager
    def watching(self) -> Iterator[list[Flow | None]]:
        """Its one item joins the flows of all points inside, any of which may raise."""
        self._watchers.append([self.flow])
        try:
            yield self._watchers[-1]
        finally:
            self._watchers.pop()

    @property
    def is_guarded(self) -> bool:
        """Whether this point is inside one of the function's own `try` or `with` statements."""
        return bool(self._watchers or self.caught)

    def tests_once(self, node: ast.expr) -> bool:
        """Whether an expression whose value is only ever tested can be lowered as a test.

        Python tests what `a and b` gives a second time, which an object could notice.
        """
        if not any(isinstance(each, ast.BoolOp) for each in ast.walk(node)):
            return True
        if self.version.reading.is_guessed:
            self.v.assume("testing an object's truth again changes nothing")
        return self.version.reading.is_guessed

    def mangled(self, name: str) -> str:
        if not (self.owner and name.startswith("__")) or name.endswith("__"):
            return name
        owner = self.owner.name.lstrip("_")
        return f"_{owner}{name}" if owner else name

    def qualified(self, name: str) -> str:
        """A global's name, told apart from its namesakes in other files."""
        if self.mangled(name) != name:
            raise UnsupportedError(f"the private name `{name}`")
        return name if self.module.path == self.version.path else f"{self.module.path}:{name}"

    def fixed_name(self, node: ast.expr) -> str | None:
        """The full name of what is reached from a global that no function assigns."""
        parts, module = dotted(node), self.module
        if not parts or parts[0] in self.places or parts[0] in module.variables:
            return None
        if module.has_star_import:
            self.v.assume("`import *` hides no name that this code uses")
        root, rest = self.qualified(parts[0]), [self.mangled(each) for each in parts[1:]]
        if path := module.imported_as(parts[0]):
            root = self.qualified(path) if path.startswith(".") else path
        elif parts[0] not in module.bindings and hasattr(builtins, parts[0]):
            root = parts[0] if parts[0].startswith("__") else f"builtins.{parts[0]}"
        elif parts[0] in sys.stdlib_module_names:
            root = f"{root} of this file"
        return ".".join([root, *rest])

    def builtin(self, node: ast.expr) -> str | None:
        name = self.fixed_name(node) or ""
        return name.removeprefix("builtins.") if name.startswith("builtins.") else None
