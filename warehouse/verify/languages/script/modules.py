"""What the names around a function mean."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from warehouse.graph.languages import language_of
from warehouse.graph.syntax import line_of, text_of
from warehouse.verify.languages import PACKAGES
from warehouse.verify.languages.script import syntax
from warehouse.verify.languages.script.syntax import around, bare, child, has, parts, walk
from warehouse.verify.sources import Site, Sources

_CONSTANT_PARTS = {
    *("number", "string", "string_fragment", "escape_sequence", "true", "false", "null"),
    *("unary_expression", "binary_expression", "parenthesized_expression", "comment"),
}
_NAMED = {
    *syntax.DECLARED_FUNCTIONS,
    *syntax.CLASSES,
    *("enum_declaration", "internal_module", "module"),
}
_MEMBERS = ("method_definition", "field_definition", "public_field_definition")


class Declared(NamedTuple):
    node: Node  # A declarator, function, class, enum, import or parameter.
    depth: int  # Of its scope, which is 0 for the file.
    is_constant: bool
    is_alone: bool


class Module:
    def __init__(self, sources: Sources, path: str, grammar: str) -> None:
        self.sources, self.path = sources, path
        self.root = sources.root(path, grammar)
        self._scopes: dict[int, dict[str, list[Node]]] = {}
        self._others: dict[str, Module] = {}

    @cached_property
    def assigned(self) -> set[str]:
        return syntax.assigned_in(self.root)

    @cached_property
    def members(self) -> dict[str, list[Node]]:
        """Methods, accessors and fields of every class and object literal, by name."""
        found = defaultdict(list)
        for each in walk(self.root):
            if each.type in _MEMBERS:
                name = each.child_by_field_name("name") or child(each, "property")
                found[text_of(name).strip("'\"")].append(each)
        return dict(found)

    @cached_property
    def written_properties(self) -> set[str]:
        writes = (x for x in walk(self.root) if x.type.endswith("assignment_expression"))
        targets = (bare(child(x, "left")) for x in writes)
        return {text_of(child(x, "property")) for x in targets if x.type == "member_expression"}

    def is_method(self, name: str) -> bool:
        return any(x.type == "method_definition" for x in self.members.get(name, ()))

    def is_strict(self, node: Node) -> bool:
        scopes = [node, *around(node)]
        bodies = [self.root, *(child(x, "body") for x in scopes if x.type in syntax.FUNCTIONS)]
        return (
            has(self.root, "import_statement", "export_statement")
            or any(x.type in syntax.CLASSES for x in scopes)
            or any(text_of(x)[1:11] == "use strict" for body in bodies for x in parts(body)[:1])
        )

    def declared(self, name: str, at: Node) -> Declared | None:
        """What `name` means just outside the function or declaration `at`."""
        if at.type == "function_expression" and _name_of(at) == name:
            return Declared(at, len([*around(at)]), True, True)
        scopes = [*around(at)]
        for height, scope in enumerate(scopes, 1):
            if scope.id not in self._scopes:
                self._scopes[scope.id] = defaultdict(list)
                for each, node in _declarations(scope):
                    self._scopes[scope.id][each].append(node)
            if nodes := self._scopes[scope.id].get(name):
                is_constant = bool(nodes[0].parent and has(nodes[0].parent, "const"))
                return Declared(nodes[0], len(scopes) - height, is_constant, len(nodes) == 1)
        return None

    def constant(self, name: str, at: Node, depth: int = 0) -> Node | None:
        """The expression of a `const` that is made of literals and other such constants."""
        found = self.declared(name, at)
        value = _value_of(found.node) if found and found.is_constant and depth < 8 else None
        if not value:
            return None
        for each in walk(bare(value)):
            if each.type == "identifier" and self.constant(text_of(each), value, depth + 1):
                continue
            if each.type not in _CONSTANT_PARTS:
                return None
        return value

    def function(self, name: str, at: Node) -> Node | None:
        """The function that `name` always means."""
        found = self.declared(name, at)
        if not found or not found.is_alone or (name in self.assigned and not found.is_constant):
            return None
        if found.node.type in ("function_declaration", "function_expression"):
            return found.node
        holder = next((x for x in around(found.node) if "_declaration" not in x.type), self.root)
        is_sure = found.is_constant or holder.type in ("program", "export_statement")
        value = _value_of(found.node) if is_sure else None
        return bare(value) if value and bare(value).type in syntax.CALLBACKS else None

    def imported_function(self, name: Node) -> "tuple[Module, Node] | None":
        """Where the graph says that a call of this name goes."""
        site = self.sources.callees.get(Site(self.path, line_of(name), text_of(name)))
        language = site and site.path in self.sources.texts and language_of(site.path)
        if not site or not language or PACKAGES.get(language.grammar) != "script":
            return None
        if site.path not in self._others:
            self._others[site.path] = Module(self.sources, site.path, language.grammar)
        other = self._others[site.path]
        function = (
            other.function(site.name, other.root.children[0]) if other.root.children else None
        )
        if not function or function.has_error or site.path == self.path:
            return None
        is_there = line_of(function) - 1 <= site.line <= function.end_point[0] + 1
        return (other, function) if is_there else None

    def method(self, name: str, caller: Node) -> Node | None:
        """The method that `this.name` means in `caller`, if nothing overrides it."""
        namesakes = self.members.get(name, [])
        if len(namesakes) != 1 or name in self.written_properties | (
            self.sources.overridden or set()
        ):
            return None
        method, before = namesakes[0], namesakes[0].prev_named_sibling
        while before and before.type == "comment":
            before = before.prev_named_sibling
        is_decorated = has(method, "decorator") or (before and before.type == "decorator")
        is_beside = method.parent == caller.parent and has(method, "static") == has(
            caller, "static"
        )
        is_method = method.type == "method_definition" and name != "constructor"
        return method if is_method and is_beside and not is_decorated else None

    def enum_member(self, name: str, member: str, at: Node) -> float | str | None:
        found = self.declared(name, at)
        if not found or found.node.type != "enum_declaration" or not found.is_alone:
            return None
        value: float | str | None = -1.0
        for each in parts(child(found.node, "body")):
            if each.type != "enum_assignment":
                value = value + 1 if isinstance(value, float) else None
            elif (given := child(each, "value")).type == "string":
                value = syntax.units_of(text_of(given)[1:-1])
            else:
                is_decimal = re.fullmatch(r"0|-?[1-9]\d{0,14}", text_of(given))
                value = float(text_of(given)) if is_decimal else None
            if syntax.key_of(each.child_by_field_name("name") or each) == member:
                return value
        return None


def _name_of(node: Node) -> str:
    name = node.child_by_field_name("name")
    return text_of(name).partition(".")[0] if name else ""


def _value_of(node: Node) -> Node | None:
    is_simple = node.type == "variable_declarator" and child(node, "name").type == "identifier"
    return node.child_by_field_name("value") if is_simple else None


def _declarations(scope: Node) -> Iterator[tuple[str, Node]]:
    if scope.type in ("function_expression", "generator_function", "class"):
        yield _name_of(scope), scope
    if scope.type in syntax.FUNCTIONS:
        for each in syntax.parameters_of(scope):
            yield from ((name, each) for name in syntax.bound_by(each))
    elif scope.type == "catch_clause" or (
        scope.type == "for_in_statement" and has(scope, "let", "const")
    ):
        pattern = scope.child_by_field_name("parameter") or scope.child_by_field_name("left")
        yield from ((name, scope) for name in (syntax.bound_by(pattern) if pattern else ()))
    elif scope.type in ("program", "statement_block", "switch_body", "for_statement"):
        holder = scope.parent.type if scope.parent else "module"
        if holder in (*syntax.FUNCTIONS, "module", "internal_module", "class_static_block"):
            yield from syntax.hoisted_in(scope)
        for each in parts(scope):
            yield from _declared_by(each)


def _declared_by(node: Node) -> Iterator[tuple[str, Node]]:
    if node.type in _NAMED - {"class"}:
        yield _name_of(node), node
    elif node.type == "lexical_declaration":
        for each in parts(node):
            yield from ((name, each) for name in syntax.bound_by(child(each, "name")))
    elif node.type in ("import_statement", "import_alias"):
        for each in walk(node):
            is_renamed = each.next_sibling and each.next_sibling.type == "as"
            if each.type == "identifier" and not is_renamed:
                yield text_of(each), node
    elif node.type in ("export_statement", "expression_statement", "switch_case", "switch_default"):
        for each in parts(node):
            yield from _declared_by(each)
