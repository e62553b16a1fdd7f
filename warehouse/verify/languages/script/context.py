"""Where lowering has got to: the function, its scopes, and what they bind."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from tree_sitter import Node

from warehouse.verify.ir.code import Var
from warehouse.verify.languages.script.guesses import Guesses
from warehouse.verify.languages.script.kinds import Cases, Facts
from warehouse.verify.languages.script.modules import Module
from warehouse.verify.languages.script.values import Reading, Slots, Values


@dataclass(slots=True, eq=False)
class Binding:
    """Code is lowered in the order that it runs, so one with no value yet is in its dead zone."""

    is_constant: bool = False
    slots: Slots | None = None  # None if it is given one value only, which is `value`.
    value: Cases | None = None
    is_set: bool = False
    trouble: str = ""  # Why it cannot be read.
    function: "Closure | None" = None
    caught: Var | None = None


@dataclass(slots=True, eq=False)
class Frame:
    """The function that is verified, or a call that is written out within it."""

    module: Module
    outermost: Node  # Names that no scope binds are looked up around this.
    assigned: set[str]
    path: tuple[int, ...] = ()  # The calls that led here.
    scopes: list[dict[str, Binding]] = field(default_factory=list)
    this: Binding | None = None
    result: tuple[Slots, str] | None = None  # With the label that `return` leaves.
    is_in_finally: bool = False


@dataclass(frozen=True, slots=True)
class Closure:
    node: Node
    frame: Frame
    scopes: tuple[dict[str, Binding], ...]


class Context(Values):
    def __init__(
        self,
        reading: Reading,
        facts: Facts,
        guesses: Guesses,
        frame: Frame,
        evaluate: "Callable[[Context, Node], Cases]",
        run_body: "Callable[[Context, Closure, list[Cases]], None]",
    ) -> None:
        super().__init__(reading, facts)
        self.guesses, self.frame, self.home = guesses, frame, frame.module
        self._evaluate, self.run_body = evaluate, run_body
        self.covers: set[str] = set()
        self.relies_on: set[str] = set()
        self.running = [frame.outermost.id]
        self.refusals = self.inlined = 0

    def value(self, node: Node) -> Cases:
        return self._evaluate(self, node)

    def local(self, name: str) -> Binding | None:
        return next((x[name] for x in reversed(self.frame.scopes) if name in x), None)

    def closure(self, node: Node) -> Closure:
        return Closure(node, self.frame, tuple(self.frame.scopes))

    @contextmanager
    def scope(self) -> Iterator[dict[str, Binding]]:
        scopes = self.frame.scopes
        scopes.append({})
        try:
            yield scopes[-1]
        finally:
            scopes.pop()

    @contextmanager
    def within(self, frame: Frame) -> Iterator[None]:
        outer, self.frame = self.frame, frame
        try:
            yield
        finally:
            self.frame = outer
