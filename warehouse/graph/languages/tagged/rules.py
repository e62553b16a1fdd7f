"""Looks names up through scopes, namespaces and classes.

All the files of a family are one package, whose keys are qualified names. So a namespace, a
reopened class and a block of members in another file are each one look-up.
"""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from warehouse.graph import expressions as e
from warehouse.graph.facts import Definition, Facts
from warehouse.graph.languages.tagged import names
from warehouse.graph.languages.tagged.lookups import Scope, bound, class_of, file_of, listed, scopes
from warehouse.graph.languages.tagged.names import CALL, TYPE, sort_and_name, wanted
from warehouse.graph.languages.tagged.selection import has_flag, select, shape_of, symbol_of
from warehouse.graph.linking import calls, members
from warehouse.graph.linking.linker import Linker
from warehouse.graph.linking.project import File, Symbol
from warehouse.graph.linking.rules import Rules
from warehouse.graph.linking.values import (
    ANY,
    ANYTHING,
    Atom,
    External,
    Function,
    Module,
    Object,
    Parent,
    Slot,
    Type,
    Value,
    union,
)


class ScopedRules(Rules):
    """A namespace is a `Module` whose file is the one that looks into it."""

    family: ClassVar[str]
    constructor = names.CONSTRUCTOR
    overloads: ClassVar[bool] = False
    callable_fields: ClassVar[bool] = True  # Whether `a.b()` can call what a field holds.
    test_annotations: ClassVar[frozenset[str]] = frozenset()

    def package_of(self, path: str, facts: Facts) -> str:
        return f"{self.family}:"

    def is_test(self, path: str, definition: Definition) -> bool:
        labels = {each.value for each in definition.decorators if type(each) is e.Text}
        is_marked = "test" in definition.flags or not labels.isdisjoint(self.test_annotations)
        return is_marked and definition.kind in ("function", "method")

    def find_module(self, linker: Linker, importer: File, specifier: str) -> Value:
        """A qualified name, from the root."""
        found: Value = (Module("", importer),)
        *path, last = names.segments(specifier)
        for step in [*(wanted(TYPE, name) for name in path), last]:
            found = union(self.members_of(linker, atom, step) for atom in linker.force(found))
        return found or (External(specifier),)

    def find_name(self, linker: Linker, file: File, name: e.Name) -> Value:
        for scope in scopes(file, name.within):
            if found := self.in_scope(linker, scope, name.name):
                return found
        return ANY

    def in_scope(self, linker: Linker, scope: Scope, spelled: str) -> Value:
        sort, name = sort_and_name(spelled)
        imported = bound(linker, scope.file, names.import_key(scope.key, name))
        if found := self.choose(self.usable_alone(imported, sort), sort):
            return found
        if scope.holder == e.NOTHING:
            found = self.choose(bound(linker, scope.file, names.joined(scope.key, name)), sort)
        else:
            holders = linker.value(scope.file, scope.holder)
            found = union(self.members_of(linker, atom, spelled) for atom in holders)
        return found or self.through_wildcards(linker, scope, spelled)

    def through_wildcards(self, linker: Linker, scope: Scope, spelled: str) -> Value:
        sources = bound(linker, scope.file, names.import_key(scope.key, names.WILDCARD))
        if not scope.key:
            for file in self.files_binding(linker, names.GLOBAL_WILDCARDS):
                sources += bound(linker, file, names.GLOBAL_WILDCARDS)
        found = (x for atom in sources for x in self.members_of(linker, atom, spelled))
        return self.choose(list(found), sort_and_name(spelled)[0])

    def choose(self, atoms: Sequence[Atom], sort: str) -> Value:
        return select(atoms, sort, self.overloads) if atoms else ()

    def usable_alone(self, atoms: Sequence[Atom], sort: str) -> list[Atom]:
        """An extension function can be imported by its name, but not used without a receiver."""
        return [atom for atom in atoms if not (sort and has_flag(atom, "extension"))]

    def member(self, linker: Linker, atom: Atom, name: str) -> Value:
        if type(atom) is External:
            return (atom.then(f".{sort_and_name(name)[1]}"),)
        return self.members_of(linker, atom, name) or ANY

    def members_of(self, linker: Linker, atom: Atom, spelled: str) -> Value:
        """Empty if none is known."""
        if type(atom) is Module:
            key = (self, atom, spelled)  # C and C++ share namespaces, but not overloading.
            return linker.memo.get(key, (), self.module_member, linker, atom, spelled)
        if type(atom) is External or atom is ANYTHING:
            return ()
        return linker.memo.get((self, atom, spelled), (), self._inherited, linker, atom, spelled)

    def module_member(self, linker: Linker, module: Module, name: str) -> Value:
        sort, bare = sort_and_name(name)
        key = names.joined(module.name, bare)
        found = self.usable_alone(self.in_namespace(linker, module, bare), sort)
        if self.files_binding(linker, names.namespace_key(key)):
            found.append(Module(key, module.file))
        return self.choose(found, sort)

    def in_namespace(self, linker: Linker, module: Module, name: str) -> list[Atom]:
        found = self.everywhere(linker, names.joined(module.name, name))
        own = [atom for atom in found if file_of(atom) is module.file]
        if own and not (self.overloads and type(own[0]) is Function):
            return own
        return [atom for atom in found if atom in own or not has_flag(atom, "private")]

    def _inherited(self, linker: Linker, receiver: Atom, spelled: str) -> Value:
        sort, name = sort_and_name(spelled)
        found: list[Atom] = []
        for owner in self._searched(linker, receiver, name):
            own = self.applicable(self.declared(linker, owner, name), receiver, sort)
            overridden = {shape_of(x.symbol) for x in found if type(x) is Function}
            if found:  # Only further overloads can join what a subclass declares.
                own = [
                    x for x in own if type(x) is Function and shape_of(x.symbol) not in overridden
                ]
            found += own if self.choose(own, sort) else ()
            if found and not (self.overloads and sort == CALL and type(found[0]) is Function):
                break
        return self.choose(found, sort)

    def _searched(self, linker: Linker, receiver: Atom, name: str) -> Iterator[Symbol]:
        """Lazily, as finding a class's ancestors may itself need one of its members."""
        instance = receiver.instance if type(receiver) is Type else receiver
        own = class_of(instance)
        if own is None:
            return
        if type(instance) is not Parent:
            yield own
            if name == names.CONSTRUCTOR:
                return
        ancestors = members.ancestry(linker, Object(own))[1:]
        searched = ancestors[:1] if name == names.CONSTRUCTOR else ancestors
        yield from (each.symbol for each in searched if type(each) is Object)

    def applicable(self, atoms: list[Atom], receiver: Atom, sort: str) -> list[Atom]:
        if sort != CALL or self.callable_fields:
            return atoms
        return [x for x in atoms if type(x) is not Slot or x.symbol.definition.kind != "field"]

    def declared(self, linker: Linker, owner: Symbol, name: str) -> list[Atom]:
        """A class's own members, wherever they are written."""
        key = names.joined(owner.definition.qualified_name, name)
        if "open" in owner.definition.flags:
            return self.everywhere(linker, key)
        added = self.added(linker, owner.definition.name, Type(Object(owner)), name)
        return bound(linker, owner.file, key) + added

    def own_member(self, linker: Linker, owner: Symbol, name: str) -> Value:
        return self.choose(self.declared(linker, owner, name), names.ANY_SORT)

    def added(self, linker: Linker, owner_name: str, owner: Atom, name: str) -> list[Atom]:
        key = names.extension_key(owner_name, name)
        found: list[Atom] = []
        for file in self.files_binding(linker, key):
            for entry in listed(file, key):
                assert type(entry) is e.Tuple
                target, addition = entry.items
                if any(_is_same(owner, atom) for atom in linker.value(file, target)):
                    found += linker.resolve(file, addition)
        return found

    def everywhere(self, linker: Linker, key: str) -> list[Atom]:
        return [x for file in self.files_binding(linker, key) for x in bound(linker, file, key)]

    def files_binding(self, linker: Linker, key: str) -> list[File]:
        return linker.project.files_binding(f"{self.family}:", key)

    def constructors(self, linker: Linker, instance: Object) -> Value:
        return self.members_of(linker, instance, wanted(CALL, self.constructor))

    def choose_overload(
        self, linker: Linker, options: Sequence[Function], arguments: calls.Arguments
    ) -> Sequence[Function]:
        fitting = [x for x in options if self.overloads and self.fits(x, arguments)]
        # If none fits, one that we cannot see may: a repeat keeps a lone option from being sure.
        return fitting or [*options, *options]

    def fits(self, function: Function, arguments: calls.Arguments) -> bool:
        return any(map(arguments.fit_count, function.symbol.definition.signatures))

    def overrides(self, linker: Linker, method: Symbol, inherited: Symbol) -> bool:
        if "extension" in (*method.definition.flags, *inherited.definition.flags):
            return False
        return not self.overloads or len(shape_of(method)) == len(shape_of(inherited))

    def special(self, linker: Linker, file: File, expr: e.Special) -> Value:
        (operand,) = expr.operands
        if type(operand) is e.Text:
            return (Module(operand.value, file),)
        value = linker.resolve(file, operand)
        if expr.name == "bases":
            return self.bases(linker, value[0])
        if expr.name == "super":
            return tuple(self._parent(atom) for atom in value)
        return tuple(x for atom in value for x in self._imported(linker, file, atom, expr.name))

    def bases(self, linker: Linker, owner: Atom) -> Value:
        symbol = symbol_of(owner)
        assert symbol
        return tuple(self.added(linker, symbol.definition.name, owner, names.BASES))

    def _parent(self, this: Atom) -> Atom:
        own = class_of(this.instance if type(this) is Type else this)
        if own is None:
            return ANYTHING
        return Type(Parent(own)) if type(this) is Type else Parent(own)

    def _imported(self, linker: Linker, file: File, atom: Atom, how: str) -> Value:
        """A namespace is no target, so importing one leads to what the file uses of it."""
        if type(atom) is not Module or (atom.file and atom.name == atom.file.path):
            return (atom,)
        mentioned = listed(file, names.MENTIONED) if how == "wildcard" else ()
        used = (self.members_of(linker, atom, x.value) for x in mentioned if type(x) is e.Text)
        return tuple(x for value in used for x in value if type(x) is not Module)


def _is_same(owner: Atom, other: Atom) -> bool:
    if type(owner) is Module:
        return type(other) is Module and owner.name == other.name
    ours, theirs = symbol_of(owner), symbol_of(other)
    if ours and theirs and has_flag(owner, "open"):
        return ours.definition.qualified_name == theirs.definition.qualified_name
    return ours is theirs
