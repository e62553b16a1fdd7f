"""Namespaces, and the ways of bringing names and files into scope."""

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.languages.tagged import names
from warehouse.graph.languages.tagged.captures import Mark
from warehouse.graph.languages.tagged.scopes import Frame
from warehouse.graph.languages.tagged.uses import UseLowering
from warehouse.graph.syntax import text_of


class ImportLowering(UseLowering):
    import_prefix: tuple[str, ...] = ()

    def as_namespace(self, node: Node, mark: Mark) -> None:
        outer, name, body = self.frame, mark.one("name"), mark.one("body")
        if body is None:
            self.frame = self.top
        prefix, flags = self.frame.prefix, (*outer.flags, *mark.flags())
        path = names.segments(self.take_text(name)) if name else []
        for position, segment in enumerate(path, 1):
            prefix = names.joined(prefix, segment)
            self.bindings[names.namespace_key(prefix)] = e.NOTHING
            if self.dialect.nested_namespaces or position == len(path):
                frame = Frame(prefix, prefix, names.namespace(prefix), flags=flags)
                self.frame = self.recorded(frame, self.frame.key)
        if not path:
            self.frame = Frame(outer.key, outer.prefix, outer.holder, flags=flags)
        self.visit_children(node)
        if body:
            self.frame = outer

    def as_import_group(self, node: Node, mark: Mark) -> None:
        outer = self.import_prefix
        self.import_prefix += tuple(names.segments(self.take_text(mark.parts["target"][0])))
        self.visit_children(node)
        self.import_prefix = outer

    def as_import(self, node: Node, mark: Mark) -> None:
        target, alias = mark.one("target"), mark.one("alias")
        path = [*self.import_prefix, *(names.segments(text_of(target)) if target else ())]
        if not any(path):
            return
        if self.dialect.absolute_imports:
            expr: e.Expr = e.Import(".".join(filter(None, path)))
        else:
            expr = self.path(path, names.TYPE if mark.has("wildcard") else names.ANY_SORT)
        name = names.WILDCARD if mark.has("wildcard") else text_of(alias) if alias else path[-1]
        is_global = mark.has("global") and mark.has("wildcard")
        key = names.GLOBAL_WILDCARDS if is_global else names.import_key(self.frame.key, name)
        self.lists[key].append(expr)
        imported = e.Special("wildcard" if mark.has("wildcard") else "imported", (expr,))
        self.refer("import", target or node, path[-1], imported)

    def as_include(self, node: Node, mark: Mark) -> None:
        target = mark.parts["target"][0]
        path = text_of(target).strip("<>")
        expr = e.Import(f"./{path.lstrip('/')}" if mark.has("relative") else path)
        self.lists[names.INCLUDES].append(expr)
        self.refer("import", target, path, expr)

    def as_submodule(self, node: Node, mark: Mark) -> None:
        at, target = mark.parts["name"][0], mark.one("target")
        name = text_of(at)
        path = text_of(target) if target else names.joined(self.frame.prefix, name)
        expr = e.Import(f"./{path}")
        self.lists[names.import_key(self.frame.key, names.namespace_key(name))].append(expr)
        self.refer("import", at, name, expr)
