"""Python, for normalising."""

import ast
import re
import warnings
from dataclasses import replace
from itertools import groupby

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

_PLAIN_DECORATORS = re.compile(r"@(property|staticmethod|classmethod|\w+\.setter)")
_DEFINITIONS = ("function_definition", "class_definition")


def _is_erased(node: Node) -> bool:
    if node.type == "future_import_statement":
        return text_of(node).split()[3:] == ["annotations"]
    if node.type not in ("string", "type") or not (parent := node.parent):
        return False
    if node.type == "string":
        return parent.type in ("block", "module") and "f" not in _prefix(node)
    if parent.type not in words(
        "assignment function_definition typed_parameter typed_default_parameter"
    ):
        return False
    owner: Node | None = parent
    while owner and owner.type not in _DEFINITIONS:
        owner = owner.parent
    if "(" in text_of(node) or (owner and owner.type == "class_definition"):
        return False  # It runs code, or makes a field.
    if parent.type == "assignment" or not owner or not owner.parent:
        return True
    decorators = (x for x in owner.parent.children if x.type == "decorator")
    return all(_PLAIN_DECORATORS.fullmatch(text_of(x)) for x in decorators)


def _prefix(string: Node) -> str:
    return text_of(string.children[0]).rstrip("'\"").lower()


def _string(term: Term, node: Node) -> Term:
    """Its value, or the texts and fields of an f-string, however it is quoted or split."""
    pieces: list[Term | str] = []
    if any(x.kind == "verbatim" for x in term.children) and node.type != "string":
        return verbatim(text_of(node))
    strings = [node] if node.type == "string" else node.named_children
    try:
        if not any("f" in _prefix(x) for x in strings if x.type == "string"):
            return Term("string", text=repr(_value(text_of(node))))
        for part in [term] if node.type == "string" else term.children:
            pieces += _pieces(part, _prefix(node) if node.type == "string" else "")
    except (SyntaxError, ValueError):
        return verbatim(text_of(node))
    joined: list[Term] = []
    for is_text, group in groupby(filter(None, pieces), key=lambda x: isinstance(x, str)):
        run = list(group)
        text = Term("string", text=repr("".join(map(str, run)))) if is_text else None
        joined += [text] if text else [x for x in run if isinstance(x, Term)]
    return Term("f_string", joined) if joined else Term("string", text=repr(""))


def _pieces(string: Term, prefix: str) -> list[Term | str]:
    if not prefix:  # It is one of several, each of which was respelled already.
        return [
            x if x.kind != "string" else str(_value(x.text)) for x in string.children or [string]
        ]
    quote, flags = string.children[-1].text, prefix.replace("f", "")
    return [
        str(_value(flags + quote + x.text.replace("{{", "{").replace("}}", "}") + quote))
        if x.kind in ("string_content", "text")
        else x
        for x in string.children[1:-1]
    ]


def _value(literal: str) -> object:
    with warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(f"({literal})")


def _interpolation(term: Term, node: Node) -> Term:
    return verbatim(text_of(node)) if any(x.kind == "=" for x in term.children) else term


def _parameter(term: Term, node: Node) -> Term:
    if len(term.children) == 1:
        return term.children[0]
    return replace(term, kind="default_parameter") if term.child("value") else term


def _parameters(term: Term, node: Node) -> Term:
    """Marks those that no caller can name."""
    kinds = [x.kind for x in term.children]
    by_position = kinds.index("positional_separator") if "positional_separator" in kinds else 0
    for at, each in enumerate(term.children):
        if at < by_position or any(
            x.kind.endswith("splat_pattern") for x in (each, *each.children)
        ):
            each.role = "unnamed"
    return term


def _comprehension(term: Term, node: Node) -> Term:
    """Moves out the first iterable, which is evaluated in the scope around."""
    first = next(x for x in term.children if x.kind == "for_in_clause")
    term.children += [x for x in first.children if x.role == "right"]
    first.children = [x for x in first.children if x.role != "right"]
    return term


def _return(term: Term, node: Node) -> Term:
    return replace(term, children=[x for x in term.children if x.kind != "none"])


_COMPREHENSIONS = words(
    "list_comprehension set_comprehension dictionary_comprehension generator_expression"
)

