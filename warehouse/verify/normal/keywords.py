"""Writes `var` and `const` as `let`, where they mean the same."""

from warehouse.verify.normal.dialects.description import Dialect
from warehouse.verify.normal.terms import Term, Variable

_DECLARATIONS = {"lexical_declaration", "variable_declaration", "for_in_statement"}


def unify_declarations(root: Term, dialect: Dialect) -> None:
    for term in root.walk():
        keyword = term.child("kind") if term.kind in _DECLARATIONS else None
        if not keyword or keyword.text not in ("var", "const"):
            continue
        is_loop = term.kind == "for_in_statement"
        declarators = [term] if is_loop else term.parts
        is_same = _is_never_assigned if keyword.text == "const" else _stays_in_its_block
        if all(
            name.variable and is_same(name.variable, each, dialect)
            for each in declarators
            for name in _declared_by(each, dialect)
        ):
            keyword.kind = keyword.text = "let"
            for each in declarators:
                each.kind = each.kind.replace("var_", "variable_")
                if pattern := each.child("var"):
                    pattern.role = "let"
            term.kind = term.kind if is_loop else "lexical_declaration"


def _declared_by(declarator: Term, dialect: Dialect) -> list[Term]:
    waiting = [x for x in declarator.children if x.role in ("name", "var", "let")]
    names = []
    while waiting:
        term = waiting.pop()
        names += [] if term.children else [term]
        waiting += [x for x in term.parts if x.is_at(dialect.scoping.patterns)]
    return names


def _is_never_assigned(variable: Variable, declarator: Term, dialect: Dialect) -> bool:
    for use in variable.uses:
        term = use
        while term.parent and (
            term.is_at(dialect.scoping.patterns) or term.parent.kind == "parenthesized_expression"
        ):
            term = term.parent
        if term.is_at(dialect.scoping.targets):
            return False
    return True


def _stays_in_its_block(variable: Variable, declarator: Term, dialect: Dialect) -> bool:
    """Each use follows the declaration, and none could see the value of another round."""
    functions, is_loop = dialect.scoping.functions, declarator.kind == "for_in_statement"
    block = declarator.child("body") if is_loop else declarator.parent and declarator.parent.parent
    if not block or variable.declarations > 1:
        return False
    if not is_loop and not declarator.parent.is_at(_HOMES):  # type: ignore[union-attr]
        return False
    repeats = is_loop
    for each in declarator.ancestors():
        if each.kind in functions:
            break
        repeats |= each.kind in dialect.flow.loops
    if repeats and not is_loop and not declarator.child("value"):
        return False
    declared = _declared_by(declarator, dialect)
    for use in (x for x in variable.uses if x not in declared):
        path = [use, *use.ancestors()]
        if block not in path or (not is_loop and use.start < declarator.end):
            return False
        closures = [
            x.kind
            for x in path[: path.index(block)]
            if x.kind in functions or x.kind == "class_body"
        ]
        if (closures and repeats) or any(x.endswith("declaration") for x in closures):
            return False
    return True


_HOMES = {"statement_block.*", "for_statement.initializer"}
