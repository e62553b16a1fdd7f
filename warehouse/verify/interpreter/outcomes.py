"""What one run did, as values that no later step can change."""

from collections.abc import Hashable
from typing import Literal

from msgspec import Struct

from warehouse.verify.ir.types import Type
from warehouse.verify.trials.inputs import Place, Ref


class GiveUpError(Exception):
    """Nothing is known of this input. Its message says why."""


class Scalar(Struct, frozen=True):
    type: Type
    value: bool | int | float | str


class Unknown(Struct, frozen=True):
    """What unmodelled code gave, or was computed from that. Equal terms are equal values."""

    term: Hashable


class Fresh(Struct, frozen=True):
    """An array by its indexes, a record by its fields or an exception by its arguments."""

    kind: Type | str
    parts: "dict[int | str, Seen]"


Seen = Scalar | Unknown | Fresh | Ref | None


class Write(Struct, frozen=True):
    before: Seen
    after: Seen


class Event(Struct):
    """A call of an Outside."""

    name: str
    args: tuple[Seen, ...]
    writes: dict[Place, Write]  # To the inputs among its arguments, so far.
    is_unmodelled: bool
    variant: str = ""
    is_replaceable: bool = False
    raised: str | None = None  # The class that it was taken to raise, or "" if none was asked for.


class Outcome(Struct, kw_only=True):
    ending: Literal["returns", "raises", "undefined", "gave up"]
    detail: str = ""  # The exception's class, or why it is undefined or was given up.
    values: tuple[Seen, ...] = ()  # Those returned, or the exception's arguments.
    writes: dict[Place, Write] = {}
    events: list[Event] = []
    # Each branch on an Unknown, with the number of events before it.
    guesses: dict[Hashable, int] = {}
    is_rounded: bool = False  # Whether it used a function whose last digits vary by platform.
    ran_out: bool = False  # Of steps.
    steps: int = 0  # Roughly what the run cost.
