"""Finds what a document writes as code. Whether any code has that name is asked later."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

from warehouse.text.redaction import MARK

Form = Literal["path", "qualified", "name", "word"]

_MOST_MENTIONS = 5_000
_LONGEST_TOKEN = 400
_QUOTE_CHARACTERS = 240

_TOKEN = re.compile(r"[\w$@]+(?:(?:[-./#]|::?|\\(?=_)|/\.|://)[\w$@]+)*")
_HINT = re.compile(r"[_`(]|\w[./#:]+\w|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}")
_FILE = re.compile(r"(?P<path>[^#]*\.[A-Za-z]\w{0,9})(?:(?:::?|#)(?P<within>[\w.:-]+))?")
_DOTTED = re.compile(r"[A-Za-z_$][\w$]*(?:\.[A-Za-z_$][\w$]*)+")
_IDENTIFIER = re.compile(r"[A-Za-z_$][\w$]*")
_NO_ENGLISH = re.compile(r"[^_]_+[^_]|^_+[^_]+$|^__|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}")
_SCOPE = re.compile(r"::|#")


class Spotted(NamedTuple):
    line: int
    written: str  # With dots between scopes, however the document parts them.
    name: str  # Its last part.
    form: Form  # A "word" would be English, but for its backticks.
    quote: str


def spot_mentions(text: str) -> list[Spotted]:
    """Each at the first line that has it."""
    return list(islice(_first_sightings(text), _MOST_MENTIONS))


def _first_sightings(text: str) -> Iterator[Spotted]:
    seen = set()
    for number, line in enumerate(text.split("\n"), 1):
        for part in line.split(MARK) if _HINT.search(line) else ():
            for token in _TOKEN.finditer(part):
                for written, form in _readings(token):
                    if (written, form) not in seen:
                        seen.add((written, form))
                        name = written.rpartition("/" if form == "path" else ".")[2]
                        yield Spotted(number, written, name, form, _around(token))


def _readings(token: re.Match[str]) -> Iterator[tuple[str, Form]]:
    """`cart.total` may be a file or a function, and only the code can tell."""
    written = token[0].replace("\\", "").removeprefix("@")
    if len(written) > _LONGEST_TOKEN or "@" in written.rpartition("/")[2]:
        return
    if _IDENTIFIER.fullmatch(written):
        before, after = token.string[token.start() - 1 : token.start()], _following(token)
        if _NO_ENGLISH.search(written) or after == "()":
            yield written, "name"
        elif before == "`" and after.startswith(("`", "(")):
            yield written, "name" if after[0] == "(" else "word"
        return
    if file := _FILE.fullmatch(written):
        yield file["path"], "path"
        module = file["path"].rpartition(".")[0].replace("/", ".")
        if _DOTTED.fullmatch(inner := _SCOPE.sub(".", f"{module}.{file['within'] or ''}")):
            yield inner, "qualified"
    if _DOTTED.fullmatch(dotted := _SCOPE.sub(".", written)):
        receiver, _, member = dotted.partition(".")
        is_own = receiver in ("self", "this") and "." not in member
        yield (member, "name") if is_own else (dotted, "qualified")


def _following(token: re.Match[str]) -> str:
    return token.string[token.end() : token.end() + 2]


def _around(token: re.Match[str]) -> str:
    """Its line, or as much of a long one as surrounds it."""
    line = token.string
    first = max(0, min(token.start() - _QUOTE_CHARACTERS // 3, len(line) - _QUOTE_CHARACTERS))
    if first:
        first = line.find(" ", first, token.start()) + 1 or first
    last = max(first + _QUOTE_CHARACTERS, token.end())
    if last < len(line) and (space := line.rfind(" ", token.end(), last)) > 0:
        last = space
    return line[first:last].strip()
