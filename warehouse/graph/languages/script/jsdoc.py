"""What JSDoc comments declare: the types of parameters, results and variables, and named types."""

import re

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.expressions import UNKNOWN, Expr
from warehouse.graph.languages.script.annotations import AnnotationLowering
from warehouse.graph.languages.script.jsdoc_tags import Tag, tags_above, tags_before, tags_in
from warehouse.graph.languages.script.jsdoc_types import object_type, read_type
from warehouse.graph.languages.script.scopes import Scope
from warehouse.graph.languages.script.vocabulary import EXPORT, TYPE
from warehouse.graph.syntax import text_of

_DECLARES = re.compile(rb"@(?:typedef|callback|import)\b")
_IMPORTED_TYPE = re.compile(r"import\(['\"]([^'\"]+)['\"]\)(?:\.([\w$]+))?(<[\w$, ]+>)?")
_IMPORT = re.compile(
    r"(\*\s*as\s+)?([\w$]+)?[\s,]*(?:\{([^{}]*)\})?\s*from\s*['\"]([^'\"]+)['\"]",
)


class CommentLowering(AnnotationLowering):
    def tags_of(self, node: Node) -> list[Tag]:
        """Of a declaration. TypeScript ignores the types in comments."""
        return [] if self.is_typed else tags_above(self.source, node.start_byte)

    def inline_tags(self, node: Node) -> list[Tag]:
        """Of an expression or a parameter."""
        return [] if self.is_typed else tags_before(self.source, node.start_byte)

    def tagged(self, tags: list[Tag], kind: str, at: Node) -> Expr | None:
        for tag in tags:
            if tag.kind == kind and (found := read_type(self, tag.type, at)) is not UNKNOWN:
                return found
        return None

    def documented_type(self, node: Node) -> Expr | None:
        return self.tagged(self.tags_of(node), "type", node)

    def documented_parameters(self, tags: list[Tag], at: Node) -> dict[str, Expr]:
        """In their order, by which a destructured parameter finds its own."""
        return self._nested([tag for tag in tags if tag.kind == "param"], at)

    def declare_templates(self, tags: list[Tag], at: Node) -> tuple[Expr, ...]:
        """Bind each `@template` in the current scope, which the caller has opened for it."""
        declared = []
        for tag in tags:
            for name in tag.name.replace(",", " ").split() if tag.kind == "template" else ():
                bound = self.keep(name, read_type(self, tag.type, at))
                declared.append(e.TypeParameter(self._unique(f"{self.owner}<{name}>"), bound))
                self.scope.names[TYPE + name] = e.TypeOf(declared[-1])
        self.scope.type_parameters += tuple(declared)
        return tuple(declared)

    def _nested(self, tags: list[Tag], at: Node) -> dict[str, Expr]:
        """Types by name, where `options.limit` is a property of `options`."""
        found: dict[str, Expr] = {}
        for tag in tags:
            if "." in tag.name:
                continue
            found[tag.name] = read_type(self, tag.type, at)
            prefix = f"{tag.name}."
            inner = [
                x._replace(name=x.name[len(prefix) :]) for x in tags if x.name.startswith(prefix)
            ]
            if inner and found[tag.name] is UNKNOWN:
                found[tag.name] = object_type(self, self._nested(inner, at), at)
        return found

    def on_comment(self, node: Node) -> None:
        if self.is_typed or not _DECLARES.search(self.source, node.start_byte, node.end_byte):
            return
        tags = tags_in(text_of(node))
        templates = [tag for tag in tags if tag.kind == "template"]
        starts = [n for n, tag in enumerate(tags) if tag.kind in ("typedef", "callback", "import")]
        for start, end in zip(starts, [*starts[1:], len(tags)], strict=False):
            tag = tags[start]
            if tag.kind == "import":
                self._import_types(tag.type)
            elif tag.name:
                named = _alias(tag, templates) or self._typedef(tags[start:end], templates, node)
                self.bind(TYPE + tag.name, named)
                if self.scope is self.module:  # They are exported without saying so.
                    self.bindings[EXPORT + TYPE + tag.name] = named

    def _import_types(self, clause: str) -> None:
        if not (match := _IMPORT.match(clause)):
            return
        star, whole, listed, specifier = match.groups()
        module = e.Import(specifier)
        if whole and star:
            self.bind(whole, module)
        elif whole:
            self.bind(TYPE + whole, e.Member(module, TYPE + "default"))
        for words in filter(None, map(str.split, (listed or "").split(","))):
            self.bind(TYPE + words[-1], e.Member(module, TYPE + words[0]))

    def _typedef(self, tags: list[Tag], templates: list[Tag], at: Node) -> Expr:
        tag, outer, owner = tags[0], self.scope, self.owner
        # Its key is apart from that of a value with the same name.
        definition = self.define(TYPE + tag.name, "type", at, at, owner)
        definition.name, definition.line = tag.name, definition.line + tag.row
        definition.qualified_name = definition.qualified_name.replace(TYPE + tag.name, tag.name)
        definition.signature, definition.doc = f"@{tag.kind} {tag.name}", ""
        self.scope, self.owner = Scope(outer), definition.key
        definition.type_parameters = self.declare_templates(templates, at)
        definition.value = e.TypeOf(self._described(tags, at))
        self.scope, self.owner = outer, owner
        return e.Defined(definition.key)

    def _described(self, tags: list[Tag], at: Node) -> Expr:
        if tags[0].kind == "callback":
            named = self.documented_parameters(tags, at).items()
            parameters = tuple(e.Parameter(name, each, optional=True) for name, each in named)
            return e.Signature(parameters, self.tagged(tags, "returns", at) or UNKNOWN)
        if properties := [tag for tag in tags if tag.kind == "property"]:
            return object_type(self, self._nested(properties, at), at)
        return self.tagged(tags, "typedef", at) or self.tagged(tags, "type", at) or UNKNOWN


def _alias(tag: Tag, templates: list[Tag]) -> Expr | None:
    """`@typedef {import("x").Y} Y` is an import, and declares nothing of its own."""
    match = _IMPORTED_TYPE.fullmatch(tag.type)
    if match is None or (match[3] and not templates):
        return None
    module = e.Import(match[1])
    return e.Member(module, TYPE + match[2]) if match[2] else e.Special("require", (module,))
