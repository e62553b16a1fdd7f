"""A change under review: its files, and the graph on either side of it."""

from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from warehouse.graph.fingerprints import changed_symbols
from warehouse.graph.languages import language_of
from warehouse.graph.queries.graph import Graph, Symbol
from warehouse.review.results import Failure
from warehouse.selection.leads import FileChange
from warehouse.store.snapshot import literals
from warehouse.text.redaction import redact

_LEAST_TOKENS_OF_A_RENAME = 8  # Shorter definitions are alike by chance.
_Edit = tuple[str, int, int, int, int]  # As difflib gives it.


class Touched(NamedTuple):
    """A definition whose own syntax differs. None on the side where it does not exist."""

    old: Symbol | None
    new: Symbol | None


class Change:
    def __init__(self, repo: str, files: Sequence[FileChange], before: Graph, after: Graph) -> None:
        self.repo, self.before, self.after = repo, before, after
        # Redacted as the store's are, so that no check can repeat a secret.
        self.files = {
            x.path: x._replace(old=x.old and redact(x.old)[0], new=x.new and redact(x.new)[0])
            for x in files
        }
        self.notes: list[str] = []  # What a check could not judge.
        self.failures: list[Failure] = []
        self._compared: dict[str, Sequence[_Edit]] = {}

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
            if old or new:
                keys = (each.key for each in changed_symbols(language, file.old, file.new))
                found += [Touched(old.get(x), new.get(x)) for x in keys if x in old or x in new]
        return found

    @cached_property
    def moved(self) -> list[tuple[Symbol, Symbol]]:
        """Each definition that only has another file or name now, and what it has become."""
        gone: dict[tuple[str, ...], list[Symbol]] = defaultdict(list)
        for old, new in self.touched:
            if old and not new:
                gone[self._shape(old, self.files[old.path].old)].append(old)
        found = []
        for old, new in self.touched if gone else ():
            if new and not old and (alike := gone[self._shape(new, self.files[new.path].new)]):
                alike.sort(key=lambda each: (each.name == new.name, each.key == new.key))
                found.append((alike.pop(), new))
        return found

    @cached_property
    def edited(self) -> list[Touched]:
        """`touched`, without what has only moved."""
        moved = {each for pair in self.moved for each in pair}
        return [each for each in self.touched if moved.isdisjoint(each)]

    @cached_property
    def roles(self) -> dict[str, str]:
        """Of the changed files that are indexed, on either side."""
        repo, paths = literals([self.repo]), literals(self.files or [""])
        sql = f"select path, role from stored_files where source = {repo} and path in ({paths})"
        return dict(self.before.snapshot.rows(sql) + self.after.snapshot.rows(sql))

    def new_lines(self, path: str) -> set[int]:
        edits = (each for each in self._edits(path) if each[0] != "equal")
        return {line + 1 for *_, first, end in edits for line in range(first, end)}

    def first_new_line(self, symbol: Symbol) -> int:
        """Where a remark on a changed definition belongs."""
        new = self.new_lines(symbol.path)
        return next((x for x in range(symbol.line, symbol.end_line + 1) if x in new), symbol.line)

    def spot_of(self, touched: Touched) -> tuple[str, int]:
        """Where a remark on it belongs: on its first new line, or where it stood."""
        if touched.new:
            return touched.new.path, self.first_new_line(touched.new)
        assert touched.old
        path, line = touched.old.path, touched.old.start_line
        edits = (each for each in self._edits(path) if each[1] < line <= each[2])
        last = len((self.files[path].new or "").rstrip("\n").split("\n"))
        return path, min(next((each[3] + 1 for each in edits), line), last)

    def symbol_at(self, path: str, line: int) -> Symbol | None:
        """The innermost definition around a line of the new text."""
        symbols = self.after.symbols_in(self.repo, path)
        around = (each for each in symbols if each.start_line <= line <= each.end_line)
        return min(around, key=lambda each: each.end_line - each.start_line, default=None)

    def _edits(self, path: str) -> Sequence[_Edit]:
        if path not in self._compared:
            file = self.files[path]
            old, new = (text.split("\n") if text else [] for text in (file.old, file.new))
            self._compared[path] = SequenceMatcher(None, old, new).get_opcodes()
        return self._compared[path]

    def _shape(self, symbol: Symbol, text: str | None) -> tuple[str, ...]:
        from warehouse.triage.outlines import outline_of

        outline = outline_of(symbol.path, text or "")
        tokens = outline.tokens(symbol.key) if outline.has(symbol.key) else [symbol.id]
        if len(tokens) < _LEAST_TOKENS_OF_A_RENAME:
            return (symbol.name, *tokens)
        return tuple("" if each == symbol.name else each for each in tokens)
