"""The state of one path through a program, and how paths that meet become one."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from warehouse.verify.ir.code import Var
from warehouse.verify.solver import terms
from warehouse.verify.solver.layout import Part
from warehouse.verify.solver.terms import FALSE, TRUE, Term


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
    one: State, other: State, live: Collection[Var] | None, part_of: Callable[[State, Part], Term]
) -> tuple[State, Term]:
    """Also gives the condition under which the merged state is the first."""
    fork = _fork(one.path, other.path)
    is_one, is_other = one.path.since(fork), other.path.since(fork)
    is_whole = terms.negation(is_one).eq(is_other)
    path = fork if is_whole else fork.then(terms.either(is_one, is_other))

    def chosen(first: Term, second: Term) -> Term:
        return first if first is second else terms.choice(is_one, first, second)

    variables = {
        # Where a variable is not set, it is not read either.
        name: chosen(one.variables.get(name, term), term)
        for name, term in (one.variables | other.variables).items()
        if live is None or name in live
    }
    heap = {x: chosen(part_of(one, x), part_of(other, x)) for x in one.heap | other.heap}
    return State(path, variables, heap, chosen(one.world, other.world)), is_one


def _fork(one: Path, other: Path) -> Path:
    while one is not other:
        if one.depth < other.depth:
            one, other = other, one
        assert one.parent
        one = one.parent
    return one
