"""The state of one path through a program, and how paths that meet become one."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Literal

from warehouse.verify.ir.code import Var
from warehouse.verify.solver import terms
from warehouse.verify.solver.layout import Part
from warehouse.verify.solver.terms import FALSE, TRUE, Term

Slot = Var | Part | Literal["world"]


@dataclass(frozen=True, slots=True, eq=False)
class Path:
    """The branches that were taken, the last one first."""

    parent: "Path | None" = None
    last: Term = TRUE
    whole: Term = TRUE
    depth: int = 0
    known: frozenset[int] = frozenset()

    def then(self, condition: Term) -> "Path":
        if condition.eq(TRUE):
            return self
        whole, known = terms.both(self.whole, condition), self.known | {condition.get_id()}
        return Path(self, condition, whole, self.depth + 1, known)

    def decide(self, condition: Term) -> Term:
        if condition.get_id() in self.known:
            return TRUE
        return FALSE if terms.negation(condition).get_id() in self.known else condition

    def excludes(self, other: "Path") -> bool:
        """Whether the two plainly took different sides of one branch."""
        return any(other.decide(step).eq(FALSE) for step in self._steps(_fork(self, other)))

    def since(self, ancestor: "Path") -> Term:
        return terms.all_of(reversed(list(self._steps(ancestor))))

    def _steps(self, ancestor: "Path") -> Iterator[Term]:
        path = self
        while path is not ancestor and path.parent:
            yield path.last
            path = path.parent


@dataclass(slots=True)
class State:
    path: Path
    variables: dict[Var, Term]
    heap: dict[Part, Term]  # A part that is missing is as the world left it.
    world: Term  # Every outside call so far, with all that each could see.

    def fork(self, condition: Term = TRUE) -> "State":
        return State(self.path.then(condition), dict(self.variables), dict(self.heap), self.world)


def merge(
    one: State, other: State, live: Collection[Var] | None, held: Callable[[State, Slot], Term]
) -> tuple[State, Term]:
    """Also gives the condition under which the merged state is the first."""
    fork = _fork(one.path, other.path)
    is_one, is_other = one.path.since(fork), other.path.since(fork)
    is_whole = terms.negation(is_one).eq(is_other)
    path = fork if is_whole else fork.then(terms.either(is_one, is_other))

    def chosen(slot: Slot) -> Term:
        first, second = held(one, slot), held(other, slot)
        return first if first is second else terms.choice(is_one, first, second)

    variables = {x: chosen(x) for x in one.variables | other.variables if live is None or x in live}
    heap = {part: chosen(part) for part in one.heap | other.heap}
    return State(path, variables, heap, chosen("world")), is_one


def _fork(one: Path, other: Path) -> Path:
    while one is not other:
        if one.depth < other.depth:
            one, other = other, one
        assert one.parent
        one = one.parent
    return one
