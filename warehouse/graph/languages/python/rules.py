"""How Python finds modules and members."""

import posixpath
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from warehouse.graph import expressions as e
from warehouse.graph.facts import Definition
from warehouse.graph.languages.python.lowering import PythonLowering
from warehouse.graph.linking import calls, members
from warehouse.graph.linking.linker import Linker, instance_of
from warehouse.graph.linking.project import File, Project
from warehouse.graph.linking.rules import Rules
from warehouse.graph.linking.values import (
    ANY,
    Atom,
    External,
    Function,
    Module,
    Object,
    Row,
    Slot,
    Type,
    Value,
    union,
)

# The stub stands in for all of these.
_STUBBED = {"builtins", "collections", "collections.abc", "copy", "typing", "typing_extensions"}
_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_NOT_PUBLISHED = {"tests", "test", "docs", "examples", "scripts", "setup", "conftest"}


class PythonRules(Rules):
    lowering = PythonLowering
    stub = Path(__file__).with_name("library.stub")
    stub_grammar = "python"
    string_type = "str"
    tuple_type = "tuple"
    constructor = "__init__"
    call_method = "__call__"
    structural_interfaces = True

    def is_test(self, path: str, definition: Definition) -> bool:
        name = posixpath.basename(path)
        in_test_file = name.startswith("test") or name.endswith("_test.py")
        collected = definition.kind == "method" or not definition.parent
        is_function = definition.kind in ("function", "method")
        return in_test_file and is_function and collected and definition.name.startswith("test")

    def published_names(self, project: Project) -> Iterator[str]:
        roots = {posixpath.dirname(path) for name in _PROJECT_FILES for path in project.named(name)}
        roots |= {posixpath.join(root, layout) for root in roots for layout in ("src", "lib")}
        for path in project.paths():
            module = path.removesuffix("/__init__.py").removesuffix(".py")
            folder, name = posixpath.split(module)
            if module != path and folder in roots and name not in _NOT_PUBLISHED:
                yield name

    def find_module(self, linker: Linker, importer: File, specifier: str) -> Value:
        project, dotted = linker.project, specifier.lstrip(".")
        relative = dotted.replace(".", "/")
        if levels := len(specifier) - len(dotted):
            up = posixpath.join(posixpath.dirname(importer.path), *[".."] * (levels - 1), relative)
            return _module_at(project, posixpath.normpath(up).removeprefix(".")) or ANY
        for root in _roots(project, importer.path, dotted.partition(".")[0]):
            if found := _module_at(project, posixpath.join(root, relative)):
                return found
        if specifier in _STUBBED:
            return (Module(specifier, linker.stub(self)),)
        return (External(specifier),)

    def find_name(self, linker: Linker, file: File, name: e.Name) -> Value:
        if found := self.top_level(linker, file, name.name) or linker.library(self, name.name):
            return found
        return ANY if file.binding("*") else (External("", f".{name.name}"),)

    def module_member(self, linker: Linker, module: Module, name: str) -> Value:
        if module.file and not module.file.path:
            if f"{module.name}.{name}" in _STUBBED:
                return (module,)
            return linker.library(self, name) or (External(module.name, f".{name}"),)
        is_package = not module.file or module.file.path.endswith(("__init__.py", "__init__.pyi"))
        child = _module_at(linker.project, posixpath.join(module.name, name)) if is_package else ()
        if not module.file:
            return child
        # `from . import child` in a package's own __init__ would otherwise look itself up.
        own = module.file.binding(name)
        if child and type(own) is e.Member and linker.value(module.file, own.of) == (module,):
            return child
        return (child if own is None else ()) or self.top_level(linker, module.file, name) or child

    def star_member(self, linker: Linker, module: Module, name: str) -> Value:
        if not module.file or not module.file.path:
            return ()
        exported = module.file.binding("*exported")
        listed = e.Text(name) in exported.items if type(exported) is e.Tuple else name[:1] != "_"
        return members.of_module(linker, self, module, name) if listed else ()

    def member(self, linker: Linker, atom: Atom, name: str) -> Value:
        if name == "__class__" and not isinstance(atom, Type | Module):
            return (Type(atom),)
        return super().member(linker, atom, name)

    def linearize(self, lines: Sequence[Sequence[Atom]]) -> list[Atom]:
        """C3, which is what `__mro__` holds."""
        if len(lines) == 1:
            return list(lines[0])
        pending = [list(line) for line in (*lines, [line[0] for line in lines]) if line]
        order: list[Atom] = []
        while pending:
            tails = {members.identity(atom) for line in pending for atom in line[1:]}
            heads = [line[0] for line in pending]
            order.append(next((x for x in heads if members.identity(x) not in tails), heads[0]))
            taken = members.identity(order[-1])
            rest = ([x for x in line if members.identity(x) != taken] for line in pending)
            pending = [line for line in rest if line]
        return order

    def slot_value(self, linker: Linker, slot: Slot, value: Value) -> Value:
        """A descriptor gives what its `__get__` returns."""
        if "class attribute" not in slot.symbol.definition.flags or not slot.env:
            return value
        return union(self._described(linker, slot.symbol.file, atom) for atom in value)

    def _described(self, linker: Linker, file: File, atom: Atom) -> Value:
        if type(atom) is Object and atom.symbol.file.path:
            match members.member(linker, self, atom, "__get__"):
                case (Function() as getter,):
                    return calls.result_without_arguments(linker, file, getter)
        return (atom,)

    def special(self, linker: Linker, file: File, expr: e.Special) -> Value:
        """`a[b]` is a tuple's element, a generic class with its argument, or `__getitem__`."""
        of, key = expr.operands
        position = int(expr.name[:3]) if expr.name else None
        found = []
        for atom in linker.value(file, of):
            if type(atom) is Row and position is not None and position < len(atom.items):
                found.append(atom.items[position])
            elif type(atom) is Type:
                argument = union(map(instance_of, linker.value(file, key)))
                found.append(tuple(map(Type, instance_of(atom, (argument,)))))
            else:
                getters = linker.force(members.member(linker, self, atom, "__getitem__"))
                found += (calls.result_without_arguments(linker, file, x) for x in getters)
        return union(found)


