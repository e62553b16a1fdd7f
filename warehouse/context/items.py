"""The pieces that a task's context is made of."""

from typing import Literal, NamedTuple

import msgspec

from warehouse.memory.freshness import State

Section = Literal[
    "notes", "memories", "conventions", "code", "related", "callers",
    "routes", "models", "similar", "tests", "documents",
]  # fmt: skip


class Item(msgspec.Struct, frozen=True, kw_only=True):
    section: Section
    source: str
    path: str  # "" for a memory about a whole repository.
    start_line: int | None = None
    end_line: int | None = None
    title: str
    text: str = ""
    # "code" and "quote" are those lines of the file. "plain" is made from the graph.
    form: Literal["code", "quote", "plain", "memory"] = "plain"
    url: str | None = None
    state: State | None = None  # Of a memory.


class Offer(NamedTuple):
    """One way of showing a thing. A longer offer with the same key replaces a shorter one."""

    key: object
    worth: float  # About 1 for the best match of the task's words.
    item: Item


class Omission(msgspec.Struct, frozen=True):
    section: Section
    count: int
    first: list[str]  # Where the best of them are.


class Context(msgspec.Struct, frozen=True, kw_only=True):
    repo: str
    commit: str | None  # None for a working tree.
    budget: int
    tokens: int = 0  # Of its text.
    items: list[Item] = []  # The most useful first.
    left_out: list[Omission] = []
    notes: list[str] = []
