"""Go orders the calls of a statement, and leaves open when the rest of it is evaluated."""

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

from warehouse.verify.ir import code
from warehouse.verify.ir import types as ir
from warehouse.verify.ir.code import Const, Value
from warehouse.verify.ir.walking import statements_in
from warehouse.verify.languages.flattened import Variables, all_of, zeros
from warehouse.verify.languages.go.places import Places
from warehouse.verify.languages.go.types import Operand

T = TypeVar("T")
_SAME_ORDER = "where Go leaves the order of a read and a call open, it is the same throughout"


class Draft(NamedTuple, Generic[T]):
    """An evaluation that is not emitted yet, and the counts as they stood after it."""

    result: T
    body: code.Body
    has_read: bool
    calls: int
    lent_locals: int

    @property
    def may_panic(self) -> bool:
        return any(isinstance(x, code.Raise) for x in statements_in(self.body))


class Ordering(Places):
    def drafted(self, evaluate: Callable[[], T]) -> Draft[T]:
        reads, found = self.reads, list[T]()
        body = self.b.written(lambda: found.append(evaluate()))
        return Draft(found[0], body, self.reads > reads, self.calls, self.lent_locals)

    def emitted(self, draft: Draft[T]) -> T:
        for each in draft.body:
            self.b.emit(each)
        return draft.result

    def is_overtaken(self, draft: Draft[Operand]) -> bool:
        """Whether it could matter that a call which was lowered since may come first."""
        if draft.calls == self.calls or draft.result.constant is not None or not draft.result.row:
            return False
        is_lent = draft.lent_locals < self.lent_locals and not draft.result.type.is_reference
        is_lent = is_lent and any(x.type == ir.ANY for x in draft.result.row)
        return draft.has_read or is_lent or draft.may_panic

    def read_early(self, draft: Draft[Operand]) -> Operand:
        """Unless reads come first, its panic is left to the second reading."""
        b, value = self.b, draft.result
        if not draft.may_panic:
            return self.emitted(draft)
        if any(isinstance(x, code.Call | code.Outside) for x in statements_in(draft.body)):
            self.assume("an operand that holds a call panics before the calls that follow it")
            return self.emitted(draft)
        kept, caught = Variables(Variables(zeros(value.type.slots)).load(b)), b.variable(ir.ANY)
        body = b.written(lambda: kept.store(b, self.emitted(draft).row))
        again = b.written(lambda: b.emit(code.If(self._reads_first(), (code.Rethrow(caught),))))
        b.emit(code.Try(body, (code.Handler((), caught, again),)))
        return Operand(value.type, kept.row)

    def either(self, early: Operand, late: Operand) -> Operand:
        b = self.b
        self.assume(_SAME_ORDER)
        result = Variables(Variables(late.row).load(b))
        pairs = zip(early.row, late.row, strict=True)
        is_same = all_of(b, [b.let("eq", *pair) for pair in pairs])
        if any(isinstance(x.type, ir.Float) for x in late.row):
            is_same = Const(False, ir.BOOL)
        is_early = b.both(b.let("not", is_same), self._reads_first)
        b.when(is_early, lambda: result.store(b, early.row))
        return Operand(late.type, result.row)

    def _reads_first(self) -> Value:
        return self.b.pure("go.reads first", to=ir.BOOL)
