"""The leads of a changed Java file."""

import posixpath
import re
from collections.abc import Iterator

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.selection.code import Code, Mention
from warehouse.selection.languages.braced import has_word
from warehouse.selection.languages.declarations import (
    Declaration,
    declaration,
    differences,
    is_comment,
    name_of,
    parse,
)
from warehouse.selection.leads import FileChange, Lead, Loads, Runs, Tests, Used
from warehouse.text.roles import role_of

_TEST_FILE = re.compile(r"(^|/)(Test\w*|\w*(Tests?|TestCase|IT))\.java$")
_TEST_ANNOTATION = re.compile(r"@(\w+\.)*(\w*Test|TestFactory|TestTemplate)\b")
_CLASSES = ("class_declaration", "interface_declaration", "record_declaration", "enum_declaration")
_FUNCTIONS = ("method_declaration", "constructor_declaration")


def is_test_file(code: Code, path: str) -> bool:
    """A class that only inherits its tests is known by its name."""
    if path in code.kept(_files_with_tests):
        return True
    is_named_so = bool(_TEST_FILE.search(path)) and role_of(path, "") == "test"
    return is_named_so and (path not in code.roles or _may_inherit_tests(code.text(path)))


def _may_inherit_tests(text: str) -> bool:
    return bool(
        re.search(r"\b(extends|implements)\b|@\w*(Test|Suite|RunWith|Theory|Property)", text)
    )


def _files_with_tests(code: Code) -> set[str]:
    sql = "select distinct path from stored_symbols where is_test and family = 'java'"
    return {path for (path,) in code.rows(sql)}


def heirs(code: Code, path: str, key: str) -> Iterator[Lead]:
    for each in code.kept(_inheritance).get((path, key), ()):
        yield Used(each.path, each.owner, "inherits it")


def _inheritance(code: Code) -> dict[tuple[str | None, str | None], list[Mention]]:
    found: dict[tuple[str | None, str | None], list[Mention]] = {}
    for each in code.mentions_where("kind = 'inherit' and family = 'java'"):
        found.setdefault((each.target_path, each.target_key), []).append(each)
    return found


def leads(code: Code, change: FileChange) -> Iterator[Lead]:
    path = change.path
    old, new = parse("java", change.old), parse("java", change.new)
    if change.old is None:
        found = list(_new_file(code, change))
    elif change.new is None or old.has_error or new.has_error:
        found = [Loads(path, "changed")]
    elif changed := list(differences(list(_members(old, "")), list(_members(new, "")))):
        found = [lead for each in changed for lead in _leads_of(code, change, *each)]
    else:
        return
    yield from found
    if not any(isinstance(each, Tests) for each in found):
        yield from _compiling_test(code, path)


def _new_file(code: Code, change: FileChange) -> Iterator[Lead]:
    path, text = change.path, change.new or ""
    if is_test_file(code, path) or _TEST_ANNOTATION.search(text):
        yield Tests(path, "is new")
    # It hides a class of its name that came from `java.lang` or an import with a star.
    name = posixpath.basename(path).removesuffix(".java")
    for other, other_text in code.containing([name]).items():
        if other.endswith(".java") and has_word(other_text, name):
            yield Loads(other, f"spells the name of {path}, which is new")


def _leads_of(
    code: Code, change: FileChange, old: Declaration | None, new: Declaration | None
) -> Iterator[Lead]:
    path, either = change.path, new or old
    assert either
    kind, (holder, _, name) = either.node.type, either.name.partition("(")[0].rpartition(".")
    if kind == "import_declaration":
        word = text_of(either.node).rstrip("; ").rpartition(".")[2]
        if word == "*" or (has_word(change.old, word) and has_word(change.new, word)):
            yield Loads(path, "changed its imports")
    elif kind == "method_declaration" and _TEST_ANNOTATION.search("".join(_words(either.head))):
        if new and not (old and old.tokens == new.tokens):
            yield Tests("::".join([path, *holder.split("."), name]), "changed" if old else "is new")
            yield from _changed(code, path, old) if old else heirs(code, path, holder)
    elif old and new and ((old.head == new.head and kind in _FUNCTIONS) or _is_constant(old, new)):
        yield from _changed(code, path, old) if old.tokens != new.tokens else ()
    elif not old and kind == "method_declaration" and not has_word(change.old, name):
        if "private" not in either.head or "@" in either.head:  # It may override, or be a hook.
            yield Used(path, holder, "has a new method")
    else:
        yield Loads(path, "changed a declaration")
        if _TEST_ANNOTATION.search(change.new or ""):
            yield Tests(path, "changed")


def _words(tokens: tuple[str, ...]) -> Iterator[str]:
    return (each if each in "@." else f"{each} " for each in tokens if each not in "⟨⟩")


def _is_constant(old: Declaration, new: Declaration) -> bool:
    """Whether only a literal of a static field differs."""
    is_field = new.node.type == "field_declaration" and {"static", "final", "="} <= set(new.head)
    if not is_field or "(" in new.head or "=" not in old.head or old.head == new.head:
        return False
    return old.head[: old.head.index("=")] == new.head[: new.head.index("=")]


def _changed(code: Code, path: str, old: Declaration) -> Iterator[Lead]:
    first, last = old.lines
    for each in code.definitions(path).values():
        if first <= each.line <= last and not each.is_class:
            yield Runs(path, each.start_line, each.end_line, "changed", each.key)


def _compiling_test(code: Code, path: str) -> Iterator[Lead]:
    """A build compiles everything before it runs any test, so the nearest test will do."""
    tests = code.definitions_where("is_test and family = 'java' and not contains(parent, '.')")
    own = path.replace("/main/", "/test/")
    if tests:
        test = max(tests, key=lambda each: len(posixpath.commonprefix([own, each.path])))
        yield Tests(f"{test.path}::{test.parent}::{test.name}", f"compiles {path}, which changed")


def _members(body: Node, prefix: str) -> Iterator[Declaration]:
    for node in body.named_children:
        inner, name = node.child_by_field_name("body"), prefix + name_of(node)
        if node.type == "enum_body_declarations":
            yield from _members(node, prefix)
        elif node.type in _CLASSES and inner:
            yield Declaration(name, node, declaration(name, node, is_comment, inner).head)
            yield from _members(inner, f"{name}.")
            yield Declaration(f"{name}.}}", node, (name, "}"))
        elif node.type in _FUNCTIONS:
            found = declaration(name, node, is_comment, inner)
            yield found._replace(name=f"{name}({' '.join(found.head)}")
        elif not is_comment(node):
            declarator = node.child_by_field_name("declarator")
            yield declaration(name + (name_of(declarator) if declarator else ""), node, is_comment)
