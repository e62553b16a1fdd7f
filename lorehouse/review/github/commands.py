"""Finds the commands in a comment, as GitHub would show it."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, cast

from markdown_it import MarkdownIt

from lorehouse.review.github.marks import Verb

MOST_COMMANDS = 20  # In one comment.

_COMMAND = re.compile(r"@lorehouse[:,]?\s+(wrong|good|suppress)(?![\w-])[\s:,.!]*(.*)", re.I | re.A)
_MARKDOWN = MarkdownIt("commonmark")


class Command(NamedTuple):
    verb: Verb
    rest: str

    def split(self) -> tuple[str, str]:
        """Its first word, and the reason that follows."""
        word, _, reason = self.rest.partition(" ")
        return word.strip("`:,.;!"), reason.strip(" :-")


def commands_in(body: str) -> list[Command]:
    """Each starts a line of plain text: in no quotation, code, list or HTML."""
    if "@lorehouse" not in body.lower():
        return []
    found = filter(None, (_COMMAND.match(" ".join(x.split())) for x in _plain_lines(body)))
    commands = (Command(cast(Verb, each[1].lower()), each[2]) for each in found)
    return list(dict.fromkeys(commands))[:MOST_COMMANDS]


def _plain_lines(body: str) -> Iterator[str]:
    tokens = _MARKDOWN.parse(body)
    for opening, content in pairwise(tokens):
        if opening.type == "paragraph_open" and opening.level == 0:
            text = "".join(
                "\n" if each.type.endswith("break") else f"{each.markup}{each.content}{each.markup}"
                for each in content.children or ()
            )
            yield from text.split("\n")
