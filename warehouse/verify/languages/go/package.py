"""What a Go package declares, in those of its files that we were given."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from posixpath import dirname
from typing import NamedTuple

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.ir import types as ir
from warehouse.verify.languages.flattened import (
    MOST_SLOTS,
    child,
    descendants,
    has_token,
    parts,
    refuse,
    refuse_node,
    spelling,
)
from warehouse.verify.languages.go.types import BASIC, STANDARD_INTERFACES, GoType
from warehouse.verify.sources import Subject

_PLATFORM = re.compile(r"_(test|linux|windows|darwin|js|wasm|amd64|arm64|arm|386|\w*bsd)\.go$")


class Parameter(NamedTuple):
    name: Node | None
    type: GoType


class Signature(NamedTuple):
    params: list[Parameter]  # A receiver comes first.
    results: list[Parameter]
    is_variadic: bool


class Package:
    def __init__(self, subject: Subject, length_of: Callable[[Node], int | None]) -> None:
        self._length_of = length_of
        self._types: dict[str, GoType] = {}
        self._open: set[str] = set()
        found: dict[str, list[Node]] = defaultdict(list)
        for root in _files(subject):
            for name, node in _declarations(root):
                found[name].append(node)
        self.names = set(found)
        # Methods are under "Type.name".
        self.declared = {name: nodes[0] for name, nodes in found.items() if len(nodes) == 1}

    def imported(self, name: Node) -> str | None:
        """The path of the package that this name stands for."""
        root = name
        while root.parent:
            root = root.parent
        for declaration in (x for x in root.children if x.type == "import_declaration"):
            for spec in (x for x in descendants(declaration) if x.type == "import_spec"):
                path, alias = text_of(child(spec, "path"))[1:-1], spec.child_by_field_name("name")
                usual = re.sub(r"[./]v\d+$", "", path).rpartition("/")[2]
                if text_of(name) == (text_of(alias) if alias else usual):
                    return path
        return None

    def signature(self, node: Node) -> Signature:
        params = [
            x for key in ("receiver", "parameters") for x in parts(node.child_by_field_name(key))
        ]
        result = node.child_by_field_name("result")
        if result and result.type != "parameter_list":
            results = [Parameter(None, self.type(result))]
        else:
            results = self._parameters(parts(result))
        is_variadic = any(x.type.startswith("variadic") for x in params)
        return Signature(self._parameters(params), results, is_variadic)

    def type(self, node: Node) -> GoType:
        match node.type:
            case "type_identifier" | "identifier":
                return self._identifier(node)
            case "parenthesized_type" | "parenthesized_expression":
                return self.type(parts(node)[0])
            case "qualified_type" | "selector_expression":
                package, member = parts(node)
                name = f"{self.imported(package) or text_of(package)}.{text_of(member)}"
                return GoType(name, "interface" if name in STANDARD_INTERFACES else "unknown")
            case "pointer_type" | "unary_expression":
                return self._pointer(parts(node)[0])
            case "slice_type":
                return slice_of(self.type(child(node, "element")))
            case "array_type":
                return self._array(node)
            case "map_type":
                key, value = (self.type(child(node, x)) for x in ("key", "value"))
                members = {"key": key, "value": value}
                return GoType(f"map[{key.name}]{value.name}", "map", members=members)
            case "struct_type":
                return self._struct(node)
        return _unmodelled(node)

    def completed(self, kind: GoType) -> GoType:
        """What a pointer points to, which was left open in case it holds the pointer."""
        return (
            self._named(kind.name)
            if kind.kind == "unknown" and kind.name in self.declared
            else kind
        )

    def recovers(self, name: str) -> bool:
        """Whether a function or method of this name is seen to use `recover`."""
        namesakes = (v for k, v in self.declared.items() if k.rpartition(".")[2] == name)
        return any(x.text == b"recover" for each in namesakes for x in descendants(each))

    def is_type(self, name: str) -> bool:
        node = self.declared.get(name)
        return node.type.startswith("type_") if node else name in BASIC and name not in self.names

    def _parameters(self, nodes: list[Node]) -> list[Parameter]:
        found = []
        for each in nodes:
            kind = self.type(child(each, "type"))
            kind = slice_of(kind) if each.type.startswith("variadic") else kind
            names = each.children_by_field_name("name")
            found += [Parameter(name, kind) for name in names] or [Parameter(None, kind)]
        return found

    def _identifier(self, node: Node) -> GoType:
        if is_type_parameter(node):
            return GoType(f"parameter {text_of(node)}", "unknown")
        return self._named(text_of(node))

    def _named(self, name: str) -> GoType:
        if name in BASIC:
            return refuse(f"a type named `{name}`") if name in self.names else BASIC[name]
        node = self.declared.get(name)
        if not node or not self.is_type(name) or node.child_by_field_name("type_parameters"):
            return GoType(name, "unknown")
        if name in self._open:
            refuse(f"`{name}`, which is defined by itself")
        if name not in self._types:
            self._open.add(name)
            try:
                kind = self.type(child(node, "type"))
            finally:
                self._open.remove(name)
            self._types[name] = kind if node.type == "type_alias" else replace(kind, name=name)
        return self._types[name]

    def _pointer(self, target: Node) -> GoType:
        node = self.declared.get(name := text_of(target))
        is_struct = node and node.type == "type_spec" and child(node, "type").type == "struct_type"
        if is_struct and not is_type_parameter(target):
            record = ir.Record(name, may_be_null=True)
            return GoType(f"*{name}", "pointer", record, {"value": GoType(name, "unknown")})
        return pointer_to(self.type(target))

    def _array(self, node: Node) -> GoType:
        count = self._length_of(child(node, "length"))
        if count is None:
            refuse("an array of unknown length")
        return array_of(self.type(child(node, "element")), count)

    def _struct(self, node: Node) -> GoType:
        members = {}
        for each in parts(parts(node)[0]):
            declared = child(each, "type")
            names = [text_of(x) for x in each.children_by_field_name("name")]
            if "_" in names:
                refuse("a blank field")
            kind = self._field(declared, is_pointer=not names and has_token(each, "*"))
            for name in names or [text_of(declared).partition("[")[0].rpartition(".")[2]]:
                members[name] = kind
        return GoType(spelling(node), "struct", members=members)

    def _field(self, node: Node, *, is_pointer: bool) -> GoType:
        if (
            node.type in ("slice_type", "map_type")
            and self._open & set(spelling(node).split())
            and "*" not in spelling(node)
        ):
            return GoType(spelling(node), "reference")
        return self._pointer(node) if is_pointer else self.type(node)


def pointer_to(kind: GoType) -> GoType:
    if kind.kind == "unknown":
        return GoType(f"*{kind.name}", "reference", members={"value": kind})
    record = ir.Record(kind.name, may_be_null=True)
    return GoType(f"*{kind.name}", "pointer", record, {"value": kind})


def slice_of(kind: GoType) -> GoType:
    slots = kind.slots
    scalar = ir.Array(slots[0].type, may_be_null=True) if len(slots) == 1 else ir.ANY
    return GoType(f"[]{kind.name}", "slice", scalar, {"value": kind})


def array_of(kind: GoType, count: int) -> GoType:
    is_small = 0 < count * len(kind.slots) <= MOST_SLOTS
    name = f"[{count}]{kind.name}"
    return GoType(name, "array" if is_small else "unknown", members={"value": kind}, count=count)


def is_type_parameter(name: Node) -> bool:
    node: Node | None = name
    while node and node.type not in ("function_declaration", "method_declaration"):
        node = node.parent
    return node is not None and text_of(name) in type_parameters(node)


def type_parameters(function: Node) -> list[str]:
    own = parts(function.child_by_field_name("type_parameters"))
    names = [text_of(x) for each in own for x in each.children_by_field_name("name")]
    if receiver := function.child_by_field_name("receiver"):
        names += [text_of(x) for x in descendants(receiver) if x.type == "type_elem"]
    return names


def _unmodelled(node: Node) -> GoType:
    if node.type == "interface_type":
        return GoType(spelling(node), "interface") if parts(node) else BASIC["any"]
    if node.type in ("function_type", "channel_type"):
        return GoType(spelling(node), "reference")
    return GoType(spelling(node), "unknown") if node.type == "generic_type" else refuse_node(node)


def _files(subject: Subject) -> Iterator[Node]:
    own = subject.sources.root(subject.path, "go")
    yield own
    for path, text in subject.sources.texts.items():
        is_beside = path != subject.path and dirname(path) == dirname(subject.path)
        is_always_built = not _PLATFORM.search(path) and not re.search(r"//(go:| \+)build", text)
        if is_beside and path.endswith(".go") and is_always_built:
            root = subject.sources.root(path, "go")
            if not root.has_error and spelling(parts(root)[0]) == spelling(parts(own)[0]):
                yield root


def _declarations(root: Node) -> Iterator[tuple[str, Node]]:
    for node in parts(root):
        if node.type == "method_declaration":
            receiver = child(parts(child(node, "receiver"))[0], "type")
            yield f"{text_of(receiver).lstrip('* ')}.{text_of(child(node, 'name'))}", node
        elif node.type == "function_declaration":
            yield text_of(child(node, "name")), node
        elif node.type in ("const_declaration", "var_declaration", "type_declaration"):
            for spec in specs(node):
                yield from ((text_of(x), spec) for x in names_of(spec))


def specs(declaration: Node) -> list[Node]:
    found = parts(declaration)
    return parts(found[0]) if found and found[0].type == "var_spec_list" else found


def names_of(spec: Node) -> list[Node]:
    return [x for x in spec.children_by_field_name("name") if x.is_named]
