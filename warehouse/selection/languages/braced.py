"""What the rules of JavaScript, Go and Java share."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache

from tree_sitter import Node

from warehouse.graph.languages import language_of
from warehouse.selection.code import Code, Defined, folders_of
from warehouse.selection.languages.declarations import parse
from warehouse.selection.languages.rules import Rules
from warehouse.selection.leads import Lead, Runs

_COMMENT = ("//", "/*", "*")


class BracedRules(Rules):
    configuration: re.Pattern[str]  # Of a file's path.

    def is_configuration(self, path: str) -> bool:
        return bool(self.configuration.search(path))

    def statement_at(self, code: Code, function: Defined, line: int) -> tuple[int, int] | None:
        """Their coverage seldom says which test ran a line, so it may add tests but drops none."""
        return None


def tree_of(code: Code, path: str) -> Node:
    language = language_of(path)
    assert language
    return _parsed(language.grammar, code.text(path))


_parsed = lru_cache(maxsize=64)(parse)


def enclosing(code: Code, inner: Defined) -> Defined | None:
    """As `code.parent`, but past anonymous classes, which are not symbols."""
    known, key = code.definitions(inner.path), inner.parent
    while key and key not in known:
        key = key.rpartition(".")[0]
    return known.get(key)


def files_in(code: Code, folder: str, suffix: str) -> list[str]:
    below = code.files_below(folder)
    return [x for x in below if x.endswith(suffix) and posixpath.dirname(x) == folder]


def nearest(code: Code, path: str, names: Collection[str]) -> str | None:
    """The file of one of these names that is closest above `path`."""
    paths = (posixpath.join(folder, name) for folder in folders_of(path) for name in names)
    return next((each for each in paths if each in code.roles), None)


def matches(text: str, pattern: re.Pattern[str]) -> Iterator[tuple[int, re.Match[str]]]:
    """Each with its line. Lines of comments are left out."""
    line, counted = 1, 0
    for found in pattern.finditer(text):
        line += text.count("\n", counted, found.start())
        counted = found.start()
        before = text[text.rfind("\n", 0, counted) + 1 : counted]
        if not before.lstrip().startswith(_COMMENT) or "*/" in before:
            yield line, found


def sites(texts: Iterable[tuple[str, str]], pattern: re.Pattern[str], how: str) -> Iterator[Lead]:
    for path, text in texts:
        yield from (Runs(path, line, line, how) for line, _ in matches(text, pattern))


def has_word(text: str | None, word: str) -> bool:
    return bool(re.search(rf"(?<![\w$]){re.escape(word)}(?![\w$])", text or ""))
