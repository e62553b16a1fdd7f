"""The meaning of each type, and of each operation that leaves the heap alone."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import z3

from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.ir.types import Array, Bool, Float, Int, Opaque, Record, Text, Type
from warehouse.verify.library import lookup
from warehouse.verify.solver import floats, integers, terms
from warehouse.verify.solver.terms import FALSE, NULL, TRUE, Precision, Sort, Term, Theory
from warehouse.verify.solver.texts import Texts

Reference = Array | Record | Opaque


class Typed(NamedTuple):
    term: Term
    type: Type


class Result(NamedTuple):
    term: Term
    domain: Term = TRUE  # Where this is false, the term means nothing.


class Values:
    def __init__(self, theory: Theory, index: Int) -> None:
        self.theory = theory
        self.index = index  # The one type of all lengths and indexes.
        self._floats: dict[Float, floats.Exact | floats.Ranked] = {}
        self._texts: dict[Text, Texts] = {}

    def floats(self, kind: Float) -> floats.Exact | floats.Ranked:
        if kind not in self._floats:
            encoding = floats.Exact if self.theory.is_exact(Precision.FLOATS) else floats.Ranked
            self._floats[kind] = encoding(self.theory, kind)
        return self._floats[kind]

    def texts(self, kind: Text) -> Texts:
        if kind not in self._texts:
            self._texts[kind] = Texts(self.theory, kind, self.index)
        return self._texts[kind]

    def sort(self, kind: Type) -> Sort:
        match kind:
            case Bool():
                return z3.BoolSort()
            case Int():
                return integers.sort_of(kind)
            case Float():
                return self.floats(kind).sort
        return z3.IntSort()

    def constant(self, value: Any, kind: Type) -> Term:
        match kind:
            case Bool():
                return terms.truth(value)
            case Int():
                return integers.number(int(value), kind)
            case Float():
                return self.floats(kind).constant(float(value))
            case Text() if value is not None:
                return self.texts(kind).constant(value)
        if value is None:
            return NULL
        return self.unknown(("constant", type(value), repr(value)), Opaque(), [], is_set=True)

    def value_of(self, value: Typed) -> bool | int | float | str | None:
        """None unless it is a constant."""
        term, kind = value
        match kind:
            case Bool() if term.eq(TRUE) or term.eq(FALSE):
                return bool(term.eq(TRUE))
            case Int() if terms.is_number(term):
                return integers.value_of(term, kind)
            case Float():
                return self.floats(kind).value_of(term)
            case Text():
                return self.texts(kind).value_of(term)
        return None

    def admit(self, term: Term, kind: Type) -> Term:
        """States that a term from elsewhere is a value of its type."""
        return self.floats(kind).admit(term) if isinstance(kind, Float) else term

    def unknown(
        self, name: object, kind: Type, args: Sequence[Typed], *, is_set: bool = False
    ) -> Term:
        signature = (name, kind, *(arg.type for arg in args))
        term = self.theory.apply(signature, self.sort(kind), *(arg.term for arg in args))
        if is_set:
            self.theory.know(term != NULL)
        return self.admit(term, kind)

    def position(self, value: Typed) -> Result:
        """As an index or a length, which is never negative."""
        if not isinstance(value.type, Int):
            raise UnsupportedError("an index that is no integer")
        term = integers.convert(value.term, value.type, self.index)
        return Result(term, integers.is_natural(term, self.index))

    def index_within(self, value: Typed, length: Term) -> Result:
        term, is_natural = self.position(value)
        return Result(term, terms.both(is_natural, integers.less(term, length, self.index)))

    def length_as(self, length: Term, to: Type) -> Term:
        assert isinstance(to, Int)
        return integers.convert(length, self.index, to)

    def pure(self, name: str, args: Sequence[Typed], to: Type) -> Term:
        if any(isinstance(kind, Array | Record) for kind in (to, *(arg.type for arg in args))):
            raise UnsupportedError(f"`{name}` of an array or a record")
        if (term := self._computed(name, args, to)) is not None:
            return term
        if [arg.type for arg in args] == [to]:
            if isinstance(to, Int) and name == "abs":
                return integers.unary(name, args[0].term, to)
            if isinstance(to, Float):
                term = self.floats(to).function(name, args[0].term)
        if term is not None:
            return term
        is_set = isinstance(to, Text) and not to.may_be_null
        return self.unknown(("pure", name, is_set), to, args, is_set=is_set)

    def operate(self, op: str, args: Sequence[Typed], to: Type) -> Result:
        first, kind = args[0]
        if op in ("copy", "convert"):
            return self._convert(args[0], to)
        if op == "is_null":
            return Result(terms.same(first, NULL) if isinstance(kind, Text | Reference) else FALSE)
        if isinstance(kind, Text):
            term, domain = self._of_text(op, args, kind, to)
            are_set = (terms.negation(terms.same(x, NULL)) for x, its in args if its == kind)
            return Result(term, terms.both(domain, *are_set))
        if op == "eq" and all(isinstance(arg.type, Reference) for arg in args):
            return Result(self._is_same(*args))
        if any(arg.type != kind for arg in args) or to not in (kind, Bool()):
            raise UnsupportedError(f"`{op}` on values of two types")
        return self._of_scalars(op, [arg.term for arg in args], kind)

    def is_itself(self, term: Term) -> Term:
        """Unknown of a boxed number or text: two with one value may or may not be one object."""
        return self.theory.apply("is itself", z3.BoolSort(), term)

    def _is_same(self, left: Typed, right: Typed) -> Term:
        is_same = terms.same(left.term, right.term)
        if left.type != Opaque() or right.type != Opaque() or NULL.eq(right.term):
            return is_same
        self.theory.know(self.is_itself(NULL))
        return terms.both(is_same, self.is_itself(left.term))

    def _of_scalars(self, op: str, args: list[Term], kind: Type) -> Result:
        match kind, op:
            case Float(), "eq" | "lt" | "le":
                return Result(self.floats(kind).compare(op, *args))
            case Float(), "neg":
                return Result(self.floats(kind).negate(*args))
            case Float(), "add" | "sub" | "mul" | "div":
                return Result(self.floats(kind).arithmetic(op, *args))
            case Int(), "eq":
                return Result(terms.same(*args))
            case Int(), "neg" | "not":
                return Result(integers.unary(op, args[0], kind))
            case Int(), _:
                left, right = args
                term = integers.binary(self.theory, op, left, right, kind)
                return Result(term, integers.domain(op, right, kind))
            case Bool(), "not":
                return Result(terms.negation(*args))
            case Bool(), "and" | "or":
                return Result((terms.all_of if op == "and" else terms.any_of)(args))
            case Bool(), "eq" | "xor":
                is_same = terms.choice(args[0], args[1], terms.negation(args[1]))
                return Result(is_same if op == "eq" else terms.negation(is_same))
        raise UnsupportedError(f"`{op}` on such values")

    def _of_text(self, op: str, args: Sequence[Typed], kind: Text, to: Type) -> Result:
        texts, text, other = self.texts(kind), args[0].term, args[-1].term
        match op:
            case "length":
                return Result(self.length_as(texts.length(text), to))
            case "at" if isinstance(to, Int):
                index, domain = self.index_within(args[1], texts.length(text))
                return Result(integers.convert(texts.at(text, index), texts.unit, to), domain)
            case "slice":
                (start, is_natural), (end, _) = self.position(args[1]), self.position(args[2])
                domain = terms.both(is_natural, start <= end, end <= texts.length(text))
                return Result(texts.slice(text, start, end), domain)
            case "concat" | "eq" | "lt" if args[1].type == kind:
                operation = {"concat": texts.concat, "eq": texts.equal, "lt": texts.less}[op]
                return Result(operation(text, other))
            case "le" if args[1].type == kind:
                return Result(terms.negation(texts.less(other, text)))
        raise UnsupportedError(f"`{op}` on such texts")

    def _convert(self, value: Typed, to: Type) -> Result:
        term, kind = value
        if kind == to or (isinstance(kind, Array | Record) and isinstance(to, Record | Opaque)):
            return Result(term)
        match kind, to:
            case Int(), Int():
                return Result(integers.convert(term, kind, to))
            case Bool(), Int():
                return Result(terms.choice(term, integers.number(1, to), integers.number(0, to)))
            case Int(), Float():
                return Result(self.floats(to).from_integer(term, kind))
            case Float(), Float():
                if (known := self.value_of(value)) is not None:
                    return Result(self.constant(known, to))
                return Result(self.floats(to).from_float(term, kind))
            case Float(), Int():
                return self._truncate(value, kind, to)
            case _, Opaque():
                return Result(self._boxed(value))
            case Opaque(), Bool() | Int() | Float() | Text():
                content = self.unknown("content", to, [value])
                return Result(content, terms.same(self._boxed(Typed(content, to)), term))
        raise UnsupportedError("a conversion between such types")

    def _boxed(self, value: Typed) -> Term:
        box = self.unknown("box", Opaque(), [value], is_set=True)
        self.theory.know(self.unknown("content", value.type, [Typed(box, Opaque())]) == value.term)
        is_null = terms.same(value.term, NULL) if isinstance(value.type, Text) else FALSE
        return terms.choice(is_null, NULL, box)

    def _truncate(self, value: Typed, kind: Float, to: Int) -> Result:
        encoding, known = self.floats(kind), self.value_of(value)
        if isinstance(known, float) and math.isfinite(known):
            fits = to.wrap(int(known)) == int(known)
            return Result(integers.number(int(known), to), terms.truth(fits))

        def is_within(term: Term) -> Term:
            low, high = (to.least, to.greatest + 1) if to.bits else (-math.inf, math.inf)
            return terms.both(
                encoding.compare("le" if to.bits else "lt", self.constant(low, kind), term),
                encoding.compare("lt", term, self.constant(high, kind)),
            )

        whole = self.pure("trunc", [value], kind)
        self.theory.know(
            encoding.compare("eq", whole, whole) == encoding.compare("eq", *[value.term] * 2)
        )
        domain = terms.either(is_within(whole), is_within(value.term))
        return Result(encoding.to_integer(value.term, to), domain)

    def _computed(self, name: str, args: Sequence[Typed], to: Type) -> Term | None:
        function, known = lookup(name), [self.value_of(arg) for arg in args]
        if not function or not function.is_exact or None in known or isinstance(to, Opaque):
            return None
        try:
            return self.constant(function.compute(*known), to)
        except (ValueError, ArithmeticError):
            return None
