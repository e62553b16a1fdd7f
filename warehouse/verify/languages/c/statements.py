"""Lowers statements and whole bodies."""

import re
from collections.abc import Callable
from functools import partial

from tree_sitter import Node

from warehouse.verify.ir import code
from warehouse.verify.ir import types as ir
from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.languages.c import places as p
from warehouse.verify.languages.c import syntax, types
from warehouse.verify.languages.c.calls import Calls
from warehouse.verify.languages.c.declarators import Declared
from warehouse.verify.languages.c.memory import ZERO, values_of
from warehouse.verify.languages.c.numbers import promoted
from warehouse.verify.languages.c.operators import integer
from warehouse.verify.languages.c.places import Place
from warehouse.verify.languages.c.scopes import Entry, Scope
from warehouse.verify.languages.c.standard_names import exception_kinds
from warehouse.verify.languages.c.syntax import child, refusal, text
from warehouse.verify.languages.c.types import ArrayOf, Number, Reference, Struct, Vector

# These act on code that a path need not pass them to reach.
_FROM_AFAR = ("preproc_", "co_", "gnu_asm", "seh_", "function_definition", "ERROR")
_UNUSABLE = p.Unusable(types.VOID)
_Section = tuple[str, list[Node]]  # The label that a jump leaves, and what it then runs.


