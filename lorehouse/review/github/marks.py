"""What we hide in our comments, so that a run with no state of its own can carry on from them."""

import base64
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Literal, Self, TypeVar

import msgspec
from msgspec import Struct

from connectors.github.conversation import Comment
from warehouse.findings.model import Finding
from warehouse.text.redaction import redact

Verb = Literal["wrong", "good", "suppress"]

_MARK = re.compile(r"<!-- lorehouse ([A-Za-z0-9+/=]+) -->")
_MOST_TITLE_CHARACTERS = 160


class Seen(Struct, frozen=True, array_like=True):
    """Enough of a finding to decide on it, even once a push has fixed it."""

    id: str
    rule: str
    repo: str
    path: str
    line: int
    symbol: str | None
    title: str

    @classmethod
    def of(cls, finding: Finding) -> Self:
        title = redact(finding.title)[0][:_MOST_TITLE_CHARACTERS]
        title = title.encode(errors="replace").decode()
        place = (finding.repo, finding.path, finding.start_line, finding.symbol)
        return cls(finding.id, finding.rule, *place, title)

    def finding(self) -> Finding:
        return Finding(
            id=self.id,
            rule=self.rule,
            priority="low",
            title=self.title,
            repo=self.repo,
            path=self.path,
            start_line=self.line,
            end_line=self.line,
            symbol=self.symbol,
            evidence=(),
        )


class Ruling(Struct, frozen=True):
    verb: Verb
    rule: str
    about: Seen | None  # None for a whole rule.
    author: str
    reason: str
    at: datetime
    origin: str


class SummaryMark(Struct, frozen=True, tag="summary"):
    stamp: str = ""  # Of what the review rested on.
    seen: list[Seen] = []  # Those that stand come first, then those of earlier pushes.
    standing: int = 0
    order: list[int] = []  # Of this pull request and those that it clashes with.
    inlined: list[str] = []  # So that a comment which someone deleted does not come back.


class InlineMark(Struct, frozen=True, tag="inline"):
    about: Seen


class ReplyMark(Struct, frozen=True, tag="reply"):
    to: str  # A comment's key.
    rulings: list[Ruling]


Mark = SummaryMark | InlineMark | ReplyMark
M = TypeVar("M", bound=Mark)


def marked(mark: Mark, text: str) -> str:
    return f"<!-- lorehouse {base64.b64encode(msgspec.json.encode(mark)).decode()} -->\n{text}"


def unmarked(body: str) -> str:
    return body.partition("\n")[2]


def mark_of(comment: Comment, login: str) -> Mark | None:
    """Only if `login` wrote it, and at its very start: others may paste a mark, or quote one."""
    is_ours = comment.user and comment.user.login.lower() == login.lower()
    if not is_ours or not (found := _MARK.match(comment.body or "")):
        return None
    try:
        mark: Mark = msgspec.json.decode(base64.b64decode(found[1]), type=Mark)
    except (ValueError, msgspec.DecodeError):
        return None
    return mark


def ours(comments: Iterable[Comment], login: str, kind: type[M]) -> Iterator[tuple[Comment, M]]:
    for comment in comments:
        if isinstance(mark := mark_of(comment, login), kind):
            yield comment, mark
