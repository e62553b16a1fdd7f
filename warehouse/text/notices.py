"""The licence notice at the top of a file of code, which says nothing about what the code does."""

import re

_OPENING_COMMENT = re.compile(r"/\*(?s:.*?)\*/[ \t]*\n|(?:(?:#(?=[\s!])|//).*\n)+")
_LEGAL = re.compile(r"Copyright|SPDX-License-Identifier|Licensed (?:under|to)")
_BLANK_LINES = re.compile(r"(?:[ \t]*\n)+(?=[ \t]*\S)")


def notice_of(text: str) -> str:
    """With the blank lines after it. Empty unless it stands apart, and more text follows."""
    comment = _OPENING_COMMENT.match(text)
    gap = comment and _LEGAL.search(comment[0]) and _BLANK_LINES.match(text, comment.end())
    return text[: gap.end()] if gap else ""
