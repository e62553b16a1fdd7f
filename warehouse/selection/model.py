"""What a selection is, whichever runner it is written out for."""

import msgspec


class Step(msgspec.Struct, frozen=True):
    """One link in the chain from a change to a test."""

    path: str
    line: int
    name: str
    how: str  # As in "changed", "calls it" or "ran its lines".


class ChosenTest(msgspec.Struct, frozen=True):
    # A folder, a file, or a file and the names within it, as in `tests/test_a.py::Cart::test_b[1]`.
    id: str
    reason: str
    distance: int  # In steps from the change. The nearer, the likelier to fail.
    chain: tuple[Step, ...] = ()  # From the change to the test.
    seconds: float | None = None  # Known once a build has run it.


class Selection(msgspec.Struct, kw_only=True):
    all: bool = False  # Then `tests` may be empty, and the whole suite must run.
    reason: str | None = None  # Why all.
    tests: list[ChosenTest] = []
    base: str | None = None  # The commit that the change was compared with.
    coverage_commit: str | None = None  # None if only the graph was used.
    unsafe: bool = False  # Whether a budget left out affected tests.
    notes: list[str] = []
