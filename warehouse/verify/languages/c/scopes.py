"""What a file declares, scope by scope, and what a name means where it is written."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from tree_sitter import Node

from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.languages.c.dialects import Dialect
from warehouse.verify.languages.c.macros import Expansion
from warehouse.verify.languages.c.places import Place
from warehouse.verify.languages.c.syntax import (
    below,
    child,
    declared_name,
    function_declarator,
    is_static,
    parsed,
    path_of,
    text,
)
from warehouse.verify.languages.c.types import CType
from warehouse.verify.sources import Sources

Kind = Literal[
    "variable",
    "field",
    "function",
    "typedef",
    "struct",
    "enum",
    "enumerator",
    "namespace",
    "unsure",
]
_RECORDS = ("struct_specifier", "class_specifier", "union_specifier")
_DECLARATIONS = ("declaration", "field_declaration", "type_definition", "function_definition")


@dataclass(eq=False, slots=True)
class Entry:
    kind: Kind
    name: str
    node: Node
    declarator: Node | None
    scope: "Scope"
    inner: "Scope | None" = None


@dataclass(eq=False, slots=True)
class Scope:
    parent: "Scope | None" = None
    name: str = ""  # Qualified. A block has none.
    record: Node | None = None  # The class that it is.
    is_partial: bool = False  # It has members that we cannot see, which may hide any name.
    entries: dict[str, list[Entry]] = field(default_factory=lambda: defaultdict(list))
    bound: dict[str, Place | CType] = field(default_factory=dict)  # Locals, template arguments.
    fields: list[Entry] = field(default_factory=list)
    values: dict[str, int] = field(default_factory=dict)  # Of an enum, once worked out.

    def qualified(self, name: str) -> str:
        return f"{self.name}::{name}" if self.name else name

    def outwards(self) -> Iterator["Scope"]:
        yield self
        if self.parent:
            yield from self.parent.outwards()


class Unit:
    """A file with its macros expanded, and the headers beside it that we were given."""

    def __init__(self, sources: Sources, path: str, dialect: Dialect, focus: int = -1) -> None:
        self.path, self.dialect, self.scope = path, dialect, Scope()
        self.macros = Expansion(sources.texts, dialect.predefined)
        self.macros.read(path, focus)
        self.entries: list[Entry] = []
        self.opened: set[str] = set()  # What `using` brings in from namespaces other than std.
        self._from_std: set[str] = set()
        self._root, self._focus = parsed(
            dialect.grammar, bytes(self.macros.output), self.macros.focus
        )
        for node in self._root.named_children:
            self.declare(node, self.scope)

    def focused(self) -> Entry:
        for entry in self.entries:
            body = entry.node.child_by_field_name("body")
            if entry.kind == "function" and body and body.start_byte == self._focus:
                return entry
        raise UnsupportedError("a function that its macros or its place make unreadable")

    def line(self, node: Node) -> int:
        return self.macros.lines[node.start_point.row]

    def find(self, node: Node, scope: Scope, tag: str = "") -> list[Entry] | Place | CType:
        """An empty list if nothing that we see declares it."""
        *outer, name = path_of(node)
        if not outer:
            return self._unqualified(tag + name, node, scope)
        inner = self.scope_at(outer, node, scope)
        return self._members(inner, tag + name, node) if inner else []

    def standard_name(self, node: Node) -> str:
        """Of a name that `find` did not: as in `std::max`, if it is or may be in std."""
        path = path_of(node)
        is_used = path[0] not in ("", "std") and self.may_be_in_std(path[0])
        return "::".join(["std", *path] if is_used else filter(None, path))

    def may_be_in_std(self, name: str) -> bool:
        return bool(self._from_std & {"std", name})

    def scope_at(self, path: list[str], node: Node, scope: Scope) -> Scope | None:
        found = self.scope if not path[0] else _inner(self._unqualified(path[0], node, scope))
        for name in path[1:]:
            found = found and _inner(found.entries.get(name, []))
        return found

    def _unqualified(self, name: str, node: Node, scope: Scope) -> list[Entry] | Place | CType:
        for each in scope.outwards():
            if name in each.bound:
                return each.bound[name]
            if found := self._members(each, name, node):
                return found
            if each.is_partial and name != "std":
                raise UnsupportedError(f"`{name}`, which may be a member declared elsewhere")
        return []

    def _members(self, scope: Scope, name: str, node: Node) -> list[Entry]:
        if name in self.macros.unsure:
            raise UnsupportedError(f"the macro `{name}`")
        if name in self.opened:
            raise UnsupportedError(f"`{name}`, which `using` may bring in")
        found = scope.entries.get(name, [])
        # A class sees all its members, and a tag may be completed later.
        return [
            each
            for each in found
            if scope.record or each.kind == "struct" or each.node.start_byte <= node.start_byte
        ]

    def declare(self, node: Node, scope: Scope, is_sure: bool = True) -> None:
        match node.type:
            case "namespace_definition":
                self._declare_namespace(node, scope, is_sure)
            case "linkage_specification" | "declaration_list" | "template_declaration":
                for each in node.named_children:
                    self.declare(each, scope, is_sure)
            case "using_declaration":
                self._declare_using(node, scope)
            case "alias_declaration" | "namespace_alias_definition":
                is_plain = is_sure and node.type == "alias_declaration"
                self._add(
                    "typedef" if is_plain else "unsure", text(child(node, "name")), node, scope
                )
            case "enum_specifier":
                self._declare_enum(node, scope, is_sure)
            case kind if kind in _RECORDS:
                self._declare_record(node, scope, is_sure)
            case kind if kind in _DECLARATIONS:
                self._declare_names(node, scope, is_sure)
            case kind if kind.startswith(("preproc_if", "preproc_el", "ERROR", "friend_")):
                home = scope.parent if kind == "friend_declaration" else scope
                for each in node.named_children:
                    self.declare(each, home or scope, is_sure=False)

    def _add(
        self, kind: Kind, name: str, node: Node, scope: Scope, declarator: Node | None = None
    ) -> Entry:
        entry = Entry(kind, name, node, declarator, scope)
        scope.entries[name].append(entry)
        self.entries.append(entry)
        return entry

    def _declare_namespace(self, node: Node, scope: Scope, is_sure: bool) -> None:
        name = node.child_by_field_name("name")
        is_open = not name or node.children[0].type == "inline"
        for part in text(name).replace(" ", "").split("::") if name and not is_open else ():
            inner = _inner(scope.entries.get(part, [])) or Scope(scope, scope.qualified(part))
            self._add("namespace", part, node, scope).inner = inner
            scope = inner
        self.declare(child(node, "body"), scope, is_sure)

    def _declare_using(self, node: Node, scope: Scope) -> None:
        path = path_of(node.named_children[-1])
        if path[0] == "std":
            self._from_std.add(path[-1])
        elif node.children[1].type not in ("namespace", "enum"):
            self._add("unsure", path[-1], node, scope)
        elif inner := self.scope_at(path, node, scope):
            self.opened |= set(inner.entries)

    def _add_tag(self, kind: Kind, node: Node, scope: Scope, inner: Scope) -> None:
        name = node.child_by_field_name("name")
        plain = path_of(name)[-1] if name else ""
        names = [f"tag {plain or node.start_byte}", *[plain][: self.dialect.has_classes]]
        for each in filter(None, names):
            self._add(kind, each, node, scope).inner = inner

    def _declare_enum(self, node: Node, scope: Scope, is_sure: bool) -> None:
        if not (body := node.child_by_field_name("body")):
            return
        is_sure &= all(x.type == "enumerator" for x in body.named_children) and not node.has_error
        inner = Scope(scope, scope.qualified(_type_name(node)))
        self._add_tag("enum" if is_sure else "unsure", node, scope, inner)
        is_scoped = node.children[1].type in ("class", "struct")
        for each in (x for x in below(body) if x.type == "enumerator"):
            for home in (inner,) if is_scoped else (inner, self._home_of_tags(scope)):
                name = text(child(each, "name"))
                self._add("enumerator" if is_sure else "unsure", name, each, home).inner = inner

    def _declare_record(self, node: Node, scope: Scope, is_sure: bool) -> None:
        if not (body := node.child_by_field_name("body")):
            return
        has_bases = any(each.type == "base_class_clause" for each in node.children)
        is_template = bool(node.parent and node.parent.type == "template_declaration")
        inner = Scope(scope, scope.qualified(_type_name(node)), node, has_bases or is_template)
        is_sure &= node.type != "union_specifier" and not is_template
        self._add_tag("struct" if is_sure else "unsure", node, self._home_of_tags(scope), inner)
        for each in body.named_children:
            self.declare(each, inner, is_sure)

    def _home_of_tags(self, scope: Scope) -> Scope:
        return next(x for x in scope.outwards() if self.dialect.has_classes or not x.record)

    def _declare_names(self, node: Node, scope: Scope, is_sure: bool) -> None:
        declarators = node.children_by_field_name("declarator")
        if specifier := node.child_by_field_name("type"):
            self.declare(specifier, scope, is_sure)
            if scope.record and not declarators and not specifier.child_by_field_name("name"):
                scope.is_partial |= specifier.type in _RECORDS
        for declarator in declarators:
            if not (name := declared_name(declarator)):
                continue
            *outer, plain = path_of(name)
            home = self._home_of(outer, name, scope) if outer else scope
            kind: Kind = "field" if scope.record and not is_static(node) else "variable"
            if node.type == "type_definition":
                kind = "typedef"
            elif function_declarator(declarator):
                kind = "function"
            is_readable = is_sure and not node.has_error
            entry = self._add(kind if is_readable else "unsure", plain, node, home, declarator)
            if kind == "field":
                scope.fields.append(entry)

    def _home_of(self, path: list[str], node: Node, scope: Scope) -> Scope:
        try:
            found = self.scope_at(path, node, scope)
        except UnsupportedError:
            found = None
        return found or Scope(scope, "::".join(path), is_partial=True)


def _inner(found: list[Entry] | Place | CType) -> Scope | None:
    if not isinstance(found, list):
        raise UnsupportedError("a member of a template's argument")
    if found and not found[0].inner:
        raise UnsupportedError(f"a member of `{found[0].name}`")
    return found[0].inner if found else None


def _type_name(node: Node) -> str:
    """That of its typedef, if it has one: code that uses it rarely mentions the tag."""
    if node.parent and node.parent.type == "type_definition":
        first = node.parent.child_by_field_name("declarator")
        if first and first.type == "type_identifier":
            return text(first)
    name = node.child_by_field_name("name")
    return f"{node.children[0].type} {text(name) if name else node.start_byte}"
