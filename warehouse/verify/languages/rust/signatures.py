"""How a Rust function takes its arguments."""

from tree_sitter import Node

from warehouse.verify.languages.flattened import child, has_token, parts, refuse_node
from warehouse.verify.languages.rust import types
from warehouse.verify.languages.rust.module import Module
from warehouse.verify.languages.rust.types import Ty


def signature_of(module: Module, function: Node) -> tuple[list[tuple[Node, Ty]], Ty]:
    generics, params = module.generics_of(function), []
    for each in parts(child(function, "parameters")):
        if each.type == "parameter":
            kind = module.type(child(each, "type"), generics)
        elif each.type == "self_parameter":
            kind = generics.get("Self") or types.unknown("Self")
            if has_token(each, "&"):
                kind = types.reference(kind, is_mutable=has_token(each, "mutable_specifier"))
        else:
            refuse_node(each)
        params.append((each, kind))
    result = function.child_by_field_name("return_type")
    return params, module.type(result, generics) if result else types.UNIT


def is_in_record(kind: Ty) -> bool:
    """Whether it is passed as a record that holds what it refers to."""
    return (
        kind.kind == "&mut" and kind.inner.kind not in ("slice", "str") and not kind.inner.is_unseen
    )
