"""A schema has only blocks and fields, and the files of one folder make up one schema."""

import posixpath

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.facts import Definition, Facts
from warehouse.graph.linking.linker import Linker
from warehouse.graph.linking.project import File
from warehouse.graph.linking.rules import Rules
from warehouse.graph.linking.values import ANY, Value
from warehouse.graph.lowering import Lowering
from warehouse.graph.syntax import text_of

TABLE = "@@map"  # After a model's key and a dot, the binding of its table's name.


class PrismaLowering(Lowering):
    def on_model_block(self, node: Node) -> None:
        if model := self._block(node, "class"):
            self.owner = model.key
            self.visit_all(node.named_children)
            self.reset()

    def on_enum_block(self, node: Node) -> None:
        self._block(node, "enum")

    def _block(self, node: Node, kind: str) -> Definition | None:
        if not (at := node.named_child(0) if node.named_child_count else None):
            return None
        definition = self.define(text_of(at), kind, node, at)
        self.bindings[definition.name] = e.Defined(definition.key)
        return definition

    def on_model_field(self, node: Node) -> None:
        match node.named_children:
            case [at, written, *_]:
                field = self.define(text_of(at), "field", node, at, self.owner)
                named = e.Name(text_of(written).rstrip("[]?"))
                field.value = e.Instance(named)
                self.bind_member(self.owner, field.name, e.Defined(field.key))
                self.refer("type", written, named.name, named)

    def on_model_multi_attribute(self, node: Node) -> None:
        text = text_of(node)
        if text.startswith(f"{TABLE}(") and '"' in text:
            self.bindings[f"{self.owner}.{TABLE}"] = e.Text(text.split('"')[1])

    def on_apply_function(self, node: Node) -> None:
        match node.named_children:
            case [at, argument] if at.text == b"env":
                call = e.Call(e.UNKNOWN, (e.Text(text_of(argument).strip('"')),))
                self.refer("call", at, "env", call)


class PrismaRules(Rules):
    lowering = PrismaLowering

    def package_of(self, path: str, facts: Facts) -> str:
        return f"prisma:{posixpath.dirname(path)}"

    def find_name(self, linker: Linker, file: File, name: e.Name) -> Value:
        return linker.bound(file, name.name) or linker.in_package(file.package, name.name) or ANY


RULES = PrismaRules()
