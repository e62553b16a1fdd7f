"""Where a Rust expression's value lies, and references to it."""

from abc import abstractmethod
from dataclasses import dataclass

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.ir import types as ir
from warehouse.verify.ir.builder import Builder
from warehouse.verify.ir.code import Const, Value
from warehouse.verify.languages.flattened import (
    Address,
    Chosen,
    Element,
    Place,
    Row,
    Variables,
    child,
    elements,
    has_token,
    parts,
    refuse,
    zeros,
)
from warehouse.verify.languages.rust import types
from warehouse.verify.languages.rust.context import Context
from warehouse.verify.languages.rust.types import U8, USIZE, Located, Operand, Ty, Window

ZERO, ONE = Const(0, ir.UINT64), Const(1, ir.UINT64)
SEQUENCES = ("vec", "slice", "array", "bytes")


@dataclass(frozen=True)
class Unseen:
    """A part of something whose layout we do not know."""

    lowering: "Places"
    base: Located
    step: str
    args: tuple[Operand, ...]
    type: Ty

    def load(self, b: Builder) -> Row:
        return self.read("take", self.type).row

    def read(self, how: str, result: Ty) -> Operand:
        return self.lowering.outside(how, [self._handle()], result)

    def store(self, b: Builder, row: Row) -> None:
        self.lowering.outside("set", [self._handle(), Operand(self.type, row)], types.UNIT)

    def part(self, start: int, stop: int) -> Place:
        refuse("a part of a value whose type is not seen")

    def address(self, b: Builder) -> Address:
        at = self.base.place.address(b)
        row = (*at.args, *(self.base.window or ()), *(x for y in self.args for x in y.row))
        kinds = ", ".join(x.type.name for x in self.args)
        return Address(f"{at.text} {self.base.type.name} {self.step} {kinds}", row, at.written)

    def _handle(self) -> Operand:
        return Operand(self.type, target=Located(self.type, self))


