"""C and C++, for normalising."""

import re
from dataclasses import replace

from tree_sitter import Node

from warehouse.graph.syntax import text_of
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
from warehouse.verify.normal.terms import Term, verbatim


def _declaration(term: Term, node: Node) -> Term:
    """What is `extern` is no local, and `T x(y)` may declare a function."""
    is_function = any(x.kind == "function_declarator" for x in term.walk())
    if is_function or "extern" in term.spelling():
        term.kind = "outer_declaration"
    return term


def _function_pointer(term: Term, node: Node) -> Term:
    """Its parameters are not those of the function that returns it."""
    is_pointer = term.children[0].kind == "parenthesized_declarator"
    return replace(term, kind="outer_declaration") if is_pointer else term


def _function(term: Term, node: Node) -> Term:
    """Inside another, `each(x) {...}` is more likely a macro that makes a loop."""
    is_inner = node.parent and node.parent.type in ("compound_statement", "case_statement")
    return verbatim(text_of(node)) if is_inner else term


def _condition(term: Term, node: Node) -> Term:
    if len(term.parts) > 1 or term.parts[0].kind.endswith("declaration"):
        return term
    term.parts[0].role = ""
    return replace(term, kind="parenthesized_expression")


def _brackets(term: Term, node: Node) -> Term:
    is_block = any(x.kind == "compound_statement" for x in term.children)
    return replace(term, kind="statement_expression") if is_block else term


def _needs_brackets(brackets: Term) -> bool:
    return brackets.role == "function" or brackets.parts[0].kind == "comma_expression"


_DECLARATORS = """init_declarator.declarator pointer_declarator.declarator reference_declarator.*
    array_declarator.declarator parenthesized_declarator.* structured_binding_declarator.*"""
_CONDITIONAL = "preproc_if preproc_ifdef preproc_else preproc_elif preproc_elifdef"

C = Dialect(
    "c",
    Spelling(
        directives=re.compile(r"(\\|\?\?/)\s*(\n|$)"),  # It runs on into the next line.
        idle=frozenset({"\n"}),
        lists=words("initializer_list enumerator_list"),
        respellings={
            "declaration": _declaration,
            "parameter_declaration": _declaration,
            "optional_parameter_declaration": _declaration,
            "function_declarator": _function_pointer,
            "function_definition": _function,
            "condition_clause": _condition,
            "parenthesized_expression": _brackets,
            "preproc_arg": lambda term, node: verbatim(term.text.strip()),
        },
        primaries=words("""identifier call_expression field_expression subscript_expression true
            false char_literal"""),
        slots=words("""return_statement.* argument_list.* init_declarator.value
            assignment_expression.right subscript_expression.index if_statement.condition
            while_statement.condition"""),
        casts_in_brackets=True,
        needs_brackets=_needs_brackets,
    ),
    Scoping(
        functions=words("function_definition lambda_expression"),
        scopes=words("""compound_statement for_statement for_range_loop if_statement catch_clause
            while_statement switch_statement"""),
        binders=binders(
            """declaration.declarator parameter_declaration.declarator for_range_loop.declarator
            optional_parameter_declaration.declarator""",
            Binder("at once"),
        ),
        patterns=words(_DECLARATORS),
        outside=words("for_range_loop.right"),
        members=words("qualified_identifier.name"),
        unclear=words("""outer_declaration type_definition struct_specifier class_specifier
            union_specifier enum_specifier abstract_function_declarator lambda_capture_specifier
            using_declaration alias_declaration qualified_identifier template_parameter_list
            attribute_specifier attribute_declaration gnu_asm_expression requires_expression
            for_range_loop.initializer field_initializer.  destructor_name offsetof_expression
            function_declarator.declarator"""),
        mirrors=words(
            f"{_CONDITIONAL} preproc_def preproc_function_def preproc_call preproc_include"
        ),
        targets=words("assignment_expression.left update_expression.argument"),
    ),
    Flow(
        block="compound_statement",
        exits=words("return_statement throw_statement break_statement continue_statement"),
        loops=words("for_statement for_range_loop while_statement do_statement"),
        declarations=words("declaration"),
        opposites={"!=": "=="},
        has_lifetimes=True,
        converts=True,
        rigid=words("""goto_statement decltype statement_expression compound_literal_expression
            setjmp"""),
    ),
    Layout(
        naming=words(f"""{_DECLARATORS} function_definition.declarator declaration.declarator
            function_declarator.declarator field_declaration.declarator type_definition.declarator
            declaration.type type_definition.type field_declaration.type struct_specifier.name
            class_specifier.name union_specifier.name enum_specifier.name enum_specifier.body
            enumerator_list.* enumerator.name preproc_def.name preproc_function_def.name
            qualified_identifier.name template_function.name template_type.name
            template_declaration. alias_declaration.name concept_definition.name
            attributed_declarator.*"""),
        wrappers=words("template_declaration."),
        types=words("""struct_specifier union_specifier enum_specifier type_definition
            alias_declaration"""),
        frames=words(f"{_CONDITIONAL} linkage_specification namespace_definition"),
        ambient=re.compile(r"#\s*(?!define)|using (?!\w+\s*=)|namespace\b|/[/*]"),
        additive=re.compile(r"#\s*include\s*<"),
        private=re.compile(r"static "),
        macros=re.compile(r"(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)((?:\\\r?\n|.)*)"),
        reflection=words("dlsym"),
        reads_in_order=True,
        has_open_types=True,
        runs_on_loading=False,
    ),
)

CPP = C._replace(
    flow=replace(C.flow, opposites={}, overloads_not=True),
    layout=replace(
        C.layout,
        classes=words("struct_specifier class_specifier union_specifier"),
        additive=re.compile(r"(?!)"),  # A header brings overloads.
        implicit=re.compile(r"operator\b.*|~.*|begin|end|get|swap|what", re.DOTALL),
        members_are_bare=True,
        overloads=True,
        runs_on_loading=True,
    ),
)
