"""A folder of notes, read through an index that follows edits by hand."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from warehouse.memory.facts import Fact, Overview


@dataclass(frozen=True, slots=True)
class Problem:
    note: str
    line: int
    message: str


class Notebook:
    """Only `facts` and `overviews` take time in proportion to the whole."""

    def facts(self) -> list[Fact]:
        """All of them, whatever their status."""
        raise NotImplementedError

    def fact(self, id_or_prefix: str) -> Fact:
        """Raises InputError unless exactly one matches."""
        raise NotImplementedError

    def with_ids(self, ids: Collection[str]) -> list[Fact]:
        raise NotImplementedError

    def about(self, paths: Collection[str]) -> list[Fact]:
        """Those with evidence in any of `paths`. "" stands for having none."""
        raise NotImplementedError

    def on_symbols(self, symbols: Collection[tuple[str, str]]) -> list[Fact]:
        """Those anchored to any of these paths and keys."""
        raise NotImplementedError

    def matching(self, text: str, limit: int) -> list[tuple[Fact, float]]:
        """By the words of their text, subject and anchors, best first, without rejected ones."""
        raise NotImplementedError

    def contradicting(self, ids: Collection[str]) -> list[Fact]:
        """Those that name any of `ids` in `contradicts`."""
        raise NotImplementedError

    def anchored_paths(self) -> list[str]:
        raise NotImplementedError

    def overviews(self) -> list[Overview]:
        raise NotImplementedError

    def problems(self) -> Sequence[Problem]:
        """What could not be read as written."""
        raise NotImplementedError

    def version(self) -> str:
        """Changes whenever a note does."""
        raise NotImplementedError

    def excerpt(self, fingerprint: str) -> str | None:
        """Code that was kept because no commit held it."""
        raise NotImplementedError

    # These are for use under `lorehouse.memory.storage.writing` alone.

    def put(self, facts: Iterable[Fact]) -> None:
        """Add, or replace by id. A fact lives in the note of its first anchor's path."""
        raise NotImplementedError

    def drop(self, ids: Collection[str]) -> None:
        raise NotImplementedError

    def put_overview(self, overview: Overview) -> None:
        raise NotImplementedError

    def keep_excerpt(self, fingerprint: str, text: str) -> None:
        raise NotImplementedError