class Places(Context):
    @abstractmethod
    def path_value(self, node: Node) -> Operand: ...

    @abstractmethod
    def for_outside(self, nodes: list[Node]) -> list[Operand]: ...

    def is_unseen(self, found: Located) -> bool:
        return isinstance(found.place, Unseen)

    def find(self, node: Node) -> Located | Operand:
        match node.type:
            case "parenthesized_expression":
                return self.find(parts(node)[0])
            case "identifier" | "self" if text_of(node) in self.scope:
                found: Located | Operand = self.scope[text_of(node)]
                kind = self.types.resolved(found.type)
                if kind.slots != found.type.slots:
                    return found
                if isinstance(found, Located):
                    return Located(kind, *found[1:])
                return Operand(kind, *found[1:])
            case "identifier" | "scoped_identifier":
                return self.path_value(node)
            case "field_expression":
                return self.member(node, self.followed(self.find(child(node, "value"))))
            case "index_expression":
                return self._reached(self._indexed(node))
            case "unary_expression" if has_token(node, "*"):
                return self._reached(self.pointee(node, self.find(parts(node)[0])))
        return self.value(node)

    def located(self, found: Located | Operand) -> Located:
        return found if isinstance(found, Located) else self.own(found, "temporaries")

    def read(self, found: Located | Operand) -> Operand:
        return self.take(found) if isinstance(found, Located) else found

    def followed(self, found: Located | Operand) -> Located:
        """Through every reference, as a field or a method is looked up."""
        while found.type.kind in ("&", "&mut") and (inner := self.referent(found)):
            found = inner
        return self.located(found)

    def referent(self, found: Located | Operand) -> Located | None:
        if isinstance(found, Operand) and found.target:
            return found.target
        kind = found.type
        if kind.kind != "&" and not (kind.kind == "&mut" and kind.inner.kind == "slice"):
            return None
        # The slots are the referent's, and it is not ours to move.
        return Located(kind.inner, Variables(self.read(found).row, is_writable=False))

    def pointee(self, node: Node, found: Located | Operand) -> Located:
        return self.referent(found) or self.unseen_part(node, self.located(found), "*")

    def member(self, node: Node, base: Located) -> Located:
        name = text_of(child(node, "field"))
        if (
            base.type.kind in ("struct", "tuple")
            and name in base.type.labels
            and not self.is_unseen(base)
        ):
            return part_of(base, base.type.labels.index(name))
        return self.unseen_part(node, base, f".{name}")

    def unseen_part(self, node: Node, base: Located, step: str, *args: Operand) -> Located:
        for each in (base.type, *(x.type for x in args)):
            self.types.expose(each)
        origin = f"{base.type.name} {step} {', '.join(x.type.name for x in args)}"
        kind = self.types.unseen((node.id, step), origin)
        return Located(kind, Unseen(self, base, step, args, kind))

    def borrowed(self, found: Located, *, is_mutable: bool) -> Operand:
        kind = types.reference(found.type, is_mutable=is_mutable)
        if isinstance(found.place, Unseen):
            return found.place.read(kind.kind, kind)
        if found.window or (is_mutable and found.type.kind != "slice"):
            return Operand(kind, target=found)
        row = found.place.load(self.b)
        return Operand(kind, row if isinstance(found.place, Variables) else self.valid(kind, row))

    def coerced(self, value: Operand, to: Ty) -> Operand:
        have, to = self.types.resolved(value.type), self.types.resolved(to)
        if have.kind == "never":
            return Operand(to, zeros(to.slots))
        if to.kind in ("&", "&mut") and (found := self.referent(value)):
            return self._reborrowed(found, to)
        is_convertible = to.kind in ("&", "&mut", "unknown") and to != types.STRING
        is_from_outside = have.kind == "hole" and have.head.startswith("type of")
        if have.name == to.name and have.kind != "hole":
            self.types.unify(have, to)
            return Operand(to, value.row, value.target)
        if not (is_convertible and is_from_outside) and self.types.unify(have, to):
            return _fitted(value, self.types.resolved(to))
        if have.is_unseen and to.is_unseen:
            return Operand(
                to, (self.b.pure(f"rust.{have.name} as {to.name}", value.one, to=to.scalar),)
            )
        self.types.expose(to)
        return self.outside("coerce", [value], to)

    def length(self, found: Located) -> Value:
        if found.window:
            return found.window.length
        if found.type.kind == "array":
            return Const(found.type.count, ir.UINT64)
        return self.b.let("length", found.place.load(self.b)[0], to=ir.UINT64)

    def element(self, base: Located, index: Value) -> Located:
        """The index is within it."""
        b, kind = self.b, base.type
        if kind.kind == "array":
            options = elements(base.place, kind.count, len(kind.inner.slots))
            if any(map(types.is_owned, kind.slots)):
                refuse("an array of values whose type is not seen")
            return Located(kind.inner, Chosen(index, options))
        whole = base.place.load(b)[0]
        if isinstance(whole.type, ir.Text):
            return Located(U8, Variables((b.let("at", whole, index, to=ir.UINT8),), False))
        if not isinstance(whole.type, ir.Array):
            refuse("a sequence whose type is not seen")
        return Located(
            kind.inner,
            Element(whole, b.let("add", base.window.start, index) if base.window else index),
        )

    def index(self, node: Node) -> Value:
        return (self.coerced(self.value(node), USIZE).row or (ZERO,))[0]

    def _reached(self, found: Located) -> Located:
        """`Index` and `Deref` run here, and may panic, whether or not the place is used later."""
        if isinstance(found.place, Unseen):
            self.outside("reach", [Operand(found.type, target=found)], types.UNIT)
        return found

    def _indexed(self, node: Node) -> Located:
        whole, key = parts(node)
        base = self.followed(self.find(whole))
        is_range = key.type == "range_expression"
        if self.is_unseen(base) or base.type.kind not in (
            ("vec", "slice") if is_range else SEQUENCES
        ):
            return self.unseen_part(node, base, "[]", *self.for_outside([key]))
        if is_range:
            return self._window(base, key)
        given = self.value(key)
        if given.type.is_unseen or not self.types.unify(given.type, USIZE):
            return self.unseen_part(node, base, "[]", given)
        self.panic_if(self.b.let("le", self.length(base), given.one))
        return self.element(base, given.one)

    def _window(self, base: Located, limits: Node) -> Located:
        b, (first, last) = self.b, range_ends(limits)
        start, length = self.index(first) if first else ZERO, self.length(base)
        end = self.index(last) if last else length
        if has_token(limits, "..="):
            self.panic_if(b.let("le", length, end))
            end = b.let("add", end, ONE)
        self.panic_if(b.let("or", b.let("lt", end, start), b.let("lt", length, end)))
        offset = b.let("add", base.window.start, start) if base.window else start
        window = Window(offset, b.let("sub", end, start)) if first or last else base.window
        place = Variables(base.place.load(b), is_writable=False)
        return Located(types.sequence("slice", base.type.inner), place, window)

    def _reborrowed(self, found: Located, to: Ty) -> Operand:
        if to.inner.kind not in ("&", "&mut", "hole", "unknown"):
            found = self.followed(found)
        if (found.type.kind, to.inner.kind) == ("vec", "slice"):
            place = Variables(found.place.load(self.b), is_writable=False)
            found = Located(types.sequence("slice", found.type.inner), place)
        value = self.borrowed(found, is_mutable=to.kind == "&mut")
        is_sure = not found.type.is_unseen or found.type.name == to.inner.name
        if is_sure and self.types.unify(found.type, to.inner):
            return _fitted(value, self.types.resolved(to))
        self.types.expose(to)
        return self.outside("coerce", [value], to)


def part_of(whole: Located, position: int) -> Located:
    return Located(whole.type.args[position], whole.place.part(*whole.type.span(position)))


def range_ends(node: Node) -> tuple[Node | None, Node | None]:
    dots = next(x for x in node.children if x.type.startswith(".."))
    before = [x for x in parts(node) if x.end_byte <= dots.start_byte]
    return next(iter(before), None), next(iter(parts(node)[len(before) :]), None)


def _fitted(value: Operand, kind: Ty) -> Operand:
    """Its row is out of date only in a pass that has just learned its type, and is not kept."""
    fits = value.target or [x.type for x in value.row] == [x.type for x in kind.slots]
    return Operand(kind, value.row if fits else zeros(kind.slots), value.target)
