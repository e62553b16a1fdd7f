"""Statements, and the frame that lowers them."""

import ast
from collections.abc import Callable

from warehouse.verify.ir import code
from warehouse.verify.ir.builder import FALSE, TRUE, UnsupportedError
from warehouse.verify.ir.code import Value
from warehouse.verify.languages.python import (
    exceptions,
    expressions,
    operators,
    places,
    sequences,
    standard,
)
from warehouse.verify.languages.python.frames import Exit, Frame
from warehouse.verify.languages.python.items import (
    NEVER,
    NONE,
    UNBOUND,
    Item,
    Single,
    Tuple,
    constant,
    element_of,
    is_list,
)
from warehouse.verify.languages.python.iteration import cursor_for
from warehouse.verify.languages.python.lessons import is_undecided
from warehouse.verify.languages.python.scopes import bound_by

_REFUSED = {
    ast.ClassDef: "a class inside a function",
    ast.AsyncFor: "`async for`",
    ast.TryStar: "`except*`",
    ast.Nonlocal: "`nonlocal`",
}


class Statements(Frame):
    def value(self, node: ast.expr) -> Item:
        return expressions.value(self, node)

    def test(self, node: ast.expr) -> Value:
        return expressions.test(self, node)

    def run(self, body: list[ast.stmt]) -> None:
        for node, following in zip(body, [*body[1:], None], strict=False):
            if self.flow is None:
                return
            try:
                for each in self.b.written(lambda: self._statement(node, following)):  # noqa: B023
                    self.b.emit(each)
            except UnsupportedError as error:
                self.end_with(code.Unsupported(str(error), node.lineno))

    def assign(self, target: ast.expr, item: Item) -> None:
        match target:
            case ast.Name():
                places.write_name(self, target.id, item)
            case ast.Attribute():
                places.write_attribute(self, self.value(target.value), target.attr, item)
            case ast.Subscript():
                self._set_item(self.value(target.value), self.value(target.slice), item)
            case ast.Tuple(elts=targets) | ast.List(elts=targets):
                stars = [at for at, each in enumerate(targets) if isinstance(each, ast.Starred)]
                name, count = f"unpack {len(targets)} around {stars}", len(targets)
                parts = (
                    sequences.unpacked_outside(self.v, name, item, count)
                    if stars
                    else sequences.unpacked(self.v, item, count)
                )
                for each, part in zip(targets, parts, strict=True):
                    self.assign(each.value if isinstance(each, ast.Starred) else each, part)
            case _:
                raise UnsupportedError(f"assigning to `{ast.unparse(target)}`")

    def _statement(self, node: ast.stmt, following: ast.stmt | None) -> None:  # noqa: C901
        match node:
            case ast.Pass() | ast.Global() | ast.AnnAssign(value=None, target=ast.Name()):
                pass
            case ast.Expr():
                self.value(node.value)
            case ast.Assign():
                is_test = self._is_only_tested(node, following) and self.tests_once(node.value)
                item = self.test(node.value) if is_test else self.value(node.value)
                for target in node.targets:
                    self.assign(target, item)
            case ast.AnnAssign(value=ast.expr() as given):
                self.assign(node.target, self.value(given))
            case ast.AugAssign():
                self._update(node)
            case ast.Return():
                self._return(node.value)
            case ast.If():
                self.when(
                    self.test(node.test), lambda: self.run(node.body), lambda: self.run(node.orelse)
                )
            case ast.While():
                self._loop(node, lambda end: self.leave_unless(self.test(node.test), end))
            case ast.For():
                cursor = cursor_for(self, node.iter)
                self._loop(node, lambda end: self.assign(node.target, cursor(end)))
            case ast.Break() | ast.Continue() if self.loops:
                self.leave(self.loops[-1][isinstance(node, ast.Continue)])
            case ast.Raise():
                exceptions.raise_(self, node)
            case ast.Assert():
                exceptions.assert_(self, node)
            case ast.Try():
                exceptions.try_(self, node)
            case ast.With() | ast.AsyncWith():
                exceptions.with_(self, node)
            case ast.Match():
                self._match(self.value(node.subject), node.cases)
            case ast.Delete():
                for target in node.targets:
                    self._delete(target)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                places.write_name(self, node.name, places.closure(self, node))
            case ast.Import() | ast.ImportFrom():
                source = "" if isinstance(node, ast.Import) else f"{node.level} {node.module}"
                for alias in node.names:
                    name = self.qualified(f"import {source} {alias.name} {bool(alias.asname)}")
                    self.version.relies_on.add(alias.name)
                    places.write_name(self, bound_by(alias), self.v.outside(name))
            case _:
                named = f"`{ast.unparse(node)[:40]}`"
                raise UnsupportedError(_REFUSED.get(type(node), named))

    def _is_only_tested(self, node: ast.Assign, following: ast.stmt | None) -> bool:
        """Of `ok = a and b` that `if ok` follows, with no other use of `ok`."""
        target, test = node.targets[0], following.test if isinstance(following, ast.If) else None
        test = (
            test.operand if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not) else test
        )
        if not (isinstance(target, ast.Name) and isinstance(test, ast.Name)) or node.targets[1:]:
            return False
        uses = [x for x in ast.walk(self.function) if isinstance(x, ast.Name) and x.id == target.id]
        is_local = target.id in self.places and isinstance(node.value, ast.BoolOp)
        return is_local and set(uses) == {target, test}

    def _update(self, node: ast.AugAssign) -> None:
        def updated(item: Item) -> Item:
            operator = f"{expressions.SYMBOLS[type(node.op)]}="
            return operators.binary(self.v, self.site(node), operator, item, self.value(node.value))

        match target := node.target:
            case ast.Name():
                self.assign(target, updated(places.read_name(self, target)))
            case ast.Attribute(attr=name):
                owner = self.value(target.value)
                item = updated(places.attribute_of(self, owner, name))
                places.write_attribute(self, owner, name, item)
            case ast.Subscript():
                owner, index = self.value(target.value), self.value(target.slice)
                self._set_item(owner, index, updated(expressions.item_of(self, owner, index)))

    def _set_item(self, owner: Item, index: Item, item: Item) -> None:
        owner = self.v.present(owner, TypeError)
        self.v.each_pair(owner, index, lambda x, at: sequences.set_item(self.v, x, at, item))

    def _delete(self, target: ast.expr) -> None:
        match target:
            case ast.Name(id=name) if name in self.places:
                self.local(name)
                self.put(self.places[name], UNBOUND)
            case ast.Attribute():
                self.v.outside(f"del .{self.mangled(target.attr)}", self.value(target.value))
            case ast.Subscript():
                self.v.outside("del []", self.value(target.value), self.value(target.slice))
            case _:
                raise UnsupportedError(f"`del {ast.unparse(target)}`")

    def _return(self, node: ast.expr | None) -> None:
        result = self.result
        if not result:
            self.v.each(self.value(node) if node else NONE, self._give_back)
            self.flow = None
            return
        # What is tested here would be tested too early if a `finally` or `except` is around it.
        is_test = result.is_only_tested and isinstance(node, ast.BoolOp) and not self.is_guarded
        if node and is_test and self.tests_once(node):
            item: Item = self.test(node)
        else:
            item = self.value(node) if node else NONE
        result.forms |= self.v.store(result.place, item)
        self.end_with(code.Leave(result.label))

    def _give_back(self, single: Single) -> Item:
        v = self.v
        is_flat = "returning a tuple's items" not in v.lessons.given_up
        if isinstance(single, Tuple):
            items = single.items if is_flat and len(single.items) > 1 else (single,)
            values = tuple(x if is_list(x) else v.box(x, is_only_read=True) for x in items)
        else:
            values = (single,)
        for each in values:
            if is_list(each) and not is_undecided(element_of(each)):
                v.lessons.returned_element = element_of(each)
        self.b.emit(code.Return(values))
        return NEVER

    def _loop(self, node: ast.For | ast.While, begin_round: Callable[[Exit], object]) -> None:
        def whole(past_else: Exit | None) -> None:
            def one_round(end: Exit) -> None:
                begin_round(end)
                self.block(lambda round_end: self._loop_body(node, past_else or end, round_end))

            self.repeat(self.site(node), node.lineno, one_round)
            self.run(node.orelse)

        if node.orelse:
            self.block(whole)
        else:
            whole(None)

    def _loop_body(self, node: ast.For | ast.While, end: Exit, round_end: Exit) -> None:
        self.loops.append((end, round_end))
        try:
            self.run(node.body)
        finally:
            self.loops.pop()

    def _match(self, subject: Item, cases: list[ast.match_case]) -> None:
        if not cases:
            return
        first = cases[0]
        matches = self._matches(subject, first.pattern)
        if guard := first.guard:
            matches = self.v.truth(self.branch(matches, lambda: self.test(guard), lambda: FALSE))
        self.when(matches, lambda: self.run(first.body), lambda: self._match(subject, cases[1:]))

    def _matches(self, subject: Item, pattern: ast.pattern) -> Value:
        v = self.v
        match pattern:
            case ast.MatchValue():
                return v.truth(operators.compare(v, "==", subject, self.value(pattern.value)))
            case ast.MatchSingleton():
                return v.truth(operators.compare(v, "is", subject, constant(pattern.value) or NONE))
            case ast.MatchClass(patterns=[], kwd_patterns=[]) if self.builtin(pattern.cls):
                return standard.is_instance(self, subject, pattern.cls)
            case ast.MatchOr(patterns=[first, *others]):
                rest = ast.MatchOr(others) if others[1:] else others[0]
                matches = self._matches(subject, first)
                return v.truth(
                    self.branch(matches, lambda: TRUE, lambda: self._matches(subject, rest))
                )
            case ast.MatchAs(pattern=inner, name=name):
                matches = self._matches(subject, inner) if inner else TRUE
                if name:
                    self.when(matches, lambda: places.write_name(self, name, subject))
                return matches
        raise UnsupportedError(f"the pattern `{ast.unparse(pattern)[:40]}`")
