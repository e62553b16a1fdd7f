"""What is known of one function's two versions."""

from typing import Literal

import msgspec

Kind = Literal["proved", "differs", "bounded", "unknown"]


class Difference(msgspec.Struct, frozen=True, kw_only=True):
    """Both results are of running the interpreter on this input."""

    input: dict[str, str]  # Parameters, then the fields, globals and outside results that it read.
    old: str  # Such as "returns 3", "raises IndexError" or "calls log(1), then returns".
    new: str


class Verdict(msgspec.Struct, frozen=True, kw_only=True):
    verdict: Kind
    reason: str  # How it was decided, or the construct or limit that stopped it.
    assumptions: tuple[str, ...] = ()
    difference: Difference | None = None
    bound: int | None = None  # The rounds of each loop that a "bounded" verdict covers.


def unknown(reason: str) -> Verdict:
    return Verdict(verdict="unknown", reason=reason)
