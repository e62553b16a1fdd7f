"""JavaScript and TypeScript, for normalising."""

import re
from dataclasses import replace
from functools import lru_cache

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
from warehouse.verify.normal.terms import Term, token, verbatim

_TYPES = words("""type_annotation type_parameters type_arguments asserts_annotation
    type_predicate_annotation interface_declaration type_alias_declaration implements_clause
    function_signature method_signature abstract_method_signature index_signature""")
_PRIMARIES = words("""identifier call_expression member_expression subscript_expression this
            string number true false null undefined array object template_string""")
_ONLY_TYPES = re.compile(r"(import|export) (type\s+(?!from\b)[\w{*]|interface\b)")
_FUNCTIONS = words("""function_declaration generator_function_declaration function_expression
    generator_function arrow_function method_definition class_static_block""")


def _is_erased(node: Node) -> bool:
    if node.type in ("import_statement", "export_statement"):
        return bool(_ONLY_TYPES.match(text_of(node)))
    if node.type not in _TYPES:
        return False
    owner = node.parent
    while owner and owner.type not in ("class_body", "statement_block"):
        owner = owner.parent
    if not owner or owner.type != "class_body" or not owner.parent:
        return True
    return not _has_decorators((owner.parent.parent or owner).text or b"")


@lru_cache(maxsize=8)
def _has_decorators(code: bytes) -> bool:
    """They are told the types of a class's members."""
    return bool(re.search(rb"(?m)(^|[(,{;]|export)\s*@\w", code))


def _string(term: Term, node: Node) -> Term:
    if node.parent and node.parent.type == "jsx_attribute":
        return Term("string", text=text_of(node))
    unquoted = re.sub(r"(?s)\\(.)", lambda x: x[1] if x[1] in "'\"" else x[0], text_of(node)[1:-1])
    return Term("string", text=f"'{unquoted}'")


def _shorthand(term: Term, node: Node) -> Term:
    if term.text == "__proto__":  # Only the long form sets a prototype.
        return verbatim(term.text)
    key = replace(term, kind="property_identifier", role="key")
    kind = "pair_pattern" if term.kind.endswith("pattern") else "pair"
    return Term(kind, [key, token(":"), replace(term, kind="identifier", role="value")])


def _shorthand_with_default(term: Term, node: Node) -> Term:
    pair, *default = term.children
    if pair.kind != "pair_pattern":
        return term
    value = Term("assignment_pattern", [pair.children.pop().playing("left"), *default])
    return replace(pair, children=[*pair.children, value.playing("value")])


def _cast(term: Term, node: Node) -> Term:
    """Leaves the brackets that it amounts to, unless the grammar may have grouped it wrongly."""
    if node.parent and node.parent.type == "binary_expression":
        return term
    return Term("parenthesized_expression", [token("("), term.parts[0].playing(""), token(")")])


def _non_null(term: Term, node: Node) -> Term:
    """The grammar reads `a + b! * c` as `(a + b)! * c`."""
    inner = term.parts[0]
    is_plain = inner.kind in _PRIMARIES or inner.kind == "parenthesized_expression"
    return inner if is_plain else verbatim(text_of(node))


def _parameter(term: Term, node: Node) -> Term:
    if len(term.children) == 1:
        return term.children[0]
    is_property = term.children[0].role != "pattern"
    return replace(term, kind="parameter_property" if is_property else "required_parameter")


def _arrow(term: Term, node: Node) -> Term:
    for at, each in enumerate(term.children):
        if each.role == "parameter":
            brackets = [token("("), each.playing(""), token(")")]
            term.children[at] = Term("formal_parameters", brackets, role="parameters")
        elif each.role == "body" and each.kind != "statement_block":
            returning = Term("return_statement", [token("return"), each.playing("")])
            term.children[at] = Term("statement_block", [returning], role="body")
    return term


def _for_in(term: Term, node: Node) -> Term:
    if (kind := term.child("kind")) and (left := term.child("left")):
        left.role = "var" if kind.text == "var" else "let"
    return term


def _var(term: Term, node: Node) -> Term:
    term.children[0].role = "kind"
    for each in term.parts:
        each.kind = "var_declarator" if each.kind == "variable_declarator" else each.kind
    return term


def _needs_brackets(brackets: Term) -> bool:
    inner, around = brackets.parts[0], brackets.parent
    if inner.kind == "sequence_expression" or brackets.is_at(("assignment_expression.left",)):
        return True
    if around and around.kind == "expression_statement":
        return inner.kind == "string"  # It would be a directive.
    is_chained = brackets.role in ("object", "function")
    return brackets.role == "constructor" or (is_chained and "?." in inner.spelling())


