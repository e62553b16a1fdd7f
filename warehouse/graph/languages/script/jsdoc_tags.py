"""Finds a JSDoc comment and splits it into the tags that state types."""

import re
from typing import NamedTuple

_TAG = re.compile(
    r"(?<![\w{])@(param|arg|argument|returns?|typedef|type|callback|property|prop|template|this"
    r"|extends|augments|import)\b[ \t]*"
)
_SYNONYMS = {
    "arg": "param",
    "argument": "param",
    "return": "returns",
    "prop": "property",
    "augments": "extends",
}
_MARGIN = re.compile(r"\n[ \t]*\*(?!/)")
_BRACE = re.compile(r"[{}]")
_NAME = re.compile(r"[ \t]*\[?([\w$.]*(?:\[\]\.[\w$.]+)?)")
_NAMES = re.compile(r"[ \t]*\[?([\w$]*(?:, ?[\w$]+)*)")
_MOST_GAP_BYTES = 80


class Tag(NamedTuple):
    kind: str
    type: str  # For `@import`, all that follows it.
    name: str
    row: int = 0  # Counted from the comment's first.


def tags_in(comment: str) -> list[Tag]:
    text, tags = _MARGIN.sub("\n", comment), []
    row = counted = position = 0
    while match := _TAG.search(text, position):
        kind, position, spelled = _SYNONYMS.get(match[1], match[1]), match.end(), ""
        row, counted = row + text.count("\n", counted, position), position
        if kind == "import":
            tags.append(Tag(kind, text[position : position + 1000], "", row=row))
            continue
        if text.startswith("{", position):
            end = _closing_brace(text, position)
            spelled, position = text[position + 1 : end].strip(), end + 1
        named = (_NAMES if kind == "template" else _NAME).match(text, position)
        tags.append(Tag(kind, spelled, named[1] if named else "", row))
    return tags


def tags_before(source: bytes, start: int) -> list[Tag]:
    """Those of a comment that only white space parts from `start`."""
    end = source.rfind(b"*/", max(start - _MOST_GAP_BYTES, 0), start)
    return [] if end < 0 or source[end + 2 : start].strip() else _ending_at(source, end)


def tags_above(source: bytes, start: int) -> list[Tag]:
    """Those of the comment for a declaration, which keywords such as `export` may precede."""
    line = source.rfind(b"\n", 0, start) + 1
    end = source.rfind(b"*/", max(line - 8, 0), start)
    # A comment before a bracket is a cast, and says nothing of the statement.
    if end < 0 or source[end + 2 : line].strip() or b"(" in source[end : start + 1]:
        return []
    tags = _ending_at(source, end)
    return [] if any(tag.kind in ("typedef", "callback") for tag in tags) else tags


def _ending_at(source: bytes, end: int) -> list[Tag]:
    opening = source.rfind(b"/*", 0, end)
    return tags_in(source[opening:end].decode()) if opening >= 0 else []


def _closing_brace(text: str, opening: int) -> int:
    depth = 0
    for brace in _BRACE.finditer(text, opening):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return brace.start()
    return len(text)
