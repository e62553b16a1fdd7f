"""What the module around a Rust function declares and imports."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.languages.flattened import (
    MOST_SLOTS,
    child,
    descendants,
    has_token,
    parts,
    refuse,
    spelling,
)
from warehouse.verify.languages.rust import types
from warehouse.verify.languages.rust.types import PRIMITIVES, Ty

Generics = Mapping[str, Ty]  # "Self" too.
_HARMLESS = {
    *("inline", "cold", "must_use", "doc", "allow", "warn", "deny", "expect", "deprecated"),
    *("track_caller", "derive", "repr", "non_exhaustive", "default", "test", "rustfmt"),
}
_PRELUDE = {
    "Option": "std::option::Option",
    "Result": "std::result::Result",
    "Vec": "std::vec::Vec",
    "String": "std::string::String",
    **{x: f"std::option::Option::{x}" for x in ("Some", "None")},
    **{x: f"std::result::Result::{x}" for x in ("Ok", "Err")},
    "drop": "std::mem::drop",
}


class Module:
    def __init__(self, function: Node, length_of: Callable[[Node], int | None]) -> None:
        home = function
        while home.parent and (home == function or home.parent.type != "mod_item"):
            home = home.parent
            if home.type == "block":
                refuse("a function inside another")
        self._length_of, self._open = length_of, set[str]()
        self._imports: dict[str, str] = {}
        self.has_glob = False
        self.trait_methods = set[str]()  # One that takes `self` may outrank an inherent namesake.
        found: dict[str, list[Node]] = defaultdict(list)
        for name, node in self._items(home):
            found[name].append(node)
        self.names = set(found)
        self.has_types = any(x[0].type in ("struct_item", "enum_item") for x in found.values())
        # What an inherent `impl` holds is under "Type::name".
        self.declared = {k: v[0] for k, v in found.items() if len(v) == 1 and is_plain(v[0])}
        while home.parent:
            home = home.parent
        self.dropped = set(re.findall(r"\bDrop\s+for\s+(?:\w+::)*(\w+)", text_of(home)))
        self.macros = set(re.findall(r"macro_rules!\s*(\w+)", text_of(home))) | set(self._imports)

    def path(self, node: Node) -> str:
        """In full, if it is imported or in the prelude."""
        first, *rest = spelling(node).replace(" ", "").removeprefix("::").split("::")
        if first not in self.names:
            first = self._imports.get(first) or _PRELUDE.get(first, first)
        return re.sub(r"^(core|alloc)::", "std::", "::".join([first, *rest]))

    def generics_of(self, function: Node) -> dict[str, Ty]:
        block = function.parent and function.parent.parent
        owners = (
            [function, block] if block and block.type in ("impl_item", "trait_item") else [function]
        )
        found = {x: types.unknown(f"parameter {x}") for each in owners for x in parameters_of(each)}
        if block and block.type == "impl_item":
            found["Self"] = self.type(child(block, "type"), found)
        return found

    def type(self, node: Node, generics: Generics) -> Ty:
        inner = node.child_by_field_name("type") or node
        match node.type:
            case "unit_type" | "tuple_type":
                found = [self.type(x, generics) for x in parts(node)]
                is_grouping = len(found) == 1 and not has_token(node, ",")
                return found[0] if is_grouping else types.tuple_of(found)
            case "never_type":
                return types.NEVER
            case "reference_type":
                is_mutable = has_token(node, "mutable_specifier")
                return types.reference(self.type(inner, generics), is_mutable=is_mutable)
            case "array_type":
                return self._array(node, generics)
            case "primitive_type" | "type_identifier" | "scoped_type_identifier" | "generic_type":
                given = parts(node.child_by_field_name("type_arguments"))
                args = [self.type(x, generics) for x in given if x.type != "lifetime"]
                return self.named(self.path(inner), args, generics)
        return types.unknown(
            spelling(node), is_inert=node.type in ("pointer_type", "function_type")
        )

    def named(self, path: str, args: list[Ty], generics: Generics) -> Ty:
        if path in generics:
            return generics[path]
        if path == "_":
            refuse("a type that is left to inference")
        if path not in self.names and (found := _standard(path, args)):
            return found
        name = path + (f"<{', '.join(x.name for x in args)}>" if args else "")
        node = self.declared.get(path)
        if not node or path in self._open or len(parameters_of(node)) != len(args):
            return types.unknown(name)
        self._open.add(path)
        try:
            own = dict(zip(parameters_of(node), args, strict=True))
            found = self._declared(node, name, {**own, "Self": types.unknown(name)})
        finally:
            self._open.remove(path)
        return found if found and len(found.slots) <= MOST_SLOTS else types.unknown(name)

    def _declared(self, node: Node, name: str, generics: Generics) -> Ty | None:
        if node.type == "type_item":
            return self.type(child(node, "type"), generics)
        body = node.child_by_field_name("body")
        if node.type not in ("struct_item", "enum_item") or not all(map(is_plain, parts(body))):
            return None
        derived = " ".join(x for x in attributes(node) if x.startswith("derive")).split()
        traits = frozenset(derived + ["Drop"] * (text_of(child(node, "name")) in self.dropped))
        if node.type == "struct_item":
            return Ty("struct", name, *self._fields(body, generics), traits=traits)
        variants = [x for x in parts(body) if x.type == "enum_variant"]
        bodies = [x.child_by_field_name("body") for x in variants]
        if not 0 < len(variants) < 256 or not all(is_plain(x) for y in bodies for x in parts(y)):
            return None
        if any(x.child_by_field_name("value") for x in variants):
            traits |= {"numbered"}
        args = tuple(Ty("struct", "", *self._fields(x, generics)) for x in bodies)
        return Ty(
            "enum", name, args, tuple(text_of(child(x, "name")) for x in variants), traits=traits
        )

    def _fields(
        self, body: Node | None, generics: Generics
    ) -> tuple[tuple[Ty, ...], tuple[str, ...]]:
        named = [x for x in parts(body) if x.type == "field_declaration"]
        nodes = [child(x, "type") for x in named] or (
            body.children_by_field_name("type") if body else []
        )
        labels = [text_of(child(x, "name")) for x in named] or map(str, range(len(nodes)))
        return tuple(self.type(x, generics) for x in nodes), tuple(labels)

    def _array(self, node: Node, generics: Generics) -> Ty:
        element, length = (
            self.type(child(node, "element"), generics),
            node.child_by_field_name("length"),
        )
        if not length:
            return types.sequence("slice", element)
        count = None if text_of(length) in generics else self._length_of(length)
        if not count or count * len(element.slots) > MOST_SLOTS:
            return types.unknown(
                f"[{element.name}; {spelling(length)}]", is_inert=element.is_scalar
            )
        return Ty("array", args=(element,), count=count)

    def _items(self, home: Node) -> Iterator[tuple[str, Node]]:
        for node in parts(home):
            if node.type == "use_declaration":
                self._import(child(node, "argument"), "", is_sure=is_plain(node))
            elif node.type == "impl_item" and not node.child_by_field_name("trait"):
                owner = child(node, "type")
                head = text_of(owner.child_by_field_name("type") or owner)
                for each in parts(node.child_by_field_name("body")):
                    if name := each.child_by_field_name("name"):
                        yield f"{head}::{text_of(name)}", each if is_plain(node) else node
            elif node.type == "impl_item":
                names = (x.child_by_field_name("name") for x in parts(child(node, "body")))
                self.trait_methods.update(text_of(x) for x in names if x)
            elif node.type != "macro_definition" and (name := node.child_by_field_name("name")):
                yield text_of(name), node

    def _import(self, node: Node, prefix: str, *, is_sure: bool) -> None:
        path = node.child_by_field_name("path")
        if node.type == "use_wildcard":
            self.has_glob = True
        elif node.type in ("use_list", "scoped_use_list"):
            for each in parts(node.child_by_field_name("list") or node):
                self._import(each, prefix + (f"{text_of(path)}::" if path else ""), is_sure=is_sure)
        else:
            alias = node.child_by_field_name("alias")
            full = (prefix + text_of(path if alias and path else node)).removesuffix("::self")
            name = text_of(alias) if alias else full.rpartition("::")[2]
            self._imports[name] = full if is_sure else f"the imported {name}"


def attributes(node: Node) -> list[str]:
    found, before = [], node.prev_named_sibling
    while before and (before.type == "attribute_item" or "comment" in before.type):
        found += [spelling(x) for x in parts(before) if x.type == "attribute"]
        before = before.prev_named_sibling
    return found


def is_plain(node: Node, also: str = "") -> bool:
    """Whether no attribute can remove or rewrite it."""
    return all(
        x.split()[0] in (*_HARMLESS, also) or x.startswith("cfg_attr ( docsrs ,")
        for x in attributes(node)
    )


def parameters_of(node: Node) -> list[str]:
    given = parts(node.child_by_field_name("type_parameters"))
    named = (x for x in given if "lifetime" not in x.type)
    return [text_of(next(y for y in descendants(x) if "identifier" in y.type)) for x in named]


def _standard(path: str, args: list[Ty]) -> Ty | None:
    match path, args:
        case "std::option::Option", [of]:
            return types.option(of)
        case "std::result::Result", [ok, error]:
            return types.result(ok, error)
        case "std::io::Result", [ok]:
            return types.result(ok, types.unknown("std::io::Error"))
        case "std::vec::Vec", [of]:
            return types.sequence("vec", of)
    return {
        "std::string::String": types.STRING,
        "std::cmp::Ordering": types.ORDERING,
        **PRIMITIVES,
    }.get(path)