class Statements(Calls):
    def run_body(self, entry: Entry) -> None:
        routine, body = self.routine, child(entry.node, "body")
        for node in syntax.below(entry.node):
            if node.is_missing or (node != entry.node and node.type.startswith(_FROM_AFAR)):
                raise refusal(node)
            if not node.children and text(node) in self.unit.macros.unsure:
                raise UnsupportedError(f"the macro `{text(node)}`")
        if not entry.node.child_by_field_name("type"):
            if not routine.this or not isinstance(routine.this.type, Struct):
                raise UnsupportedError("a function without a result type")
            listed = (each for each in entry.node.children if each.type == "field_initializer_list")
            self.initialise(routine.this, next(listed, None))
        lowered, effects = self.watched(lambda: self.b.written(lambda: self.statement(body)))
        function = syntax.function_declarator(entry.declarator)
        is_noexcept = function and any(each.type == "noexcept" for each in function.children)
        if is_noexcept and any(x.mode == "throw" or x[:2] == ("write", "*") for x in effects):
            stop = (code.Unsupported("an exception in a noexcept function", self.unit.line(body)),)
            lowered = (code.Try(lowered, (code.Handler((), self.b.variable(ir.ANY), stop),)),)
        for each in lowered:
            self.b.emit(each)
        self._fall_off(entry)

    def statement(self, node: Node) -> None:
        def lower() -> None:
            self.line = self.unit.line(node)
            try:
                self._lower(node)
            except UnsupportedError:
                self.refusals += 1
                raise

        self.b.statement(self.unit.line(node), lower)

    def _fall_off(self, entry: Entry) -> None:
        if self.routine.result == types.VOID:
            return
        if entry.name == "main" and not entry.scope.parent:
            self._give(integer(0))
        elif self.dialect.must_return:
            self.b.emit(code.Undefined("the end of a function that must return a value"))
        elif not self.routine.is_entry:
            # C allows it if nobody uses the result, so such an input may not be left out.
            line = self.unit.line(entry.node)
            self.b.emit(code.Unsupported(f"`{entry.name}` ending without a value", line))

    def _lower(self, node: Node) -> None:
        b = self.b
        match node.type:
            case "expression_statement":
                for each in node.named_children:
                    self._discard(each)
            case "declaration" | "type_definition":
                for each in node.children_by_field_name("declarator") or [
                    child(node, "declarator")
                ]:
                    self._declare(node, each)
            case "return_statement":
                self._return(node)
            case "break_statement":
                b.break_()
            case "continue_statement":
                b.continue_()
            case "goto_statement" if text(child(node, "label")) in self.routine.labels:
                b.emit(code.Leave(self.routine.labels[text(child(node, "label"))]))
            case "labeled_statement":
                self.statement(node.named_children[-1])
            case "attributed_statement" if syntax.words(node) == "[[ fallthrough ]] ;":
                pass
            case "throw_statement":
                self._throw(node)
            case _:
                with self.inside(Scope(self.scope)):
                    self._lower_scoped(node)

    def _lower_scoped(self, node: Node) -> None:
        def part(name: str) -> Callable[[], None] | None:
            found = node.child_by_field_name(name)
            inner = syntax.only(found) if found and found.type == "else_clause" else found
            return partial(self._nested, inner) if inner else None

        match node.type:
            case "compound_statement":
                self._block(node.named_children)
            case "if_statement" if node.children[1] == child(node, "condition"):
                test = self.condition(child(node, "condition"))
                self.b.when(
                    test, partial(self._nested, child(node, "consequence")), part("alternative")
                )
            case "while_statement" | "do_statement" | "for_statement":
                self._loop(node)
            case "for_range_loop" if not node.child_by_field_name("initializer"):
                self._range_loop(node)
            case "switch_statement":
                self._switch(node)
            case "try_statement":
                body = self.b.written(partial(self._nested, child(node, "body")))
                self.b.emit(code.Try(body, tuple(map(self._handler, node.named_children[1:]))))
            case _:
                raise refusal(node)

    def _nested(self, node: Node) -> None:
        with self.inside(Scope(self.scope)):
            self.statement(node)

    def _discard(self, node: Node) -> None:
        if isinstance(item := self.evaluate(node), p.Remote):
            self.load(item)  # It may be a macro that does something.

    def _loop(self, node: Node) -> None:
        start, test, step = map(node.child_by_field_name, ("initializer", "condition", "update"))
        if start:
            (self._lower if start.type == "declaration" else self._discard)(start)
        self.b.loop(
            self.unit.line(node),
            partial(self.condition, test) if test else None,
            partial(self._nested, child(node, "body")),
            partial(self._discard, step) if step else None,
            tests_last=node.type == "do_statement",
        )

    def _range_loop(self, node: Node) -> None:
        b, whole = self.b, self.materialised(child(node, "right"))
        variable = self.declared(node, child(node, "declarator"))
        if not isinstance(whole.type, ArrayOf | Vector) and whole.type != types.STRING:
            raise UnsupportedError(f"a loop over a `{whole.type}`")

        def length() -> code.Value:
            if isinstance(whole.type, ArrayOf):
                return code.Const(whole.type.length, ir.INT64)
            return self.length(values_of(self.load(whole))[0])

        def one_round(at: code.Value) -> None:
            if not isinstance(whole.type, ArrayOf):
                self.unsupported_unless(b.let("eq", length(), end), "resizing what is looped over")
            each = self.element(whole, at)
            if isinstance(variable.type, Reference):
                self.scope.bound[variable.name] = self.referred(variable.type, each, None)
            else:
                self.scope.bound[variable.name] = self.holding(variable, self.load(each))
            self._nested(child(node, "body"))

        end = length()
        self.count_up(ZERO, end, one_round)

    def _block(self, nodes: list[Node]) -> None:
        """A `goto` is followed if it jumps forwards, to a label of a block that it is in."""
        has_labels = any(each.type == "labeled_statement" for each in nodes)
        jumps = (
            at
            for at, x in enumerate(nodes)
            if any(y.type == "goto_statement" for y in syntax.below(x))
        )
        first = next(jumps, len(nodes)) if has_labels else len(nodes)
        for each in nodes[:first]:
            self.statement(each)
        sections: list[_Section] = [("", [])]
        for each in nodes[first:]:
            if each.type == "labeled_statement":
                name = text(child(each, "label"))
                sections.append((name, []))
                self.routine.labels[name] = self.b.label()
            sections[-1][1].append(each)
        try:
            self._sections(lambda: None, sections, self.routine.labels)
        finally:
            for name, _ in sections:
                self.routine.labels.pop(name, None)

    def _switch(self, node: Node) -> None:
        b, chooser = self.b, self.value(child(node, "condition"))
        cases = child(node, "body").named_children
        if not isinstance(chooser.type, Number) or any(x.type != "case_statement" for x in cases):
            raise UnsupportedError("such a switch")
        if _cases_in(child(node, "body")) != len(cases):
            raise UnsupportedError("a case inside another statement")
        kind, labels = promoted(chooser.type), {str(at): b.label() for at in range(len(cases))}
        values = [each.child_by_field_name("value") for each in cases]

        def choose() -> None:
            for label, value in zip(labels.values(), values, strict=True):
                if value:
                    is_it = self.binary("==", chooser, self.convert(self.value(value), kind))
                    b.emit(code.If(self.truth(is_it), (code.Leave(label),)))
            if None in values:
                b.emit(code.Leave(labels[str(values.index(None))]))
            else:
                b.break_()

        bodies = [x.named_children[bool(y) :] for x, y in zip(cases, values, strict=True)]
        b.breakable(
            lambda: self._sections(choose, [("", []), *zip(labels, bodies, strict=True)], labels)
        )

    def _sections(
        self, start: Callable[[], None], sections: list[_Section], labels: dict[str, str]
    ) -> None:
        """Each falls into the next. What one declares, a jump past it leaves unusable."""
        body = self.b.written(start)
        for name, nodes in sections:
            if name:
                body = (code.Block(labels.pop(name), body),)
            body += self.b.written(lambda nodes=nodes: [*map(self.statement, nodes)])  # type: ignore[misc]
            for each in nodes if nodes is not sections[-1][1] else ():
                self.scope.bound |= dict.fromkeys(_declared_by(each), _UNUSABLE)
        for statement in body:
            self.b.emit(statement)

    def _declare(self, node: Node, declarator: Node) -> None:
        function = syntax.function_declarator(declarator)
        if any(text(each) == "extern" for each in node.children):
            raise refusal(node)
        variable = self.declared(node, declarator, until=function)
        name = text(syntax.declared_name(declarator) or declarator)
        if node.type == "type_definition" and not function:
            self.scope.bound[name] = variable.type
            return
        if function:  # The grammar takes `vector<int> v(n)` for a function.
            arguments = [syntax.only(each) for each in child(function, "parameters").named_children]
            if (
                not arguments
                or not self.dialect.has_classes
                or not isinstance(variable.type, Struct | Vector)
            ):
                raise refusal(node)
            self.scope.bound[name] = _UNUSABLE
            self.scope.bound[name] = self.construct(variable.type, arguments)
            return
        self.scope.bound[name] = _UNUSABLE  # Its own initialiser already sees it.
        is_static = syntax.is_static(node)
        self.scope.bound[name] = self._static(variable, node) if is_static else self.made(variable)

    def _static(self, variable: Declared, node: Node) -> Place:
        if variable.initial and not self._is_constant(variable.initial):
            raise UnsupportedError("a static local that is computed when first reached")
        if variable.is_const and variable.initial:
            return self.constant_place(variable)
        if isinstance(variable.type, Struct) and self.constructors(variable.type):
            raise UnsupportedError("a static local with a constructor")
        if any(
            not isinstance(x, Place) for each in self.scope.outwards() for x in each.bound.values()
        ):
            raise UnsupportedError("a static local in a template")
        function = self.routine.name.partition(": ")[2]
        name = f"{function}::{variable.name}"
        start = (
            self.b.written(lambda: self.made(variable._replace(name=".")))
            if variable.initial
            else ()
        )
        self.version.note_shape(f"`{name}`", (variable.type, re.sub(r"%\d+", "", repr(start))))
        if self.version.statics.setdefault(name, node) != node:
            raise UnsupportedError(f"two static locals named `{variable.name}`")
        return self.lasting(name, variable)

    def _is_constant(self, node: Node) -> bool:
        if node.type not in ("identifier", "qualified_identifier"):
            return node.type != "call_expression" and all(map(self._is_constant, node.children))
        items: list[p.Operand] = []
        body = self.b.written(lambda: items.append(self.value(node)))
        return not body and isinstance(x := items[0], p.Scalar) and isinstance(x.value, code.Const)

    def _return(self, node: Node) -> None:
        kind = self.routine.result
        if not node.named_children:
            if kind != types.VOID:
                raise UnsupportedError("a `return` without a value")
            self._give(p.Blank(kind))
        elif (given := syntax.only(node)).type == "initializer_list":
            self._give(self.load(self.made(Declared("", kind, False, given))))
        else:
            self._give(self.convert(self.value(given), kind))

    def _give(self, value: p.Operand) -> None:
        routine = self.routine
        if routine.end:
            if routine.result_place:
                self.store(routine.result_place, value)
            self.b.emit(code.Leave(routine.end))
        elif isinstance(value, p.Whole):
            self.copy(whole := self.blank(value.type, is_set=True), value.place)
            self.b.emit(
                code.Return(tuple(x for y in self.leaves(whole) for x in values_of(self.load(y))))
            )
        elif isinstance(value.type, Vector):
            copied = self.holding(Declared("", value.type, False), value)
            self.b.emit(code.Return(values_of(self.load(copied))))
        else:
            self.b.emit(code.Return(values_of(value)))

    def _throw(self, node: Node) -> None:
        if not node.named_children and self.routine.caught:
            return self.throw(code.Rethrow(self.routine.caught))
        thrown = syntax.only(node)
        name = self.standard(child(thrown, "function")) if thrown.type == "call_expression" else ""
        if kinds := exception_kinds(name):
            message = self.operands(child(thrown, "arguments").named_children)
            return self.throw(code.Raise(kinds, tuple(map(self.string, message))))
        value = self.value(thrown)
        if not isinstance(value.type, Number):
            raise UnsupportedError(f"throwing a `{value.type}`")
        return self.throw(code.Raise((value.type.name,), values_of(value)))

    def _handler(self, clause: Node) -> code.Handler:
        kinds: tuple[str, ...] = ()
        scope, routine, caught = Scope(self.scope), self.routine, self.b.variable(ir.ANY)
        for param in child(clause, "parameters").named_children:
            variable = self.declared(param, param.child_by_field_name("declarator"))
            kind = variable.type.to if isinstance(variable.type, Reference) else variable.type
            named = self.standard(child(param, "type")) if isinstance(kind, types.Unseen) else ""
            kinds = (kind.name,) if isinstance(kind, Number) else exception_kinds(named)[:1]
            if not kinds:
                raise UnsupportedError(f"catching a `{kind}`")
            scope.bound[variable.name] = _UNUSABLE
        outer, routine.caught = routine.caught, caught
        try:
            with self.inside(scope):
                return code.Handler(
                    kinds, caught, self.b.written(partial(self.statement, child(clause, "body")))
                )
        finally:
            routine.caught = outer


def _declared_by(node: Node) -> list[str]:
    while node.type == "labeled_statement":
        node = node.named_children[-1]
    if node.type.endswith(("_statement", "_loop")):
        return []
    if node.type != "declaration" or child(node, "type").child_by_field_name("body"):
        raise UnsupportedError("a jump past a declaration of types or names")
    names = map(syntax.declared_name, node.children_by_field_name("declarator"))
    return [text(each) for each in names if each]


def _cases_in(node: Node) -> int:
    inner = (each for each in node.named_children if each.type != "switch_statement")
    return (node.type == "case_statement") + sum(map(_cases_in, inner))
