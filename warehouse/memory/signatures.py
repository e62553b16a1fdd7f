"""What a function shows its callers, and which functions a piece of code calls."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from tree_sitter import Node

from warehouse.graph.facts import FUNCTION_KINDS, Facts
from warehouse.graph.fingerprints import digest
from warehouse.graph.languages import language_of
from warehouse.memory.code import Code
from warehouse.memory.parsed import SHAPE, Parsed

if TYPE_CHECKING:
    from warehouse.graph.linking.linker import Linker

_CALLS = ("call", "decorator", "implicit")
_BEFORE_THE_NAME = {b"async", b"static", b"suspend", b"staticmethod", b"classmethod", b"property"}
_ANNOTATIONS_DO_NOT_RUN = {"python"}
_LAYOUT = (*SHAPE, b"(", b")", b",")


def signature_print(file: Parsed, key: str) -> str:
    """Parameters, defaults and declared types, without the name."""
    span, node = file.span(key), file.node_of(key)
    if node is None or not span:
        return ""
    name = file.name_at(key)
    body = _body_in(node)
    end = file.between(node.start_byte, body.start_byte).stop if body else span.stop
    head = [*range(span.start if name is None else name + 1, end)]
    if result := node.child_by_field_name("type") or node.child_by_field_name("returns"):
        head += (n for n in file.between(*result.byte_range) if n not in head)
    if file.language and file.language.name in _ANNOTATIONS_DO_NOT_RUN:
        idle = {n for each in _annotations(node, body) for n in file.between(*each)}
        head = [n for n in head if n not in idle]
    marks = (x for x in file.tokens[span.start : name or 0] if x in _BEFORE_THE_NAME)
    return digest([*marks, *(x for n in head if (x := file.tokens[n]) not in _LAYOUT)])


def signature_lines(file: Parsed, key: str) -> tuple[int, int]:
    first, last = file.lines_of(key)
    node = file.node_of(key)
    if node and (body := _body_in(node)) and (head := file.between(0, body.start_byte)):
        return first, max(first, file.token_lines[head[-1]])
    return first, last


def _body_in(node: Node) -> Node | None:
    level = [node]
    for _ in range(3):  # Below decorators, or the variable that it is assigned to.
        for each in level:
            if body := each.child_by_field_name("body"):
                return body
        level = [child for each in level for child in each.named_children]
        if body := next((each for each in level if each.type == "function_body"), None):
            return body
    return None


def _annotations(node: Node, body: Node | None) -> Iterator[tuple[int, int]]:
    for child in node.children:
        if child.type == "type":
            yield (child.prev_sibling or child).start_byte, child.end_byte
        elif child != body:
            yield from _annotations(child, body)


class Calls:
    """Links one file at a time, parsing only what that needs. So it works before any sync."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self._linkers: dict[str, Linker] = {}
        self._needs_packages = False

    def made_in(self, path: str, lines: tuple[int, int]) -> list[tuple[str, str]]:
        """The paths and keys of the functions that these lines are known to call."""
        from warehouse.graph.linking.edges import edges_of

        linker = self._linker(path)
        if not (file := linker.project.file(path)):
            return []
        calls = [
            each
            for each in file.facts.references()
            if each.kind in _CALLS and lines[0] <= each.line <= lines[1]
        ]
        edges = edges_of(linker, file, calls)
        linker.memo.finish_file(path)
        targets = {(x[5], x[6]) for x in edges if x[4] in _CALLS and x[8] and x[5] and x[6]}
        return sorted(each for each in targets if self._is_function(*each))

    def _is_function(self, path: str, key: str) -> bool:
        file = self._code.parsed(path)
        found = file.definitions.get(key) if file else None
        return found is not None and found.kind in FUNCTION_KINDS

    def _linker(self, path: str) -> "Linker":
        from warehouse.graph.linking.linker import Linker
        from warehouse.graph.linking.project import Project

        language = language_of(path)
        family = language.family if language else ""
        if family not in self._linkers:
            packages = _Packages(self, self._code.kin_of(path))
            project = Project(self._code.entries, packages, self._facts, self._text)
            self._linkers[family] = Linker(project)
        return self._linkers[family]

    def packages_of(self, paths: list[str]) -> dict[str, str]:
        """This takes every file of a language, so from here on the index's parses are used."""
        self._needs_packages = True
        self._code.load(paths)
        languages = {path: language for path in paths if (language := language_of(path))}
        named = {x: each.rules().package_of(x, self._facts(x)) for x, each in languages.items()}
        return {path: package for path, package in named.items() if package}

    def _facts(self, path: str) -> Facts:
        blob = self._code.entries[path].blob
        if self._needs_packages and (facts := self._code.past.indexed_facts(path, blob)):
            return facts
        file = self._code.parsed(path)
        return file.facts if file else Facts()

    def _text(self, path: str) -> str:
        return self._code.text(path) or ""


class _Packages(Mapping[str, str]):
    """Only some languages ever ask."""

    def __init__(self, calls: Calls, paths: list[str]) -> None:
        self._calls, self._paths = calls, paths

    def __getitem__(self, path: str) -> str:
        return self._all[path]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)

    @cached_property
    def _all(self) -> dict[str, str]:
        return self._calls.packages_of(self._paths)
