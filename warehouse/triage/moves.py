"""Follows a definition, and a line in it, from one version of the code to another."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from warehouse.graph.facts import FUNCTION_KINDS
from warehouse.graph.languages import family_of, language_of
from warehouse.selection.leads import FileChange
from warehouse.triage.outlines import Outline, counterparts, likeness, outline_of, statement_at

_LEAST_LIKENESS = 0.7
_BONUS_FOR_ITS_NAME = 0.35
_LEAST_SHARED_LINES = 0.5


class Spot(NamedTuple):
    file: Outline
    key: str


def successor(old: Spot, changes: Sequence[FileChange]) -> Spot | None:
    """What `old` is after `changes`: itself, or the likest of the definitions that are new."""
    own = next((each for each in changes if each.path == old.file.path), None)
    if own is None:
        return old
    if own.new is not None and (same := outline_of(own.path, own.new)).has(old.key):
        return Spot(same, _among_namesakes(old, same))
    language = language_of(old.file.path)
    akin = [x for x in changes if x.new and family_of(x.path) == (language and language.family)]
    if not old.key:
        return _renamed_file(old.file, [each for each in akin if each.old is None])
    was, tokens = old.file.definitions[old.key], tuple(old.file.tokens(old.key))
    words = {token for token in tokens if token.isidentifier()}
    ranked = []
    for change in akin:
        text = change.new or ""
        if was.name not in text and 2 * sum(word in text for word in words) < len(words):
            continue
        new, before = outline_of(change.path, text), outline_of(change.path, change.old or "")
        for key, each in new.definitions.items():
            if not before.has(key) and (each.kind in FUNCTION_KINDS) == (
                was.kind in FUNCTION_KINDS
            ):
                renamed = tuple(was.name if x == each.name else x for x in new.tokens(key))
                score = likeness(tokens, renamed) + _BONUS_FOR_ITS_NAME * (each.name == was.name)
                ranked.append(((score, each.key == was.key, new.path == own.path), Spot(new, key)))
    best = max(ranked, key=lambda each: each[0], default=None)
    return best[1] if best and best[0][0] >= _LEAST_LIKENESS else None


def line_after(old: Spot, new: Spot, line: int) -> int | None:
    """Where the line is now, or the statement that replaced it."""
    if old.file.text == new.file.text:
        return line
    before, after = old.file.statements(old.key), new.file.statements(new.key)
    position = statement_at(before, line)
    if position is None or not after:
        return None
    was, now = before[position], after[counterparts(before, after)[position]]
    if likeness(was.tokens, now.tokens) < _LEAST_SHARED_LINES:
        return None
    text = old.file.text.split("\n")[line - 1].strip()
    lines = enumerate(new.file.text.split("\n")[now.first - 1 : now.last], now.first)
    return next((number for number, each in lines if each.strip() == text), now.first)


def has_changed(old: Spot, new: Spot) -> bool:
    """In more than its name, place, comments and formatting."""
    if old.file.fingerprint(old.key) == new.file.fingerprint(new.key):
        return False
    if not old.key:
        return old.file.tokens("") != new.file.tokens("")
    was, now = old.file.definitions[old.key].name, new.file.definitions[new.key].name
    renamed = [was if token == now else token for token in new.file.tokens(new.key)]
    return was == now or renamed != old.file.tokens(old.key)


def reversed_changes(changes: Iterable[FileChange]) -> list[FileChange]:
    """For following a definition back in time."""
    return [each._replace(old=each.new, new=each.old) for each in changes]


def _among_namesakes(old: Spot, new: Outline) -> str:
    """Overloads are numbered, so adding one shifts the keys of the others."""
    name = old.key.partition("~")[0]
    keys = [key for key in new.definitions if key.partition("~")[0] == name]
    if len(keys) <= 1:
        return old.key
    tokens = tuple(old.file.tokens(old.key))
    return max(keys, key=lambda key: (likeness(tokens, tuple(new.tokens(key))), key == old.key))


def _renamed_file(old: Outline, added: Sequence[FileChange]) -> Spot | None:
    lines = old.text.split("\n")
    ranked = [
        (SequenceMatcher(None, lines, text.split("\n")).quick_ratio(), each.path, text)
        for each in added
        if (text := each.new)
    ]
    score, path, text = max(ranked, default=(0.0, "", ""))
    return Spot(outline_of(path, text), "") if score >= _LEAST_SHARED_LINES else None
