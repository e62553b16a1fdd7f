"""One thing that is known about code, and the code that it rests on."""

from datetime import datetime
from typing import Literal

import msgspec

from warehouse.text.redaction import MARK, redact

Authority = Literal["person", "agent"]
Kind = Literal["decision", "convention", "gotcha", "finding", "change", "review", "verdict"]
Status = Literal["suggested", "kept", "rejected"]

# Records of what happened. Nobody reviews them, and they stay true when the code moves on.
HISTORY: tuple[Kind, ...] = ("change", "review", "verdict")


class Author(msgspec.Struct, frozen=True):
    name: str
    authority: Authority


class Anchor(msgspec.Struct, frozen=True, omit_defaults=True):
    """A symbol, a range of lines or a whole file, as it was when last verified."""

    path: str
    symbol: str = ""  # Its key in the graph; "" outside any definition.
    lines: tuple[int, int] | None = None
    commit: str | None = None  # HEAD at the time. `blob` may not be in it.
    blob: str = ""
    # Fingerprints by what they cover. Only `anchoring` and `freshness` read them.
    prints: dict[str, str] = {}


class Fact(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str
    text: str
    kind: Kind
    status: Status
    author: str
    authority: Authority
    confidence: float
    created_at: datetime
    evidence: tuple[Anchor, ...] = ()  # Empty for a decision about a whole repository.
    subject: str | None = None  # With `value`, what two facts can disagree on.
    value: str | None = None
    contradicts: tuple[str, ...] = ()  # Ids.
    reviewer: str | None = None  # The person who last kept, edited or rejected it.
    reviewed_at: datetime | None = None
    verified_at: datetime | None = None  # When `evidence` was last confirmed.
    also_by: tuple[str, ...] = ()  # The authors of duplicates that were folded into it.
    origin: str | None = None  # A link to the pull request or thread that it came from.

    @property
    def is_history(self) -> bool:
        return self.kind in HISTORY


class Overview(msgspec.Struct, frozen=True, kw_only=True):
    """A folder's `overview.md`."""

    folder: str  # "" is the repository's root.
    text: str
    commit: str | None = None  # Last verified there.
    hot_paths: tuple[Anchor, ...] = ()
    files: tuple[str, ...] = ()  # The names in the folder at that time.


def redacted(fact: Fact) -> Fact:
    texts = {name: getattr(fact, name) for name in ("text", "subject", "value", "origin")}
    clean = {name: redact(text)[0] for name, text in texts.items() if text}
    # A value may look harmless until it is read beside its subject, such as "password".
    if fact.subject and fact.value and redact(f'{clean["subject"]} = "{clean["value"]}"')[1]:
        clean["value"] = MARK
    return msgspec.structs.replace(fact, **clean)
