"""The verdicts on a whole change, and what they leave out."""

import msgspec

from warehouse.verify.verdicts import Verdict

OUT_OF_TIME = "out of time"
UNREADABLE = "not readable as text"
UNPARSED = "no longer parses"
BARE_RETURN = "a line ends in a bare carriage return"
UNNAMED = "an unnamed function changed"
MOVED = "moved and changed"
REDEFINED = "changed, and is no function"
# With these, a function may have changed unseen.
_DOUBTS = (OUT_OF_TIME, UNREADABLE, UNPARSED, BARE_RETURN, UNNAMED, MOVED, REDEFINED)


class Checked(Verdict, frozen=True, kw_only=True):
    name: str
    path: str
    line: int
    key: str  # In the graph of the new version.


class Unchecked(msgspec.Struct, frozen=True):
    """A part of the change that no verdict is about."""

    path: str
    name: str  # "" for the file itself.
    reason: str


class Verification(msgspec.Struct, kw_only=True):
    repo: str | None = None  # None for two files.
    base: str | None = None  # The merge base.
    head: str | None = None  # None for a working tree or a diff.
    functions: list[Checked] = []
    unchecked: list[Unchecked] = []
    assumptions: list[str] = []  # Of every verdict, besides its own.
    notes: list[str] = []

    @property
    def is_proved(self) -> bool:
        is_doubtful = any(each.reason in _DOUBTS for each in self.unchecked)
        return not is_doubtful and all(each.verdict == "proved" for each in self.functions)
