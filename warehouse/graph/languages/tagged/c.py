"""C and C++: a file sees what it includes, and a prototype leads to its definition."""

import posixpath
import re
from collections.abc import Sequence
from typing import ClassVar

from warehouse.graph.languages.tagged import names
from warehouse.graph.languages.tagged.definitions import QueryLowering
from warehouse.graph.languages.tagged.lookups import (
    file_module,
    file_of,
    included,
    nearest,
    roots_holding,
)
from warehouse.graph.languages.tagged.rules import ScopedRules
from warehouse.graph.languages.tagged.scopes import Dialect
from warehouse.graph.languages.tagged.selection import has_flag, shape_of, symbol_of
from warehouse.graph.linking import calls
from warehouse.graph.linking.linker import Linker
from warehouse.graph.linking.project import File, Symbol
from warehouse.graph.linking.values import (
    ANY,
    ANYTHING,
    Atom,
    External,
    Function,
    Module,
    Slot,
    Value,
)
from warehouse.graph.lowering import Lowering

# Macros that stand for attributes. No parser can tell them from types and calls.
_ATTRIBUTE_MACROS = re.compile(
    rb"\b(?:class|struct)[ \t]+([A-Z][A-Z0-9_]+)[ \t]+(?!final\b)\w+\s*(?:final\s*)?[:{]"
    rb"|^[ \t]*([A-Z0-9_]*(?:API|EXPORT|EXTERN|PUBLIC|INLINE|_FUNC))[ \t]+\w+[ \t*&]+[\w(]"
    rb"|[\w)]\s+([A-Z_]*(?:GUARDED_BY|LOCKS_REQUIRED|LOCKS_EXCLUDED|LOCK_FUNCTION)\([^()]*\))"
    rb"\s*[;{=]",
    re.MULTILINE,
)
_SYSTEM_INCLUDE_FOLDERS = ("", "include", "inc", "src")
_PROTOTYPE = "prototype"  # In a function's `env`: only the prototype knows the default arguments.


class CLowering(QueryLowering):
    dialect = Dialect(("c.scm",), noise=_ATTRIBUTE_MACROS)


class CRules(ScopedRules):
    lowering: ClassVar[type[Lowering]] = CLowering
    family = "c"

    def find_module(self, linker: Linker, importer: File, specifier: str) -> Value:
        path = specifier.removeprefix("./")
        is_quoted = path != specifier
        if is_quoted and (beside := file_module(linker, posixpath.dirname(importer.path), path)):
            return beside
        roots = roots_holding(linker, path)
        if not is_quoted and "/" not in path:  # <time.h> is not our compat/time.h.
            roots = [x for x in roots if posixpath.basename(x) in _SYSTEM_INCLUDE_FOLDERS]
        if not roots:
            return (External(path),)
        root = nearest(roots, importer)
        return ANY if root is None else file_module(linker, root, path) or ANY

    def in_namespace(self, linker: Linker, module: Module, name: str) -> list[Atom]:
        found = self.everywhere(linker, names.joined(module.name, name))
        if not found or module.file is None:
            return []
        seen = included(linker, module.file)
        visible = [atom for atom in found if file_of(atom) in seen]
        found += self.added(linker, module.name.rpartition(".")[2], module, name)
        linkable = [atom for atom in found if atom in visible or not has_flag(atom, "static")]
        return _defined(visible, linkable, self.overloads)

    def declared(self, linker: Linker, owner: Symbol, name: str) -> list[Atom]:
        found = super().declared(linker, owner, name)
        fields: list[Atom] = [x for x in found if type(x) is Slot]
        return fields[:1] or _defined(found, found, overloads=True)

    def fits(self, function: Function, arguments: calls.Arguments) -> bool:
        prototypes = [x for x in dict(function.env).get(_PROTOTYPE, ()) if type(x) is Function]
        return super().fits(prototypes[0] if prototypes else function, arguments)


def _defined(visible: Sequence[Atom], linkable: Sequence[Atom], overloads: bool) -> list[Atom]:
    """`visible`, with each prototype replaced by what it declares."""
    found: dict[object, Atom] = {}
    bodies = [atom for atom in linkable if not has_flag(atom, "prototype")]
    for atom in visible:
        if not has_flag(atom, "prototype"):
            found.setdefault(symbol_of(atom), atom)
            continue
        matching = _matching(atom, bodies, overloads)
        for body in [x for x in matching if x in visible] or matching:
            if type(body) is Function:
                body = Function(body.symbol, ((_PROTOTYPE, (atom,)),))
            found[symbol_of(body)] = body
        if not matching:
            found[None] = ANYTHING
    return list(found.values())


def _matching(prototype: Atom, bodies: Sequence[Atom], overloads: bool) -> Sequence[Atom]:
    if type(prototype) is not Function or not overloads:
        return [body for body in bodies if type(body) is type(prototype)]
    shape = shape_of(prototype.symbol)
    shapes = {body: shape_of(body.symbol) for body in bodies if type(body) is Function}
    exact = [body for body in shapes if shapes[body] == shape]
    return exact or [body for body in shapes if len(shapes[body]) == len(shape)]


RULES = CRules()
