"""Rust: modules are files or blocks, and crates are found through their manifests."""

import posixpath
import tomllib
from collections.abc import Iterator
from typing import Any

from warehouse.graph.expressions import NOTHING, Defined, Name
from warehouse.graph.languages.tagged import names
from warehouse.graph.languages.tagged.definitions import QueryLowering
from warehouse.graph.languages.tagged.lookups import Scope, bound, file_module, scopes
from warehouse.graph.languages.tagged.rules import ScopedRules
from warehouse.graph.languages.tagged.scopes import Dialect
from warehouse.graph.languages.tagged.selection import has_flag
from warehouse.graph.linking.linker import Linker
from warehouse.graph.linking.project import File, Project, Symbol
from warehouse.graph.linking.values import (
    ANY,
    Atom,
    External,
    Function,
    Module,
    Object,
    Type,
    Value,
)

_FOLDER_OWNERS = ("mod.rs", "lib.rs", "main.rs")
_STANDARD_CRATES = ("std", "core", "alloc")


class RustLowering(QueryLowering):
    dialect = Dialect(("rust.scm",), capitals_are_constants=True, constructor=names.CONSTRUCTOR)


class RustRules(ScopedRules):
    lowering = RustLowering
    family = "rust"
    callable_fields = False
    test_annotations = frozenset({"test", "rstest", "test_case", "wasm_bindgen_test"})

    def published_names(self, project: Project) -> Iterator[str]:
        return iter(_libraries(project))

    def find_module(self, linker: Linker, importer: File, specifier: str) -> Value:
        if not specifier.startswith("./"):
            roots: dict[str, str] = linker.memo.get("crates", {}, _libraries, linker.project)
            root = roots.get(specifier)
            return (root and file_module(linker, root)) or (External(specifier),)
        folder, name = posixpath.split(importer.path)
        if specifier.endswith(".rs"):
            return file_module(linker, folder, specifier) or ANY
        path = specifier[2:].replace(".", "/")
        folders = [] if name in _FOLDER_OWNERS else [importer.path.removesuffix(".rs")]
        if not folders or not _parent_file(linker, importer):  # A crate's root owns its folder.
            folders.append(folder)
        found = (file_module(linker, x, path + end) for x in folders for end in (".rs", "/mod.rs"))
        return next(filter(None, found), ANY)

    def find_name(self, linker: Linker, file: File, name: Name) -> Value:
        sort, bare = names.sort_and_name(name.name)
        for scope in scopes(file, name.within):
            if type(scope.holder) is Defined or not scope.key:
                module = linker.resolve(file, scope.holder) if scope.key else _module(file)
                found = self.members_of(linker, module[0], name.name)
                if found or sort != names.MACRO:  # Only macros reach into an inner module.
                    break
            elif scope.holder == NOTHING and (found := self._own(linker, scope, name.name)):
                return found
        else:
            return ANY
        if not found and sort in (names.TYPE, names.ANY_SORT) and bare[:1].islower():
            return self.find_module(linker, file, bare)
        return found or ANY

    def members_of(self, linker: Linker, atom: Atom, spelled: str) -> Value:
        match atom:
            case Module("", File() as file):  # A path that starts with `::`.
                return self.find_module(linker, file, names.sort_and_name(spelled)[1])
            case Module(_, File() as file):
                key = ""
            case Type(Object(symbol)) if symbol.definition.kind == "module":
                file, key = symbol.file, symbol.definition.key
            case _:
                return super().members_of(linker, atom, spelled)
        return linker.memo.get((atom, spelled), (), self._in_module, linker, file, key, spelled)

    def _in_module(self, linker: Linker, file: File, key: str, spelled: str) -> Value:
        scope = next(scopes(file, key), None)
        if scope is None:
            return ()
        match names.sort_and_name(spelled)[1]:
            case "self":
                return linker.resolve(file, scope.holder) if key else _module(file)
            case "super" if key:
                outer = next(x for x in scopes(file, scope.outer) if _is_module(x))
                return self._in_module(linker, file, outer.key, "self")
            case "super":
                parent = _parent_file(linker, file)
                return _module(parent) if parent else ANY
            case "crate":
                return _crate_root(linker, file)
        return self._own(linker, scope, spelled)

    def _own(self, linker: Linker, scope: Scope, spelled: str) -> Value:
        sort, name = names.sort_and_name(spelled)
        file, key = scope.file, scope.key
        definition = file.symbol(key) if _is_module(scope) else None
        prefix = definition.definition.qualified_name if definition else key
        found = bound(linker, file, names.joined(prefix, name))
        if sort in (names.TYPE, names.ANY_SORT):
            found += bound(linker, file, names.import_key(key, names.namespace_key(name)))
        # `mod spawn; use spawn::spawn;` must find the module without asking for the import.
        if sort != names.TYPE or not self.choose(found, sort):
            found += bound(linker, file, names.import_key(key, name))
        if found or name in _STANDARD_CRATES:
            return self.choose(found, sort)
        return self.through_wildcards(linker, scope, spelled)

    def declared(self, linker: Linker, owner: Symbol, name: str) -> list[Atom]:
        found = super().declared(linker, owner, name)
        inherent = [x for x in found if type(x) is Function and not has_flag(x, "implementation")]
        return [x for x in found if not (inherent and has_flag(x, "implementation"))]


def _is_module(scope: Scope) -> bool:
    return not scope.key or type(scope.holder) is Defined


def _module(file: File) -> Value:
    return (Module(file.path, file),)


def _parent_file(linker: Linker, file: File) -> File | None:
    """The file that says `mod name;`."""
    folder, name = posixpath.split(file.path.removesuffix("/mod.rs").removesuffix(".rs"))
    declaration = names.import_key("", names.namespace_key(name))
    for path in (f"{folder}.rs", *(posixpath.join(folder, owner) for owner in _FOLDER_OWNERS)):
        parent = linker.project.file(path)
        if parent and parent is not file and parent.binding(declaration):
            return parent
    return None


def _crate_root(linker: Linker, file: File) -> Value:
    seen = {file}
    while (parent := _parent_file(linker, file)) and parent not in seen:
        seen.add(file := parent)
    package, in_sources, rest = f"/{file.path}".rpartition("/src/")
    if not in_sources or rest in _FOLDER_OWNERS or rest.startswith("bin/"):
        return _module(file)
    sources = posixpath.join(package[1:], "src")  # Reached by `#[path]`, or from an inner module.
    return file_module(linker, sources, "lib.rs") or file_module(linker, sources, "main.rs") or ANY


def _libraries(project: Project) -> dict[str, str]:
    """Each library crate's root file, by the name that code calls it."""
    roots: dict[str, list[str]] = {}
    for path in project.named("Cargo.toml"):
        try:
            manifest = tomllib.loads(project.text(path) or "")
        except tomllib.TOMLDecodeError:
            continue
        name = _setting(manifest, "lib", "name") or _setting(manifest, "package", "name")
        source = _setting(manifest, "lib", "path") or "src/lib.rs"
        root = posixpath.normpath(posixpath.join(posixpath.dirname(path), source))
        if name and project.has_file(root):
            roots.setdefault(name.replace("-", "_"), []).append(root)
    return {name: paths[0] for name, paths in roots.items() if len(paths) == 1}


def _setting(manifest: dict[str, Any], table: str, key: str) -> str:
    section = manifest.get(table)
    value = section.get(key) if isinstance(section, dict) else None
    return value if isinstance(value, str) else ""


RULES = RustRules()
