"""How TypeScript and JavaScript find modules, names and members."""

import posixpath
from collections.abc import Iterator
from pathlib import Path

from warehouse.graph import expressions as e
from warehouse.graph.facts import Definition
from warehouse.graph.languages.script import configuration, specials
from warehouse.graph.languages.script.lowering import ScriptLowering
from warehouse.graph.languages.script.specifiers import find_file
from warehouse.graph.languages.script.vocabulary import (
    CALL,
    EXPORT,
    INDEX,
    IS_MODULE,
    RECORD,
    TYPE,
    WHOLE_EXPORT,
)
from warehouse.graph.linking import calls, generics, members
from warehouse.graph.linking.linker import Linker, atom_of
from warehouse.graph.linking.members import STATIC
from warehouse.graph.linking.project import File, Project, Symbol, join
from warehouse.graph.linking.rules import Rules
from warehouse.graph.linking.values import (
    ANY,
    Atom,
    Closure,
    External,
    Function,
    Generic,
    Module,
    Object,
    Slot,
    Type,
    Value,
    union,
)

# A classic script may get any other global from the page's other scripts.
_HOST_GLOBALS = frozenset(
    """Buffer Date Error JSON Math Reflect Request Response Symbol URL XMLHttpRequest clearInterval
    clearTimeout console describe document expect fetch globalThis it parseFloat parseInt process
    setInterval setTimeout test window""".split()  # noqa: SIM905
)
_GIVES_RESULT = e.Signature((), e.TypeParameter("result", e.UNKNOWN))


