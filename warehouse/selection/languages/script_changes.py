"""The leads of a changed JavaScript or TypeScript file."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from warehouse.graph.languages import language_of
from warehouse.selection.code import Code
from warehouse.selection.languages import script_modules
from warehouse.selection.languages.braced import has_word
from warehouse.selection.languages.declarations import (
    Declaration,
    Difference,
    Skip,
    declaration,
    differences,
    first_changed_line,
    parse,
    without_common_ends,
)
from warehouse.selection.languages.script_modules import is_script, is_test_file
from warehouse.selection.languages.script_syntax import (
    acts_at_load,
    is_erased,
    is_prose,
    names_in,
    reads_at_load,
)
from warehouse.selection.leads import Everything, FileChange, Lead, Loads, Runs, Tests, Used

_CHECKS_TYPES = re.compile(r"ts-jest|ts-node|jest-preset-angular|\btsd\b|tstyche|--typecheck")
_DECORATOR = re.compile(r"^\s*@\w", re.MULTILINE)
_DEFINES_TESTS = re.compile(r"^\s*(it|test|describe)\b[.(]", re.MULTILINE)
_FIXTURE = re.compile(r"(^|/)_*(test)?[-_]?(fixtures?|testdata)_*/")


def leads(code: Code, change: FileChange) -> Iterator[Lead]:
    path, language = change.path, language_of(change.path)
    assert language
    if _FIXTURE.search(path):  # A tool's input, in which comments count too.
        yield from script_modules.fixture_readers(code, path)
    old, new = (parse(language.grammar, text) for text in (change.old, change.new))
    if change.old is None or change.new is None or old.has_error or new.has_error:
        yield from _replaced(code, change)
        return
    edited = without_common_ends(old, new)
    if not _differences(edited, is_prose):
        return
    if is_test_file(code, path):
        yield from (Tests(path, "changed"), Loads(path, "changed"))
        return
    # A decorator may be given the types of what it decorates.
    skip = is_prose if _DECORATOR.search(change.new) else is_erased
    for before, after in _differences(edited, skip):
        yield from _leads_of(code, change, before, after)
    if language.name == "typescript":
        yield from _type_checks(code, path)


def _replaced(code: Code, change: FileChange) -> Iterator[Lead]:
    path = change.path
    is_new_test = script_modules.is_among_tests(path) and _DEFINES_TESTS.search(change.new or "")
    if is_new_test or is_test_file(code, path):
        yield Tests(path, "changed")
    yield Loads(path, "changed")
    if path.endswith(".d.ts"):
        yield from _type_checks(code, path)


def _differences(versions: tuple[list[Node], list[Node]], skip: Skip) -> list[Difference]:
    old, new = (
        [declaration(" ".join(names_in(each)), each, skip) for each in nodes if not skip(each)]
        for nodes in versions
    )
    return list(differences(old, new))


def _leads_of(
    code: Code, change: FileChange, old: Declaration | None, new: Declaration | None
) -> Iterator[Lead]:
    path = change.path
    if not new or not new.name or acts_at_load(new.node):
        yield Loads(path, "changed what runs as it loads")
    elif not old:
        yield from _added(code, change, new)
    elif old.head == new.head:
        if reads_at_load(new.node) or b"function" not in (new.node.text or b"")[:40].split():
            yield Loads(path, "changed the order of its statements")
    elif _surface(old.node) != _surface(new.node):
        yield Loads(path, "changed what it exports, or reads as it loads")
    else:
        first, last = old.lines
        known = code.definitions(path).values()
        outermost = [x for x in known if not x.parent and first <= x.line <= last]
        line = first_changed_line(old.node, new.node, is_erased)
        yield Runs(path, line, line, "changed")
        yield from (Used(path, each.key, "changed") for each in outermost)
        yield from () if outermost else [Loads(path, "changed")]


def _surface(statement: Node) -> tuple[object, ...]:
    marks = [each.type for each in statement.children if each.type in ("export", "default")]
    return marks, reads_at_load(statement), acts_at_load(statement)


def _added(code: Code, change: FileChange, new: Declaration) -> Iterator[Lead]:
    """A new name matters where it was spelled already, and where exports are enumerated."""
    path, names = change.path, names_in(new.node)
    is_used = any(has_word(change.old, name) for name in names)
    if is_used or "default" in names or set(reads_at_load(new.node)) - {x.encode() for x in names}:
        yield Loads(path, "has a new declaration that other code may meet")
    elif new.node.type == "export_statement":
        yield from (lead for _, lead in script_modules.holders(code, [path]))
        for other, text in code.containing(names).items():
            if is_script(other) and any(has_word(text, name) for name in names):
                yield Loads(other, f"spells a name that {path} now exports")


def _type_checks(code: Code, path: str) -> Iterator[Lead]:
    if not code.kept(checks_types):
        return
    if re.search(r"^declare |\.d\.[cm]?ts$", f"{code.text(path)}\n{path}", re.MULTILINE):
        yield Everything(f"{path} declares global types, and the tests check types")
    yield Loads(path, "changed, and the tests check types")


def checks_types(code: Code) -> bool:
    settings = code.texts(code.kept(script_modules.settings_files))
    return any(".test-d." in path for path in code.roles) or any(
        _CHECKS_TYPES.search(text) or (not path.endswith("package.json") and "typecheck" in text)
        for path, text in settings.items()
    )
