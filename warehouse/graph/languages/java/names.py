"""What a simple name means in Java: a member of an enclosing class, an import, or a package."""

import posixpath
from collections.abc import Iterator

from warehouse.graph.expressions import Either, Name
from warehouse.graph.facts import CLASS_KINDS
from warehouse.graph.languages.java import inheritance
from warehouse.graph.languages.java.lowering import IMPORTED, STATIC_IMPORTED
from warehouse.graph.languages.java.types import METHOD
from warehouse.graph.linking import generics, members
from warehouse.graph.linking.linker import Linker
from warehouse.graph.linking.project import File
from warehouse.graph.linking.rules import Rules
from warehouse.graph.linking.values import (
    ANY,
    Atom,
    External,
    Module,
    Object,
    Overloaded,
    Type,
    Value,
    union,
)

PACKAGE = "java:"
_STUBBED = ("java.lang", "java.util", "java.io", "java.nio")


def find_type(linker: Linker, file: File, name: Name) -> Value:
    """Falls back on a package of that name."""
    word, rules = name.name, file.rules
    for instance in _enclosing(linker, file, name.within):
        if found := inheritance.nested_type(linker, instance, word):
            return found
    if found := linker.bound(file, word) or linker.bound(file, IMPORTED + word):
        return found
    single, wildcards = _imports(linker, file, STATIC_IMPORTED + word), _imports(linker, file, "*")
    for owner in (*single, Module(file.package), *wildcards):
        if found := _type_in(linker, file, owner, word):
            return found
    if not word[:1].isupper():
        return (Module(PACKAGE + word),)
    return _type_from_outside(linker, rules, word, single or wildcards)


def _type_in(linker: Linker, user: File, owner: Atom, name: str) -> Value:
    match owner:
        case Module(package):
            return type_in_package(linker, package, name, user.path)
        case Type(Object() as instance):
            return inheritance.nested_type(linker, instance, name)
    return ()


def type_in_package(linker: Linker, package: str, name: str, user: str = "") -> Value:
    """Several modules may declare one class: the nearest is then on the user's class path."""
    files = linker.project.files_binding(package, name)
    if not files:
        return ()
    nearest = max(files, key=lambda file: len(posixpath.commonpath([file.path, user])))
    return linker.bound(nearest, name)


def _type_from_outside(linker: Linker, rules: Rules, name: str, imported: list[Atom]) -> Value:
    packages = [each.name for each in imported if type(each) is Module]
    foreign = [x.removeprefix(PACKAGE) for x in packages if not linker.project.has_package(x)]
    match stubbed := linker.library(rules, name):
        case (Type(Object(symbol)),):
            needs_import = "public" not in symbol.definition.flags  # How the stub marks java.lang.
            if not needs_import or any(each.startswith(_STUBBED) for each in foreign):
                return stubbed
    foreign.sort(key=lambda package: package.startswith("java."))
    candidates: list[Atom] = [External(package, f".{name}") for package in foreign]
    candidates += [each.then(f".{name}") for each in imported if type(each) is External]
    return union([tuple(candidates)]) or (External("java.lang", f".{name}"),)


def package_member(linker: Linker, rules: Rules, package: str, name: str, user: str = "") -> Value:
    if found := type_in_package(linker, package, name, user):
        return found
    dotted = package.removeprefix(PACKAGE)
    if not name[:1].isupper():
        return (Module(f"{package}.{name}" if dotted else PACKAGE + name),)
    stubbed = linker.library(rules, name) if dotted.startswith(_STUBBED) else ()
    return stubbed or (External(dotted, f".{name}"),)


def find_variable(linker: Linker, file: File, name: Name) -> Value:
    """Falls back on a type or a package, which may stand before a dot just as well."""
    word, rules = name.name, file.rules
    for instance in _enclosing(linker, file, name.within):
        if found := inheritance.field(linker, members.ancestry(linker, instance), word):
            return found
    single = _imports(linker, file, STATIC_IMPORTED + word)
    for owner in (*single, *_imports(linker, file, "*")):
        if type(owner) is Type:
            line = inheritance.line_of(linker, rules, owner.instance)
            if found := inheritance.field(linker, line, word):
                return found
    return linker.resolve(file, name)


def find_method(linker: Linker, file: File, name: Name) -> Value:
    word, rules = name.name, file.rules
    outside: list[Atom] = []
    for instance in _enclosing(linker, file, name.within):
        line = inheritance.line_of(linker, rules, instance)
        if found := inheritance.methods(linker, line, word, instance):
            return found
        outside += line
    plain = word.removesuffix(METHOD)
    single = _imports(linker, file, STATIC_IMPORTED + plain)
    wildcards = _imports(linker, file, "*")
    for owners in (single, wildcards):
        found = union(members.member(linker, rules, x, word) for x in owners if type(x) is Type)
        if options := tuple(inheritance.functions_in(found)):
            return found if len(found) == 1 else (Overloaded(options),)
        if single:
            return union(members.member(linker, rules, each, word) for each in single)
    externals = (each for each in (*outside, *wildcards) if type(each) is External)
    return union((each.then(f".{plain}"),) for each in externals) or ANY


def _enclosing(linker: Linker, file: File, key: str) -> Iterator[Object]:
    """The classes around a piece of code, innermost first."""
    while key and (symbol := file.symbol(key)):
        if symbol.definition.kind in CLASS_KINDS:
            yield generics.own_instance(linker, symbol)
        key = symbol.definition.parent


def _imports(linker: Linker, file: File, key: str) -> list[Atom]:
    listed = file.binding(key)
    options = listed.options if type(listed) is Either else ()
    return [atom for each in options for atom in linker.value(file, each)]
