"""Types, functions and variables: the last layer of the lowering."""

import re
from dataclasses import replace

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.expressions import UNKNOWN, Expr
from warehouse.graph.facts import CLASS_KINDS, FUNCTION_KINDS, Definition
from warehouse.graph.languages.tagged import names
from warehouse.graph.languages.tagged.captures import Mark
from warehouse.graph.languages.tagged.imports import ImportLowering
from warehouse.graph.languages.tagged.scopes import Frame
from warehouse.graph.languages.tagged.uses import last_name
from warehouse.graph.syntax import MOST_SIGNATURE_BYTES, text_of

ANONYMOUS = "<anonymous>"
_OPERATOR = re.compile(r"\boperator\b(?:\s*\(\)|[^(]+)|^[<>=]+$")
_ANNOTATION_SIGNS = ("@", "[", "#[")
_SIGIL = re.compile(r"^(?:\$|:(?!:))")


class QueryLowering(ImportLowering):
    labels: tuple[str, ...] = ()  # Annotations that wait for their definition.

    def end(self) -> None:
        for definition in self.definitions.values():
            own = e.Defined(definition.key)
            if definition.parent not in self.definitions:  # A namespace, or another file's type.
                definition.parent = ""
            elif definition.kind == "method":
                self.lists[f"{definition.parent}.*"].append(e.Text(definition.name))
            if {"open", "extensible"}.intersection(definition.flags):
                for base in definition.bases:
                    self._extend(definition.name, own, names.BASES, base)
                definition.bases = (e.Special("bases", (own,)),)
        super().end()

    def as_annotation(self, node: Node, mark: Mark) -> None:
        self.labels += tuple(map(last_name, mark.all("label")))

    def as_statics(self, node: Node, mark: Mark) -> None:
        outer = self.frame
        self.frame = replace(outer, flags=(*outer.flags, "static"))
        self.visit_children(node)
        self.frame = outer

    def as_mixin(self, node: Node, mark: Mark) -> None:
        bases = self._bases(mark)
        if self.frame.type_name and self.frame.definition:
            self.frame.definition.bases += bases

    def as_extension(self, node: Node, mark: Mark) -> None:
        with self.inside(self.frame, sees_locals=False):
            self.take(mark.one("outside"))
            receiver = mark.parts["receiver"][0]
            target, at = self.named(receiver, names.TYPE)
            self.taken.add(receiver.id)
            name = last_name(at or self.unwrap(receiver)[0])
            if at and target is not UNKNOWN:
                self.refer("type", at, name, target)
            bases = self._bases(mark)
            for base in bases:
                self._extend(name, target, names.BASES, base)
            frame = self._extension([name], target)
            frame.flags = ("implementation",) if bases else ()
            with self.inside(frame):
                self.visit_children(node)

    def as_define(self, node: Node, mark: Mark) -> None:
        kind = mark.role.partition(".")[2]
        for part in mark.all("outside"):
            self.take(part)
        # The pattern for any function also matches a test macro, under the macro's name.
        declarators = mark.parts["name"][:1] if mark.has("test") else mark.all("name")
        is_local = kind == "variable" and self.frame.is_code
        is_misread = mark.has("outermost") and self.frame.is_code  # `each(x) { … }`, a macro.
        if is_misread or (not declarators and kind not in ("class", "function")):
            self.visit_children(node)
        elif is_local or (kind == "field" and not self.frame.type_name):
            for declarator in declarators:
                self.bind_locals(declarator)
            self.visit_children(node)
        elif len(declarators) > 1:
            for declarator in declarators:
                self._declare(node, mark, kind, declarator, code=declarator)
        else:
            self._declare(node, mark, kind, mark.one("name"), code=node)

    def _declare(
        self, node: Node, mark: Mark, kind: str, declarator: Node | None, code: Node
    ) -> None:
        at, parameters = self.unwrap(declarator) if declarator else (node, None)
        flags = mark.flags()
        if parameters and kind in ("variable", "field"):
            kind, flags = "function", flags if "abstract" in flags else (*flags, "prototype")
        with self.inside(self._home(at, mark, kind) if declarator else self.frame):
            name = self._name(at, mark) if declarator else self._implied_name(kind)
            definition = self._define(name, kind, node, at, flags)
            labels, self.labels = (*self.labels, *map(last_name, mark.all("label"))), ()
            definition.decorators = tuple(map(e.Text, labels))
            if definition.kind in FUNCTION_KINDS:
                definition.signatures = (self._signature(parameters or mark.one("parameters")),)
            self._body(definition, mark, code)

    def _name(self, at: Node, mark: Mark) -> str:
        if mark.has("titled"):  # `it "works"`.
            return " ".join(self.take_text(at).replace(".", " ").split())
        return self._qualified(at)[-1]

    def _implied_name(self, kind: str) -> str:
        return (self.frame.type_name if kind == "function" else "") or ANONYMOUS

    def _qualified(self, at: Node) -> list[str]:
        text = self.take_text(at)
        if operator := _OPERATOR.search(text):  # Its signs are no separators or type arguments.
            return [*names.segments(text[: operator.start()])[:-1], operator[0].strip()]
        return names.segments(_SIGIL.sub("", text))

    def _home(self, at: Node, mark: Mark, kind: str) -> Frame:
        """The scope that a definition belongs to, which may not be the one it is written in."""
        if mark.has("global"):
            return self.top
        if receiver := mark.one("receiver"):
            path = names.segments(self.take_text(receiver).rstrip("?"))
            target = UNKNOWN if mark.has("detached") else self.path(path, names.TYPE)
            return self._extension(path[-1:], target)
        path = [] if mark.has("titled") else self._qualified(at)[:-1]
        if not path:
            return self.frame
        if kind in CLASS_KINDS:
            prefix = ".".join(filter(None, [self.frame.prefix if path[0] else "", *path]))
            return replace(self.frame, prefix=prefix)
        return self._extension(path, self.path(path, names.TYPE))

    def _extension(self, path: list[str], target: Expr) -> Frame:
        prefix = names.joined(self.frame.prefix, ".".join(filter(None, path)))
        return Frame(
            key=self._unique(names.namespace_key(prefix) + "extension"),
            prefix=prefix,
            holder=target if self.dialect.members_in_scope else UNKNOWN,
            this=UNKNOWN if target is UNKNOWN else e.Instance(target),
            type_name=path[-1],
            extends=target,
        )

    def _define(
        self, name: str, kind: str, node: Node, at: Node, flags: tuple[str, ...]
    ) -> Definition:
        frame = self.frame
        if kind == "function" and frame.type_name:
            constructs = name == (self.dialect.constructor or frame.type_name)
            kind = "constructor" if constructs else "method"
        if kind in ("variable", "field", "property") and "constant" in flags:
            kind = "constant"
        is_prototype = "prototype" in flags
        # A prototype's key must not push its definition's to "name~2".
        spelled = f"{name} prototype" if is_prototype else name
        definition = self.define(spelled, kind, node, at, frame.prefix)
        if definition.signature.startswith(_ANNOTATION_SIGNS):
            definition.signature = self._line_of(at)
        definition.flags = (*frame.flags, *flags, *(("hidden",) if is_prototype else ()))
        own, bound = e.Defined(definition.key), self.bound_name(name, kind)
        if "unlisted" in flags:  # No name leads to it.
            return definition
        if frame.extends:
            self._extend(frame.type_name, frame.extends, bound, own)
        else:
            self.lists[names.joined(frame.prefix, bound)].append(own)
        if frame.also_in:
            self.lists[names.joined(frame.also_in.prefix, bound)].append(own)
        if "extension" in flags:  # It is imported as if it had no receiver.
            self.lists[names.joined(frame.prefix.rpartition(".")[0], name)].append(own)
        return definition

    def _line_of(self, at: Node) -> str:
        start = at.start_byte - at.start_point[1]
        line = self.source[start : start + MOST_SIGNATURE_BYTES].partition(b"\n")[0]
        return " ".join(line.decode(errors="ignore").split()).rstrip("{; ")

    def _extend(self, type_name: str, target: Expr, name: str, addition: Expr) -> None:
        self.lists[names.extension_key(type_name, name)].append(e.Tuple((target, addition)))

    def _body(self, definition: Definition, mark: Mark, code: Node) -> None:
        outer, key = self.frame, definition.key
        if definition.kind in CLASS_KINDS:
            this: Expr = e.This(key)
            frame = Frame(key, definition.qualified_name, type_name=definition.name)
            is_in_scope = self.dialect.members_in_scope or mark.has("namespace")
            frame.holder = e.Defined(key) if is_in_scope else UNKNOWN
            frame.this = e.TypeOf(this) if mark.has("executed") else this
            frame.also_in = outer if mark.has("transparent") and not mark.has("scoped") else None
            if mark.has("namespace"):
                frame.type_name, frame.this = "", UNKNOWN
        else:
            frame = Frame(key, key, this=self._receiver(definition), is_code=True)
        frame.definition = definition
        owner, self.owner = self.owner, key
        definition.bases = self._bases(mark)
        self.owner = owner
        captures = self.dialect.nested_functions_capture or outer.extends is not None
        with self.inside(frame, captures):
            if aliased := mark.one("aliased"):
                definition.value = self.take(aliased)
            self.visit_children(code)

    def _receiver(self, definition: Definition) -> Expr:
        this = self.frame.this
        if definition.kind not in FUNCTION_KINDS:
            return this
        if self.frame.is_code and not self.dialect.nested_functions_capture:
            return UNKNOWN
        return this.of if type(this) is e.TypeOf and "static" not in definition.flags else this

    def _bases(self, mark: Mark) -> tuple[Expr, ...]:
        bases = []
        for node in mark.all("base"):
            bases.append(e.Instance(self.mention(node, names.TYPE, "inherit")))
            self.taken.add(node.id)
        return tuple(bases)

    def _signature(self, listed: Node | None) -> e.Signature:
        """A parameter's name here is its type as written, which tells overloads apart."""
        parameters = []
        for child in listed.children if listed else ():
            if self.role_of(child) == "parameter":
                mark = self.marks[child.id]
                shape = "".join("".join(map(text_of, mark.all("shape"))).split())
                optional, variadic = mark.has("optional"), mark.has("variadic")
                parameters.append(e.Parameter(shape, UNKNOWN, optional, variadic))
        return e.Signature(tuple(parameters), UNKNOWN)
