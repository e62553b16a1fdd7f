"""How Java finds packages, names and members."""

import posixpath
from collections.abc import Iterator, Sequence
from pathlib import Path

from warehouse.graph import expressions as e
from warehouse.graph.facts import Definition, Facts
from warehouse.graph.languages.java import functional, inheritance, names, operators, overloads
from warehouse.graph.languages.java.lowering import JavaLowering
from warehouse.graph.languages.java.subtyping import boxed, library_name
from warehouse.graph.languages.java.types import CONSTRUCTOR, METHOD
from warehouse.graph.linking import calls, generics, members
from warehouse.graph.linking.linker import Linker
from warehouse.graph.linking.project import File, Project, Symbol
from warehouse.graph.linking.rules import Rules
from warehouse.graph.linking.values import (
    ANY,
    Atom,
    External,
    Function,
    Module,
    Object,
    Overloaded,
    Type,
    Value,
)

_TEST_ANNOTATIONS = {"Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate"}
_TEST_FILES = ("Test.java", "Tests.java", "TestCase.java")


class JavaRules(Rules):
    lowering = JavaLowering
    stub = Path(__file__).with_name("library.stub")
    stub_grammar = "java"
    string_type = "String"
    constructor = CONSTRUCTOR

    def package_of(self, path: str, facts: Facts) -> str:
        return names.PACKAGE + facts.package

    def is_test(self, path: str, definition: Definition) -> bool:
        if definition.kind != "method":
            return False
        annotations = (each.callee for each in definition.decorators if type(each) is e.Call)
        if any(
            isinstance(x, e.Name | e.Member) and x.name in _TEST_ANNOTATIONS for x in annotations
        ):
            return True
        is_runnable = "public" in definition.flags and not any(
            each.parameters for each in definition.signatures
        )
        return is_runnable and definition.name.startswith("test") and path.endswith(_TEST_FILES)

    def published_names(self, project: Project) -> Iterator[str]:
        sources = (x for x in project.paths() if x.endswith(".java") and "src/test/" not in x)
        one_per_folder = {posixpath.dirname(path): path for path in sorted(sources, reverse=True)}
        files = filter(None, map(project.file, one_per_folder.values()))
        return iter(sorted({file.facts.package for file in files} - {""}))

    def find_module(self, linker: Linker, importer: File, specifier: str) -> Value:
        found: Value = (Module(names.PACKAGE),)
        for step in specifier.split("."):
            if type(found[0]) is Module:
                found = names.package_member(linker, self, found[0].name, step, importer.path)
            else:
                found = members.member(linker, self, found[0], step) or ANY
        return found

    def find_name(self, linker: Linker, file: File, name: e.Name) -> Value:
        find = names.find_method if name.name.endswith(METHOD) else names.find_type
        return find(linker, file, name)

    def member(self, linker: Linker, atom: Atom, name: str) -> Value:
        plain = name.removesuffix(METHOD)
        if type(atom) is Module:
            return names.package_member(linker, self, atom.name, name) if name == plain else ANY
        receiver = atom.instance if type(atom) is Type else boxed(linker, self, atom)
        if name == plain and (found := inheritance.field_or_type(linker, self, receiver, name)):
            return found
        # Another repository's call arrives by its plain name, so that may be a method's too.
        line = inheritance.line_of(linker, self, receiver)
        if found := inheritance.methods(linker, line, plain + METHOD, receiver):
            return found
        if outside := next((each for each in line if type(each) is External), None):
            return (outside.then(f".{plain}"),)
        stubbed = next(filter(None, map(library_name, line)), "Object")
        return ANY if stubbed == "Object" else (External("", f".{stubbed}.{plain}"),)

    def linearize(self, lines: Sequence[Sequence[Atom]]) -> list[Atom]:
        """Classes first, and each interface before those that it extends."""
        backwards = members.without_repeats(x for line in reversed(lines) for x in reversed(line))
        backwards.reverse()
        return sorted(backwards, key=inheritance.is_interface)

    def choose_overload(
        self, linker: Linker, options: Sequence[Function], arguments: calls.Arguments
    ) -> Sequence[Function]:
        key = (arguments.file, arguments.call.arguments, tuple(options))
        return linker.memo.get(key, options, overloads.choose, options, arguments)

    def constructors(self, linker: Linker, instance: Object) -> Value:
        found = self.own_member(linker, instance.symbol, CONSTRUCTOR)
        if type(next(iter(found), None)) is Function:  # A record has one more, which is implied.
            found = (Overloaded(tuple(inheritance.functions_in(found))),)
        return generics.with_env(found, inheritance.env_of(linker, instance))

    def conforming(self, linker: Linker, atom: Atom, interface: Symbol) -> Object | None:
        if not functional.is_function(atom):
            return None
        return functional.as_interface(linker, self, atom, interface)

    def overrides(self, linker: Linker, method: Symbol, inherited: Symbol) -> bool:
        if method.definition.kind != "method" or inherited.definition.kind != "method":
            return False
        if not {"static", "private"}.isdisjoint(inherited.definition.flags):
            return False
        return inheritance.same_parameters(linker, Function(method), Function(inherited))

    def special(self, linker: Linker, file: File, expr: e.Special) -> Value:
        return operators.EVALUATE[expr.name](linker, file, *expr.operands)


RULES = JavaRules()
