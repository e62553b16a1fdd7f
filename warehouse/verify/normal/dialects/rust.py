"""Rust, for normalising."""

import re
from dataclasses import replace

from tree_sitter import Node

from warehouse.verify.normal.dialects.description import (
    Binder,
    Dialect,
    Flow,
    Layout,
    Scoping,
    Spelling,
    binders,
    words,
)
from warehouse.verify.normal.terms import Term, token, verbatim

# Macros whose arguments are plain expressions, and which of them is a format string.
_STANDARD_MACROS = {
    **dict.fromkeys(words("format print println eprint eprintln format_args"), 0),
    **dict.fromkeys(words("write writeln"), 1),
    **dict.fromkeys(words("assert_eq assert_ne debug_assert_eq debug_assert_ne"), 2),
    **dict.fromkeys(words("vec panic unreachable todo unimplemented"), -1),
}
_PLACEHOLDER = re.compile(r"\{\{|\{([^\W\d]\w*)(?=[:}])")


def _macro(term: Term, node: Node) -> Term:
    name, arguments = term.children[0], term.children[-1]
    leaves = [x for x in arguments.walk() if not x.children]
    inner = {x.text for x in leaves[1:-1] if x.kind != "string_content"}
    if name.text not in _STANDARD_MACROS or any(
        set(x) & set("{|!=:") for x in inner if x not in ("::", "==")
    ):
        return replace(_unread(term, node), kind="unknown_macro")
    for before, each, after in zip(leaves, leaves[1:], leaves[2:], strict=False):
        if each.kind == "identifier" and (before.text.endswith((".", "::")) or after.text == "::"):
            each.kind = "type_identifier" if before.text != "." else "field_identifier"
    if arguments.children[-2].text == ",":
        del arguments.children[-2]
    position = 0
    for each in arguments.children:
        position += each.text == ","
        if each.kind.endswith("string_literal"):
            is_format = position == _STANDARD_MACROS[name.text]
            each.children = _format_string("".join(each.spelling()), each, is_format)
    return term


def _unread(term: Term, node: Node) -> Term:
    """Any word in it may name a variable, a method or a constant, even inside a string."""
    for each in term.walk():
        if each.kind in ("identifier", "string_content"):
            each.kind = "verbatim"
    return term


def _format_string(text: str, string: Term, is_format: bool) -> list[Term]:
    if not is_format or re.search(r"\$|\\[xu\n]", text):
        return [verbatim(text)]
    parts, done = [], 0
    for found in _PLACEHOLDER.finditer(text):
        if found[1]:
            name = Term("identifier", text=found[1], start=string.start, line=string.line)
            parts += [Term("string_content", text=text[done : found.start(1)]), name]
            done = found.end(1)
    return [*parts, Term("string_content", text=text[done:])]


def _field(term: Term, node: Node) -> Term:
    name = term.children[-1]
    if len(term.children) > 1 and name.kind == "shorthand_field_identifier":
        return replace(term, children=[*term.children[:-1], verbatim(name.text)])
    if len(term.children) > 1:
        return term
    kind, key, value = (
        ("field_pattern", "name", "pattern")
        if term.kind == "field_pattern"
        else ("field_initializer", "field", "value")
    )
    field = replace(name, kind="field_identifier", role=key)
    return Term(kind, [field, token(":"), replace(name, kind="identifier", role=value)])


def _statement(term: Term, node: Node) -> Term:
    """A jump or an `if` stands for itself, as in other languages."""
    inner = term.children[0]
    is_if = inner.kind == "if_expression" and len(term.children) == 1
    return inner if is_if or inner.kind in _EXITS else term


_EXITS = words("return_expression break_expression continue_expression")

RUST = Dialect(
    "rust",
    Spelling(
        idle=words("match_arm.,"),
        lists=words("""arguments parameters array_expression field_initializer_list
            field_declaration_list enum_variant_list"""),
        respellings={
            "macro_invocation": _macro,
            "shorthand_field_initializer": _field,
            "field_pattern": _field,
            "macro_rule": _unread,
            "attribute": lambda term, node: _unread(term, node) if "=" in term.spelling() else term,
            "expression_statement": _statement,
        },
        primaries=words("""identifier call_expression field_expression index_expression self
            integer_literal float_literal boolean_literal string_literal"""),
        slots=words("""return_expression.* arguments.* let_declaration.value block.*
            assignment_expression.right if_expression.condition while_expression.condition"""),
        needs_brackets=lambda brackets: brackets.role == "function",
    ),
    Scoping(
        functions=words("function_item closure_expression"),
        scopes=words("block if_expression while_expression for_expression match_arm"),
        binders={
            **binders("let_declaration.pattern let_condition.pattern", Binder("after")),
            **binders(
                "parameter.pattern closure_parameters.* for_expression.pattern match_pattern.",
                Binder("throughout"),
            ),
        },
        patterns=words("""tuple_pattern.* tuple_struct_pattern. struct_pattern. slice_pattern.*
            field_pattern.pattern or_pattern.* ref_pattern.* mut_pattern.* reference_pattern.*
            captured_pattern.*"""),
        outside=words("function_item.name if_expression.alternative for_expression.value"),
        members=words("scoped_identifier.name scoped_type_identifier.name"),
        labels=words("label.* lifetime.*"),
        unclear=words("""unknown_macro macro_definition macro_invocation.macro attribute_item
            inner_attribute_item use_declaration const_item static_item struct_item enum_item
            impl_item trait_item mod_item function_item.name scoped_identifier function_type
            scoped_type_identifier range_pattern type_parameters"""),
        fixed=re.compile(r"_*[A-Z]|r#"),  # In a pattern it is a constant or a variant.
        targets=words("assignment_expression.left compound_assignment_expr.left"),
        shadows_in_scope=True,
    ),
    Flow(
        block="block",
        branch="if_expression",
        returning="return_expression",
        exits=_EXITS,
        loops=words("for_expression while_expression loop_expression"),
        empty=words("empty_statement"),
        declarations=words("let_declaration"),
        overloads_not=True,
        has_lifetimes=True,
        has_tails=True,
        rigid=words("attribute_item.* label"),
    ),
    Layout(
        naming=words("""function_item.name function_signature_item.name const_item.name
            static_item.name struct_item.name union_item.name enum_item.name enum_item.body
            enum_variant_list.* enum_variant.name type_item.name trait_item.name mod_item.name
            macro_definition.name associated_type.name impl_item.type generic_type.type
            reference_type.type scoped_type_identifier.name"""),
        classes=words("impl_item trait_item"),
        types=words("struct_item union_item enum_item type_item"),
        frames=words("mod_item foreign_mod_item"),
        prefixes=words("attribute_item"),
        imports=words("use_declaration"),
        alternatives=words("use_list.*"),
        ambient=re.compile(r"#!\[|extern crate"),
        additive=re.compile(r"use .*\b([A-Z]\w*|_)$"),  # It may be a trait.
        private=re.compile(r"(async |const |unsafe )*fn "),
        macros=re.compile(r"\bmacro_rules!\s*(\w+)()"),
        has_open_types=True,
        runs_on_loading=False,
    ),
)