class ScriptRules(Rules):
    lowering = ScriptLowering
    stub = Path(__file__).with_name("library.stub")
    stub_grammar = "typescript"
    string_type = "String"
    tuple_type = "Array"
    constructor = "constructor"
    call_method = CALL
    structural_interfaces = True

    def is_test(self, path: str, definition: Definition) -> bool:
        return "test" in definition.flags

    def published_names(self, project: Project) -> Iterator[str]:
        for name, folders in configuration.packages(project).items():
            manifests = (join(folder, "package.json") for folder in folders)
            if not all(configuration.read_json(project, x).get("private") for x in manifests):
                yield name

    def find_module(self, linker: Linker, importer: File, specifier: str) -> Value:
        project, folder = linker.project, posixpath.dirname(importer.path)
        key = ("script module", folder, specifier)
        if file := project.memo.get(key, None, find_file, project, folder, specifier):
            return (Module(file.path, file),)
        is_ours = specifier.startswith((".", "/", "@/", "~", "#")) or not specifier
        return ANY if is_ours else (External(specifier.removeprefix("node:")),)

    def find_name(self, linker: Linker, file: File, name: e.Name) -> Value:
        plain = name.name.removeprefix(TYPE)
        found = linker.bound(file, name.name)
        if not found and plain != name.name:
            found = self._as_type(linker, file, file.binding(plain))
        if found := found or linker.library(self, name.name):
            return found
        if plain == "exports":
            return linker.bound(file, WHOLE_EXPORT) or (Module(file.path, file),)
        is_outside = plain in _HOST_GLOBALS or file.binding(IS_MODULE)
        return (External("", f".{plain}"),) if is_outside else ANY

    def _as_type(self, linker: Linker, file: File, expr: e.Expr | None) -> Value:
        """Follow an import or export to the type of that name, and not to the value."""
        match expr:
            case None:
                return ()
            case e.Name(name):
                return linker.resolve(file, e.Name(TYPE + name.removeprefix(TYPE)))
            case e.Member(of, name):
                return linker.resolve(file, e.Member(of, TYPE + name))
        found = linker.resolve(file, expr)
        return tuple(x for x in found if type(x) is not Slot or x.symbol.definition.kind == "type")

    def module_member(self, linker: Linker, module: Module, name: str) -> Value:
        file, plain = module.file, name.removeprefix(TYPE)
        if file is None:
            return ()
        if plain != name and file.binding(EXPORT + name):  # A type that a comment declares.
            return linker.bound(file, EXPORT + name) or ANY
        if exported := file.binding(EXPORT + plain):
            if plain == name:
                return linker.bound(file, EXPORT + name) or ANY
            return self._as_type(linker, file, exported)
        if whole := linker.bound(file, WHOLE_EXPORT):
            if plain == "default":
                return whole
            found = union(members.member(linker, self, x, name) for x in linker.force(whole))
            return () if found == ANY else found
        if plain == "default":  # The default import of a CommonJS module is the module.
            return (module,)
        return self._from_stars(linker, file, name)

    def _from_stars(self, linker: Linker, file: File, name: str) -> Value:
        stars = file.binding("*")
        outside: list[Atom] = []
        for star in stars.options if type(stars) is e.Either else ():
            for module in linker.value(file, star):
                if type(module) is not Module:
                    outside.append(module)
                elif found := members.of_module(linker, self, module, name):
                    if type(found[0]) is not External:
                        return found
                    outside += () if outside else [module]
        return members.member(linker, self, outside[0], name) if len(outside) == 1 else ()

    def member(self, linker: Linker, atom: Atom, name: str) -> Value:
        plain = name.removeprefix(TYPE)
        match atom:
            case Module():
                return super().member(linker, atom, name)
            case External(_, ""):
                return (atom if plain == "default" else atom.then(f".{plain}"),)
            case Type() | Function() | Closure():
                return self._static_member(linker, atom, name)
            case Object() | Generic():
                return self._instance_member(linker, atom, plain)
        return super().member(linker, atom, plain)

    def _instance_member(self, linker: Linker, atom: Object | Generic, name: str) -> Value:
        found = super().member(linker, atom, name)
        if _is_ours(found) or name == self.constructor:
            return found
        for part in self._parts(linker, atom):
            if _is_ours(of_part := members.member(linker, self, part, name)):
                return of_part
        if found != ANY or name in (CALL, INDEX):
            return found
        return super().member(linker, atom, INDEX)

    def _parts(self, linker: Linker, atom: Atom) -> Iterator[Atom]:
        """What an intersection or a spread is made of, which need not be classes."""
        if type(atom) is Object and "hidden" in atom.symbol.definition.flags:
            env = generics.bind_parameters(linker, atom.symbol, atom.arguments)
            for base in atom.symbol.definition.bases:
                yield from generics.substitute(linker.value(atom.symbol.file, base), env)

    def _static_member(self, linker: Linker, atom: Type | Function | Closure, name: str) -> Value:
        plain = name.removeprefix(TYPE)
        if not isinstance(atom, Closure):
            instance = atom.instance if isinstance(atom, Type) else Object(atom.symbol)
            if plain == "prototype":
                return (instance,)
            names = [STATIC + name, STATIC + plain]
            lines = members.lines(linker, self, instance)
            found = union(members.search(linker, line, names, instance) for line in lines)
            if found != ANY:
                return tuple(map(_without_static, found))
        if plain not in ("bind", "call", "apply"):
            return ANY
        stub = linker.stub(self)
        result = (atom,) if plain == "bind" else calls.result_without_arguments(linker, stub, atom)
        return (Closure(stub, _GIVES_RESULT, (("result", result),)),)

    def conforming(self, linker: Linker, atom: Atom, interface: Symbol) -> Object | None:
        """Whatever has an index signature is a `Record`, without saying so."""
        if type(atom) is not Object or linker.library(self, RECORD) != (atom_of(interface),):
            return None
        return Object(interface, (ANY, linker.force(members.member(linker, self, atom, INDEX))))

    def special(self, linker: Linker, file: File, expr: e.Special) -> Value:
        return specials.evaluate(linker, file, expr)


def _is_ours(found: Value) -> bool:
    return found != ANY and not (found and type(found[0]) is External)


def _without_static(atom: Atom) -> Atom:
    return External(atom.module, atom.steps.replace(STATIC, "")) if type(atom) is External else atom


RULES = ScriptRules()
