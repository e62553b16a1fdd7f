"""Small questions about bindings and files that the rules of several languages ask."""

import posixpath
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from warehouse.graph import expressions as e
from warehouse.graph.languages.tagged import names
from warehouse.graph.languages.tagged.selection import symbol_of
from warehouse.graph.linking.linker import Linker
from warehouse.graph.linking.project import File, Symbol
from warehouse.graph.linking.values import Atom, Generic, Module, Object, Parent, Value


class Scope(NamedTuple):
    """A frame of the lowering, as the linker reads it back."""

    file: File
    key: str
    outer: str
    holder: e.Expr
    this: e.Expr


def scopes(file: File, key: str) -> Iterator[Scope]:
    """From the innermost outwards."""
    seen = set()
    while key not in seen and (frame := listed(file, names.frame_key(key))):
        seen.add(key)
        outer, holder, this = frame
        assert type(outer) is e.Text
        yield Scope(file, key, outer.value, holder, this)
        key = outer.value


def listed(file: File, key: str) -> tuple[e.Expr, ...]:
    entries = file.binding(key)
    return entries.items if type(entries) is e.Tuple else ()


def bound(linker: Linker, file: File, key: str) -> list[Atom]:
    return [atom for expr in listed(file, key) for atom in linker.resolve(file, expr)]


def file_of(atom: Atom) -> File | None:
    symbol = symbol_of(atom)
    return symbol.file if symbol else None


def class_of(instance: Atom) -> Symbol | None:
    match instance:
        case Object(symbol) | Parent(symbol) | Generic(_, (Object(symbol),)):
            return symbol
    return None


def file_module(linker: Linker, *path: str) -> Value:
    file = linker.project.file(posixpath.normpath(posixpath.join(*path)))
    return (Module(file.path, file),) if file else ()


def roots_holding(linker: Linker, path: str) -> list[str]:
    """The folders from which a relative `path` leads to a file."""
    found = linker.project.named(posixpath.basename(path))
    return [x.removesuffix(path).rstrip("/") for x in found if f"/{x}".endswith(f"/{path}")]


def nearest(roots: Sequence[str], importer: File) -> str | None:
    """The folder that shares most of the importer's path, unless there is a tie."""
    shared = [len(posixpath.commonpath([root, importer.path])) for root in roots]
    best = [root for root, length in zip(roots, shared, strict=True) if length == max(shared)]
    return best[0] if len(best) == 1 else None


def included(linker: Linker, file: File) -> set[File]:
    """A file, and all that it includes directly or not."""
    return linker.memo.get(("included", file), set(), _included, linker, file)


def _included(linker: Linker, file: File) -> set[File]:
    found, pending = {file}, [file]
    while pending:
        for atom in bound(linker, pending.pop(), names.INCLUDES):
            if type(atom) is Module and atom.file and atom.file not in found:
                found.add(atom.file)
                pending.append(atom.file)
    return found
