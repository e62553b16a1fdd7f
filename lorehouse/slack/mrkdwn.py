"""An answer's text as Slack's mrkdwn, in which what others wrote stays text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from urllib.parse import quote

SECTION_CHARACTERS = 3_000
_CODE_CHARACTERS = SECTION_CHARACTERS - len("```\n\n```")
_LINE_CHARACTERS = 500  # Even if all of it is escaped, a line fits a section.
_URL_CHARACTERS = 600
_FENCE = re.compile(r" {0,3}(`{3,})([^`]*)")
_CODE_OR_CITATION = re.compile(r"`[^`]+`|\[(\d{1,4})\]")
_BREAK = "\u200b"  # Has no width, and keeps backticks from ending a block.


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def length(text: str) -> int:
    """In UTF-16, which is the larger of the ways that Slack might count."""
    return len(text.encode("utf-16-le", "replace")) // 2


def link(url: str | None, label: str) -> str:
    """Only a web address is linked: any other target could be `!channel`."""
    address = escape(quote(url or "", safe="%/:?#[]@!$&'()*+,;="))
    if not address.startswith(("https://", "http://")) or len(address) > _URL_CHARACTERS:
        return escape(label)
    return f"<{address}|{escape(label)}>"


def sections(text: str, urls: Sequence[str | None]) -> Iterator[str]:
    """Texts that each fit a section. `[1]` is linked to the first of `urls`."""
    for block, group in groupby(_lines(text), key=lambda line: line[0]):
        lines = [line for _, line in group]
        if block:
            code = (escape(re.sub("`(?=`|$)", "`" + _BREAK, line)) for line in lines)
            yield from (f"```\n{part}\n```" for part in packed(code, _CODE_CHARACTERS))
        else:
            yield from packed((_prose(line, urls) for line in lines), SECTION_CHARACTERS)


def packed(lines: Iterable[str], characters: int) -> Iterator[str]:
    """Whole lines, as many to a text as fit."""
    part = ""
    for line in lines:
        if length(part) + length(line) > characters:
            if part.strip():
                yield part.strip("\n")
            part = ""
        part += line + "\n"
    if part.strip():
        yield part.strip("\n")


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line, with the number of the fenced block that it is in, or 0."""
    fence, blocks = "", 0
    for line in text.splitlines():
        found = _FENCE.fullmatch(line)
        if found and not fence:
            fence, blocks = found[1], blocks + 1
        elif found and len(found[1]) >= len(fence) and not found[2].strip():
            fence = ""
        else:
            yield from ((blocks if fence else 0, part) for part in _parts(line))


def _parts(line: str) -> Iterator[str]:
    """The line whole if it fits, and otherwise cut, between words where there are any."""
    if length(escape(line)) + line.count("`") <= _CODE_CHARACTERS:
        yield line
        return
    while line:
        end = line.rfind(" ", 0, _LINE_CHARACTERS) + 1 if len(line) > _LINE_CHARACTERS else 0
        end = end or _LINE_CHARACTERS
        yield line[:end]
        line = line[end:]


def _prose(line: str, urls: Sequence[str | None]) -> str:
    def cite(found: re.Match[str]) -> str:
        known = found[1] and 1 <= int(found[1]) <= len(urls)
        return link(urls[int(found[1]) - 1], found[0]) if known else found[0]

    plain = re.sub(r"^(\s*)- ", r"\1• ", escape(line))
    linked = _CODE_OR_CITATION.sub(cite, plain)
    return linked if length(linked) <= SECTION_CHARACTERS else plain