SCRIPT = Dialect(
    "script",
    Spelling(
        directives=re.compile(r"@jsx|webpack[A-Z]|@vite-ignore|[#@]__(PURE|NO_SIDE_EFFECTS)__"),
        idle=words(
            """; optional_parameter.? variable_declarator.! public_field_definition.?
            public_field_definition.!"""
        ),
        lists=words("arguments formal_parameters array object object_pattern array_pattern"),
        is_erased=_is_erased,
        respellings={
            "string": _string,
            "shorthand_property_identifier": _shorthand,
            "shorthand_property_identifier_pattern": _shorthand,
            "object_assignment_pattern": _shorthand_with_default,
            **dict.fromkeys(("as_expression", "satisfies_expression", "type_assertion"), _cast),
            "non_null_expression": _non_null,
            "required_parameter": _parameter,
            "optional_parameter": _parameter,
            "arrow_function": _arrow,
            "for_in_statement": _for_in,
            "variable_declaration": _var,
        },
        primaries=_PRIMARIES,
        slots=words("""return_statement.* throw_statement.* expression_statement.* arguments.*
            array.* variable_declarator.value var_declarator.value assignment_expression.right
            augmented_assignment_expression.right pair.value if_statement.condition
            while_statement.condition subscript_expression.index template_substitution.*"""),
        needs_brackets=_needs_brackets,
    ),
    Scoping(
        functions=_FUNCTIONS,
        scopes=words("statement_block for_statement for_in_statement catch_clause switch_body"),
        binders={
            **binders(
                """variable_declarator.name formal_parameters.* catch_clause.parameter
                for_in_statement.let function_declaration.name
                generator_function_declaration.name""",
                Binder("throughout"),
            ),
            **binders(
                "var_declarator.name for_in_statement.var", Binder("throughout", in_function=True)
            ),
        },
        patterns=words("""object_pattern.* array_pattern.* rest_pattern.* pair_pattern.value
            assignment_pattern.left object_assignment_pattern.left required_parameter.pattern"""),
        outside=words("""function_declaration.name generator_function_declaration.name
            method_definition.name method_definition.decorator"""),
        unclear=words("""function_expression.name generator_function.name class.name decorator
            class_declaration.name abstract_class_declaration.name enum_declaration internal_module
            parameter_property jsx_opening_element.name jsx_closing_element.name
            jsx_self_closing_element.name jsx_namespace_name export_statement.name"""),
        fixed=re.compile(r"(arguments|undefined|async|await|yield|let|of)$"),
        mirrors=words("eval with_statement"),
        named_values=_FUNCTIONS | {"class"},
        targets=words("""assignment_expression.left augmented_assignment_expression.left
            update_expression.argument for_in_statement.left parameter_property.pattern"""),
        hoists_var=True,
    ),
    Flow(
        block="statement_block",
        exits=words("return_statement throw_statement break_statement continue_statement"),
        loops=words("for_statement for_in_statement while_statement do_statement"),
        empty=words("empty_statement"),
        declarations=words("lexical_declaration variable_declaration"),
        choice="ternary_expression",
        opposites={"!=": "==", "!==": "==="},
        rigid=words("using"),
    ),
    Layout(
        naming=words("""function_declaration.name generator_function_declaration.name class.name
            class_declaration.name abstract_class_declaration.name method_definition.name
            field_definition.property public_field_definition.name enum_declaration.name
            internal_module.name lexical_declaration.* variable_declaration.* ambient_declaration.*
            variable_declarator.name object_pattern.* array_pattern.* pair_pattern.value
            assignment_pattern.left object_assignment_pattern.left rest_pattern.*
            export_statement.declaration export_statement.value expression_statement.*
            assignment_expression.left member_expression.property statement_block.*
            if_statement.consequence if_statement.alternative else_clause.* try_statement.body
            for_statement.initializer for_statement.body for_in_statement.left"""),
        wrappers=words("""export_statement.declaration export_statement.value lexical_declaration.*
            variable_declaration.* variable_declarator.value expression_statement.*
            assignment_expression.right field_definition.value public_field_definition.value"""),
        classes=words("class_declaration abstract_class_declaration class"),
        prefixes=words("decorator"),
        imports=words("import_statement export_statement"),
        alternatives=words("import_clause.* named_imports.* export_clause.*"),
        ambient=re.compile(r"""['"]use |/[/*].*@jsx""", re.DOTALL),
        constructors=re.compile("constructor"),
        implicit=re.compile(r"toString|valueOf|toJSON|then|next|return|throw|handleEvent"),
        private=re.compile(r"(async )?function\b|(static |async )*#|private |const "),
        reflection=words("Reflect"),
        dispatch=re.compile(r"\bthis( as \w+\))?\[|\bReflect\."),
        loaded=re.compile("(export )?@"),
        files_are_scopes=True,
        has_globals=True,
    ),
)
