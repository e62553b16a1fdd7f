"""Finds the local variable that each name stands for.

A name that is ever written where its meaning is unclear is resolved nowhere, and so is compared
as it is spelled.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from warehouse.verify.normal.dialects.description import Binder, Dialect
from warehouse.verify.normal.terms import Term, Variable, words_in

MEMBER_KINDS = {"property_identifier", "private_property_identifier", "field_identifier"}
_TEXT_KINDS = {"string", "string_content", "string_fragment", "interpreted_string_literal_content"}
_NO_VARIABLES = MEMBER_KINDS | _TEXT_KINDS | {"statement_identifier", "label_name", "jsx_text"}
_ACCESSES = ("attribute.attribute", "field_access.field", "method_invocation.name")
_GIVEN = ("value", "right")


@dataclass(eq=False)
class _Scope:
    term: Term
    outer: "_Scope | None"
    is_function: bool
    # By name, each with the offset from which it is visible.
    variables: dict[str, list[tuple[int, Variable]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    passed: set[str] = field(default_factory=set)

    def find(self, name: Term) -> Variable | None:
        scope: _Scope | None = self
        while scope:
            if name.text not in scope.passed:
                for start, variable in reversed(scope.variables.get(name.text, ())):
                    if start <= name.start:
                        return variable
            scope = scope.outer
        return None

    def function(self) -> "_Scope | None":
        return self if self.is_function else self.outer and self.outer.function()


def resolve(root: Term, dialect: Dialect, unclear: Iterable[str]) -> list[Variable]:
    """Sets `variable` on each name of a local."""
    resolver = _Resolver(dialect, set(unclear))
    resolver.visit(root, None, None)
    variables: dict[Variable, None] = {}
    for name, scope, declared in resolver.names:
        if name.text in resolver.unclear or dialect.scoping.fixed.match(name.text):
            continue
        if variable := declared or scope.find(name):
            name.variable = variable
            variable.uses.append(name)
            variables[variable] = None
    for variable in variables:
        variable.keeps_name |= _lends_its_name(variable, dialect)
    return list(variables)


def is_called(name: Term) -> bool:
    return name.is_at(("call.function", "call_expression.function"))


def _lends_its_name(variable: Variable, dialect: Dialect) -> bool:
    """A function is named after its variable, which shows if it is passed on."""
    kinds, naming = dialect.scoping.named_values, []
    for use in variable.uses if kinds else ():
        around = use.parent or use
        value = around if use.role == "name" and around.kind in kinds else None
        if use.role not in _GIVEN and not use.is_at(("member_expression.*", "binary_expression.*")):
            value = value or next((x for x in around.children if x.role in _GIVEN), None)
        while value and value.kind == "parenthesized_expression":
            value = value.parts[0]
        if value and value.kind in kinds:
            if value.is_at(("decorated_definition.*",)):
                return True
            naming.append(use)
    return bool(naming) and not all(x in naming or is_called(x) for x in variable.uses)


class _Resolver:
    def __init__(self, dialect: Dialect, unclear: set[str]) -> None:
        self.rules, self.block = dialect.scoping, dialect.flow.block
        self.unclear = unclear
        self.names: list[tuple[Term, _Scope, Variable | None]] = []

    def visit(self, term: Term, scope: _Scope | None, binding: tuple[Binder, Term] | None) -> None:
        rules = self.rules
        if term.is_token:
            self.unclear.add(term.text)  # A keyword here may be a name elsewhere.
        elif scope and (term.kind in rules.unclear or term.is_at(rules.unclear)):
            self._give_up(term)
        elif not term.children:
            self._leaf(term, scope, binding)
        else:
            if scope and term.kind in rules.passing:
                scope.passed.update(term.spelling())
            inner = self._opened_by(term, scope)
            for child in term.children:
                around = scope
                if not child.is_at(rules.outside):
                    around = inner
                elif scope and inner is scope:  # As a default value, among the parameters.
                    around = scope.outer
                self.visit(child, around, self._binding(child, term, binding))

    def _binding(
        self, child: Term, term: Term, binding: tuple[Binder, Term] | None
    ) -> tuple[Binder, Term] | None:
        binders = self.rules.binders
        if binder := binders.get(f"{term.kind}.{child.role}") or binders.get(f"{term.kind}.*"):
            return binder, term
        return binding if binding and child.is_at(self.rules.patterns) else None

    def _opened_by(self, term: Term, scope: _Scope | None) -> _Scope | None:
        if term.kind in self.rules.functions:
            return _Scope(term, scope, is_function=True)
        if not scope or term.kind not in self.rules.scopes:
            return scope
        is_body = scope.term is term.parent and scope.term.kind in self.rules.functions
        if is_body and self.rules.bodies_share_scope:
            return scope
        return _Scope(term, scope, is_function=is_body)

    def _give_up(self, term: Term) -> None:
        for each in term.walk():
            if not each.children and each.kind not in MEMBER_KINDS and not each.is_at(_ACCESSES):
                self.unclear |= words_in(each.text)

    def _leaf(self, name: Term, scope: _Scope | None, binding: tuple[Binder, Term] | None) -> None:
        rules = self.rules
        if name.kind in _TEXT_KINDS:
            self.unclear.update(rules.names_in_strings.findall(name.text))
        if name.kind in _NO_VARIABLES or name.is_at(rules.members) or name.is_at(rules.labels):
            return
        if name.kind != "identifier":
            self._give_up(name)
        elif scope:
            declared = self._declare(name, scope, *binding) if binding else None
            self.names.append((name, scope, declared))

    def _declare(self, name: Term, scope: _Scope, binder: Binder, site: Term) -> Variable | None:
        home = (scope.function() if binder.in_function else None) or scope
        if name.text in home.passed:
            return None
        if self.rules.hoists_var and _is_hoisted_unclearly(name, scope, home, site):
            self.unclear.add(name.text)
        start = {"throughout": 0, "at once": name.start, "after": site.end}[binder.visible]
        known = home.variables[name.text]
        if not known or (self.rules.shadows_in_scope and known[-1][0] != start):
            known.append((start, Variable()))
        variable = known[-1][1]
        variable.declarations += 1
        variable.keeps_name |= binder.keeps_name
        return variable


def _is_hoisted_unclearly(name: Term, scope: _Scope, home: _Scope, site: Term) -> bool:
    """A function in a block leaks out of it, and a `var` merges with a parameter of its name."""
    if site.kind.endswith("function_declaration") and not scope.is_function:
        return True
    if not home.is_function or not home.outer or home.term.parent is not home.outer.term:
        return False
    if home.term.role == "body" and name.text in home.outer.variables:
        return True
    between: _Scope | None = scope
    while between and between is not home:
        if name.text in between.variables:
            return True
        between = between.outer
    return False
