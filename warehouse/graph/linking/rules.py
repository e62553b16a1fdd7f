"""All that linking needs to know about a language. Each language overrides what differs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from warehouse.graph.expressions import Either, Name, Special
from warehouse.graph.facts import Definition, Facts
from warehouse.graph.linking import calls, members
from warehouse.graph.linking.values import (
    ANY,
    Atom,
    External,
    Function,
    Module,
    Object,
    Slot,
    Value,
)

if TYPE_CHECKING:
    from warehouse.graph.linking.linker import Linker
    from warehouse.graph.linking.project import File, Project, Symbol
    from warehouse.graph.lowering import Lowering


class Rules:
    """Methods may learn about other files only through `Project` and `File`, which record it."""

    lowering: ClassVar[type[Lowering]]
    # The part of the standard library whose types matter, written in the language itself.
    stub: ClassVar[Path | None] = None
    stub_grammar: ClassVar[str] = ""
    string_type: ClassVar[str] = ""  # These two are names in the stub.
    tuple_type: ClassVar[str] = ""
    constructor: ClassVar[str] = ""  # These two are names of members.
    call_method: ClassVar[str] = ""
    # Whether a class may implement an interface without naming it.
    structural_interfaces: ClassVar[bool] = False
    calling_a_type_converts: ClassVar[bool] = False  # Rather than constructs.

    def package_of(self, path: str, facts: Facts) -> str:
        """A name, unique across languages, for files that share one namespace; else ""."""
        return ""

    def is_test(self, path: str, definition: Definition) -> bool:
        return False

    def published_names(self, project: Project) -> Iterator[str]:
        """The import specifiers, or their prefixes, by which other repositories use this one."""
        return iter(())

    def find_module(self, linker: Linker, importer: File, specifier: str) -> Value:
        """For another repository's import, `importer` is an empty file at the root."""
        return (External(specifier),)

    def find_name(self, linker: Linker, file: File, name: Name) -> Value:
        found = self.top_level(linker, file, name.name) or linker.library(self, name.name)
        return found or ANY

    def top_level(self, linker: Linker, file: File, name: str) -> Value:
        """What the file itself binds, or else what its star imports do. Empty if neither."""
        if found := linker.bound(file, name):
            return found
        stars = file.binding("*")
        for star in stars.options if type(stars) is Either else ():
            for module in linker.value(file, star):
                if type(module) is Module and (found := self.star_member(linker, module, name)):
                    return found
        return ()

    def star_member(self, linker: Linker, module: Module, name: str) -> Value:
        return members.of_module(linker, self, module, name)

    def module_member(self, linker: Linker, module: Module, name: str) -> Value:
        """Empty if there is none."""
        if module.file:
            return self.top_level(linker, module.file, name)
        return linker.in_package(module.name, name)

    def own_member(self, linker: Linker, owner: Symbol, name: str) -> Value:
        """What a class declares itself. Empty if it does not."""
        return linker.bound(owner.file, f"{owner.definition.key}.{name}")

    def member(self, linker: Linker, atom: Atom, name: str) -> Value:
        return members.of_atom(linker, self, atom, name)

    def linearize(self, lines: Sequence[Sequence[Atom]]) -> list[Atom]:
        """The order in which ancestors are searched, given each base's own line."""
        return members.without_repeats(atom for line in lines for atom in line)

    def choose_overload(
        self, linker: Linker, options: Sequence[Function], arguments: calls.Arguments
    ) -> Sequence[Function]:
        """Several mean that the call is ambiguous: its edges are then only possible."""
        return [
            option
            for option in options
            if any(map(arguments.fit_count, option.symbol.definition.signatures))
        ] or options

    def constructors(self, linker: Linker, instance: Object) -> Value:
        return self.member(linker, instance, self.constructor) if self.constructor else ()

    def conforming(self, linker: Linker, atom: Atom, interface: Symbol) -> Object | None:
        """`atom` as an instance of an interface that it does not name, as a lambda may be."""
        return None

    def is_built_with(self, file: File, other: File) -> bool:
        """Of a call's several targets, those in files that are not are only possible."""
        return True

    def overrides(self, linker: Linker, method: Symbol, inherited: Symbol) -> bool:
        """Whether `method` replaces one of the same name in an ancestor."""
        return True

    def slot_value(self, linker: Linker, slot: Slot, value: Value) -> Value:
        """What reading a variable or field gives, if not the value it holds."""
        return value

    def special(self, linker: Linker, file: File, expr: Special) -> Value:
        return ANY