def _module_at(project: Project, path: str) -> Value:
    package = posixpath.join(path, "__init__")
    for candidate in (f"{package}.py", f"{path}.py", f"{package}.pyi", f"{path}.pyi"):
        if file := project.file(candidate):
            return (Module(path, file),)
    return (Module(path),) if project.has_folder(path) else ()


def _roots(project: Project, importer: str, top: str) -> list[str]:
    """The folders from which `import top` may start, the nearest to the importer first."""
    roots: list[tuple[str, bool]] = project.memo.get(
        ("python roots", top), [], _all_roots, project, top
    )
    visible = [root for root, is_shared in roots if is_shared or importer.startswith(f"{root}/")]
    if len(visible) > 1:
        visible.sort(key=lambda root: -len(posixpath.commonpath([root, importer])))
    return visible


def _all_roots(project: Project, top: str) -> list[tuple[str, bool]]:
    """Each folder that holds `top` and is no package, and whether all code can import from it."""
    roots = []
    for path in (
        *project.named(f"{top}/"),
        *project.named(f"{top}.py"),
        *project.named(f"{top}.pyi"),
    ):
        root = posixpath.dirname(path.rstrip("/"))
        if root and project.has_file(f"{root}/__init__.py"):
            continue
        is_package = project.has_file(f"{path}__init__.py")
        is_namespace = path.endswith("/") and not is_package
        if top in sys.stdlib_module_names and (is_namespace or root):
            continue
        is_source_root = posixpath.basename(root) in ("", "src", "lib") or any(
            project.has_file(f"{root}/{name}") for name in _PROJECT_FILES
        )
        roots.append((is_namespace, root, is_source_root or is_package))
    return [(root, is_shared) for _, root, is_shared in sorted(roots)]


RULES = PythonRules()
