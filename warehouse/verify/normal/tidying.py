"""Gives one shape to the ways of writing the same branches and returns.

Every `if` gets a condition without negation and two blocks, and what follows an `if` with a
branch that jumps away moves into the other branch. Names are resolved before this, so moving a
declaration captures nothing.
"""

from dataclasses import dataclass, replace

from warehouse.verify.normal.brackets import may_hide_a_cast
from warehouse.verify.normal.dialects.description import Dialect
from warehouse.verify.normal.terms import Term, token

_COMPARISONS = {"==", "!=", "<", "<=", ">", ">=", "&&", "||"}
_BY_VALUE = {"+", "-", "*", "/", "%"}
_PRIMITIVES = {"primitive_type", "sized_type_specifier"}
_BRANCH_ROLES = {"condition", "consequence", "alternative"}


@dataclass(frozen=True)
class Tidier:
    dialect: Dialect

    def tidy(self, term: Term, function: Term | None = None) -> None:
        flow = self.dialect.flow
        is_function = term.kind in self.dialect.scoping.functions
        function = term if is_function else function
        body = term.child("body") if is_function or term.kind in flow.loops else None
        if body and not is_function and body.kind != flow.block:
            at = term.children.index(body)
            body = term.children[at] = self._block([body], "body")
        if body and is_function and flow.has_tails and term.kind == "function_item":
            self._return_tail(body)
        if term.kind == flow.branch and function:
            self._shape(term)
        for child in term.children:
            self.tidy(child, function)
        if term.kind == flow.block and function:
            term.children = self._statements(term.children, function)
        if body and body.kind == flow.block:
            self._drop_last(body, "return" if is_function else "continue")

    def _block(self, statements: list[Term], role: str) -> Term:
        if len(statements) == 1 and statements[0].kind == self.dialect.flow.block:
            return statements[0].playing(role)
        return Term(self.dialect.flow.block, [x.playing("") for x in statements], role=role)

    def _branch(self, condition: Term, then: list[Term], otherwise: list[Term]) -> Term:
        while positive := self._negated_by(condition):
            condition, then, otherwise = positive, otherwise, then
        blocks = self._block(then, "then"), self._block(otherwise, "else")
        return Term("branch", [condition.playing("condition"), *blocks])

    def _shape(self, term: Term) -> None:
        condition, then = term.child("condition"), term.child("consequence")
        others = [x for x in term.children if x.role not in _BRANCH_ROLES]
        if not condition or not then or any(x.kind not in ("if", "else") for x in others):
            return
        if condition.kind in ("condition_clause", "let_condition", "let_chain"):
            return  # What it declares lives through both branches.
        otherwise = [x for x in term.children if x.role == "alternative"]
        if otherwise and otherwise[0].kind == "elif_clause":
            parts = [*otherwise[0].parts, *otherwise[1:]]
            otherwise = [Term(self.dialect.flow.branch, parts)]
        elif otherwise and otherwise[0].kind == "else_clause":
            otherwise = otherwise[0].parts
        term.kind, term.children = "branch", self._branch(condition, [then], otherwise).children

    def _negated_by(self, condition: Term) -> Term | None:
        flow, operator = self.dialect.flow, condition.operator
        if self.dialect.spelling.casts_in_brackets and may_hide_a_cast(condition):
            return None
        if operator in ("!", "not") and len(condition.children) == 2 and condition.parts:
            inner = condition.parts[0]
            while inner.kind == "parenthesized_expression" and len(inner.parts) == 1:
                inner = inner.parts[0]
            return inner if not flow.overloads_not or self._is_plain_truth(inner) else None
        is_plain = len(condition.parts) == 2 and all(map(_is_primitive, condition.parts))
        opposite = flow.opposites.get(operator) or ("==" if is_plain and operator == "!=" else "")
        if not opposite or len(condition.parts) != 2:
            return None
        left, right = condition.parts
        between = token(opposite).playing(condition.children[1].role)
        return replace(condition, children=[left, between, right])

    def _is_plain_truth(self, term: Term) -> bool:
        if term.kind == "binary_expression" and term.operator in _COMPARISONS:
            # A language with tails is one whose comparisons can give nothing but a boolean.
            return self.dialect.flow.has_tails or all(map(self._is_plain_truth, term.parts))
        return _is_primitive(term)

    def _statements(self, statements: list[Term], function: Term) -> list[Term]:
        flow, rest = self.dialect.flow, list[Term]()
        for each in reversed(statements):
            if each.kind in flow.empty and not (flow.has_tails and not rest):
                continue
            if (
                each.kind == flow.block
                and not flow.has_tails
                and self._can_join(each.children, rest)
            ):
                rest = [*each.children, *rest]
            elif rest and (returning := self._returned_at_once(each, rest[0], function)):
                rest[0] = self._split(returning)
            elif each.kind == "branch" and rest and self._absorb(each, rest, function):
                rest = [each]
            else:
                rest.insert(0, self._split(each))
        return rest

    def _absorb(self, branch: Term, rest: list[Term], function: Term) -> bool:
        _, then, otherwise = branch.children
        for leaving, staying in ((then, otherwise), (otherwise, then)):
            if self._exits(leaving) and self._can_join(staying.children, rest):
                if not all(map(self._is_movable, rest)):
                    return False
                staying.children = self._statements([*staying.children, *rest], function)
                return True
        return False

    def _exits(self, block: Term) -> bool:
        last = block.children[-1] if block.children else block
        if last.kind == "branch":
            return all(map(self._exits, last.children[1:]))
        return last.kind in self.dialect.flow.exits

    def _can_join(self, first: list[Term], rest: list[Term]) -> bool:
        flow = self.dialect.flow
        if flow.has_lifetimes and rest and any(x.kind in flow.declarations for x in first):
            return False
        return all(map(self._is_movable, first))

    def _is_movable(self, statement: Term) -> bool:
        """Whether it means the same in a block within, or around, its own."""
        flow, kind = self.dialect.flow, statement.kind
        if not flow.declarations or kind in flow.exits:
            return True
        if kind in flow.declarations:
            return self._is_resolved(statement)
        if flow.has_tails:
            return self._is_no_value(statement)
        if kind == "expression_statement":
            return [x.kind for x in statement.parts] != ["string"]  # It could become a directive.
        is_statement = kind.endswith("_statement") or kind in ("branch", flow.block, *flow.loops)
        return is_statement and kind not in ("labeled_statement", "case_statement")

    def _is_no_value(self, statement: Term) -> bool:
        """Neither a block's value, nor a macro that may declare something."""
        if statement.kind == "branch":
            blocks = statement.children[1:]
            return all(self._is_movable(x.children[-1]) for x in blocks if x.children)
        if statement.kind != "expression_statement":
            return False
        first = statement.children[0]
        is_ended = statement.children[-1].kind == ";" or first.kind in self.dialect.flow.loops
        return is_ended and first.kind not in ("unknown_macro", "verbatim")

    def _is_resolved(self, term: Term, is_declared: bool = False) -> bool:
        rules = self.dialect.scoping
        if not term.children:
            is_name = term.kind in ("identifier", "verbatim") and term.text != "_"
            return not (is_declared and is_name) or term.variable is not None
        if term.kind in rules.unclear and term.role not in ("value", "right"):
            return term.kind not in ("struct_specifier", "enum_specifier", "class_specifier")
        return all(
            self._is_resolved(
                x, x.is_at(rules.binders) or (is_declared and x.is_at(rules.patterns))
            )
            for x in term.parts
            if x.role not in ("value", "right") or x.is_at(rules.patterns)
        )

    def _split(self, statement: Term) -> Term:
        flow = self.dialect.flow
        if statement.kind != flow.returning or [x.kind for x in statement.parts] != [flow.choice]:
            return statement
        condition, then, otherwise = statement.parts[0].parts[:3]
        if len(statement.parts[0].parts) > 3:
            return statement
        if condition.role != "condition":  # It is written second.
            condition, then = then, condition
        then, otherwise = (self._split(self._returning(x)) for x in (then, otherwise))
        return self._branch(condition, [then], [otherwise])

    def _returning(self, value: Term) -> Term:
        values = [] if value.kind == "none" else [value.playing("")]
        return Term(self.dialect.flow.returning, [token("return"), *values])

    def _returned_at_once(self, statement: Term, following: Term, function: Term) -> Term | None:
        if following.kind != self.dialect.flow.returning or len(following.parts) != 1:
            return None
        variable = _alone(following.parts[0]).variable
        if not variable or len(variable.uses) != 2 or variable.keeps_name:
            return None
        name = variable.uses[0]
        site = (
            name.parent
            if not name.is_at(("expression_list.*",))
            else name.parent and name.parent.parent
        )
        if not site or statement not in (site, site.parent) or _alone(site.parts[0]) is not name:
            return None
        value = site.child("value") or site.child("right")
        if not value or not self._only_declares(statement, site, value, function):
            return None
        returned = following.parts[0]
        children = [value.playing(x.role) if x is returned else x for x in following.children]
        return replace(following, children=children)

    def _only_declares(self, statement: Term, site: Term, value: Term, function: Term) -> bool:
        flow = self.dialect.flow
        if statement.kind not in (flow.declarations or ("assignment",)) or site.kind == "var_spec":
            return False
        if value.kind in ("assignment", "array_initializer", "initializer_list", "argument_list"):
            return False
        if not flow.converts:
            declared, result = site.child("type"), function.child("return_type")
            if declared and not (result and declared.spelling() == result.spelling()):
                return False
            is_alone = statement is site or len(statement.parts) == 1
            return is_alone and len(site.parts) == 2 + bool(declared)
        declared, result = statement.child("type"), function.child("type")
        if not declared or not result or len(statement.parts) != 2 or len(site.parts) != 2:
            return False
        declarator = function.child("declarator")
        if function.child("dimensions") or (
            declarator and declarator.kind != "function_declarator"
        ):
            return False
        is_copied_plainly = not flow.overloads_not or declared.kind in _PRIMITIVES
        return is_copied_plainly and declared.spelling() == result.spelling()

    def _return_tail(self, block: Term) -> None:
        """A tail's temporaries outlive its block's variables, and those of a `return` do not."""
        if not block.children or block.kind != self.dialect.flow.block:
            return
        tail = block.children[-1]
        if tail.kind == self.dialect.flow.branch:
            self._shape(tail)
            for each in tail.children[1:] if tail.kind == "branch" else ():
                self._return_tail(each)
        elif tail.kind not in self.dialect.flow.exits and _is_value(tail):
            is_alone = all(
                x.kind != "let_declaration" and _has_no_macro(x) for x in block.children[:-1]
            )
            if is_alone or _has_no_temporaries(tail):
                block.children[-1] = self._returning(tail)

    def _drop_last(self, block: Term, jump: str) -> None:
        last = block.children[-1] if block.children else block
        if last.kind == "branch":
            for each in last.children[1:]:
                self._drop_last(each, jump)
        elif last.kind in self.dialect.flow.exits and last.spelling() in ([jump], [jump, ";"]):
            # What is then last must not become the block's value.
            before = block.children[-2:-1] if self.dialect.flow.has_tails else []
            if all(map(self._is_movable, before)):
                block.children.pop()


def _alone(term: Term) -> Term:
    return term.children[0] if term.kind == "expression_list" and len(term.children) == 1 else term


def _is_primitive(term: Term) -> bool:
    if term.kind in ("number_literal", "integer_literal"):
        return "_" not in term.text  # A suffix may make it an object.
    site = term.variable.uses[0].parent if term.variable else None
    if site and site.kind == "init_declarator":
        site = site.parent
    declared = site.child("type") if site else None
    return bool(declared and declared.kind in _PRIMITIVES)


def _is_value(tail: Term) -> bool:
    return tail.kind.endswith(("_expression", "_literal", "identifier")) or tail.kind == "self"


def _has_no_macro(statement: Term) -> bool:
    return all(
        x.kind not in ("unknown_macro", "verbatim") for x in (statement, *statement.children)
    )


def _has_no_temporaries(term: Term) -> bool:
    if term.kind == "call_expression":
        callee, arguments = term.parts[0], term.parts[-1].parts
        return callee.kind.endswith("identifier") and all(map(_has_no_temporaries, arguments))
    if term.kind == "binary_expression" and term.operator in _BY_VALUE:
        return all(map(_has_no_temporaries, term.parts))
    return not term.children
