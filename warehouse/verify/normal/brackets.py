"""Drops brackets that group nothing anew. Precedence is our own, as grammars have had it wrong."""

from warehouse.verify.normal.dialects.description import Spelling
from warehouse.verify.normal.terms import Term

_BINARY = {"binary_expression", "binary_operator", "boolean_operator", "comparison_operator"}
_UNARY = {"unary_expression", "unary_operator"}
_CHOICES = {"conditional_expression", "ternary_expression"}
_COMPARING = 3
_LEVELS = {
    **dict.fromkeys(("||", "or"), 1),
    **dict.fromkeys(("&&", "and"), 2),
    **dict.fromkeys(("==", "!=", "===", "!==", "<", "<=", ">", ">="), _COMPARING),
    **dict.fromkeys(("is", "is not", "in", "not in"), _COMPARING),
    **dict.fromkeys(("+", "-"), 4),
    **dict.fromkeys(("*", "/", "//", "%"), 5),
}


def drop_idle_brackets(term: Term, spelling: Spelling) -> None:
    for at, child in enumerate(term.children):
        while child.kind == "parenthesized_expression" and _is_idle(child, term, spelling):
            child = term.children[at] = child.parts[0].playing(child.role)
            child.parent = term
        drop_idle_brackets(child, spelling)


def _is_idle(brackets: Term, around: Term, spelling: Spelling) -> bool:
    if len(brackets.parts) != 1 or spelling.needs_brackets(brackets):
        return False
    inner = brackets.parts[0]
    if inner.kind == brackets.kind or brackets.is_at(spelling.slots):
        return True
    if spelling.casts_in_brackets and may_hide_a_cast(inner):
        return False
    if inner.kind in spelling.primaries:
        return True
    outer_level, level = _level(around), _level(inner)
    if around.kind in _CHOICES:
        return level > 0
    if outer_level and inner.kind in _UNARY and inner.operator in ("!", "-"):
        return len(inner.parts) == 1 and inner.parts[0].kind in spelling.primaries
    is_first = around.children[0] is brackets
    return 0 < outer_level < level or (is_first and 0 < outer_level == level != _COMPARING)


def may_hide_a_cast(term: Term) -> bool:
    """Only the types tell whether `(a) - b` and `(a)(b)` are casts."""
    if term.kind == "cast_expression":
        return term.children[-1].spelling()[0][:1] in "+-*&("
    if term.kind == "call_expression" and term.children[0].kind == "parenthesized_expression":
        return True
    is_open = term.kind not in ("parenthesized_expression", "argument_list")
    return is_open and any(map(may_hide_a_cast, term.children))


def _level(term: Term) -> int:
    return _LEVELS.get(term.operator, 0) if term.kind in _BINARY else 0
