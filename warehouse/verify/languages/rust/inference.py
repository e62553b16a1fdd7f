"""Infers types by lowering a function again and again, until a pass learns nothing new."""

from collections.abc import Hashable
from dataclasses import replace

from warehouse.verify.ir import types as ir
from warehouse.verify.languages.flattened import refuse
from warehouse.verify.languages.rust import types
from warehouse.verify.languages.rust.types import PRIMITIVES, Ty

_DEFAULTS: dict[ir.Type, Ty] = {ir.INT32: PRIMITIVES["i32"], ir.FLOAT64: PRIMITIVES["f64"]}


class Inference:
    def __init__(self) -> None:
        self.filled: dict[int, Ty] = {}
        self._numbers: dict[Hashable, int] = {}
        self._literals: list[Ty] = []
        self._exposed: list[Ty] = []

    def begin_pass(self) -> None:
        self._literals, self._exposed = [], []

    def hole(self, key: Hashable, origin: str = "_") -> Ty:
        """`origin` names it if it stays open, and says all that decides it."""
        number = self._numbers.setdefault(key, len(self._numbers) + 1)
        return self.resolved(Ty("hole", origin, count=number))

    def unseen(self, key: Hashable, origin: str) -> Ty:
        found = self.hole(key, f"type of {origin}")
        self.expose(found)
        return found

    def literal(self, key: Hashable, default: ir.Type) -> Ty:
        number = self._numbers.setdefault(key, len(self._numbers) + 1)
        self._literals.append(self.resolved(Ty("hole", "a literal", scalar=default, count=number)))
        return self._literals[-1]

    def expose(self, kind: Ty) -> None:
        """Code that we do not see has a say in this type, so no default may be taken for it."""
        self._exposed.append(kind)

    def resolved(self, kind: Ty) -> Ty:
        if kind.kind == "hole":
            return self.resolved(self.filled[kind.count]) if kind.count in self.filled else kind
        if not kind.args or (kind.kind == "struct"):
            return kind
        args = tuple(map(self.resolved, kind.args))
        if kind.kind == "vec" or kind.kind == "slice":
            return types.sequence(kind.kind, args[0])
        return replace(kind, args=args)

    def unify(self, a: Ty, b: Ty) -> bool:
        a, b = self.resolved(a), self.resolved(b)
        if a.kind == b.kind == "hole" and a.count == b.count:
            return True
        if b.kind == "hole" and (a.kind != "hole" or a.is_scalar):
            a, b = b, a
        if a.kind == "hole":
            fits = not a.is_scalar or (b.is_number and type(a.scalar) is type(b.scalar))
            if fits := fits and a.count not in _holes(b):
                self.filled[a.count] = b
            return fits
        if (a.kind, a.head, a.count, len(a.args)) != (b.kind, b.head, b.count, len(b.args)):
            return False
        matches = [self.unify(*pair) for pair in zip(a.args, b.args, strict=True)]
        return all(matches)

    def take_defaults(self) -> bool:
        """Whether some literal's type was still open."""
        still_open = [x for x in map(self.resolved, self._literals) if x.kind == "hole"]
        exposed = {x for each in self._exposed for x in _holes(self.resolved(each))}
        for each in still_open:
            if each.count in exposed:
                refuse("a number whose type is decided by code that is not seen")
            self.filled[each.count] = _DEFAULTS[each.scalar]
        return bool(still_open)


def _holes(kind: Ty) -> set[int]:
    return {kind.count} if kind.kind == "hole" else {x for each in kind.args for x in _holes(each)}
