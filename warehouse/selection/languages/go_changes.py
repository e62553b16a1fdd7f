"""The leads of a changed Go file."""

import posixpath
import re
from collections.abc import Iterator

from tree_sitter import Node

from warehouse.graph.languages.go.modules import is_standard, usual_name
from warehouse.graph.languages.go.types import base_name
from warehouse.graph.syntax import text_of
from warehouse.selection.code import Code
from warehouse.selection.languages import go_packages
from warehouse.selection.languages.declarations import (
    Declaration,
    declaration,
    differences,
    is_comment,
    name_of,
    parse,
    within,
    without_common_ends,
)
from warehouse.selection.languages.go_packages import is_test_file
from warehouse.selection.leads import FileChange, Lead, Loads, Runs, Tests

TEST_NAME = re.compile(r"(?!TestMain$)(Test|Fuzz|Example)(?![a-z])")
STARTS_PACKAGE = ("init", "TestMain")

_DIRECTIVE = re.compile(r"//(go:(?!generate)|line |export | ?\+build )")
_USES_C = re.compile(r'^\s*(import\s+)?"C"\s*$', re.MULTILINE)
_FUNCTIONS = ("function_declaration", "method_declaration")
_VALUES = ("const_declaration", "var_declaration")
_PREDECLARED = re.compile(
    r"append|cap|clear|close|complex\d*|copy|delete|imag|len|make|max|min|new|panic|print(ln)?|real"
    r"|recover|any|bool|byte|comparable|error|float\d+|u?int\w*|rune|string|true|false|iota|nil"
)


def leads(code: Code, change: FileChange) -> Iterator[Lead]:
    path = change.path
    if "testdata" in path.split("/"):  # A tool's input, in which comments count too.
        folder = f"/{path}".partition("/testdata/")[0].removeprefix("/")
        yield from (Tests(x, f"may read {path}") for x in go_packages.test_files(code, folder))
    old, new = parse("go", change.old), parse("go", change.new)
    uses_c = _USES_C.search(change.old or "") or _USES_C.search(change.new or "")
    if old.has_error or new.has_error or uses_c or change.new is None:
        yield Loads(path, "changed")
        yield from [Tests(path, "changed")] if is_test_file(path) else ()
        return
    before, after = _imports(old), _imports(new)
    if _imports_matter(before, after) or _moves_package(change, old, new):
        yield Loads(path, "changed its package or imports")
    changed = list(differences(*map(_declarations, without_common_ends(old, new))))
    found = [lead for each in changed for lead in _leads_of(code, path, *each)]
    yield from found
    if (changed or before != after) and not any(isinstance(x, Tests | Loads) for x in found):
        yield from _compiling_test(code, path)


def calls_at_start(node: Node) -> bool:
    """Such a call may panic, or register something."""
    inner = within(node, lambda each: each.type == "func_literal")
    calls = (each for each in inner if each.type == "call_expression")
    return any(each.children[0].text not in (b"make", b"new", b"errors.New") for each in calls)


def _leads_of(
    code: Code, path: str, old: Declaration | None, new: Declaration | None
) -> Iterator[Lead]:
    either = new or old
    assert either
    kind, name = either.node.type, name_of(either.node)
    if kind == "function_declaration" and is_test_file(path) and TEST_NAME.match(name):
        if new and not (old and old.tokens == new.tokens):
            yield Tests(f"{path}::{name}", "changed" if old else "is new")
    elif not old:
        yield from _added(code, path, either)
        return
    elif not new or not _keeps_interface(old, new):
        yield Loads(path, "changed a declaration")
    has_only_moved = old and new and kind in _FUNCTIONS and old.tokens == new.tokens
    if old and (name == "init" or not has_only_moved):
        first, last = old.lines
        for each in code.definitions(path).values():
            if first <= each.line <= last and (not each.parent or each.kind == "method"):
                yield Runs(path, each.start_line, each.end_line, "changed", each.key)


