"""What a Java file declares, and what a name means inside each of its classes."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from posixpath import dirname
from typing import NamedTuple

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.ir import types as ir
from warehouse.verify.languages.flattened import child, parts, refuse, spelling
from warehouse.verify.languages.java.types import PRIMITIVES, STRING, VOID, JavaType, array_of
from warehouse.verify.sources import Sources

DECLARATIONS = {
    *("class_declaration", "interface_declaration", "enum_declaration", "record_declaration"),
    "annotation_type_declaration",
}
_AROUND_MEMBERS = ("program", "class_body", "interface_body", "enum_body", "enum_body_declarations")
# javac reads these before anything else, so they can end a comment or a string.
_HIDDEN_SYNTAX = re.compile(r"\\u+00(0[aAdD]|2[27aAfF]|5[cC])")


class Field(NamedTuple):
    owner: "Class"
    name: str
    type: JavaType
    modifiers: frozenset[str]
    value: Node | None

    @property
    def key(self) -> str:
        """A subclass's field may hide another, and two classes' static ones may share a name."""
        if "static" in self.modifiers:
            return f"{self.owner.name}.{self.name}"
        return f"{self.name}%{self.owner.name}" if self.owner.has_superclass else self.name


class Param(NamedTuple):
    name: str
    type: JavaType


class Method(NamedTuple):
    owner: "Class"
    node: Node

    @property
    def name(self) -> str:
        return text_of(child(self.node, "name"))

    @property
    def is_static(self) -> bool:
        return "static" in modifiers_of(self.node)

    @property
    def has_body(self) -> bool:
        return self.node.child_by_field_name("body") is not None

    @property
    def is_variadic(self) -> bool:
        return any(x.type != "formal_parameter" for x in parts(child(self.node, "parameters")))

    @property
    def params(self) -> list[Param]:
        found = []
        for each in parts(child(self.node, "parameters")):
            if each.type == "spread_parameter":
                *_, kind, name = parts(each)
                found.append(Param(text_of(name), array_of(self.owner.type(kind))))
            else:
                kind_of = self.owner.type(child(each, "type"), each)
                found.append(Param(text_of(child(each, "name")), kind_of))
        return found

    @property
    def result(self) -> JavaType:
        written = self.node.child_by_field_name("type")
        return self.owner.type(written, self.node) if written else VOID

    @property
    def key(self) -> str:
        name = self.name if self.node.type == "method_declaration" else "new"
        return f"{self.owner.name}.{name}({', '.join(x.type.name for x in self.params)})"


class File:
    def __init__(self, sources: Sources, path: str, renamed: Mapping[str, str]) -> None:
        if _HIDDEN_SYNTAX.search(sources.texts[path]):
            refuse("a Unicode escape that can stand for syntax")
        self.path, self.renamed, root = path, renamed, sources.root(path, "java")
        self.is_whole = not root.has_error
        imports = (spelling(x).split()[1:-1] for x in parts(root) if x.type == "import_declaration")
        self.imports = ["".join(x).replace("static", "static ", x[0] == "static") for x in imports]
        self.classes = {
            text_of(child(x, "name")): Class(self, x, None)
            for x in parts(root)
            if x.type in DECLARATIONS
        }
        imported = (each.rpartition(".") for each in self.imports)
        self._taken = {name for package, _, name in imported if package != "java.lang"}
        self.local_methods: set[str] = set()  # Of anonymous and local classes.
        pending = [root]
        while pending:
            node = pending.pop()
            pending += node.named_children
            if node.type in DECLARATIONS:
                self._taken.add(text_of(child(node, "name")))
            elif node.type == "method_declaration" and _is_in_code(node):
                self.local_methods.add(text_of(child(node, "name")))
            elif node.type == "type_parameter":
                self._taken.update(text_of(x) for x in parts(node) if x.type == "type_identifier")

    def is_standard(self, name: str) -> bool:
        """Whether nothing in this file hides the class of this name in java.lang."""
        return name not in self._taken

    def class_of(self, member: Node) -> "Class":
        around = member.parent and member.parent.parent
        if around and around.type == "enum_body":
            around = around.parent
        if not around or around.type not in DECLARATIONS:
            refuse("a method of an anonymous class")
        name = text_of(child(around, "name"))
        is_top = around.parent is not None and around.parent.type == "program"
        return self.classes[name] if is_top else self.class_of(around).nested[name]


class Class:
    def __init__(self, file: File, node: Node, outer: "Class | None") -> None:
        self.file, self.node, self.outer = file, node, outer
        self.written_name = text_of(child(node, "name"))
        own = file.renamed.get(self.written_name, self.written_name)
        self.name: str = f"{outer.name}.{own}" if outer else own
        self.is_plain = node.type == "class_declaration"
        self.has_superclass = bool(node.child_by_field_name("superclass")) or not self.is_plain
        self.inherits = self.has_superclass or bool(node.child_by_field_name("interfaces"))
        self.is_inner = bool(outer) and self.is_plain and "static" not in modifiers_of(node)
        body = parts(child(node, "body"))
        more = [x for each in body if each.type == "enum_body_declarations" for x in parts(each)]
        self.members = body + more
        self.as_type = JavaType(self.name, ir.Record(self.name, may_be_null=True))

    @cached_property
    def nested(self) -> dict[str, "Class"]:
        inside = (each for each in self.members if each.type in DECLARATIONS)
        return {text_of(child(each, "name")): Class(self.file, each, self) for each in inside}

    @cached_property
    def fields(self) -> dict[str, Field]:
        found = {}
        for member in self.members:
            if member.type not in ("field_declaration", "constant_declaration"):
                continue
            implied = {"static", "final"} if member.type == "constant_declaration" else set()
            for each in member.children_by_field_name("declarator"):
                name, kind = text_of(child(each, "name")), self.type(child(member, "type"), each)
                value = each.child_by_field_name("value")
                found[name] = Field(self, name, kind, modifiers_of(member) | implied, value)
        return found

    def methods(self, name: str) -> list[Method]:
        every = (Method(self, x) for x in self.members if x.type == "method_declaration")
        return [each for each in every if each.name == name]

    @property
    def constructors(self) -> list[Method]:
        return [Method(self, x) for x in self.members if x.type == "constructor_declaration"]

    @property
    def top(self) -> "Class":
        return self.outer.top if self.outer else self

    @property
    def sees_inherited_names(self) -> bool:
        return any(each.inherits for each in self.outwards())

    def surely_sees(self, method: Method) -> bool:
        modifiers, home = modifiers_of(method.node), method.owner
        if "private" in modifiers:
            return home.top is self.top
        return "public" in modifiers or dirname(home.file.path) == dirname(self.file.path)

    def outwards(self) -> Iterator["Class"]:
        """Ends after a class that inherits, since what it inherits may hide any outer name."""
        yield self
        if self.outer and not self.inherits:
            yield from self.outer.outwards()

    def find_class(self, name: str) -> "Class | None":
        for each in self.outwards():
            if found := each.nested.get(name) or (each if name == each.written_name else None):
                return found
        return None if each.inherits else self.file.classes.get(name)

    def type(self, node: Node, declarator: Node | None = None) -> JavaType:
        """`declarator` may add brackets, as in `int xs[]`."""
        if node.type == "array_type":
            kind = self.type(child(node, "element"), node)
        else:
            kind = self._named_type(node)
        brackets = declarator and declarator.child_by_field_name("dimensions")
        for _ in range(spelling(brackets).count("[") if brackets else 0):
            kind = array_of(kind)
        return kind

    def _named_type(self, node: Node) -> JavaType:
        name = spelling(node).replace(" ", "")
        if name in PRIMITIVES or name == "void":
            return PRIMITIVES.get(name, VOID)
        if name == "String" and self.file.is_standard(name):
            return STRING
        found = self.find_class(name)
        is_generic = any(name in re.findall(r"\w+", each) for each in _type_parameters(node))
        if found and found.is_plain and not is_generic:
            return found.as_type
        return JavaType(f"{name} " if found or name == "String" else name, ir.ANY)


def modifiers_of(node: Node) -> frozenset[str]:
    found = (x for each in parts(node) if each.type == "modifiers" for x in each.children)
    return frozenset(filter(None, map(spelling, found)))


def _is_in_code(node: Node | None) -> bool:
    while node := node and node.parent:
        if node.type not in DECLARATIONS and not node.type.endswith(_AROUND_MEMBERS):
            return True
    return False


def _type_parameters(node: Node | None) -> Iterator[str]:
    while node := node and node.parent:
        yield spelling(node.child_by_field_name("type_parameters"))
