"""Divides a file into declarations, each of which can change by itself."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Literal

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.normal.dialects.description import Dialect

# A `prototype` does nothing, as a docstring does not. `ambient` governs its whole file.
# A `frame` is the head of a namespace or of an `#if`.
Kind = Literal["function", "prototype", "type", "value", "statement", "import", "ambient", "frame"]
_NAME = re.compile(r"[\w$]+")
_NAME_KINDS = (
    "identifier",
    "identifier_pattern",
    "operator_name",
    "destructor_name",
    "primitive_type",
)


@dataclass(eq=False)
class Declaration:
    path: str
    kind: Kind
    nodes: list[Node]  # The last is itself. Those before are its attributes.
    names: tuple[str, ...] = ()
    name_nodes: tuple[Node, ...] = ()
    parent: "Declaration | None" = None  # The head of the class or frame that it is in.
    owner: str = ""  # The type whose member it is.
    members: tuple[Node, ...] = ()  # Of a head. They are no part of its form.
    tokens: tuple[str, ...] = ()  # Of an import: those that concern its name.
    turn: int = 0  # Of a head, among those with its names.

    @cached_property
    def text(self) -> str:
        return " ".join(self.tokens) or text_of(self.nodes[-1])

    @property
    def is_head(self) -> bool:
        return bool(self.members)

    @property
    def is_static(self) -> bool:
        return bool(re.match(r"(\w+ )*static ", self.text))

    @property
    def description(self) -> str:
        if self.kind in ("statement", "ambient") or not self.names:
            return f"line {self.nodes[-1].start_point[0] + 1} of {self.path}"
        return f"`{'.'.join(filter(None, (self.owner, self.names[0])))}`"

    def holds(self, node: Node) -> bool:
        whole = self.nodes[-1]
        return whole.start_byte <= node.start_byte and node.end_byte <= whole.end_byte

    def heads(self) -> Iterator["Declaration"]:
        each = self
        while each.parent:
            yield (each := each.parent)


def declarations_in(path: str, root: Node, dialect: Dialect) -> list[Declaration]:
    nodes = [root] if root.is_error else root.named_children
    found = list(_Divider(path, dialect).divide(nodes, None))
    turns: Counter[tuple[str, tuple[str, ...]]] = Counter()
    for each in found:
        if each.kind == "type" and dialect.layout.files_are_scopes:
            each.turn = turns[each.owner, each.names]
            turns[each.owner, each.names] += 1
    return found


@dataclass
class _Divider:
    path: str
    dialect: Dialect

    def divide(self, nodes: Iterable[Node], parent: Declaration | None) -> Iterator[Declaration]:
        layout, spelling, before = self.dialect.layout, self.dialect.spelling, []
        for node in nodes:
            if node.type.endswith("comment") or node.type == "hash_bang_line":
                if not spelling.directives.search(text := text_of(node)):
                    continue
                if layout.ambient.match(text):
                    yield Declaration(self.path, "ambient", [node], parent=parent)
                else:
                    before.append(node)
            elif node.type in layout.prefixes:
                before.append(node)
            elif node.type == "string" and spelling.is_erased(node):
                owner = parent.names[0] if parent else ""
                yield Declaration(self.path, "prototype", [node], ("__doc__",), (), parent, owner)
            elif not spelling.is_erased(node) and node.type not in self.dialect.flow.empty:
                yield from self._declarations([*before, node], parent)
                before = []

    def _declarations(self, nodes: list[Node], parent: Declaration | None) -> Iterator[Declaration]:
        layout, node = self.dialect.layout, nodes[-1]
        owner = (
            (parent.names or ("",))[0]
            if parent and parent.kind == "type"
            else parent.owner
            if parent
            else ""
        )
        found = Declaration(self.path, "statement", nodes, parent=parent, owner=owner)
        inner = self._unwrapped(node)
        if node.type in layout.imports and inner == node and not node.has_error:
            yield from self._imports(found)
            return
        if inner.type != "namespace_definition" and not inner.type.startswith("preproc_if"):
            found.name_nodes = tuple(self._names(node))
            found.names = tuple(dict.fromkeys(map(_spelled, found.name_nodes)))
        if node.type == "export_statement" and any(x.type == "default" for x in node.children):
            found.names += ("default",)
        if inner.type in layout.classes or inner.type in layout.frames:
            found.kind = "type" if inner.type in layout.classes else "frame"
            found.members = _members(inner)
        else:
            self._classify(found, inner)
        yield found
        yield from self.divide(found.members, found)

    def _classify(self, found: Declaration, inner: Node) -> None:
        layout, node = self.dialect.layout, found.nodes[-1]
        if node.is_error or (node.has_error and not found.names):
            found.names = tuple(set(_NAME.findall(found.text)))
        elif inner.type in self.dialect.scoping.functions and found.name_nodes:
            found.kind = "function"
            found.owner = found.owner or _owner_named_by(node, inner, found.name_nodes[0])
        elif inner.type in layout.types:
            found.kind = "type"
        elif not found.owner and layout.ambient.match(found.text):
            found.kind = "ambient"
        elif found.names and _is_prototype(inner):
            found.kind = "prototype"
        elif found.names:
            found.kind = "value"
            keys = (
                x.child_by_field_name("name") or x.child_by_field_name("key")
                for x in inner.named_children
                if inner.type == "object"
                and (x.child_by_field_name("value") or x).type in self.dialect.scoping.functions
            )
            found.names += tuple(_spelled(x) for x in keys if x)

    def _unwrapped(self, node: Node) -> Node:
        inner = list(_children_at(node, self.dialect.layout.wrappers))
        inner = [x for x in inner if not x.type.endswith("comment")]
        return self._unwrapped(inner[0]) if len(inner) == 1 else node

    def _names(self, node: Node) -> Iterator[Node]:
        if node.type.endswith(_NAME_KINDS) or node.type in (
            "operator_cast",
            "computed_property_name",
        ):
            yield node
        for child in _children_at(node, self.dialect.layout.naming):
            # `int x` declares no `int`, but `struct S {...} x` declares an `S`.
            is_type = child == node.child_by_field_name("type") and node.type.endswith(
                ("declaration", "definition")
            )
            if not is_type or child.child_by_field_name("body"):
                yield from self._names(child)

    def _imports(self, whole: Declaration) -> Iterator[Declaration]:
        for tokens in self._alternatives(whole.nodes[-1]):
            names = _bound_by(tokens, whole.nodes[-1].type)
            kind: Kind = "import" if names else "ambient"
            yield Declaration(
                self.path, kind, whole.nodes, names, (), whole.parent, whole.owner, tokens=tokens
            )

    def _alternatives(self, node: Node) -> list[tuple[str, ...]]:
        if node.type.endswith("comment") or node.type in ("(", ")", ",", ";", "line_continuation"):
            return [()]
        if not node.child_count or "string" in node.type:
            return [(text_of(node).replace("'", '"'),)]
        choices = list(_children_at(node, self.dialect.layout.alternatives))
        parts = [self._alternatives(x) if x not in choices[1:] else [()] for x in node.children]
        if choices:
            kept = [x for x in choices if not x.type.endswith("comment") and not _is_type_only(x)]
            parts[node.children.index(choices[0])] = [
                y for x in kept for y in self._alternatives(x)
            ] or [()]
        return [tuple(x for part in each for x in part) for each in product(*parts)]


def _bound_by(tokens: tuple[str, ...], kind: str) -> tuple[str, ...]:
    """The names that one import may bind. None, if it may bind any or is there for its effects."""
    if kind == "import_declaration" and tokens[-1][0] in '"`':  # A package's name is in its path.
        alias = tokens[-2]
        return (
            tuple(_NAME.findall(tokens[-1])[-3:])
            if alias == "import"
            else ()
            if alias in "._"
            else (alias,)
        )
    if "as" in tokens:
        return (tokens[tokens.index("as") + 1],)
    if "*" in tokens:
        return ()
    if kind == "import_statement" and not any(x[0] == '"' for x in tokens):
        return (tokens[1],)
    keywords = ("import", "export", "from", "self", "require", "with", "type")
    before = tokens[: tokens.index("from")] if "from" in tokens[1:] else tokens
    return tuple(x for x in before if _NAME.fullmatch(x) and x not in keywords)[-1:]


def _is_type_only(specifier: Node) -> bool:
    return bool(specifier.children) and specifier.children[0].type == "type"


def _children_at(node: Node, places: frozenset[str]) -> Iterator[Node]:
    kind = node.type
    for at, child in enumerate(node.children):
        role = node.field_name_for_child(at) or ""
        if child.is_named and (f"{kind}.{role}" in places or f"{kind}.*" in places):
            yield child


def _members(head: Node) -> tuple[Node, ...]:
    if body := head.child_by_field_name("body"):
        return (
            tuple(body.named_children) if body.type.endswith(("list", "body", "block")) else (body,)
        )
    own = [head.child_by_field_name(x) for x in ("name", "condition")]
    is_open = head.type.startswith(("preproc", "enum_body"))
    return tuple(x for x in head.named_children if x not in own) if is_open else ()


def _spelled(name: Node) -> str:
    return (
        text_of(name).partition("(")[0].strip() if name.type == "operator_cast" else text_of(name)
    )


def _is_prototype(node: Node) -> bool:
    declarator = node.child_by_field_name("declarator")
    while declarator and declarator.type in ("pointer_declarator", "reference_declarator"):
        declarator = declarator.named_children[-1]
    if not declarator or declarator.type != "function_declarator" or "=" in text_of(node):
        return False
    is_alone = len(node.children_by_field_name("declarator")) == 1
    return is_alone and declarator.children[0].type != "parenthesized_declarator"


def _owner_named_by(statement: Node, function: Node, name: Node) -> str:
    """Of a method that is written outside its type."""
    if receiver := function.child_by_field_name("receiver"):
        return "".join(_NAME.findall(text_of(receiver).partition("[")[0])[-1:])
    if name.parent and (scope := name.parent.child_by_field_name("scope")):
        return text_of(scope).partition("<")[0]
    prototype = re.match(r"([\w$]+)\.prototype\.", text_of(statement))
    return prototype[1] if prototype else ""
