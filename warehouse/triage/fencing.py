"""Keeps what outsiders wrote as data in Markdown, whether a person, a bot or a model reads it."""

import re
import unicodedata
from collections.abc import Iterable
from urllib.parse import quote

from warehouse.text.wording import fence_for

_MOST_LINE_CHARACTERS = 400
_HIDDEN = ("Cc", "Cf", "Cs", "Co", "Zl", "Zp")
_WIDER = 0xFEE0  # From an ASCII character to its full-width twin, which no tool acts on.
# Bots and squashed commits ignore fences, so these go even inside one.
_ACTIVE = re.compile(
    r"(?<![A-Za-z0-9])@(?=\w)"  # A mention.
    r"|<(?=[/!@#|?])"  # A closing tag, a comment, a Slack mention or a model's control token.
    r"|#(?=\d)"  # As in "fixes #1".
    r"|`(?=``)|~(?=~~)"
)


def defused(text: str, most: int = _MOST_LINE_CHARACTERS) -> str:
    """As one visible line that mentions nobody and closes nothing."""
    shown = "".join(" " if unicodedata.category(x) in _HIDDEN else x for x in text[:most])
    shown = _ACTIVE.sub(lambda found: chr(ord(found[0]) + _WIDER), shown)
    return shown.rstrip() + "…" * (len(text) > most)


def inline(text: str, most: int = 160) -> str:
    shown = " ".join(defused(text, most).replace("`", "'").split())
    return f"`{shown or ' '}`"


def data_block(lines: Iterable[str]) -> str:
    """Each line has a bar before it, so none can pass for a fence, a heading or a command."""
    return "\n".join(("```text", *(f"| {defused(line)}".rstrip() for line in lines), "```"))


def code_block(lines: list[str], language: str) -> str:
    """The repository's own code, verbatim, in a fence longer than any in it."""
    fence = fence_for("\n".join(lines))
    return "\n".join((f"{fence}{language}", *lines, fence))


def link(label: str, url: str | None) -> str:
    """`label` is Markdown already."""
    if not url or not url.startswith(("https://", "http://")):
        return label
    return f"[{label}]({quote(url, safe=':/?#&=%+,', errors='replace')})"