PYTHON = Dialect(
    "python",
    Spelling(
        directives=re.compile(r"^#.*coding[:=](?!\s*utf-?8)"),
        idle=words("""; line_continuation function_definition.-> typed_parameter.: assignment.:
            typed_default_parameter.: tuple.( tuple.) if_statement.: elif_clause.:
            else_clause.:"""),
        lists=words("argument_list parameters list set dictionary"),
        is_erased=_is_erased,
        respellings={
            "string": _string,
            "concatenated_string": _string,
            "interpolation": _interpolation,
            "typed_parameter": _parameter,
            "typed_default_parameter": _parameter,
            "parameters": _parameters,
            "lambda_parameters": _parameters,
            "return_statement": _return,
            "expression_list": lambda term, node: replace(term, kind="tuple"),
            **dict.fromkeys(_COMPREHENSIONS, _comprehension),
        },
        primaries=_COMPREHENSIONS
        | words("""identifier call attribute subscript string f_string integer
            float true false none list dictionary set tuple"""),
        slots=words("""return_statement.* assignment.right augmented_assignment.right block.*
            argument_list.* keyword_argument.value if_statement.condition elif_clause.condition
            while_statement.condition list.* pair.value for_statement.right subscript.subscript"""),
        needs_brackets=lambda term: term.parts[0].kind in ("named_expression", "list_splat"),
    ),
    Scoping(
        functions=words("function_definition lambda"),
        scopes=_COMPREHENSIONS,
        binders={
            **binders(
                """assignment.left augmented_assignment.left for_statement.left
                named_expression.name as_pattern_target.* delete_statement.*
                function_definition.name""",
                Binder("throughout", in_function=True),
            ),
            **binders(
                "for_in_clause.left parameters.unnamed lambda_parameters.unnamed",
                Binder("throughout"),
            ),
            **binders("parameters. lambda_parameters.", Binder("throughout", keeps_name=True)),
        },
        patterns=words("""pattern_list.* tuple_pattern.* list_pattern.* list_splat_pattern.* tuple.*
            list.* list_splat.* dictionary_splat_pattern.* parenthesized_expression.*
            default_parameter.name typed_parameter."""),
        outside=words("""function_definition.name function_definition.return_type
            default_parameter.value default_parameter.type typed_parameter.type""")
        | {f"{kind}.right" for kind in _COMPREHENSIONS},
        members=words("attribute.attribute dotted_name.*"),
        labels=words("keyword_argument.name"),
        unclear=words("""class_definition global_statement import_statement import_from_statement
            case_pattern type_alias_statement function_definition.type_parameters
            print_statement"""),
        passing=words("nonlocal_statement"),
        fixed=re.compile(r".*__|super$"),
        names_in_strings=re.compile(r"@(\w+)"),  # As pandas reads its caller's variables.
        mirrors=words("locals vars dir eval exec _getframe currentframe f_locals co_varnames"),
        named_values=words("function_definition"),
        targets=words("""assignment.left augmented_assignment.left delete_statement.*
            for_statement.left as_pattern_target.* named_expression.name global_statement.*"""),
    ),
    Flow(
        block="block",
        exits=words("return_statement raise_statement break_statement continue_statement"),
        loops=words("for_statement while_statement"),
        empty=words("pass_statement"),
        choice="conditional_expression",
        opposites={"is not": "is", "not in": "in"},
    ),
    Layout(
        naming=words("""function_definition.name class_definition.name assignment.left
            pattern_list.* tuple_pattern.* list_pattern.* decorated_definition.definition block.*
            if_statement.consequence if_statement.alternative elif_clause.consequence
            else_clause.* try_statement.* except_clause. finally_clause.* with_statement.body
            for_statement.body while_statement.body import_statement.name
            import_from_statement.name aliased_import.alias dotted_name.*"""),
        wrappers=words("decorated_definition.definition"),
        classes=words("class_definition"),
        imports=words("import_statement import_from_statement"),
        alternatives=words("import_statement.name import_from_statement.name"),
        ambient=re.compile(r"from __future__|#|(?s:(if|try)\b.*\simport \*)"),
        constructors=re.compile(r"__(init|new|post_init)__"),
        implicit=re.compile(r"__(?!version|author|doc)\w+__|_missing_"),
        triggers={
            **dict.fromkeys(words("__enter__ __exit__ __aenter__ __aexit__"), "with"),
            **dict.fromkeys(words("__aiter__ __anext__ __await__"), "async"),
        },
        private=re.compile(r"(async )?def _(?!\w*__\()"),
        reflection=words("getattr setattr hasattr attrgetter methodcaller __dict__ vars"),
        dispatch=re.compile(
            r"""getattr\(\s*(self|cls|type\()[^,]*,(?!\s*["']\w+["']\s*[,)])|methodcaller"""
        ),
        loaded=re.compile("@"),
        files_are_scopes=True,
    ),
)