def _keeps_interface(old: Declaration, new: Declaration) -> bool:
    """Whether only what uses it can tell."""
    if new.node.type in _FUNCTIONS:
        return old.head == new.head
    return new.node.type in _VALUES and not calls_at_start(new.node)


def _added(code: Code, path: str, new: Declaration) -> Iterator[Lead]:
    node, names = new.node, _names(new.node)
    if node.type == "method_declaration":  # It may satisfy an interface, or hide a promoted method.
        receiver = new.name.partition(".")[0]
        yield from go_packages.type_named(code, path, receiver, "has a new method")
    elif (
        not names
        or any(name in STARTS_PACKAGE or _PREDECLARED.fullmatch(name) for name in names)
        or (node.type in _VALUES and calls_at_start(node))
    ):
        yield Loads(path, "has a new declaration that takes effect by itself")
    else:  # A file for another build may have declared it until now.
        for name in names:
            yield from go_packages.type_named(code, path, name, "is declared again")


def _compiling_test(code: Code, path: str) -> Iterator[Lead]:
    """One test, to fail if the package no longer compiles or passes `go vet`."""
    folders = seen = {posixpath.dirname(path)}
    while folders:
        files = [x for folder in sorted(folders) for x in go_packages.test_files(code, folder)]
        code.load_definitions(files)
        for file in files:
            is_always_built = "go:build" not in code.text(file)
            for key in sorted(code.definitions(file)) if is_always_built else ():
                if key.startswith("Test") and key.isidentifier() and TEST_NAME.match(key):
                    yield Tests(f"{file}::{key}", f"compiles {path}, which changed")
                    return
        folders = {posixpath.dirname(x) for _, x in go_packages.importers(code, folders)} - seen
        seen = seen | folders


def _declarations(nodes: list[Node]) -> list[Declaration]:
    found = []
    for node in nodes:
        if node.type in _FUNCTIONS:
            # An example's last comment is its expected output.
            skip = _is_never_prose if name_of(node).startswith("Example") else _is_prose
            name = f"{_receiver(node)}.{name_of(node)}"
            found.append(declaration(name, node, skip, node.child_by_field_name("body")))
        elif node.type not in ("package_clause", "import_declaration") and not _is_prose(node):
            found.append(declaration(" ".join([node.type, *_names(node)]), node, _is_prose))
    return found


def _is_prose(node: Node) -> bool:
    return is_comment(node) and not _DIRECTIVE.match(text_of(node))


def _is_never_prose(node: Node) -> bool:
    return False


def _receiver(function: Node) -> str:
    receivers = function.child_by_field_name("receiver")
    declared = (x.child_by_field_name("type") for x in receivers.children) if receivers else ()
    return next((text_of(base_name(each)) for each in declared if each), "")


def _names(node: Node) -> list[str]:
    if node.type in _FUNCTIONS:
        return [name_of(node)]
    inner = within(node, lambda each: each.type == "block")
    specs = (each for each in inner if each.type.endswith(("_spec", "type_alias")))
    return [text_of(x) for spec in specs for x in spec.children_by_field_name("name") if x.is_named]


def _imports(root: Node) -> set[tuple[str, str]]:
    """The name and path of each."""
    found = set()
    for node in root.named_children:
        for spec in within(node, is_comment) if node.type == "import_declaration" else ():
            if spec.type == "import_spec":
                path = text_of(spec.children[-1])[1:-1]
                found.add((name_of(spec) or usual_name(path), path))
    return found


def _imports_matter(before: set[tuple[str, str]], after: set[tuple[str, str]]) -> bool:
    """They do if they may bring an `init`, or give an old name another meaning."""
    names = [name for name, _ in before ^ after]
    return len(set(names)) < len(names) or any(
        name in ("_", ".") or not is_standard(path) or path.startswith(("image/", "crypto/"))
        for name, path in before ^ after
    )


def _moves_package(change: FileChange, old: Node, new: Node) -> bool:
    before, after = (
        [x.children[-1].text for x in root.children if x.type == "package_clause"]
        for root in (old, new)
    )
    return change.old is not None and before != after
