"""Edits JSON that may have comments and trailing commas, changing only what it must."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENTS = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)", re.DOTALL)
_LAST_COMMAS = re.compile(rf"{_STRING}|[\[{{]\s*,|(,)(?=\s*[\]}}])")
_BETWEEN = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    start: int  # Of its key.
    value: int
    end: int


def parse(text: str) -> Any:
    """Raises ValueError, which says where."""
    return json.loads(_plain(text), object_pairs_hook=_without_repeats)


def put(text: str, path: Sequence[str], value: object) -> str:
    """`text` must parse, and whatever exists on the way to the last key must be an object."""
    plain, newline = _plain(text), "\r\n" if "\r\n" in text else "\n"
    found = re.search(r'^([ \t]+)"', plain, re.MULTILINE)
    step = found[1] if found else "  "

    def spelt(value: object, indent: str) -> str:
        return json.dumps(value, indent=step, ensure_ascii=False).replace("\n", newline + indent)

    opening, (key, *rest) = _deepest(plain, path)
    members, closing = _members(plain, opening)
    if old := members.get(key):
        return text[: old.value] + spelt(value, _indent_at(text, old.start)) + text[old.end :]
    for inner in reversed(rest):
        value = {inner: value}
    outer = _indent_at(text, opening)
    last = max(members.values(), default=None)
    is_on_own_line = last and "\n" in plain[opening : last.start]
    indent = _indent_at(text, last.start) if last and is_on_own_line else outer + step
    end = len(text[:closing].rstrip())  # After any comment, which stays with its line.
    head, tail = text[:end], text[end:]
    if last and "," not in _blanked(_COMMENTS, text)[last.end : closing]:
        head = f"{text[: last.end]},{text[last.end : end]}"
    if "\n" not in text[end:closing]:
        tail = newline + outer + text[closing:]
    return f"{head}{newline}{indent}{json.dumps(key)}: {spelt(value, indent)}{tail}"


def remove(text: str, path: Sequence[str]) -> str:
    """`path` must exist."""
    plain, with_commas = _plain(text), _blanked(_COMMENTS, text)
    opening, [key] = _deepest(plain, path)
    members, closing = _members(plain, opening)
    gone = members[key]
    comma = with_commas.find(",", gone.end, closing)
    if comma < 0:
        comma = with_commas.rfind(",", opening, gone.start)
    start = gone.start
    if re.match(r",?[ \t]*\r?\n", text[gone.end :]):  # Its line would be left empty.
        start = len(text[:start].rstrip())
    return "".join(x for at, x in enumerate(text) if at != comma and not start <= at < gone.end)


def _deepest(plain: str, path: Sequence[str]) -> tuple[int, Sequence[str]]:
    """Where the innermost object on the way to `path` opens, and the path from there."""
    opening = plain.index("{")
    while path[1:] and (member := _members(plain, opening)[0].get(path[0])):
        opening, path = member.value, path[1:]
    return opening, path


def _members(plain: str, opening: int) -> tuple[dict[str, _Member], int]:
    """With where the object closes."""
    members, at = {}, _next(plain, opening + 1)
    while plain[at] != "}":
        key, after = _DECODER.raw_decode(plain, at)
        value = _next(plain, after)
        members[key] = _Member(at, value, _DECODER.raw_decode(plain, value)[1])
        at = _next(plain, members[key].end)
    return members, at


def _next(plain: str, at: int) -> int:
    between = _BETWEEN.match(plain, at)
    return between.end() if between else at


def _indent_at(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _plain(text: str) -> str:
    """Strict JSON, with everything at the offset that it had."""
    return _blanked(_LAST_COMMAS, _blanked(_COMMENTS, text))


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: re.sub(r"\S", " ", found[0]) if found[1] else found[0], text)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found and key != "//":  # That one is how strict JSON holds comments.
            raise ValueError(f"the key {key!r} appears twice")
        found[key] = value
    return found
