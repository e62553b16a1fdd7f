"""How Go finds packages, names and members."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from warehouse.graph import expressions as e
from warehouse.graph.facts import Definition, Facts
from warehouse.graph.languages.go import builds, modules, operators
from warehouse.graph.languages.go.lowering import (
    IMPORTED_AS,
    PACKAGE_NAME,
    PLAIN_IMPORTS,
    GoLowering,
)
from warehouse.graph.linking import generics, members
from warehouse.graph.linking.linker import Linker
from warehouse.graph.linking.project import File, Project, Symbol
from warehouse.graph.linking.rules import Rules
from warehouse.graph.linking.values import (
    ANY,
    Atom,
    External,
    Generic,
    Module,
    Object,
    Row,
    Type,
    Value,
    union,
)

_TEST_NAME = re.compile(r"(?!TestMain$)(Test|Benchmark|Fuzz|Example)(?![a-z])")
_BUILT_IN = re.compile(
    r"cap|clear|close|complex|copy|delete|imag|len|panic|print(ln)?|real|recover"
)


class GoRules(Rules):
    lowering = GoLowering
    stub = Path(__file__).with_name("library.stub")
    stub_grammar = "go"
    string_type = "string"
    structural_interfaces = True
    calling_a_type_converts = True

    def package_of(self, path: str, facts: Facts) -> str:
        package = modules.package_in(posixpath.dirname(path))
        is_external_test = facts.package.endswith("_test") and _is_test_file(path)
        is_importable = facts.package not in ("main", "") and not is_external_test
        return package if is_importable else f"{package}:{facts.package}"

    def is_test(self, path: str, definition: Definition) -> bool:
        is_function = definition.kind in ("function", "method")  # Methods, for test suites.
        return is_function and _is_test_file(path) and bool(_TEST_NAME.match(definition.name))

    def published_names(self, project: Project) -> Iterator[str]:
        for root in modules.module_roots(project):
            if not root.seen_from and "testdata" not in root.folder.split("/"):
                yield root.prefix

    def find_module(self, linker: Linker, importer: File, specifier: str) -> Value:
        package = modules.find_package(linker.project, importer.path, specifier)
        if package is None:
            return (External(specifier),)
        return (Module(package),)

    def find_name(self, linker: Linker, file: File, name: e.Name) -> Value:
        word = name.name
        found = (
            linker.bound(file, word)
            or linker.bound(file, IMPORTED_AS + word)
            or _declared(linker, file.package, word, _is_test_file(file.path))
            or _plain_import(linker, file, word)
            or self.top_level(linker, file, word)
            or linker.library(self, word)
            or _dot_imported_from_outside(linker, file, word)
        )
        return found or ((External("", f".{word}"),) if _BUILT_IN.fullmatch(word) else ANY)

    def module_member(self, linker: Linker, module: Module, name: str) -> Value:
        return _declared(linker, module.name, name, True) if name[:1].isupper() else ()

    def own_member(self, linker: Linker, owner: Symbol, name: str) -> Value:
        file, key = owner.file, f"{owner.definition.key}.{name}"
        if (found := linker.bound(file, key)) or owner.definition.parent or not file.path:
            return found
        # A file that declares the type again is for another build, and so are its methods.
        files = linker.project.files_binding(file.package, key)
        return union(linker.bound(x, key) for x in files if not x.binding(owner.definition.key))

    def member(self, linker: Linker, atom: Atom, name: str) -> Value:
        match atom:
            case External(module, "") if modules.is_standard(module):
                stubbed = linker.library(self, f"{posixpath.basename(module)}_{name}")
                return stubbed or super().member(linker, atom, name)
            case Type(instance):
                return members.member(linker, self, instance, name)
            case Generic(_, inner) | Row((inner, *_)):
                return union(members.member(linker, self, each, name) for each in inner) or ANY
            case Object():
                return self._promoted(linker, atom, name)
        return super().member(linker, atom, name)

    def _promoted(self, linker: Linker, instance: Object, name: str) -> Value:
        """The member at the shallowest depth of embedding."""
        level: list[Atom] = [instance]
        seen: set[Symbol] = set()
        outside: list[External] = []
        while level:
            deeper: list[Atom] = []
            for atom in level:
                if type(atom) is External:
                    outside.append(atom)
                elif type(atom) is Object and (symbol := atom.symbol) not in seen:
                    seen.add(symbol)
                    env = generics.bind_parameters(linker, symbol, atom.arguments)
                    if found := self.own_member(linker, symbol, name):
                        return generics.with_env(found, env)
                    for base in symbol.definition.bases:
                        deeper += generics.substitute(linker.value(symbol.file, base), env)
            level = deeper
        return tuple(each.then(f".{name}") for each in outside) or ANY

    def is_built_with(self, file: File, other: File) -> bool:
        return builds.are_built_together(file, other)

    def overrides(self, linker: Linker, method: Symbol, inherited: Symbol) -> bool:
        """Embedding is not inheritance: only an interface's method dispatches."""
        owner = inherited.file.symbol(inherited.definition.parent)
        return owner is not None and owner.definition.kind == "interface"

    def special(self, linker: Linker, file: File, expr: e.Special) -> Value:
        return operators.EVALUATE[expr.name](linker, file, *expr.operands)


def _is_test_file(path: str) -> bool:
    return path.endswith("_test.go")


def _declared(linker: Linker, package: str, name: str, sees_tests: bool) -> Value:
    """Several, if build tags choose between them."""
    files = linker.project.files_binding(package, name)
    built = [file for file in files if not _is_test_file(file.path)]
    return union(linker.bound(file, name) for file in built or (files if sees_tests else ()))


def _plain_import(linker: Linker, file: File, name: str) -> Value:
    """An import without an alias goes by the name that the package gives itself."""
    imports = file.binding(PLAIN_IMPORTS)
    likely: Value = ()
    for each in imports.items if type(imports) is e.Tuple else ():
        match value := linker.value(file, each):
            case (Module(package),) if linker.project.files_binding(package, PACKAGE_NAME + name):
                return value
            case (External(path),) if name in (modules.usual_name(path), posixpath.basename(path)):
                likely = likely or value
    return likely


def _dot_imported_from_outside(linker: Linker, file: File, name: str) -> Value:
    dots = file.binding("*") if name[:1].isupper() else None
    packages = linker.value(file, dots) if dots else ()
    return tuple(each.then(f".{name}") for each in packages if type(each) is External)


RULES = GoRules()
