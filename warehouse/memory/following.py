"""Finds what became of a symbol: where it is now, and whether it is the same."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cached_property
from posixpath import basename
from typing import NamedTuple

from warehouse.graph.facts import FUNCTION_KINDS
from warehouse.memory import prints
from warehouse.memory.anchoring import predecessor
from warehouse.memory.code import Code, text_in
from warehouse.memory.facts import Anchor
from warehouse.memory.parsed import Parsed, name_in, parse, unnumbered
from warehouse.memory.renames import is_copy

_LIKENESS_UNDER_ITS_NAME = 0.4
_LIKENESS_IN_ANOTHER_CLASS = 0.65
_LIKENESS_UNDER_ANOTHER = 0.75
_LEAD_OVER_THE_NEXT = 0.05
_LEAST_WORDS_TO_RECOGNISE = 10
_MOST_WORDS_COMPARED = 1500
_MOST_TOKENS_OF_BOILERPLATE = 40
_MOST_FILES_PARSED = 200


class Found(NamedTuple):
    file: Parsed
    key: str
    is_same: bool


class Trail:
    """One anchor, the code as it is, and as much as is left of the code as it was."""

    def __init__(self, code: Code, anchor: Anchor, excerpt: str | None = None) -> None:
        self.code, self.anchor = code, anchor
        self._excerpt = excerpt
        self.searched = False  # Whether any file but the anchor's own had a say.

    @cached_property
    def old_file(self) -> Parsed | None:
        text = text_in(self.code.past.content(self.anchor.blob))
        return None if text is None else parse(self.anchor.path, text)

    def old_lines(self, *, with_context: bool = False) -> list[str] | None:
        """Redacted. None if neither git nor an excerpt has them."""
        lines, kept = self.anchor.lines, prints.excerpt_lines(self.anchor)
        if self.old_file:
            return self.old_file.safe_excerpt(kept if with_context else lines)
        if self._excerpt is None:
            return None
        text = self._excerpt.removesuffix("\n").split("\n")
        if with_context or not lines or not kept:
            return text
        return text[lines[0] - kept[0] : lines[1] - kept[0] + 1]

    @cached_property
    def earlier(self) -> Code | None:
        return self.code.past.at(self.anchor.commit) if self.anchor.commit else None

    def without_history(self) -> "Trail":
        trail = Trail(self.code, self.anchor, self._excerpt)
        trail.earlier = None
        return trail

    @property
    def was_uncommitted(self) -> bool:
        return self.earlier is not None and self.earlier.blob(self.anchor.path) != self.anchor.blob

    def elsewhere(self, words: list[str]) -> list[Parsed]:
        """The other files that it may have moved to, likeliest first."""
        self.searched = True
        own, code = self.anchor.path, self.code
        paths = [path for path in code.holding(words, own) if path != own]
        if self.earlier:
            paths = code.changed_since(self.earlier, paths)
        paths.sort(key=lambda path: -_nearness(path, own))
        return [file for path in paths[:_MOST_FILES_PARSED] if (file := code.parsed(path))]

    def symbol(self) -> Found | None:
        own = self.code.parsed(self.anchor.path)
        return (own and self._in_place(own)) or self._copy(own) or self._likest(own)

    def _in_place(self, file: Parsed) -> Found | None:
        anchor = self.anchor
        keys = sorted(file.namesakes(anchor.symbol), key=lambda key: key != anchor.symbol)
        marks = {key: file.fingerprint(file.span(key)) for key in keys}
        if same := [key for key in keys if marks[key].startswith(anchor.prints[prints.CODE])]:
            return Found(file, same[0], True)
        siblings = anchor.prints.get(prints.SIBLINGS, "").split()
        keys = [key for key in keys if marks[key][: prints.SHORT] not in siblings]
        if len(keys) > 1 and self._old_words:
            keys.sort(key=lambda key: -self._likeness(file, key))
        return Found(file, keys[0], False) if keys else None

    def _copy(self, own: Parsed | None) -> Found | None:
        copies = list(self._copies_in(own)) if own else []
        if not any(name_in(each.key) == name_in(self.anchor.symbol) for each in copies):
            files = self.elsewhere(prints.words_of(self.anchor))
            copies += (each for file in files for each in self._copies_in(file))
        return max(copies, key=lambda x: self._closeness(x, self._place), default=None)

    def _copies_in(self, file: Parsed) -> Iterator[Found]:
        anchor, size = self.anchor, prints.size_of(self.anchor)
        code, recursive = anchor.prints[prints.CODE], prints.RECURSIVE in anchor.prints
        for key in file.definitions:
            if (
                len(file.span(key)) == size
                and is_copy(file, key, anchor.symbol, code, recursive=recursive)
                and self._is_new(found := Found(file, key, True))
                and self._is_within_reach(found)
            ):
                yield found

    def _is_new(self, found: Found) -> bool:
        """Not a definition that existed beside the anchor's, even if that has moved too."""
        path, key = found.file.path, found.key
        if self._is_boilerplate_of_another(found):
            return False
        for twin in prints.twins_of(self.anchor):
            there = self.code.parsed(twin[0])
            has_left = not there or twin[1] not in there.definitions
            is_likelier = self._closeness(found, twin) > self._closeness(found, self._place)
            if twin == (path, key) or (has_left and is_likelier):
                return False
        if self.old_file and path == self.anchor.path:
            return key not in self.old_file.definitions
        was_beside_it = self.old_file and key in self.old_file.definitions
        if was_beside_it and unnumbered(key) != unnumbered(self.anchor.symbol):
            return False
        return self._is_added(found)

    def _is_boilerplate_of_another(self, found: Found) -> bool:
        """Many classes have the same `__str__`, so a new one's is not that of one that is gone."""
        anchor = self.anchor
        was, now = (unnumbered(key).rpartition(".")[0] for key in (anchor.symbol, found.key))
        is_common = prints.TWINS in anchor.prints or (
            prints.REACH in anchor.prints and prints.size_of(anchor) <= _MOST_TOKENS_OF_BOILERPLATE
        )
        if not is_common or not was or name_in(was) == name_in(now):
            return False
        is_home = found.file.path == anchor.path or not self.code.blob(anchor.path)
        return not is_home or was in found.file.definitions

    def _is_added(self, found: Found) -> bool:
        before = self.earlier.parsed(found.file.path) if self.earlier else None
        return not before or found.key not in before.definitions

    def _is_within_reach(self, found: Found) -> bool:
        anchor, file = self.anchor, found.file
        old, new = name_in(anchor.symbol), name_in(found.key)
        is_home = file.path == anchor.path or not self.code.blob(anchor.path)
        if old != new and (follows := anchor.prints.get(prints.FOLLOWS)):
            in_place = is_home and predecessor(file, found.key) == follows
            if not in_place and not _name_parts(old) & _name_parts(new):
                return False
        reach = anchor.prints.get(prints.REACH)
        if self.earlier or not reach or file.path == anchor.path:
            return True
        return old == new if reach == "name" else is_home and found.key == anchor.symbol

    def _likest(self, own: Parsed | None) -> Found | None:
        """Moved or renamed, and changed as well. Only a clear winner counts."""
        name, words = name_in(self.anchor.symbol), prints.words_of(self.anchor)
        files = [*filter(None, [own]), *self.elsewhere(re.findall(r"\w+", name, re.ASCII))]
        if self.earlier and self._old_words and len(words) > 2:  # One of them may have gone.
            files += (*self.elsewhere(words[::2]), *self.elsewhere(words[1::2]))
        ranked = sorted(
            (
                (score, file.path, key)
                for file in dict.fromkeys(files)
                for key in file.definitions
                if (score := self._score(file, key, own)) and self._is_new(Found(file, key, False))
            ),
            reverse=True,
        )
        if not ranked or (len(ranked) > 1 and ranked[0][0] - ranked[1][0] < _LEAD_OVER_THE_NEXT):
            return None
        file = self.code.parsed(ranked[0][1])
        return Found(file, ranked[0][2], False) if file else None

    def _score(self, file: Parsed, key: str, own: Parsed | None) -> float:
        old = self.anchor.symbol
        has_key = unnumbered(key) == unnumbered(old)
        if not self.earlier and file is not own and not (has_key and own is None):
            return 0  # With no history, it may have been there all along.
        was = self.old_file.definitions.get(old) if self.old_file else None
        if was and (was.kind in FUNCTION_KINDS) != (file.definitions[key].kind in FUNCTION_KINDS):
            return 0
        if not self._old_words:
            return has_key * (1 + _nearness(file.path, self.anchor.path))
        if name_in(key) == name_in(old):
            least = _LIKENESS_UNDER_ITS_NAME if has_key else _LIKENESS_IN_ANOTHER_CLASS
            likeness = self._likeness(file, key, least)
            return likeness and likeness + 0.3 + 0.1 * has_key
        if len(self._old_words) < _LEAST_WORDS_TO_RECOGNISE or file.is_local(key):
            return 0
        return self._likeness(file, key, _LIKENESS_UNDER_ANOTHER)

    def _likeness(self, file: Parsed, key: str, least: float = 0) -> float:
        each, old, new = file.definitions[key], name_in(self.anchor.symbol), name_in(key)
        words = _words(file.excerpt((each.start_line, each.end_line)))
        words = [old if word == new else word for word in words]
        matcher = SequenceMatcher(None, words, self._old_words, autojunk=False)
        if matcher.real_quick_ratio() < least or matcher.quick_ratio() < least:
            return 0
        return ratio if (ratio := matcher.ratio()) >= least else 0

    @cached_property
    def _old_words(self) -> list[str]:
        return _words(self.old_lines() or [])

    @property
    def _place(self) -> tuple[str, str]:
        return self.anchor.path, self.anchor.symbol

    @staticmethod
    def _closeness(found: Found, place: tuple[str, str]) -> tuple[bool, bool, float]:
        path, key = place
        has_name = name_in(found.key) == name_in(key)
        return found.key == key, has_name, _nearness(found.file.path, path)


def _nearness(one: str, other: str) -> float:
    folders = SequenceMatcher(None, one.split("/"), other.split("/")).ratio()
    return (basename(one) == basename(other)) + folders


def _words(lines: list[str]) -> list[str]:
    return re.findall(r"\w+|[-+*/%<>=!&|^]+", "\n".join(lines))[:_MOST_WORDS_COMPARED]


def _name_parts(name: str) -> set[str]:
    return {part.lower() for part in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}
