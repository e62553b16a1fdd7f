"""Java, for normalising."""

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


def _method_reference(term: Term, node: Node) -> Term:
    term.children[-1].role = "name"
    return term


def _variable(term: Term, node: Node) -> Term:
    """`final` only matters where it makes a constant, which is folded, narrowed and interned."""
    modifiers = term.children[0]
    values = [x.child("value") for x in term.children if x.role == "declarator"]
    calls = ("method_invocation", "object_creation_expression", "array_access")
    varies = all(x and any(each.kind in calls for each in x.walk()) for x in values)
    if modifiers.spelling() == ["final"] and varies:
        del term.children[0]
    return term


JAVA = Dialect(
    "java",
    Spelling(
        directives=re.compile(r"\\u+00(0[aAdD]|2[aAfF])"),  # An escape can end a comment.
        idle=words("block.;"),
        lists=words("array_initializer"),
        is_erased=lambda node: node.type == "marker_annotation" and node.text == b"@Override",
        respellings={
            "method_reference": _method_reference,
            "local_variable_declaration": _variable,
            "formal_parameter": _variable,
            "constructor_body": lambda term, node: replace(term, kind="block", children=term.parts),
        },
        casts_in_brackets=True,
        primaries=words("""identifier method_invocation field_access array_access this true false
            null_literal decimal_integer_literal decimal_floating_point_literal string_literal"""),
        slots=words("""return_statement.* throw_statement.* argument_list.* array_access.index
            variable_declarator.value assignment_expression.right if_statement.condition
            while_statement.condition"""),
    ),
    Scoping(
        functions=words("""method_declaration constructor_declaration lambda_expression
            compact_constructor_declaration"""),
        scopes=words("""block for_statement enhanced_for_statement catch_clause switch_block
            try_with_resources_statement"""),
        binders=binders(
            """local_variable_declaration.declarator formal_parameter.name spread_parameter.*
            catch_formal_parameter.name enhanced_for_statement.name resource.name
            lambda_expression.parameters""",
            Binder("at once"),
        ),
        patterns=words("variable_declarator.name inferred_parameters.*"),
        # The only parts of such a `try` without a role are its `catch` and `finally`.
        outside=words("enhanced_for_statement.value try_with_resources_statement."),
        members=words("method_invocation.name field_access.field method_reference.name"),
        labels=words("""method_declaration.name constructor_declaration.name labeled_statement.*
            break_statement.* continue_statement.* element_value_pair.key"""),
        # An inner class may inherit a field that hides a variable.
        unclear=words("""class_body class_declaration record_declaration enum_declaration
            interface_declaration switch_label instanceof_expression.name record_pattern
            annotation.name marker_annotation scoped_identifier"""),
        targets=words("assignment_expression.left update_expression.*"),
    ),
    Flow(
        block="block",
        exits=words("return_statement throw_statement break_statement continue_statement"),
        loops=words("for_statement enhanced_for_statement while_statement do_statement"),
        declarations=words("local_variable_declaration"),
        opposites={"!=": "=="},
        converts=True,
        rigid=words("instanceof_expression.name record_pattern"),  # Their scope follows the flow.
    ),
    Layout(
        naming=words("""class_declaration.name interface_declaration.name enum_declaration.name
            record_declaration.name annotation_type_declaration.name method_declaration.name
            constructor_declaration.name compact_constructor_declaration.name enum_constant.name
            field_declaration.declarator constant_declaration.declarator
            variable_declarator.name"""),
        classes=words(
            "class_declaration interface_declaration enum_declaration record_declaration"
        ),
        types=words("annotation_type_declaration"),
        frames=words("enum_body_declarations"),
        imports=words("import_declaration"),
        ambient=re.compile(r"package\b|/[/*]"),
        additive=re.compile(r"import (?!static).*\*"),
        implicit=re.compile(
            r"toString|equals|hashCode|compareTo|iterator|hasNext|next|close|finalize|clone"
            r"|(read|write)(Object|Resolve|Replace)"
        ),
        private=re.compile(r"(\w+ )*private "),
        dispatch=re.compile(r"\bget(Declared)?Methods?\("),
        reflection=words("getMethod getDeclaredMethod getField getDeclaredField forName"),
        members_are_bare=True,
        overloads=True,
        exports_imports=False,
        renames_only_class=True,
    ),
)
