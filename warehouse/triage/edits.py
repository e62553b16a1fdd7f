"""What a commit did to one definition, statement by statement, and how much that can matter."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from typing import NamedTuple

from warehouse.triage.outlines import Statement

_LOGGING = re.compile(
    r"(?:(?:self|this) \. )?_*(?:log|logger|logging|console|slog|warnings) \. |print\b", re.I
)
_DECLARING = frozenset(("=", ":=", "const", "let", "var", "final"))

# How likely each sort of edit is to change what the code does.
_REWRITTEN, _ADDED, _REARRANGED, _REWORDED, _LOGGED = 1.0, 0.6, 0.45, 0.25, 0.1


class Edit(NamedTuple):
    """A run of statements that were replaced by others. Either side may be empty."""

    old: list[Statement]
    new: list[Statement]
    position: int  # Of the first new one, or of the statement after the gap.
    risk: float
    tokens: frozenset[str]  # Those that came or went.

    @property
    def verb(self) -> str:
        return "changed" if self.old and self.new else "added" if self.new else "removed"


def edits_between(before: list[Statement], after: list[Statement]) -> Iterator[Edit]:
    """None for comments, formatting, type annotations and the names of local variables."""
    if _numbered(before) == _numbered(after):
        return
    known = {token for each in before for token in each.tokens}
    fresh = {name for each in after for name in each.bound} - known
    matcher = SequenceMatcher(None, _keys(before), _keys(after), autojunk=False)
    for tag, start, end, first, stop in matcher.get_opcodes():
        if tag != "equal":
            old, new = before[start:end], after[first:stop]
            went, came = _counts(old) - _counts(new), _counts(new) - _counts(old)
            risk = _risk(old, new, set(went), set(came) - fresh)
            yield Edit(old, new, first, risk, frozenset(went + came))


def renamed(statements: list[Statement], names: Mapping[str, str]) -> list[Statement]:
    """As they would read once some definitions have new names, so following suit is no edit."""
    if not names:
        return statements
    return [x._replace(tokens=tuple(names.get(t, t) for t in x.tokens)) for x in statements]


def _risk(old: list[Statement], new: list[Statement], went: set[str], came: set[str]) -> float:
    if all(_LOGGING.match(" ".join(each.tokens)) for each in (*old, *new)):
        return _LOGGED
    if not old:
        return _ADDED
    if not went and came <= _DECLARING and len(new) > len(old):  # A part was given a name.
        return _REARRANGED
    if went and came and all(" " in token.strip() for token in went | came):
        return _REWORDED
    return _REWRITTEN


def _counts(statements: list[Statement]) -> Counter[str]:
    return Counter(token for each in statements for token in each.tokens)


def _keys(statements: list[Statement]) -> list[tuple[object, ...]]:
    return [(each.depth, each.tokens, each.shape) for each in statements]


def _numbered(statements: list[Statement]) -> list[tuple[object, ...]]:
    """With each local variable as a number. Other code may name those of a first statement."""
    if not statements or statements[0].depth:  # The top of a file has no locals.
        return _keys(statements)
    local = {name for each in statements[1:] for name in each.bound} - statements[0].names
    numbers: dict[str, int] = {}
    found: list[tuple[object, ...]] = []
    for each in statements:
        tokens = [
            numbers.setdefault(token, len(numbers)) if token in local and last != "." else token
            for last, token in zip(("", *each.tokens), each.tokens, strict=False)
        ]
        found.append((each.depth, tokens, each.shape))
    return found
