"""What a question is asked with, and what it gets."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal


@dataclass(frozen=True, slots=True)
class Citation:
    source: str
    path: str
    start_line: int
    end_line: int
    name: str
    quote: str  # Verbatim from those lines.
    url: str | None
    commit: str
    as_of: datetime | None = None  # When that version of the source was made.
    # A build's path is its title, then "/" and a part. An error's is "issue/" and its short id.
    # A remembered fact's is "memory/" and its id.
    kind: Literal["file", "build", "error", "memory"] = "file"

    @property
    def place(self) -> str:
        """As people read it."""
        first, last = self.start_line, self.end_line
        lines = f"{first}-{last}" if last > first else str(first)
        if self.kind == "file":
            return f"{self.path}:{lines}"
        if self.kind == "memory":
            return self.path
        if self.kind == "error":
            return self.path.removeprefix("issue/")
        title = self.path.replace("/", ", ", 1)
        return title if lines == "1" else f"{title}, line{'s' * (last > first)} {lines}"


@dataclass(frozen=True, slots=True)
class Answer:
    answered: bool
    # Plain text, but for `code`, fenced blocks, "- " lists, and [1] for the first source.
    answer: str
    sources: list[Citation]
    notes: list[str]
    basis: Literal["passages", "records", "model"] = "passages"  # Records give exact answers.
    subject: str | None = None  # What a follow-up's "that" means: a symbol, a path or an issue.


@dataclass(frozen=True, slots=True)
class Turn:
    """An earlier exchange of the same conversation, within the same scope."""

    question: str
    answer: str
    subject: str | None = None
