"""Go, for normalising."""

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
from warehouse.verify.normal.terms import Term


def _declaring(term: Term, node: Node) -> Term:
    if any(x.kind == ":=" for x in term.children) and (left := term.child("left")):
        left.role = "declared"
    return term


def _statements(term: Term, node: Node) -> Term:
    lists = (x.children if x.kind == "statement_list" else [x] for x in term.children)
    return replace(term, children=[x for each in lists for x in each])


GO = Dialect(
    "go",
    Spelling(
        directives=re.compile(r"^//(go:|export |line |\s*\+build)|#\s*(include|cgo|define)"),
        idle=words(";"),
        lists=words("argument_list parameter_list literal_value"),
        respellings={
            "block": _statements,
            "range_clause": _declaring,
            "receive_statement": _declaring,
        },
        primaries=words("""identifier call_expression selector_expression index_expression true
            false nil int_literal float_literal interpreted_string_literal"""),
        slots=words("expression_list.* argument_list.* if_statement.condition"),
    ),
    Scoping(
        functions=words("function_declaration method_declaration func_literal"),
        scopes=words("""block if_statement for_statement expression_switch_statement
            type_switch_statement expression_case type_case default_case communication_case"""),
        binders={
            **binders(
                """short_var_declaration.left var_spec.name const_spec.name range_clause.declared
                receive_statement.declared""",
                Binder("after"),
            ),
            **binders(
                "parameter_declaration.name variadic_parameter_declaration.name", Binder("at once")
            ),
        },
        patterns=words("expression_list.*"),
        outside=words("function_declaration.name"),
        # A key may be a field or a variable, and a constant without a value repeats the one above.
        unclear=words("""keyed_element.key type_switch_statement.alias function_type method_elem
            type_parameter_list array_type.length const_declaration"""),
        fixed=re.compile("_$"),
        targets=words("assignment_statement.left inc_statement.* dec_statement.*"),
        bodies_share_scope=True,
    ),
    Flow(
        block="block",
        exits=words("return_statement break_statement continue_statement"),
        loops=words("for_statement"),
        empty=words("empty_statement"),
        declarations=words("short_var_declaration var_declaration"),
        opposites={"!=": "=="},
        rigid=words("goto_statement"),
    ),
    Layout(
        naming=words("""function_declaration.name method_declaration.name type_declaration.*
            type_spec.name type_alias.name var_declaration.* var_spec_list.* var_spec.name
            const_declaration.* const_spec.name"""),
        types=words("type_declaration"),
        imports=words("import_declaration"),
        alternatives=words("import_spec_list.*"),
        ambient=re.compile(
            r"package\b|//(go:build|\s*\+build)|/[/*].*#\s*(include|cgo|define)", re.DOTALL
        ),
        implicit=re.compile(
            r"(Go)?String|Error|Format|Unwrap|Is|As|Len|Less|Swap|Push|Pop|Close|ServeHTTP"
            r"|(Read|Write|Marshal|Unmarshal)\w*"
        ),
        private=re.compile(r"func (\([^)]*\) )?(?!(init|main)\b)[a-z_]"),
        loaded=re.compile(r"func init\("),
        exports_imports=False,
        dispatch=re.compile("MethodByName"),
        reflection=words("MethodByName FieldByName"),
    ),
)
