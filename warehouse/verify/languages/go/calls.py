"""Go's calls: built-in functions, the standard library, callees that we lower and the rest."""

from abc import abstractmethod
from collections.abc import Callable
from functools import partial, reduce

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.ir import code
from warehouse.verify.ir import types as ir
from warehouse.verify.ir.code import Const, Var
from warehouse.verify.languages.flattened import child, new_variables, parts, refuse
from warehouse.verify.languages.go import constants, standard, types
from warehouse.verify.languages.go.context import ZERO
from warehouse.verify.languages.go.expressions import Expressions
from warehouse.verify.languages.go.numbers import NIL_POINTER, OUT_OF_RANGE
from warehouse.verify.languages.go.package import Signature, is_type_parameter, pointer_to
from warehouse.verify.languages.go.places import Unseen
from warehouse.verify.languages.go.types import INT, GoType, Operand

Pending = Callable[[], list[Operand]]  # A call whose arguments have been evaluated.
_SPARE_CAPACITY = "the spare capacity of a slice that is built here does not matter"
_BUILT_IN = {
    *("len", "cap", "append", "copy", "make", "new", "panic", "min", "max", "delete", "clear"),
    *("recover", "complex", "real", "imag", "close", "print", "println"),
}


class Calls(Expressions):
    @abstractmethod
    def lower_callee(self, key: str) -> bool:
        """Whether it is now among the unit's functions."""

    def call(self, node: Node, count: int) -> list[Operand]:
        function, args = child(node, "function"), parts(child(node, "arguments"))
        if self._is_type(function):
            kind = self.package.type(function)
            return [self.converted(self.value(args[0], kind), kind)]
        if self.is_built_in(function):
            return self._built_in(text_of(function), args)
        name = self.qualified(function) if function.type == "selector_expression" else None
        if name in standard.MODELLED:
            kinds, write = standard.MODELLED[name]
            pairs = zip(self.operands(args, kinds), kinds, strict=False)
            if len(args) == len(kinds):
                return [write(self.b, *(self.assigned(*x).one for x in pairs))]
            refuse(f"`{name}` on several results")
        results = self.prepared(node, count)()
        return results if len(results) >= count else refuse("a call with too few results")

    def prepared(self, node: Node, count: int, *, is_deferred: bool = False) -> Pending:
        function, args = child(node, "function"), parts(child(node, "arguments"))
        if node.child_by_field_name("type_arguments") or self.is_built_in(function):
            refuse(f"this call of `{text_of(function)}`")
        if function.type == "selector_expression":
            name = self.qualified(function)
            if not name:
                return self._method(function, args, count, is_deferred=is_deferred)
            return self._unseen(name, [], args, count, is_real=standard.has_effects(name))
        name = text_of(function)
        if function.type != "identifier" or name in self.scope:
            return self._unseen("call", [self.value(function)], args, count, is_real=False)
        declared = self.package.declared.get(name)
        if declared and declared.type == "function_declaration" and _is_plain(declared):
            return self._declared(name, [], args)
        self.unit.relies_on.add(name)
        if name in self.package.names and not (declared and "function" in declared.type):
            return self._unseen("call", [self.value(function)], args, count, is_real=False)
        return self._unseen(name, [], args, count, is_real=not is_type_parameter(function))

    def is_built_in(self, function: Node) -> bool:
        name = text_of(function)
        return name in _BUILT_IN and name not in self.scope and name not in self.package.names

    def arguments(self, nodes: list[Node], kinds: list[GoType]) -> list[Operand]:
        """One for each type, which a single call may give."""
        if len(nodes) == 1 < len(kinds) and nodes[0].type == "call_expression":
            found = self.call(nodes[0], len(kinds))
        else:
            found = self.operands(nodes, kinds)
        if len(found) != len(kinds):
            refuse("a wrong number of values")
        return [self.assigned(*pair) for pair in zip(found, kinds, strict=True)]

    def _is_type(self, node: Node) -> bool:
        if node.type == "parenthesized_expression" or text_of(node).startswith("*"):
            return self._is_type(parts(node)[0])
        name = text_of(node)
        return node.type == "identifier" and name not in self.scope and self.package.is_type(name)

    def _method(
        self, selector: Node, args: list[Node], count: int, *, is_deferred: bool
    ) -> Pending:
        name, base = text_of(child(selector, "field")), self.located(child(selector, "operand"))
        is_pointer = base.type.kind == "pointer"
        key = f"{(base.type.value if is_pointer else base.type).name}.{name}"
        if declared := self.package.declared.get(key):
            wants_pointer = self.package.signature(declared).params[0].type.name.startswith("*")
            is_whole = child(selector, "operand").type == "identifier"
            if wants_pointer == is_pointer:
                return self._declared(key, [self.load(base)], args)
            if is_pointer:
                return self._declared(key, [self.load(self.pointee(self.load(base)))], args)
            if is_whole and (base.declaration or base.pointer) and base.type.kind != "unknown":
                return self._declared(key, [self.pointer(base)], args)
        self.unit.relies_on.add(name)
        if base.type.may_lend_itself:
            self.box(base)
        at = base.place.address(self.b) if base.type.may_lend_itself else self.address_of(base)
        if base.type.kind == "interface":
            self.b.fail_if(self.b.let("is_null", at.args[0]), NIL_POINTER)
        is_real = base.type.kind in ("interface", "reference") and not isinstance(
            base.place, Unseen
        )
        label, receiver = f"{at.text} .{name}".lstrip(), [Operand(base.type, at.args)]
        if is_deferred and base.type.kind != "interface":
            # The receiver is found now, and may be copied, though the method runs later.
            self.outside(f"defer {label}", receiver)
        return self._unseen(label, receiver, args, count, is_real=is_real, written=at.written)

    def _declared(self, key: str, receiver: list[Operand], nodes: list[Node]) -> Pending:
        signature, calls = self.package.signature(self.package.declared[key]), self.calls
        args = receiver + self._passed(signature, len(receiver), nodes)
        self._note_order(receiver, calls)
        kinds = [x.type for x in signature.results]
        is_lowered = self.lower_callee(key)
        (self.unit.covers if is_lowered else self.unit.relies_on).add(key.rpartition(".")[2])

        def run() -> list[Operand]:
            self.calls += 1
            if not is_lowered:
                self.use_slices("shared")
                return self.outside(key, args, kinds)
            rows = [new_variables(self.b, x.slots) for x in kinds]
            targets = tuple(x for row in rows for x in row)
            self.b.emit(code.Call(targets, key, tuple(x for each in args for x in each.row)))
            return [Operand(*each) for each in zip(kinds, rows, strict=True)]

        return run

    def _passed(self, signature: Signature, skipped: int, nodes: list[Node]) -> list[Operand]:
        kinds = [x.type for x in signature.params[skipped:]]
        if not signature.is_variadic or (nodes and nodes[-1].type == "variadic_argument"):
            return self.arguments([_unspread(x) for x in nodes], kinds)
        *fixed, rest = kinds
        found = self.arguments(nodes, fixed + [rest.value] * (len(nodes) - len(fixed)))
        extra = found[len(fixed) :]
        return [*found[: len(fixed)], self.sequence(rest, extra) if extra else self.zero(rest)]

    def _unseen(
        self,
        name: str,
        first: list[Operand],
        nodes: list[Node],
        count: int,
        *,
        is_real: bool,
        written: tuple[Var, ...] = (),
    ) -> Pending:
        known, calls = standard.RESULTS.get(name), self.calls
        if nodes and nodes[-1].type == "variadic_argument":
            name += "..."
        args = first + self.operands([_unspread(x) for x in nodes])
        self._note_order(first, calls)
        origin = f"{name}({', '.join(x.type.name for x in args)})"
        kinds = known or [types.unknown(f"a call of {origin} #{at}") for at in range(count)]

        def run() -> list[Operand]:
            self.calls += 1
            if count and any(isinstance(x.type, ir.Array) for each in args for x in each.row):
                self.use_slices("shared")
            found = self.outside(name, args, kinds, written=written, is_real=is_real)
            if name in standard.NEVER_NIL:
                self.b.fail_if(
                    self.b.let("is_null", found[0].one), code.Undefined(f"{name} gave nil")
                )
            return found

        return run

    def _note_order(self, receiver: list[Operand], calls: int) -> None:
        if receiver and self.calls > calls:
            self.assume("a call among a method's arguments does not replace its receiver")

    def _built_in(self, name: str, nodes: list[Node]) -> list[Operand]:
        if name == "make":
            return [self.make(nodes, is_owned=False)]
        if name == "new" and not (
            nodes[0].type == "identifier" and text_of(nodes[0]) in self.scope
        ):
            kind = self.package.type(nodes[0])
            if kind.kind == "unknown":
                return self.outside(f"new {kind.name}", [], [pointer_to(kind)])
            return [self.pointer(self.allocate(self.zero(kind)))]
        if name == "len" and (count := self.constant_length(nodes[0])):
            return [count]
        args = self.operands([_unspread(x) for x in nodes])
        if name == "len":
            if isinstance(args[0].constant, bytes):
                return [constants.typed(len(args[0].constant), INT)]
            return [Operand(INT, (self.length(args[0]),))]
        if name == "panic":
            kind_name, row = self.described("panic", args)
            self.b.emit(code.Raise((kind_name,), row))
            return []
        if name in ("min", "max"):
            self.assume(f"`{name}` is Go's own")
            return [reduce(partial(self._extreme, name), args)]
        if name not in ("cap", "append", "copy", "delete", "clear", "print", "println"):
            refuse(f"`{name}`")
        self.calls += 1
        if name == "append":
            self.use_slices("shared")
        results = {"append": [x.type for x in args[:1]], "cap": [INT], "copy": [INT]}.get(name, [])
        is_spread = nodes and nodes[-1].type == "variadic_argument"
        return self.outside(name + "..." * bool(is_spread), args, results)

    def make(self, nodes: list[Node], *, is_owned: bool) -> Operand:
        kind, b = self.package.type(nodes[0]), self.b
        sizes = self.operands(nodes[1:], [INT, INT])
        if not isinstance(kind.scalar, ir.Array) or (len(sizes) > 1 and not is_owned):
            return self.outside(f"make {kind.name}", sizes, [kind])[0]
        self.assume("memory does not run out")
        if len(sizes) > 1:
            self.assume(_SPARE_CAPACITY)
        length, capacity = self.as_index(sizes[0]), self.as_index(sizes[-1])
        b.fail_if(
            b.let("or", b.let("lt", length, ZERO), b.let("lt", capacity, length)), OUT_OF_RANGE
        )
        return Operand(
            kind, (b.let("new_array", length, self.zero(kind.value).one, to=kind.scalar),)
        )

    def _extreme(self, name: str, left: Operand, right: Operand) -> Operand:
        kind = right.type if left.type.kind == "untyped" else left.type
        if not kind.is_basic:
            refuse(f"`{name}` of such values")
        a, b = (self.assigned(x, kind).one for x in (left, right))
        if kind.kind == "float":
            return Operand(kind, (self.b.pure(f"go.{name}", a, b),))
        is_first = self.numbers.binary("<" if name == "min" else ">", a, b)
        return Operand(kind, (self.b.choose(is_first, lambda: a, lambda: b),))

    def grow(self, target: Operand, items: list[Operand]) -> Operand:
        """`append` to a slice that nothing else refers to."""
        b, kind = self.b, target.type
        self.assume(_SPARE_CAPACITY)
        is_nil = b.let("is_null", target.one)
        array = b.choose(is_nil, lambda: self.sequence(kind, []).one, lambda: target.one)
        for each in items:
            length = b.let("length", array, to=ir.INT64)
            b.emit(code.Resize(array, b.let("add", length, Const(1, ir.INT64))))
            b.emit(code.Store(array, length, each.one))
        return Operand(kind, (array,))


def _is_plain(function: Node) -> bool:
    return not function.child_by_field_name("type_parameters")


def _unspread(node: Node) -> Node:
    return parts(node)[0] if node.type == "variadic_argument" else node
