"""Ruby: constants are found through the nesting, and methods through `self`."""

import posixpath
from collections.abc import Iterator

from warehouse.graph.expressions import Defined, Name
from warehouse.graph.facts import Definition
from warehouse.graph.languages.tagged import names
from warehouse.graph.languages.tagged.definitions import QueryLowering
from warehouse.graph.languages.tagged.lookups import (
    class_of,
    file_module,
    file_of,
    included,
    nearest,
    roots_holding,
    scopes,
)
from warehouse.graph.languages.tagged.rules import ScopedRules
from warehouse.graph.languages.tagged.scopes import Dialect
from warehouse.graph.languages.tagged.selection import has_flag, symbol_of
from warehouse.graph.linking.linker import Linker
from warehouse.graph.linking.project import File, Project
from warehouse.graph.linking.values import ANY, Atom, External, Function, Module, Type, Value, union

_LOAD_PATH = ("", "lib", "test", "spec")


class RubyLowering(QueryLowering):
    dialect = Dialect(("ruby.scm",), constructor="initialize", members_in_scope=True)


class RubyRules(ScopedRules):
    lowering = RubyLowering
    family = "ruby"
    constructor = "initialize"

    def is_test(self, path: str, definition: Definition) -> bool:
        name = posixpath.basename(path)
        in_test_file = name.startswith(("test_", "spec_")) or name.endswith(
            ("_test.rb", "_spec.rb")
        )
        is_named = definition.kind == "method" and definition.name.startswith("test_")
        return in_test_file and (is_named or "test" in definition.flags)

    def published_names(self, project: Project) -> Iterator[str]:
        paths = project.paths()
        gems = {posixpath.dirname(path) for path in paths if path.endswith(".gemspec")}
        libraries = {posixpath.join(gem, "lib") for gem in gems}
        for folder, name in map(posixpath.split, paths):
            if folder in libraries and name.endswith(".rb"):
                yield name.removesuffix(".rb")

    def find_module(self, linker: Linker, importer: File, specifier: str) -> Value:
        path = f"{specifier.removesuffix('.rb')}.rb"
        if path.startswith("./"):
            return file_module(linker, posixpath.dirname(importer.path), path) or ANY
        roots = [x for x in roots_holding(linker, path) if posixpath.basename(x) in _LOAD_PATH]
        root = nearest(roots, importer)
        return (External(specifier),) if root is None else file_module(linker, root, path)

    def find_name(self, linker: Linker, file: File, name: Name) -> Value:
        sort, bare = names.sort_and_name(name.name)
        nesting = list(scopes(file, name.within))
        if sort == names.CALL and not bare[:1].isupper():
            receivers = [x for scope in nesting[:1] for x in linker.value(file, scope.this)]
            found = union(self.members_of(linker, each, name.name) for each in receivers)
            return found or self.members_of(linker, Module("", file), name.name) or ANY
        classes = [
            x for s in nesting if type(s.holder) is Defined for x in linker.value(file, s.holder)
        ]
        for symbol in filter(None, map(symbol_of, classes)):
            if found := self.choose(self.declared(linker, symbol, bare), sort):
                return found
        inherited = self.members_of(linker, classes[0], name.name) if classes else ()
        return inherited or self.members_of(linker, Module("", file), name.name) or ANY

    def in_namespace(self, linker: Linker, module: Module, name: str) -> list[Atom]:
        """Constants are often autoloaded, but a top-level method must have been required."""
        found = super().in_namespace(linker, module, name)
        loaded = included(linker, module.file) if found and module.file else set()
        return [x for x in found if type(x) is not Function or file_of(x) in loaded]

    def applicable(self, atoms: list[Atom], receiver: Atom, sort: str) -> list[Atom]:
        """A class does not answer to its instances' methods, nor they to its own."""
        on_class = type(receiver) is Type
        owner = class_of(receiver.instance) if type(receiver) is Type else None
        methods = [x for x in atoms if type(x) is Function and has_flag(x, "static") == on_class]
        if owner and "self_extending" in owner.definition.flags and not methods:
            return atoms
        return [x for x in atoms if type(x) is not Function or x in methods]

    def bases(self, linker: Linker, owner: Atom) -> Value:
        """The last module to be included is searched first, and the superclass last."""
        return super().bases(linker, owner)[::-1]


RULES = RubyRules()
