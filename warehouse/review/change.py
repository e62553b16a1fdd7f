"""A change under review: its files, and the graph on either side of it."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from warehouse.graph.fingerprints import changed_symbols
from warehouse.graph.languages import language_of
from warehouse.graph.queries.graph import Graph, Symbol
from warehouse.selection.leads import FileChange


class Touched(NamedTuple):
    """A definition whose own syntax differs. None on the side where it does not exist."""

    old: Symbol | None
    new: Symbol | None


class Change:
    def __init__(self, repo: str, files: Sequence[FileChange], before: Graph, after: Graph) -> None:
        self.repo, self.before, self.after = repo, before, after
        self.files = {each.path: each for each in files}

    @cached_property
    def touched(self) -> list[Touched]:
        found = []
        for file in self.files.values():
            if not file.is_text or not (language := language_of(file.path)):
                continue
            old, new = (
                {each.key: each for each in graph.symbols_in(self.repo, file.path)}
                for graph in (self.before, self.after)
            )
            keys = (each.key for each in changed_symbols(language, file.old, file.new))
            found += [Touched(old.get(x), new.get(x)) for x in keys if x in old or x in new]
        return found

    def new_lines(self, path: str) -> set[int]:
        file = self.files[path]
        old, new = ((text or "").split("\n") for text in (file.old, file.new))
        return {
            line + 1
            for edit, _, _, first, end in SequenceMatcher(None, old, new).get_opcodes()
            if edit in ("insert", "replace")
            for line in range(first, end)
        }
